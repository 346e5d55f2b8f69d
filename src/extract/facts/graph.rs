//! A page's schema.org things in one shape, whichever syntax they were written in.

use super::MAX_VALUE;
use super::price::Price;
use crate::extract::fact::Source;
use crate::extract::html::entities::decode_attribute;
use std::cell::Cell;
use std::collections::HashMap;

/// References let a small page describe a huge tree, so look-ups are rationed by its size.
const STEPS_PER_PROPERTY: usize = 400;
const FREE_STEPS: usize = 5_000_000;
const MAX_PARTS: usize = 100_000;
/// A name is read again for each of its values, so only its end is looked at.
const MAX_NAME: usize = 100;

#[derive(Default)]
pub struct Graph {
    nodes: Vec<Node>,
    properties: usize,
    steps: Cell<usize>,
}

#[derive(Default)]
struct Node {
    source: Source,
    id: Option<String>,
    types: Vec<String>,
    properties: Vec<(String, Value)>,
    /// The name of the property whose value this is.
    role: String,
    parent: Option<usize>,
}

#[derive(Clone)]
pub enum Value {
    /// From JSON or an attribute: meant for machines.
    Data(String),
    /// An element's text: meant for people.
    Prose(String),
    Node(usize),
}

/// `Offer`, `schema:Offer` and `https://schema.org/Offer` are all `offer`.
pub fn short_name(name: &str) -> String {
    let end = &name[name.ceil_char_boundary(name.len().saturating_sub(MAX_NAME))..];
    let end = end.trim().trim_end_matches('/');
    end.rsplit(['/', ':', '#'])
        .next()
        .unwrap_or(end)
        .to_ascii_lowercase()
}

impl Graph {
    pub fn add_node<'a>(
        &mut self,
        source: Source,
        id: Option<&str>,
        types: impl Iterator<Item = &'a str>,
    ) -> usize {
        self.nodes.push(Node {
            source,
            id: id
                .filter(|id| !id.is_empty() && id.len() <= MAX_VALUE)
                .map(str::to_owned),
            types: types.take(8).map(short_name).collect(),
            ..Node::default()
        });
        self.nodes.len() - 1
    }

    pub fn add(&mut self, node: usize, name: &str, mut value: Value) {
        let name = short_name(name);
        match &mut value {
            Value::Data(text) | Value::Prose(text) if text.trim().is_empty() => return,
            Value::Data(text) | Value::Prose(text) => {
                text.truncate(text.floor_char_boundary(MAX_VALUE))
            }
            Value::Node(child) => {
                self.nodes[*child].role.clone_from(&name);
                self.nodes[*child].parent = Some(node);
            }
        }
        self.nodes[node].properties.push((name, value));
        self.properties += 1;
    }

    /// Points references at what they name, and gives each thing the offers that name it.
    pub fn link(&mut self) {
        let mut defined: HashMap<&str, usize> = HashMap::new();
        for (index, node) in self.nodes.iter().enumerate() {
            if let Some(id) = &node.id {
                let fullest = defined.entry(id).or_insert(index);
                if node.properties.len() > self.nodes[*fullest].properties.len() {
                    *fullest = index;
                }
            }
        }
        // Sites reuse one id for different things, so only a bare reference is replaced.
        let meant = |value: &Value, name: &str| match value {
            Value::Node(index) if self.nodes[*index].properties.is_empty() => {
                defined.get(self.nodes[*index].id.as_deref()?).copied()
            }
            Value::Data(id) if matches!(name, "offers" | "location" | "itemoffered") => {
                defined.get(id.as_str()).copied()
            }
            _ => None,
        };
        let mut references = Vec::new();
        for (index, node) in self.nodes.iter().enumerate() {
            for (at, (name, value)) in node.properties.iter().enumerate() {
                references.extend(meant(value, name).map(|target| (index, at, target)));
            }
        }
        for (index, at, target) in references {
            let (name, value) = &mut self.nodes[index].properties[at];
            *value = Value::Node(target);
            let name = name.clone();
            if self.nodes[target].role.is_empty() {
                (self.nodes[target].role, self.nodes[target].parent) = (name, Some(index));
            }
        }
        let offered: Vec<(usize, usize)> = (self.things())
            .filter_map(|offer| Some((offer.thing("itemoffered")?.index, offer.index)))
            .collect();
        for (item, offer) in offered {
            self.nodes[item]
                .properties
                .push(("offers".into(), Value::Node(offer)));
        }
    }

    /// Whether it has as many things and properties as it may hold. Readers stop adding then.
    pub fn is_full(&self) -> bool {
        self.nodes.len() + self.properties >= MAX_PARTS
    }

    pub fn things(&self) -> impl Iterator<Item = Thing<'_>> {
        (0..self.nodes.len()).map(|index| Thing { graph: self, index })
    }

    /// Whether look-ups have used up their ration, and now find nothing.
    pub fn is_spent(&self) -> bool {
        self.steps.get() > FREE_STEPS + self.properties * STEPS_PER_PROPERTY
    }
}

