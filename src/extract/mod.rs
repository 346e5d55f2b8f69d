//! Bytes to links, facts and text. Pure functions: no I/O and no clock.

pub mod dates;
pub mod fact;
pub mod facts;

use crate::policy::rules::Hints;
use chrono::{DateTime, NaiveDate, Utc};
use fact::Fact;
use url::Url;

/// A reply's body, with its `Content-Encoding` already removed.
#[derive(Clone, Copy)]
pub struct Document<'a> {
    pub url: &'a Url,
    pub content_type: Option<&'a str>,
    /// The values of the `X-Robots-Tag` headers.
    pub robots_tags: &'a [String],
    pub body: &'a [u8],
}

/// What the caller wants of a document. Work that is not asked for is not done.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    /// Our names in robots meta tags.
    pub agents: &'a [String],
    pub hints: &'a Hints,
    pub facts: bool,
    /// The main text, title, language, date and canonical URL.
    pub text: bool,
    pub images: bool,
    /// For dates written without a year.
    pub today: NaiveDate,
    /// Recurring events are expanded over these days.
    pub since: NaiveDate,
    pub until: NaiveDate,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Format {
    Html,
    Sitemap,
    Feed,
    Calendar,
    Json,
    Text,
    #[default]
    Unreadable,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LinkKind {
    Page,
    Sitemap,
    Feed,
    Calendar,
}

/// An http or https link without its fragment. `rel=nofollow` links are left out.
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    pub url: Url,
    pub kind: LinkKind,
    pub lastmod: Option<DateTime<Utc>>,
}

/// Robots meta tags and `X-Robots-Tag`, general or in our name, added up.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Directives {
    pub noindex: bool,
    pub nofollow: bool,
    pub noarchive: bool,
    pub unavailable_after: Option<DateTime<Utc>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Article {
    pub title: Option<String>,
    pub language: Option<String>,
    pub published: Option<String>,
    pub canonical: Option<Url>,
    pub text: String,
}

#[derive(Clone, Debug, Default)]
pub struct Reading {
    pub format: Format,
    /// The vendor whose challenge page this is. Nothing else is then filled in.
    pub challenge: Option<&'static str>,
    pub directives: Directives,
    /// Where a meta refresh leads.
    pub refresh: Option<Url>,
    pub links: Vec<Link>,
    pub images: Vec<Url>,
    pub article: Option<Article>,
    /// The page's main thing comes first.
    pub facts: Vec<Fact>,
    /// Why part of the document was left unread, in words for the operator.
    pub problem: Option<String>,
}
