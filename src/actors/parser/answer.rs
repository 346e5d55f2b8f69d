//! What a caller is told of a reply.

use super::{Job, Verdict};
use crate::actors::call::{Answer, Decline, Fetched, FetchedPage};
use crate::conduct::Time;
use crate::conduct::outcome::Outcome;
use crate::extract::Reading;
use crate::store::facts::Sighting;
use url::Url;

pub(super) fn fetched(
    job: &Job,
    reading: &Reading,
    facts: &[Sighting],
    body: &[u8],
) -> FetchedPage {
    FetchedPage {
        checked_at: job.ended,
        facts: facts.to_vec(),
        article: reading.article.clone(),
        links: reading.links.iter().map(|link| link.url.clone()).collect(),
        images: reading.images.clone(),
        content_type: job
            .reply()
            .and_then(|reply| reply.header("content-type"))
            .map(String::from),
        body: body.to_vec(),
    }
}

pub(super) fn of(
    job: &Job,
    verdict: &Verdict,
    target: Option<Url>,
    page: impl FnOnce() -> FetchedPage,
) -> Option<Answer> {
    let outcome = verdict.ending.outcome;
    let code = match outcome {
        Outcome::Read => return Some(Ok(Fetched::Page(page().into()))),
        Outcome::Redirect => return target.map(|target| Ok(Fetched::Redirect(target))),
        Outcome::Dropped => return None,
        Outcome::Gone => "gone",
        _ if outcome.is_429() => "busy",
        _ if outcome.is_refusal() => "refused",
        _ => "failed",
    };
    let retry_at = verdict
        .ending
        .retry_after
        .map_or(Time::NEVER, |wait| job.ended + wait);
    Some(Err(Decline::new(
        code,
        verdict.problem.as_deref().unwrap_or(outcome.word()),
        retry_at,
    )))
}
