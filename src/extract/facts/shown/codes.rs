//! A product's SKU and GTIN, from the labels on its page and from the id in its address.

use super::hidden_data;
use super::outline::{Outline, line};
use super::vocabulary::{GTIN_LABELS, LOOSE_SKU_LABELS, SKU_LABELS, SKU_NAMES};
use crate::extract::fact::Product;
use crate::extract::facts::tidy;
use crate::extract::html::attributes::Attributes;
use std::collections::HashMap;
use std::sync::LazyLock;
use url::Url;

/// Distances from the heading, in runs of text.
const BESIDE: usize = 25;
const NEAR: usize = 80;
const REACH_BEFORE: usize = 12;
const MAX_RUN: usize = 100;
const MAX_CODE: usize = 40;
/// Any number of runs may follow one start tag, and each has it read again.
const MAX_OPENER: usize = 1_000;
/// A label that comes with more codes than this is that of a list's entries.
const MAX_CODES: usize = 2;

#[derive(Clone, Copy, PartialEq)]
enum Label {
    Sku,
    LooseSku,
    Gtin,
}

struct Labelled {
    label: Label,
    distance: usize,
    code: String,
}

static LABELS: LazyLock<HashMap<&str, Label>> = LazyLock::new(|| {
    let lists = [
        (SKU_LABELS, Label::Sku),
        (LOOSE_SKU_LABELS, Label::LooseSku),
        (GTIN_LABELS, Label::Gtin),
    ];
    lists
        .into_iter()
        .flat_map(|(words, label)| words.split('|').map(move |word| (word, label)))
        .collect()
});

/// Adds the codes that markup did not give.
pub fn complete(product: &mut Product, outline: &Outline, url: &Url) {
    let ids = ids_in(url, outline);
    let is_id = |text: &str| ids.iter().any(|id| id.eq_ignore_ascii_case(text));
    let is_shown = |code: &str| outline.runs.iter().any(|run| run.contains(code));
    if let Some(sku) = &product.sku {
        // Some shops mark up the page's unseen id or the model's name, and label the real SKU.
        let is_model =
            sku.contains(' ') && outline.titles().iter().any(|title| title.contains(sku));
        if is_model || is_id(sku) && !is_shown(sku) {
            let labelled = labelled(outline, NEAR)
                .into_iter()
                .find(|found| found.label == Label::Sku);
            product.sku = labelled.map(|found| found.code).or(product.sku.take());
        }
        return;
    }
    let labelled = labelled(outline, usize::MAX);
    let first = |label, reach| {
        let mut codes = labelled
            .iter()
            .filter(|found| found.label == label && found.distance <= reach);
        let first = codes.next()?;
        let is_of_a_list = codes.filter(|other| other.code != first.code).count() >= MAX_CODES;
        (!is_of_a_list).then(|| first.code.clone())
    };
    let shown_id = || {
        let shown = outline
            .runs
            .iter()
            .filter_map(|run| run.rsplit([':', '#']).next());
        shown
            .map(str::trim_ascii)
            .find(|text| is_id(text))
            .map(str::to_owned)
    };
    product.sku = first(Label::Sku, BESIDE)
        .or_else(|| first(Label::Sku, NEAR))
        .or_else(|| first(Label::LooseSku, BESIDE))
        .or_else(shown_id)
        .or_else(|| first(Label::Sku, usize::MAX))
        .or_else(|| first(Label::LooseSku, NEAR))
        .or_else(|| {
            product
                .specs
                .get("mpn")
                .filter(|mpn| {
                    is_shown(mpn) && could_be_a_code(mpn) && mpn.contains(char::is_numeric)
                })
                .cloned()
        })
        .or_else(|| product.specs.get("productid").cloned())
        .or_else(|| {
            let held = ids
                .iter()
                .find(|id| hidden_data::holds_id(outline.html, id));
            held.map(|&id| id.to_owned())
        });
    product.gtin = product
        .gtin
        .take()
        .or_else(|| tidy::gtin(&first(Label::Gtin, usize::MAX)?));
}

/// Whether a SKU is labelled close to the heading.
pub fn has_label(outline: &Outline) -> bool {
    labelled(outline, NEAR).iter().any(|found| {
        found.label == Label::Sku || found.label == Label::LooseSku && found.distance <= BESIDE
    })
}

