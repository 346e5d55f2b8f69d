//! Erasing what was kept of a page, a URL or a whole site.

use super::changes::{Kind, Subject};
use super::schema::{changes, inbox, pages, prices, requests, sightings, takedowns};
use super::{Result, Store};
use crate::conduct::Time;
use crate::conduct::normal_form::{self, PageKey};
use crate::policy::{SiteId, SiteName};
use diesel::dsl::sql;
use diesel::prelude::*;
use diesel::sql_types::BigInt;
use std::collections::BTreeSet;
use url::Url;

/// Up to this size, a SQLite file is rebuilt after an erasure.
const REBUILT_BYTES: i64 = 32_000_000;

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
        for fact in self.forget_page(site, key, url, now)? {
            if count!(self, super::schema::facts::table.find(fact))? == 0 {
                run!(
                    self,
                    diesel::delete(
                        prices::table.filter(prices::site.eq(site).and(prices::fact.eq(fact)))
                    )
                )?;
            }
        }
        Ok(())
    }

    /// Erases a URL from every table, under each of its spellings, and forbids reading it again.
    pub(super) fn take_down(&mut self, url: &Url, now: Time) -> Result<()> {
        let (name, key) = (SiteName::of(url), self.hash_key);
        let (site, hash) = (name.id(), key.hash(url));
        let record = (takedowns::site.eq(site), takedowns::hash.eq(hash));
        run!(
            self,
            diesel::insert_into(takedowns::table)
                .values(record)
                .on_conflict_do_nothing()
        )?;
        let mut spellings = spellings(url, &name);
        self.walk_requests(site, |store, request| {
            if request.url.ends_with(&url[url::Position::BeforePath..])
                && Url::parse(&request.url).is_ok_and(|url| key.hash(&url) == hash)
            {
                spellings.insert(request.url.to_string());
                run!(
                    store,
                    diesel::update(requests::table.find(request.id))
                        .set(requests::url.eq(key.hide(url)))
                )?;
            }
            Ok(())
        })?;
        for spelling in &spellings {
            let page = normal_form::key(spelling);
            let elsewhere = sightings::table.filter(
                sightings::site
                    .eq(site)
                    .and(sightings::url.eq(spelling))
                    .and(sightings::page.ne(page)),
            );
            let shown: Vec<i64> =
                load!(self, diesel::delete(elsewhere).returning(sightings::fact))?;
            shown
                .into_iter()
                .try_for_each(|fact| self.settle_fact(site, fact, now))?;
            self.erase_page(site, page, None, now)?;
            let removed = run!(self, diesel::delete(pages::table.find((site, page))))?;
            self.count_pages(site, -(removed as i32))?;
        }
        self.changes
            .iter_mut()
            .for_each(|change| drop(change.url.take_if(|url| spellings.contains(url))));
        let nothing = None::<&str>;
        run!(
            self,
            diesel::delete(
                prices::table.filter(prices::site.eq(site).and(prices::url.eq_any(&spellings)))
            )
        )?;
        run!(
            self,
            diesel::update(changes::table.filter(changes::url.eq_any(&spellings)))
                .set(changes::url.eq(nothing))
        )?;
        run!(
            self,
            diesel::update(inbox::table.filter(inbox::url.eq_any(&spellings)))
                .set(inbox::url.eq(nothing))
        )?;
        let leading_there =
            pages::table.filter(pages::site.eq(site).and(pages::note.eq_any(&spellings)));
        run!(
            self,
            diesel::update(leading_there).set(pages::note.eq(nothing))
        )?;
        Ok(())
    }

    /// Erases a site's pages, facts and prices. The ledger and the site's standing stay: they are its protection.
    pub(super) fn erase_site(&mut self, site: SiteId, now: Time) -> Result<()> {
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
            diesel::delete(
                all.filter(
                    pages::bar
                        .is_null()
                        .or(pages::bar.ne(crate::conduct::page::Bar::Refused as i16))
                )
            )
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

    /// Leaves nothing of erased rows in SQLite's log. `secure_delete` has zeroed them in the file, but can miss a
    /// copy left in a page's spare room when rows moved, so a file that is small enough is also rebuilt.
    pub fn scrub(&mut self, has_erased: bool) -> Result<()> {
        if !self.is_sqlite() {
            return Ok(());
        }
        let size = sql::<BigInt>(
            "(SELECT page_count * page_size FROM pragma_page_count, pragma_page_size)",
        );
        if has_erased
            && find!(self, diesel::select(size))?.is_some_and(|bytes: i64| bytes <= REBUILT_BYTES)
        {
            self.execute("VACUUM")?;
        }
        // A long export must not hold the crawl up; the next clean-up truncates the log then.
        self.execute("PRAGMA busy_timeout = 1000; PRAGMA wal_checkpoint(TRUNCATE); PRAGMA busy_timeout = 10000")
    }
}

fn spellings(url: &Url, site: &SiteName) -> BTreeSet<String> {
    let rest = &url[url::Position::AfterHost..];
    let starts = ["http://", "https://", "http://www.", "https://www."];
    starts
        .iter()
        .map(|start| format!("{start}{site}{rest}"))
        .chain([url.to_string()])
        .collect()
}
