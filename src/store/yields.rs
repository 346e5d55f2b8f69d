//! Telling a product that has left a shop from a shop that has changed its markup.

use super::facts::Doubt;
use super::schema::{pages, sightings, sites};
use super::{Notice, Result, Store};
use crate::conduct::{HOUR, Time};
use crate::policy::SiteName;
use diesel::dsl::{count, min, sql};
use diesel::expression::SqlLiteral;
use diesel::prelude::*;
use diesel::sql_types::Bool;

/// A verdict waits for so many pages, or for half of those that have facts.
const ENOUGH_PAGES: i64 = 10;

/// The literal lets both databases use the partial index.
pub(super) fn is_doubted() -> SqlLiteral<Bool> {
    sql("doubt > 0")
}

impl Store {
    /// At the end of a site's pass: facts that their pages no longer show are gone, unless half of the pages
    /// that were read lost theirs. Then the site has changed its markup, and the facts stay, stale.
    pub fn judge_yield(&mut self, site: &SiteName, now: Time) -> Result<()> {
        let id = site.id();
        let has_lost = || {
            sightings::site
                .eq(id)
                .and(is_doubted())
                .and(sightings::doubt.ge(Doubt::Lost as i16))
        };
        let empty = || sightings::table.filter(has_lost());
        let dropped_at: Option<Option<i64>> =
            find!(self, sites::table.find(id).select(sites::yield_dropped_at))?;
        let was_dropped = dropped_at.flatten().is_some();
        let lost: i64 = find!(
            self,
            empty().select(count(sightings::page).aggregate_distinct())
        )?
        .unwrap_or_default();
        if lost == 0 && !was_dropped {
            return Ok(());
        }
        // A page that was read long before the first loss says nothing of the site as it is now.
        let of_site = pages::table.filter(pages::site.eq(id));
        let losers = of_site.filter(pages::key.eq_any(empty().select(sightings::page)));
        let first_loss: Option<Option<i64>> = find!(self, losers.select(min(pages::checked_at)))?;
        let since = first_loss.flatten().map_or(now, Time) - HOUR;
        let with_facts = of_site.filter(pages::facts.gt(0));
        let giving = count!(self, with_facts.filter(pages::checked_at.gt(since.0)))?;
        let read = lost + giving;
        if lost > 0 && read < ENOUGH_PAGES && read * 2 < lost + count!(self, with_facts)? {
            return Ok(());
        }
        let has_dropped = lost > 0 && lost >= giving;
        if has_dropped {
            run!(
                self,
                diesel::update(empty()).set(sightings::doubt.eq(Doubt::YieldDropped as i16))
            )?;
        } else {
            let gone: Vec<i64> = load!(self, diesel::delete(empty()).returning(sightings::fact))?;
            for fact in gone {
                self.settle_fact(id, fact, now)?;
            }
        }
        if has_dropped != was_dropped {
            let dropped_at = sites::yield_dropped_at.eq(has_dropped.then_some(now.0));
            run!(self, diesel::update(sites::table.find(id)).set(dropped_at))?;
            self.notices
                .extend(has_dropped.then(|| Notice::YieldDropped {
                    site: site.clone(),
                    pages: lost,
                    of: read,
                }));
        }
        Ok(())
    }
}
