//! The ledger of requests, and the pace that is committed with each.

use super::batch::latest;
use super::schema::{paces, requests, sites};
use super::{Result, Store};
use crate::conduct::Time;
use crate::conduct::outcome::Outcome;
use crate::conduct::pace::Pace;
use crate::conduct::page::Purpose;
use crate::conduct::standing::Standing;
use crate::policy::SiteId;
use diesel::prelude::*;
use diesel::sql_types::BigInt;
use std::sync::Arc;
use std::time::Duration;

/// Request ids are the time times this, plus a worker's slot: in time order, and unique with no round trip.
pub const SLOTS: i64 = 1024;

pub fn first_id_at(time: Time) -> i64 {
    time.0.saturating_mul(SLOTS)
}

#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub id: i64,
    pub site: SiteId,
    /// The site's request before this one.
    pub previous: Option<i64>,
    pub url: Arc<str>,
    pub purpose: Purpose,
    pub started_at: Time,
    pub ended_at: Option<Time>,
    pub status: Option<u16>,
    pub outcome: Option<Outcome>,
    pub bytes: u32,
    pub retry_after: Option<Duration>,
    pub worker: Arc<str>,
    pub robots: Option<i64>,
    pub policy: i64,
    pub forced: bool,
}

/// A request's intent, its end or its withdrawal, with the site's state after it.
#[derive(Debug)]
pub struct Turn {
    pub request: Request,
    pub withdrawn: bool,
    pub pace: Pace,
    pub standing: Standing,
    /// Whether this request suspended or closed the site.
    pub suspended: bool,
}

batch_row!(NewRequest<'a> for requests key "id" updates [started_at, ended_at, status, outcome, bytes, retry_after] {
    id: i64,
    site: i64,
    previous: Option<i64>,
    url: &'a str,
    purpose: i16,
    started_at: i64,
    ended_at: Option<i64>,
    status: Option<i16>,
    outcome: Option<i16>,
    bytes: i32,
    retry_after: Option<i64>,
    worker: &'a str,
    robots: Option<i64>,
    policy: i64,
    forced: bool,
});

impl<'a> From<&'a Request> for NewRequest<'a> {
    fn from(request: &'a Request) -> Self {
        Self {
            id: request.id,
            site: request.site,
            previous: request.previous,
            url: &request.url,
            purpose: request.purpose as i16,
            started_at: request.started_at.0,
            ended_at: request.ended_at.map(|time| time.0),
            status: request.status.map(|status| status as i16),
            outcome: request.outcome.map(|outcome| outcome as i16),
            bytes: request.bytes as i32,
            retry_after: request.retry_after.map(micros),
            worker: &request.worker,
            robots: request.robots,
            policy: request.policy,
            forced: request.forced,
        }
    }
}

#[derive(Queryable, QueryableByName)]
#[diesel(table_name = requests)]
pub(super) struct StoredRequest {
    id: i64,
    site: i64,
    previous: Option<i64>,
    url: String,
    purpose: i16,
    started_at: i64,
    ended_at: Option<i64>,
    status: Option<i16>,
    outcome: Option<i16>,
    bytes: i32,
    retry_after: Option<i64>,
    worker: String,
    robots: Option<i64>,
    policy: i64,
    forced: bool,
}

impl From<StoredRequest> for Request {
    fn from(row: StoredRequest) -> Self {
        Self {
            id: row.id,
            site: row.site,
            previous: row.previous,
            url: row.url.into(),
            purpose: Purpose::from_code(row.purpose).unwrap_or(Purpose::Page),
            started_at: Time(row.started_at),
            ended_at: row.ended_at.map(Time),
            status: row.status.map(|status| status as u16),
            outcome: row.outcome.and_then(Outcome::from_code),
            bytes: row.bytes as u32,
            retry_after: row.retry_after.map(duration),
            worker: row.worker.into(),
            robots: row.robots,
            policy: row.policy,
            forced: row.forced,
        }
    }
}

batch_row!(#[derive(Default, Queryable)] PaceRow for paces key "site"
    updates [last_request, last_end, retry_at, doublings, reply_time, day_end, requests, first_reads, refusals, errors, recent] {
    site: i64,
    last_request: Option<i64>,
    last_end: i64,
    retry_at: i64,
    doublings: i16,
    reply_time: i64,
    day_end: i64,
    requests: i32,
    first_reads: i32,
    refusals: i16,
    errors: i64,
    recent: i16,
});

