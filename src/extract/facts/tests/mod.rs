//! Tests of whole pages and replies, through `extract::read`.

mod limits;
mod markup;
mod rules;
mod shown;

use crate::extract::{self, Document, Reading, Wanted};
use crate::policy::rules::Hints;
use chrono::NaiveDate;
use serde_json::{Value, json};

const URL: &str = "https://shop.test/p/lamp";
const TODAY: NaiveDate = NaiveDate::from_ymd_opt(2027, 1, 2).unwrap();

fn read(url: &str, body: &str, hints: &Hints) -> Reading {
    hints.check().unwrap();
    let is_json = body.trim_start_matches('\u{feff}').starts_with(['{', '[']);
    let document = Document {
        url: &url.parse().unwrap(),
        content_type: Some(if is_json {
            "application/json"
        } else {
            "text/html; charset=utf-8"
        }),
        robots_tags: &[],
        body: body.as_bytes(),
    };
    let wanted = Wanted {
        agents: &[],
        hints,
        facts: true,
        text: false,
        images: false,
        today: TODAY,
        since: TODAY,
        until: TODAY,
    };
    extract::read(document, wanted, &mut |_| false)
}

fn script(thing: Value) -> String {
    format!(r#"<script type="application/ld+json">{thing}</script>"#)
}

fn product(name: &str, price: impl Into<Value>) -> Value {
    json!({"@type": "Product", "name": name, "offers": {"@type": "Offer", "price": price.into(), "priceCurrency": "EUR"}})
}

/// Checks the number and order of the facts, and the fields that `expected` names.
#[track_caller]
fn check_with(url: &str, hints: &Hints, body: &str, expected: Value) {
    let reading = read(url, body, hints);
    assert_eq!(reading.problem, None);
    let facts = json!(reading.facts);
    let expected = expected.as_array().unwrap();
    assert_eq!(reading.facts.len(), expected.len(), "{facts:#}");
    for (index, fields) in expected.iter().enumerate() {
        for (name, value) in fields.as_object().unwrap() {
            assert_eq!(
                facts[index].get(name),
                Some(value),
                "{name} of fact {index} in {facts:#}"
            );
        }
    }
}

#[track_caller]
fn check(body: &str, expected: Value) {
    check_with(URL, &Hints::default(), body, expected);
}
