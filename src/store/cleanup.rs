//! Erasing what has outlived the retention settings, a slice at a time so that requests go on meanwhile.

use super::changes::Kind;
use super::ledger::first_id_at;
use super::schema::{
    changes, crawl, inbox, pages, prices, request_totals, requests, sightings, texts,
};
use super::yields::is_doubted;
use super::{Result, Store};
use crate::conduct::page::Bar;
use crate::conduct::{DAY, Time};
use crate::policy::{Content, Policy};
use diesel::prelude::*;
use diesel::upsert::excluded;
use std::collections::BTreeMap;

const SLICE: i64 = 2000;

/// How far a clean-up has come.
#[derive(Clone, Copy, Debug)]
pub struct Sweep {
    /// The last page looked at, or `None` once they all have been.
    page: Option<(i64, i64)>,
    /// Rows that must leave no trace. The ledger's and the feed's own retention only saves room.
    pub erased: usize,
    pub is_done: bool,
}

impl Default for Sweep {
    fn default() -> Self {
        Self {
            page: Some((i64::MIN, i64::MIN)),
            erased: 0,
            is_done: false,
        }
    }
}

impl Store {
    /// One slice. Call it again until the sweep is done, and then `scrub` if anything was erased.
    pub fn clean_up(&mut self, mut sweep: Sweep, policy: &Policy, now: Time) -> Result<Sweep> {
        let keep = &policy.keep;
        let rolled_off = self.total_requests(now - keep.at_most(keep.ledger).0)?
            + self.expire_changes(now - keep.at_most(keep.changes).0)?;
        let mut erased = self.expire_unavailable(now)?;
        if keep.content == Content::Facts {
            erased += self.erase_texts(SLICE, now)?;
        }
        let old_mail = inbox::table.filter(
            inbox::at
                .lt((now - policy.public.keep_emails.0).0)
                .and(inbox::email.is_not_null()),
        );
        erased += run!(
            self,
            diesel::update(old_mail).set((
                inbox::email.eq(None::<&str>),
                inbox::message.eq(None::<&str>)
            ))
        )?;
        match keep.lifetime.0 {
            Some(lifetime) => {
                erased += rolled_off
                    + self.expire_prices(now - lifetime.0)?
                    + self.expire_stale(now - lifetime.0, now)?
                    + self.expire_pages(&mut sweep, now - lifetime.0, now)?;
                // What has expired does not live on in the news of its end.
                for change in &mut self.changes {
                    change.url.take_if(|_| change.change == Kind::Gone as i16);
                }
            }
            None => sweep.page = None,
        }
        Ok(Sweep {
            erased: sweep.erased + erased,
            is_done: rolled_off + erased == 0 && sweep.page.is_none(),
            ..sweep
        })
    }

    /// Old rows of the ledger become daily totals.
    fn total_requests(&mut self, before: Time) -> Result<usize> {
        use request_totals::{bytes, day, requests as count, site};
        let old = requests::table.filter(requests::id.lt(first_id_at(before)));
        let last: Option<i64> = find!(
            self,
            old.order(requests::id)
                .offset(SLICE)
                .limit(1)
                .select(requests::id)
        )?;
        let slice = diesel::delete(old.filter(requests::id.lt(last.unwrap_or(i64::MAX))));
        let rows: Vec<(i64, i64, i32)> = load!(
            self,
            slice.returning((requests::site, requests::started_at, requests::bytes))
        )?;
        let mut totals: BTreeMap<_, (i64, i64)> = BTreeMap::new();
        for (id, started_at, size) in &rows {
            let total = totals
                .entry((*id, started_at - started_at % DAY.as_micros() as i64))
                .or_default();
            *total = (total.0 + 1, total.1 + i64::from(*size));
        }
        for ((id, midnight), (made, size)) in totals {
            let insert = diesel::insert_into(request_totals::table).values((
                site.eq(id),
                day.eq(midnight),
                count.eq(made),
                bytes.eq(size),
            ));
            run!(
                self,
                insert.on_conflict((site, day)).do_update().set((
                    count.eq(count + excluded(count)),
                    bytes.eq(bytes + excluded(bytes))
                ))
            )?;
        }
        Ok(rows.len())
    }

