//! The ledger's judge. It replays each request against the robots.txt copies, the decisions and the policy then
//! in force. It is the second opinion, so it takes stored types and codes from `conduct`, and no logic.
//!
//! Where the ledger leaves a doubt, it asks for the least that the rules could have required.

mod access_log;
mod actions;
mod attribution;
mod calendar;
mod orders;
mod pace;
mod printout;
mod repeats;
mod report;
mod robots;
mod robots_txt;
mod standing;
mod terms;
#[cfg(test)]
mod tests;

pub use access_log::AccessLog;
pub use attribution::{Attribution, Verdict, attribute};
pub use report::{Promise, Report};
#[cfg(fuzzing)]
pub use robots_txt::RobotsTxt;

use crate::conduct::outcome::Outcome;
use crate::conduct::page::Purpose;
use crate::conduct::{HOUR, Time};
use crate::policy::{SiteId, SiteName};
use crate::store::ledger::{Request, first_id_at};
use crate::store::{Result, Store};
use foldhash::HashMap;
use std::collections::hash_map::Entry;
use std::rc::Rc;
use std::time::Duration;
use terms::Terms;

/// A decision, or the close of the window, stops requests within this time.
const GRACE: Duration = Duration::from_secs(1);
/// A request with no end bears the time of its intent, which may be this much before it left.
const INTENT_LEAD: Duration = Duration::from_millis(100);

/// The requests to report on. Earlier ones are still replayed, since they decide what was allowed.
#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct Scope {
    pub site: Option<SiteName>,
    pub from: Option<Time>,
    pub to: Option<Time>,
}

pub fn run(store: &mut Store, scope: &Scope) -> Result<Report> {
    store.snapshot(|store| {
        let mut replay = Replay {
            report: Report::new(scope),
            decisions: orders::Decisions::new(store.decisions()?),
            policies: terms::Policies::default(),
            copies: robots::Copies::default(),
            sites: HashMap::default(),
            forget_at: Time::ZERO,
        };
        each_request(store, scope, |store, row| replay.request(store, row))?;
        Ok(replay.report)
    })
}

/// From the ledger's start to the scope's end.
fn each_request(
    store: &mut Store,
    scope: &Scope,
    mut each: impl FnMut(&mut Store, &Request) -> Result<()>,
) -> Result<()> {
    let (site, end) = (
        scope.site.as_ref().map(SiteName::id),
        scope.to.map(first_id_at),
    );
    let mut after = i64::MIN;
    loop {
        let rows = store.requests_after(after, site, 2000)?;
        if rows.is_empty() {
            return Ok(());
        }
        for row in &rows {
            if end.is_some_and(|end| row.id >= end) {
                return Ok(());
            }
            each(store, row)?;
            after = row.id;
        }
    }
}

/// One request under examination.
struct Case<'a> {
    row: &'a Request,
    site: &'a SiteName,
    terms: &'a Terms,
    /// The latest time at which it can have left.
    left: Time,
    /// The earliest time at which it can have ended.
    ended: Time,
}

impl Case<'_> {
    fn reached_the_site(&self) -> bool {
        !matches!(
            self.row.outcome,
            Some(Outcome::Unreachable | Outcome::Outage)
        )
    }

    fn was_refused(&self) -> bool {
        matches!(
            self.row.outcome,
            Some(Outcome::Refused | Outcome::Challenge | Outcome::StillBusy)
        )
    }

    fn failed(&self) -> bool {
        matches!(
            self.row.outcome,
            Some(Outcome::Error | Outcome::Unreachable)
        )
    }

    fn got_429(&self) -> bool {
        matches!(self.row.outcome, Some(Outcome::Busy | Outcome::StillBusy))
    }
}

/// Splits a ledger's URL into its origin, and its path and query. A hidden URL has neither.
fn split_url(url: &str) -> Option<(&str, &str)> {
    let host = url.find("://")? + 3;
    Some(url.split_at(host + url[host..].find('/')?))
}

