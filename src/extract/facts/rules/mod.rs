//! Applies an operator's rule to a page or to JSON.

mod fields;
mod pointer;

use super::dom::Dom;
use super::loose_json;
use super::{MAX_FACTS, Setting, css, tidy};
use crate::extract::fact::{Fact, Source};
use crate::policy::rules::locator::{Locator, Target};
use crate::policy::rules::{Kind, Rule};
use fields::{Item, Text};
use select::node::Node;
use serde_json::Value;
use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;

/// How many of a field's matches are looked at, within one item.
const MAX_MATCHES: usize = 100;

pub struct JsonItems {
    /// How many items the rule found, whether or not each gave a fact. Paging goes by this.
    pub count: usize,
    pub facts: Vec<Fact>,
}

/// The tidy facts that a rule of JSON pointers finds in an API's reply.
pub fn from_json_value(rule: &Rule, kind: Kind, reply: &Value, setting: Setting) -> JsonItems {
    let items = pointer::items(rule, reply);
    let facts = items
        .iter()
        .map(|item| fields::fact(rule, kind, *item, Source::Api, setting));
    JsonItems {
        count: items.len(),
        facts: facts
            .filter_map(|fact| tidy::finish(fact, setting.hints))
            .collect(),
    }
}

/// The facts are clean but may be incomplete, here and in `on_page`.
pub fn on_json(rule: &Rule, kind: Kind, documents: &[Value], setting: Setting) -> Vec<Fact> {
    let items = documents
        .iter()
        .flat_map(|document| pointer::items(rule, document));
    let facts = items.map(|item| fields::fact(rule, kind, item, Source::Rule, setting));
    facts.filter(fields::has_any).take(MAX_FACTS + 1).collect()
}

/// `dom` is called only if the rule needs one.
pub fn on_page<'a>(
    rule: &Rule,
    kind: Kind,
    html: &str,
    dom: impl FnOnce() -> Result<&'a Dom, String>,
    setting: Setting,
) -> Result<Vec<Fact>, String> {
    if rule.reads_json() {
        let holders = match (&rule.json, &rule.json_after) {
            (Some(locator), _) => Matches::new(dom()?).contents(locator),
            (None, Some(_)) => vec![html],
            (None, None) => Vec::new(),
        };
        let starts = holders
            .into_iter()
            .filter_map(|text| match &rule.json_after {
                Some(marker) => text.split_once(marker).map(|(_, after)| after),
                None => Some(text),
            });
        let mut facts = Vec::new();
        for text in starts {
            let document = loose_json::first(text).map_err(|error| error.to_string())?;
            facts.extend(on_json(rule, kind, document.as_slice(), setting));
            if facts.len() > MAX_FACTS {
                break;
            }
        }
        return Ok(facts);
    }
    let matches = Matches::new(dom()?);
    let page = 0..matches.dom.len();
    let spans = match &rule.item {
        Some(item) => Vec::from_iter(
            matches
                .within(item, &page, 10 * MAX_FACTS)
                .map(|node| matches.dom.span(node)),
        ),
        None => vec![page],
    };
    let items = spans.into_iter().map(|span| Element {
        matches: &matches,
        span,
    });
    let facts = items.map(|item| fields::fact(rule, kind, &item, Source::Rule, setting));
    matches
        .dom
        .vouch_for(facts.filter(fields::has_any).take(MAX_FACTS + 1).collect())
}

/// Each selector is run once over the page, however many items ask for it.
struct Matches<'a> {
    dom: &'a Dom,
    found: RefCell<HashMap<String, Vec<usize>>>,
}

impl<'a> Matches<'a> {
    fn new(dom: &'a Dom) -> Self {
        Matches {
            dom,
            found: RefCell::default(),
        }
    }

    fn within(
        &self,
        locator: &Locator,
        span: &Range<usize>,
        limit: usize,
    ) -> impl Iterator<Item = Node<'a>> + use<'a> {
        let indexes: Vec<usize> = match &locator.target {
            Target::Element {
                selector: Some(selector),
                ..
            } => {
                let mut found = self.found.borrow_mut();
                let all = found
                    .entry(locator.to_string())
                    .or_insert_with(|| css::select(self.dom, selector));
                let from = all.partition_point(|index| *index < span.start);
                all[from..]
                    .iter()
                    .copied()
                    .take_while(|index| *index < span.end)
                    .take(limit)
                    .collect()
            }
            _ => vec![span.start],
        };
        let dom = self.dom;
        indexes
            .into_iter()
            .flat_map(|index| dom.nodes(index..index + 1))
    }

    /// The whole text or attribute of each match, such as a script's.
    fn contents(&self, locator: &Locator) -> Vec<&'a str> {
        let content = |node: Node<'a>| match attribute(locator) {
            Some(name) => node.attr(name),
            None => node.first_child()?.as_text(),
        };
        self.within(locator, &(0..self.dom.len()), MAX_FACTS + 1)
            .filter_map(content)
            .collect()
    }
}

fn attribute(locator: &Locator) -> Option<&str> {
    match &locator.target {
        Target::Element { attribute, .. } => attribute.as_deref(),
        Target::Pointer(_) => None,
    }
}

struct Element<'a> {
    matches: &'a Matches<'a>,
    span: Range<usize>,
}

impl Item for Element<'_> {
    fn values(&self, locator: &Locator, field: &str) -> impl Iterator<Item = Text> {
        let dom = self.matches.dom;
        self.matches
            .within(locator, &self.span, MAX_MATCHES)
            .filter_map(move |node| {
                // Where an element keeps its value, if the rule names no attribute.
                let usual = match node.name() {
                    Some("meta") => Some("content"),
                    Some("input" | "data") => Some("value"),
                    Some("link") => Some("href"),
                    Some("time") => Some("datetime"),
                    Some("a") if field.ends_with("url") => Some("href"),
                    _ => None,
                };
                match attribute(locator).or(usual.filter(|name| node.attr(name).is_some())) {
                    Some(name) => node.attr(name).map(Text::data),
                    None if field.starts_with("price") => Some(Text::Prose(dom.price_text(node))),
                    None => Some(Text::Prose(dom.text(node))),
                }
            })
    }

    /// A match is a row of a table, a `dt`, or a line such as `Colour: red`.
    fn pairs(&self, locator: &Locator) -> impl Iterator<Item = (String, String)> {
        let dom = self.matches.dom;
        self.matches
            .within(locator, &self.span, MAX_MATCHES)
            .filter_map(move |row| {
                let first = if row.name() == Some("dt") {
                    Some(row)
                } else {
                    row.first_child()
                };
                let mut cells = std::iter::successors(first, Node::next)
                    .take(8)
                    .filter(|cell| cell.name().is_some());
                if let (Some(name), Some(value)) = (cells.next(), cells.next()) {
                    return Some((dom.text(name), dom.text(value)));
                }
                dom.text(row)
                    .split_once(':')
                    .map(|(name, value)| (name.to_owned(), value.to_owned()))
            })
    }
}
