//! Reading the feed of changes, each with the fact or page as it now is.

use super::Wanted;
use super::kept::{FactRow, PageRow, facts_where, pages_where};
use crate::conduct::Time;
use crate::policy::Keep;
use crate::store::changes::{Change, Kind, Subject};
use crate::store::schema::{changes, crawl, sites};
use crate::store::{Result, Store};
use diesel::prelude::*;
use foldhash::HashMap;

/// Changes that are read, and whose subjects are looked up, together.
const SLICE: i64 = 500;

/// A reader at any cursor from `oldest` to `latest` has missed nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cursors {
    pub oldest: i64,
    pub latest: i64,
}

#[derive(Debug)]
pub struct ChangeRow {
    pub cursor: i64,
    pub at: Time,
    pub site: String,
    pub subject: Subject,
    pub change: Kind,
    pub key: i64,
    pub url: Option<String>,
    pub fact: Option<FactRow>,
    pub page: Option<PageRow>,
}

impl Store {
    pub fn cursors(&mut self, keep: &Keep, now: Time) -> Result<Cursors> {
        let latest = find!(self, crawl::table.select(crawl::last_change))?.unwrap_or_default();
        // The clean-up erases from the start of the feed, so what precedes this change is, or will be, erased.
        let earliest = Wanted::all(keep, now).earliest_within(keep.changes);
        let kept = changes::table.filter(changes::at.ge(earliest.0));
        let first: Option<i64> = find!(self, kept.order(changes::id).limit(1).select(changes::id))?;
        Ok(Cursors {
            oldest: first.map_or(latest, |first| first - 1),
            latest,
        })
    }

    /// `after` must be within `cursors`.
    pub fn each_change(
        &mut self,
        wanted: &Wanted,
        mut after: i64,
        mut each: impl FnMut(ChangeRow) -> Result<()>,
    ) -> Result<()> {
        let current = Wanted::all(wanted.keep, wanted.now);
        let available = self.available(wanted.now)?;
        loop {
            let later = changes::table
                .inner_join(sites::table.on(sites::id.eq(changes::site)))
                .filter(changes::id.gt(after).and(changes::at.ge(wanted.since.0)))
                .filter(wanted.site_filter("changes"))
                .order(changes::id)
                .limit(SLICE);
            let slice: Vec<(Change, String)> =
                load!(self, later.select((changes::all_columns, sites::name)))?;
            let Some((last, _)) = slice.last() else {
                return Ok(());
            };
            after = last.id;

            let (fact, page) = (Subject::Fact, Subject::Page);
            let changed = format!("facts.id IN (SELECT key {})", about(&slice, fact));
            let query = facts_where(&current, &changed, "facts.id", &available);
            let facts: Vec<FactRow> = load!(self, query)?;
            let facts: HashMap<_, _> = facts.into_iter().map(|row| (row.id, row)).collect();
            let changed = format!("(site, key) IN (SELECT site, key {})", about(&slice, page));
            let pages: Vec<PageRow> = load!(self, pages_where(&current, &changed))?;
            let pages: HashMap<_, _> = pages
                .into_iter()
                .map(|row| ((row.site_id, row.key), row))
                .collect();

            for (row, site) in slice {
                let subject = Subject::from_code(row.subject).unwrap_or(page);
                let change = Kind::from_code(row.change).unwrap_or(Kind::Changed);
                let is = |wanted| subject == wanted && change != Kind::Gone;
                each(ChangeRow {
                    cursor: row.id,
                    at: Time(row.at),
                    site,
                    subject,
                    change,
                    key: row.key,
                    url: row.url,
                    fact: facts.get(&row.key).filter(|_| is(fact)).cloned(),
                    page: pages
                        .get(&(row.site, row.key))
                        .filter(|_| is(page))
                        .cloned(),
                })?;
            }
        }
    }
}

/// The end of a query for those of the changes that have this subject.
fn about(slice: &[(Change, String)], subject: Subject) -> String {
    let rows = slice
        .iter()
        .filter(|(row, _)| row.subject == subject as i16);
    // No change has the number 0, and PostgreSQL takes no empty list.
    let ids: String = rows.map(|(row, _)| format!(",{}", row.id)).collect();
    format!("FROM changes WHERE id IN (0{ids})")
}
