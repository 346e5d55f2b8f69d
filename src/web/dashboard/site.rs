//! One site's page: its requests, robots.txt, facts, prices and decisions.

use super::charts;
use crate::conduct::Time;
use crate::conduct::origin::ABSENT;
use crate::conduct::pace::Pace;
use crate::conduct::site::Conduct;
use crate::export::rows::{self, Decision, Fact, Price};
use crate::policy::{Policy, SiteName, parse_web_url};
use crate::report::{self, terminal};
use crate::store::ledger::{Request, first_id_at};
use crate::store::reports::{RequestRow, Wanted};
use crate::store::{Result, Store};
use serde::Deserialize;
use serde_json::{Value, json};

/// How far back the charts look, in requests: a day of the default cap.
const CHARTED_REQUESTS: i64 = 5000;
/// The rows of each table.
const ROWS: usize = 12;
const CHARTED_PRICES: usize = 30;
const ROBOTS_BYTES: usize = 20_000;
const ORIGINS: usize = 6;

#[derive(Clone, Debug, Deserialize)]
pub struct Subject {
    pub name: SiteName,
    /// A path or URL to explain.
    #[serde(default)]
    pub explain: String,
}

/// `None` for a site that is not known.
pub(super) fn view(
    store: &mut Store,
    policy: &Policy,
    now: Time,
    subject: &Subject,
) -> Result<Option<Value>> {
    let name = &subject.name;
    let Some(row) = store.site(name.id())? else {
        return Ok(None);
    };
    let conduct = store.conduct(&row, policy)?;
    let wanted = Wanted {
        site: Some(name),
        ..Wanted::all(&policy.keep, now)
    };
    // With no history there is no back-off, which is a courtesy beyond the promise.
    let promise = Conduct {
        pace: Pace::default(),
        ..conduct.clone()
    }
    .delay();
    let promise = Some(promise).filter(|delay| now + *delay < Time::NEVER);
    let requests = latest_requests(store, name, &wanted)?;
    let listed = requests.iter().rev().take(ROWS).map(|request| {
        rows::Request::from(RequestRow {
            site: name.to_string(),
            request: request.clone(),
        })
    });
    let prices = store.latest_prices(&wanted, None, ROWS)?;
    let mut decisions = Vec::new();
    store.each_decision(&wanted, |record| {
        decisions.push(Decision::from(record));
        Ok(())
    })?;
    Ok(Some(json!({
        "site": report::few_sites(store, policy, now, &[row.id])?.pop(),
        "promise_seconds": promise.map(|delay| delay.as_secs_f64()),
        "volume": charts::volume(&requests),
        "gaps": charts::gaps(&requests, promise),
        "requests": listed.collect::<Vec<_>>(),
        "robots": robots(store, &conduct)?,
        "facts": facts(store, &wanted)?,
        "prices": prices.into_iter().map(Price::from).collect::<Vec<_>>(),
        "decisions": decisions.iter().rev().take(ROWS).collect::<Vec<_>>(),
        "explain": subject.explain,
        "explanation": explanation(store, policy, now, subject, &conduct)?,
    })))
}

/// Oldest first.
fn latest_requests(store: &mut Store, site: &SiteName, wanted: &Wanted) -> Result<Vec<Request>> {
    let Some(last) = store.last_request(site.id())? else {
        return Ok(Vec::new());
    };
    let first_kept = first_id_at(wanted.earliest_within(wanted.keep.ledger));
    let mut requests = store.requests_back(last, CHARTED_REQUESTS)?;
    requests.retain(|request| request.id >= first_kept);
    requests.reverse();
    Ok(requests)
}

fn robots(store: &mut Store, conduct: &Conduct) -> Result<Vec<Value>> {
    let mut files = Vec::new();
    for origin in conduct.origins.iter().take(ORIGINS) {
        let version = origin.robots.as_ref().map(|(version, _)| *version);
        let body = version.map(|version| store.body(version)).transpose()?;
        let text = report::row::decode(&body.flatten().unwrap_or_default());
        files.push(json!({
            "url": origin.robots_url(),
            "read_at": version.map(|_| origin.read_at),
            "is_absent": version == Some(ABSENT),
            "failure": origin.failure,
            "text": terminal::lines(&text[..text.floor_char_boundary(ROBOTS_BYTES)]),
            "is_cut": text.len() > ROBOTS_BYTES,
        }));
    }
    Ok(files)
}

fn facts(store: &mut Store, wanted: &Wanted) -> Result<Vec<Value>> {
    let mut facts = Vec::new();
    for row in store.latest_facts(wanted, ROWS)? {
        let mut history = store.latest_prices(wanted, Some(row.id), CHARTED_PRICES)?;
        history.reverse();
        let trend = charts::trend(&history, wanted.now);
        let fact = Fact::new(row, &wanted.keep.facts)?;
        facts.extend(fact.map(|fact| json!({ "fact": fact, "trend": trend })));
    }
    Ok(facts)
}

fn explanation(
    store: &mut Store,
    policy: &Policy,
    now: Time,
    subject: &Subject,
    conduct: &Conduct,
) -> Result<Option<String>> {
    let text = match subject.explain.trim() {
        "" => return Ok(None),
        path if path.starts_with('/') => match conduct.origins.first() {
            Some(origin) => format!("{}{path}", origin.base),
            None => format!("{}{path}", subject.name),
        },
        url => url.into(),
    };
    Ok(Some(match parse_web_url(&text) {
        Ok(url) => report::explain(store, policy, now, url)?.to_string(),
        Err(advice) => advice,
    }))
}
