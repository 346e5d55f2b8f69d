//! Facts, the pages that show them, and their prices.
//!
//! A page's facts are its sightings. A fact is a copy of its best sighting, and is gone when it has none.

use super::changes::{Kind, Subject};
use super::schema::{facts, prices, sightings};
use super::visits::Content;
use super::{Result, Store};
use crate::conduct::Time;
use crate::conduct::normal_form::PageKey;
use crate::conduct::page::Page;
use crate::policy::{SiteId, SiteName};
use diesel::prelude::*;
use serde::Deserialize;

/// A fact as one page shows it, with only the fields that are kept.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sighting {
    pub id: i64,
    pub url: String,
    /// JSON.
    pub data: String,
    /// The ids that a list gives this product when it links here and shows no code, or only the SKU.
    pub by_url: Option<i64>,
    pub by_sku: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Doubt {
    None = 0,
    /// The page redirects for now.
    Away = 1,
    /// The page answered with no facts. Whether they are gone depends on how the site's other pages fare.
    Lost = 2,
    /// So did half of the others: the site has changed, not its stock.
    YieldDropped = 3,
}

batch_row!(SightingRow<'a> for sightings key "site, page, fact" updates [] {
    site: i64,
    page: i64,
    fact: i64,
    url: &'a str,
    data: &'a str,
    crowd: i32,
    by_url: Option<i64>,
    by_sku: Option<i64>,
    doubt: i16,
    last_seen: Option<i64>,
});

batch_row!(#[derive(PartialEq, Queryable)] FactRow for facts key "id" updates [page, url, data, last_seen] {
    id: i64,
    site: i64,
    page: i64,
    url: String,
    data: String,
    last_seen: Option<i64>,
});

#[derive(Default, Deserialize, PartialEq, Queryable)]
struct Offer {
    #[serde(alias = "price_min")]
    price: Option<String>,
    currency: Option<String>,
    availability: Option<String>,
}

impl Store {
    pub(super) fn write_facts(
        &mut self,
        site: &SiteName,
        page: &Page,
        content: &Content,
        now: Time,
    ) -> Result<()> {
        let (id, key) = (site.id(), page.key);
        if content.facts.is_empty() {
            let last_seen = content.checked_before.filter(|_| content.had_facts);
            return last_seen.map_or(Ok(()), |last_seen| {
                self.doubt_facts(id, key, Doubt::Lost, last_seen, now)
            });
        }
        if let Some(parent) = page.parent.filter(|_| !content.had_facts) {
            self.credit(id, parent)?;
        }
        let mut shown = Vec::with_capacity(content.facts.len());
        for fact in &content.facts {
            shown.extend((!self.is_taken_down(&fact.url)?).then_some(fact));
        }
        // A fact's own page outranks any other. Of those, a short URL outranks its reviews, or its twin with a query.
        let crowd = |fact: &Sighting| {
            let crowd = shown.len().min(9999) + if fact.url == page.url { 0 } else { 10_000 };
            (crowd * 4096 + page.url.len().min(4095)) as i32
        };
        let (mut rows, dropped) = (Vec::new(), self.drop_sightings(id, key)?);
        let mut touched = Vec::new();
        for fact in &shown {
            touched.extend(self.absorb_vaguer(id, page, fact)?);
            rows.push(SightingRow {
                site: id,
                page: key,
                fact: self.surest_id(id, page, fact)?,
                url: &fact.url,
                data: &fact.data,
                crowd: crowd(fact),
                by_url: fact.by_url,
                by_sku: fact.by_sku,
                doubt: Doubt::None as i16,
                last_seen: None,
            });
        }
        self.insert_all(&rows)?;
        touched.extend(rows.iter().map(|row| row.fact).chain(dropped));
        let mut done = std::collections::HashSet::new();
        touched
            .into_iter()
            .filter(|fact| done.insert(*fact))
            .try_for_each(|fact| self.settle_fact(id, fact, now))
    }

