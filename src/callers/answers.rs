//! What a caller is handed, as JSON for a program and as text for a person.

use super::requests::Part;
use crate::actors::call::{Decline, FetchedPage};
use crate::conduct::Time;
use crate::conduct::normal_form::normalise;
use crate::export::rows::Fact;
use crate::extract::charset;
use crate::policy::{Policy, SiteName};
use crate::store::facts::Sighting;
use crate::store::reports::FactRow;
use crate::store::takedowns::Takedowns;
use serde::{Serialize, Serializer};
use serde_json::Value;
use std::fmt::{self, Display};
use std::sync::Arc;
use url::Url;

/// A page, at the end of its redirects.
pub(super) struct Read {
    pub url: Url,
    pub page: Arc<FetchedPage>,
    pub takedowns: Takedowns,
}

impl Read {
    /// As `export facts` gives them.
    pub fn facts(&self, policy: &Policy) -> Vec<Fact> {
        let shown = self.page.facts.iter();
        let rows = shown
            .filter(|fact| !self.takedowns.covers(&fact.url))
            .map(|fact| FactRow {
                id: fact.id,
                site: SiteName::of(&self.url).to_string(),
                url: fact.url.clone(),
                data: fact.data.clone(),
                checked_at: self.page.checked_at,
                stale: false,
            });
        rows.filter_map(|row| Fact::new(row, &policy.keep.facts).ok()?)
            .collect()
    }

    /// Whether the page is a listing that was taken down under its own address, and reached by another.
    pub fn is_taken_down(&self) -> bool {
        let canonical = self
            .page
            .article
            .iter()
            .filter_map(|article| article.canonical.clone());
        let is_its_fact =
            |facts: &[_]| matches!(facts, [Sighting { url, .. }] if self.takedowns.covers(url));
        is_its_fact(&self.page.facts)
            || canonical
                .map(normalise)
                .any(|url| self.takedowns.covers(url.as_str()))
    }

    /// Without those that were taken down.
    pub fn sift(&self, urls: &[Url]) -> Vec<Url> {
        let is_allowed = |url: &Url| !self.takedowns.covers(normalise(url.clone()).as_str());
        urls.iter().filter(|url| is_allowed(url)).cloned().collect()
    }

    pub fn listing(&self, with: &[Part], policy: &Policy) -> Listing {
        let (page, wants) = (&self.page, |part| with.contains(&part));
        let article = wants(Part::Text).then(|| page.article.clone().unwrap_or_default());
        let (title, text) = article.map(|article| (article.title, article.text)).unzip();
        let body = || charset::decode(&page.body, page.content_type.as_deref()).text;
        Listing {
            url: self.url.clone(),
            checked_at: page.checked_at,
            facts: self.facts(policy),
            title,
            text,
            links: wants(Part::Links).then(|| self.sift(&page.links)),
            images: wants(Part::Images).then(|| self.sift(&page.images)),
            body: wants(Part::Body).then(|| body().into()),
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Listing {
    pub url: Url,
    pub checked_at: Time,
    pub facts: Vec<Fact>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<Option<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub links: Option<Vec<Url>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub images: Option<Vec<Url>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Photo {
    pub url: Url,
    pub content_type: String,
    #[serde(rename = "base64", serialize_with = "base64")]
    pub bytes: Vec<u8>,
}

fn base64<S: Serializer>(bytes: &[u8], output: S) -> Result<S::Ok, S::Error> {
    output.serialize_str(&data_encoding::BASE64.encode(bytes))
}

/// One line of a search's answer.
#[derive(Debug, Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum SearchLine {
    /// What a site's results page shows, and which of its listings will be read.
    Results {
        site: SiteName,
        listings: Vec<Url>,
        facts: Vec<Fact>,
    },
    Listing {
        site: SiteName,
        #[serde(flatten)]
        listing: Box<Listing>,
    },
    /// One listing, or with no `url` the site's whole search.
    Declined {
        site: SiteName,
        #[serde(skip_serializing_if = "Option::is_none")]
        url: Option<Url>,
        #[serde(flatten)]
        decline: Decline,
    },
    /// The last line. It counts the lines of each other kind.
    End {
        results: usize,
        listings: usize,
        declined: usize,
    },
}

impl Display for Listing {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{}", self.url)?;
        if self.facts.is_empty() {
            writeln!(out, "  no facts of a kind that is kept")?;
        }
        for fact in &self.facts {
            let fields = fact.fields.iter().filter_map(|(name, value)| match value {
                Value::Null => None,
                _ if *name == "source" => None,
                Value::String(text) => Some(format!("{name} {text}")),
                other => Some(format!("{name} {other}")),
            });
            let fields: Vec<_> = fields.collect();
            writeln!(out, "  {}: {}", fact.kind, fields.join(", "))?;
        }
        for (kind, urls) in [("link", &self.links), ("image", &self.images)] {
            let mut urls = urls.iter().flatten();
            urls.try_for_each(|url| writeln!(out, "  {kind}: {url}"))?;
        }
        let mut texts = self.text.iter().chain(&self.body);
        texts.try_for_each(|text| writeln!(out, "\n{text}"))
    }
}

impl Display for Photo {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (url, kind, bytes) = (&self.url, &self.content_type, self.bytes.len());
        write!(out, "{url}\n  {kind}, {bytes} bytes; --json gives them")
    }
}

impl Display for SearchLine {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Results { site, listings, .. } => {
                write!(out, "{site}: listings to read: {}", listings.len())
            }
            Self::Listing { listing, .. } => listing.fmt(out),
            Self::Declined { site, url, decline } => {
                let place = url.as_ref().map_or(site.as_str(), Url::as_str);
                write!(out, "{place}: {decline}")
            }
            Self::End { results: 0, .. } => write!(out, "no site could be searched"),
            Self::End {
                listings, declined, ..
            } => write!(out, "listings read: {listings}; declined: {declined}"),
        }
    }
}
