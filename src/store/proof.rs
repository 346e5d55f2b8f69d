//! Read-only queries for the audit and the public site.

use super::ledger::SLOTS;
use super::schema::{evidence, policies, request_totals, requests, sites};
use super::sites::SiteRow;
use super::{Result, Store};
use crate::conduct::site::Listing;
use crate::conduct::{DAY, Time};
use crate::policy::SiteId;
use diesel::prelude::*;

/// When one version of a file was served.
#[derive(Debug, Queryable)]
pub struct Seen {
    pub version: i64,
    #[diesel(deserialize_as = i64)]
    pub first_seen: Time,
    #[diesel(deserialize_as = i64)]
    pub last_seen: Time,
}

impl Store {
    pub fn copies_seen(&mut self, site: SiteId, url: &str) -> Result<Vec<Seen>> {
        let copies = evidence::table.filter(evidence::site.eq(site).and(evidence::url.eq(url)));
        Ok(load!(
            self,
            copies.select((evidence::version, evidence::first_seen, evidence::last_seen))
        )?)
    }

    /// A site's requests before this time may have expired. Zero if none has.
    pub fn ledger_expired_before(&mut self, site: SiteId) -> Result<Time> {
        let totals = request_totals::table.filter(request_totals::site.eq(site));
        let last_day: Option<i64> = find!(
            self,
            totals
                .order(request_totals::day.desc())
                .limit(1)
                .select(request_totals::day)
        )?;
        let first: Option<i64> = find!(
            self,
            requests::table
                .order(requests::id)
                .limit(1)
                .select(requests::id)
        )?;
        let first = first.map_or(Time::NEVER, |id| Time(id / SLOTS));
        Ok(last_day.map_or(Time::ZERO, |day| first.min(Time(day) + DAY)))
    }

    /// Each name that the bot has gone by.
    pub fn bot_names(&mut self) -> Result<Vec<String>> {
        let versions: Vec<i64> = load!(self, policies::table.select(policies::version))?;
        let mut names = Vec::new();
        for version in versions {
            let json = self.policy_json(version)?.unwrap_or_default();
            let policy: serde_json::Value = serde_json::from_str(&json).unwrap_or_default();
            names.extend(policy["identity"]["name"].as_str().map(String::from));
        }
        names.sort();
        names.dedup();
        Ok(names)
    }

    /// Up to `most` of the listed sites, by name.
    pub fn listed_sites_after(&mut self, name: &str, most: i64) -> Result<Vec<SiteRow>> {
        let listed = sites::table.filter(
            sites::listing
                .le(Listing::Discovered as i16)
                .and(sites::name.gt(name)),
        );
        Ok(load!(
            self,
            listed
                .order(sites::name)
                .limit(most)
                .select(SiteRow::as_select())
        )?)
    }
}
