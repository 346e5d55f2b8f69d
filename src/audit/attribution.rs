//! Which lines of an owner's access log were our requests, and which only bear our name.

use super::access_log::{AccessLog, Entry};
use super::{Scope, each_request, split_url};
use crate::conduct::outcome::Outcome;
use crate::conduct::{MINUTE, Time};
use crate::policy::SiteName;
use crate::store::{Result, Store};
use foldhash::HashMap;
use ipnet::IpNet;
use serde::Serialize;
use std::collections::BTreeMap;
use std::net::IpAddr;
use std::time::Duration;
use url::Url;

/// A log has whole seconds, so the best matches are this near.
const ROUNDING: Duration = Duration::from_secs(1);
/// How far the server's clock may be from ours.
const SKEW: Duration = MINUTE.saturating_mul(5);
/// How long before its end a request is looked for.
const LONGEST_REPLY: Duration = MINUTE.saturating_mul(5);

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Ours,
    Impostor,
    /// The ledger's rows of that time have expired.
    TooOld,
}

#[derive(Debug, Serialize)]
pub struct Line {
    pub line: usize,
    pub verdict: Verdict,
    pub at: Time,
    pub address: String,
    pub method: String,
    pub target: String,
    /// `None` if no addresses are published. It decides nothing, as a proxy may have logged its own.
    pub published_address: Option<bool>,
    /// For an impostor's line, in case the server's clock or time zone is wrong.
    pub nearest_request: Option<Time>,
}

#[derive(Debug, Default, Serialize)]
pub struct Attribution {
    pub ours: u64,
    pub impostors: u64,
    pub too_old: u64,
    pub others: u64,
    pub unread_lines: u64,
    pub first_unread_line: Option<usize>,
    pub lines: Vec<Line>,
}

/// One target's requests that no line has claimed: by start and id, each with its end and status.
type Unclaimed = BTreeMap<(Time, i64), (Time, Option<u16>)>;

/// Each request in the ledger accounts for one line at most. `addresses` are the published ones.
pub fn attribute(
    store: &mut Store,
    scope: &Scope,
    site: &SiteName,
    mut log: AccessLog,
    addresses: &[IpNet],
) -> Result<Attribution> {
    let period = scope.from.unwrap_or_default()..scope.to.unwrap_or(Time::NEVER);
    log.entries.retain(|entry| period.contains(&entry.at));
    let mut requests = requests_for(store, site, &log.entries)?;
    let is_published = |entry: &Entry| {
        let address = entry
            .address
            .parse::<IpAddr>()
            .ok()
            .filter(|_| !addresses.is_empty())?;
        Some(addresses.iter().any(|range| range.contains(&address)))
    };
    // Of two lines alike, the one from our address is ours.
    log.entries
        .sort_by_key(|entry| (is_published(entry) == Some(false), entry.at));
    let mut is_ours = vec![false; log.entries.len()];
    for (leeway, same_status) in [(ROUNDING, true), (SKEW, true), (SKEW, false)] {
        for (entry, is_ours) in log
            .entries
            .iter()
            .zip(&mut is_ours)
            .filter(|(_, is_ours)| !**is_ours)
        {
            let unclaimed = requests
                .get_mut(entry.target.as_str())
                .filter(|_| entry.method == "GET");
            *is_ours =
                unclaimed.is_some_and(|unclaimed| claim(unclaimed, entry, leeway, same_status));
        }
    }

    let expired_before = store.ledger_expired_before(site.id())?;
    let mut found = Attribution {
        others: log.others,
        unread_lines: log.unread_lines,
        first_unread_line: log.first_unread_line,
        ..Attribution::default()
    };
    for (entry, is_ours) in log.entries.into_iter().zip(is_ours) {
        let (verdict, count) = match entry.agent {
            _ if is_ours => (Verdict::Ours, &mut found.ours),
            None => {
                found.others += 1;
                continue;
            }
            Some(_) if entry.at < expired_before => (Verdict::TooOld, &mut found.too_old),
            Some(_) => (Verdict::Impostor, &mut found.impostors),
        };
        *count += 1;
        let unclaimed = requests
            .get(&entry.target)
            .filter(|_| verdict == Verdict::Impostor);
        found.lines.push(Line {
            line: entry.line,
            verdict,
            at: entry.at,
            published_address: is_published(&entry),
            nearest_request: unclaimed.and_then(|unclaimed| nearest(unclaimed, entry.at)),
            address: entry.address,
            method: entry.method,
            target: entry.target,
        });
    }
    found.lines.sort_by_key(|line| line.line);
    Ok(found)
}

/// The site's requests for the targets that the log names.
fn requests_for(
    store: &mut Store,
    site: &SiteName,
    entries: &[Entry],
) -> Result<HashMap<String, Unclaimed>> {
    let mut requests: HashMap<_, _> = entries
        .iter()
        .map(|entry| (entry.target.clone(), Unclaimed::new()))
        .collect();
    let key = store.hash_key();
    let hide = |target: &String| {
        Some((
            key.hide(&Url::parse(&format!("http://{site}{target}")).ok()?),
            target.clone(),
        ))
    };
    let hidden: HashMap<_, _> = requests
        .keys()
        .filter(|target| target.starts_with('/'))
        .filter_map(hide)
        .collect();
    let whole = Scope {
        site: Some(site.clone()),
        ..Scope::default()
    };
    each_request(store, &whole, |_, row| {
        let target = split_url(&row.url)
            .map(|(_, target)| target)
            .or(hidden.get(&*row.url).map(String::as_str));
        let was_sent = !matches!(row.outcome, Some(Outcome::Unreachable | Outcome::Outage));
        if let Some(unclaimed) = target
            .filter(|_| was_sent)
            .and_then(|target| requests.get_mut(target))
        {
            unclaimed.insert(
                (row.started_at, row.id),
                (row.ended_at.unwrap_or(row.started_at), row.status),
            );
        }
        Ok(())
    })?;
    Ok(requests)
}

/// Some servers log a request's start, and some its end.
fn claim(unclaimed: &mut Unclaimed, entry: &Entry, leeway: Duration, same_status: bool) -> bool {
    let starts = (entry.at - LONGEST_REPLY - leeway, i64::MIN)..=(entry.at + leeway, i64::MAX);
    let fits = |_: &(Time, i64), (ended, status): &mut (Time, Option<u16>)| {
        *ended + leeway >= entry.at && (!same_status || *status == entry.status)
    };
    unclaimed.extract_if(starts, fits).next().is_some()
}

fn nearest(unclaimed: &Unclaimed, at: Time) -> Option<Time> {
    let around = [
        unclaimed.range(..(at, 0)).next_back(),
        unclaimed.range((at, 0)..).next(),
    ];
    let starts = around
        .into_iter()
        .flatten()
        .map(|((started, _), _)| *started);
    starts.min_by_key(|started| started.0.abs_diff(at.0))
}