    /// Gives the facts that the page showed.
    pub(super) fn drop_sightings(&mut self, site: SiteId, page: PageKey) -> Result<Vec<i64>> {
        let on_page =
            sightings::table.filter(sightings::site.eq(site).and(sightings::page.eq(page)));
        Ok(load!(
            self,
            diesel::delete(on_page).returning(sightings::fact)
        )?)
    }

    pub(super) fn doubt_facts(
        &mut self,
        site: SiteId,
        page: PageKey,
        doubt: Doubt,
        last_seen: Time,
        now: Time,
    ) -> Result<()> {
        let on_page =
            sightings::table.filter(sightings::site.eq(site).and(sightings::page.eq(page)));
        run!(
            self,
            diesel::update(on_page.filter(sightings::last_seen.is_null()))
                .set(sightings::last_seen.eq(last_seen.0))
        )?;
        let doubted: Vec<i64> = load!(
            self,
            diesel::update(on_page)
                .set(sightings::doubt.eq(doubt as i16))
                .returning(sightings::fact)
        )?;
        doubted
            .into_iter()
            .try_for_each(|fact| self.settle_fact(site, fact, now))
    }

    /// Brings a fact in line with its best sighting, and records what that changed.
    pub(super) fn settle_fact(&mut self, site: SiteId, id: i64, now: Time) -> Result<()> {
        use sightings::{crowd, data, doubt, fact, last_seen, page, url};
        let ranked = sightings::table
            .filter(sightings::site.eq(site).and(fact.eq(id)))
            .order((doubt, crowd, page));
        let best: Option<FactRow> = find!(
            self,
            ranked
                .limit(1)
                .select((fact, sightings::site, page, url, data, last_seen))
        )?;
        let before: Option<FactRow> = find!(self, facts::table.find(id))?;
        let subject = (Subject::Fact, id);
        let Some(best) = best else {
            run!(self, diesel::delete(facts::table.find(id)))?;
            before.inspect(|before| {
                self.note_change(site, subject, Kind::Gone, Some(&before.url), now)
            });
            return Ok(());
        };
        if before.as_ref() == Some(&best) {
            return Ok(());
        }
        let shown = |row: &FactRow| (row.url.clone(), row.data.clone(), row.last_seen.is_some());
        if before.as_ref().map(shown) != Some(shown(&best)) {
            self.note_change(
                site,
                subject,
                if before.is_some() {
                    Kind::Changed
                } else {
                    Kind::New
                },
                Some(&best.url),
                now,
            );
            self.note_price(&best, now)?;
        }
        self.insert_all(&[best]).map(drop)
    }

    fn note_price(&mut self, fact: &FactRow, now: Time) -> Result<()> {
        use prices::{availability, currency, price};
        let offer: Offer = serde_json::from_str(&fact.data).unwrap_or_default();
        let history =
            prices::table.filter(prices::site.eq(fact.site).and(prices::fact.eq(fact.id)));
        let last: Option<Offer> = find!(
            self,
            history
                .order(prices::id.desc())
                .limit(1)
                .select((price, currency, availability))
        )?;
        if last.map_or(offer.price.is_some(), |last| last != offer) {
            let seen = (
                prices::site.eq(fact.site),
                prices::fact.eq(fact.id),
                prices::url.eq(&fact.url),
                prices::seen_at.eq(now.0),
            );
            let row = (
                seen,
                price.eq(&offer.price),
                currency.eq(&offer.currency),
                availability.eq(&offer.availability),
            );
            run!(self, diesel::insert_into(prices::table).values(row))?;
        }
        Ok(())
    }

    /// A suspension makes all of a site's facts stale, which those who follow `changes` must hear.
    pub(super) fn note_staleness(&mut self, site: SiteId, now: Time) -> Result<()> {
        let all: Vec<(i64, String)> = load!(
            self,
            facts::table
                .filter(facts::site.eq(site))
                .select((facts::id, facts::url))
        )?;
        all.iter().for_each(|(id, url)| {
            self.note_change(site, (Subject::Fact, *id), Kind::Changed, Some(url), now)
        });
        Ok(())
    }
}
