//! The main text of a page, and what the page says of it.

mod container;
mod outline;
mod role;
mod selection;
mod spacing;
mod weight;

use super::html::entities::decode_attribute;
use super::html::name::{H1, TD, TH};
use super::html::scan::Scan;
use super::links::Resolver;
use super::{Article, Wanted, timestamp};
pub use outline::Builder;
use outline::{Outline, Paragraph};

const DATE_METAS: [&str; 9] = [
    "article:published_time",
    "article:published",
    "og:published_time",
    "citation_publication_date",
    "dcterms.issued",
    "dc.date.issued",
    "dc.date",
    "pubdate",
    "date",
];

pub fn read(builder: Builder, scan: &Scan, resolver: &Resolver, wanted: Wanted) -> Article {
    let outline = builder.finish();
    let title = title(&outline, scan);
    let text = join(
        &outline,
        &selection::main_text(&outline, title.as_deref().unwrap_or_default()),
    );
    Article {
        title,
        language: language(&outline, scan).or_else(|| wanted.hints.language.clone()),
        published: published(&outline, scan),
        canonical: scan
            .canonical
            .and_then(|href| resolver.join(&decode_attribute(href))),
        text,
    }
}

/// One paragraph a line. The cells of a table's row share a line, with tabs between.
fn join(outline: &Outline, paragraphs: &[&Paragraph]) -> String {
    let mut text = String::with_capacity(
        paragraphs
            .iter()
            .map(|paragraph| paragraph.range.len() + 1)
            .sum(),
    );
    let row = |element: usize| {
        Some(&outline.elements[element])
            .filter(|cell| matches!(cell.name, TD | TH))
            .map(|cell| cell.parent)
    };
    let mut last = None;
    for &Paragraph { element, range, .. } in paragraphs {
        if let Some(last) = last.replace(*element) {
            let same_row = last != *element && row(last).is_some() && row(last) == row(*element);
            text.push(if same_row { '\t' } else { '\n' });
        }
        text.push_str(outline.text[range.clone()].trim_start_matches('\n'));
    }
    text
}

fn title(outline: &Outline, scan: &Scan) -> Option<String> {
    let mut stated = [scan.title, scan.meta("og:title")]
        .into_iter()
        .flatten()
        .map(spacing::line);
    stated.find(|title| !title.is_empty()).or_else(|| {
        let headline = outline
            .paragraphs
            .iter()
            .find(|paragraph| outline.name_of(paragraph) == H1)?;
        Some(outline.text_of(headline).to_string())
    })
}

/// A tag such as `fr` or `pt-BR`.
fn language(outline: &Outline, scan: &Scan) -> Option<String> {
    let stated = [
        outline.language,
        scan.meta("content-language"),
        scan.meta("og:locale"),
    ];
    stated.into_iter().flatten().find_map(|stated| {
        let mut parts = stated.split(',').next()?.trim().split(['-', '_']);
        let is_language = |part: &&str| {
            matches!(part.len(), 2 | 3) && part.bytes().all(|byte| byte.is_ascii_alphabetic())
        };
        let mut tag = parts.next().filter(is_language)?.to_ascii_lowercase();
        let is_subtag = |part: &&str| {
            matches!(part.len(), 2..=8) && part.bytes().all(|byte| byte.is_ascii_alphanumeric())
        };
        for part in parts.take_while(is_subtag).take(2) {
            tag = format!(
                "{tag}-{}",
                if part.len() == 2 {
                    part.to_ascii_uppercase()
                } else {
                    part.into()
                }
            );
        }
        Some(tag)
    })
}

/// RFC 3339 in UTC, or a bare date if the page gives no time.
fn published(outline: &Outline, scan: &Scan) -> Option<String> {
    // One string is wanted, so the blocks are not parsed.
    let in_json_ld = scan.json_ld.iter().filter_map(|block| {
        let value = block
            .split_once("\"datePublished\"")?
            .1
            .trim_start()
            .strip_prefix(':')?;
        value.trim_start().strip_prefix('"')?.split('"').next()
    });
    let in_metas = DATE_METAS.iter().filter_map(|name| scan.meta(name));
    in_json_ld
        .chain(outline.published)
        .chain(in_metas)
        .find_map(|written| {
            let time = timestamp::parse(&decode_attribute(written))?;
            Some(
                time.format(if written.contains(':') {
                    "%FT%TZ"
                } else {
                    "%F"
                })
                .to_string(),
            )
        })
}
