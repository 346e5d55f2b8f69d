//! How soon, and how often in a day, a site may be asked.

use super::outcome::Outcome;
use super::{MINUTE, Time, day};
use crate::policy::{Politeness, Schedule};
use std::time::Duration;

pub const LONGEST_BACK_OFF: Duration = MINUTE.saturating_mul(10);
/// The wait after a 429 that names none.
pub const DEFAULT_RETRY_AFTER: Duration = MINUTE.saturating_mul(10);
/// robots.txt and one page.
pub const LEAST_BUDGET: u32 = 2;
/// What is doubled when the delay is shorter still, so that a failing site never meets a tight loop.
const SHORTEST_BACK_OFF: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pace {
    pub last_end: Time,
    /// When the site's latest `Retry-After` runs out.
    pub retry_at: Time,
    pub doublings: u8,
    /// A running mean of how long replies take.
    pub reply_time: Duration,
    /// When the day that the two counts belong to ends.
    pub day_end: Time,
    pub requests: u32,
    pub first_reads: u32,
}

impl Pace {
    /// `asked` is the longest of Crawl-delay and an operator's `slow`.
    pub fn delay(&self, rules: &Politeness, asked: Duration) -> Duration {
        let for_slow_server = self
            .reply_time
            .saturating_mul(rules.reply_time_factor)
            .min(MINUTE);
        let base = rules.min_delay.0.max(asked).max(for_slow_server);
        if self.doublings == 0 {
            return base;
        }
        base.max(SHORTEST_BACK_OFF)
            .saturating_mul(1 << self.doublings)
            .min(LONGEST_BACK_OFF)
            .max(base)
    }

    /// The requests made today, and how many of them were for pages never read before.
    pub fn today(&self, now: Time) -> (u32, u32) {
        if now < self.day_end {
            (self.requests, self.first_reads)
        } else {
            (0, 0)
        }
    }

    pub fn begin(&mut self, schedule: &Schedule, is_first_read: bool, now: Time) {
        if now >= self.day_end {
            (self.day_end, self.requests, self.first_reads) = (day::day_end(schedule, now), 0, 0);
        }
        self.requests += 1;
        self.first_reads += u32::from(is_first_read);
    }

    pub fn end(&mut self, ending: &Ending, rules: &Politeness, asked: Duration) {
        let Ending {
            outcome,
            started,
            ended,
            retry_after,
        } = *ending;
        self.last_end = ended;
        if outcome.is_success() {
            self.doublings = self.doublings.saturating_sub(1);
            self.reply_time = (self.reply_time * 3 + (ended - started)) / 4;
        } else if (outcome.is_error() || outcome.is_outage())
            && self.delay(rules, asked) < LONGEST_BACK_OFF
        {
            self.doublings += 1;
        }
        if let Some(wait) = retry_after.or(outcome.is_429().then_some(DEFAULT_RETRY_AFTER)) {
            self.retry_at = self.retry_at.max(ended + wait);
        }
    }
}

/// How a request ended.
#[derive(Clone, Copy, Debug)]
pub struct Ending {
    pub outcome: Outcome,
    pub started: Time,
    pub ended: Time,
    pub retry_after: Option<Duration>,
}

/// A site's requests for a day. With `daily_base` it grows with the pages known and the sites that link
/// to it, and shrinks for a slow server. `sharers` sites under one domain split one cap between them.
pub fn daily_budget(
    rules: &Politeness,
    pace: &Pace,
    known: u32,
    linkers: u32,
    sharers: u32,
) -> u32 {
    let earned = rules.daily_base.map_or(f64::INFINITY, |base| {
        let by_links = 1.0 + f64::from(linkers).ln_1p();
        let by_speed = 1.0 / pace.reply_time.as_secs_f64().max(1.0);
        (f64::from(base) + f64::from(known) / 7.0) * by_links * by_speed
    });
    ((earned as u32).min(rules.daily_cap) / sharers.max(1)).max(LEAST_BUDGET)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(pace: &mut Pace, outcome: Outcome, times: usize) -> u64 {
        let rules = Politeness::default();
        for _ in 0..times {
            pace.end(
                &Ending {
                    outcome,
                    started: Time(0),
                    ended: Time(1),
                    retry_after: None,
                },
                &rules,
                Duration::ZERO,
            );
        }
        pace.delay(&rules, Duration::ZERO).as_secs()
    }

    #[test]
    fn errors_double_the_delay_up_to_ten_minutes_and_successes_halve_it() {
        let mut pace = Pace::default();
        assert_eq!(after(&mut pace, Outcome::Error, 2), 12);
        assert_eq!(after(&mut pace, Outcome::Error, 300), 600);
        assert_eq!(after(&mut pace, Outcome::Read, 1), 384);
        assert_eq!(after(&mut pace, Outcome::Read, 7), 3);
    }

    #[test]
    fn a_slow_server_gets_a_longer_delay() {
        let rules = Politeness {
            reply_time_factor: 5,
            ..Politeness::default()
        };
        let pace = Pace {
            reply_time: Duration::from_secs(2),
            ..Pace::default()
        };
        assert_eq!(pace.delay(&rules, Duration::ZERO).as_secs(), 10);
    }

    #[test]
    fn a_budget_is_earned_within_the_cap() {
        let rules = Politeness {
            daily_base: Some(100),
            ..Politeness::default()
        };
        let (quick, slow) = (
            Pace::default(),
            Pace {
                reply_time: Duration::from_secs(4),
                ..Pace::default()
            },
        );
        assert_eq!(daily_budget(&rules, &quick, 0, 0, 1), 100);
        assert_eq!(daily_budget(&rules, &quick, 700, 0, 1), 200);
        assert_eq!(daily_budget(&rules, &slow, 700, 0, 1), 50);
        assert!(daily_budget(&rules, &quick, 700, 20, 1) > 600);
        assert_eq!(daily_budget(&rules, &quick, 9_000_000, 900, 1), 5000);
        assert_eq!(daily_budget(&Politeness::default(), &quick, 0, 0, 10), 500);
    }
}
