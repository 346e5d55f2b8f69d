//! The rows of each export, as their readers see them.

use crate::conduct::Time;
use crate::conduct::outcome::Outcome;
use crate::conduct::page::Purpose;
use crate::policy::{KeptFacts, Span};
use crate::report::row::{decode, hex, robots_version, row};
use crate::store::Result;
use crate::store::changes::{Kind, Subject};
use crate::store::decisions::Record;
use crate::store::reports::{
    ChangeRow, EvidenceRow, FactRow, PageRow, PriceRow, RequestRow, TotalRow,
};
use crate::store::texts::StoredArticle;
use serde::{Serialize, Serializer};
use serde_json::Value;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

row!(Page {
    id: String,
    site: String,
    url: String,
    checked_at: Time,
    title: Option<String>,
    language: Option<String>,
    published: Option<String>,
    canonical: Option<String>,
    text: Option<String>,
    links: Vec<String>,
    signals: Vec<String>,
});

impl Page {
    pub fn new(row: PageRow) -> Result<Self> {
        let article = row.article.as_deref().map(StoredArticle::unpack);
        let article = article.transpose()?.unwrap_or_default();
        Ok(Self {
            id: hex(row.key),
            site: row.site,
            url: row.url,
            checked_at: row.checked_at,
            title: article.title,
            language: article.language,
            published: article.published,
            canonical: article.canonical,
            text: article.text,
            links: article.links,
            signals: article.signals,
        })
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Fact {
    pub id: String,
    pub kind: &'static str,
    pub site: String,
    pub url: String,
    pub checked_at: Time,
    pub stale: bool,
    /// `source`, then each field that is kept of this kind.
    #[serde(flatten, serialize_with = "as_map")]
    pub fields: Vec<(&'static str, Value)>,
}

fn as_map<S: Serializer>(
    fields: &[(&str, Value)],
    output: S,
) -> std::result::Result<S::Ok, S::Error> {
    output.collect_map(fields.iter().map(|(name, value)| (name, value)))
}

impl Fact {
    /// `None` for a kind that is no longer kept.
    pub fn new(row: FactRow, kept: &KeptFacts) -> Result<Option<Self>> {
        let mut data: BTreeMap<&str, Value> =
            serde_json::from_str(&row.data).map_err(std::io::Error::from)?;
        let kind = data.get("kind").and_then(Value::as_str).unwrap_or_default();
        let Some((&kind, _)) = kept.0.get_key_value(kind) else {
            return Ok(None);
        };
        let take = |name: &'static str| (name, data.remove(name).unwrap_or_default());
        Ok(Some(Self {
            id: hex(row.id),
            kind,
            site: row.site,
            url: row.url,
            checked_at: row.checked_at,
            stale: row.stale,
            fields: fields_of(kind, kept).map(take).collect(),
        }))
    }

    /// One header serves all the kinds that are kept.
    pub fn columns(kept: &KeptFacts) -> Vec<&'static str> {
        let mut columns = vec!["id", "kind", "site", "url", "checked_at", "stale"];
        let kinds = KeptFacts::FIELDS.iter().map(|(kind, _)| *kind);
        for field in kinds
            .filter(|kind| kept.0.contains_key(kind))
            .flat_map(|kind| fields_of(kind, kept))
        {
            if !columns.contains(&field) {
                columns.push(field);
            }
        }
        columns
    }
}

fn fields_of(kind: &'static str, kept: &KeptFacts) -> impl Iterator<Item = &'static str> {
    let chosen = &kept.0[kind];
    let known = KeptFacts::FIELDS
        .into_iter()
        .filter(move |(name, _)| *name == kind)
        .flat_map(|(_, fields)| fields.iter().copied());
    let is_kept = move |field: &&str| {
        *field != "url" && (chosen.is_empty() || chosen.iter().any(|name| name == field))
    };
    // No policy can name this field, so it is stored only when a kind is kept whole.
    let zone = (kind == "event" && chosen.is_empty()).then_some("unknown_zone");
    std::iter::once("source")
        .chain(known.filter(is_kept))
        .chain(zone)
}

row!(Price {
    id: String,
    site: String,
    url: String,
    price: Option<String>,
    currency: Option<String>,
    availability: Option<String>,
    seen_at: Time,
});

impl From<PriceRow> for Price {
    fn from(row: PriceRow) -> Self {
        Self {
            id: hex(row.fact),
            site: row.site,
            url: row.url,
            price: row.price,
            currency: row.currency,
            availability: row.availability,
            seen_at: row.seen_at,
        }
    }
}

row!(Change {
    cursor: i64,
    at: Time,
    site: String,
    subject: Subject,
    change: Kind,
    id: String,
    url: Option<String>,
    fact: Option<Fact>,
    page: Option<Page>,
});

impl Change {
    pub fn new(row: ChangeRow, kept: &KeptFacts) -> Result<Self> {
        let fact = row.fact.map(|fact| Fact::new(fact, kept));
        Ok(Self {
            cursor: row.cursor,
            at: row.at,
            site: row.site,
            subject: row.subject,
            change: row.change,
            id: hex(row.key),
            url: row.url,
            fact: fact.transpose()?.flatten(),
            page: row.page.map(Page::new).transpose()?,
        })
    }
}

row!(Request {
    site: String,
    url: Arc<str>,
    started_at: Time,
    ended_at: Option<Time>,
    status: Option<u16>,
    outcome: Option<Outcome>,
    bytes: u32,
    retry_after_seconds: Option<u64>,
    purpose: Purpose,
    worker: Arc<str>,
    robots: Option<String>,
    policy: String,
    forced: bool,
});

impl From<RequestRow> for Request {
    fn from(RequestRow { site, request }: RequestRow) -> Self {
        Self {
            site,
            url: request.url,
            started_at: request.started_at,
            ended_at: request.ended_at,
            status: request.status,
            outcome: request.outcome,
            bytes: request.bytes,
            retry_after_seconds: request.retry_after.map(|wait| wait.as_secs()),
            purpose: request.purpose,
            worker: request.worker,
            robots: request.robots.map(robots_version),
            policy: hex(request.policy),
            forced: request.forced,
        }
    }
}

row!(Total {
    site: String,
    day: chrono::NaiveDate,
    requests: i64,
    bytes: i64,
});

impl From<TotalRow> for Total {
    fn from(row: TotalRow) -> Self {
        Self {
            site: row.site,
            day: row.day.utc().date_naive(),
            requests: row.requests,
            bytes: row.bytes,
        }
    }
}

row!(Evidence {
    site: String,
    url: String,
    version: String,
    first_seen: Time,
    last_seen: Time,
    body: String,
});

impl From<EvidenceRow> for Evidence {
    fn from(row: EvidenceRow) -> Self {
        Self {
            site: row.site,
            url: row.url,
            version: hex(row.version),
            first_seen: row.first_seen,
            last_seen: row.last_seen,
            body: decode(&row.body),
        }
    }
}

row!(Decision {
    at: Time,
    action: String,
    site: String,
    detail: Option<String>,
    who: String,
    reason: Option<String>,
});

impl From<Record> for Decision {
    fn from(record: Record) -> Self {
        let micros = record.detail.as_deref().filter(|_| record.action == "slow");
        let delay = micros.and_then(|micros| micros.parse().ok());
        let delay = delay.map(|micros| Span(Duration::from_micros(micros)).to_string());
        Self {
            at: record.at,
            action: record.action,
            site: record.site,
            detail: delay.or(record.detail),
            who: record.who,
            reason: record.reason,
        }
    }
}