    fn expire_changes(&mut self, before: Time) -> Result<usize> {
        let first: Vec<(i64, i64)> = load!(
            self,
            changes::table
                .order(changes::id)
                .limit(SLICE)
                .select((changes::id, changes::at))
        )?;
        let Some((last, _)) = first.iter().take_while(|(_, at)| *at < before.0).last() else {
            return Ok(0);
        };
        run!(
            self,
            diesel::update(crawl::table).set(crawl::expired_change.eq(last))
        )?;
        Ok(run!(
            self,
            diesel::delete(changes::table.filter(changes::id.le(last)))
        )?)
    }

    fn expire_prices(&mut self, before: Time) -> Result<usize> {
        let first: Vec<(i64, i64)> = load!(
            self,
            prices::table
                .order(prices::id)
                .limit(SLICE)
                .select((prices::id, prices::seen_at))
        )?;
        let old = first
            .iter()
            .filter(|(_, seen_at)| *seen_at < before.0)
            .map(|(id, _)| *id);
        Ok(run!(
            self,
            diesel::delete(prices::table.filter(prices::id.eq_any(old)))
        )?)
    }

    /// Pages whose `unavailable_after` has come.
    fn expire_unavailable(&mut self, now: Time) -> Result<usize> {
        let with_url = texts::table.inner_join(
            pages::table.on(pages::site.eq(texts::site).and(pages::key.eq(texts::page))),
        );
        let expired = with_url.filter(texts::expires_at.le(now.0)).limit(SLICE);
        let found: Vec<(i64, i64, String)> =
            load!(self, expired.select((texts::site, texts::page, pages::url)))?;
        found
            .iter()
            .try_for_each(|(site, key, url)| self.erase_page(*site, *key, Some(url), now))?;
        Ok(found.len())
    }

    /// Facts that a page stopped showing long ago, although it still answers.
    fn expire_stale(&mut self, before: Time, now: Time) -> Result<usize> {
        use sightings::{fact, last_seen, page, site};
        let stale = sightings::table.filter(is_doubted().and(last_seen.lt(before.0)));
        let old: Vec<(i64, i64, i64)> = load!(self, stale.limit(SLICE).select((site, page, fact)))?;
        for &(id, key, thing) in &old {
            run!(
                self,
                diesel::delete(sightings::table.find((id, key, thing)))
            )?;
            self.settle_fact(id, thing, now)?;
            self.erase_prices_of_gone(id, vec![thing])?;
        }
        Ok(old.len())
    }

    fn expire_pages(&mut self, sweep: &mut Sweep, before: Time, now: Time) -> Result<usize> {
        use pages::{bar, checked_at, due, key, site, tried_at};
        type Dates = (i64, i64, Option<i64>, Option<i64>, i64, Option<i16>);
        let Some((last_site, last_key)) = sweep.page else {
            return Ok(0);
        };
        let slice = pages::table
            .order((site, key))
            .limit(SLICE)
            .select((site, key, checked_at, tried_at, due, bar));
        let mut rows: Vec<Dates> =
            load!(self, slice.filter(site.eq(last_site).and(key.gt(last_key))))?;
        if rows.is_empty() {
            rows = load!(self, slice.filter(site.gt(last_site)))?;
        }
        sweep.page = rows.last().map(|row| (row.0, row.1));
        let (is_old, mut erased) = (
            |time: Option<i64>| time.is_some_and(|time| time < before.0),
            0,
        );
        for (id, page, checked, tried, next, barred) in rows {
            if is_old(checked) {
                self.erase_page(id, page, None, now)?;
                erased += 1;
            }
            // A URL that will never be read again goes too, unless it is the record of a refusal.
            if is_old(tried) && next == Time::NEVER.0 && barred != Some(Bar::Refused as i16) {
                erased += run!(self, diesel::delete(pages::table.find((id, page))))?;
                self.count_pages(id, -1)?;
            }
        }
        Ok(erased)
    }
}