impl From<&Turn> for PaceRow {
    fn from(
        Turn {
            request,
            withdrawn,
            pace,
            standing,
            ..
        }: &Turn,
    ) -> Self {
        Self {
            site: request.site,
            last_request: if *withdrawn {
                request.previous
            } else {
                Some(request.id)
            },
            last_end: pace.last_end.0,
            retry_at: pace.retry_at.0,
            doublings: pace.doublings.into(),
            reply_time: micros(pace.reply_time),
            day_end: pace.day_end.0,
            requests: pace.requests as i32,
            first_reads: pace.first_reads as i32,
            refusals: standing.refusals.into(),
            errors: standing.errors as i64,
            recent: standing.recent.into(),
        }
    }
}

impl PaceRow {
    pub fn pace(&self) -> Pace {
        Pace {
            last_end: Time(self.last_end),
            retry_at: Time(self.retry_at),
            doublings: self.doublings as u8,
            reply_time: duration(self.reply_time),
            day_end: Time(self.day_end),
            requests: self.requests as u32,
            first_reads: self.first_reads as u32,
        }
    }
}

pub(super) fn micros(duration: Duration) -> i64 {
    (Time::ZERO + duration).0
}

pub(super) fn duration(micros: i64) -> Duration {
    Time(micros) - Time::ZERO
}

impl Store {
    pub fn write_turns(&mut self, turns: &[Turn]) -> Result<()> {
        let mut rows = Vec::with_capacity(turns.len());
        for Turn {
            request, withdrawn, ..
        } in latest(turns.iter(), |turn| turn.request.id)
        {
            if *withdrawn {
                run!(self, diesel::delete(requests::table.find(request.id)))?;
            } else {
                rows.push(NewRequest::from(request));
            }
        }
        self.insert_all(&rows)?;
        let paces: Vec<_> = latest(turns.iter(), |turn| turn.request.site)
            .into_iter()
            .map(PaceRow::from)
            .collect();
        self.insert_all(&paces)?;
        for Turn {
            request, standing, ..
        } in turns.iter().filter(|turn| turn.suspended)
        {
            let ladder = (
                sites::suspensions.eq(i16::from(standing.suspensions)),
                sites::suspended_until.eq(standing.until.0),
                sites::cause.eq(standing.cause.map(|cause| cause as i16)),
            );
            run!(
                self,
                diesel::update(sites::table.find(request.site)).set(ladder)
            )?;
            self.note_staleness(request.site, request.started_at)?;
        }
        Ok(())
    }

    pub fn request(&mut self, id: i64) -> Result<Option<Request>> {
        let row: Option<StoredRequest> = find!(self, requests::table.find(id))?;
        Ok(row.map(Request::from))
    }

    /// Up to `most` requests with an id above `after`, oldest first.
    pub fn requests_after(
        &mut self,
        after: i64,
        site: Option<SiteId>,
        most: i64,
    ) -> Result<Vec<Request>> {
        let later = requests::table
            .filter(requests::id.gt(after))
            .order(requests::id)
            .limit(most);
        let rows: Vec<StoredRequest> = match site {
            Some(site) => load!(self, later.filter(requests::site.eq(site)))?,
            None => load!(self, later)?,
        };
        Ok(rows.into_iter().map(Request::from).collect())
    }

    pub fn last_request(&mut self, site: SiteId) -> Result<Option<i64>> {
        let id: Option<Option<i64>> =
            find!(self, paces::table.find(site).select(paces::last_request))?;
        Ok(id.flatten())
    }

    /// Up to `most` of one site's requests, from the one with id `from` backwards.
    pub fn requests_back(&mut self, from: i64, most: i64) -> Result<Vec<Request>> {
        let chain = "WITH RECURSIVE chain (id, step) AS (
                SELECT CAST($1 AS BIGINT), CAST(1 AS BIGINT) UNION ALL
                SELECT requests.previous, step + 1 FROM chain JOIN requests ON requests.id = chain.id WHERE step < $2)
            SELECT requests.* FROM chain JOIN requests ON requests.id = chain.id ORDER BY step";
        let rows: Vec<StoredRequest> = load!(
            self,
            diesel::sql_query(chain)
                .bind::<BigInt, _>(from)
                .bind::<BigInt, _>(most)
        )?;
        Ok(rows.into_iter().map(Request::from).collect())
    }

    /// Calls `each` with every request to a site, latest first.
    pub(super) fn walk_requests(
        &mut self,
        site: SiteId,
        mut each: impl FnMut(&mut Self, &Request) -> Result<()>,
    ) -> Result<()> {
        let mut next = self.last_request(site)?;
        while let Some(from) = next {
            let requests = self.requests_back(from, 5000)?;
            requests
                .iter()
                .try_for_each(|request| each(self, request))?;
            next = requests.last().and_then(|request| request.previous);
        }
        Ok(())
    }
}
