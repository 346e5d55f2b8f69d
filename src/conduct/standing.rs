//! Whether a site still wants us: counts of refusals and errors, and the ladder of suspensions.

use super::outcome::Outcome;
use super::{DAY, Time, coded};
use crate::policy::{On429, OnErrors, OnRefusal, Politeness};

pub const REFUSALS_IN_A_ROW: u8 = 3;
/// Errors in over this percentage of the recent requests suspend a site.
pub const ERROR_PERCENT: u32 = 20;
pub const RECENT_REQUESTS: u8 = 50;
pub const FEWEST_REQUESTS: u8 = 10;
/// The days that each suspension lasts. After the last, the site is closed.
pub const LADDER: [u32; 3] = [1, 3, 7];

coded!(Cause {
    Refusals = 0 "refusals",
    Errors = 1 "errors",
    TooManyRequests = 2 "429",
});

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Standing {
    pub refusals: u8,
    /// One bit for each recent request, set for an error; the latest is lowest.
    pub errors: u64,
    pub recent: u8,
    pub suspensions: u8,
    /// `Time::NEVER` when the site is closed.
    pub until: Time,
    pub cause: Option<Cause>,
}

impl Standing {
    pub fn is_closed(&self) -> bool {
        self.until == Time::NEVER
    }

    /// Counts a request. Returns true if that suspended or closed the site.
    pub fn count(&mut self, outcome: Outcome, rules: &Politeness, now: Time) -> bool {
        if outcome.is_blameless() {
            return false;
        }
        self.errors =
            (self.errors << 1 | u64::from(outcome.is_error())) & ((1 << RECENT_REQUESTS) - 1);
        self.recent = (self.recent + 1).min(RECENT_REQUESTS);
        // A first 429 neither adds to the row nor breaks it.
        if outcome != Outcome::Busy {
            self.refusals = if outcome.is_refusal() {
                self.refusals + 1
            } else {
                0
            };
        }
        let too_many_errors = self.recent >= FEWEST_REQUESTS
            && self.errors.count_ones() * 100 > ERROR_PERCENT * u32::from(self.recent);
        let rung = LADDER.get(usize::from(self.suspensions));
        let (cause, days) = if outcome.is_429() && rules.on_429 == On429::Close {
            (Cause::TooManyRequests, None)
        } else if outcome.is_refusal() && rules.on_refusal == OnRefusal::Close {
            (Cause::Refusals, None)
        } else if self.refusals >= REFUSALS_IN_A_ROW {
            (Cause::Refusals, rung)
        } else if too_many_errors {
            (
                Cause::Errors,
                rung.or(LADDER
                    .last()
                    .filter(|_| rules.on_errors == OnErrors::BackOff)),
            )
        } else {
            return false;
        };
        let until = days.map_or(Time::NEVER, |days| now + DAY * *days);
        *self = Self {
            suspensions: self.suspensions.saturating_add(1),
            until,
            cause: Some(cause),
            ..Self::default()
        };
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn days_of_each_suspension(outcome: Outcome, rules: &Politeness) -> Vec<Option<u64>> {
        let mut standing = Standing::default();
        let mut next = || {
            while !standing.count(outcome, rules, Time::ZERO) {}
            standing
                .until
                .unless_never()
                .map(|until| (until - Time::ZERO).as_secs() / 86_400)
        };
        (0..4).map(|_| next()).collect()
    }

    #[test]
    fn the_ladder_ends_closed_unless_errors_only_back_off() {
        let back_off = Politeness {
            on_errors: OnErrors::BackOff,
            ..Politeness::default()
        };
        let to_the_end = [Some(1), Some(3), Some(7), None];
        assert_eq!(
            days_of_each_suspension(Outcome::Error, &Politeness::default()),
            to_the_end
        );
        assert_eq!(
            days_of_each_suspension(Outcome::Challenge, &back_off),
            to_the_end
        );
        assert_eq!(
            days_of_each_suspension(Outcome::Error, &back_off),
            [Some(1), Some(3), Some(7), Some(7)]
        );
    }

    #[test]
    fn exactly_a_fifth_of_errors_is_borne() {
        let (mut standing, rules) = (Standing::default(), Politeness::default());
        for n in 1..=200 {
            assert!(!standing.count(
                if n % 5 == 0 {
                    Outcome::Error
                } else {
                    Outcome::Read
                },
                &rules,
                Time::ZERO
            ));
        }
        assert!(standing.count(Outcome::Error, &rules, Time::ZERO));
    }

    #[test]
    fn our_own_trouble_is_not_counted() {
        let mut standing = Standing::default();
        for outcome in [Outcome::Outage, Outcome::Lost, Outcome::Dropped] {
            standing.count(outcome, &Politeness::default(), Time::ZERO);
        }
        assert_eq!(standing, Standing::default());
    }
}
