//! Which worker holds which site.

use super::schema::{sites, workers};
use super::workers::Worker;
use super::{Result, Store};
use crate::conduct::Time;
use crate::policy::{SiteId, SiteName};
use diesel::dsl::sql;
use diesel::prelude::*;
use diesel::sql_types::Bool;

impl Store {
    /// Takes those of the sites that nobody holds.
    pub fn claim(&mut self, ids: &[SiteId]) -> Result<Vec<SiteName>> {
        let (own, mut claimed) = (self.own_id(), Vec::new());
        for ids in ids.chunks(1000) {
            let free = sites::table.filter(
                sites::id
                    .eq_any(ids)
                    .and(sql::<Bool>("coalesce(holder, 0) = 0")),
            );
            let names: Vec<String> = load!(
                self,
                diesel::update(free)
                    .set(sites::holder.eq(own))
                    .returning(sites::name)
            )?;
            claimed.extend(names.iter().map(|name| SiteName::stored(name)));
        }
        Ok(claimed)
    }

    /// Sites with work that nobody holds, longest waiting first.
    pub fn free_sites(&mut self, by: Time, most: usize) -> Result<Vec<SiteId>> {
        let free = sites::table.filter(sites::holder.is_null().and(sites::wake_at.le(by.0)));
        Ok(load!(
            self,
            free.order(sites::wake_at)
                .limit(most as i64)
                .select(sites::id)
        )?)
    }

    /// Our sites whose stored state others have changed.
    pub fn stirred_sites(&mut self) -> Result<Vec<SiteId>> {
        let own = self.own_id();
        Ok(load!(
            self,
            sites::table
                .filter(sites::stirred.and(sites::holder.eq(own)))
                .select(sites::id)
        )?)
    }

    /// How many sites one worker should hold, when there are several.
    pub fn fair_share(&mut self, by: Time) -> Result<Option<usize>> {
        let workers = count!(self, workers::table)?;
        if workers < 2 || self.is_sqlite() {
            return Ok(None);
        }
        let busy = count!(self, sites::table.filter(sites::holder.is_not_null()))?
            + count!(
                self,
                sites::table.filter(sites::holder.is_null().and(sites::wake_at.le(by.0)))
            )?;
        Ok(Some((busy as usize).div_ceil(workers as usize)))
    }

    /// The worker that holds a site, unless that is this one.
    pub fn other_holder(&mut self, site: SiteId) -> Result<Option<Worker>> {
        let holder = self
            .site(site)?
            .and_then(|row| row.holder)
            .filter(|holder| Some(*holder) != self.own_id());
        Ok(self
            .workers()?
            .into_iter()
            .find(|worker| Some(worker.id) == holder))
    }

    /// Has every host read its site again.
    pub fn stir_held(&mut self) -> Result<()> {
        run!(
            self,
            diesel::update(sites::table.filter(sites::holder.is_not_null()))
                .set(sites::stirred.eq(true))
        )?;
        Ok(())
    }
}
