//! The record of what was done: requests, their totals, evidence and decisions.

use super::Wanted;
use crate::conduct::{DAY, Time};
use crate::store::decisions::Record;
use crate::store::ledger::{Request, StoredRequest, first_id_at};
use crate::store::schema::{bodies, decisions, evidence, request_totals, requests, sites};
use crate::store::{Result, Store};
use diesel::prelude::*;

#[derive(Debug)]
pub struct RequestRow {
    pub site: String,
    pub request: Request,
}

#[derive(Debug, Queryable)]
pub struct TotalRow {
    pub site: String,
    #[diesel(deserialize_as = i64)]
    pub day: Time,
    pub requests: i64,
    pub bytes: i64,
}

#[derive(Debug)]
pub struct EvidenceRow {
    pub site: String,
    pub url: String,
    pub version: i64,
    pub first_seen: Time,
    pub last_seen: Time,
    pub body: Vec<u8>,
}

impl Store {
    pub fn each_request(
        &mut self,
        wanted: &Wanted,
        mut each: impl FnMut(RequestRow) -> Result<()>,
    ) -> Result<()> {
        let first = first_id_at(wanted.earliest_within(wanted.keep.ledger));
        let query = requests::table
            .left_join(sites::table.on(sites::id.eq(requests::site)))
            .filter(requests::id.ge(first))
            .filter(wanted.site_filter("requests"))
            .order(requests::id)
            .select((requests::all_columns, sites::name.nullable()));
        let mut named = |(request, site): (StoredRequest, Option<String>)| {
            each(RequestRow {
                site: site.unwrap_or_default(),
                request: request.into(),
            })
        };
        stream!(self, query, named)
    }

    pub fn each_total(
        &mut self,
        wanted: &Wanted,
        mut each: impl FnMut(TotalRow) -> Result<()>,
    ) -> Result<()> {
        use request_totals::{bytes, day, requests, site};
        let query = request_totals::table
            .inner_join(sites::table.on(sites::id.eq(site)))
            .filter(day.gt((wanted.since - DAY).0))
            .filter(wanted.site_filter("request_totals"))
            .order((day, sites::name))
            .select((sites::name, day, requests, bytes));
        stream!(self, query, each)
    }

    pub fn each_evidence(
        &mut self,
        wanted: &Wanted,
        mut each: impl FnMut(EvidenceRow) -> Result<()>,
    ) -> Result<()> {
        use evidence::{first_seen, last_seen, site, url, version};
        let query = evidence::table
            .inner_join(sites::table.on(sites::id.eq(site)))
            .inner_join(bodies::table.on(bodies::version.eq(version)))
            .filter(last_seen.ge(wanted.since.0))
            .filter(wanted.site_filter("evidence"))
            .order((first_seen, url))
            .select((
                sites::name,
                url,
                version,
                first_seen,
                last_seen,
                bodies::body,
            ));
        let mut dated = |row: (String, String, i64, i64, i64, Vec<u8>)| {
            each(EvidenceRow {
                site: row.0,
                url: row.1,
                version: row.2,
                first_seen: Time(row.3),
                last_seen: Time(row.4),
                body: row.5,
            })
        };
        stream!(self, query, dated)
    }

    /// A site's decisions include the opt-outs and opt-ins of the domains above it.
    pub fn each_decision(
        &mut self,
        wanted: &Wanted,
        mut each: impl FnMut(Record) -> Result<()>,
    ) -> Result<()> {
        use decisions::dsl::{action, at, detail, id, reason, site, who};
        let query = decisions::table
            .filter(at.ge(wanted.since.0))
            .order(id)
            .select((at, action, site, detail, who, reason));
        let mut narrowed = |record: Record| {
            let concerns = wanted.site.is_none_or(|name| {
                let reach = if record.action.starts_with("opt-") {
                    usize::MAX
                } else {
                    1
                };
                name.and_parents()
                    .take(reach)
                    .any(|name| name == record.site)
            });
            if concerns { each(record) } else { Ok(()) }
        };
        stream!(self, query, narrowed)
    }
}
