//! A page's heading, its runs of text and its signs of being a product's, without a DOM.

use super::{codes, vocabulary};
use crate::extract::facts::dom::offset;
use crate::extract::facts::price::{Price, size};
use crate::extract::facts::{Page, availability};
use crate::extract::html::entities::decode_text;
use crate::extract::html::name::{A, BUTTON, DIV, FORM, H1, H2, H3, INPUT, Name, TITLE};
use crate::extract::html::tokenizer::{Token, Tokenizer};
use std::ops::Range;

const MAX_HEADINGS: usize = 100;
const MIN_TITLE_START: usize = 15;
const MAX_HEADING_RUNS: usize = 8;
const MAX_NAME: usize = 500;
/// A paragraph counts for no more than this in a distance.
pub const MAX_RUN: usize = 200;
/// How many bytes of text after the heading may still belong to the offer.
const OFFER_REACH: usize = 7_000;

/// How many runs of text after the heading are searched for prices without a DOM.
const PRICE_REACH: usize = 60;

pub struct Outline<'a> {
    pub html: &'a str,
    titles: Vec<String>,
    pub heading: Option<Heading>,
    /// Each stretch of text between two tags, trimmed, as written.
    pub runs: Vec<&'a str>,
    /// For each run, the attributes of the last start tag before it.
    pub openers: Vec<&'a str>,
    /// The attributes of each link, button, field and form.
    controls: Vec<&'a str>,
    /// The runs within links and buttons.
    captions: Vec<&'a str>,
}

pub struct Heading {
    /// Where its tag's attributes start in the page.
    pub offset: usize,
    pub runs: Range<usize>,
    tag: Name,
    text: String,
}

impl<'a> Outline<'a> {
    pub fn of(page: &Page<'a>) -> Self {
        let titles = page.meta("og:title").into_iter().map(line).collect();
        let mut outline = Outline {
            html: page.html,
            titles,
            heading: None,
            runs: Vec::new(),
            openers: Vec::new(),
            controls: Vec::new(),
            captions: Vec::new(),
        };
        let mut headings: Vec<Heading> = Vec::new();
        let (mut in_heading, mut in_control, mut has_title) = (false, false, false);
        let mut opener = &page.html[..0];
        for token in Tokenizer::new(page.html) {
            match token {
                // A stray `<` is not a slice of the page.
                Token::Text(text) if matches!(text.trim_ascii(), "" | "<") => {}
                Token::Text(text) => {
                    outline.runs.push(text.trim_ascii());
                    outline.openers.push(opener);
                    outline.captions.extend(in_control.then_some(text));
                    if let Some(heading) = headings.last_mut().filter(|_| in_heading) {
                        heading.runs.end += 1;
                        in_heading = heading.runs.len() < MAX_HEADING_RUNS;
                    }
                }
                Token::Start(tag) if tag.foreign => {}
                Token::Start(tag) => {
                    opener = tag.source();
                    match tag.name {
                        TITLE if !std::mem::replace(&mut has_title, true) => {
                            outline.titles.extend(tag.raw_text.map(line))
                        }
                        A | BUTTON | INPUT | FORM => {
                            in_control |= matches!(tag.name, A | BUTTON);
                            outline.controls.push(tag.source());
                        }
                        H1 | H2 | H3
                            if !in_heading
                                && (headings.len() < MAX_HEADINGS
                                    || tag.name == H1 && headings.len() < 2 * MAX_HEADINGS) =>
                        {
                            let next = outline.runs.len();
                            headings.push(Heading {
                                offset: offset(page.html, tag.source()),
                                runs: next..next,
                                tag: tag.name,
                                text: String::new(),
                            });
                            in_heading = true;
                        }
                        _ => {}
                    }
                }
                Token::End(name) => {
                    in_heading &= !name.is_heading();
                    in_control &= !matches!(name, A | BUTTON);
                }
            }
        }
        headings.extend(outline.run_like_a_heading());
        outline.heading = outline.choose(headings);
        outline
    }

    /// Some shops put the name in a plain `div`. It is then most of the title, word for word.
    fn run_like_a_heading(&self) -> Option<Heading> {
        let is_name = |run: &&str| {
            self.titles.iter().any(|title| {
                (title.len() / 3..=title.len()).contains(&run.len()) && title.contains(run)
                    || run.len() >= MIN_TITLE_START && title.starts_with(run)
            })
        };
        let index = self.runs.iter().position(is_name)?;
        Some(Heading {
            offset: offset(self.html, self.openers[index]),
            runs: index..index + 1,
            tag: DIV,
            text: String::new(),
        })
    }

    /// The heading most like the page's title, with a head start for `h1`.
    fn choose(&self, headings: Vec<Heading>) -> Option<Heading> {
        let scored = headings
            .into_iter()
            .rev()
            .filter(|heading| !heading.runs.is_empty())
            .map(|heading| {
                let runs = self.runs[heading.runs.clone()].iter().map(|run| line(run));
                let text = line(&Vec::from_iter(runs).join(" "));
                let likeness = self
                    .titles
                    .iter()
                    .map(|title| likeness(&text, title))
                    .fold(0.0, f64::max);
                let score = likeness
                    + match heading.tag {
                        H1 => 0.35,
                        DIV => -0.2,
                        _ => 0.0,
                    };
                (score, Heading { text, ..heading })
            });
        let (score, heading) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
        (score >= 0.35).then_some(heading)
    }

