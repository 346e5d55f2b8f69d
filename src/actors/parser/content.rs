//! What is kept of a page that was read.

use super::{Job, sightings};
use crate::conduct::Time;
use crate::conduct::normal_form::{self, PageKey, normalise};
use crate::conduct::page::{Page, Purpose, Snapshot};
use crate::extract::{Format, Reading};
use crate::policy::{self, digest};
use crate::store::facts::Sighting;
use crate::store::texts::{StoredArticle, Text};
use crate::store::visits::{Content, Kept};
use awc::http::header;
use url::Url;

/// Shorter texts are too alike to be called duplicates.
const SHORTEST_DUPLICATE: usize = 100;
const LONGEST_HEADER: usize = 500;

/// Brings the page's snapshot up to date, and says what to store.
pub(super) fn keep(
    job: &Job,
    page: &mut Page,
    mut reading: Reading,
    facts: Vec<Sighting>,
    body: &[u8],
) -> Kept {
    // A sitemap or a feed often says noindex of itself, and nothing of it is kept anyway.
    let is_list = matches!(reading.format, Format::Sitemap | Format::Feed);
    if page.purpose == Purpose::Terms {
        // With no validators each week's copy is dated afresh.
        page.copy = Some(Snapshot {
            checked_at: job.ended,
            ..Snapshot::default()
        });
        return reading
            .article
            .map_or(Kept::AsBefore, |article| Kept::Terms(article.text));
    } else if !is_list && is_noindex(job, &reading) {
        return erase(page);
    } else if reading.format == Format::Unreadable {
        page.note = Some("it is not a kind of file that is read".into());
        return page.copy.take().map_or(Kept::AsBefore, |_| Kept::Gone);
    } else if reading.facts_unknown {
        return Kept::AsBefore;
    }
    let expires_at: Option<Time> = reading.directives.unavailable_after.map(Into::into);
    // What these give depends on the day, so a 304 would not do for them.
    let recurs =
        reading.format == Format::Calendar && memchr::memmem::find(body, b"RRULE").is_some();
    let validator = |name| header(job, name).filter(|_| !recurs && expires_at.is_none());
    let outward = std::mem::take(&mut reading.outward);
    let canonical = reading
        .article
        .as_ref()
        .and_then(|article| article.canonical.clone());
    let original = canonical
        .map(|url| normalise(url).into())
        .filter(|url| *url != page.url);
    let article = article(job, reading);
    let copy = Snapshot {
        checked_at: job.ended,
        etag: validator(header::ETAG).map(String::from),
        last_modified: validator(header::LAST_MODIFIED).map(String::from),
        recipe: job.task.recipe(&job.settings),
        digest: digest_of(&facts, article.as_ref(), expires_at),
        facts: facts.len() as u32,
        event_ends: sightings::only_event_ends(&facts),
        capture: None,
    };
    let (digest, before) = (copy.digest, page.copy.replace(copy));
    let has_changed = digest != before.as_ref().map_or(0, |before| before.digest);
    let may_be_erased = before
        .as_ref()
        .is_some_and(|before| before.may_have_expired(&job.setup.policy.keep, job.ended));
    if !has_changed && !may_be_erased {
        return Kept::AsBefore;
    }
    Kept::Fresh(Box::new(Content {
        original,
        facts,
        text: article.map(|article| text(job, article, outward, expires_at)),
        checked_before: before.as_ref().map(|before| before.checked_at),
        had_facts: before.is_some_and(|before| before.facts > 0),
    }))
}

/// After a 304, whose headers may still bring a `noindex`.
pub(super) fn confirm(job: &Job, page: &mut Page, reading: &Reading) -> Kept {
    if !page.is_list_of_links() && is_noindex(job, reading) {
        return erase(page);
    }
    if let Some(copy) = &mut page.copy {
        copy.checked_at = job.ended;
    }
    Kept::AsBefore
}

pub(super) fn is_noindex(job: &Job, reading: &Reading) -> bool {
    let (directives, robots) = (&reading.directives, job.task.robots.as_ref());
    directives.noindex
        || robots.is_some_and(|(_, robots)| robots.forbids_search())
        || directives
            .unavailable_after
            .is_some_and(|time| Time::from(time) <= job.ended)
}

fn erase(page: &mut Page) -> Kept {
    page.note = Some("it is marked noindex, so nothing of it is kept".into());
    page.copy.take().map_or(Kept::AsBefore, |_| Kept::Erased)
}

fn header(job: &Job, name: impl header::AsHeaderName) -> Option<&str> {
    let value = job.reply()?.header(name)?;
    (value.len() <= LONGEST_HEADER).then_some(value)
}

/// Zero if nothing is kept. Links are left out, so that a nonce in one is no change.
fn digest_of(facts: &[Sighting], article: Option<&StoredArticle>, expires_at: Option<Time>) -> i64 {
    if facts.is_empty() && article.is_none() {
        return 0;
    }
    let facts: Vec<_> = facts
        .iter()
        .map(|fact| (fact.id, &fact.url, &fact.data))
        .collect();
    digest(&serde_json::to_vec(&(facts, article, expires_at)).unwrap_or_default())
}

fn text(job: &Job, article: StoredArticle, outward: Vec<Url>, expires_at: Option<Time>) -> Text {
    let words = article
        .text
        .as_deref()
        .filter(|text| text.len() >= SHORTEST_DUPLICATE);
    let elsewhere = outward.into_iter().filter(|url| !job.site.has(url));
    Text {
        digest: words.map(|words| digest(words.as_bytes())),
        canonical: article
            .canonical
            .as_deref()
            .and_then(|url| original(job, url)),
        expires_at,
        packed: StoredArticle {
            links: elsewhere.map(Into::into).collect(),
            ..article
        }
        .pack(),
    }
}

/// The other page of the site that a canonical URL names. Sites often name their home page on every page by mistake.
fn original(job: &Job, canonical: &str) -> Option<PageKey> {
    let (own, url) = (&job.task.url, Url::parse(canonical).ok()?);
    let is_mistake = url.path() == "/" && own.path() != "/";
    (job.site.has(&url) && url != *own && !is_mistake).then(|| normal_form::key(canonical))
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
    signals.extend(
        header(job, "content-usage")
            .into_iter()
            .flat_map(|usage| usage.split(','))
            .map(|signal| signal.trim().to_ascii_lowercase()),
    );
    signals.extend(header(job, "tdm-reservation").map(|value| format!("tdm-reservation={value}")));
    Some(StoredArticle {
        title: article.title,
        language: article.language.or(job.settings.hints.language.clone()),
        published: article.published,
        canonical: article.canonical.map(|url| normalise(url).into()),
        text: Some(article.text),
        links: Vec::new(),
        signals,
    })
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
