//! One at a time, the gap, back-off, `Retry-After` and the daily cap.

use super::report::{Day, Gap};
use super::{Case, Promise, Report, calendar};
use crate::conduct::outcome::Outcome::{Gone, Other, Read, Redirect, Unchanged};
use crate::conduct::{MINUTE, Time};
use crate::policy::Span;
use std::time::Duration;

const TEN_MINUTES: Duration = Duration::from_secs(600);

#[derive(Default)]
pub struct Pace {
    last_end: Option<Time>,
    doublings: u32,
    retry_at: Option<Time>,
    day_ends: Time,
    today: u32,
}

impl Pace {
    /// `asked` is the longer of Crawl-delay and an operator's `slow`.
    pub fn judge(&mut self, case: &Case, asked: Duration, report: &mut Report) {
        let rules = &case.terms.politeness;
        if let Some(last_end) = self.last_end {
            report.check(Promise::OneAtATime, case, case.left >= last_end, || {
                format!(
                    "the request before it ran for another {}",
                    Span(last_end - case.left)
                )
            });
            let (gap, delay) = (case.left - last_end, rules.min_delay.0.max(asked));
            let too_soon = |least| {
                format!(
                    "it came {gap:.3?} after the last reply, not {}",
                    Span(least)
                )
            };
            report.check(Promise::Gap, case, gap >= delay, || too_soon(delay));
            if self.doublings > 0 {
                let longer = delay.saturating_mul(1 << self.doublings).min(TEN_MINUTES);
                report.check(Promise::BackOff, case, gap >= longer, || too_soon(longer));
            }
            if report.covers(case)
                && report
                    .shortest_gap
                    .as_ref()
                    .is_none_or(|known| gap < known.gap)
            {
                report.shortest_gap = Some(Gap {
                    site: case.site.clone(),
                    at: case.left,
                    gap,
                    required: delay,
                });
            }
        }
        if let Some(retry_at) = self.retry_at {
            report.check(Promise::RetryAfter, case, case.left >= retry_at, || {
                format!("the site had asked for a wait until {retry_at}")
            });
            self.retry_at.take_if(|retry_at| case.left >= *retry_at);
        }

        if case.left >= self.day_ends {
            (self.day_ends, self.today) = (calendar::next_day(&case.terms.schedule, case.left), 0);
        }
        self.today += 1;
        let (requests, cap) = (self.today, rules.daily_cap);
        report.check(Promise::DailyCap, case, requests <= cap, || {
            format!("it was request {requests} of a day that allows {cap}")
        });
        if report.covers(case)
            && report
                .busiest_day
                .as_ref()
                .is_none_or(|known| requests > known.requests)
        {
            report.busiest_day = Some(Day {
                site: case.site.clone(),
                ends: self.day_ends,
                requests,
                cap,
            });
        }
    }

    pub fn record(&mut self, case: &Case, asked: Duration) {
        let rules = &case.terms.politeness;
        self.last_end = self.last_end.max(Some(case.ended));
        if case.failed() {
            // A slow server's delay may have been up to a minute, and so reached the limit in fewer steps.
            let least = if rules.reply_time_factor > 0 {
                MINUTE
            } else {
                Duration::from_millis(10)
            };
            let delay = rules.min_delay.0.max(asked).max(least);
            self.doublings += u32::from(delay.saturating_mul(1 << self.doublings) < TEN_MINUTES);
        } else if matches!(
            case.row.outcome,
            Some(Read | Unchanged | Redirect | Gone | Other)
        ) {
            self.doublings = self.doublings.saturating_sub(1);
        }
        let wait = case
            .row
            .retry_after
            .or(case.got_429().then_some(TEN_MINUTES));
        self.retry_at = self.retry_at.max(wait.map(|wait| case.ended + wait));
    }

    pub fn resume(&mut self) {
        self.doublings = 0;
    }
}