/// The labelled codes, nearest to the heading first.
fn labelled(outline: &Outline, reach: usize) -> Vec<Labelled> {
    let heading = outline
        .heading
        .as_ref()
        .map_or(0, |heading| heading.runs.start);
    let indexes =
        heading.saturating_sub(REACH_BEFORE)..outline.runs.len().min(heading.saturating_add(reach));
    let found = indexes.filter_map(|index| {
        let (label, code) = read_label(&outline.runs[index..])
            .or_else(|| read_named(outline.openers[index], outline.runs[index]))?;
        Some(Labelled {
            label,
            distance: index.abs_diff(heading),
            code,
        })
    });
    let mut found = Vec::from_iter(found);
    found.sort_by_key(|found| found.distance);
    found
}

/// Reads `Item no. A12` from the first run, or from the first two or three.
fn read_label(runs: &[&str]) -> Option<(Label, String)> {
    let is_filler = |c: char| c.is_whitespace() || ":：#.-–°º№()|'’\"\u{200e}\u{200f}".contains(c);
    let text = line(runs.first().filter(|run| run.len() <= MAX_RUN)?);
    let (mut letters, mut found) = (String::new(), None);
    for (at, c) in text.char_indices().chain([(text.len(), ' ')]) {
        if is_filler(c) {
            found = LABELS
                .get(letters.as_str())
                .map(|label| (*label, at))
                .or(found);
        } else if c.is_alphabetic() && letters.len() < 40 {
            letters.extend(c.to_lowercase());
        } else {
            break;
        }
    }
    let (label, end) = found?;
    let rest = text[end..]
        .trim_start_matches("-13")
        .trim_start_matches(is_filler)
        .to_owned();
    let mut values = std::iter::once(rest).chain(runs[1..].iter().take(2).map(|run| line(run)));
    let value = values.find(|value| !value.chars().all(is_filler))?;
    let value = value.trim_matches(is_filler);
    // A code with spaces in it is in capitals and digits; what follows in lower case is prose.
    let mut words = value.split(' ');
    let first = words.next()?;
    let is_whole = words.clone().count() <= 3
        && words.clone().all(|word| {
            word.chars()
                .all(|c| c.is_ascii_uppercase() || c.is_ascii_digit())
        });
    let is_set_off = words
        .next()
        .is_some_and(|word| word.starts_with(['|', '(', '-', '/', '•']));
    let code = if is_whole {
        value
    } else {
        first.trim_end_matches([',', ';'])
    };
    let is_code = could_be_a_code(code)
        && (code.contains(char::is_numeric)
            || label == Label::Sku && !code.contains(char::is_lowercase))
        && (is_whole || is_set_off || label != Label::LooseSku);
    is_code.then(|| (label, code.to_owned()))
}

/// Reads a code that has no label, from an element such as `<span class="sku">`.
fn read_named(opener: &str, run: &str) -> Option<(Label, String)> {
    let is_code = could_be_a_code(run) && run.contains(char::is_numeric) && !run.contains(' ');
    let is_named = || {
        let names = Attributes::new(opener).values(["class", "id", "itemprop"]);
        let mut names = names
            .into_iter()
            .flatten()
            .flat_map(str::split_ascii_whitespace);
        names.any(|name| {
            let name = name.to_ascii_lowercase().replace(['-', '_'], "");
            SKU_NAMES
                .split('|')
                .any(|end| name.trim_end_matches("value").ends_with(end))
        })
    };
    (is_code && opener.len() <= MAX_OPENER && is_named()).then(|| (Label::LooseSku, run.to_owned()))
}

fn could_be_a_code(text: &str) -> bool {
    (3..=MAX_CODE).contains(&text.len())
        && text
            .chars()
            .all(|c| c.is_alphanumeric() || " -_./+".contains(c))
}

/// The words of the address that could be an id, leaving out those of the product's name.
fn ids_in<'a>(url: &'a Url, outline: &Outline) -> Vec<&'a str> {
    let name = outline.name().unwrap_or_default().to_lowercase();
    let address = &url[url::Position::BeforePath..url::Position::AfterQuery];
    let words = address.split(|c: char| !c.is_ascii_alphanumeric());
    // As in `lamp-p40012.html` and `/c12p40012/`.
    let words = words.flat_map(|word| {
        let before_digits = word.trim_end_matches(char::is_numeric).len();
        [
            word,
            word.trim_start_matches(char::is_alphabetic),
            &word[before_digits..],
        ]
    });
    let is_id = |word: &&str| {
        (5..=MAX_CODE).contains(&word.len())
            && word.contains(|c: char| c.is_numeric() || c.is_uppercase())
            && (word.contains(char::is_numeric) || !word.contains(char::is_lowercase))
            && !name.contains(&word.to_lowercase())
    };
    words.filter(is_id).take(16).collect()
}
