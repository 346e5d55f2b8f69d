//! Addresses as written, to links. A link that the site has shown before is dropped unparsed.

use super::html::entities::decode_attribute;
use super::{Link, LinkKind, Seen};
use encoding_rs::{EncoderResult, Encoding, UTF_8};
use foldhash::quality::FixedState;
use std::borrow::Cow;
use std::hash::BuildHasher;
use url::{Position, Url};

/// The most links that one document gives. It is the sitemap protocol's limit.
pub const MAX_LINKS: usize = 50_000;

pub struct Resolver<'a> {
    base: &'a Url,
    /// Browsers write a query in its page's encoding.
    encoding: &'static Encoding,
    origin: &'a str,
    /// The base up to the last `/` of its path.
    folder: &'a str,
}

impl<'a> Resolver<'a> {
    pub fn new(base: &'a Url, encoding: &'static Encoding) -> Self {
        let to_path = &base[..Position::AfterPath];
        Self {
            base,
            encoding: encoding.output_encoding(),
            origin: &base[..Position::BeforePath],
            folder: &to_path[..to_path.rfind('/').map_or(0, |slash| slash + 1)],
        }
    }

    /// The http or https URL that `href` leads to, without its fragment.
    pub fn join(&self, href: &str) -> Option<Url> {
        let mut options = Url::options().base_url(Some(self.base));
        let encode: &dyn Fn(&str) -> Cow<[u8]> = &|query| encode_query(query, self.encoding).into();
        if self.encoding != UTF_8 && !href.is_ascii() {
            options = options.encoding_override(Some(encode));
        }
        let mut url = options.parse(href).ok()?;
        url.set_fragment(None);
        matches!(url.scheme(), "http" | "https").then_some(url)
    }

    /// As `link`, for an HTML attribute whose entities are still to be decoded.
    #[inline]
    pub fn attribute_link(&self, href: &str, kind: LinkKind, seen: Seen) -> Option<Link> {
        match memchr::memchr2(b'#', b'&', href.as_bytes()) {
            None => self.unless_seen(href, href, kind, seen),
            Some(at) if href.as_bytes()[at] == b'#' => {
                self.unless_seen(href, &href[..at], kind, seen)
            }
            Some(_) => self.link(&decode_attribute(href), kind, seen),
        }
    }

    pub fn link(&self, href: &str, kind: LinkKind, seen: Seen) -> Option<Link> {
        self.unless_seen(href, href.split('#').next()?, kind, seen)
    }

    #[inline]
    fn unless_seen(
        &self,
        href: &str,
        before_fragment: &str,
        kind: LinkKind,
        seen: Seen,
    ) -> Option<Link> {
        let (context, rest) = self.context(before_fragment.trim_ascii_start());
        let key = (context.as_bytes(), rest.as_bytes(), kind as u8);
        if seen(FixedState::default().hash_one(key)) {
            None
        } else {
            self.any_link(href, kind)
        }
    }

    /// The link, whether it has been seen or not.
    pub fn any_link(&self, href: &str, kind: LinkKind) -> Option<Link> {
        let (url, kind) = match href.trim_ascii_start().split_once(':') {
            Some((scheme, rest))
                if ["webcal", "webcals"]
                    .iter()
                    .any(|name| name.eq_ignore_ascii_case(scheme)) =>
            {
                // `webcal` leaves the transport unsaid; the page's own is the best guess.
                let transport = if scheme.ends_with(['s', 'S']) {
                    "https"
                } else {
                    self.base.scheme()
                };
                (
                    self.join(&format!("{transport}:{rest}"))?,
                    LinkKind::Calendar,
                )
            }
            _ => (self.join(href)?, kind),
        };
        let is_calendar = url
            .path()
            .as_bytes()
            .last_chunk::<4>()
            .is_some_and(|end| end.eq_ignore_ascii_case(b".ics"));
        Some(Link {
            url,
            kind: if is_calendar {
                LinkKind::Calendar
            } else {
                kind
            },
            lastmod: None,
        })
    }

    /// The part of the base that `href` depends on, and what `href` adds to it.
    #[inline]
    fn context<'h>(&self, mut href: &'h str) -> (&'a str, &'h str) {
        let context = match href.as_bytes() {
            [b'/', b'/', ..] => self.base.scheme(),
            [b'/', ..] => self.origin,
            _ if href.starts_with("https://") || href.starts_with("http://") => "",
            _ if !is_relative_path(href) => &self.base[..Position::AfterQuery],
            _ => {
                let mut folder = self.folder;
                while let Some(rest) = href.strip_prefix("../")
                    && folder.len() > self.origin.len() + 1
                    && is_relative_path(rest)
                {
                    folder = folder[..folder.len() - 1].trim_end_matches(|c| c != '/');
                    href = rest;
                }
                folder
            }
        };
        (context, href)
    }
}

/// Errs towards no: `http:?page=2` has no path, and keeps the base's.
fn is_relative_path(href: &str) -> bool {
    match href.as_bytes() {
        [] | [..=b' ' | b'?', ..] => false,
        bytes => !bytes
            .first_chunk::<4>()
            .is_some_and(|start| start.eq_ignore_ascii_case(b"http")),
    }
}

/// A character that the encoding lacks goes as an escaped `&#N;`.
fn encode_query(mut query: &str, encoding: &'static Encoding) -> Vec<u8> {
    let (mut encoder, mut bytes) = (encoding.new_encoder(), Vec::new());
    loop {
        bytes.reserve(16);
        let (result, read) =
            encoder.encode_from_utf8_to_vec_without_replacement(query, &mut bytes, true);
        query = &query[read..];
        match result {
            EncoderResult::InputEmpty => return bytes,
            EncoderResult::OutputFull => {}
            EncoderResult::Unmappable(c) => {
                bytes.extend(format!("%26%23{}%3B", u32::from(c)).bytes())
            }
        }
    }
}
