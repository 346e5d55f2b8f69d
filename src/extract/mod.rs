//! Bytes to links, facts and text. Pure functions: no I/O and no clock.

mod article;
pub mod calendar;
pub mod challenge;
pub mod charset;
pub mod dates;
mod directives;
pub mod fact;
pub mod facts;
mod format;
pub mod html;
mod links;
mod sitemap;
#[cfg(test)]
mod tests;
mod timestamp;
mod unpack;

pub use sitemap::MAX_BYTES as MAX_SITEMAP_BYTES;
pub use unpack::{UnpackError, unpack};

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
    /// With `Wanted::text`: the links to other hosts, whether they were seen before or not.
    pub outward: Vec<Url>,
    pub images: Vec<Url>,
    pub article: Option<Article>,
    /// The page's main thing comes first.
    pub facts: Vec<Fact>,
    /// Why part of the document was left unread, in words for the operator.
    pub problem: Option<String>,
    /// The operator's extractor failed, so `facts` says nothing of what the document shows.
    pub facts_unknown: bool,
}

/// A gzip file that is no sitemap may unpack to no more than a page does by default.
const MAX_UNPACKED_PAGE: usize = 10_000_000;

type Seen<'a> = &'a mut dyn FnMut(u64) -> bool;

/// Reads a document of any format.
///
/// `seen` is asked about each link before it is parsed, with a hash of all that decides where the
/// link leads, and the link is left out if it answers `true`. One URL may have several hashes, and
/// they hold within one run of the program. Entries of a sitemap or feed that have a date are
/// always given.
pub fn read(document: Document, wanted: Wanted, seen: &mut impl FnMut(u64) -> bool) -> Reading {
    if document.body.starts_with(unpack::GZIP_MAGIC) {
        read_gzip_file(document, wanted, seen)
    } else {
        read_plain(document, wanted, usize::MAX, seen)
    }
}

/// Such as `sitemap.xml.gz`. Its content type tells nothing of what is inside.
fn read_gzip_file(document: Document, wanted: Wanted, seen: Seen) -> Reading {
    match unpack(document.body, Some("gzip"), MAX_SITEMAP_BYTES) {
        Ok(body) => read_plain(
            Document {
                body: &body,
                content_type: None,
                ..document
            },
            wanted,
            MAX_UNPACKED_PAGE,
            seen,
        ),
        Err(error) => Reading {
            problem: Some(error.to_string()),
            ..Reading::default()
        },
    }
}

fn read_plain(document: Document, wanted: Wanted, max_page: usize, seen: Seen) -> Reading {
    let Document {
        url,
        content_type,
        body,
        robots_tags,
    } = document;
    let directives = Directives::from_headers(robots_tags, wanted.agents);
    if format::is_binary(body, content_type) {
        return Reading {
            directives,
            ..Reading::default()
        };
    }
    let decoded = charset::decode(body, content_type);
    let format = format::of(&decoded.text, content_type);
    let mut reading = Reading {
        format,
        directives,
        ..Reading::default()
    };
    match format {
        _ if format != Format::Sitemap && body.len() > max_page => {
            reading.problem = Some(format!(
                "the file is over {max_page} bytes once unpacked, and is no sitemap"
            ));
        }
        Format::Html => return html::read(&decoded, url, reading.directives, wanted, seen),
        Format::Sitemap | Format::Feed if !reading.directives.nofollow => {
            (reading.links, reading.problem) = sitemap::links(&decoded.text, url, seen);
        }
        Format::Calendar if wanted.facts => {
            (reading.facts, reading.problem) = calendar::events(document, wanted);
        }
        Format::Json if wanted.facts => {
            (reading.facts, reading.problem) = facts::from_json(&decoded.text, url, wanted);
        }
        Format::Text if wanted.text => {
            let text = decoded.text.trim().replace("\r\n", "\n");
            reading.article = Some(Article {
                text,
                ..Article::default()
            });
        }
        _ => {}
    }
    reading
}
