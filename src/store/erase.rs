//! Erasing what was kept of a page, a URL or a whole site.

use super::changes::{Kind, Subject};
use super::schema::{
    bodies, changes, evidence, facts, inbox, pages, prices, requests, sightings, takedowns,
};
use super::takedowns::Takedowns;
use super::{Result, Store};
use crate::conduct::Time;
use crate::conduct::normal_form::{self, PageKey};
use crate::conduct::page::{Bar, Page};
use crate::policy::{SiteId, SiteName};
use diesel::prelude::*;
use std::borrow::Cow;
use std::collections::BTreeSet;
use url::Url;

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
        self.has_takedowns = None;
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
        // First, so that a fact which another page still shows starts a new history there.
        let priced =
            prices::table.filter(prices::site.eq(site).and(prices::url.eq_any(&spellings)));
        run!(self, diesel::delete(priced))?;
        let mut gone = Vec::new();
        for spelling in &spellings {
            gone.extend(self.remove_page(site, spelling, now)?);
        }
        self.erase_terms(site, &spellings)?;
        self.erase_mentions(site, &spellings, &gone)
    }

    /// Removes a page, and its facts from the lists that show them. Gives the facts that went.
    fn remove_page(&mut self, site: SiteId, url: &str, now: Time) -> Result<Vec<i64>> {
        let page = normal_form::key(url);
        let elsewhere = sightings::table
            .filter(sightings::site.eq(site).and(sightings::url.eq(url)))
            .filter(sightings::page.ne(page));
        let listed: Vec<i64> = load!(self, diesel::delete(elsewhere).returning(sightings::fact))?;
        for fact in &listed {
            self.settle_fact(site, *fact, now)?;
        }
        self.erase_copies(site, page, now)?;
        let own = self.forget_page(site, page, None, now)?;
        let removed = run!(self, diesel::delete(pages::table.find((site, page))))?;
        self.count_pages(site, -(removed as i32))?;
        self.erase_prices_of_gone(site, [listed, own].concat())
    }

    fn erase_terms(&mut self, site: SiteId, spellings: &BTreeSet<String>) -> Result<()> {
        let copies =
            evidence::table.filter(evidence::site.eq(site).and(evidence::url.eq_any(spellings)));
        let versions: Vec<i64> = load!(self, diesel::delete(copies).returning(evidence::version))?;
        // Another site may have the very same terms.
        let unused = bodies::table
            .filter(bodies::version.eq_any(versions))
            .filter(bodies::version.ne_all(evidence::table.select(evidence::version)));
        run!(self, diesel::delete(unused))?;
        Ok(())
    }

    /// A variant's URL is its page's with a little more, so the facts that went lose theirs too.
    fn erase_mentions(
        &mut self,
        site: SiteId,
        spellings: &BTreeSet<String>,
        gone: &[i64],
    ) -> Result<()> {
        for change in &mut self.changes {
            change
                .url
                .take_if(|url| spellings.contains(url) || gone.contains(&change.key));
        }
        let nothing = None::<&str>;
        let about = changes::url.eq_any(spellings).or(changes::key.eq_any(gone));
        run!(
            self,
            diesel::update(changes::table.filter(about)).set(changes::url.eq(nothing))
        )?;
        let asking = inbox::table.filter(inbox::url.eq_any(spellings));
        run!(
            self,
            diesel::update(asking).set((inbox::url.eq(nothing), inbox::message.eq(nothing)))
        )?;
        let leading_there =
            pages::table.filter(pages::site.eq(site).and(pages::note.eq_any(spellings)));
        run!(
            self,
            diesel::update(leading_there).set(pages::note.eq(nothing))
        )?;
        Ok(())
    }

    /// A page that still redirects to a URL that was taken down must not bring that back in its note.
    pub(super) fn without_takedowns<'a>(page: &'a Page, taken_down: &Takedowns) -> Cow<'a, Page> {
        match &page.note {
            Some(target) if taken_down.covers(target) => Cow::Owned(Page {
                note: None,
                ..page.clone()
            }),
            _ => Cow::Borrowed(page),
        }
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

fn spellings(url: &Url, site: &SiteName) -> BTreeSet<String> {
    let rest = &url[url::Position::AfterHost..];
    let starts = ["http://", "https://", "http://www.", "https://www."];
    starts
        .iter()
        .map(|start| format!("{start}{site}{rest}"))
        .chain([url.to_string()])
        .collect()
}
