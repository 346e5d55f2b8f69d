//! What a reply from a licensed API leaves behind: its events, and the next page of the round.

use super::job::Opened;
use super::{Job, Verdict, sightings};
use crate::conduct::normal_form::{self, normalise};
use crate::conduct::outcome::Outcome;
use crate::conduct::page::{Page, Rank, Snapshot};
use crate::conduct::paging::{ApiPage, Sequel};
use crate::conduct::{Time, revisit};
use crate::extract::Reading;
use crate::extract::facts::{JsonItems, Setting, from_json_value};
use crate::policy::rules::locator::Target;
use crate::policy::rules::{Kind, Rule};
use crate::store::facts::Sighting;
use crate::store::rounds::Leaf;
use crate::store::visits::{Kept, Visit};
use serde_json::Value;

/// One failing page would spoil a whole round, so it is tried again. A third error might suspend the API.
const TRIES: u8 = 2;
/// A round of more pages is taken for one that never ends.
const MOST_PAGES: u16 = 10_000;

pub(super) fn settle(job: &Job, before: &Page) -> (Option<Visit>, Verdict) {
    let was_busy = before.outcome == Some(Outcome::Busy);
    let Opened {
        body, mut verdict, ..
    } = job.open(was_busy, |_| Reading::default());
    let (outcome, mut page) = (verdict.ending.outcome, before.clone());
    let is_first = page.parent.is_none();
    revisit::after(&mut page, outcome, &job.setup.policy.schedule, job.ended);
    if matches!(outcome, Outcome::Error | Outcome::Lost) && page.misses < TRIES {
        (page.rank, page.due) = (Rank::Next, job.ended);
    }
    let is_retried =
        page.rank == Rank::Next && page.due <= job.ended || outcome.made_no_connection();
    if !is_first && !is_retried {
        // Its URL is of no use to a later round.
        page.due = Time::NEVER;
    }
    verdict.problem = advice(outcome, verdict.problem);
    let leaf = |facts, sequel| {
        let checked_before = before.copy.as_ref().map(|copy| copy.checked_at);
        Kept::Api(Box::new(Leaf {
            facts,
            sequel,
            checked_before,
        }))
    };
    let kept = match outcome {
        Outcome::Read => {
            let read = read(job, before, &body, &mut verdict.problem);
            let (facts, sequel) =
                read.unwrap_or_else(|problem| (Vec::new(), Sequel::Broken(problem)));
            if let Sequel::Broken(problem) = &sequel {
                verdict.problem = Some(problem.clone());
            }
            verdict.facts = facts.len() as u32;
            page.copy = is_first.then(|| Snapshot {
                checked_at: job.ended,
                recipe: job.settings.recipe,
                facts: verdict.facts,
                ..Snapshot::default()
            });
            leaf(facts, sequel)
        }
        Outcome::Gone if is_first => page.copy.take().map_or(Kept::AsBefore, |_| Kept::Gone),
        _ if is_first || is_retried => Kept::AsBefore,
        _ => leaf(
            Vec::new(),
            Sequel::Broken(verdict.problem.clone().unwrap_or_default()),
        ),
    };
    page.note = verdict.problem.clone();
    verdict.problem = verdict
        .problem
        .map(|problem| format!("{}: {problem}", page.url));
    // The round goes on before another begins.
    verdict.changes_order = true;
    let visit = Visit::new(job.site.clone(), Some(page), job.ended);
    (Some(Visit { kept, ..visit }), verdict)
}

fn advice(outcome: Outcome, problem: Option<String>) -> Option<String> {
    match outcome {
        // The target is not named, since it may hold the key.
        Outcome::Redirect => {
            Some("it redirects, and a key is never sent along a redirect; correct `url`".into())
        }
        Outcome::Refused => {
            problem.map(|problem| format!("{problem}; check the key, then run `ctl resume`"))
        }
        _ => problem,
    }
}

fn read(
    job: &Job,
    page: &Page,
    body: &[u8],
    warning: &mut Option<String>,
) -> Result<(Vec<Sighting>, Sequel), String> {
    let (settings, policy) = (&job.settings, &job.setup.policy);
    let key = job.setup.api_key(&job.site);
    let (Some(api), Some(rule), Some(key)) = (settings.api.as_ref(), &settings.hints.event, key)
    else {
        return Err("its site is no longer an API".into());
    };
    let reply = serde_json::from_str(&encoding_rs::UTF_8.decode(body).0);
    let mut reply: Value = reply.map_err(|error| format!("the reply is not JSON: {error}"))?;
    key.redact(&mut reply);
    let setting = Setting {
        base: &job.task.url,
        hints: &settings.hints,
        today: job.ended.utc().date_naive(),
    };
    let JsonItems { count, facts } = from_json_value(rule, Kind::Event, &reply, setting);
    let paging = ApiPage {
        api,
        url: &job.task.url,
        reply: &reply,
        count,
        now: job.ended,
        horizon: job.ended + policy.extract.events_ahead.0,
    };
    if paging.overflows() {
        *warning = Some("one hour has more events than the API gives; narrow the query".into());
    }
    let sequel = match paging.sequel() {
        // A list that seems empty because the API has changed its shape must not take every event away.
        Sequel::End
            if page.parent.is_none()
                && count == 0
                && !paging.is_plainly_empty()
                && !has_list(rule, &reply) =>
        {
            return Err("[api.event]'s `item` finds no list in the reply".into());
        }
        _ if page.parent.is_none() && count > 0 && facts.is_empty() => {
            return Err(format!(
                "none of its {count} items has a start where [api.event] points"
            ));
        }
        Sequel::Next(_) | Sequel::NextIfNews(_) if page.depth + 1 >= MOST_PAGES => {
            Sequel::Broken(format!("the list has over {MOST_PAGES} pages"))
        }
        sequel => sequel,
    };
    // An event with no URL of its own takes the list's, which does not change from round to round.
    let mut lists = settings.seeds.iter().cloned().map(normalise);
    let list = lists.find(|list| Some(normal_form::key(list.as_str())) == page.parent);
    let list = list.as_ref().unwrap_or(&job.task.url);
    Ok((
        sightings::of(&job.site, list, facts, &policy.keep.facts),
        sequel,
    ))
}

/// Whether `item` points at an array, be it empty.
fn has_list(rule: &Rule, reply: &Value) -> bool {
    let Some(Target::Pointer(steps)) = rule.item.as_ref().map(|item| &item.target) else {
        return false;
    };
    let found = steps
        .iter()
        .take_while(|step| *step != "*")
        .try_fold(reply, |value, step| value.get(step));
    found.is_some_and(Value::is_array)
}
