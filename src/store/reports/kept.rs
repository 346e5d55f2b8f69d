//! The pages, facts and prices that may be shown. Only numbers are ever formatted into these statements.

use super::Wanted;
use crate::conduct::Time;
use crate::conduct::page::Purpose;
use crate::policy::SiteId;
use crate::store::schema::texts;
use crate::store::{Result, Store};
use diesel::dsl::sql;
use diesel::expression::SqlLiteral;
use diesel::prelude::*;
use diesel::sql_types::{BigInt, Binary, Bool, Nullable, Text};

#[derive(Clone, Debug, Queryable)]
pub struct PageRow {
    pub site_id: SiteId,
    pub key: i64,
    pub site: String,
    pub url: String,
    #[diesel(deserialize_as = i64)]
    pub checked_at: Time,
    /// A packed `StoredArticle`.
    pub article: Option<Vec<u8>>,
}

#[derive(Clone, Debug, Queryable)]
pub struct FactRow {
    pub id: i64,
    pub site: String,
    pub url: String,
    pub data: String,
    #[diesel(deserialize_as = i64)]
    pub checked_at: Time,
    pub stale: bool,
}

#[derive(Clone, Debug, Queryable)]
pub struct PriceRow {
    pub fact: i64,
    pub site: String,
    pub url: String,
    pub price: Option<String>,
    pub currency: Option<String>,
    pub availability: Option<String>,
    #[diesel(deserialize_as = i64)]
    pub seen_at: Time,
}

type MaybeText = Nullable<Text>;
type PageColumns = (BigInt, BigInt, Text, Text, BigInt, Nullable<Binary>);
type FactColumns = (BigInt, Text, Text, Text, BigInt, Bool);
type PriceColumns = (BigInt, Text, Text, MaybeText, MaybeText, MaybeText, BigInt);

/// Room for the lists that show a fact besides its own page.
const SIGHTINGS_OF_A_FACT: usize = 10;

/// A fact in doubt keeps the date on which its page last showed it.
const CHECKED_AT: &str = "COALESCE(facts.last_seen, pages.checked_at)";

/// A condition that is true for a fact unless its page's `unavailable_after` has come.
pub(super) struct Available(String);

/// Oldest first. The texts are joined after the sort, which would otherwise have to carry them.
pub(super) fn pages_where(wanted: &Wanted, condition: &str) -> SqlLiteral<PageColumns> {
    let [page, seed, caller] = [Purpose::Page, Purpose::Seed, Purpose::Caller].map(|it| it as i16);
    let (earliest, now, all) = (wanted.earliest().0, wanted.now.0, i64::MAX);
    sql(&format!(
        "SELECT live.site, live.key, sites.name, live.url, live.checked_at, texts.article
        FROM (SELECT site, key, url, checked_at FROM pages
            WHERE {condition} AND checked_at >= {earliest} AND purpose IN ({page}, {seed}, {caller})
            ORDER BY checked_at, site, key LIMIT {all}) AS live
        LEFT JOIN texts ON texts.site = live.site AND texts.page = live.key
        CROSS JOIN sites
        WHERE sites.id = live.site AND texts.folded IS NOT TRUE AND COALESCE(texts.expires_at, {all}) > {now}
        ORDER BY live.checked_at, live.site, live.key"
    ))
}

/// `order` follows `ORDER BY`. A suspension makes a fact stale until its page is checked after the suspension's
/// end, and a closure has no end.
pub(super) fn facts_where(
    wanted: &Wanted,
    condition: &str,
    order: &str,
    Available(is_available): &Available,
) -> SqlLiteral<FactColumns> {
    let earliest = wanted.earliest().0;
    sql(&format!(
        "SELECT facts.id, sites.name, facts.url, facts.data, {CHECKED_AT},
            facts.last_seen IS NOT NULL OR sites.suspended_until > {CHECKED_AT}
        FROM facts
        LEFT JOIN pages ON pages.site = facts.site AND pages.key = facts.page
        CROSS JOIN sites
        WHERE sites.id = facts.site AND {condition} AND {CHECKED_AT} >= {earliest} AND {is_available}
        ORDER BY {order}"
    ))
}

