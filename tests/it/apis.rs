//! Licensed APIs: the two examples against imitations of their providers, and what holds for any API.

mod eventbrite;
mod rounds;
mod ticketmaster;

use crate::support::*;
use serde_json::{Value, json};
use std::collections::HashMap;

const KEY: &str = "k3y/Of+TheLicence";
/// A part of the key that no escaping changes.
const KEY_PART: &str = "TheLicence";

/// An example's entry, pointed at `site`, and at a rate that keeps the test short.
fn configure(world: &World, example: &str, site: &Site) {
    let mut policy: toml::Table = example.parse().unwrap();
    let api = &mut policy["api"][0];
    let url = url::Url::parse(api["url"].as_str().unwrap()).unwrap();
    api["url"] = site.at(&url[url::Position::BeforePath..]).into();
    api["rate"] = "100/s".into();
    world.set_env(api["key"]["env"].as_str().unwrap(), KEY);
    world.set_env("RUST_LOG", "trace");
    world.configure(&format!("preset = 'events'\n{policy}"));
}

/// One pass. Gives what it printed, which must be as free of the key as the disk is.
#[track_caller]
fn crawl(world: &World) -> String {
    let (_, said) = world.run(&["crawl"]);
    assert!(
        !said.contains(KEY_PART) && !world.on_disk(KEY_PART),
        "{said}"
    );
    said
}

fn query(hit: &Hit) -> HashMap<String, String> {
    let (_, query) = hit.path.split_once('?').unwrap_or_default();
    url::form_urlencoded::parse(query.as_bytes())
        .into_owned()
        .collect()
}

fn reply(code: u16, body: Value) -> Reply {
    Reply {
        status: code,
        ..Reply::of("application/json", body.to_string())
    }
}

/// Sorted, each with a `?` if it is stale.
fn titles(world: &World) -> Vec<String> {
    let title = |fact: &Value| {
        let mark = if fact["stale"] == true { "?" } else { "" };
        format!("{}{mark}", fact["title"].as_str().unwrap())
    };
    let mut titles: Vec<_> = world.export("facts").iter().map(title).collect();
    titles.sort();
    titles
}

#[track_caller]
fn assert_has(fact: &Value, fields: Value) {
    for (name, value) in fields.as_object().unwrap() {
        assert_eq!(&fact[name], value, "{name} of {fact}");
    }
}
