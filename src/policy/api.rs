//! An `[[api]]` entry. An API is a site whose pace is its provider's rate and quota, and which is never crawled.

use super::rules::{Hints, Kind, Rule};
use super::settings::{On429, OnErrors, OnRefusal, Politeness};
use super::site::code;
use super::{Policy, Revisit, Site, SiteName, Span, parse_web_url};
use chrono_tz::Tz;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::time::Duration;
use url::{Host, Url};

/// The entry as written.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Entry {
    url: String,
    #[serde(default)]
    seeds: Vec<String>,
    key: Key,
    rate: String,
    daily_quota: u32,
    paging: Option<Paging>,
    split: Option<Split>,
    currency: Option<String>,
    timezone: Option<Tz>,
    event: Rule,
}

#[derive(Clone, Debug, Serialize)]
pub struct Api {
    /// Scheme, host and port: the only place to which the key goes.
    pub origin: String,
    pub key: Key,
    pub paging: Option<Paging>,
    pub split: Option<Split>,
}

/// Where the key is found, and where it is put. The key itself is no part of a policy.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table such as { env = \"MY_KEY\", query = \"apikey\" }"
)]
pub struct Key {
    pub env: String,
    pub query: Option<String>,
    pub header: Option<String>,
    /// Such as `Bearer`, in a header.
    pub scheme: Option<String>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(tag = "by", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Paging {
    Number {
        query: String,
        first: u32,
        /// How many pages there are.
        pages: Option<Pointer>,
    },
    Token {
        query: String,
        token: Pointer,
        /// Whether there is a further page.
        more: Option<Pointer>,
    },
    Link {
        link: Pointer,
    },
}

/// For an API that gives only the first `cap` items of any query.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Split {
    /// How many items the query has.
    pub total: Pointer,
    pub cap: u64,
    /// The query keys of the earliest and latest start.
    pub from: String,
    pub to: String,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(try_from = "String")]
pub struct Pointer(pub String);

impl Pointer {
    pub fn find<'a>(&self, reply: &'a Value) -> Option<&'a Value> {
        reply.pointer(&self.0).filter(|value| !value.is_null())
    }
}

impl TryFrom<String> for Pointer {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.starts_with('/') {
            Ok(Self(text))
        } else {
            Err(format!(
                "{text:?} is not a JSON pointer; write it as in \"/page/totalPages\""
            ))
        }
    }
}

impl Api {
    pub fn serves(&self, url: &Url) -> bool {
        self.origin == url[..url::Position::BeforePath]
    }

    /// The query keys that we fill in ourselves.
    fn own_keys(&self) -> impl Iterator<Item = &String> {
        let paging = self.paging.iter().filter_map(|paging| match paging {
            Paging::Number { query, .. } | Paging::Token { query, .. } => Some(query),
            Paging::Link { .. } => None,
        });
        let split = self.split.iter().flat_map(|split| [&split.from, &split.to]);
        self.key.query.iter().chain(paging).chain(split)
    }

    /// Errors do not repeat the URL, into which somebody may have pasted the key.
    fn check_list(&self, url: &Url) -> Result<(), String> {
        let is_local = match url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            name => name == Some(Host::Domain("localhost")),
        };
        let is_written = |key: &&String| url.query_pairs().any(|(written, _)| written == **key);
        match self.own_keys().find(is_written) {
            Some(key) => Err(format!(
                "leave `{key}` out of the URL; it is added to each request"
            )),
            None if !self.serves(url) => Err(format!("`seeds` must be on {}", self.origin)),
            None if url.scheme() != "https" && !is_local => {
                Err("`url` must be https, or the key would travel in the clear".into())
            }
            None => Ok(()),
        }
    }
}

impl Key {
    fn check(&self) -> Result<(), String> {
        match (&self.query, &self.header, &self.scheme) {
            (Some(_), None, None) | (None, Some(_), _) => Ok(()),
            _ => Err("`key` takes either `query`, or `header` with or without `scheme`".into()),
        }
    }
}

impl Entry {
    pub fn resolve(self, policy: &Policy) -> Result<(SiteName, Site), String> {
        self.check(policy)?;
        let url = parse_web_url(&self.url).map_err(|_| "`url` is not a web address")?;
        let api = Api {
            origin: url[..url::Position::BeforePath].into(),
            key: self.key,
            paging: self.paging,
            split: self.split,
        };
        let seeds = self.seeds.iter().map(|seed| url.join(seed));
        let seeds: Result<Vec<_>, _> = std::iter::once(Ok(url.clone())).chain(seeds).collect();
        let seeds = seeds.map_err(|error| format!("one of `seeds` is not a URL: {error}"))?;
        seeds.iter().try_for_each(|seed| api.check_list(seed))?;
        let site = Site {
            seeds,
            politeness: Politeness {
                min_delay: delay(&self.rate)?,
                daily_cap: self.daily_quota,
                // A licence is not withdrawn by one bad reply, whatever the policy does for sites.
                on_refusal: OnRefusal::Count,
                on_429: On429::RetryOnce,
                on_errors: OnErrors::BackOff,
                ..Politeness::default()
            },
            hints: Hints {
                currency: code("currency", self.currency, 3, "EUR")?,
                timezone: self.timezone,
                event: Some(self.event),
                ..Hints::default()
            },
            api: Some(api),
            ..Site::default()
        };
        Ok((SiteName::of(&url), site.with_recipe(policy)))
    }

