//! Suspensions and closures, worked out afresh from the replies.

use super::{Case, Promise, Report};
use crate::conduct::outcome::Outcome;
use crate::conduct::{DAY, Time};
use crate::policy::{On429, OnErrors, OnRefusal};
use std::collections::VecDeque;

#[derive(Default)]
pub struct Standing {
    /// `Time::NEVER` once the site is closed.
    pub until: Time,
    suspensions: u32,
    refusals_in_a_row: u32,
    /// Whether each of the last 50 requests failed.
    recent: VecDeque<bool>,
    last_end: Time,
    /// The crawler's own counts began at a point that the ledger does not show.
    unsure: bool,
}

impl Standing {
    pub fn new(unsure: bool) -> Self {
        Self {
            unsure,
            ..Self::default()
        }
    }

    pub fn judge(&self, case: &Case, report: &mut Report) {
        report.check(
            Promise::Suspensions,
            case,
            case.left >= self.until,
            || match self.until {
                Time::NEVER => "the site was closed".into(),
                until => format!("the site was suspended until {until}"),
            },
        );
    }

    pub fn record(&mut self, case: &Case) {
        let (rules, outcome) = (&case.terms.politeness, case.row.outcome);
        if matches!(
            outcome,
            None | Some(Outcome::Outage | Outcome::Lost | Outcome::Dropped)
        ) || case.left < self.until
        {
            return;
        }
        if self.unsure && case.left - self.last_end >= DAY {
            // That silence may have been a suspension.
            self.count_afresh();
        }
        self.last_end = case.ended;
        if case.was_refused() {
            self.refusals_in_a_row += 1;
        } else if outcome != Some(Outcome::Busy) {
            self.refusals_in_a_row = 0;
        }
        if self.recent.len() == 50 {
            self.recent.pop_front();
            self.unsure = false;
        }
        self.recent.push_back(case.failed());
        let errors = self.recent.iter().filter(|failed| **failed).count();
        let among = if self.unsure { 50 } else { self.recent.len() };

        let closes = (case.was_refused() && rules.on_refusal == OnRefusal::Close)
            || (case.got_429() && rules.on_429 == On429::Close);
        let refuses = self.refusals_in_a_row >= 3;
        if !(closes || refuses || (among >= 10 && errors * 5 > among)) {
            return;
        }
        self.until = match self.suspensions {
            _ if closes => Time::NEVER,
            0 => case.ended + DAY,
            1 => case.ended + DAY * 3,
            2 => case.ended + DAY * 7,
            _ if !refuses && rules.on_errors == OnErrors::BackOff => case.ended + DAY * 7,
            _ => Time::NEVER,
        };
        (self.suspensions, self.unsure) = (self.suspensions + 1, false);
        self.count_afresh();
    }

    fn count_afresh(&mut self) {
        self.refusals_in_a_row = 0;
        self.recent.clear();
    }

    /// A site that was still being read may have had a request on either side of the decision.
    pub fn resume(&mut self) {
        *self = Self::new(self.until <= self.last_end);
    }
}
