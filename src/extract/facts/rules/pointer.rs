//! A rule's JSON pointers.

use super::MAX_MATCHES;
use super::fields::{Item, Text};
use crate::extract::facts::json_ld;
use crate::policy::rules::Rule;
use crate::policy::rules::locator::{Locator, Target};
use serde_json::Value;

/// What `item` points at, or else the document. An array stands for its members.
pub fn items<'a>(rule: &Rule, document: &'a Value) -> Vec<&'a Value> {
    let found = rule
        .item
        .as_ref()
        .map_or_else(|| vec![document], |item| follow(item, document));
    found
        .into_iter()
        .flat_map(members)
        .filter(|item| !item.is_null())
        .collect()
}

fn members(value: &Value) -> &[Value] {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn follow<'a>(locator: &Locator, root: &'a Value) -> Vec<&'a Value> {
    let Target::Pointer(steps) = &locator.target else {
        return Vec::new();
    };
    steps.iter().fold(vec![root], |values, step| {
        let mut next = Vec::new();
        for value in values {
            match value {
                Value::Array(all) if step == "*" => next.extend(all),
                Value::Object(all) if step == "*" => next.extend(all.values()),
                Value::Array(all) => {
                    next.extend(step.parse().ok().and_then(|index: usize| all.get(index)))
                }
                value => next.extend(value.get(step)),
            }
        }
        next
    })
}

impl Item for Value {
    fn values(&self, locator: &Locator, _field: &str) -> impl Iterator<Item = Text> {
        let values = follow(locator, self)
            .into_iter()
            .flat_map(members)
            .take(MAX_MATCHES);
        values
            .filter_map(json_ld::text)
            .map(|text| Text::data(&text))
    }

    /// A match is an object of names and values, or a list of objects with a `name` and a `value`.
    fn pairs(&self, locator: &Locator) -> impl Iterator<Item = (String, String)> {
        let objects = follow(locator, self)
            .into_iter()
            .flat_map(members)
            .filter_map(Value::as_object);
        objects.flat_map(|object| {
            let name = ["name", "label", "key"]
                .iter()
                .find_map(|key| object.get(*key)?.as_str());
            let pairs = match name.zip(object.get("value")) {
                Some(pair) => vec![pair],
                None => object
                    .iter()
                    .map(|(name, value)| (name.as_str(), value))
                    .collect(),
            };
            pairs
                .into_iter()
                .filter_map(|(name, value)| Some((name.to_owned(), json_ld::text(value)?)))
        })
    }
}
