//! Revisits that spend a site's budget where it buys the most freshness. `docs/revisits.md` is the manual.

mod belief;
mod plan;

pub use plan::{Lastmod, Plan, SAMPLE};

use super::outcome::Outcome;
use super::page::{Page, Purpose};
use super::{DAY, HOUR, MINUTE, Time, revisit};
use crate::policy::Schedule;
use belief::{Belief, RATES};
use std::time::Duration;

/// No page is read more often than this.
pub const SHORTEST_GAP: Duration = HOUR;
/// Nor less often, budget allowing, so that a belief that is wrong gets corrected.
pub const LONGEST_GAP: Duration = DAY.saturating_mul(60);
/// A feed or a sitemap waits this part of the age of its newest entry.
pub const LIST_EAGERNESS: u32 = 4;
/// For a URL that gave nothing to keep: a redirect, a `noindex`, a 404.
const EMPTY_GAP: Duration = DAY.saturating_mul(14);
/// A page that was published just now has not shown that it changes fast.
const YOUNGEST: Duration = HOUR.saturating_mul(6);
/// An older `Last-Modified` is a placeholder.
const OLDEST: Duration = DAY.saturating_mul(20 * 365);
/// Where a true `lastmod` will tell of a change, the page itself is checked this many times less often.
const DATED_PATIENCE: u32 = 4;
/// A wait of up to this many times the price goes ahead of other revisits.
const PRESSING: f32 = 3.0;
/// On a tight budget, an untested `lastmod` is acted on for one page in this many.
const TRIAL: i64 = 8;

/// What a page's visits have shown.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct History {
    belief: Belief,
    /// The wait that the last check chose. Zero before the first.
    minutes: u32,
    /// The wait is so short that a day in the queue would spoil the visit.
    pub is_pressing: bool,
    said: Said,
    /// How often a check bore out what sitemaps said, and how often not.
    right_dates: u8,
    wrong_dates: u8,
}

/// What sitemaps and feeds have said of the page since its last check.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Said {
    #[default]
    Nothing,
    Unchanged,
    /// But not during so many days.
    Changed(u8),
}

/// A 200 or a 304.
pub struct Check {
    pub at: Time,
    /// The check before, and whether the page has changed since.
    pub since: Option<(Time, bool)>,
    pub last_modified: Option<Time>,
}

impl History {
    pub fn learn(&mut self, check: &Check, plan: &Plan) {
        // A page that is made for each request is always dated now.
        let ages = check.last_modified.map(|time| check.at - time);
        let age = ages.filter(|age| (MINUTE..OLDEST).contains(age));
        let said = std::mem::take(&mut self.said);
        match (check.since, age) {
            (Some((before, changed)), _) => {
                let gap = check.at - before;
                self.judge(said, changed, gap);
                match (said, age) {
                    _ if !changed => self.belief.saw_no_change(gap),
                    // The visit came because of the change, so its age says nothing.
                    (Said::Changed(days), _) if plan.lastmod != Lastmod::False => {
                        let quiet = DAY * days.into();
                        self.belief.saw_no_change(quiet);
                        self.belief.saw_change(gap.saturating_sub(quiet));
                    }
                    (_, Some(age)) if age < gap => self.belief.saw_last_change(age),
                    _ => self.belief.saw_change(gap),
                }
            }
            (None, Some(age)) => self.belief.saw_last_change(age.max(YOUNGEST)),
            (None, None) => {}
        }
        let will_be_told = said != Said::Nothing && plan.lastmod == Lastmod::True;
        let patience = if will_be_told { DATED_PATIENCE } else { 1 };
        let gap = self.belief.wait(plan.price) * patience;
        self.is_pressing = gap <= HOUR.mul_f32(plan.price * PRESSING);
        self.set_gap(gap);
    }

    fn judge(&mut self, said: Said, changed: bool, gap: Duration) {
        match (said, changed) {
            (Said::Changed(_), true) => self.right_dates += 1,
            (Said::Changed(_), false) => self.wrong_dates += 1,
            // After a shorter wait the sitemap may not have been read since the change.
            (Said::Unchanged, true) if gap > DAY * 3 => self.wrong_dates += 1,
            _ => {}
        }
        if self.right_dates + self.wrong_dates > 8 {
            (self.right_dates, self.wrong_dates) = (self.right_dates / 2, self.wrong_dates / 2);
        }
    }

    /// A feed or a sitemap is read for its new entries: the longer it has had none, the longer it waits.
    pub fn learn_of_list(&mut self, newest_entry: Option<Duration>) {
        let grown = || self.gap().map_or(DAY, |gap| gap * 5 / 4);
        self.set_gap(newest_entry.map_or_else(grown, |age| age / LIST_EAGERNESS));
    }

