//! Taking on sites that links lead to. Those under one registrable domain share one budget.

use super::schema::{crawl, paces, sites};
use super::{Result, Store};
use crate::conduct::Time;
use crate::conduct::site::{Conduct, Listing};
use crate::policy::{Policy, SiteName, digest};
use diesel::prelude::*;

impl Store {
    /// Takes a place for the site, if there is one. The caller lists it.
    pub(super) fn may_discover(
        &mut self,
        site: &SiteName,
        policy: &Policy,
        now: Time,
    ) -> Result<bool> {
        let sharers = self.discovered_beside(site)?;
        if sharers.len() >= policy.scope.max_sites_per_domain as usize {
            return Ok(false);
        }
        let counted = crawl::table.filter(crawl::discovered.lt(i64::from(policy.scope.max_sites)));
        if count!(self, counted)? == 0 || self.owners_wishes(site)?.0 {
            return Ok(false);
        }
        if run!(
            self,
            diesel::update(counted).set(crawl::discovered.eq(crawl::discovered + 1))
        )? == 0
        {
            return Ok(false);
        }
        // Their shares shrink.
        for sharer in &sharers {
            self.stir(sharer, now)?;
        }
        Ok(true)
    }

    /// The discovered sites under this site's registrable domain.
    pub(super) fn discovered_beside(&mut self, site: &SiteName) -> Result<Vec<SiteName>> {
        let in_domain = sites::table
            .filter(sites::domain.eq(digest(site.registrable_domain().as_bytes())))
            .filter(sites::listing.eq(Listing::Discovered as i16));
        let names: Vec<String> = load!(self, in_domain.select(sites::name))?;
        Ok(names.iter().map(|name| SiteName::stored(name)).collect())
    }

    /// What the site's sharers asked today beyond their shares, when there were fewer of them, and when that day ends.
    pub(super) fn overspent_beside(
        &mut self,
        site: &SiteName,
        conduct: &Conduct,
        now: Time,
    ) -> Result<(u32, Time)> {
        let mut overspent = (0, Time::ZERO);
        if conduct.orders.sharers < 2 {
            return Ok(overspent);
        }
        for sharer in self
            .discovered_beside(site)?
            .iter()
            .filter(|sharer| *sharer != site)
        {
            let today = paces::table
                .find(sharer.id())
                .filter(paces::day_end.gt(now.0));
            let spent: Option<(i32, i64)> =
                find!(self, today.select((paces::requests, paces::day_end)))?;
            if let Some((requests, day_end)) = spent {
                let excess = (requests as u32).saturating_sub(conduct.daily_cap());
                overspent = (overspent.0 + excess, Time(day_end));
            }
        }
        Ok(overspent)
    }
}
