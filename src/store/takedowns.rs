//! URLs that must not be kept, known only by a keyed hash.

use super::schema::{crawl, takedowns};
use super::{Result, Store};
use crate::policy::SiteName;
use diesel::prelude::*;
use siphasher::sip::SipHasher24;
use std::collections::HashSet;
use url::{Position, Url};

/// Made with the database, and never exported.
#[derive(Clone, Copy, Debug, Default)]
pub struct HashKey([u8; 16]);

impl HashKey {
    pub(super) fn from_bytes(bytes: &[u8]) -> Self {
        Self(bytes.try_into().unwrap_or_default())
    }

    /// The same for each scheme, port and `www.` of a URL in normal form.
    pub fn hash(&self, url: &Url) -> i64 {
        let name = [
            SiteName::of(url).as_str(),
            &url[Position::BeforePath..Position::AfterQuery],
        ]
        .concat();
        SipHasher24::new_with_key(&self.0).hash(name.as_bytes()) as i64
    }

    /// What the ledger holds in place of the URL.
    pub fn hide(&self, url: &Url) -> String {
        format!("hidden:{:016x}", self.hash(url))
    }
}

/// One site's.
#[derive(Debug, Default)]
pub struct Takedowns {
    pub key: HashKey,
    hashes: HashSet<i64>,
}

impl Takedowns {
    pub fn covers(&self, url: &str) -> bool {
        !self.hashes.is_empty()
            && Url::parse(url).is_ok_and(|url| self.hashes.contains(&self.key.hash(&url)))
    }
}

impl Store {
    pub fn hash_key(&self) -> HashKey {
        self.hash_key
    }

    pub(super) fn make_hash_key(&mut self) -> Result<HashKey> {
        let key = ring::rand::generate::<[u8; 16]>(&ring::rand::SystemRandom::new());
        let key = key
            .map_err(|_| std::io::Error::other("the system gave no random bytes"))?
            .expose();
        let counters = (
            crawl::policy.eq(0),
            crawl::discovered.eq(0),
            crawl::last_change.eq(0),
            crawl::expired_change.eq(0),
        );
        run!(
            self,
            diesel::insert_into(crawl::table)
                .values((crawl::id.eq(1), crawl::hash_key.eq(&key[..]), counters))
                .on_conflict_do_nothing()
        )?;
        // Another process may have been first.
        let stored: Vec<u8> =
            find!(self, crawl::table.select(crawl::hash_key))?.unwrap_or_default();
        Ok(HashKey::from_bytes(&stored))
    }

    pub(super) fn is_taken_down(&mut self, url: &str) -> Result<bool> {
        let Ok(url) = Url::parse(url) else {
            return Ok(false);
        };
        let record = (SiteName::of(&url).id(), self.hash_key.hash(&url));
        Ok(count!(self, takedowns::table.find(record))? > 0)
    }

    pub fn takedowns(&mut self, site: &SiteName) -> Result<Takedowns> {
        // Most crawls have none, and one look then serves all the sites of a transaction.
        if self.has_takedowns == Some(None) {
            let any: Option<i64> = find!(self, takedowns::table.limit(1).select(takedowns::hash))?;
            self.has_takedowns = Some(Some(any.is_some()));
        }
        if self.has_takedowns == Some(Some(false)) {
            return Ok(Takedowns {
                key: self.hash_key,
                ..Takedowns::default()
            });
        }
        let hashes: Vec<i64> = load!(
            self,
            takedowns::table
                .filter(takedowns::site.eq(site.id()))
                .select(takedowns::hash)
        )?;
        Ok(Takedowns {
            key: self.hash_key,
            hashes: hashes.into_iter().collect(),
        })
    }
}
