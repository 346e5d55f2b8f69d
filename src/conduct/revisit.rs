//! When a page is next due, after each kind of reply.

use super::adaptive::Plan;
use super::outcome::Outcome;
use super::page::{Bar, Page, Purpose, Rank};
use super::{DAY, HOUR, MINUTE, Time, adaptive, day};
use crate::policy::{Revisit, Schedule};
use std::time::Duration;

pub const TERMS_INTERVAL: Duration = DAY.saturating_mul(7);
/// A page that keeps failing is tried after 1, 2, 4 and more days, up to this.
const LONGEST_BACK_OFF: Duration = DAY.saturating_mul(32);
/// A page for which no connection was made lets the others go first for this long.
pub const AFTER_NO_CONNECTION: Duration = MINUTE.saturating_mul(10);

/// On a later day, and 12 hours later at least.
pub fn daily(schedule: &Schedule, now: Time) -> Time {
    day::day_end(schedule, now).max(now + HOUR * 12)
}

/// Records a visit that ended at `now`, and sets the next. `page.copy` and its history are already up to date.
pub fn after(page: &mut Page, outcome: Outcome, schedule: &Schedule, now: Time) {
    let was_dropped = page.outcome == Some(Outcome::Dropped);
    if outcome == Outcome::Outage {
        return;
    }
    if outcome == Outcome::Unreachable {
        // The site never saw the request, so this was no visit.
        page.due = now + AFTER_NO_CONNECTION;
        return;
    }
    (page.tried_at, page.bar) = (Some(now), None);
    // The retry of a first 429 is still that, if its connection is dropped.
    if !(outcome == Outcome::Dropped && page.outcome == Some(Outcome::Busy)) {
        page.outcome = Some(outcome);
    }
    let found_nothing = matches!(outcome, Outcome::Gone | Outcome::Error | Outcome::Lost);
    page.misses = if found_nothing {
        page.misses.saturating_add(1)
    } else {
        0
    };
    let follows = schedule.revisit != Revisit::Never;
    let may_ask_again = matches!(
        page.purpose,
        Purpose::Seed | Purpose::Sitemap | Purpose::Api
    ) && follows;
    let retries = follows || page.purpose == Purpose::Seed;
    match outcome {
        Outcome::Busy if retries => (page.rank, page.due) = (Rank::Next, now),
        Outcome::Dropped if retries && !was_dropped => (page.rank, page.due) = (Rank::Next, now),
        Outcome::Refused | Outcome::Challenge if may_ask_again => {
            (page.rank, page.due) = (Rank::Rest, daily(schedule, now));
        }
        Outcome::Refused | Outcome::Challenge => page.set_aside(Bar::Refused, Time::NEVER),
        _ => put_off(page, schedule, now),
    }
}

/// Leaves the page for its next visit, as if it had been read at `now`.
pub fn put_off(page: &mut Page, schedule: &Schedule, now: Time) {
    page.tried_at = Some(now);
    let backed_off = match page.misses {
        2.. if !matches!(page.purpose, Purpose::Seed | Purpose::Api) => {
            (DAY * (1 << (page.misses - 1).min(8))).min(LONGEST_BACK_OFF) - HOUR * 12
        }
        _ => Duration::ZERO,
    };
    (page.rank, page.due) = (
        page.usual_rank(),
        next_visit(page, schedule, now).max(now + backed_off),
    );
}

fn next_visit(page: &Page, schedule: &Schedule, now: Time) -> Time {
    let is_list = page.leads
        || page.facts() > 1
        || matches!(page.purpose, Purpose::Seed | Purpose::Feed | Purpose::Api);
    let is_past = page
        .copy
        .as_ref()
        .and_then(|copy| copy.event_ends)
        .is_some_and(|end| end < now);
    match (schedule.revisit, schedule.revisit_lists) {
        _ if page.purpose == Purpose::Terms => now + TERMS_INTERVAL,
        (Revisit::Never, _) => Time::NEVER,
        (_, Some(interval)) if is_list => now + interval.0,
        _ if is_past && !is_list && !schedule.revisit_past_events => Time::NEVER,
        (Revisit::Daily, _) => daily(schedule, now),
        (Revisit::Every(interval), _) => now + interval.0,
        (Revisit::Adaptive, _) => adaptive::next_visit(page, schedule, now),
    }
}

