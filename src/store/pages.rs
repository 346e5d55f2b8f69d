//! The frontier: one row for each known URL.

use super::batch::latest;
use super::schema::pages;
use super::{Result, Store};
use crate::conduct::Time;
use crate::conduct::adaptive::History;
use crate::conduct::frontier::{Draw, Head};
use crate::conduct::normal_form::PageKey;
use crate::conduct::outcome::Outcome;
use crate::conduct::page::{Bar, Capture, Page, Purpose, Rank, Snapshot};
use crate::policy::{Policy, SiteId, SiteName};
use diesel::dsl::case_when;
use diesel::prelude::*;
use diesel::sql_types::SmallInt;

// `purpose` and `leads` may be changed by others while a host has the page in hand, so it never writes them back.
batch_row!(VisitedPage<'a> for pages key "site, key"
    updates [rank, due, bar, tried_at, outcome, misses, note, checked_at, etag, last_modified, recipe, digest, facts, event_ends, captured_at, payload, history] {
    site: i64,
    key: i64,
    url: &'a str,
    purpose: i16,
    rank: i16,
    due: i64,
    bar: Option<i16>,
    depth: i16,
    hops: i16,
    tried_at: Option<i64>,
    outcome: Option<i16>,
    misses: i16,
    note: Option<&'a str>,
    checked_at: Option<i64>,
    etag: Option<&'a str>,
    last_modified: Option<&'a str>,
    recipe: Option<i32>,
    digest: Option<i64>,
    facts: Option<i32>,
    event_ends: Option<i64>,
    captured_at: Option<i64>,
    payload: Option<i64>,
    history: Option<Vec<u8>>,
});

impl<'a> VisitedPage<'a> {
    fn new(site: SiteId, page: &'a Page) -> Self {
        let copy = page.copy.as_ref();
        let capture = copy.and_then(|copy| copy.capture);
        Self {
            site,
            key: page.key,
            url: &page.url,
            purpose: page.purpose as i16,
            rank: page.rank as i16,
            due: page.due.0,
            bar: page.bar.map(|bar| bar as i16),
            depth: page.depth as i16,
            hops: page.hops.into(),
            tried_at: page.tried_at.map(|time| time.0),
            outcome: page.outcome.map(|outcome| outcome as i16),
            misses: page.misses.into(),
            note: page.note.as_deref(),
            checked_at: copy.map(|copy| copy.checked_at.0),
            etag: copy.and_then(|copy| copy.etag.as_deref()),
            last_modified: copy.and_then(|copy| copy.last_modified.as_deref()),
            recipe: copy.map(|copy| copy.recipe),
            digest: copy.map(|copy| copy.digest),
            facts: copy.map(|copy| copy.facts as i32),
            event_ends: copy.and_then(|copy| copy.event_ends).map(|time| time.0),
            captured_at: capture.map(|capture| capture.at.0),
            payload: capture.map(|capture| capture.payload),
            history: page.history.to_bytes(),
        }
    }
}

#[derive(Queryable, Selectable)]
#[diesel(table_name = pages)]
pub(super) struct StoredPage {
    key: i64,
    url: String,
    purpose: i16,
    rank: i16,
    due: i64,
    bar: Option<i16>,
    depth: i16,
    hops: i16,
    parent: Option<i64>,
    leads: bool,
    tried_at: Option<i64>,
    outcome: Option<i16>,
    misses: i16,
    note: Option<String>,
    checked_at: Option<i64>,
    etag: Option<String>,
    last_modified: Option<String>,
    recipe: Option<i32>,
    digest: Option<i64>,
    facts: Option<i32>,
    event_ends: Option<i64>,
    captured_at: Option<i64>,
    payload: Option<i64>,
    history: Option<Vec<u8>>,
}

impl From<StoredPage> for Page {
    fn from(row: StoredPage) -> Self {
        Self {
            key: row.key,
            url: row.url,
            purpose: Purpose::from_code(row.purpose).unwrap_or(Purpose::Page),
            rank: Rank::from_code(row.rank).unwrap_or(Rank::Rest),
            due: Time(row.due),
            bar: row.bar.and_then(Bar::from_code),
            depth: row.depth as u16,
            hops: row.hops as u8,
            parent: row.parent,
            leads: row.leads,
            tried_at: row.tried_at.map(Time),
            outcome: row.outcome.and_then(Outcome::from_code),
            misses: row.misses as u8,
            note: row.note,
            copy: row.checked_at.map(|checked_at| Snapshot {
                checked_at: Time(checked_at),
                etag: row.etag,
                last_modified: row.last_modified,
                recipe: row.recipe.unwrap_or_default(),
                digest: row.digest.unwrap_or_default(),
                facts: row.facts.unwrap_or_default() as u32,
                event_ends: row.event_ends.map(Time),
                capture: (row.captured_at.map(Time).zip(row.payload))
                    .map(|(at, payload)| Capture { at, payload }),
            }),
            history: History::from_bytes(&row.history.unwrap_or_default()),
        }
    }
}

impl Store {
    pub fn page(&mut self, site: SiteId, key: PageKey) -> Result<Option<Page>> {
        let row: Option<StoredPage> = find!(
            self,
            pages::table
                .find((site, key))
                .select(StoredPage::as_select())
        )?;
        Ok(row.map(Page::from))
    }

