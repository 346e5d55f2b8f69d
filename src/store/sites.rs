//! A site's stored state: loading it for its HostActor, and putting it to rest.

use super::ledger::{PaceRow, duration};
use super::schema::{inbox, opt_outs, paces, sites};
use super::takedowns::Takedowns;
use super::{Error, Notice, Result, Store, Waker};
use crate::conduct::Time;
use crate::conduct::page::Bar;
use crate::conduct::site::{Conduct, Listing, Orders};
use crate::conduct::standing::{Cause, Standing};
use crate::conduct::traps::Traps;
use crate::policy::{Policy, Site, SiteId, SiteName};
use diesel::prelude::*;
use std::sync::Arc;

#[derive(Debug, Queryable, Selectable)]
#[diesel(table_name = sites)]
pub struct SiteRow {
    pub id: SiteId,
    pub name: String,
    listing: i16,
    paused: bool,
    slow: i64,
    suspensions: i16,
    suspended_until: i64,
    cause: Option<i16>,
    known: i32,
    linkers: i32,
    traps: Option<String>,
    recipe: i32,
    pub yield_dropped_at: Option<i64>,
    pub wake_at: i64,
    pub holder: Option<i64>,
    stirred: bool,
}

impl SiteRow {
    /// The rules' view of the site, as yet with no origins and no sharers.
    pub(super) fn conduct(
        &self,
        pace: &PaceRow,
        (opted_out, stopped): (bool, bool),
        settings: &Arc<Site>,
    ) -> Conduct {
        let orders = Orders {
            listing: Listing::from_code(self.listing).unwrap_or(Listing::Unlisted),
            opted_out,
            paused: self.paused || stopped,
            slow: duration(self.slow),
            known: self.known as u32,
            linkers: self.linkers as u32,
            sharers: 1,
            overspent: Default::default(),
            plan: Default::default(),
        };
        let standing = Standing {
            refusals: pace.refusals as u8,
            errors: pace.errors as u64,
            recent: pace.recent as u8,
            suspensions: self.suspensions as u8,
            until: Time(self.suspended_until),
            cause: self.cause.and_then(Cause::from_code),
        };
        let traps = self
            .traps
            .as_deref()
            .and_then(|json| serde_json::from_str(json).ok())
            .unwrap_or_default();
        Conduct {
            settings: settings.clone(),
            orders,
            pace: pace.pace(),
            standing,
            origins: Vec::new(),
            traps,
        }
    }
}

/// All that a HostActor starts from.
#[derive(Debug)]
pub struct Loaded {
    pub conduct: Conduct,
    pub last_request: Option<i64>,
    pub takedowns: Takedowns,
}

impl Store {
    pub fn site(&mut self, site: SiteId) -> Result<Option<SiteRow>> {
        Ok(find!(
            self,
            sites::table.find(site).select(SiteRow::as_select())
        )?)
    }

    /// The rules' view of a site, as it is stored. This changes nothing.
    pub fn conduct(&mut self, row: &SiteRow, policy: &Policy) -> Result<Conduct> {
        let name = SiteName::stored(&row.name);
        let pace: PaceRow = find!(self, paces::table.find(row.id))?.unwrap_or_default();
        let wishes = self.owners_wishes(&name)?;
        let mut conduct = row.conduct(&pace, wishes, policy.site(&name));
        if conduct.orders.listing == Listing::Discovered {
            conduct.orders.sharers = self.discovered_beside(&name)?.len() as u32;
        }
        conduct.origins = self.origins(row.id, policy)?;
        Ok(conduct)
    }

    /// Whether the site, or a domain above it, has opted out; and whether one waits, stopped, for a person's verdict.
    pub fn owners_wishes(&mut self, name: &SiteName) -> Result<(bool, bool)> {
        let (mut opted_out, mut stopped) = (false, false);
        for domain in name.and_parents() {
            opted_out |= count!(self, opt_outs::table.find(domain))? > 0;
            stopped |= count!(
                self,
                inbox::table.filter(
                    inbox::site
                        .eq(domain)
                        .and(inbox::stops)
                        .and(inbox::verdict.is_null())
                )
            )? > 0;
        }
        Ok((opted_out, stopped))
    }

