//! The list of sites, and the state of many sites in a few queries.

use super::Wanted;
use crate::conduct::Time;
use crate::conduct::origin::{ABSENT, Origin};
use crate::conduct::robots::Robots;
use crate::conduct::site::{Conduct, Listing};
use crate::policy::{Policy, SiteId, SiteName};
use crate::store::ledger::PaceRow;
use crate::store::robots::OriginRow;
use crate::store::schema::{bodies, facts, inbox, opt_outs, origins, paces, pages, sites};
use crate::store::sites::SiteRow;
use crate::store::{Result, Store};
use diesel::dsl::{case_when, count, count_star, max, min};
use diesel::prelude::*;
use diesel::sql_types::{BigInt, Nullable};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

/// The domains that have opted out, and those that wait, stopped, for a person's verdict.
pub struct Wishes([HashSet<String>; 2]);

impl Wishes {
    /// As `Store::owners_wishes`.
    pub fn about(&self, site: &SiteName) -> (bool, bool) {
        let is_in = |domains: &HashSet<String>| {
            !domains.is_empty() && site.and_parents().any(|domain| domains.contains(domain))
        };
        self.0.each_ref().map(is_in).into()
    }
}

/// As much of a site as its place in the list depends on.
#[derive(Debug, Queryable)]
pub struct SiteLine {
    pub name: String,
    pub listing: i16,
    pub paused: bool,
    #[diesel(deserialize_as = i64)]
    pub suspended_until: Time,
    pub has_yield_dropped: bool,
}

#[derive(Debug, Default)]
pub struct PageCounts {
    /// Those that will be read at some time.
    pub scheduled: i64,
    pub due: i64,
    pub live: i64,
    pub with_facts: i64,
    pub facts: i64,
    /// When the pages with facts were checked.
    pub oldest_check: Option<Time>,
    pub latest_check: Option<Time>,
}

impl Store {
    /// In no order.
    pub fn each_site(&mut self, mut each: impl FnMut(SiteLine) -> Result<()>) -> Result<()> {
        use sites::{listing, name, paused, suspended_until, yield_dropped_at};
        let query = sites::table.select((
            name,
            listing,
            paused,
            suspended_until,
            yield_dropped_at.is_not_null(),
        ));
        stream!(self, query, each)
    }

    pub fn all_owners_wishes(&mut self) -> Result<Wishes> {
        let opted_out: Vec<String> = load!(self, opt_outs::table.select(opt_outs::domain))?;
        let waiting = inbox::table.filter(inbox::stops.and(inbox::verdict.is_null()));
        let stopped: Vec<String> = load!(self, waiting.select(inbox::site))?;
        Ok(Wishes([opted_out, stopped].map(HashSet::from_iter)))
    }

    pub fn sites_held(&mut self, worker: i64) -> Result<i64> {
        Ok(count!(self, sites::table.filter(sites::holder.eq(worker)))?)
    }

    pub fn site_rows(&mut self, ids: &[SiteId]) -> Result<Vec<SiteRow>> {
        let chosen = sites::table.filter(sites::id.eq_any(ids));
        Ok(load!(self, chosen.select(SiteRow::as_select()))?)
    }

    /// `conduct` for each of a few hundred sites.
    pub fn conducts(
        &mut self,
        rows: &[SiteRow],
        wishes: &Wishes,
        policy: &Policy,
    ) -> Result<Vec<Conduct>> {
        let ids: Vec<_> = rows.iter().map(|row| row.id).collect();
        let paces: Vec<PaceRow> = load!(self, paces::table.filter(paces::site.eq_any(&ids)))?;
        let mut paces: HashMap<_, _> = paces.into_iter().map(|pace| (pace.site, pace)).collect();
        let (mut origins, sharers) = (self.origins_of(&ids, policy)?, self.sharers_of(&ids)?);
        let conduct = |row: &SiteRow| {
            let name = SiteName::stored(&row.name);
            let pace = paces.remove(&row.id).unwrap_or_default();
            let mut conduct = row.conduct(&pace, wishes.about(&name), policy.site(&name));
            conduct.orders.sharers = sharers.get(&row.id).copied().unwrap_or(1);
            conduct.origins = origins.remove(&row.id).unwrap_or_default();
            conduct
        };
        Ok(rows.iter().map(conduct).collect())
    }

