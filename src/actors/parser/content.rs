//! What is kept of a page that was read.

use super::{Job, sightings};
use crate::conduct::page::{Page, Purpose, Snapshot};
use crate::extract::{Format, Reading};
use crate::policy::{self, digest};
use crate::store::facts::Sighting;
use crate::store::texts::{StoredArticle, Text};
use crate::store::visits::{Content, Kept};
use awc::http::header;

/// Shorter texts are too alike to be called duplicates.
const SHORTEST_DUPLICATE: usize = 100;
const LONGEST_VALIDATOR: usize = 500;
const MOST_OUTWARD_LINKS: usize = 500;

/// Brings the page's snapshot up to date, and says what to store.
pub(super) fn keep(
    job: &Job,
    page: &mut Page,
    reading: Reading,
    facts: Vec<Sighting>,
    links: Vec<String>,
) -> Kept {
    let before = page.copy.take();
    let robots = job.task.robots.as_ref().map(|(_, robots)| robots);
    let expires_at = reading.directives.unavailable_after.map(Into::into);
    let is_noindex = reading.directives.noindex
        || robots.is_some_and(|robots| robots.forbids_search())
        || expires_at.is_some_and(|time| time <= job.ended);
    // A sitemap or a feed often says noindex of itself, and nothing of it is kept anyway.
    let is_list = matches!(reading.format, Format::Sitemap | Format::Feed);
    if page.purpose != Purpose::Terms
        && !is_list
        && (is_noindex || reading.format == Format::Unreadable)
    {
        page.note = Some(
            if is_noindex {
                "it is marked noindex, so nothing of it is kept"
            } else {
                "it is not a kind of file that is read"
            }
            .into(),
        );
        return before.map_or(Kept::AsBefore, |_| {
            if is_noindex { Kept::Erased } else { Kept::Gone }
        });
    }
    let validator = |name| {
        job.reply()?
            .header(name)
            .filter(|value| value.len() <= LONGEST_VALIDATOR)
            .map(String::from)
    };
    let mut copy = Snapshot {
        checked_at: job.ended,
        etag: validator(header::ETAG),
        last_modified: validator(header::LAST_MODIFIED),
        recipe: job.settings.recipe,
        digest: 0,
        facts: facts.len() as u32,
        event_ends: sightings::only_event_ends(&facts),
    };
    if page.purpose == Purpose::Terms {
        // With no validators each week's copy is dated afresh.
        page.copy = Some(Snapshot {
            etag: None,
            last_modified: None,
            ..copy
        });
        return reading
            .article
            .map_or(Kept::AsBefore, |article| Kept::Terms(article.text));
    }
    let article = article(job, reading);
    if article.is_some() || !facts.is_empty() {
        let facts: Vec<_> = facts
            .iter()
            .map(|fact| (fact.id, &fact.url, &fact.data))
            .collect();
        copy.digest =
            digest(&serde_json::to_vec(&(facts, &article, expires_at)).unwrap_or_default());
    }
    let has_changed = copy.digest != before.as_ref().map_or(0, |before| before.digest);
    if let Some(before) = &before {
        page.history
            .observe(has_changed, job.ended - before.checked_at);
    }
    page.copy = Some(copy);
    if !has_changed {
        return Kept::AsBefore;
    }
    let text = article.map(|article| {
        let text = article
            .text
            .as_deref()
            .filter(|text| text.len() >= SHORTEST_DUPLICATE);
        let digest = text.map(|text| digest(text.as_bytes()));
        // Links come in last, so that a nonce in one is no change.
        Text {
            digest,
            expires_at,
            packed: StoredArticle { links, ..article }.pack(),
        }
    });
    let (checked_before, had_facts) = (
        before.as_ref().map(|before| before.checked_at),
        before.is_some_and(|before| before.facts > 0),
    );
    Kept::Fresh(Box::new(Content {
        facts,
        text,
        checked_before,
        had_facts,
    }))
}

fn article(job: &Job, reading: Reading) -> Option<StoredArticle> {
    let article = reading
        .article
        .filter(|_| job.setup.policy.keep.content != policy::Content::Facts)?;
    let mut signals = job
        .task
        .robots
        .as_ref()
        .map(|(_, robots)| robots.signals.clone())
        .unwrap_or_default();
    signals.extend(reading.directives.noarchive.then(|| "noarchive".into()));
    let header = |name| {
        job.reply()?
            .header(name)
            .filter(|value| value.len() <= LONGEST_VALIDATOR)
    };
    signals.extend(
        header("content-usage")
            .into_iter()
            .flat_map(|usage| usage.split(','))
            .map(|signal| signal.trim().to_ascii_lowercase()),
    );
    signals.extend(header("tdm-reservation").map(|value| format!("tdm-reservation={value}")));
    Some(StoredArticle {
        title: article.title,
        language: article.language.or(job.settings.hints.language.clone()),
        published: article.published,
        canonical: article.canonical.map(Into::into),
        text: Some(article.text),
        links: Vec::new(),
        signals,
    })
}

pub(super) fn outward_links(job: &Job, reading: &Reading) -> Vec<String> {
    let outward = reading
        .links
        .iter()
        .filter(|link| reading.article.is_some() && !job.site.has(&link.url));
    outward
        .take(MOST_OUTWARD_LINKS)
        .map(|link| link.url.to_string())
        .collect()
}

/// A permanent redirect retires the page. After any other its facts are stale, and it is read whole when it is back.
pub(super) fn moved(page: &mut Page, is_permanent: bool) -> Kept {
    match page.copy.take() {
        None => Kept::AsBefore,
        Some(_) if is_permanent => Kept::Gone,
        Some(copy) => {
            let last_seen = copy.checked_at;
            page.copy = Some(Snapshot {
                etag: None,
                last_modified: None,
                digest: i64::MIN,
                ..copy
            });
            Kept::Away(last_seen)
        }
    }
}
