//! Which sites are listed: by the policy, by seeds, or by other sites.

use super::schema::{crawl, origins, policies, sites};
use super::{Result, Store};
use crate::conduct::Time;
use crate::conduct::outcome::Outcome;
use crate::conduct::page::Purpose;
use crate::conduct::site::Listing;
use crate::policy::{Policy, Revisit, SiteId, SiteName, digest};
use diesel::prelude::*;
use std::collections::HashSet;

/// A pass takes this many sites that have no work, so that its summary can say why.
pub const SITES_EXPLAINED: usize = 1000;

batch_row!(NewSite<'a> for sites key "id" updates [listing, brought_by, recipe] {
    id: i64,
    name: &'a str,
    domain: i64,
    listing: i16,
    brought_by: Option<i64>,
    recipe: i32,
    wake_at: i64,
});

impl Store {
    pub fn listing(&mut self, site: SiteId) -> Result<Option<Listing>> {
        let code: Option<i16> = find!(self, sites::table.find(site).select(sites::listing))?;
        Ok(code.and_then(Listing::from_code))
    }

    pub(super) fn removed_among(&mut self, ids: &[SiteId]) -> Result<HashSet<SiteId>> {
        let mut found = HashSet::new();
        for ids in ids.chunks(1000) {
            let removed = sites::table
                .filter(sites::id.eq_any(ids))
                .filter(sites::listing.eq(Listing::Removed as i16));
            let removed: Vec<SiteId> = load!(self, removed.select(sites::id))?;
            found.extend(removed);
        }
        Ok(found)
    }

    pub(super) fn list(
        &mut self,
        site: &SiteName,
        listing: Listing,
        brought_by: Option<SiteId>,
        now: Time,
    ) -> Result<()> {
        let domain = digest(site.registrable_domain().as_bytes());
        let wake_at = if listing == Listing::Unlisted {
            Time::NEVER
        } else {
            now
        }
        .0;
        // With no recipe, the site's barred pages are judged afresh.
        let row = NewSite {
            id: site.id(),
            name: site.as_str(),
            domain,
            listing: listing as i16,
            brought_by,
            recipe: 0,
            wake_at,
        };
        self.insert_all(&[row]).map(drop)
    }

    /// Stops reading a site, and those that it brought in.
    pub(super) fn unlist(&mut self, site: SiteId, listing: Listing) -> Result<()> {
        run!(
            self,
            diesel::update(sites::table.find(site))
                .set((sites::listing.eq(listing as i16), sites::stirred.eq(true)))
        )?;
        let brought = sites::table.filter(
            sites::brought_by
                .eq(site)
                .and(sites::listing.eq(Listing::Seed as i16)),
        );
        run!(
            self,
            diesel::update(brought).set((
                sites::listing.eq(Listing::Unlisted as i16),
                sites::stirred.eq(true)
            ))
        )?;
        Ok(())
    }

    pub fn policy_in_force(&mut self) -> Result<i64> {
        Ok(find!(self, crawl::table.select(crawl::policy))?.unwrap_or_default())
    }

    /// A policy as the ledger recorded it.
    pub fn policy_json(&mut self, version: i64) -> Result<Option<String>> {
        Ok(find!(
            self,
            policies::table.find(version).select(policies::json)
        )?)
    }

    /// Puts a policy in force: records it, lists its sites, and unlists those that it no longer has.
    pub fn adopt(&mut self, policy: &Policy, now: Time) -> Result<()> {
        if self.policy_in_force()? == policy.version {
            return Ok(());
        }
        self.uproot_deleted(policy)?;
        let record = (
            policies::version.eq(policy.version),
            policies::json.eq(policy.to_json()),
            policies::first_used.eq(now.0),
        );
        run!(
            self,
            diesel::insert_into(policies::table)
                .values(record)
                .on_conflict_do_nothing()
        )?;
        run!(
            self,
            diesel::update(crawl::table).set(crawl::policy.eq(policy.version))
        )?;
        let listed: Vec<String> = load!(
            self,
            sites::table
                .filter(sites::listing.eq(Listing::Policy as i16))
                .select(sites::name)
        )?;
        for name in listed
            .iter()
            .map(|name| SiteName::stored(name))
            .filter(|name| !policy.sites.contains_key(name))
        {
            self.unlist(name.id(), Listing::Unlisted)?;
        }
        for (name, site) in &policy.sites {
            // A person's `remove` outlasts the entry.
            if !matches!(
                self.listing(name.id())?,
                Some(Listing::Policy | Listing::Removed)
            ) {
                self.list(name, Listing::Policy, None, now)?;
            }
            let seeds = site
                .seeds
                .iter()
                .filter(|_| policy.schedule.revisit != Revisit::Never)
                .map(|url| (url, Purpose::Seed));
            self.plant(
                name,
                seeds.chain(site.terms_url.iter().map(|url| (url, Purpose::Terms))),
                policy,
                now,
            )?;
        }
        // Waits were reckoned under the old policy, so each waiting site reckons again.
        let waiting = sites::table.filter(
            sites::wake_at
                .gt(now.0)
                .and(sites::listing.le(Listing::Guest as i16)),
        );
        run!(self, diesel::update(waiting).set(sites::wake_at.eq(now.0)))?;
        self.stir_held()
    }

    /// A new `crawl` may try at once where robots.txt failed with no connection made.
    pub fn retry_unreached(&mut self, now: Time) -> Result<()> {
        let unreached = origins::table.filter(
            origins::failure
                .eq(Outcome::Unreachable as i16)
                .and(origins::retry_at.gt(now.0)),
        );
        let waiting = sites::table.filter(sites::id.eq_any(unreached.select(origins::site)));
        run!(self, diesel::update(waiting).set(sites::wake_at.eq(now.0)))?;
        run!(
            self,
            diesel::update(unreached).set(origins::retry_at.eq(now.0))
        )?;
        Ok(())
    }

    /// The sites that a pass takes: those named and those that they brought in, or else all that may have work.
    pub fn sites_of_pass(&mut self, named: &[SiteName], horizon: Time) -> Result<Vec<SiteId>> {
        if named.is_empty() {
            let mut ids = self.free_sites(horizon, usize::MAX >> 1)?;
            let waiting = sites::table.filter(
                sites::wake_at
                    .gt(horizon.0)
                    .and(sites::listing.le(Listing::Seed as i16)),
            );
            let waiting: Vec<SiteId> = load!(
                self,
                waiting.limit(SITES_EXPLAINED as i64).select(sites::id)
            )?;
            ids.extend(waiting);
            return Ok(ids);
        }
        let mut ids: Vec<_> = named.iter().map(SiteName::id).collect();
        // Sites that start in the order of their keys go on in that order, and so share the pages that a commit writes.
        ids.sort_unstable();
        let mut taken: HashSet<_> = ids.iter().copied().collect();
        let mut brought: Vec<(SiteId, SiteId)> = load!(
            self,
            sites::table
                .filter(sites::brought_by.is_not_null())
                .select((sites::id, sites::brought_by.assume_not_null()))
        )?;
        loop {
            let more: Vec<_> = brought
                .extract_if(.., |(_, by)| taken.contains(by))
                .collect();
            if more.is_empty() {
                return Ok(ids);
            }
            ids.extend(
                more.into_iter()
                    .map(|(id, _)| id)
                    .filter(|id| taken.insert(*id)),
            );
        }
    }
}