    fn origins_of(
        &mut self,
        ids: &[SiteId],
        policy: &Policy,
    ) -> Result<HashMap<SiteId, Vec<Origin>>> {
        let rows: Vec<OriginRow> = load!(self, origins::table.filter(origins::site.eq_any(ids)))?;
        let (agents, mut files) = (policy.identity.agents(), HashMap::new());
        let mut parse = |(version, body): (i64, Vec<u8>)| {
            files.insert(version, Arc::new(Robots::parse(&body, &agents)));
            Result::Ok(())
        };
        parse((ABSENT, Vec::new()))?;
        let versions = rows.iter().filter_map(|row| row.robots);
        let copies = bodies::table.filter(bodies::version.eq_any(versions));
        stream!(self, copies, parse)?;
        let mut by_site: HashMap<_, Vec<_>> = HashMap::new();
        for row in rows {
            let robots = row.robots.and_then(|version| files.get(&version).cloned());
            let origins = by_site.entry(row.site).or_default();
            origins.push(row.origin(robots));
        }
        Ok(by_site)
    }

    /// For each of these sites that was discovered, how many such its registrable domain has.
    fn sharers_of(&mut self, ids: &[SiteId]) -> Result<HashMap<SiteId, u32>> {
        use sites::{domain, id, listing};
        let discovered = sites::table.filter(listing.eq(Listing::Discovered as i16));
        let domains: Vec<(SiteId, i64)> =
            load!(self, discovered.filter(id.eq_any(ids)).select((id, domain)))?;
        let beside = discovered.filter(domain.eq_any(domains.iter().map(|(_, hash)| *hash)));
        let counts: Vec<(i64, i64)> =
            load!(self, beside.group_by(domain).select((domain, count_star())))?;
        let counts: HashMap<_, _> = counts.into_iter().collect();
        let with_count = |(site, hash)| Some((site, *counts.get(&hash)? as u32));
        Ok(domains.into_iter().filter_map(with_count).collect())
    }

    /// One pass over these sites' pages. A site with none may be left out.
    pub fn page_counts(
        &mut self,
        ids: &[SiteId],
        wanted: &Wanted,
    ) -> Result<HashMap<SiteId, PageCounts>> {
        use pages::{bar, checked_at, due, key, site};
        let is_live = checked_at.ge(wanted.earliest().0);
        let has_facts = is_live.and(pages::facts.gt(0));
        let checked = case_when::<_, _, Nullable<BigInt>>(has_facts, checked_at);
        let counts = (
            count(case_when::<_, _, BigInt>(
                bar.is_null().and(due.lt(Time::NEVER.0)),
                key,
            )),
            count(case_when::<_, _, BigInt>(
                bar.is_null().and(due.le(wanted.now.0)),
                key,
            )),
            count(case_when::<_, _, BigInt>(is_live, key)),
            count(checked),
            min(checked),
            max(checked),
        );
        type Counts = (i64, i64, i64, i64, Option<i64>, Option<i64>);
        let by_site = pages::table.filter(site.eq_any(ids)).group_by(site);
        let rows: Vec<(SiteId, Counts)> = load!(self, by_site.select((site, counts)))?;
        let mut all = HashMap::with_capacity(rows.len());
        for (id, (scheduled, due_now, live, with_facts, oldest, latest)) in rows {
            let counts = PageCounts {
                scheduled,
                due: due_now,
                live,
                with_facts,
                facts: 0,
                oldest_check: oldest.map(Time),
                latest_check: latest.map(Time),
            };
            all.insert(id, counts);
        }
        let by_site = facts::table
            .filter(facts::site.eq_any(ids))
            .group_by(facts::site);
        let rows: Vec<(SiteId, i64)> = load!(self, by_site.select((facts::site, count_star())))?;
        for (id, count) in rows {
            all.entry(id).or_default().facts = count;
        }
        Ok(all)
    }
}
