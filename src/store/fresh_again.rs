//! A suspension makes facts stale until their pages are checked again. Those who follow `changes` must hear of
//! that check, even if it finds nothing new.

use super::changes::{Kind, Subject};
use super::schema::{facts, sightings, sites};
use super::visits::Visit;
use super::{Result, Store};
use crate::conduct::Time;
use crate::conduct::page::Page;
use crate::policy::SiteId;
use diesel::prelude::*;

impl Store {
    /// Call it before the visits' pages are written.
    pub(super) fn note_fresh_again(&mut self, site: SiteId, visits: &[&Visit]) -> Result<()> {
        let pages = visits.iter().filter_map(|visit| visit.page.as_ref());
        let mut with_facts = pages.filter(|page| page.facts() > 0).peekable();
        if with_facts.peek().is_none() {
            return Ok(());
        }
        let until: Option<i64> =
            find!(self, sites::table.find(site).select(sites::suspended_until))?;
        let Some(until) = until.map(Time).filter(|until| *until > Time::ZERO) else {
            return Ok(());
        };
        let checked_at = |page: &Page| page.copy.as_ref().map(|copy| copy.checked_at);
        for page in with_facts {
            let Some(now) = checked_at(page).filter(|now| *now >= until) else {
                continue;
            };
            let before = self.page(site, page.key)?;
            if before
                .as_ref()
                .and_then(checked_at)
                .is_none_or(|before| before >= until)
            {
                continue;
            }
            let shown = sightings::table
                .inner_join(facts::table.on(facts::id.eq(sightings::fact)))
                .filter(sightings::site.eq(site).and(sightings::page.eq(page.key)))
                .filter(facts::page.eq(sightings::page));
            let fresh: Vec<(i64, String)> = load!(self, shown.select((facts::id, facts::url)))?;
            for (id, url) in fresh {
                self.note_change(site, (Subject::Fact, id), Kind::Changed, Some(&url), now);
            }
        }
        Ok(())
    }
}
