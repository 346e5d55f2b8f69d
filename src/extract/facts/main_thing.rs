//! Tells a page's own thing from those that it lists or recommends.

use super::shown::outline::likeness;
use super::things::Found;
use super::{Page, Setting, site};
use crate::extract::fact::Fact;
use crate::policy::rules::Kind;
use url::Url;

/// A name this like one of the page's titles is the page's subject.
const ALIKE: f64 = 0.5;

pub struct Judge<'a> {
    url: &'a Url,
    stated_url: Option<Url>,
}

impl<'a> Judge<'a> {
    pub fn new(page: &Page<'a>, setting: Setting) -> Self {
        Judge {
            url: page.url,
            stated_url: page.meta("og:url").and_then(|url| setting.resolve(url)),
        }
    }

    /// Moves the likeliest fact to the front, with its other variants behind it.
    pub fn put_first(&self, found: &mut [Found], titles: &[&str]) {
        let scores: Vec<f64> = found
            .iter()
            .map(|found| self.score(found, titles))
            .collect();
        // Of equals, `max_by` gives the last.
        let Some(best) = (0..found.len())
            .rev()
            .max_by(|a, b| scores[*a].total_cmp(&scores[*b]))
        else {
            return;
        };
        // With no clear winner, a list or an agenda stays in the page's order.
        if scores[best] < 2.0 * ALIKE
            && (found[best].listed || found[best].fact.kind() == Kind::Event)
        {
            return;
        }
        found[..=best].rotate_right(1);
        let family = found[0].family;
        found[1..].sort_by_key(|other| other.family != family);
    }

    /// Whether the first fact is the page's subject, and not one of a list or of a strip of others.
    pub fn is_subject(&self, found: &[Found], titles: impl FnOnce() -> Vec<&'a str>) -> bool {
        let Some(first) = found.first() else {
            return false;
        };
        let is_alone = || {
            let same_kind = |other: &&Found| other.fact.kind() == first.fact.kind();
            !first.listed
                && found
                    .iter()
                    .filter(same_kind)
                    .all(|other| other.family == first.family)
        };
        match self.is_here(&first.fact) {
            Some(true) => true,
            None if is_alone() => true,
            // A page may be read under another address than the one its markup gives.
            _ if is_alone() && first.fact.kind() == Kind::Vehicle => true,
            _ => {
                let enough = if is_alone() { ALIKE / 2.0 } else { ALIKE };
                first.declared_main || resemblance(&first.fact, &titles()) >= enough
            }
        }
    }

    fn score(&self, found: &Found, titles: &[&str]) -> f64 {
        let points = |holds: bool, points: f64| if holds { points } else { 0.0 };
        let here = self.is_here(&found.fact);
        let (is_named_in_url, is_priced) = match &found.fact {
            Fact::Product(product) => {
                let mut values = self.url.query_pairs().map(|(_, value)| value);
                (
                    values.any(|value| Some(&*value) == product.sku.as_deref()),
                    product.price.is_some(),
                )
            }
            Fact::Vehicle(car) => (false, car.price.is_some()),
            Fact::Event(_) => (false, false),
        };
        let is_exact = self.url.query().is_some() && found.fact.url() == Some(self.url.as_str());
        // Variants are named alike: only the address may choose among them.
        let resemblance = if found.is_first_of_family || here.is_some() && is_exact {
            resemblance(&found.fact, titles)
        } else {
            0.0
        };
        points(here == Some(true), 1.0) - points(here == Some(false), 0.5)
            + points(is_exact || is_named_in_url, 2.5)
            + points(found.declared_main, 2.0)
            - points(found.listed, 0.5)
            + points(is_priced, 0.3)
            + 2.0 * resemblance
    }

    /// Whether the fact's own address, if it has one, is this page's.
    fn is_here(&self, fact: &Fact) -> Option<bool> {
        let own: Url = fact.url()?.parse().ok()?;
        let is_same = |page: &Url| {
            // In `/item?id=7` the query is the address; in `/lamp?colour=red` it only narrows it.
            let conflicts = |(key, value)| {
                page.query_pairs()
                    .any(|pair| pair.0 == key && pair.1 != value)
            };
            site(&own) == site(page)
                && own.path().trim_end_matches('/') == page.path().trim_end_matches('/')
                && !own.query_pairs().take(16).any(conflicts)
        };
        Some(is_same(self.url) || self.stated_url.as_ref().is_some_and(is_same))
    }
}

fn resemblance(fact: &Fact, titles: &[&str]) -> f64 {
    let name = match fact {
        Fact::Product(product) => product.name.as_deref(),
        Fact::Event(event) => event.title.as_deref(),
        Fact::Vehicle(_) => None,
    };
    let scores = titles
        .iter()
        .filter_map(|title| Some(likeness(name?, title)));
    scores.fold(0.0, f64::max)
}
