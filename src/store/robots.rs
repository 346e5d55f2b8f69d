//! Each origin's robots.txt, and the dated copies of it and of sites' terms.

use super::schema::{bodies, evidence, origins, pages};
use super::{Notice, Result, Store};
use crate::conduct::Time;
use crate::conduct::normal_form;
use crate::conduct::origin::{ABSENT, Origin};
use crate::conduct::outcome::Outcome;
use crate::conduct::page::Bar;
use crate::conduct::robots::Robots;
use crate::policy::{Policy, SiteId, SiteName, digest};
use diesel::prelude::*;
use std::sync::Arc;
use url::Url;

batch_row!(#[derive(Queryable)] OriginRow for origins key "site, base" updates [robots, read_at, failure, retry_at] {
    site: i64,
    base: String,
    robots: Option<i64>,
    read_at: i64,
    failure: Option<i16>,
    retry_at: i64,
});

impl OriginRow {
    pub fn origin(self, robots: Option<Arc<Robots>>) -> Origin {
        Origin {
            base: self.base,
            robots: self.robots.zip(robots),
            read_at: Time(self.read_at),
            failure: self.failure.and_then(Outcome::from_code),
            retry_at: Time(self.retry_at),
        }
    }
}

batch_row!(Body<'a> for bodies key "version" updates [] {
    version: i64,
    body: &'a [u8],
});

batch_row!(Evidence<'a> for evidence key "site, url, version" updates [last_seen] {
    site: i64,
    url: &'a str,
    version: i64,
    first_seen: i64,
    last_seen: i64,
});

impl Store {
    /// A version of a robots.txt or of terms, as it was served.
    pub fn body(&mut self, version: i64) -> Result<Option<Vec<u8>>> {
        Ok(find!(
            self,
            bodies::table.find(version).select(bodies::body)
        )?)
    }

    fn parsed(&mut self, version: i64, policy: &Policy) -> Result<Option<Arc<Robots>>> {
        if let Some(robots) = self.robots.get(version, policy) {
            return Ok(Some(robots));
        }
        let body = if version == ABSENT {
            Some(Vec::new())
        } else {
            self.body(version)?
        };
        Ok(body.map(|body| self.robots.parse(version, &body, policy)))
    }

    pub(super) fn origins(&mut self, site: SiteId, policy: &Policy) -> Result<Vec<Origin>> {
        let rows: Vec<OriginRow> = load!(self, origins::table.filter(origins::site.eq(site)))?;
        let origin = |row: OriginRow| {
            let robots = row
                .robots
                .map(|version| self.parsed(version, policy))
                .transpose()?
                .flatten();
            Ok(row.origin(robots))
        };
        rows.into_iter().map(origin).collect()
    }

    /// Records a try at an origin's robots.txt. A failed one leaves the last copy in place.
    pub(super) fn write_origin(
        &mut self,
        site: &SiteName,
        origin: &Origin,
        body: &[u8],
        now: Time,
    ) -> Result<()> {
        let id = site.id();
        let before: Option<OriginRow> = find!(self, origins::table.find((id, &origin.base)))?;
        let (old_version, old_read_at) = before
            .as_ref()
            .map_or((None, 0), |row| (row.robots, row.read_at));
        let copy = origin.robots.as_ref().filter(|_| origin.failure.is_none());
        self.insert_all(&[OriginRow {
            site: id,
            base: origin.base.clone(),
            robots: copy.map(|(version, _)| *version).or(old_version),
            read_at: if copy.is_some() {
                origin.read_at.0
            } else {
                old_read_at
            },
            failure: origin.failure.map(|outcome| outcome as i16),
            retry_at: origin.retry_at.0,
        }])?;
        let Some((version, robots)) = copy else {
            return Ok(());
        };
        if *version != ABSENT {
            self.keep_evidence(id, &origin.robots_url(), body, now)?;
        }
        if old_version.is_some_and(|old| old != *version) {
            self.lift_bars(id, &[Bar::Robots, Bar::RobotsUnreadable], now)?;
            self.erase_forbidden(site, &origin.base, robots, now)
        } else if before.is_some_and(|row| row.failure.is_some()) {
            self.lift_bars(id, &[Bar::RobotsUnreadable], now)
        } else {
            Ok(())
        }
    }

    /// A new Disallow erases what was kept of a page, whether or not the page is due.
    fn erase_forbidden(
        &mut self,
        site: &SiteName,
        base: &str,
        robots: &Robots,
        now: Time,
    ) -> Result<()> {
        let forbids = |url: &Url| {
            normal_form::origin(url) == base && (robots.forbids_search() || !robots.allows(url))
        };
        let mut after = i64::MIN;
        loop {
            let live = pages::table.filter(
                pages::site
                    .eq(site.id())
                    .and(pages::key.gt(after))
                    .and(pages::checked_at.is_not_null()),
            );
            let some: Vec<(i64, String)> = load!(
                self,
                live.order(pages::key)
                    .limit(5000)
                    .select((pages::key, pages::url))
            )?;
            let Some((last, _)) = some.last() else {
                return Ok(());
            };
            after = *last;
            for (key, url) in some
                .iter()
                .filter(|(_, url)| Url::parse(url).is_ok_and(|url| forbids(&url)))
            {
                self.erase_page(site.id(), *key, Some(url), now)?;
            }
        }
    }

    pub(super) fn write_terms(
        &mut self,
        site: &SiteName,
        url: &str,
        text: &str,
        now: Time,
    ) -> Result<()> {
        let copies =
            evidence::table.filter(evidence::site.eq(site.id()).and(evidence::url.eq(url)));
        let latest: Option<i64> = find!(
            self,
            copies
                .order(evidence::last_seen.desc())
                .limit(1)
                .select(evidence::version)
        )?;
        if latest.is_some_and(|version| version != digest(text.as_bytes())) {
            self.notices.push(Notice::TermsChanged {
                site: site.clone(),
                url: url.into(),
            });
        }
        self.keep_evidence(site.id(), url, text.as_bytes(), now)
    }

    fn keep_evidence(&mut self, site: SiteId, url: &str, body: &[u8], now: Time) -> Result<()> {
        let version = digest(body);
        self.insert_all(&[Body { version, body }])?;
        self.insert_all(&[Evidence {
            site,
            url,
            version,
            first_seen: now.0,
            last_seen: now.0,
        }])
        .map(drop)
    }
}
