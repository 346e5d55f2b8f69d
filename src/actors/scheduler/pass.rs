//! One pass over what is due: which sites it takes, and what each gave.

use crate::actors::host::Tally;
use crate::policy::{SiteId, SiteName};
use crate::store::Waker;
use std::collections::{HashMap, HashSet, VecDeque};

const REMARKS_FOR_A_SITE: usize = 3;

pub struct Pass {
    queue: VecDeque<SiteId>,
    queued: HashSet<SiteId>,
    /// With seeds, the pass keeps to their sites and those that they bring in.
    only: Option<HashSet<SiteId>>,
    sites: HashMap<SiteName, SiteReport>,
}

#[derive(Debug, Default)]
pub struct SiteReport {
    pub tally: Tally,
    pub remarks: Vec<String>,
}

/// A site that another process held throughout is not in it.
pub type PassReport = HashMap<SiteName, SiteReport>;

impl Pass {
    pub fn new(sites: Vec<SiteId>, has_seeds: bool) -> Self {
        let only = has_seeds.then(|| sites.iter().copied().collect());
        let mut pass = Self {
            queue: VecDeque::new(),
            queued: HashSet::new(),
            only,
            sites: HashMap::new(),
        };
        pass.again(sites);
        pass
    }

    pub fn has_next(&self) -> bool {
        !self.queue.is_empty()
    }

    pub fn next(&mut self, most: usize) -> Vec<SiteId> {
        let next = self.queue.drain(..most.min(self.queue.len()));
        next.filter(|site| self.queued.remove(site)).collect()
    }

    pub fn again(&mut self, sites: impl IntoIterator<Item = SiteId>) {
        self.queue
            .extend(sites.into_iter().filter(|site| self.queued.insert(*site)));
    }

    /// Whether the pass reads all that is due on the site.
    pub fn takes(&self, site: SiteId) -> bool {
        self.only.as_ref().is_none_or(|only| only.contains(&site))
    }

    pub fn wake(&mut self, site: SiteId, by: Waker) {
        if let Some(only) = self.only.as_mut().filter(|_| by == Waker::Newcomer) {
            only.insert(site);
        }
        if by == Waker::Favour || self.takes(site) {
            self.again([site]);
        }
    }

    pub fn record(&mut self, site: SiteName, tally: Tally) {
        if tally.favours_only && self.takes(site.id()) {
            // It was brought in meanwhile.
            self.again([site.id()]);
        }
        let report = self.sites.entry(site).or_default();
        report.tally = tally.after(std::mem::take(&mut report.tally));
    }

    pub fn remark(&mut self, site: &SiteName, remark: &str) {
        let remarks = &mut self.sites.entry(site.clone()).or_default().remarks;
        if remarks.len() < REMARKS_FOR_A_SITE && !remarks.iter().any(|known| known == remark) {
            remarks.push(remark.into());
        }
    }

    pub fn report(self) -> PassReport {
        self.sites
    }
}