struct Replay {
    report: Report,
    decisions: orders::Decisions,
    policies: terms::Policies,
    copies: robots::Copies,
    sites: HashMap<SiteId, Site>,
    forget_at: Time,
}

/// What the ledger has shown of one site so far.
struct Site {
    name: SiteName,
    last_request: Option<i64>,
    terms: Option<Rc<Terms>>,
    orders: orders::Orders,
    pace: pace::Pace,
    robots: robots::Origins,
    standing: standing::Standing,
    repeats: repeats::Repeats,
}

impl Site {
    fn new(name: SiteName, first: &Request, decisions: &orders::Decisions) -> Self {
        let earlier_rows_expired = first.previous.is_some();
        Self {
            last_request: first.previous,
            terms: None,
            orders: decisions.about(&name, first.started_at),
            pace: pace::Pace::default(),
            robots: robots::Origins::new(earlier_rows_expired.then_some(first.started_at)),
            standing: standing::Standing::new(earlier_rows_expired),
            repeats: repeats::Repeats::default(),
            name,
        }
    }
}

impl Replay {
    fn request(&mut self, store: &mut Store, row: &Request) -> Result<()> {
        self.forget_old_visits(row.started_at);
        let report = &mut self.report;
        let site = match self.sites.entry(row.site) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let name = store
                    .site(row.site)?
                    .map(|site| site.name)
                    .unwrap_or_default();
                new.insert(Site::new(SiteName::stored(&name), row, &self.decisions))
            }
        };
        if site
            .terms
            .as_ref()
            .is_none_or(|terms| terms.policy != row.policy)
        {
            site.terms = self.policies.terms(store, row.policy, &site.name)?;
            site.robots.forget_delays();
        }
        let case = &Case {
            row,
            site: &site.name,
            terms: site.terms.as_deref().unwrap_or(&self.policies.unknown),
            left: row.started_at + row.ended_at.map_or(INTENT_LEAD, |_| Duration::ZERO),
            ended: row.ended_at.unwrap_or(row.started_at),
        };
        report.count(case);
        let follows_on = site.last_request.replace(row.id) == row.previous;
        report.check(
            Promise::Ledger,
            case,
            follows_on && site.terms.is_some(),
            || {
                let missing = if follows_on {
                    "its policy"
                } else {
                    "the request before it"
                };
                format!("{missing} is not on record")
            },
        );
        if site.terms.is_none() {
            return Ok(());
        }

        while let Some(order) = site.orders.next_fresh_start(case.left) {
            match order {
                orders::FreshStart::Resume => {
                    site.pace.resume();
                    site.standing.resume();
                    site.repeats.forget_refusals();
                }
                orders::FreshStart::Erase => site.repeats.forget_visits(Time::NEVER),
            }
        }
        if case.reached_the_site() {
            site.orders.judge(case, store.hash_key(), report);
        }
        // A licensed API has its own rules: its rate and quota are recorded as its delay and cap.
        if row.purpose != Purpose::Api && case.reached_the_site() {
            calendar::judge_window(case, report);
            actions::judge(case, report);
            site.robots.judge(case, store, &mut self.copies, report)?;
            site.standing.judge(case, report);
            site.repeats.judge(case, report);
        }
        let asked_delay = site
            .robots
            .crawl_delay()
            .max(site.orders.slow(row.started_at));
        site.pace.judge(case, asked_delay, report);

        site.pace.record(case, asked_delay);
        site.robots.record(case);
        site.standing.record(case);
        site.repeats.record(case, site.standing.until, report);
        Ok(())
    }

    /// Keeps memory to the URLs that are not yet due again, however long the ledger is.
    fn forget_old_visits(&mut self, now: Time) {
        if now >= self.forget_at {
            self.forget_at = now + HOUR * 6;
            for site in self.sites.values_mut() {
                site.repeats.forget_visits(now - HOUR);
            }
        }
    }
}
