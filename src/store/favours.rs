//! A favour is a robots.txt or a sitemap that one site holds for another. A pass over that other site reads it,
//! and nothing else of the site that holds it.

use super::pages::StoredPage;
use super::schema::pages;
use super::{Result, Store};
use crate::conduct::Time;
use crate::conduct::normal_form::PageKey;
use crate::conduct::page::{Page, Purpose, Rank};
use crate::policy::SiteId;
use diesel::prelude::*;

impl Store {
    /// They are known by their rank, which a site's own sitemap has only after a redirect or a 429.
    pub(super) fn due_favours(&mut self, site: SiteId, most: u32, now: Time) -> Result<Vec<Page>> {
        let purposes = [Purpose::Robots as i16, Purpose::Sitemap as i16];
        let favours = pages::table
            .filter(pages::site.eq(site).and(pages::rank.eq(Rank::Next as i16)))
            .filter(pages::due.le(now.0).and(pages::purpose.eq_any(purposes)))
            .order(pages::due)
            .limit(most.into());
        let rows: Vec<StoredPage> = load!(self, favours.select(StoredPage::as_select()))?;
        Ok(rows.into_iter().map(Page::from).collect())
    }

    /// A known sitemap is named again. Returns true if it is due.
    pub(super) fn renew_favour(&mut self, site: SiteId, key: PageKey, now: Time) -> Result<bool> {
        let due = pages::table
            .find((site, key))
            .filter(pages::due.le(now.0).and(pages::bar.is_null()));
        let first = pages::rank.eq(Rank::Next as i16);
        Ok(run!(self, diesel::update(due).set(first))? > 0)
    }
}
