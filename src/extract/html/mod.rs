//! HTML pages: the tokenizer, and what one pass of it gives.

mod arena;
pub mod attributes;
mod brackets;
pub mod dom;
pub mod entities;
mod foreign;
mod markup;
pub mod masks;
pub mod name;
mod raw_text;
mod refresh;
pub mod scan;
pub mod tokenizer;

use super::charset::Decoded;
use super::links::{MAX_LINKS, Resolver};
use super::{Directives, Format, Link, Reading, Seen, Wanted, article, challenge, facts};
use entities::decode_attribute;
use scan::Scan;
use std::collections::HashSet;
use url::Url;

/// Every relative link repeats the base, so a longer one is ignored.
const MAX_BASE: usize = 2048;
const MAX_IMAGES: usize = 10_000;
const MAX_OUTWARD: usize = 1_000;

pub(super) fn read(
    page: &Decoded,
    url: &Url,
    mut directives: Directives,
    wanted: Wanted,
    seen: Seen,
) -> Reading {
    let html = &*page.text;
    let mut outline = wanted.text.then(|| article::Builder::new(html));
    let scan = match &mut outline {
        Some(outline) => Scan::visiting(html, wanted.images, |token| outline.add(token)),
        None => Scan::of(html, wanted.images),
    };
    let mut reading = Reading {
        format: Format::Html,
        ..Reading::default()
    };
    if !scan.has_much_text
        && let Some(vendor) = challenge::by_body(html)
    {
        reading.challenge = Some(vendor);
        return reading;
    }
    for (name, content) in &scan.metas {
        directives.add_meta(name, content, wanted.agents);
    }
    let stated_base = scan
        .base
        .and_then(|href| Resolver::new(url, page.encoding).join(&decode_attribute(href)))
        .filter(|base| base.as_str().len() <= MAX_BASE);
    let base = stated_base.as_ref().unwrap_or(url);
    let resolver = Resolver::new(base, page.encoding);

    reading.refresh = scan.refresh.and_then(|content| {
        let target = resolver.join(refresh::address(&decode_attribute(content))?)?;
        (target.as_str() != &url[..url::Position::AfterQuery]).then_some(target)
    });
    if !directives.nofollow {
        reading.links = links(&scan, &resolver, seen);
        if wanted.text {
            reading.outward = outward(&scan, &resolver, url);
        }
    }
    if wanted.images {
        reading.images = images(&scan, &resolver);
    }
    reading.article = outline.map(|outline| article::read(outline, &scan, &resolver, wanted));
    if wanted.facts {
        let page = facts::Page {
            url,
            base,
            html,
            json_ld: &scan.json_ld,
            metas: &scan.metas,
            has_markup: markup::is_present(html),
            has_control: scan.has_control,
            from_heading: scan.from_heading.unwrap_or_default(),
        };
        (reading.facts, reading.problem) = facts::from_html(&page, wanted);
    }
    if reading.links.len() == MAX_LINKS {
        reading.problem = Some(format!(
            "only the first {MAX_LINKS} new links of a page are read"
        ));
    }
    reading.directives = directives;
    reading
}

fn links(scan: &Scan, resolver: &Resolver, seen: Seen) -> Vec<Link> {
    let stays = |href: &str| scan.base.is_none() && (href.is_empty() || href.starts_with('#'));
    let hrefs = scan.links.iter().filter(|(href, _)| !stays(href));
    hrefs
        .filter_map(|&(href, kind)| resolver.attribute_link(href, kind, seen))
        .take(MAX_LINKS)
        .collect()
}

/// Links within the host are passed over unparsed, where their first letters show it.
fn outward(scan: &Scan, resolver: &Resolver, page: &Url) -> Vec<Url> {
    let (origin, mut listed) = (&page[..url::Position::BeforePath], HashSet::new());
    let may_leave = |href: &str| match href.strip_prefix(origin) {
        Some(rest) => !rest.starts_with('/'),
        None => scan.base.is_some() || href.contains(':') || href.contains("//"),
    };
    let hrefs = scan.links.iter().filter(|(href, _)| may_leave(href));
    hrefs
        .filter_map(|(href, _)| resolver.join(&decode_attribute(href)))
        .filter(|url| url.host_str() != page.host_str() && listed.insert(url.clone()))
        .take(MAX_OUTWARD)
        .collect()
}

/// The image that the page names as its own comes first.
fn images(scan: &Scan, resolver: &Resolver) -> Vec<Url> {
    let (own, mut listed) = (scan.meta("og:image"), HashSet::new());
    own.iter()
        .chain(&scan.images)
        .filter(|src| !src.trim_ascii().is_empty())
        .take(MAX_IMAGES)
        .filter_map(|src| resolver.join(&decode_attribute(src)))
        .filter(|url| listed.insert(url.clone()))
        .collect()
}
