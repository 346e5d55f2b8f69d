//! A product's SKU and GTIN, from the labels on its page and from the id in its address.

use super::outline::{Outline, line};
use super::vocabulary::{GTIN_LABELS, LOOSE_SKU_LABELS, SKU_LABELS};
use crate::extract::fact::Product;
use crate::extract::facts::tidy;
use std::collections::HashMap;
use std::sync::LazyLock;
use url::Url;

/// How many runs of text from the heading a loose label, and any label before it, may stand.
const LOOSE_REACH: usize = 60;
const REACH_BEFORE: usize = 12;
const MAX_RUN: usize = 100;
const MAX_CODE: usize = 40;
/// A label that comes with more codes than this is that of a list's entries.
const MAX_CODES: usize = 2;

#[derive(Clone, Copy, PartialEq)]
enum Label {
    Sku,
    LooseSku,
    Gtin,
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
pub fn complete<'a>(product: &mut Product, outline: impl FnOnce() -> &'a Outline<'a>, url: &Url) {
    if product.sku.is_some() {
        return;
    }
    let outline = outline();
    let labelled = labelled(outline, usize::MAX);
    let first = |wanted| {
        let mut codes = labelled.iter().filter(|(label, ..)| *label == wanted);
        let (_, distance, code) = codes.clone().next()?;
        let is_of_a_list = codes.by_ref().filter(|(.., other)| other != code).count() >= MAX_CODES;
        (*distance <= LOOSE_REACH || !is_of_a_list).then(|| code.clone())
    };
    product.sku = first(Label::Sku)
        .or_else(|| first(Label::LooseSku))
        .or_else(|| id_in_address(outline, url));
    product.gtin = product
        .gtin
        .take()
        .or_else(|| tidy::gtin(&first(Label::Gtin)?));
}

/// Whether a SKU is labelled as such close to the heading.
pub fn has_label(outline: &Outline) -> bool {
    labelled(outline, LOOSE_REACH)
        .iter()
        .any(|(label, ..)| *label == Label::Sku)
}

/// Each labelled code with its distance from the heading, nearest first.
fn labelled(outline: &Outline, reach: usize) -> Vec<(Label, usize, String)> {
    let heading = outline
        .heading
        .as_ref()
        .map_or(0, |heading| heading.runs.start);
    let indexes =
        heading.saturating_sub(REACH_BEFORE)..outline.runs.len().min(heading.saturating_add(reach));
    let found = indexes.filter_map(|index| {
        let (label, code) = read_label(&outline.runs[index..])?;
        let distance = index.abs_diff(heading);
        (label != Label::LooseSku || distance <= LOOSE_REACH).then_some((label, distance, code))
    });
    let mut found = Vec::from_iter(found);
    found.sort_by_key(|(_, distance, _)| *distance);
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
    let is_code = (3..=MAX_CODE).contains(&code.len())
        && code
            .chars()
            .all(|c| c.is_alphanumeric() || " -_./+".contains(c))
        && (code.contains(char::is_numeric)
            || label == Label::Sku && !code.contains(char::is_lowercase))
        && (is_whole || is_set_off || label != Label::LooseSku);
    is_code.then(|| (label, code.to_owned()))
}

/// A word of the address that the page also shows by itself, or that its order form holds.
fn id_in_address(outline: &Outline, url: &Url) -> Option<String> {
    let address = &url[url::Position::BeforePath..url::Position::AfterQuery];
    let words = address.split(|c: char| !c.is_ascii_alphanumeric());
    // As in `lamp-p40012.html`.
    let words = words.flat_map(|word| [word, word.trim_start_matches(char::is_alphabetic)]);
    let is_id =
        |word: &&str| (5..=MAX_CODE).contains(&word.len()) && word.contains(char::is_numeric);
    let ids = Vec::from_iter(words.filter(is_id).take(16));
    if ids.is_empty() {
        return None;
    }
    let find = |value: &str| {
        ids.iter()
            .any(|id| id.eq_ignore_ascii_case(value))
            .then(|| value.to_owned())
    };
    let shown = outline
        .runs
        .iter()
        .filter_map(|run| run.rsplit([':', '#']).next());
    let names_id = |name: &str| {
        ["id", "sku", "code", "number"]
            .iter()
            .any(|end| name.to_ascii_lowercase().ends_with(end))
    };
    let held = outline.id_tags.iter().flat_map(|tag| {
        let attributes = tag.attributes().filter(|(_, value)| find(value).is_some());
        attributes
            .filter(|(name, _)| *name == "value" || names_id(name))
            .map(|(_, value)| value)
    });
    shown.chain(held).find_map(|value| find(value.trim_ascii()))
}
