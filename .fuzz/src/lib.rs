//! What the targets share: one way to read a document, and what must hold of every reading.

use chrono::{Days, NaiveDate};
use houseguest::extract::dates::moment::Moment;
use houseguest::extract::fact::Fact;
use houseguest::extract::{self, Document, Reading, Wanted};
use houseguest::policy::rules::Hints;
use std::collections::HashSet;
use url::Url;

pub const TODAY: NaiveDate = NaiveDate::from_ymd_opt(2027, 1, 2).unwrap();
pub const LAST_DAY: NaiveDate = TODAY.checked_add_days(Days::new(90)).unwrap();

/// A site whose entry gives its locale.
pub fn french() -> Hints {
    Hints {
        currency: Some("EUR".into()),
        language: Some("fr".into()),
        timezone: "Europe/Paris".parse().ok(),
        ..Hints::default()
    }
}

/// Reads all that a document has, and checks it.
pub fn read(body: &[u8], content_type: Option<&str>, hints: &Hints) -> Reading {
    let document = Document {
        url: &Url::parse("https://site.test/shop/item?id=1").unwrap(),
        content_type,
        robots_tags: &[],
        body,
    };
    let wanted = Wanted {
        agents: &["Bot".into()],
        hints,
        facts: true,
        text: true,
        images: true,
        today: TODAY,
        since: TODAY,
        until: LAST_DAY,
    };
    let reading = extract::read(document, wanted, &mut |_| false);
    let links = reading.links.iter().map(|link| &link.url);
    for url in links.chain(&reading.images).chain(&reading.refresh) {
        assert!(is_web_address(url.as_str()) && url.fragment().is_none());
    }
    reading.facts.iter().for_each(check_fact);

    // The quick pass finds the same links, and passing over repeats loses none.
    let links_only = Wanted {
        facts: false,
        text: false,
        images: false,
        ..wanted
    };
    let mut seen = HashSet::new();
    let quick = extract::read(document, links_only, &mut |hash| !seen.insert(hash));
    assert_eq!(addresses(&quick), addresses(&reading));
    assert_eq!(quick.directives, reading.directives);
    reading
}

pub fn addresses(reading: &Reading) -> HashSet<&str> {
    reading.links.iter().map(|link| link.url.as_str()).collect()
}

fn is_web_address(text: &str) -> bool {
    text.starts_with("http://") || text.starts_with("https://")
}

fn check_fact(fact: &Fact) {
    let serde_json::Value::Object(fields) = serde_json::to_value(fact).unwrap() else {
        panic!("a fact is an object");
    };
    for (name, value) in &fields {
        let Some(text) = value.as_str() else { continue };
        assert!(!text.is_empty() && text.len() < 4096, "{fact:?}");
        assert!(!text.contains(char::is_control), "{fact:?}");
        match name.as_str() {
            "url" | "ticket_url" => assert!(is_web_address(text), "{fact:?}"),
            "currency" => assert_eq!(text.len(), 3, "{fact:?}"),
            _ if name.contains("price") => check_amount(text),
            _ => {}
        }
    }
    if let Fact::Event(event) = fact {
        let start = event.starts_at.as_deref().expect("an event has a start");
        check_times(start, event.ends_at.as_deref());
    }
}

/// Each value has one spelling.
pub fn check_amount(amount: &str) {
    let again = extract::facts::Price::from_data(amount, None);
    assert_eq!(again.map(|price| price.amount).as_deref(), Some(amount));
}

/// Both can be read back, and nothing ends before it starts.
pub fn check_times(start: &str, end: Option<&str>) {
    let read = |text: &str| {
        let moment = Moment::read(text).unwrap_or_else(|| panic!("{text} is no time"));
        assert_eq!(moment.to_string(), text);
        moment
    };
    let start = read(start);
    assert!(
        end.is_none_or(|end| !read(end).is_before(start)),
        "{start} to {end:?}"
    );
}
