//! The one pass that every HTML page gets. It only notes where things stand in the page.

use super::attributes::has_word;
use super::name::*;
use super::tokenizer::{Sieve, Tag, Token, Tokenizer};
use crate::extract::LinkKind;

const NOTABLE: &[&str] = &[
    "a", "area", "base", "button", "form", "frame", "h1", "link", "meta",
];
static WITHOUT_IMAGES: Sieve = Sieve::of(NOTABLE);
static WITH_IMAGES: Sieve = Sieve::of(NOTABLE).with(&["img"]);

/// Every string is as written: entities are not decoded.
#[derive(Default)]
pub struct Scan<'a> {
    pub base: Option<&'a str>,
    pub links: Vec<(&'a str, LinkKind)>,
    pub images: Vec<&'a str>,
    /// Each `<meta>`'s `property` or `name`, and its `content`.
    pub metas: Vec<(&'a str, &'a str)>,
    pub refresh: Option<&'a str>,
    pub canonical: Option<&'a str>,
    pub title: Option<&'a str>,
    pub json_ld: Vec<&'a str>,
    pub has_much_text: bool,
    /// A button, or a form that sends more than a search.
    pub has_control: bool,
    /// The page from its first `<h1>` on.
    pub from_heading: Option<&'a str>,
}

impl<'a> Scan<'a> {
    pub fn of(html: &'a str, images: bool) -> Self {
        let (mut scan, mut tokens) = (Self::new(), Tokenizer::new(html));
        let sieve = if images {
            &WITH_IMAGES
        } else {
            &WITHOUT_IMAGES
        };
        while let Some(tag) = tokens.skim(sieve) {
            scan.note(&tag, images);
        }
        scan.has_much_text = tokens.saw_much_text();
        scan
    }

    /// As `of`, and shows every token to `visit` on the way.
    pub fn visiting(html: &'a str, images: bool, mut visit: impl FnMut(&Token<'a>)) -> Self {
        let (mut scan, mut tokens) = (Self::new(), Tokenizer::new(html));
        while let Some(token) = &tokens.next() {
            if let Token::Start(tag) = token {
                scan.note(tag, images);
            }
            visit(token);
        }
        scan.has_much_text = tokens.saw_much_text();
        scan
    }

    fn new() -> Self {
        Self {
            links: Vec::with_capacity(256),
            metas: Vec::with_capacity(16),
            ..Self::default()
        }
    }

    /// The content of the first `<meta>` with this name that has any.
    pub fn meta(&self, wanted: &str) -> Option<&'a str> {
        let mut named = self
            .metas
            .iter()
            .filter(|(name, _)| name.eq_ignore_ascii_case(wanted));
        named.find_map(|&(_, content)| (!content.trim().is_empty()).then_some(content))
    }

    #[inline(always)]
    fn note(&mut self, tag: &Tag<'a>, images: bool) {
        match tag.name {
            A | AREA => self.note_anchor(tag),
            FRAME | IFRAME => self
                .links
                .extend(tag.values(["src"])[0].map(|src| (src, LinkKind::Page))),
            LINK => self.note_link(tag),
            META => self.note_meta(tag),
            BASE => self.base = self.base.or(tag.values(["href"])[0]),
            TITLE => self.title = self.title.or(tag.raw_text),
            SCRIPT if has_type(tag.values(["type"])[0], "application/ld+json") => {
                self.json_ld.extend(tag.raw_text)
            }
            BUTTON => self.has_control = true,
            FORM => self.has_control |= has_word(tag.values(["method"])[0], "post"),
            H1 => self.from_heading = self.from_heading.or(Some(tag.rest)),
            IMG if images => self.note_image(tag),
            _ => {}
        }
    }

    #[inline(always)]
    fn note_anchor(&mut self, tag: &Tag<'a>) {
        if let [Some(href), rel] = tag.values(["href", "rel"])
            && !has_word(rel, "nofollow")
        {
            self.links.push((href, LinkKind::Page));
        }
    }

    fn note_link(&mut self, tag: &Tag<'a>) {
        let [Some(href), rel, media_type] = tag.values(["href", "rel", "type"]) else {
            return;
        };
        let is = |word| has_word(rel, word);
        let kind = if is("alternate") {
            if has_type(media_type, "text/calendar") {
                LinkKind::Calendar
            } else if has_type(media_type, "application/rss+xml")
                || has_type(media_type, "application/atom+xml")
            {
                LinkKind::Feed
            } else {
                return;
            }
        } else if is("next") || is("prev") || is("previous") {
            LinkKind::Page
        } else {
            if is("canonical") {
                self.canonical.get_or_insert(href);
            }
            return;
        };
        if !is("nofollow") {
            self.links.push((href, kind));
        }
    }

    fn note_meta(&mut self, tag: &Tag<'a>) {
        let [Some(content), property, name, header] =
            tag.values(["content", "property", "name", "http-equiv"])
        else {
            return;
        };
        if has_word(header, "refresh") {
            self.refresh.get_or_insert(content);
        }
        let names = [property, name.filter(|_| name != property), header];
        self.metas.extend(
            names
                .into_iter()
                .flatten()
                .map(|name| (name.trim_ascii(), content)),
        );
    }

    fn note_image(&mut self, tag: &Tag<'a>) {
        let [src, srcset] = tag.values(["src", "srcset"]);
        self.images.extend(src);
        // An address may hold commas, so only white space ends it. Its size runs to the next comma.
        let mut rest = srcset.unwrap_or_default();
        loop {
            rest = rest.trim_start_matches(|c: char| c.is_ascii_whitespace() || c == ',');
            let Some(address) = rest.split_ascii_whitespace().next() else {
                return;
            };
            self.images.push(address.trim_end_matches(','));
            rest = &rest[address.len()..];
            if !address.ends_with(',') {
                rest = rest.split_once(',').unwrap_or_default().1;
            }
        }
    }
}

fn has_type(attribute: Option<&str>, media_type: &str) -> bool {
    attribute.is_some_and(|value| {
        crate::extract::format::essence(value).eq_ignore_ascii_case(media_type)
    })
}