    fn gap(&self) -> Option<Duration> {
        (self.minutes > 0).then(|| MINUTE * self.minutes)
    }

    fn set_gap(&mut self, gap: Duration) {
        self.minutes = (gap.clamp(SHORTEST_GAP, LONGEST_GAP).as_secs() / 60) as u32;
    }

    /// `None` for an empty history, which is stored as NULL.
    pub fn to_bytes(self) -> Option<Vec<u8>> {
        let said = match self.said {
            Said::Nothing => [0, 0],
            Said::Unchanged => [1, 0],
            Said::Changed(days) => [2, days],
        };
        let rest = [self.right_dates, self.wrong_dates, self.is_pressing.into()];
        (self != Self::default()).then(|| {
            [
                &self.belief.0[..],
                &self.minutes.to_le_bytes(),
                &said,
                &rest,
            ]
            .concat()
        })
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        let Some((belief, &[a, b, c, d, said, days, right_dates, wrong_dates, pressing])) =
            bytes.split_first_chunk::<RATES>()
        else {
            return Self::default();
        };
        Self {
            belief: Belief(*belief),
            minutes: u32::from_le_bytes([a, b, c, d]),
            is_pressing: pressing != 0,
            said: match said {
                1 => Said::Unchanged,
                2 => Said::Changed(days),
                _ => Said::Nothing,
            },
            right_dates,
            wrong_dates,
        }
    }
}

pub fn next_visit(page: &Page, schedule: &Schedule, now: Time) -> Time {
    let learnt = page.history.gap().filter(|_| page.copy.is_some());
    let daily = || revisit::daily(schedule, now);
    match (page.purpose, learnt) {
        // New pages are found through these.
        (Purpose::Seed | Purpose::Sitemap | Purpose::Api, _) => {
            learnt.map_or_else(daily, |gap| daily().min(now + gap))
        }
        (_, Some(gap)) => now + gap,
        _ if page
            .outcome
            .is_some_and(|outcome| outcome.is_success() || outcome == Outcome::Gone) =>
        {
            now + EMPTY_GAP
        }
        _ => daily(),
    }
}

/// A sitemap or a feed dates a page that was last tried at `tried_at`. Gives when to read it, if that is to be soon.
pub fn heed_lastmod(
    page: &mut Page,
    lastmod: Time,
    tried_at: Time,
    plan: &Plan,
    now: Time,
) -> Option<Time> {
    let history = &mut page.history;
    if lastmod <= tried_at {
        if history.said == Said::Nothing {
            history.said = Said::Unchanged;
        }
        return None;
    }
    // A sitemap's own date says nothing of its pages, and it is read daily anyway.
    if page.purpose == Purpose::Sitemap || page.copy.is_none() {
        return None;
    }
    if !matches!(history.said, Said::Changed(_)) {
        // Sitemaps are read daily, and yesterday's did not say so.
        let days = ((now - tried_at).as_secs() / DAY.as_secs()).saturating_sub(1);
        history.said = Said::Changed(days.try_into().unwrap_or(u8::MAX));
    }
    let is_believed = match plan.lastmod {
        Lastmod::True => true,
        Lastmod::Untested => plan.has_requests_to_spare() || page.key % TRIAL == 0,
        Lastmod::False => false,
    };
    (is_believed && !history.belief.is_too_fast(plan.price))
        .then(|| now.max(tried_at + SHORTEST_GAP))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wait_after(price: f32, checks: &[(u32, bool)]) -> Duration {
        let (mut history, mut plan, mut at) = (History::default(), Plan::default(), Time::ZERO);
        plan.price = price;
        for (hours, changed) in checks {
            let since = Some((at, *changed));
            at = at + HOUR * *hours;
            history.learn(
                &Check {
                    at,
                    since,
                    last_modified: None,
                },
                &plan,
            );
            assert_eq!(History::from_bytes(&history.to_bytes().unwrap()), history);
        }
        history.gap().unwrap()
    }

    #[test]
    fn a_page_that_changes_too_fast_is_followed_only_on_a_large_budget() {
        assert!(wait_after(0.5, &[(1, true), (1, false), (2, true), (2, true)]) < HOUR * 4);
        assert_eq!(wait_after(12.0, &[(12, true); 5]), LONGEST_GAP);
        assert!(wait_after(12.0, &[(48, true), (48, false), (48, true)]) < DAY * 4);
    }

    #[test]
    fn a_page_that_wakes_up_is_soon_believed() {
        let mut checks = vec![(1000, false); 200];
        assert!(wait_after(0.5, &checks) > DAY * 4);
        checks.extend([(100, true), (50, true), (20, true), (10, true)]);
        assert!(wait_after(0.5, &checks) < DAY);
    }
}
