//! Products, vehicles and events from a page or a JSON reply. `docs/facts.md` is the manual.
//!
//! The cheapest source is asked first, and a DOM is built only for what is still missing.

mod availability;
mod css;
mod currency;
mod dom;
mod event;
mod graph;
mod json_ld;
mod loose_json;
mod main_thing;
mod markup;
mod merge;
mod offers;
mod open_graph;
mod page;
mod price;
mod product;
mod rules;
mod shown;
#[cfg(test)]
mod tests;
mod things;
mod tidy;
mod vehicle;

pub use page::from_html;
pub use rules::{JsonItems, from_json_value};
pub use tidy::tidy;
#[cfg(fuzzing)]
pub use {loose_json::first as first_json, price::Price};

use super::Wanted;
use super::fact::Fact;
use super::html::entities::decode_attribute;
use crate::policy::rules::Hints;
use chrono::NaiveDate;
use url::Url;

/// The most facts that one page or reply gives.
pub const MAX_FACTS: usize = 1_000;

/// The most bytes of one value that are looked at: enough for the longest address.
const MAX_VALUE: usize = 2_100;

/// What the streaming pass over an HTML page found. Entities are not decoded.
#[derive(Clone, Copy)]
pub struct Page<'a> {
    pub url: &'a Url,
    /// What relative addresses resolve against.
    pub base: &'a Url,
    pub html: &'a str,
    /// The text of each `<script type="application/ld+json">`.
    pub json_ld: &'a [&'a str],
    /// Each `<meta>`'s `name` or `property`, and its `content`.
    pub metas: &'a [(&'a str, &'a str)],
    /// An `itemscope` or `typeof` attribute may be there.
    pub has_markup: bool,
    /// A button, or a form that sends more than a search.
    pub has_control: bool,
    /// The page from its first `<h1>` on.
    pub from_heading: &'a str,
}

impl<'a> Page<'a> {
    fn meta(&self, name: &str) -> Option<&'a str> {
        let (_, content) = self
            .metas
            .iter()
            .find(|(own, _)| own.eq_ignore_ascii_case(name))?;
        Some(content)
    }
}

/// What a fact's fields are read against.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    /// For relative addresses.
    pub base: &'a Url,
    pub hints: &'a Hints,
    /// For dates written without a year.
    pub today: NaiveDate,
}

impl<'a> Setting<'a> {
    fn new(base: &'a Url, wanted: Wanted<'a>) -> Self {
        Setting {
            base,
            hints: wanted.hints,
            today: wanted.today,
        }
    }

    /// A web address: no `javascript:` link reaches an operator's pages.
    fn resolve(self, written: &str) -> Option<Url> {
        let written = decode_attribute(written.trim());
        let url = self.base.join(&written).ok()?;
        (!matches!(&*written, "" | "#") && matches!(url.scheme(), "http" | "https")).then_some(url)
    }

    fn is_on_site(self, written: &str) -> bool {
        self.resolve(written)
            .is_some_and(|url| site(&url) == site(self.base))
    }
}

fn site(url: &Url) -> Option<&str> {
    url.host_str().map(|host| host.trim_start_matches("www."))
}

/// The facts of a JSON reply, and why any were left unread.
pub fn from_json(text: &str, url: &Url, wanted: Wanted) -> (Vec<Fact>, Option<String>) {
    let setting = Setting::new(url, wanted);
    let rules: Vec<_> = wanted
        .hints
        .rules()
        .filter(|(_, rule)| rule.reads_json())
        .collect();
    if rules.is_empty() && !(text.contains("\"@type\"") && json_ld::is_promising(text)) {
        return (Vec::new(), None);
    }
    let replies = match loose_json::all(text.trim_start_matches('\u{feff}')) {
        Ok(replies) => replies,
        Err(excess) => return (Vec::new(), Some(excess.to_string())),
    };
    let ruled = rules
        .iter()
        .flat_map(|&(kind, rule)| rules::on_json(rule, kind, &replies, setting));
    let mut found: Vec<_> = ruled.map(things::Found::from).collect();
    let mut graph = graph::Graph::default();
    if found.is_empty() {
        replies
            .iter()
            .for_each(|reply| json_ld::add(&mut graph, reply, None));
        graph.link();
        found = things::facts(&graph, setting);
    }
    let problem = things::problem(&graph, &found);
    (
        tidy::finish_all(merge::duplicates(found), wanted.hints),
        problem,
    )
}
