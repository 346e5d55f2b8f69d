//! Erasing what was kept of a page, or of a whole site.

use super::changes::{Kind, Subject};
use super::schema::{changes, facts, pages, prices};
use super::{Result, Store};
use crate::conduct::Time;
use crate::conduct::normal_form::PageKey;
use crate::conduct::page::Bar;
use crate::policy::SiteId;
use diesel::prelude::*;

impl Store {
    /// Erases a page's facts and text. Its URL stays known. `url` is what `changes` may say of it.
    pub(super) fn forget_page(
        &mut self,
        site: SiteId,
        key: PageKey,
        url: Option<&str>,
        now: Time,
    ) -> Result<Vec<i64>> {
        let facts = self.drop_sightings(site, key)?;
        facts
            .iter()
            .try_for_each(|fact| self.settle_fact(site, *fact, now))?;
        if self.drop_text(site, key, now)? {
            self.note_change(site, (Subject::Page, key), Kind::Gone, url, now);
        }
        let (no_text, no_number) = (None::<&str>, None::<i64>);
        let no_copy = (
            pages::checked_at.eq(no_number),
            pages::etag.eq(no_text),
            pages::last_modified.eq(no_text),
            pages::facts.eq(None::<i32>),
        );
        run!(
            self,
            diesel::update(
                pages::table
                    .find((site, key))
                    .filter(pages::checked_at.is_not_null())
            )
            .set(no_copy)
        )?;
        Ok(facts)
    }

    /// As `forget_page`, and the prices of the facts that went with it.
    pub(super) fn erase_page(
        &mut self,
        site: SiteId,
        key: PageKey,
        url: Option<&str>,
        now: Time,
    ) -> Result<()> {
        let shown = self.forget_page(site, key, url, now)?;
        self.erase_prices_of_gone(site, shown).map(drop)
    }

    /// Gives those of the facts that are gone.
    pub(super) fn erase_prices_of_gone(
        &mut self,
        site: SiteId,
        facts: Vec<i64>,
    ) -> Result<Vec<i64>> {
        let mut gone = Vec::new();
        for fact in facts {
            if count!(self, facts::table.find(fact))? == 0 {
                let history =
                    prices::table.filter(prices::site.eq(site).and(prices::fact.eq(fact)));
                run!(self, diesel::delete(history))?;
                gone.push(fact);
            }
        }
        Ok(gone)
    }

    /// Erases a site's pages, facts and prices. The ledger and the site's standing stay: they are its protection.
    pub(super) fn erase_site(&mut self, site: SiteId, now: Time) -> Result<()> {
        self.erase_deferred(site)?;
        let all = pages::table.filter(pages::site.eq(site));
        let live: Vec<PageKey> = load!(
            self,
            all.filter(pages::checked_at.is_not_null())
                .select(pages::key)
        )?;
        live.into_iter()
            .try_for_each(|key| self.forget_page(site, key, None, now).map(drop))?;
        let removed = run!(
            self,
            diesel::delete(all.filter(pages::bar.is_null().or(pages::bar.ne(Bar::Refused as i16))))
        )?;
        self.count_pages(site, -(removed as i32))?;
        self.changes.iter_mut().for_each(|change| change.url = None);
        run!(
            self,
            diesel::delete(prices::table.filter(prices::site.eq(site)))
        )?;
        run!(
            self,
            diesel::update(changes::table.filter(changes::site.eq(site)))
                .set(changes::url.eq(None::<&str>))
        )?;
        Ok(())
    }
}
