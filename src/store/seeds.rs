//! The URLs that a person named: planting them in a site's frontier, and making ordinary pages of them again.

use super::schema::{pages, sites};
use super::{Found, Result, Store};
use crate::conduct::Time;
use crate::conduct::normal_form::{self, PageKey, normalise};
use crate::conduct::outcome::Outcome;
use crate::conduct::page::{Bar, Page, Purpose, Rank};
use crate::conduct::site::Listing;
use crate::policy::{Policy, SiteId, SiteName};
use diesel::prelude::*;
use serde::Deserialize;
use std::collections::{BTreeMap, HashSet};
use url::Url;

/// What is needed of a policy that the ledger recorded.
#[derive(Deserialize)]
struct EarlierPolicy {
    sites: BTreeMap<String, EarlierEntry>,
}

#[derive(Deserialize)]
struct EarlierEntry {
    seeds: Vec<Url>,
    terms_url: Option<Url>,
}

impl Store {
    /// Lists the URLs' sites, unless a person has removed them, and makes the URLs seeds. Each is read when it is
    /// due. Gives the sites with a seed that was taken down, and is left out.
    pub fn add_seeds(&mut self, urls: &[Url], policy: &Policy, now: Time) -> Result<Vec<SiteName>> {
        let mut declined = Vec::new();
        let mut by_site: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for url in urls {
            let name = SiteName::of(url);
            by_site
                .entry((name.id(), name))
                .or_default()
                .push((url, Purpose::Seed));
        }
        for ((id, name), seeds) in by_site {
            let listing = if policy.sites.contains_key(&name) {
                Listing::Policy
            } else {
                Listing::Seed
            };
            let before = self.listing(id)?;
            if before == Some(Listing::Removed) {
                self.stir(&name, now)?;
                continue;
            } else if before != Some(listing) {
                self.list(&name, listing, None, now)?;
            }
            self.plant(&name, seeds.iter().copied(), policy, now)?;
            if before.is_some() {
                self.stir(&name, now)?;
                let taken_down = self.takedowns(&name)?;
                let is_taken_down =
                    |(url, _): &(&Url, _)| taken_down.covers(normalise((*url).clone()).as_str());
                declined.extend(seeds.iter().any(is_taken_down).then_some(name));
            }
        }
        Ok(declined)
    }

    pub(super) fn plant<'a>(
        &mut self,
        site: &SiteName,
        urls: impl IntoIterator<Item = (&'a Url, Purpose)>,
        policy: &Policy,
        now: Time,
    ) -> Result<()> {
        if policy.site(site).api.is_some() {
            return self.plant_lists(site, policy, now);
        }
        let mut new = Vec::new();
        for (url, purpose) in urls {
            let seed = Found::new(normalise(url.clone()).into(), purpose);
            match self.page(site.id(), seed.key)? {
                Some(known) => self.replant(site, &known, purpose, now)?,
                None => new.push(seed),
            }
        }
        self.add_links(site, new.iter().collect(), policy, now)
            .map(drop)
    }

    fn replant(
        &mut self,
        site: &SiteName,
        known: &Page,
        purpose: Purpose,
        now: Time,
    ) -> Result<()> {
        let row = pages::table.find((site.id(), known.key));
        if known.purpose != purpose && known.purpose != Purpose::Terms {
            run!(
                self,
                diesel::update(row).set((
                    pages::purpose.eq(purpose as i16),
                    pages::depth.eq(0),
                    pages::hops.eq(0)
                ))
            )?;
        }
        if known.tried_at.is_none() && known.due > now && known.bar != Some(Bar::Refused) {
            run!(
                self,
                diesel::update(row).set((
                    pages::bar.eq(None::<i16>),
                    pages::rank.eq(Rank::Unread as i16),
                    pages::due.eq(0)
                ))
            )?;
        }
        Ok(())
    }

    /// Makes ordinary pages of the seeds and terms that the policy in force has, and the next one lacks.
    pub(super) fn uproot_deleted(&mut self, next: &Policy) -> Result<()> {
        let version = self.policy_in_force()?;
        let Some(json) = self.policy_json(version)? else {
            return Ok(());
        };
        let earlier: EarlierPolicy = serde_json::from_str(&json).map_err(std::io::Error::from)?;
        for (name, entry) in earlier.sites {
            let site = next.site(&SiteName::stored(&name));
            let kept: HashSet<_> = site.seeds.iter().collect();
            for seed in entry.seeds.iter().filter(|seed| !kept.contains(seed)) {
                self.uproot(seed, Purpose::Seed)?;
            }
            if let Some(terms) = entry
                .terms_url
                .filter(|url| site.terms_url.as_ref() != Some(url))
            {
                self.uproot(&terms, Purpose::Terms)?;
            }
        }
        Ok(())
    }

    /// Where it redirects loses its standing too, until a seed next leads there.
    fn uproot(&mut self, url: &Url, purpose: Purpose) -> Result<()> {
        let (mut url, mut is_first) = (normalise(url.clone()), true);
        let home = SiteName::of(&url).id();
        loop {
            let site = SiteName::of(&url).id();
            let is_planted = |page: &Page| match purpose {
                Purpose::Seed if !is_first => page.purpose == Purpose::Page && page.depth == 0,
                _ => page.purpose == purpose,
            };
            let page = self.page(site, normal_form::key(url.as_str()))?;
            let Some(mut page) = page.filter(is_planted) else {
                return Ok(());
            };
            let ordinary = (pages::purpose.eq(Purpose::Page as i16), pages::depth.eq(1));
            let row = pages::table.find((site, page.key));
            run!(self, diesel::update(row).set(ordinary))?;
            if page.was_refused() {
                page.set_aside(Bar::Refused, Time::NEVER);
                self.write_pages(vec![(site, &page)])?;
            }
            let brought = sites::table.find(site).filter(sites::brought_by.eq(home));
            if count!(
                self,
                brought.filter(sites::listing.eq(Listing::Seed as i16))
            )? > 0
            {
                self.unlist(site, Listing::Unlisted)?;
            }
            let target = page
                .note
                .filter(|_| page.outcome == Some(Outcome::Redirect));
            let Some(target) = target.and_then(|target| target.parse().ok()) else {
                return Ok(());
            };
            (url, is_first) = (target, false);
        }
    }

    /// A seed redirects to a known page, which then need not be within `include` either. Returns true if that is new.
    pub(super) fn make_entrance(&mut self, site: SiteId, key: PageKey) -> Result<bool> {
        let row = pages::table.find((site, key));
        let deeper = row.filter(pages::depth.gt(0));
        let is_new = run!(self, diesel::update(deeper).set(pages::depth.eq(0)))? > 0;
        let due = (
            pages::bar.eq(None::<i16>),
            pages::rank.eq(Rank::Next as i16),
            pages::due.eq(0),
        );
        let left_out = row.filter(pages::bar.eq(Bar::NotIncluded as i16));
        run!(self, diesel::update(left_out).set(due))?;
        Ok(is_new)
    }
}
