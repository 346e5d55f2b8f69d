//! Product pages, and what the exports say of them.

use super::{DAY, Reply, Site, World};
use serde_json::{Value, json};

pub const CATALOG: &str = "preset = 'catalog'\npoliteness.min_delay = '0ms'\n";

pub fn marked_up(thing: Value) -> Reply {
    Reply::html(format!(
        "<!doctype html><title>Shop</title><script type=application/ld+json>{thing}</script>"
    ))
}

pub fn priced(name: &str, price: impl Into<Value>) -> Value {
    let offer = json!({"@type": "Offer", "price": price.into(), "priceCurrency": "EUR"});
    json!({"@context": "https://schema.org", "@type": "Product", "name": name, "offers": offer})
}

/// The value, with these fields too.
pub fn with(mut thing: Value, fields: Value) -> Value {
    thing
        .as_object_mut()
        .unwrap()
        .extend(fields.as_object().unwrap().clone());
    thing
}

/// These fields of each row, joined by spaces, in alphabetical order.
pub fn listed(rows: &[Value], fields: &[&str]) -> Vec<String> {
    let text = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), String::from)
    };
    let line = |row: &Value| {
        fields
            .iter()
            .map(|field| text(&row[field]))
            .collect::<Vec<_>>()
            .join(" ")
    };
    let mut lines: Vec<_> = rows.iter().map(line).collect();
    lines.sort();
    lines
}

impl World {
    /// A shop whose home page links to a page for each name, at 10 euros.
    pub fn shop(&self, names: &[&str]) -> Site {
        let site = self.site();
        let paths: Vec<_> = names.iter().map(|name| format!("/{name}")).collect();
        for (name, path) in names.iter().zip(&paths) {
            site.on(path, marked_up(priced(name, "10")));
        }
        site.on("/", super::page(&paths));
        site
    }

    /// One pass over all that is due, so many days later.
    #[track_caller]
    pub fn days_later(&self, days: u64) -> String {
        self.skip(days * DAY + 60);
        self.run(&["crawl"]).1
    }

    #[track_caller]
    pub fn shown(&self, what: &str, fields: &[&str]) -> Vec<String> {
        listed(&self.export(what), fields)
    }

    /// Notes where the feed of changes now ends, and gives a way to read what comes after.
    pub fn follow_changes(&self) -> impl Fn() -> Vec<Value> {
        let cursor = self.export("cursor")[0]["cursor"].to_string();
        move || {
            let lines = self.ok(&["export", "changes", "--after", &cursor]);
            lines
                .lines()
                .map(|line| serde_json::from_str(line).unwrap())
                .collect()
        }
    }
}
