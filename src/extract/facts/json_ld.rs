//! JSON-LD into the graph. Contexts are not fetched: names are taken to be schema.org's.

use super::graph::{Graph, Value};
use super::loose_json::{self, Excess};
use crate::extract::fact::Source;
use crate::extract::html::entities::decode_attribute;
use memchr::memmem;
use serde_json::{Map, Value as Json};

/// Whether a block could hold a fact. Most describe an article or a site, and are never parsed.
pub fn is_promising(block: &str) -> bool {
    [
        "ffer",
        "roduct",
        "startDate",
        "startdate",
        "ehicle",
        "Car\"",
        "Odometer",
    ]
    .iter()
    .any(|word| memmem::find(block.as_bytes(), word.as_bytes()).is_some())
}

/// Adds one script's things.
pub fn add_block(graph: &mut Graph, block: &str) -> Result<(), Excess> {
    // Some templates escape the whole script as if it were HTML text.
    let escaped = !block.contains('"');
    let block = if escaped {
        decode_attribute(block)
    } else {
        block.into()
    };
    for json in loose_json::all(&block)? {
        add(graph, &json, None);
    }
    Ok(())
}

/// The recursion is as deep as the JSON, which its parser has bounded.
pub fn add(graph: &mut Graph, json: &Json, property: Option<(usize, &str)>) {
    let value = match json {
        _ if graph.is_full() => return,
        Json::Array(members) => {
            return members
                .iter()
                .for_each(|member| add(graph, member, property));
        }
        Json::Object(members) => {
            match ["@value", "@list", "@set"]
                .iter()
                .find_map(|key| members.get(*key))
            {
                Some(inner) => return add(graph, inner, property),
                None => Value::Node(add_thing(graph, members)),
            }
        }
        scalar => match text(scalar) {
            Some(text) => Value::Data(text),
            None => return,
        },
    };
    if let Some((node, name)) = property {
        graph.add(node, name, value);
    }
}

/// A string, number or truth value as text.
pub fn text(json: &Json) -> Option<String> {
    match json {
        Json::String(text) => Some(text.clone()),
        // A float's own `Display` never uses an exponent.
        Json::Number(number) if number.is_f64() => number.as_f64().map(|float| float.to_string()),
        Json::Number(_) | Json::Bool(_) => Some(json.to_string()),
        _ => None,
    }
}

fn add_thing(graph: &mut Graph, members: &Map<String, Json>) -> usize {
    let types = match members.get("@type").or_else(|| members.get("type")) {
        Some(Json::Array(types)) => types.as_slice(),
        Some(one) => std::slice::from_ref(one),
        None => &[],
    };
    let id = members.get("@id").and_then(Json::as_str);
    let node = graph.add_node(Source::JsonLd, id, types.iter().filter_map(Json::as_str));
    for (name, value) in members {
        match name.as_str() {
            "@graph" | "@included" => add(graph, value, None),
            "@context" | "@id" | "@type" | "description" | "image" | "review" => {}
            name => add(graph, value, Some((node, name))),
        }
    }
    node
}