#[derive(Clone, Copy)]
pub struct Thing<'a> {
    graph: &'a Graph,
    index: usize,
}

impl PartialEq for Thing<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

/// Property and type names are short and in lower case. `"a b"` asks for `a`, then for `b`.
impl<'a> Thing<'a> {
    fn node(self) -> &'a Node {
        &self.graph.nodes[self.index]
    }

    pub fn source(self) -> Source {
        self.node().source
    }

    pub fn role(self) -> &'a str {
        &self.node().role
    }

    pub fn parent(self) -> Option<Thing<'a>> {
        Some(Thing {
            index: self.node().parent?,
            ..self
        })
    }

    pub fn types(self) -> impl Iterator<Item = &'a str> {
        self.node().types.iter().map(String::as_str)
    }

    pub fn is(self, name: &str) -> bool {
        self.types().any(|own| own == name)
    }

    fn values(self, names: &'a str) -> impl Iterator<Item = &'a Value> {
        names.split(' ').flat_map(move |name| {
            let all = if self.graph.is_spent() {
                &[][..]
            } else {
                &self.node().properties
            };
            self.graph.steps.update(|steps| steps + all.len() + 1);
            all.iter()
                .filter(move |(own, _)| own == name)
                .map(move |(_, value)| {
                    if let Value::Data(text) | Value::Prose(text) = value {
                        self.graph.steps.update(|steps| steps + text.len() / 2);
                    }
                    value
                })
        })
    }

    pub fn things(self, names: &'a str) -> impl Iterator<Item = Thing<'a>> {
        self.values(names).filter_map(move |value| match *value {
            Value::Node(index) => Some(Thing { index, ..self }),
            _ => None,
        })
    }

    pub fn thing(self, names: &'a str) -> Option<Thing<'a>> {
        self.things(names).next()
    }

    /// The first value that is text, or else a bare reference's id.
    pub fn text(self, names: &'a str) -> Option<&'a str> {
        self.values(names).find_map(|value| match value {
            Value::Data(text) | Value::Prose(text) => Some(text.as_str()),
            Value::Node(index) => {
                let node = &self.graph.nodes[*index];
                node.id.as_deref().filter(|_| node.properties.is_empty())
            }
        })
    }

    /// The first value that is text or a thing with a name, as a brand or a place may be.
    pub fn label(self, names: &'a str) -> Option<&'a str> {
        self.values(names).find_map(|value| match *value {
            Value::Data(ref text) | Value::Prose(ref text) => Some(text.as_str()),
            Value::Node(index) => Thing { index, ..self }.text("name"),
        })
    }

    /// Every value that reads as a price.
    pub fn prices(self, names: &'a str, currency: Option<&'a str>) -> impl Iterator<Item = Price> {
        self.values(names).filter_map(move |value| match value {
            Value::Data(text) => Price::from_data(&decode_attribute(text), currency),
            Value::Prose(text) => Price::from_prose(text, currency),
            Value::Node(_) => None,
        })
    }
}
