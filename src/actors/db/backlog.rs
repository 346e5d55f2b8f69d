//! Visits that are not yet committed, by site. The budget of bytes bounds them.

use super::group;
use crate::fetch::Share;
use crate::policy::{Policy, SiteId};
use crate::store::visits::Visit;
use crate::store::{Filing, Result, Store};
use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

const LONGEST_WAIT: Duration = Duration::from_secs(1);
/// So few visits in a tick are not worth gathering, and a kill would put each off by a day.
const TRICKLE: usize = 32;
const MOST_BYTES: usize = 8_000_000;
/// A transaction holds intents up, so it takes no more sites once it has this many rows.
const ROWS_IN_A_GROUP: usize = 2500;

pub struct Parcel {
    pub visit: Visit,
    pub share: Option<Share>,
    /// It must be committed no later than its request's status.
    pub is_urgent: bool,
}

#[derive(Default)]
struct Waiting {
    visits: Vec<Visit>,
    shares: Vec<Share>,
    rows: usize,
    /// Tells this wait from the site's earlier ones in `oldest`.
    since: Option<Instant>,
}

#[derive(Default)]
pub struct Backlog {
    sites: HashMap<SiteId, Waiting>,
    oldest: VecDeque<(Instant, SiteId)>,
    urgent: Vec<SiteId>,
    visits: usize,
    bytes: usize,
    /// When it last held too much.
    last_full: Option<Instant>,
}

impl Backlog {
    pub fn is_empty(&self) -> bool {
        self.sites.is_empty()
    }

    pub fn extend(&mut self, parcels: Vec<Parcel>) {
        for Parcel {
            visit,
            share,
            is_urgent,
        } in parcels
        {
            let site = visit.site.id();
            let waiting = self.sites.entry(site).or_default();
            if waiting.since.is_none() {
                self.oldest
                    .push_back((*waiting.since.insert(Instant::now()), site));
            }
            self.urgent.extend(is_urgent.then_some(site));
            self.visits += 1;
            self.bytes += share.as_ref().map_or(0, Share::bytes);
            waiting.rows += 1 + visit.links.len();
            // Most sites have one visit waiting, and a Vec would make room for four.
            if waiting.visits.is_empty() {
                waiting.visits.reserve_exact(1);
            }
            waiting.visits.push(visit);
            waiting.shares.extend(share);
        }
        if self.bytes > MOST_BYTES {
            self.last_full = Some(Instant::now());
        }
    }

    /// It stays so for a while, or the writer would spend all that it gained on filing links again.
    pub fn is_behind(&self) -> bool {
        self.last_full
            .is_some_and(|time| time.elapsed() < LONGEST_WAIT)
    }

    pub fn all(&self) -> Vec<SiteId> {
        self.sites.keys().copied().collect()
    }

    /// The next group to write at a tick.
    pub fn ripe(&self) -> Vec<SiteId> {
        self.older_than(if self.visits <= TRICKLE || self.bytes > MOST_BYTES {
            Duration::ZERO
        } else {
            LONGEST_WAIT
        })
    }

    /// What ticks have failed to keep up with.
    pub fn overdue(&self) -> Vec<SiteId> {
        self.older_than(LONGEST_WAIT * 3)
    }

    fn older_than(&self, age: Duration) -> Vec<SiteId> {
        let (now, mut rows) = (Instant::now(), 0);
        let old = self
            .oldest
            .iter()
            .take_while(|(since, _)| now - *since >= age);
        let waiting = old.filter_map(|(since, site)| {
            Some((
                *site,
                self.sites
                    .get(site)
                    .filter(|waiting| waiting.since == Some(*since))?
                    .rows,
            ))
        });
        let has_room = |(_, more): &(SiteId, usize)| {
            rows += more;
            rows - more < ROWS_IN_A_GROUP
        };
        waiting.take_while(has_room).map(|(site, _)| site).collect()
    }

    /// Commits the visits of these sites and of the urgent ones. Whatever fails stays, and becomes urgent.
    pub fn write(&mut self, store: &mut Store, sites: Vec<SiteId>, policy: &Policy) -> Result<()> {
        self.urgent.extend(sites);
        self.urgent.retain(|site| self.sites.contains_key(site));
        // One order for all workers, so that they seldom deadlock.
        self.urgent.sort_unstable();
        self.urgent.dedup();
        if self.urgent.is_empty() {
            return Ok(());
        }
        let filing = if self.is_behind() {
            Filing::MayWait
        } else {
            Filing::AtOnce
        };
        match group::write(store, &self.urgent_visits(), filing, policy) {
            Err(error) if error.is_about_a_row() => self.write_singly(store, policy)?,
            written => written?,
        }
        for waiting in self
            .urgent
            .drain(..)
            .filter_map(|site| self.sites.remove(&site))
        {
            self.visits -= waiting.visits.len();
            self.bytes -= waiting.shares.iter().map(Share::bytes).sum::<usize>();
        }
        let is_over = |(since, site): &mut (Instant, SiteId)| {
            self.sites
                .get(site)
                .is_none_or(|waiting| waiting.since != Some(*since))
        };
        while self.oldest.pop_front_if(is_over).is_some() {}
        Ok(())
    }

    fn urgent_visits(&self) -> Vec<&[Visit]> {
        let visits = |site| self.sites[site].visits.as_slice();
        self.urgent.iter().map(visits).collect()
    }

    fn write_singly(&mut self, store: &mut Store, policy: &Policy) -> Result<()> {
        for site in &self.urgent {
            let waiting = self.sites.get_mut(site).into_iter();
            for visit in waiting.flat_map(|waiting| &mut waiting.visits) {
                group::write_alone(store, visit, policy)?;
            }
        }
        Ok(())
    }
}