    /// The heading without the badges and codes that a shop may put in it.
    pub fn name(&self) -> Option<String> {
        let heading = self.heading.as_ref()?;
        let runs = self.runs[heading.runs.clone()].iter().map(|run| line(run));
        let titled =
            runs.filter(|run| self.titles.iter().any(|title| title.contains(run.as_str())));
        let titled = Vec::from_iter(titled).join(" ");
        Some(if 2 * titled.len() > heading.text.len() {
            titled
        } else {
            heading.text.clone()
        })
    }

    pub fn titles(&self) -> Vec<&str> {
        let heading = self
            .heading
            .iter()
            .filter(|heading| heading.tag == H1)
            .map(|heading| &heading.text);
        self.titles
            .iter()
            .chain(heading)
            .map(String::as_str)
            .collect()
    }

    pub fn is_of_a_product(&self) -> bool {
        self.heading.is_some()
            && (self
                .runs_from_heading()
                .filter_map(short_price)
                .any(|price| price.sign.is_some())
                || codes::has_label(self)
                || self.has_buy_control())
    }

    fn has_buy_control(&self) -> bool {
        self.captions.iter().any(|caption| says_buy(caption))
            || self
                .controls
                .iter()
                .any(|control| vocabulary::BUY_NAME.is_match(control))
    }

    fn runs_from_heading(&self) -> impl Iterator<Item = &'a str> {
        let start = self
            .heading
            .as_ref()
            .map_or(self.runs.len(), |heading| heading.runs.start);
        self.runs[start..].iter().copied().take(PRICE_REACH)
    }

    /// Whether `amount` may be written near the heading with a lower price next to it.
    pub fn shows_less_than(&self, amount: &str) -> bool {
        let numbers = self
            .runs_from_heading()
            .map(|run| Some(size(&short_price(run)?.amount).trunc()));
        let (numbers, whole) = (Vec::from_iter(numbers), size(amount).trunc());
        (0..numbers.len()).any(|from| {
            let mut near = numbers[from..].iter().take(6).flatten();
            near.clone().any(|number| *number == whole)
                && near.any(|number| (whole / 4.0..whole).contains(number))
        })
    }

    /// Whether the whole part of `amount` is written anywhere.
    pub fn shows(&self, amount: &str) -> bool {
        let whole = amount.split('.').next().unwrap_or(amount);
        let last_group = &whole[whole.len().saturating_sub(3)..];
        self.runs
            .iter()
            .filter(|run| run.len() <= MAX_RUN)
            .any(|run| {
                run.split(|c: char| !c.is_ascii_digit())
                    .any(|digits| digits == whole || digits == last_group)
            })
    }

    pub fn says_free(&self) -> bool {
        let is_free = |run: &str| {
            Price::from_prose(&line(run), None).is_some_and(|price| {
                price.amount == "0" && (price.sign.is_some() || !run.contains('0'))
            })
        };
        self.runs_from_heading().any(is_free)
    }

    pub fn says_gone(&self) -> bool {
        let mut runs = self.runs_from_heading().filter(|run| run.len() <= MAX_RUN);
        runs.any(|run| availability::said_in(&line(run)).is_some_and(availability::is_gone))
    }

    /// How much of the page must be parsed to find the offer.
    pub fn end_of_offer(&self) -> Option<usize> {
        let mut read = 0;
        let beyond = self.runs[self.heading.as_ref()?.runs.end..]
            .iter()
            .find(|run| {
                read += run.len().min(MAX_RUN);
                read > OFFER_REACH
            });
        Some(beyond.map_or(self.html.len(), |run| offset(self.html, run)))
    }
}

fn short_price(run: &str) -> Option<Price> {
    let is_short_number = run.len() <= 30 && run.contains(char::is_numeric);
    Price::from_prose(&line(is_short_number.then_some(run)?), None)
}

pub fn says_buy(text: &str) -> bool {
    let text = text.trim_ascii();
    text.len() <= 60
        && match text.is_ascii() && !text.contains('&') {
            true => vocabulary::BUY_TEXT.is_match(text),
            false => vocabulary::BUY_TEXT.is_match(&decode_text(text).to_lowercase()),
        }
}

/// The start of some text as written, decoded and on one line.
pub fn line(written: &str) -> String {
    let text = decode_text(&written[..written.floor_char_boundary(MAX_NAME)]);
    Vec::from_iter(text.split_whitespace()).join(" ")
}

/// From 0 to 1. A title adds words to a name, so it counts most that the name's words are in it.
pub fn likeness(name: &str, title: &str) -> f64 {
    fn words(text: &str) -> Vec<&str> {
        let mut words = Vec::from_iter(
            text.split(|c: char| !c.is_alphanumeric())
                .filter(|word| !word.is_empty()),
        );
        words.sort_unstable();
        words.dedup();
        words
    }
    let (name, title) = (name.to_lowercase(), title.to_lowercase());
    let (name, title) = (words(&name), words(&title));
    let shared = name
        .iter()
        .filter(|word| title.binary_search(word).is_ok())
        .count();
    3.0 * shared as f64 / (2 * name.len() + title.len()).max(1) as f64
}