    /// Loads a site that this worker holds. `is_new` if it has only just taken it.
    pub fn load_site(
        &mut self,
        name: &SiteName,
        is_new: bool,
        policy: &Policy,
        now: Time,
    ) -> Result<Loaded> {
        let id = name.id();
        let mut row = self
            .site(id)?
            .ok_or_else(|| Error::Declined(format!("{name} is not a known site")))?;
        let recipe = policy.site(name).recipe;
        if ![0, recipe].contains(&row.recipe) && row.traps.is_some() {
            // Pages that gave nothing may give facts under the new rules.
            self.write_traps(id, &Traps::default(), recipe)?;
            self.lift_bars(id, &[Bar::Trap], now)?;
        }
        if row.recipe != recipe && row.known > 1 {
            self.lift_bars(
                id,
                &[
                    Bar::NotIncluded,
                    Bar::Excluded,
                    Bar::Action,
                    Bar::NotListed,
                    Bar::Robots,
                ],
                now,
            )?;
        }
        if row.stirred || (row.recipe != recipe && row.known > 1) {
            let read = diesel::update(sites::table.find(id))
                .set((sites::stirred.eq(false), sites::recipe.eq(recipe)));
            // Read again under the row's lock, or a decision made this instant would be missed.
            row = find!(self, read.returning(SiteRow::as_returning()))?.unwrap_or(row);
        }
        let mut conduct = self.conduct(&row, policy)?;
        conduct.orders.plan = self.todays_plan(id, &conduct, policy, now)?;
        conduct.orders.overspent = self.overspent_beside(name, &conduct, now)?;
        if conduct.origins.iter().any(|origin| origin.retry_at <= now) {
            self.lift_bars(id, &[Bar::RobotsUnreadable], now)?;
        }
        let last_request = self.last_request(id)?;
        if let Some(last) = last_request.filter(|_| is_new) {
            self.recover(&mut conduct.pace, last, policy, now)?;
        }
        Ok(Loaded {
            conduct,
            last_request,
            takedowns: self.takedowns(name)?,
        })
    }

    /// A site that has no recipe on record gets the one under which its traps were counted.
    pub(super) fn write_traps(&mut self, site: SiteId, traps: &Traps, recipe: i32) -> Result<()> {
        let json = serde_json::to_string(traps)
            .ok()
            .filter(|_| !traps.is_empty());
        run!(
            self,
            diesel::update(sites::table.find(site)).set(sites::traps.eq(&json))
        )?;
        let unmarked = sites::table.find(site).filter(sites::recipe.eq(0));
        run!(self, diesel::update(unmarked).set(sites::recipe.eq(recipe)))?;
        Ok(())
    }

    /// Gives a site up until it has work, and `not_before` has come. Gives that time.
    pub fn retire(&mut self, name: &SiteName, not_before: Time, now: Time) -> Result<Time> {
        let id = name.id();
        // The row is locked first, so that links which others add from now on wake the site again.
        update!(self, "UPDATE sites SET holder = NULL WHERE id = ", id)?;
        let is_stirred = find!(self, sites::table.find(id).select(sites::stirred))? == Some(true);
        let wake_at = if is_stirred {
            now
        } else {
            self.next_due(id)?.max(not_before)
        };
        self.wake_at(id, wake_at)?;
        Ok(wake_at)
    }

    fn wake_at(&mut self, site: SiteId, time: Time) -> Result<()> {
        update!(
            self,
            "UPDATE sites SET wake_at = ",
            time.0,
            " WHERE id = ",
            site
        )?;
        Ok(())
    }

    /// The site has more to do.
    pub(super) fn wake(&mut self, site: &SiteName, by: Waker, now: Time) -> Result<()> {
        self.wake_at(site.id(), now)?;
        self.notices.push(Notice::Woken {
            site: site.clone(),
            by,
        });
        Ok(())
    }

    /// The site's stored state has changed under its holder, who must read it again.
    pub(super) fn stir(&mut self, site: &SiteName, now: Time) -> Result<()> {
        update!(
            self,
            "UPDATE sites SET stirred = holder IS NOT NULL, wake_at = ",
            now.0,
            " WHERE id = ",
            site.id()
        )?;
        Ok(())
    }
}
