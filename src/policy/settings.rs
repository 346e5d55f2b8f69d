//! The tables of the policy file, and their defaults. `docs/settings.md` explains each key.

use super::values::{Lifetime, Revisit, Size, Span, Window};
use chrono_tz::Tz;
use ipnet::IpNet;
use serde::{Deserialize, Deserializer, Serialize};
use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;
use url::Url;

/// Declares a table in which every key has its default beside it, and an unknown key is an error.
macro_rules! table {
    ($name:ident { $($(#[$meta:meta])* $key:ident: $kind:ty = $default:expr,)* }) => {
        #[derive(Clone, Debug, Deserialize, Serialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            $($(#[$meta])* pub $key: $kind,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($key: $default,)* }
            }
        }
    };
}

macro_rules! choice {
    ($name:ident { $($(#[$meta:meta])* $variant:ident),* $(,)? }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum $name {
            $($(#[$meta])* $variant,)*
        }
    };
}

table!(Identity {
    name: String = String::new(),
    info_url: Option<Url> = None,
    contact: Option<String> = None,
    operator: Option<String> = None,
    purpose: Option<String> = None,
    /// Filled in when the file leaves it out. It may hold `{worker}`.
    user_agent: String = String::new(),
    also_obeys: Vec<String> = Vec::new(),
    signing_key: Option<PathBuf> = None,
    signature_form: SignatureForm = SignatureForm::Cloudflare,
});

impl Identity {
    /// Our names in robots.txt, the most specific first.
    pub fn agents(&self) -> Vec<String> {
        std::iter::once(&self.name)
            .chain(&self.also_obeys)
            .cloned()
            .collect()
    }
}

choice!(SignatureForm { Cloudflare, Draft });

table!(Politeness {
    min_delay: Span = Span::seconds(3),
    address_delay: Span = Span(Duration::from_millis(100)),
    max_crawl_delay: Option<Span> = None,
    /// The delay is at least this many times the site's usual reply time.
    reply_time_factor: u32 = 0,
    daily_cap: u32 = 5000,
    /// When set, a site starts from this many requests a day and earns more, up to the cap.
    daily_base: Option<u32> = None,
    robots_max_age: Span = Span::days(1),
    on_refusal: OnRefusal = OnRefusal::Count,
    on_429: On429 = On429::RetryOnce,
    on_errors: OnErrors = OnErrors::Count,
});

// In these three, a later choice is a stricter one.
choice!(OnRefusal { Count, Close });
choice!(On429 { RetryOnce, Close });
choice!(OnErrors { BackOff, Count });

table!(Schedule {
    timezone: Tz = Tz::UTC,
    window: Option<Window> = None,
    revisit: Revisit = Revisit::Daily,
    /// For seeds, feeds and pages that list things, when it differs from `revisit`.
    revisit_lists: Option<Span> = None,
    revisit_past_events: bool = true,
});

table!(Scope {
    discover: bool = false,
    max_sites: u32 = 10_000,
    /// Discovered sites under one registrable domain. They share one site's daily cap.
    max_sites_per_domain: u32 = 10,
    feeds: bool = false,
});

table!(Limits {
    timeout: Span = Span::seconds(30),
    max_body: Size = Size(10_000_000),
    max_depth: u16 = 250,
    max_frontier: u32 = 10_000_000,
});

table!(Network {
    #[serde(deserialize_with = "ranges")]
    allow: Vec<IpNet> = Vec::new(),
    #[serde(skip_serializing)]
    nameservers: Vec<SocketAddr> = Vec::new(),
    #[serde(skip_serializing)]
    bind: Option<IpAddr> = None,
});

table!(Keep {
    content: Content = Content::Text,
    facts: KeptFacts = KeptFacts::default(),
    #[serde(rename = "for")]
    lifetime: Lifetime = Lifetime(None),
    ledger: Span = Span::days(90),
    changes: Span = Span::days(30),
    fold_duplicates: bool = false,
    #[serde(skip_serializing)]
    warc_folder: PathBuf = "warc".into(),
    warc_size: Size = Size(1_000_000_000),
});

impl Keep {
    /// `keep.for` bounds the ledger and the changes too, since both hold URLs.
    pub fn at_most(&self, span: Span) -> Span {
        self.lifetime.0.map_or(span, |lifetime| lifetime.min(span))
    }
}

choice!(Content { Facts, Text, Warc });

/// The kinds of fact that are kept, each with its fields; no fields means all of them.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct KeptFacts(pub BTreeMap<&'static str, Vec<String>>);

impl KeptFacts {
    pub const FIELDS: [(&str, &[&str]); 3] = [
        (
            "product",
            &[
                "url",
                "name",
                "price",
                "list_price",
                "currency",
                "availability",
                "sku",
                "gtin",
                "brand",
                "specs",
            ],
        ),
        (
            "vehicle",
            &["url", "price", "currency", "mileage_km", "year", "country"],
        ),
        (
            "event",
            &[
                "url",
                "title",
                "starts_at",
                "ends_at",
                "venue",
                "price_min",
                "price_max",
                "currency",
                "ticket_url",
                "status",
            ],
        ),
    ];

    /// Adds `kind`, `kinds` or `kind.field`.
    fn add(&mut self, word: &str) -> Result<(), String> {
        let (kind, field) = word.split_once('.').unzip();
        let kind = kind.unwrap_or(word).trim_end_matches('s');
        let Some((kind, known)) = Self::FIELDS.iter().find(|(name, _)| *name == kind) else {
            return Err(format!(
                "{word:?} is not a kind of fact; write \"all\", \"none\" or a list such as [\"product\", \"vehicle.price\"]"
            ));
        };
        if let Some(field) = field.filter(|field| !known.contains(field)) {
            return Err(format!(
                "a {kind} has no field {field:?}; it has {}",
                known.join(", ")
            ));
        }
        match (self.0.get_mut(kind), field) {
            (Some(fields), Some(field)) if !fields.is_empty() => fields.push(field.into()),
            // The whole kind is kept already.
            (Some(_), Some(_)) => {}
            _ => drop(self.0.insert(kind, Vec::from_iter(field.map(String::from)))),
        }
        Ok(())
    }
}

impl Default for KeptFacts {
    fn default() -> Self {
        Self(
            Self::FIELDS
                .iter()
                .map(|(kind, _)| (*kind, Vec::new()))
                .collect(),
        )
    }
}

impl<'de> Deserialize<'de> for KeptFacts {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let mut kept = Self(BTreeMap::new());
        for word in one_or_many(input)? {
            match word.to_lowercase().as_str() {
                "all" => return Ok(Self::default()),
                "none" => {}
                word => kept.add(word).map_err(serde::de::Error::custom)?,
            }
        }
        Ok(kept)
    }
}

table!(Extract {
    #[serde(deserialize_with = "command")]
    command: Vec<String> = Vec::new(),
    timeout: Span = Span::seconds(10),
    /// How far ahead recurring events are expanded.
    events_ahead: Span = Span::days(365),
});

table!(Notify {
    #[serde(deserialize_with = "command", skip_serializing)]
    command: Vec<String> = Vec::new(),
});

table!(Public {
    #[serde(skip_serializing)]
    listen: Option<SocketAddr> = None,
    opt_out: OptOut = OptOut::Review,
    #[serde(deserialize_with = "ranges")]
    addresses: Vec<IpNet> = Vec::new(),
    reverse_dns: Option<String> = None,
    sources: bool = false,
    keep_emails: Span = Span::days(90),
});

choice!(OptOut { Review, StopFirst });

table!(Dashboard {
    listen: Option<SocketAddr> = None,
});

table!(Callers {
    listen: Option<SocketAddr> = None,
    token_env: String = "HOUSEGUEST_CALLER_TOKEN".into(),
    memory: Size = Size(64_000_000),
});

table!(Worker {
    lease: Span = Span::seconds(30),
});

fn one_or_many<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a string or a list of strings")]
    enum Written {
        One(String),
        Many(Vec<String>),
    }
    Ok(match Written::deserialize(input)? {
        Written::One(word) => vec![word],
        Written::Many(words) => words,
    })
}

/// A list is a program and its arguments; a lone string is a line for the shell.
fn command<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    Ok(match toml::Value::deserialize(input)? {
        toml::Value::String(line) => vec!["sh".into(), "-c".into(), line],
        list => list.try_into().map_err(serde::de::Error::custom)?,
    })
}

fn ranges<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<IpNet>, D::Error> {
    let words = one_or_many(input)?;
    words
        .iter()
        .map(|word| parse_range(word).map_err(serde::de::Error::custom))
        .collect()
}

/// A CIDR range, or one address.
pub fn parse_range(text: &str) -> Result<IpNet, String> {
    let text = text.trim();
    text.parse()
        .or_else(|_| text.parse::<IpAddr>().map(IpNet::from))
        .map_err(|_| format!("{text:?} is not an address range; write it as in \"192.0.2.0/28\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn naming_a_field_takes_nothing_from_a_kind_that_is_kept_whole() {
        let kept = |list: &str| {
            toml::from_str::<Keep>(&format!("facts = {list}"))
                .unwrap()
                .facts
        };
        assert_eq!(kept("['product', 'product.price']"), kept("'product'"));
        assert_eq!(kept("['product.price', 'product']"), kept("'product'"));
        assert_eq!(
            kept("['product.price', 'product.sku']").0["product"],
            ["price", "sku"]
        );
    }
}
