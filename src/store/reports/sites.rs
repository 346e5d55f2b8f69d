//! The list of sites, and the counts of one site's pages.

use super::Wanted;
use crate::conduct::Time;
use crate::policy::SiteId;
use crate::store::schema::{facts, inbox, opt_outs, pages, sites};
use crate::store::{Result, Store};
use diesel::dsl::{case_when, count, max, min};
use diesel::prelude::*;
use diesel::sql_types::{BigInt, Nullable};
use std::collections::HashSet;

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

    /// `owners_wishes` for all sites at once: the domains that have opted out, and those that wait for a verdict.
    pub fn all_owners_wishes(&mut self) -> Result<[HashSet<String>; 2]> {
        let opted_out: Vec<String> = load!(self, opt_outs::table.select(opt_outs::domain))?;
        let waiting = inbox::table.filter(inbox::stops.and(inbox::verdict.is_null()));
        let stopped: Vec<String> = load!(self, waiting.select(inbox::site))?;
        Ok([opted_out, stopped].map(HashSet::from_iter))
    }

    pub fn sites_held(&mut self, worker: i64) -> Result<i64> {
        Ok(count!(self, sites::table.filter(sites::holder.eq(worker)))?)
    }

    /// One pass over the site's pages.
    pub fn page_counts(&mut self, site: SiteId, wanted: &Wanted) -> Result<PageCounts> {
        use pages::{bar, checked_at, due, key};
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
        let row: Option<Counts> = find!(
            self,
            pages::table.filter(pages::site.eq(site)).select(counts)
        )?;
        let (scheduled, due_now, live, with_facts, oldest, latest) = row.unwrap_or_default();
        Ok(PageCounts {
            scheduled,
            due: due_now,
            live,
            with_facts,
            facts: count!(self, facts::table.filter(facts::site.eq(site)))?,
            oldest_check: oldest.map(Time),
            latest_check: latest.map(Time),
        })
    }
}