/// A sitemap or feed dates the page. Returns true if that changed its place, or what is known of it.
pub fn promote(
    page: &mut Page,
    lastmod: Time,
    schedule: &Schedule,
    plan: &Plan,
    now: Time,
) -> bool {
    let Some(tried_at) = page.tried_at.filter(|_| lastmod <= now + DAY) else {
        return false;
    };
    if page.bar.is_some()
        || page.was_refused()
        || page.rank == Rank::Next
        || page.due == Time::NEVER
    {
        return false;
    }
    let before = (page.rank, page.due, page.history);
    let soon = match schedule.revisit {
        // Terms keep to their week.
        Revisit::Adaptive if page.purpose != Purpose::Terms => {
            adaptive::heed_lastmod(page, lastmod, tried_at, plan, now)
        }
        _ => (lastmod > tried_at).then_some(page.due),
    };
    if let Some(soon) = soon {
        (page.rank, page.due) = (Rank::Fruitful, page.due.min(soon));
    }
    before != (page.rank, page.due, page.history)
}

#[cfg(test)]
mod tests {
    use super::super::page::Snapshot;
    use super::*;
    use crate::policy::Span;

    const TWO_AM: Time = Time((20_000 * 24 + 2) * 3_600_000_000);

    fn hours_until_due(page: &mut Page, outcome: Outcome, schedule: &Schedule) -> Option<u64> {
        after(page, outcome, schedule, TWO_AM);
        page.due
            .unless_never()
            .map(|due| (due - TWO_AM).as_secs() / 3600)
    }

    fn page(purpose: Purpose) -> Page {
        Page::new("http://a.example/".into(), purpose, Time::ZERO)
    }

    #[test]
    fn a_page_that_keeps_failing_backs_off_alone() {
        let (mut page, schedule) = (page(Purpose::Page), Schedule::default());
        let waits: Vec<_> = (0..8)
            .filter_map(|_| hours_until_due(&mut page, Outcome::Error, &schedule))
            .collect();
        assert_eq!(waits, [22, 36, 84, 180, 372, 756, 756, 756]);
        assert_eq!(
            hours_until_due(&mut page, Outcome::Read, &schedule),
            Some(22)
        );
    }

    #[test]
    fn only_seeds_and_sitemaps_outlive_a_refusal() {
        let waits = [
            Purpose::Page,
            Purpose::Feed,
            Purpose::Seed,
            Purpose::Sitemap,
        ]
        .map(|purpose| hours_until_due(&mut page(purpose), Outcome::Refused, &Schedule::default()));
        assert_eq!(waits, [None, None, Some(22), Some(22)]);
    }

    #[test]
    fn a_calendar_reads_lists_often_and_an_event_until_it_is_past() {
        let schedule = Schedule {
            revisit_lists: Some(Span::seconds(8 * 3600)),
            revisit_past_events: false,
            ..Schedule::default()
        };
        let wait = |facts, event_ends| {
            let copy = Some(Snapshot {
                facts,
                event_ends,
                ..Snapshot::default()
            });
            hours_until_due(
                &mut Page {
                    copy,
                    ..page(Purpose::Page)
                },
                Outcome::Unchanged,
                &schedule,
            )
        };
        assert_eq!(
            [
                wait(9, None),
                wait(1, Some(TWO_AM + DAY)),
                wait(1, Some(TWO_AM - DAY))
            ],
            [Some(8), Some(22), None]
        );
    }
}
