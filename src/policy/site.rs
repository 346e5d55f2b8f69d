//! A `[[site]]` entry, and the settings that then hold for that site.

use super::api::Api;
use super::rules::{Hints, Rule};
use super::settings::{On429, OnRefusal, Politeness};
use super::site_name::{SiteName, digest, parse_web_url};
use super::{Policy, Span};
use chrono_tz::Tz;
use serde::{Deserialize, Serialize};
use toml::Spanned;
use url::Url;

/// The entry as written.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Entry {
    pub url: Spanned<String>,
    #[serde(default)]
    seeds: Vec<String>,
    #[serde(default)]
    include: Vec<String>,
    #[serde(default)]
    exclude: Vec<String>,
    #[serde(default)]
    own: bool,
    not_read: Option<String>,
    min_delay: Option<Span>,
    daily_cap: Option<u32>,
    robots_max_age: Option<Span>,
    on_refusal: Option<OnRefusal>,
    on_429: Option<On429>,
    terms_url: Option<String>,
    search_url: Option<String>,
    #[serde(default)]
    image_hosts: Vec<SiteName>,
    currency: Option<String>,
    country: Option<String>,
    language: Option<String>,
    timezone: Option<Tz>,
    product: Option<Rule>,
    vehicle: Option<Rule>,
    event: Option<Rule>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Site {
    pub seeds: Vec<Url>,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    /// The operator's own site, which may be read faster than the public page says.
    pub own: bool,
    /// Why the site is listed on `/sources` but never read.
    pub not_read: Option<String>,
    pub politeness: Politeness,
    pub terms_url: Option<Url>,
    /// A URL with `{name}` where a caller's values go.
    pub search_url: Option<String>,
    pub image_hosts: Vec<SiteName>,
    pub hints: Hints,
    /// Set for a licensed API, whose `seeds` are its lists.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api: Option<Api>,
    /// Changes with anything that would make an unchanged page give something else.
    #[serde(skip)]
    pub recipe: i32,
}

impl Site {
    pub(super) fn without_entry(policy: &Policy) -> Self {
        Self {
            politeness: policy.politeness.clone(),
            ..Self::default()
        }
        .with_recipe(policy)
    }

    pub(super) fn with_recipe(mut self, policy: &Policy) -> Self {
        let Policy {
            keep,
            extract,
            scope,
            identity,
            limits,
            ..
        } = policy;
        let site = (&self.hints, &self.include, &self.exclude, &self.api);
        let general = (
            keep.content,
            &keep.facts,
            &extract.command,
            scope,
            identity.agents(),
            (limits.max_depth, limits.max_frontier),
        );
        let all = serde_json::json!([env!("CARGO_PKG_VERSION"), site, general]);
        self.recipe = digest(all.to_string().as_bytes()) as i32;
        self
    }

    /// Takes the seeds of a second entry for the same site, if that entry says nothing else.
    pub(super) fn absorb(&mut self, mut other: Self, policy: &Policy) -> Result<(), String> {
        self.seeds.append(&mut other.seeds);
        if serde_json::json!(other) == serde_json::json!(Self::without_entry(policy)) {
            return Ok(());
        }
        Err("an earlier entry is for the same site; put its settings there, and list further URLs in `seeds`".into())
    }
}

impl Entry {
    pub fn resolve(self, policy: &Policy) -> Result<(SiteName, Site), String> {
        let url = parse_web_url(self.url.get_ref())?;
        let name = SiteName::of(&url);
        let on_site = |key: &str, text: &str| match url.join(text) {
            Ok(other) if name.has(&other) => Ok(other),
            _ => Err(format!("`{key}` must be on {name}, and {text:?} is not")),
        };
        let mut seeds = vec![url.clone()];
        for seed in &self.seeds {
            seeds.push(on_site("seeds", seed)?);
        }
        if let Some(template) = &self.search_url {
            on_site("search_url", parse_web_url(template)?.as_str())?;
        }
        if let Some(pattern) = self
            .include
            .iter()
            .chain(&self.exclude)
            .find(|pattern| !pattern.starts_with(['/', '*']))
        {
            return Err(format!(
                "the pattern {pattern:?} can match nothing; start it with / or *, as in \"/garden/*\""
            ));
        }
        let politeness = self.politeness(&policy.politeness)?;
        super::check::politeness(&politeness)?;
        let hints = Hints {
            currency: code("currency", self.currency, 3, "EUR")?,
            country: code("country", self.country, 2, "FR")?,
            language: self.language.map(|language| language.to_lowercase()),
            timezone: self.timezone,
            product: self.product,
            vehicle: self.vehicle,
            event: self.event,
        };
        hints.check()?;
        let site = Site {
            seeds,
            terms_url: self
                .terms_url
                .map(|text| on_site("terms_url", &text))
                .transpose()?,
            include: self.include,
            exclude: self.exclude,
            own: self.own,
            not_read: self.not_read,
            politeness,
            search_url: self.search_url,
            image_hosts: self.image_hosts,
            hints,
            api: None,
            recipe: 0,
        };
        Ok((name, site.with_recipe(policy)))
    }

    fn politeness(&self, general: &Politeness) -> Result<Politeness, String> {
        let chosen = Politeness {
            min_delay: self.min_delay.unwrap_or(general.min_delay),
            daily_cap: self.daily_cap.unwrap_or(general.daily_cap),
            robots_max_age: self.robots_max_age.unwrap_or(general.robots_max_age),
            on_refusal: self.on_refusal.unwrap_or(general.on_refusal),
            on_429: self.on_429.unwrap_or(general.on_429),
            ..general.clone()
        };
        let looser = [
            ("min_delay", chosen.min_delay < general.min_delay),
            ("daily_cap", chosen.daily_cap > general.daily_cap),
            (
                "robots_max_age",
                chosen.robots_max_age > general.robots_max_age,
            ),
            ("on_refusal", chosen.on_refusal < general.on_refusal),
            ("on_429", chosen.on_429 < general.on_429),
        ];
        match looser.iter().find(|(_, is_looser)| *is_looser && !self.own) {
            Some((key, _)) => Err(format!(
                "`{key}` is looser than politeness.{key}, which the public page promises; \
                 make it stricter, or set `own = true` if the site is yours"
            )),
            None => Ok(chosen),
        }
    }
}

pub(super) fn code(
    key: &str,
    text: Option<String>,
    letters: usize,
    example: &str,
) -> Result<Option<String>, String> {
    match text {
        Some(text)
            if text.len() != letters || !text.bytes().all(|byte| byte.is_ascii_alphabetic()) =>
        {
            Err(format!(
                "`{key}` is {text:?}; write its ISO code, as in \"{example}\""
            ))
        }
        _ => Ok(text.map(|text| text.to_uppercase())),
    }
}
