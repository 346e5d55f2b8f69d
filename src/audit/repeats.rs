//! When a URL may be asked for again: after a refusal, and after a visit.

use super::{Case, Promise, Report, calendar, split_url};
use crate::conduct::outcome::Outcome;
use crate::conduct::page::Purpose;
use crate::conduct::{DAY, HOUR, Time};
use crate::policy::{Revisit, digest};
use foldhash::HashMap;

/// URLs are held as hashes.
#[derive(Default)]
pub struct Repeats {
    /// When each may be asked for again, and its place among the report's refusals.
    refused: HashMap<i64, (Time, Option<usize>)>,
    due: HashMap<i64, Time>,
    /// The URLs that are owed one retry, and for what.
    retries: HashMap<i64, Outcome>,
    /// The listed refusal that the site's next request follows.
    latest_refusal: Option<usize>,
}

impl Repeats {
    pub fn judge(&mut self, case: &Case, report: &mut Report) {
        if let Some(listed) = self.latest_refusal.take() {
            report.refusals[listed].next_request = Some(case.row.started_at);
        }
        let Some(url) = key(case) else { return };
        let refused = self.refused.get(&url).copied();
        if let Some((_, Some(listed))) = refused {
            report.refusals[listed]
                .asked_again
                .get_or_insert(case.row.started_at);
        }
        let until = refused.map_or(Time::ZERO, |(until, _)| until);
        report.check(Promise::Refusals, case, case.left >= until, || {
            "the site had refused this URL".into()
        });
        if is_scheduled(case) {
            let due = self.due.get(&url).copied().unwrap_or_default();
            report.check(Promise::Revisits, case, case.left >= due, || {
                format!("it was not due again until {due}")
            });
        }
    }

    pub fn record(&mut self, case: &Case, suspended_until: Time, report: &mut Report) {
        if case.was_refused() {
            self.latest_refusal = report.list_refusal(case, suspended_until);
        }
        let Some(url) = key(case).filter(|_| case.reached_the_site()) else {
            return;
        };
        let retried = self.retries.remove(&url);
        match case.row.outcome {
            Some(Outcome::Refused | Outcome::Challenge) => {
                let until = match case.row.purpose {
                    Purpose::Robots | Purpose::Seed | Purpose::Sitemap => {
                        calendar::next_day(&case.terms.schedule, case.ended)
                    }
                    _ => Time::NEVER,
                };
                self.refused.insert(url, (until, self.latest_refusal));
            }
            _ if !is_scheduled(case) => {}
            Some(outcome @ (Outcome::Busy | Outcome::Dropped)) if retried != Some(outcome) => {
                self.retries.insert(url, outcome);
            }
            _ => {
                self.due.insert(url, next_visit(case));
            }
        }
    }

    pub fn forget_refusals(&mut self) {
        self.refused.clear();
    }

    pub fn forget_visits(&mut self, due_by: Time) {
        self.due.retain(|_, due| *due > due_by);
        self.due.shrink_to(self.due.len() * 2);
    }
}

/// One hidden URL stands for several, so none is followed.
fn key(case: &Case) -> Option<i64> {
    split_url(&case.row.url).map(|_| digest(case.row.url.as_bytes()))
}

/// Anything else is read on demand, or has a rule of its own.
fn is_scheduled(case: &Case) -> bool {
    use Purpose::{Feed, Page, Seed, Sitemap, Terms};
    matches!(case.row.purpose, Page | Seed | Sitemap | Feed | Terms)
}

fn next_visit(case: &Case) -> Time {
    let (schedule, ended) = (&case.terms.schedule, case.ended);
    let daily = || calendar::next_day(schedule, ended).max(ended + HOUR * 12);
    let usual = match schedule.revisit {
        _ if case.row.purpose == Purpose::Terms => return ended + DAY * 7,
        Revisit::Daily | Revisit::Never => daily(),
        Revisit::Adaptive => ended + HOUR,
        // A sitemap on another site is read whenever robots.txt names it, once a day at most.
        Revisit::Every(span) if case.row.purpose == Purpose::Sitemap => daily().min(ended + span.0),
        Revisit::Every(span) => ended + span.0,
    };
    // The ledger does not say which pages are lists.
    schedule
        .revisit_lists
        .map_or(usual, |span| usual.min(ended + span.0))
}
