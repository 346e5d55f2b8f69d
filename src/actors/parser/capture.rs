//! Which replies go into WARC files, and their records.

use super::{Job, content};
use crate::conduct::outcome::Outcome;
use crate::conduct::page::{Capture, Page, Purpose};
use crate::extract::Reading;
use crate::policy::{Content, digest};
use crate::store::warc::{self, Earlier, Exchange};
use awc::http::header::{HeaderName, HeaderValue};

/// Nothing is erased from an archive, so a page that names the day of its end stays out too.
pub(super) fn is_allowed(job: &Job, page: &Page, reading: &Reading) -> bool {
    let is_crawled = |purpose| matches!(purpose, Purpose::Page | Purpose::Seed | Purpose::Feed);
    job.setup.policy.keep.content == Content::Warc
        && is_crawled(job.task.purpose)
        && is_crawled(page.purpose)
        && !content::is_noindex(job, reading)
        && !reading.directives.noarchive
        && reading.directives.unavailable_after.is_none()
        && !reading.facts_unknown
}

/// The records of the visit that turned `before` into `page`, if it has any.
pub(super) fn records(
    job: &Job,
    outcome: Outcome,
    before: &Page,
    page: &mut Page,
) -> Option<Vec<u8>> {
    let reply = job.reply().filter(|reply| reply.fault.is_none())?;
    let payload = digest(&reply.body);
    let last = before.copy.as_ref().and_then(|copy| copy.capture);
    let repeated = match outcome {
        Outcome::Read => {
            let same = last.filter(|last| last.payload == payload);
            page.copy.as_mut()?.capture = same.or(Some(Capture {
                at: job.ended,
                payload,
            }));
            same
        }
        Outcome::Unchanged => Some(last?),
        Outcome::Redirect => None,
        _ => return None,
    };
    Some(warc::encode(&Exchange {
        url: &job.task.url,
        time: job.ended.utc(),
        peer: reply.peer,
        request_headers: &plain(reply.asked_with.iter().map(|(name, value)| (name, value))),
        status: reply.status,
        response_headers: &plain(reply.headers.iter()),
        body: &reply.body,
        earlier: repeated.map(|last| Earlier {
            time: last.at.utc(),
            same_payload: true,
        }),
    }))
}

fn plain<'a>(
    headers: impl Iterator<Item = (&'a HeaderName, &'a HeaderValue)>,
) -> Vec<(&'a str, &'a [u8])> {
    headers
        .map(|(name, value)| (name.as_str(), value.as_bytes()))
        .collect()
}
