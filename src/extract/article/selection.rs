//! Chooses the paragraphs that are the page's own.

use super::container;
use super::outline::{Outline, Paragraph};
use super::weight::{Weight, weigh};
use crate::extract::html::name::*;

pub fn main_text<'o>(outline: &'o Outline, title: &str) -> Vec<&'o Paragraph> {
    let mut paragraphs = article(outline, title).unwrap_or_default();
    if paragraphs.is_empty() {
        paragraphs = within(outline, 0, |_| true);
    }
    if paragraphs.is_empty() {
        paragraphs.extend(&outline.paragraphs);
    }
    paragraphs
}

fn article<'o>(outline: &'o Outline, title: &str) -> Option<Vec<&'o Paragraph>> {
    let weights = weigh(outline);
    let container = container::find(outline, &weights)?;
    let is_list_of_teasers = weights[container].teasers >= 2.0 * weights[container].prose;
    let mut paragraphs = within(outline, container, |index| {
        !is_link_list(outline.elements[index].name, &weights[index])
            && (is_list_of_teasers || !weights[index].is_teaser)
    });
    paragraphs.retain(|paragraph| !is_pointer(outline, paragraph));
    let body = without_labels(outline, after_headline(outline, &paragraphs, title));
    Some(body.to_vec())
}

/// The paragraphs in `container` whose elements, up to it, all `belong` and are no boilerplate.
fn within<'o>(
    outline: &'o Outline,
    container: usize,
    belongs: impl Fn(usize) -> bool,
) -> Vec<&'o Paragraph> {
    let mut kept = vec![false; outline.elements.len()];
    for (index, element) in outline.elements.iter().enumerate().skip(container) {
        kept[index] = index == container
            || kept[element.parent] && !element.role.is_boilerplate() && belongs(index);
    }
    outline
        .paragraphs
        .iter()
        .filter(|paragraph| kept[paragraph.element])
        .collect()
}

/// A list or a table goes or stays whole.
fn is_link_list(name: Name, weight: &Weight) -> bool {
    weight.linked > 0.5 * weight.length
        && weight.prose < 0.25 * weight.length
        && !(matches!(name, P | TD | TH | TR | LI | DT | PRE) || name.is_heading())
}

/// Little more than a link to another page. An address that is written out is a citation.
fn is_pointer(outline: &Outline, paragraph: &Paragraph) -> bool {
    let text = outline.text_of(paragraph);
    5 * paragraph.linked > 4 * text.len()
        && matches!(outline.name_of(paragraph), P | DIV)
        && !(text.starts_with("http") || text.starts_with("www."))
}

/// The headline is the heading that makes up much of the title, or else an `<h1>` near the top.
fn after_headline<'p, 'o>(
    outline: &Outline,
    paragraphs: &'p [&'o Paragraph],
    title: &str,
) -> &'p [&'o Paragraph] {
    let length = |paragraphs: &[&Paragraph]| {
        paragraphs
            .iter()
            .map(|paragraph| paragraph.range.len())
            .sum::<usize>()
    };
    let by_title = paragraphs.iter().position(|paragraph| {
        let text = outline.text_of(paragraph);
        outline.name_of(paragraph).is_heading()
            && 3 * text.len() > title.len()
            && title.contains(text)
    });
    let by_name = paragraphs
        .iter()
        .position(|paragraph| outline.name_of(paragraph) == H1);
    let after = |headline: Option<usize>, most_before: f32| {
        let (before, after) = (&paragraphs[..headline?], &paragraphs[headline? + 1..]);
        ((length(before) as f32) < most_before * length(after) as f32).then_some(after)
    };
    after(by_title, 2.0)
        .or_else(|| after(by_name, 0.2))
        .unwrap_or(paragraphs)
}

/// Drops short lines that are no sentences from either end, and headings with nothing under them.
fn without_labels<'p, 'o>(
    outline: &Outline,
    paragraphs: &'p [&'o Paragraph],
) -> &'p [&'o Paragraph] {
    const MAX_LABEL: usize = 50;
    // A longer run of short lines is a poem, a list or an address.
    const MAX_RUN: usize = 3;
    let is_label = |paragraph: &Paragraph| {
        let text = outline.text_of(paragraph);
        text.len() < MAX_LABEL
            && !text.ends_with(['.', '!', '?', '"', '”', '»', '。', ')'])
            && !matches!(outline.name_of(paragraph), LI | TD | TH | DT | DD | PRE)
    };
    let is_heading = |paragraph: &Paragraph| outline.name_of(paragraph).is_heading();
    let if_short = |run: usize| if run <= MAX_RUN { run } else { 0 };
    let leading = paragraphs
        .iter()
        .take_while(|line| is_label(line) && !is_heading(line));
    let rest = &paragraphs[if_short(leading.count())..];
    let trailing = rest
        .iter()
        .rev()
        .take_while(|line| is_label(line) || is_heading(line));
    &rest[..rest.len() - if_short(trailing.count())]
}
