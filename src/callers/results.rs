//! Which of a results page's links are listings. A listing's URL is stored, so it must not carry the search along.

use crate::conduct::normal_form::normalise;
use crate::conduct::page::Purpose;
use crate::conduct::scope;
use crate::policy::{Site, SiteName};
use percent_encoding::percent_decode_str;
use std::collections::HashSet;
use url::Url;

pub struct Results<'a> {
    pub settings: &'a Site,
    /// The results page's own.
    pub url: &'a Url,
    pub values: &'a [(String, String)],
}

impl Results<'_> {
    /// The URLs of the page's facts, or failing those its links, if `include` tells listings from the rest.
    pub fn listings(&self, of_facts: Vec<Url>, links: Vec<Url>, limit: usize) -> Vec<Url> {
        let first = |urls: Vec<Url>| {
            let mut taken = HashSet::new();
            let listings = urls.into_iter().filter_map(|url| self.listing(url));
            let listings = listings.filter(|url| taken.insert(url.clone()));
            listings.take(limit).collect::<Vec<_>>()
        };
        match first(of_facts) {
            none if none.is_empty() && !self.settings.include.is_empty() => first(links),
            listings => listings,
        }
    }

    fn listing(&self, link: Url) -> Option<Url> {
        let mut url = normalise(link);
        let pairs = url.query().unwrap_or_default().split('&');
        let (echoes, rest): (Vec<_>, Vec<_>) = pairs.partition(|pair| self.is_echoed_by(pair));
        // Another page or order of the same results.
        if url.path() == self.url.path() && (!echoes.is_empty() || self.is_in_path()) {
            return None;
        }
        let query = rest.join("&");
        url.set_query(Some(&*query).filter(|query| !query.is_empty()));
        let is_listing = url != *self.url
            && SiteName::of(self.url).has(&url)
            && scope::check(self.settings, &url, Purpose::Caller, false).is_ok();
        is_listing.then_some(url)
    }

    fn terms(&self) -> impl Iterator<Item = String> {
        let terms = self.values.iter().map(|(_, value)| words(value));
        terms.filter(|term| !term.trim().is_empty())
    }

    fn is_in_path(&self) -> bool {
        let path = words(self.url.path());
        self.terms().any(|term| path.contains(&term))
    }

    fn is_echoed_by(&self, pair: &str) -> bool {
        let (key, value) = pair.split_once('=').unwrap_or(("", pair));
        let value = words(value);
        let is_our_key = self.url.query_pairs().any(|(ours, _)| ours == key);
        // A bare number under another key is more likely the listing's id than the year or price asked for.
        let is_id = !is_our_key && value.trim().bytes().all(|byte| byte.is_ascii_digit());
        // A listing's own id may hold a word that was searched for.
        let may_hold_more =
            is_our_key || ["/", "%2F", "%3D"].iter().any(|sign| pair.contains(sign));
        !is_id
            && self
                .terms()
                .any(|term| value == term || (may_hold_more && value.contains(&term)))
    }
}

/// In lower case, with a space round each word. A link back to the results holds their URL escaped once more.
fn words(text: &str) -> String {
    let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let text = decode(&decode(text)).to_lowercase();
    let words = text.split(|letter: char| !letter.is_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    format!(" {} ", words.join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listings(include: &[&str], of_facts: &[&str], links: &[&str]) -> Vec<String> {
        let url = Url::parse("http://a.example/find?q=Red%20Golf&year=2019").unwrap();
        let urls = |paths: &[&str]| paths.iter().map(|path| url.join(path).unwrap()).collect();
        let results = Results {
            settings: &Site {
                include: include.iter().map(|&pattern| pattern.into()).collect(),
                ..Site::default()
            },
            url: &url,
            values: &[
                ("q".into(), "Red Golf".into()),
                ("year".into(), "2019".into()),
            ],
        };
        let listings = results.listings(urls(of_facts), urls(links), 3);
        let path = |url: &Url| url[url::Position::BeforePath..].to_owned();
        listings.iter().map(path).collect()
    }

    #[test]
    fn facts_name_the_listings_and_otherwise_include_does() {
        let links = [
            "/about",
            "/ad/1",
            "//b.example/ad/2",
            "/ad/1#photos",
            "/ad/login",
            "/ad/3",
            "/ad/4",
            "/ad/5",
        ];
        assert_eq!(
            listings(&["/ad/*"], &[""], &links),
            ["/ad/1", "/ad/3", "/ad/4"]
        );
        assert_eq!(listings(&["/ad/*"], &["/ad/9"], &links), ["/ad/9"]);
        assert_eq!(listings(&[], &[], &links), [""; 0]);
    }

    #[test]
    fn a_listings_id_may_hold_what_was_searched_for() {
        let links = ["/ad?id=red-golf-1", "/ad?id=red-golf-2"];
        assert_eq!(listings(&["/"], &[], &links), links);
    }

    #[test]
    fn a_listings_url_loses_what_was_searched_for() {
        let links = [
            "/find?q=red+golf&page=2",
            "/ad/1?kw=red+golf&year=2019&rank=1",
            "/ad/2?back=%2Ffind%3Fq%3DRed%2520Golf",
            "/find?id=2019",
        ];
        assert_eq!(
            listings(&["/"], &[], &links),
            ["/ad/1?rank=1", "/ad/2", "/find?id=2019"]
        );
    }
}
