//! The facts that a page can give.

use crate::policy::rules::Kind;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Prices are decimal strings with one spelling per value; times are RFC 3339, or a bare date.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Fact {
    Product(Product),
    Vehicle(Vehicle),
    Event(Event),
}

/// Where on the page a fact was found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    JsonLd,
    Microdata,
    Rdfa,
    OpenGraph,
    Icalendar,
    Rule,
    Page,
    Api,
    #[default]
    Command,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Product {
    /// The thing's own address, when the page names one.
    pub url: Option<String>,
    pub name: Option<String>,
    pub price: Option<String>,
    pub list_price: Option<String>,
    pub currency: Option<String>,
    pub availability: Option<String>,
    pub sku: Option<String>,
    pub gtin: Option<String>,
    pub brand: Option<String>,
    pub specs: BTreeMap<String, String>,
    pub source: Source,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Vehicle {
    pub url: Option<String>,
    pub price: Option<String>,
    pub currency: Option<String>,
    pub mileage_km: Option<u32>,
    pub year: Option<u16>,
    pub country: Option<String>,
    pub source: Source,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Event {
    pub url: Option<String>,
    /// Names one occurrence in its calendar or API, and stays the same when the occurrence moves.
    pub uid: Option<String>,
    pub title: Option<String>,
    pub starts_at: Option<String>,
    pub ends_at: Option<String>,
    /// A time zone name that could not be resolved; the times then have no offset.
    pub unknown_zone: Option<String>,
    pub venue: Option<String>,
    pub price_min: Option<String>,
    pub price_max: Option<String>,
    pub currency: Option<String>,
    pub ticket_url: Option<String>,
    /// `scheduled`, `cancelled`, `postponed`, `rescheduled` or `tentative`.
    pub status: Option<String>,
    pub source: Source,
}

impl Fact {
    pub fn kind(&self) -> Kind {
        match self {
            Fact::Product(_) => Kind::Product,
            Fact::Vehicle(_) => Kind::Vehicle,
            Fact::Event(_) => Kind::Event,
        }
    }

    /// The thing's own address, when the page names one.
    pub fn url(&self) -> Option<&str> {
        match self {
            Fact::Product(Product { url, .. })
            | Fact::Vehicle(Vehicle { url, .. })
            | Fact::Event(Event { url, .. }) => url.as_deref(),
        }
    }
}

/// Control characters, and marks that have no width or turn the text around. No field holds one.
pub(super) fn is_hidden(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}
