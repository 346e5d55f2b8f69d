//! URLs that must not be kept, known only by a keyed hash.

use super::schema::{crawl, takedowns};
use super::{Result, Store};
use crate::conduct::page::Page;
use crate::conduct::scope;
use crate::policy::SiteName;
use diesel::prelude::*;
use siphasher::sip::SipHasher24;
use std::borrow::Cow;
use std::collections::HashSet;
use url::Url;

/// A takedown's own parameters are looked for among this many of a URL's.
const MOST_PARAMETERS: usize = 16;

/// Made with the database, and never exported.
#[derive(Clone, Copy, Debug, Default)]
pub struct HashKey([u8; 16]);

impl HashKey {
    pub(super) fn from_bytes(bytes: &[u8]) -> Self {
        Self(bytes.try_into().unwrap_or_default())
    }

    /// The same for each scheme, port and `www.` of a URL in normal form.
    pub fn hash(&self, url: &Url) -> i64 {
        self.hash_with(url, url.query())
    }

    fn hash_with(&self, url: &Url, query: Option<&str>) -> i64 {
        let (site, mark) = (SiteName::of(url), query.map_or("", |_| "?"));
        let name = [site.as_str(), url.path(), mark, query.unwrap_or_default()].concat();
        SipHasher24::new_with_key(&self.0).hash(name.as_bytes()) as i64
    }

    /// The hashes of the takedowns that would cover a URL: its own, and those of it with fewer parameters.
    fn covering(&self, url: &Url) -> Vec<i64> {
        let mut queries = vec![url.query()];
        if let Some(query) = url.query() {
            let first_ones = query.match_indices('&').map(|(end, _)| &query[..end]);
            let each = first_ones.zip(query.split('&').skip(1));
            let fewer = each.take(MOST_PARAMETERS).flat_map(<[_; 2]>::from);
            queries.extend(fewer.map(Some));
            queries.extend((!scope::is_chosen_by_query(url)).then_some(None));
        }
        let hashes = queries.into_iter().map(|query| self.hash_with(url, query));
        hashes.collect()
    }

    /// What the ledger holds in place of the URL.
    pub fn hide(&self, url: &Url) -> String {
        format!("hidden:{:016x}", self.hash(url))
    }
}

/// Those of one site, or of a few.
#[derive(Debug, Default)]
pub struct Takedowns {
    pub key: HashKey,
    hashes: HashSet<i64>,
}

impl Takedowns {
    pub fn covers(&self, url: &str) -> bool {
        let is_covered = |url| {
            let hashes = self.key.covering(&url);
            hashes.iter().any(|hash| self.hashes.contains(hash))
        };
        !self.hashes.is_empty() && Url::parse(url).is_ok_and(is_covered)
    }

    pub fn extend(&mut self, more: Self) {
        self.hashes.extend(more.hashes);
    }

    /// A page that still redirects to a URL that was taken down must not bring that back in its note.
    pub(super) fn sift<'a>(&self, page: &'a Page) -> Cow<'a, Page> {
        match &page.note {
            Some(target) if self.covers(target) => Cow::Owned(Page {
                note: None,
                ..page.clone()
            }),
            _ => Cow::Borrowed(page),
        }
    }
}

/// Whether any site has a takedown. Most crawls have none, and one look then serves a whole transaction.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum AnyTakedown {
    /// Also outside a transaction, where no look would stay true.
    Maybe,
    NotLookedFor,
    No,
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

    /// Records a takedown, and gives it.
    pub(super) fn forbid(&mut self, url: &Url) -> Result<Takedowns> {
        let (site, hash) = (SiteName::of(url).id(), self.hash_key.hash(url));
        let record = (takedowns::site.eq(site), takedowns::hash.eq(hash));
        let insert = diesel::insert_into(takedowns::table).values(record);
        run!(self, insert.on_conflict_do_nothing())?;
        self.any_takedown = AnyTakedown::Maybe;
        Ok(Takedowns {
            key: self.hash_key,
            hashes: [hash].into(),
        })
    }

    fn has_no_takedowns(&mut self) -> Result<bool> {
        if self.any_takedown == AnyTakedown::NotLookedFor {
            let any: Option<i64> = find!(self, takedowns::table.limit(1).select(takedowns::hash))?;
            self.any_takedown = any.map_or(AnyTakedown::No, |_| AnyTakedown::Maybe);
        }
        Ok(self.any_takedown == AnyTakedown::No)
    }

    /// For a URL of any site.
    pub(super) fn is_taken_down(&mut self, url: &str) -> Result<bool> {
        if !self.has_no_takedowns()?
            && let Ok(url) = Url::parse(url)
        {
            let site = SiteName::of(&url).id();
            for hash in self.hash_key.covering(&url) {
                if count!(self, takedowns::table.find((site, hash)))? > 0 {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    pub fn takedowns(&mut self, site: &SiteName) -> Result<Takedowns> {
        let hashes: Vec<i64> = if self.has_no_takedowns()? {
            Vec::new()
        } else {
            let of_site = takedowns::table.filter(takedowns::site.eq(site.id()));
            load!(self, of_site.select(takedowns::hash))?
        };
        Ok(Takedowns {
            key: self.hash_key,
            hashes: hashes.into_iter().collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_takedown_covers_added_parameters_and_no_other_value() {
        let covers = |taken: &str, other: &str| {
            let (key, url) = (HashKey::default(), format!("http://a.example{taken}"));
            let hashes = [key.hash(&url.parse().unwrap())].into();
            Takedowns { key, hashes }.covers(&format!("https://www.a.example{other}"))
        };
        for (taken, other) in [
            ("/ad", "/ad?from=home&size=2"),
            ("/ad?id=7", "/ad?from=home&id=7"),
            ("/ad.php?id=7&shop=1", "/ad.php?id=7&shop=1&print"),
            ("/?p=7", "/?p=7&reply=2"),
        ] {
            assert!(covers(taken, other) && !covers(other, taken), "{other}");
        }
        for (taken, other) in [
            ("/ad", "/ad/2"),
            ("/ad?id=7", "/ad?id=77"),
            ("/", "/?p=7"),
            ("/index.php", "/index.php?p=7"),
        ] {
            assert!(!covers(taken, other), "{other}");
        }
    }
}