/// `order` follows `ORDER BY`. The prices of a fact that is gone stay.
fn prices_where(
    wanted: &Wanted,
    condition: &str,
    order: &str,
    Available(is_available): &Available,
) -> SqlLiteral<PriceColumns> {
    let earliest = wanted.earliest().0;
    sql(&format!(
        "SELECT prices.fact, sites.name, prices.url, price, currency, availability, seen_at
        FROM prices
        LEFT JOIN facts ON facts.id = prices.fact
        CROSS JOIN sites
        WHERE sites.id = prices.site AND {condition} AND seen_at >= {earliest} AND {is_available}
        ORDER BY {order}"
    ))
}

impl Store {
    /// The clean-up seldom leaves such a page, and then no fact needs the look-up, nor a price its join to `facts`.
    pub(super) fn available(&mut self, now: Time) -> Result<Available> {
        let expired = texts::table.filter(texts::expires_at.le(now.0));
        let any: Option<SiteId> = find!(self, expired.select(texts::site).limit(1))?;
        Ok(Available(any.map_or("TRUE".into(), |_| {
            format!(
                "NOT EXISTS (SELECT 1 FROM texts
                    WHERE texts.site = facts.site AND texts.page = facts.page AND texts.expires_at <= {})",
                now.0
            )
        })))
    }

    pub fn each_page(
        &mut self,
        wanted: &Wanted,
        mut each: impl FnMut(PageRow) -> Result<()>,
    ) -> Result<()> {
        stream!(self, pages_where(wanted, &wanted.site_in("pages")), each)
    }

    pub fn each_fact(
        &mut self,
        wanted: &Wanted,
        mut each: impl FnMut(FactRow) -> Result<()>,
    ) -> Result<()> {
        let order = format!("{CHECKED_AT}, facts.id");
        let available = self.available(wanted.now)?;
        let query = facts_where(wanted, &wanted.site_in("facts"), &order, &available);
        stream!(self, query, each)
    }

    pub fn each_price(
        &mut self,
        wanted: &Wanted,
        mut each: impl FnMut(PriceRow) -> Result<()>,
    ) -> Result<()> {
        let available = self.available(wanted.now)?;
        let query = prices_where(wanted, &wanted.site_in("prices"), "prices.id", &available);
        stream!(self, query, each)
    }

    /// The inner query walks two indexes in step, so a large site's other facts are never looked at.
    pub fn latest_facts(&mut self, wanted: &Wanted, most: usize) -> Result<Vec<FactRow>> {
        let (of_site, seen) = (wanted.site_in("sightings"), most * SIGHTINGS_OF_A_FACT);
        let latest = format!(
            "facts.id IN (SELECT fact FROM sightings
                JOIN pages ON pages.site = sightings.site AND pages.key = sightings.page
                WHERE {of_site} AND checked_at IS NOT NULL ORDER BY checked_at DESC LIMIT {seen})"
        );
        let order = format!("{CHECKED_AT} DESC, facts.id LIMIT {most}");
        let query = facts_where(wanted, &latest, &order, &self.available(wanted.now)?);
        Ok(load!(self, query)?)
    }

    /// Those of one fact, or of any.
    pub fn latest_prices(
        &mut self,
        wanted: &Wanted,
        fact: Option<i64>,
        most: usize,
    ) -> Result<Vec<PriceRow>> {
        let of_site = wanted.site_in("prices");
        let of_fact = fact.map_or("TRUE".into(), |id| format!("fact = {id}"));
        // `+ 0` keeps the planner on the site's index, and from reading all sites' prices backwards.
        let latest = format!(
            "prices.id IN (SELECT id FROM prices WHERE {of_site} AND {of_fact} ORDER BY id + 0 DESC LIMIT {most})"
        );
        let available = self.available(wanted.now)?;
        let query = prices_where(wanted, &latest, "prices.id DESC", &available);
        Ok(load!(self, query)?)
    }
}
