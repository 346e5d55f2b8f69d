//! The morning's questions about a site: how it stands, how fresh its facts are, how long a full pass takes.

use super::roll::{SiteFilter, roll};
use super::row::row;
use super::standing::{Held, SiteStanding};
use crate::conduct::site::{Conduct, Hold, Listing};
use crate::conduct::{DAY, Time};
use crate::policy::{Policy, Schedule, SiteId, SiteName};
use crate::store::reports::{PageCounts, Wanted, Wishes};
use crate::store::sites::SiteRow;
use crate::store::{Result, Store};
use std::collections::HashMap;

row!(SiteReport {
    site: SiteName,
    listing: Listing,
    standing: SiteStanding,
    /// What keeps its requests back now. A site in good standing may be waiting too.
    hold: Option<Hold>,
    why: Option<String>,
    until: Option<Time>,
    suspensions: u8,
    /// `None` for a Crawl-delay that means never.
    delay_seconds: Option<f64>,
    requests_today: u32,
    daily_cap: u32,
    last_request_at: Option<Time>,
    pages_known: u32,
    pages_due: i64,
    pages_live: i64,
    pages_with_facts: i64,
    facts: i64,
    facts_oldest_at: Option<Time>,
    facts_newest_at: Option<Time>,
    yield_dropped_at: Option<Time>,
    /// Days, or nights of the window, to read each scheduled page once.
    days_for_pass: Option<u64>,
});

/// Sites whose state is read together.
const BATCH: usize = 200;

/// Calls `each` with one site, or else with all: those that need attention first, then by name.
pub fn sites(
    store: &mut Store,
    policy: &Policy,
    now: Time,
    only: Option<&SiteName>,
    mut each: impl FnMut(SiteReport) -> Result<()>,
) -> Result<()> {
    let ids: Vec<_> = match only {
        Some(site) => vec![site.id()],
        None => {
            let mut all = roll(store, policy, now, &SiteFilter::default())?.sites;
            all.sort_unstable();
            all.into_iter().map(|entry| entry.name.id()).collect()
        }
    };
    let wishes = store.all_owners_wishes()?;
    for batch in ids.chunks(BATCH) {
        let reports = reports(store, policy, now, &wishes, batch)?;
        reports.into_iter().try_for_each(&mut each)?;
    }
    Ok(())
}

/// Those of a few sites that are known, in the order given.
pub fn few_sites(
    store: &mut Store,
    policy: &Policy,
    now: Time,
    ids: &[SiteId],
) -> Result<Vec<SiteReport>> {
    let wishes = store.all_owners_wishes()?;
    reports(store, policy, now, &wishes, ids)
}

fn reports(
    store: &mut Store,
    policy: &Policy,
    now: Time,
    wishes: &Wishes,
    ids: &[SiteId],
) -> Result<Vec<SiteReport>> {
    let rows = store.site_rows(ids)?;
    let conducts = store.conducts(&rows, wishes, policy)?;
    let mut counts = store.page_counts(ids, &Wanted::all(&policy.keep, now))?;
    let mut by_id = HashMap::with_capacity(rows.len());
    for (row, conduct) in rows.iter().zip(&conducts) {
        let counts = counts.remove(&row.id).unwrap_or_default();
        by_id.insert(row.id, report(row, conduct, &counts, &policy.schedule, now));
    }
    Ok(ids.iter().filter_map(|id| by_id.remove(id)).collect())
}

fn report(
    row: &SiteRow,
    conduct: &Conduct,
    counts: &PageCounts,
    schedule: &Schedule,
    now: Time,
) -> SiteReport {
    let held = Held::of(conduct, now);
    let delay = Some(conduct.delay()).filter(|delay| now + *delay < Time::NEVER);
    SiteReport {
        site: SiteName::stored(&row.name),
        listing: conduct.orders.listing,
        standing: SiteStanding::of(conduct, now),
        hold: held.as_ref().map(|held| held.hold),
        until: held.as_ref().and_then(|held| held.until),
        why: held.map(|held| held.why),
        suspensions: conduct.standing.suspensions,
        delay_seconds: delay.map(|delay| delay.as_secs_f64()),
        requests_today: conduct.pace.today(now).0,
        daily_cap: conduct.daily_cap(),
        last_request_at: Some(conduct.pace.last_end).filter(|end| *end > Time::ZERO),
        pages_known: conduct.orders.known,
        pages_due: counts.due,
        pages_live: counts.live,
        pages_with_facts: counts.with_facts,
        facts: counts.facts,
        facts_oldest_at: counts.oldest_check,
        facts_newest_at: counts.latest_check,
        yield_dropped_at: row.yield_dropped_at.map(Time),
        days_for_pass: delay.map(|_| days_for_pass(conduct, counts.scheduled, schedule)),
    }
}

/// Whichever binds: the cap, less each day's robots.txt, or the window at the site's pace.
fn days_for_pass(conduct: &Conduct, pages: i64, schedule: &Schedule) -> u64 {
    let day = DAY.as_secs_f64();
    let open = schedule.window.map_or(day, |window| {
        (window.closes - window.opens)
            .as_seconds_f64()
            .rem_euclid(day)
    });
    let each = conduct
        .delay()
        .saturating_add(conduct.pace.reply_time)
        .as_secs_f64();
    let by_cap = f64::from(conduct.daily_cap() - 1);
    let by_pace = (open / each).max(day / each.max(day));
    (pages as f64 / by_cap.min(by_pace)).ceil() as u64
}