    /// Takes pages in the order of their writing; the last word on each stands.
    pub(super) fn write_pages(&mut self, pages: Vec<(SiteId, &Page)>) -> Result<()> {
        let pages = latest(pages.into_iter(), |(site, page)| (*site, page.key));
        let rows: Vec<_> = pages
            .into_iter()
            .map(|(site, page)| VisitedPage::new(site, page))
            .collect();
        self.insert_all(&rows).map(drop)
    }

    /// The next due pages, in the order in which to read them.
    pub fn draw(
        &mut self,
        name: &SiteName,
        draw: Draw,
        policy: &Policy,
        now: Time,
    ) -> Result<Head> {
        let site = name.id();
        let mut head = Head {
            unread_first: draw.unread_first,
            ..Head::default()
        };
        if draw.favours_only {
            head.pages = self.due_favours(site, draw.count, now)?.into();
            return Ok(head);
        }
        for rank in draw.ranks() {
            let wanted = i64::from(draw.count) - head.pages.len() as i64;
            // Pages of a later rank wait until those before them have given their links.
            if wanted == 0 || (!head.pages.is_empty() && rank > Rank::Unread) {
                break;
            }
            let tried_before = if rank == Rank::Next {
                Time::NEVER
            } else {
                draw.tried_before
            };
            let due = pages::table.filter(
                pages::site
                    .eq(site)
                    .and(pages::rank.eq(rank as i16))
                    .and(pages::due.le(now.0))
                    .and(
                        pages::tried_at
                            .is_null()
                            .or(pages::tried_at.lt(tried_before.0)),
                    ),
            );
            let rows: Vec<StoredPage> = load!(
                self,
                due.order(pages::due)
                    .limit(wanted)
                    .select(StoredPage::as_select())
            )?;
            if rank == Rank::Unread && rows.is_empty() && self.has_deferred(site)? {
                self.file_deferred(name, policy)?;
                return self.draw(name, draw, policy, now);
            }
            head.pages.reserve_exact(rows.len());
            head.pages.extend(rows.into_iter().map(Page::from));
        }
        Ok(head)
    }

    pub fn next_due(&mut self, site: SiteId) -> Result<Time> {
        if self.has_deferred(site)? {
            return Ok(Time::ZERO);
        }
        let mut soonest = Time::NEVER;
        for rank in Rank::ALL {
            let ranked =
                pages::table.filter(pages::site.eq(site).and(pages::rank.eq(*rank as i16)));
            let due: Option<i64> =
                find!(self, ranked.order(pages::due).limit(1).select(pages::due))?;
            soonest = due.map_or(soonest, |due| soonest.min(Time(due)));
        }
        Ok(soonest)
    }

    /// Makes due the pages that these bars hold back. Each is judged again before it is asked for.
    pub(super) fn lift_bars(&mut self, site: SiteId, bars: &[Bar], now: Time) -> Result<()> {
        // Only a page that waits for robots.txt has a date, and the index finds those among millions.
        let before = if bars == [Bar::RobotsUnreadable] {
            Time::NEVER.0
        } else {
            i64::MAX
        };
        let barred = pages::table.filter(
            pages::site
                .eq(site)
                .and(pages::rank.eq(Rank::Barred as i16))
                .and(pages::due.lt(before)),
        );
        let any: Option<i64> = find!(self, barred.limit(1).select(pages::key))?;
        if any.is_none() {
            return Ok(());
        }
        let rank = case_when::<_, _, SmallInt>(pages::outcome.is_null(), Rank::Unread as i16)
            .when(pages::leads.or(pages::facts.gt(0)), Rank::Fruitful as i16)
            .otherwise(Rank::Rest as i16);
        let lifted = (
            pages::bar.eq(None::<i16>),
            pages::rank.eq(rank),
            pages::due.eq(now.0),
        );
        run!(
            self,
            diesel::update(barred.filter(pages::bar.eq_any(bars.iter().map(|bar| *bar as i16))))
                .set(lifted)
        )?;
        Ok(())
    }

    /// Makes due the seeds and sitemaps that were refused, which have no bar and wait for a later day.
    pub(super) fn forgive_refusals(&mut self, site: SiteId, now: Time) -> Result<()> {
        let refusals = [Outcome::Refused as i16, Outcome::Challenge as i16];
        let waiting = pages::table.filter(
            pages::site
                .eq(site)
                .and(pages::rank.eq(Rank::Rest as i16))
                .and(pages::due.gt(now.0)),
        );
        run!(
            self,
            diesel::update(waiting.filter(pages::outcome.eq_any(refusals)))
                .set(pages::due.eq(now.0))
        )?;
        Ok(())
    }

    /// A page that this one led to has given facts.
    pub(super) fn credit(&mut self, site: SiteId, key: PageKey) -> Result<()> {
        let list = pages::table
            .find((site, key))
            .filter(pages::leads.eq(false));
        let known: Option<i16> = find!(self, list.select(pages::rank))?;
        if let Some(rank) = known {
            let rank = if rank == Rank::Rest as i16 {
                Rank::Fruitful as i16
            } else {
                rank
            };
            run!(
                self,
                diesel::update(list).set((pages::leads.eq(true), pages::rank.eq(rank)))
            )?;
        }
        Ok(())
    }
}
