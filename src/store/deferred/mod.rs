//! Links that wait to be filed in their site's frontier.
//!
//! When thousands of sites each bring a long list at once, a row for each link would hold every request up. So a
//! writer that is behind files the start of a list, and commits the rest as one packed row. That row is filed when
//! the writer has time, or as soon as its site has nothing else unread. A site has one such row at most.

use super::packed::{pack, unpack};
use super::schema::deferred_links;
use super::{Found, Result, Store};
use crate::conduct::Time;
use crate::conduct::normal_form::PageKey;
use crate::conduct::page::{Page, Purpose, Rank};
use crate::policy::{Policy, SiteId, SiteName};
use diesel::prelude::*;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// So many of a list's links are filed at once. It is also the fewest that are worth packing.
const AT_HAND: usize = 12;
/// A link that waits may meanwhile be found by a longer way, and keeps that depth. So none waits this near to
/// `limits.max_depth`, where the pages beyond it would be lost.
const DEPTH_TO_SPARE: u16 = 50;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Filing {
    AtOnce,
    MayWait,
}

/// The stored form: URL, depth, parent and lastmod. In all else, a link that waits is an ordinary page's.
#[derive(Deserialize, Serialize)]
struct Waiting<'a>(Cow<'a, str>, u16, Option<PageKey>, Option<i64>);

impl<'a> Waiting<'a> {
    fn of(link: &'a Found) -> Self {
        let lastmod = link.lastmod.map(|time| time.0);
        Self(link.url.as_str().into(), link.depth, link.parent, lastmod)
    }

    fn found(self) -> Found {
        let Self(url, depth, parent, lastmod) = self;
        Found {
            depth,
            parent,
            lastmod: lastmod.map(Time),
            ..Found::new(url.into(), Purpose::Page)
        }
    }
}

batch_row!(DeferredRow for deferred_links key "site" updates [] {
    site: i64,
    found_at: i64,
    links: Vec<u8>,
});

impl Store {
    /// Gives the links that must still be filed now.
    pub(super) fn defer_links<'a>(
        &mut self,
        site: &SiteName,
        links: Vec<&'a Found>,
        policy: &Policy,
        now: Time,
    ) -> Result<Vec<&'a Found>> {
        if links.len() < 2 * AT_HAND || self.has_deferred(site.id())? {
            return Ok(links);
        }
        let shallow = policy.limits.max_depth.saturating_sub(DEPTH_TO_SPARE);
        let mut plain = 0;
        let (later, at_once) = links.into_iter().partition(|link| {
            let is_last_in_line = link.rank == Rank::Unread && !link.is_promising;
            let is_plain = link.purpose == Purpose::Page && is_last_in_line && link.depth < shallow;
            plain += usize::from(is_plain);
            is_plain && plain > AT_HAND
        });
        self.write_deferred(site, later, now)?;
        Ok(at_once)
    }

    fn write_deferred(&mut self, site: &SiteName, mut links: Vec<&Found>, now: Time) -> Result<()> {
        let taken_down = self.takedowns(site)?;
        links.retain(|link| !taken_down.covers(&link.url));
        if !links.is_empty() {
            let links: Vec<_> = links.into_iter().map(Waiting::of).collect();
            self.insert_all(&[DeferredRow {
                site: site.id(),
                found_at: now.0,
                links: pack(&links),
            }])?;
        }
        Ok(())
    }

    pub(super) fn has_deferred(&mut self, site: SiteId) -> Result<bool> {
        Ok(count!(self, deferred_links::table.find(site))? > 0)
    }

    pub(super) fn erase_deferred(&mut self, site: SiteId) -> Result<()> {
        run!(self, diesel::delete(deferred_links::table.find(site)))?;
        Ok(())
    }

    /// Removes the site's row, and gives what it held.
    fn take_deferred(&mut self, site: SiteId) -> Result<Option<(Time, Vec<Found>)>> {
        use deferred_links::{found_at, links};
        let row = diesel::delete(deferred_links::table.find(site));
        let row: Option<(i64, Vec<u8>)> = find!(self, row.returning((found_at, links)))?;
        row.map(|(time, packed)| Ok((Time(time), unpack_links(&packed)?)))
            .transpose()
    }

    /// Gives the number of links that were waiting.
    pub(super) fn file_deferred(&mut self, site: &SiteName, policy: &Policy) -> Result<usize> {
        let Some((found_at, links)) = self.take_deferred(site.id())? else {
            return Ok(0);
        };
        // `add_links` counts their places back from the time, and they follow those that were filed at once.
        let last_place = Time(found_at.0 + links.len() as i64);
        self.add_links(site, links.iter().collect(), policy, last_place)?;
        Ok(links.len())
    }

    /// Files about `most` links, of the sites from `from` on that no other worker holds. Gives the site with which
    /// to go on, if there is one.
    pub fn file_some_deferred(
        &mut self,
        mut from: SiteId,
        most: usize,
        policy: &Policy,
    ) -> Result<Option<SiteId>> {
        use deferred_links::{site, table};
        let mut filed = 0;
        loop {
            let next = table.filter(site.ge(from)).order(site).limit(1);
            let next: Option<SiteId> = find!(self, next.select(site))?;
            let Some(id) = next.filter(|_| filed < most) else {
                return Ok(next);
            };
            let row = self
                .site(id)?
                .filter(|row| row.holder.is_none() || row.holder == self.own_id());
            filed += match row {
                Some(row) => self.file_deferred(&SiteName::stored(&row.name), policy)?,
                None => AT_HAND,
            };
            let Some(after) = id.checked_add(1) else {
                return Ok(None);
            };
            from = after;
        }
    }

    /// After a takedown.
    pub(super) fn sift_deferred(&mut self, site: &SiteName) -> Result<()> {
        match self.take_deferred(site.id())? {
            Some((found_at, links)) => self.write_deferred(site, links.iter().collect(), found_at),
            None => Ok(()),
        }
    }

    /// As `page`, and also a page whose link is not yet filed.
    pub fn known_page(&mut self, site: SiteId, key: PageKey) -> Result<Option<Page>> {
        use deferred_links::{found_at, links};
        // This is read first, so that a link which is filed meanwhile is not missed.
        let row: Option<(i64, Vec<u8>)> = find!(
            self,
            deferred_links::table.find(site).select((found_at, links))
        )?;
        let (time, packed) = match (self.page(site, key)?, row) {
            (None, Some(row)) => row,
            (page, _) => return Ok(page),
        };
        let link = unpack_links(&packed)?
            .into_iter()
            .find(|link| link.key == key);
        Ok(link.map(|link| Page {
            depth: link.depth,
            parent: link.parent,
            ..Page::new(link.url, link.purpose, Time(time))
        }))
    }
}

fn unpack_links(packed: &[u8]) -> Result<Vec<Found>> {
    // As the row's own fault, it sets one site aside. As the database's, it would be tried for ever.
    let damaged = |error: super::Error| diesel::result::Error::DeserializationError(error.into());
    let links: Vec<Waiting> = unpack(packed).map_err(damaged)?;
    Ok(links.into_iter().map(Waiting::found).collect())
}

#[cfg(test)]
mod tests;
