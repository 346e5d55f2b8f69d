//! What an audit found: each promise, and the evidence.

use super::{Attribution, Case, Scope};
use crate::conduct::Time;
use crate::conduct::outcome::Outcome;
use crate::conduct::page::Purpose;
use crate::policy::SiteName;
use serde::{Serialize, Serializer};
use std::sync::Arc;
use std::time::Duration;

/// Breaches of one promise, and refusals, are listed up to this many. All are counted.
const MOST_LISTED: usize = 20;

macro_rules! promises {
    ($($name:ident $words:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum Promise {
            $($name,)*
        }

        const PROMISES: &[(Promise, &str)] = &[$((Promise::$name, $words),)*];
    };
}

promises! {
    OneAtATime "One request at a time",
    Gap "The delay between requests",
    BackOff "A longer delay after errors",
    RetryAfter "Waiting when asked to (429, Retry-After)",
    DailyCap "The daily cap",
    Window "Reading only within the window",
    RobotsRead "robots.txt read first, and kept fresh",
    RobotsObeyed "robots.txt obeyed",
    Refusals "A refused URL is not asked for again",
    Suspensions "Stopping after refusals or errors",
    Decisions "Opt-outs, pauses, removals and takedowns",
    NoActions "No links that act (cart, log-in)",
    Revisits "No page read again before it is due",
    Ledger "The ledger has no gaps",
}

#[derive(Debug, Default, Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub scope: Scope,
    pub requests: u64,
    pub first_request: Option<Time>,
    pub last_request: Option<Time>,
    pub promises: Vec<Finding>,
    pub shortest_gap: Option<Gap>,
    pub busiest_day: Option<Day>,
    /// The greatest age of a robots.txt that a request relied on.
    #[serde(rename = "oldest_robots_seconds", serialize_with = "any_seconds")]
    pub oldest_robots: Option<Duration>,
    pub refusal_count: u64,
    pub refusals: Vec<Refusal>,
    pub exceptions: Exceptions,
    /// Set by whoever has the owner's access log.
    pub log: Option<Attribution>,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub promise: Promise,
    pub words: &'static str,
    /// The requests to which it applied.
    pub checked: u64,
    pub broken: u64,
    pub breaches: Vec<Breach>,
}

#[derive(Debug, Serialize)]
pub struct Breach {
    pub at: Time,
    pub site: SiteName,
    pub url: Arc<str>,
    pub why: String,
}

#[derive(Debug, Serialize)]
pub struct Gap {
    pub site: SiteName,
    pub at: Time,
    #[serde(rename = "seconds", serialize_with = "seconds")]
    pub gap: Duration,
    #[serde(rename = "required_seconds", serialize_with = "seconds")]
    pub required: Duration,
}

#[derive(Debug, Serialize)]
pub struct Day {
    pub site: SiteName,
    pub ends: Time,
    pub requests: u32,
    pub cap: u32,
}

/// A refusal, and what followed it.
#[derive(Debug, Serialize)]
pub struct Refusal {
    pub at: Time,
    pub url: Arc<str>,
    pub status: Option<u16>,
    pub challenge: bool,
    pub suspended_until: Option<Time>,
    pub closed: bool,
    pub next_request: Option<Time>,
    /// Unless a person's `resume` came first.
    pub asked_again: Option<Time>,
}

/// Requests to which some promise did not apply, or could not be checked.
#[derive(Debug, Default, Serialize)]
pub struct Exceptions {
    pub forced: u64,
    pub licensed_api: u64,
    pub own_sites: u64,
    pub hidden_urls: u64,
    pub unfinished: u64,
}

impl Report {
    pub(super) fn new(scope: &Scope) -> Self {
        let finding = |&(promise, words)| Finding {
            promise,
            words,
            checked: 0,
            broken: 0,
            breaches: Vec::new(),
        };
        Self {
            scope: scope.clone(),
            promises: PROMISES.iter().map(finding).collect(),
            ..Self::default()
        }
    }

    /// No promise was broken, and no line of the log is an impostor's.
    pub fn is_clean(&self) -> bool {
        self.broken().next().is_none() && self.log.as_ref().is_none_or(|log| log.impostors == 0)
    }

    pub fn broken(&self) -> impl Iterator<Item = Promise> {
        self.promises
            .iter()
            .filter(|finding| finding.broken > 0)
            .map(|finding| finding.promise)
    }

    pub(super) fn covers(&self, case: &Case) -> bool {
        self.scope
            .from
            .is_none_or(|from| case.row.started_at >= from)
    }

    pub(super) fn count(&mut self, case: &Case) {
        if !self.covers(case) {
            return;
        }
        let (row, exceptions) = (case.row, &mut self.exceptions);
        self.requests += 1;
        self.first_request.get_or_insert(row.started_at);
        self.last_request = Some(row.started_at);
        exceptions.forced += u64::from(row.forced);
        exceptions.licensed_api += u64::from(row.purpose == Purpose::Api);
        exceptions.own_sites += u64::from(case.terms.own);
        exceptions.hidden_urls += u64::from(row.url.starts_with("hidden:"));
        exceptions.unfinished += u64::from(row.ended_at.is_none());
    }

    pub(super) fn check(
        &mut self,
        promise: Promise,
        case: &Case,
        kept: bool,
        why: impl FnOnce() -> String,
    ) {
        if !self.covers(case) {
            return;
        }
        let finding = &mut self.promises[promise as usize];
        finding.checked += 1;
        finding.broken += u64::from(!kept);
        if !kept && finding.breaches.len() < MOST_LISTED {
            let (at, url) = (case.row.started_at, case.row.url.clone());
            finding.breaches.push(Breach {
                at,
                site: case.site.clone(),
                url,
                why: why(),
            });
        }
    }

    /// Gives the refusal's place in the list, if it is listed.
    pub(super) fn list_refusal(&mut self, case: &Case, suspended_until: Time) -> Option<usize> {
        self.refusal_count += u64::from(self.covers(case));
        (self.covers(case) && self.refusals.len() < MOST_LISTED).then(|| {
            self.refusals.push(Refusal {
                at: case.row.started_at,
                url: case.row.url.clone(),
                status: case.row.status,
                challenge: case.row.outcome == Some(Outcome::Challenge),
                suspended_until: suspended_until
                    .unless_never()
                    .filter(|until| *until > case.ended),
                closed: suspended_until == Time::NEVER,
                next_request: None,
                asked_again: None,
            });
            self.refusals.len() - 1
        })
    }
}

fn seconds<S: Serializer>(duration: &Duration, output: S) -> Result<S::Ok, S::Error> {
    output.serialize_f64(duration.as_secs_f64())
}

fn any_seconds<S: Serializer>(duration: &Option<Duration>, output: S) -> Result<S::Ok, S::Error> {
    duration
        .map(|duration| duration.as_secs_f64())
        .serialize(output)
}
