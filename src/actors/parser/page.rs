//! What a reply for a page, a sitemap or a feed leaves behind.

use super::job::Opened;
use super::lesson::Lesson;
use super::{Job, Seen, Target, Verdict, answer, capture, content, extractor, novelty, sightings};
use crate::actors::call::Decline;
use crate::conduct::normal_form::normalise;
use crate::conduct::outcome::Outcome;
use crate::conduct::page::Purpose;
use crate::conduct::{Time, revisit, traps};
use crate::extract::{self, Format, Reading, Wanted};
use crate::policy::{Content, Revisit};
use crate::store::visits::{Kept, Visit};
use url::Url;

pub(super) fn settle(job: &mut Job) -> (Option<Visit>, Verdict) {
    let mut own_seen = std::mem::take(&mut job.seen);
    // A caller gets every link, however often the site has shown it.
    let settled = if job.task.is_called() {
        settle_with(job, &mut Seen::default())
    } else {
        settle_with(job, &mut own_seen)
    };
    job.seen = own_seen;
    settled
}

fn settle_with(job: &Job, seen: &mut Seen) -> (Option<Visit>, Verdict) {
    let Target::Page(before) = &job.task.target else {
        unreachable!("robots.txt is settled apart")
    };
    let (policy, purpose) = (&job.setup.policy, job.task.purpose);
    let can_compare = !seen.is_empty();
    let was_busy = before.outcome == Some(Outcome::Busy);
    let Opened {
        body,
        mut reading,
        mut verdict,
    } = job.open(was_busy, |document| {
        let reading = extract::read(document, wanted(job), &mut |hash| seen.check(hash));
        let is_search = purpose == Purpose::Search;
        extractor::revise(reading, document, wanted(job), policy, is_search)
    });
    let target = redirect(job, &mut reading, &mut verdict);
    let (outcome, follows) = (
        verdict.ending.outcome,
        policy.schedule.revisit != Revisit::Never,
    );
    let facts = sightings::of(
        &job.site,
        &job.task.url,
        std::mem::take(&mut reading.facts),
        &policy.keep.facts,
    );
    if job.task.is_called() {
        verdict.answer = answer::of(job, &verdict, target.clone(), || {
            answer::fetched(job, &reading, &facts, &body)
        });
        if let Some(problem) = verdict.problem.as_ref().filter(|_| reading.facts_unknown) {
            verdict.answer = Some(Err(Decline::new("failed", problem, Time::NEVER)));
        }
        // Of a search or a photo only a refusal is stored, under its hidden URL.
        let is_refused = matches!(outcome, Outcome::Refused | Outcome::Challenge);
        if (purpose != Purpose::Caller && !is_refused) || outcome.made_no_connection() {
            // A problem in reading may quote the page, and so the search, into the log.
            verdict.problem.take_if(|_| outcome == Outcome::Read);
            return (None, verdict);
        }
    }

    let (mut page, mut visit) = (
        before.clone(),
        Visit::new(job.site.clone(), None, job.ended),
    );
    page.note = verdict.problem.clone();
    let lesson = Lesson::of(job, before, &reading, outcome);
    let is_archived = capture::is_allowed(job, before, &reading);
    let is_fake_sitemap = purpose == Purpose::Sitemap && reading.format == Format::Html;
    let takes_links =
        outcome == Outcome::Read && follows && purpose != Purpose::Terms && !is_fake_sitemap;
    if !takes_links && (!reading.links.is_empty() || reading.challenge.is_some()) {
        // Its links were noted as seen, and would be dropped from the next page that shows them.
        *seen = Seen::default();
    }
    match outcome {
        Outcome::Read => {
            verdict.facts = facts.len() as u32;
            verdict.shape = traps::shape(&page.url).filter(|_| purpose == Purpose::Page);
            let text_prints = verdict.shape.and_then(|_| novelty::text_prints(&reading));
            if takes_links {
                (visit.links, verdict.met_bound) =
                    job.follow(&page, std::mem::take(&mut reading.links), seen);
            }
            visit.kept = content::keep(job, &mut page, reading, facts, &body);
            if let Some(shape) = verdict.shape {
                let is_new = novelty::gives_something_new(
                    job,
                    shape,
                    &visit.links,
                    verdict.facts,
                    text_prints,
                    seen,
                );
                verdict.is_fruitful = (before.outcome.is_none() && can_compare
                    || verdict.facts > 0)
                    .then_some(is_new);
            }
        }
        Outcome::Unchanged => {
            visit.kept = content::confirm(job, &mut page, &reading);
            verdict.facts = page.facts();
        }
        Outcome::Gone => visit.kept = page.copy.take().map_or(Kept::AsBefore, |_| Kept::Gone),
        Outcome::Redirect => {
            visit.kept = content::moved(&mut page, matches!(verdict.status, Some(301 | 308)));
            // A takedown follows this, also where the crawl does not.
            let own_target = target.as_ref().filter(|target| job.site.has(target));
            page.note = own_target.map(Url::to_string);
            match target
                .filter(|_| (follows && purpose != Purpose::Caller) || purpose == Purpose::Terms)
                .map(|target| job.hop(&page, target))
            {
                Some(Ok(hop)) => {
                    (page.note, verdict.changes_order, visit.links) =
                        (Some(hop.url.clone()), true, vec![hop])
                }
                Some(Err(problem)) => {
                    (page.note, verdict.problem) = (Some(problem.clone()), Some(problem))
                }
                None => {}
            }
        }
        _ => {}
    }
    if let Some(lesson) = lesson {
        lesson.teach(job, before, &mut page);
    }
    if is_archived && let Some(records) = capture::records(job, outcome, before, &mut page) {
        visit.records = records.into();
    }
    revisit::after(&mut page, outcome, &policy.schedule, job.ended);
    if job.is_guest && outcome.is_success() {
        // It becomes due again when it is named again.
        (page.due, page.copy) = (Time::NEVER, None);
    }
    let is_news = page.is_entrance()
        || purpose == Purpose::Terms
        || outcome.made_no_connection()
        || (outcome != Outcome::Gone && purpose != Purpose::Sitemap);
    verdict.problem = verdict
        .problem
        .filter(|_| is_news)
        .map(|problem| format!("{}: {problem}", page.url));
    (
        Some(Visit {
            page: Some(page),
            ..visit
        }),
        verdict,
    )
}

fn wanted(job: &Job) -> Wanted<'_> {
    let (keep, purpose) = (&job.setup.policy.keep, job.task.purpose);
    let is_content = !matches!(purpose, Purpose::Sitemap | Purpose::Terms | Purpose::Image);
    Wanted {
        facts: is_content && !keep.facts.0.is_empty(),
        text: purpose == Purpose::Terms
            || purpose == Purpose::Caller
            || (is_content && keep.content != Content::Facts),
        images: purpose == Purpose::Caller,
        ..job.wanted()
    }
}

/// Where the reply leads, in normal form. A meta refresh is a redirect too.
fn redirect(job: &Job, reading: &mut Reading, verdict: &mut Verdict) -> Option<Url> {
    let outcome = &mut verdict.ending.outcome;
    let target = match outcome {
        Outcome::Read => reading.refresh.take()?,
        Outcome::Redirect => job.reply()?.location(&job.task.url).or_else(|| {
            (*outcome, verdict.problem) = (
                Outcome::Other,
                Some("it redirects to no web address".into()),
            );
            None
        })?,
        _ => return None,
    };
    *outcome = Outcome::Redirect;
    Some(normalise(target))
}