    fn check(&self, policy: &Policy) -> Result<(), String> {
        self.key.check()?;
        let rule = self.event.check(Kind::Event);
        rule.map_err(|why| format!("[api.event]: {why}"))?;
        let can_split = matches!(
            self.paging,
            Some(Paging::Number { pages: Some(_), .. } | Paging::Token { .. })
        );
        let advice = if !self.event.reads_json() || self.event.item.is_none() {
            "[api.event] needs `item`, and JSON pointers such as \"/events\""
        } else if self.daily_quota < 2 {
            "`daily_quota` must be 2 or more"
        } else if self
            .split
            .as_ref()
            .is_some_and(|split| split.cap == 0 || !can_split)
        {
            "`split` needs a `cap` above zero, and paging by token or by number with `pages`"
        } else if policy.schedule.revisit == Revisit::Never {
            "an API is read on a schedule, so schedule.revisit cannot be \"never\""
        } else if !policy.keep.facts.0.contains_key("event") {
            "an API gives events, which keep.facts leaves out"
        } else {
            return Ok(());
        };
        Err(advice.into())
    }
}

/// The gap between requests that keeps within a rate such as `5/s`, `2000/h` or `10/30s`.
fn delay(rate: &str) -> Result<Span, String> {
    let parse = || {
        let (count, period) = rate.split_once('/')?;
        let period = period.trim().to_lowercase();
        let period: Span = period
            .parse()
            .or_else(|_| format!("1{period}").parse())
            .ok()?;
        let each = period.0.checked_div(count.trim().parse().ok()?)?;
        let millis = each.as_nanos().div_ceil(1_000_000);
        Some(Span(Duration::from_millis(millis.try_into().ok()?)))
    };
    parse().ok_or_else(|| format!("`rate` is {rate:?}; write it as in \"5/s\" or \"2000/h\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    const ENTRY: &str = "identity = { name = 'Bot', contact = 'bot@example.org' }
        [[api]]
        url = 'https://api.example/events?city=Lyon'
        key = { env = 'KEY', query = 'apikey' }
        rate = '2000/h'
        daily_quota = 9000
        paging = { by = 'number', query = 'page', first = 0 }
        event = { item = '/events', starts_at = '/start' }";

    fn parse(text: &str) -> Result<Policy, String> {
        Policy::parse(text, "test".as_ref(), &Default::default()).map_err(|error| error.0)
    }

    #[test]
    fn the_providers_rate_and_quota_stand_in_for_the_policys() {
        let policy = parse(ENTRY).unwrap();
        let rules = &policy.site(&"api.example".parse().unwrap()).politeness;
        assert_eq!(
            (rules.min_delay.to_string(), rules.daily_cap),
            ("1800ms".into(), 9000)
        );
        let delays =
            ["3/s", "10 / 30S", "0/s", "5"].map(|rate| Some(delay(rate).ok()?.to_string()));
        assert_eq!(
            delays,
            [Some("334ms".into()), Some("3s".into()), None, None]
        );
    }

    #[test]
    fn a_bad_entry_is_refused_with_its_cause_and_never_its_key() {
        for (right, wrong, cause) in [
            ("city=Lyon", "apikey=SECRET", "leave `apikey` out"),
            ("city=Lyon", "page=2", "leave `page` out"),
            ("https", "http", "must be https"),
            (
                "rate",
                "seeds = ['//other.example/']\nrate",
                "must be on https://api.example",
            ),
            (", query = 'apikey'", "", "either `query`"),
            (
                "first = 0",
                "first = 0, pages = 'total'",
                "not a JSON pointer",
            ),
            (
                "'/events', starts_at = '/start'",
                "'li', starts_at = 'time'",
                "JSON pointers",
            ),
            ("starts_at", "begins", "unknown field `begins`"),
            (
                "[[api]]",
                "[[site]]\nurl = 'api.example'\n[[api]]",
                "another entry",
            ),
            (
                "[[api]]",
                "preset = 'on-demand'\n[[api]]",
                "cannot be \"never\"",
            ),
        ] {
            let error = parse(&ENTRY.replacen(right, wrong, 1)).unwrap_err();
            assert!(
                error.contains(cause) && !error.contains("SECRET"),
                "{error}"
            );
        }
    }
}
