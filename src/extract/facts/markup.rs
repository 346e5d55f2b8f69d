//! Microdata and RDFa Lite into the graph.

use super::dom::Dom;
use super::graph::{Graph, Value, short_name};
use super::things::kind_of_type;
use crate::extract::fact::Source;
use crate::policy::rules::Kind;
use memchr::memmem;
use select::node::Node;
use std::collections::HashMap;

const MAX_THINGS: usize = 20_000;
const MAX_NAMES: usize = 4;
/// The most properties that an `itemref` brings in.
const MAX_SHARED: usize = 32;

/// The two syntaxes differ only in the names of their attributes.
struct Syntax {
    source: Source,
    scope: &'static str,
    types: &'static str,
    id: &'static str,
    property: &'static str,
}

const SYNTAXES: [Syntax; 2] = [
    Syntax {
        source: Source::Microdata,
        scope: "itemscope",
        types: "itemtype",
        id: "itemid",
        property: "itemprop",
    },
    Syntax {
        source: Source::Rdfa,
        scope: "typeof",
        types: "typeof",
        id: "resource",
        property: "property",
    },
];

/// The kinds that the page's markup may hold, found without parsing it.
pub fn kinds(html: &str) -> Vec<Kind> {
    let kind = |name: &str| match short_name(name).as_str() {
        "offer" => Some(Kind::Product),
        name => kind_of_type(name),
    };
    let mut kinds = Vec::new();
    for attribute in ["itemtype=", "itemType=", "ITEMTYPE=", "typeof="] {
        for at in memmem::find_iter(html.as_bytes(), attribute) {
            let rest = &html[at + attribute.len()..];
            let rest = rest[..rest.floor_char_boundary(200)].trim_start_matches(['"', '\'']);
            let types = rest.split(['"', '\'', '>']).next().unwrap_or_default();
            for kind in types.split_ascii_whitespace().filter_map(kind) {
                if !kinds.contains(&kind) {
                    kinds.push(kind);
                }
            }
        }
    }
    kinds
}

pub fn has_sku(html: &str) -> bool {
    memmem::find(html.as_bytes(), b"rop=\"sku").is_some()
}

pub fn add(graph: &mut Graph, dom: &Dom) {
    for syntax in &SYNTAXES {
        let mut things = vec![None; dom.len()];
        for element in dom
            .elements()
            .filter(|element| element.attr(syntax.scope).is_some())
            .take(MAX_THINGS)
        {
            let types = element
                .attr(syntax.types)
                .unwrap_or_default()
                .split_ascii_whitespace();
            things[element.index()] =
                Some(graph.add_node(syntax.source, element.attr(syntax.id), types));
        }
        if things.iter().any(Option::is_some) {
            Reader {
                dom,
                syntax,
                things,
            }
            .add_properties(graph);
        }
    }
}

struct Reader<'a> {
    dom: &'a Dom,
    syntax: &'a Syntax,
    /// For each element that opens a scope, its node in the graph.
    things: Vec<Option<usize>>,
}

impl<'a> Reader<'a> {
    fn add_properties(&self, graph: &mut Graph) {
        // For each element, the thing that its children describe.
        let mut scopes = vec![None; self.dom.len()];
        let mut ids = HashMap::new();
        for element in self.dom.elements() {
            if graph.is_full() {
                return;
            }
            let owner = element.raw().parent.and_then(|parent| scopes[parent]);
            scopes[element.index()] = self.things[element.index()].or(owner);
            if let Some(owner) = owner {
                // Authors often forget the `itemprop` of an offer that stands inside its product.
                if let Some(thing) = self.things[element.index()]
                    && element.attr(self.syntax.property).is_none()
                    && element
                        .attr(self.syntax.types)
                        .is_some_and(|name| name.ends_with("Offer"))
                {
                    graph.add(owner, "offers", Value::Node(thing));
                }
                self.properties(element)
                    .for_each(|(name, value)| graph.add(owner, name, value));
            }
            if let Some(id) = element.attr("id") {
                ids.entry(id).or_insert(element);
            }
        }
        // Each reference is as costly as a thing, so there may be no more of them than facts.
        let references = self.dom.elements().filter_map(|element| {
            let ids = element
                .attr("itemref")?
                .split_ascii_whitespace()
                .take(MAX_NAMES);
            let thing = self.things[element.index()]?;
            Some(ids.map(move |id| (thing, id)))
        });
        let mut shared = HashMap::new();
        for (thing, id) in references.flatten().take(super::MAX_FACTS) {
            let Some(element) = ids.get(id) else { continue };
            for (name, value) in shared
                .entry(id)
                .or_insert_with(|| self.properties_under(*element))
            {
                graph.add(thing, name, value.clone());
            }
        }
    }

    fn properties_under(&self, root: Node<'a>) -> Vec<(&'a str, Value)> {
        let mut resume = 0;
        let outside_scopes = self
            .dom
            .nodes(self.dom.span(root))
            .take(2_000)
            .filter(|node| {
                let is_outside = node.index() >= resume;
                if is_outside && self.things[node.index()].is_some() {
                    resume = self.dom.span(*node).end;
                }
                is_outside
            });
        outside_scopes
            .flat_map(|node| self.properties(node))
            .take(MAX_SHARED)
            .collect()
    }

    fn properties(&self, element: Node<'a>) -> impl Iterator<Item = (&'a str, Value)> {
        let thing = self.things[element.index()];
        let is_rdfa_link = self.syntax.source == Source::Rdfa && thing.is_some();
        let names = element
            .attr(self.syntax.property)
            .or_else(|| element.attr("rel").filter(|_| is_rdfa_link));
        let names = names
            .unwrap_or_default()
            .split_ascii_whitespace()
            .take(MAX_NAMES);
        let names = names.filter(|name| !matches!(*name, "description" | "image" | "reviewBody"));
        names.map(move |name| {
            (
                name,
                thing.map_or_else(|| self.value(element, &short_name(name)), Value::Node),
            )
        })
    }

    /// Follows what authors mean: `content` counts on any element, and a link's name is its text.
    fn value(&self, element: Node, property: &str) -> Value {
        let is_address = matches!(
            property,
            "url" | "availability" | "eventstatus" | "itemcondition" | "pricetype"
        );
        let attribute = match element.name() {
            Some("time") => "datetime",
            Some("data" | "meter" | "input") => "value",
            Some("img") => "alt",
            Some("link") => "href",
            _ if is_address => "href",
            _ => "resource",
        };
        let mut values = ["content", attribute, "datetime"]
            .into_iter()
            .filter_map(|name| element.attr(name));
        match values.find(|value| !value.trim().is_empty()) {
            Some(value) => Value::Data(value.to_owned()),
            None if property.ends_with("price") => Value::Prose(self.dom.price_text(element)),
            None => Value::Prose(self.dom.text(element)),
        }
    }
}
