//! A page as paragraphs, and a flat tree of the block elements around them.

use super::role::Role;
use super::spacing;
use crate::extract::html::entities::decode_text;
use crate::extract::html::name::*;
use crate::extract::html::tokenizer::{Tag, Token};
use foldhash::fast::FixedState;
use std::hash::BuildHasher;
use std::ops::Range;

/// Elements past these limits are ignored, and their text goes to the one around them.
const MAX_DEPTH: usize = 256;
const MAX_ELEMENTS: usize = 200_000;
const REMEMBERED_TAGS: usize = 256;

/// A parent always comes before its children. The first stands for the page, and is its own parent.
#[derive(Default)]
pub struct Element {
    pub name: Name,
    pub parent: usize,
    pub role: Role,
    /// A hash of the start tag as written.
    pub tag: u64,
}

pub struct Paragraph {
    pub element: usize,
    /// In `Outline::text`.
    pub range: Range<usize>,
    /// How many of its bytes are in links.
    pub linked: usize,
}

#[derive(Default)]
pub struct Outline<'a> {
    pub elements: Vec<Element>,
    pub paragraphs: Vec<Paragraph>,
    pub text: String,
    pub language: Option<&'a str>,
    /// The first date that an element of the page marks as its date of publication.
    pub published: Option<&'a str>,
}

impl Outline<'_> {
    pub fn text_of(&self, paragraph: &Paragraph) -> &str {
        &self.text[paragraph.range.clone()]
    }

    /// The element and those around it.
    pub fn ancestry(&self, element: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(element), |&index| {
            (index != 0).then(|| self.elements[index].parent)
        })
    }

    pub fn name_of(&self, paragraph: &Paragraph) -> Name {
        self.elements[paragraph.element].name
    }
}

/// An open tag, and what holds within it.
#[derive(Clone, Copy, Default)]
struct Open {
    name: Name,
    element: usize,
    is_block: bool,
    in_link: bool,
    in_code: bool,
    keeps_spaces: bool,
    is_mute: bool,
}

pub struct Builder<'a> {
    outline: Outline<'a>,
    current: Open,
    /// The tags around `current`.
    around: Vec<Open>,
    paragraph_start: usize,
    linked: usize,
    /// Pages repeat their tags, and reading classes is the slowest step. Keyed by a tag's hash.
    roles: [(u64, Role); REMEMBERED_TAGS],
}

impl<'a> Builder<'a> {
    pub fn new(html: &str) -> Self {
        let mut elements = Vec::with_capacity(html.len() / 128);
        elements.push(Element::default());
        let paragraphs = Vec::with_capacity(html.len() / 128);
        Self {
            outline: Outline {
                elements,
                paragraphs,
                text: String::with_capacity(html.len() / 2),
                ..Outline::default()
            },
            current: Open {
                is_block: true,
                ..Open::default()
            },
            around: Vec::with_capacity(32),
            paragraph_start: 0,
            linked: 0,
            roles: [(0, Role::Plain); REMEMBERED_TAGS],
        }
    }

    #[inline(always)]
    pub fn add(&mut self, token: &Token<'a>) {
        match token {
            Token::Text(text) => self.text(text),
            Token::Start(tag) => self.start(tag),
            Token::End(name) => self.end(*name),
        }
    }

    pub fn finish(mut self) -> Outline<'a> {
        self.end_paragraph();
        self.outline
    }

    fn text(&mut self, written: &str) {
        let text = &mut self.outline.text;
        let before = text.len();
        match self.current {
            Open { is_mute: true, .. } => {}
            Open {
                keeps_spaces: true, ..
            } => spacing::push_preformatted(text, &decode_text(written)),
            _ => spacing::push_flowing(text, written, self.paragraph_start),
        }
        if self.current.in_link {
            self.linked += text.len() - before;
        }
    }

    fn start(&mut self, tag: &Tag<'a>) {
        let name = tag.name;
        match name {
            BR | HR => return self.end_paragraph(),
            HTML => self.outline.language = self.outline.language.or(tag.values(["lang"])[0]),
            TIME | META if self.outline.published.is_none() => {
                self.outline.published = published(tag)
            }
            _ => {}
        }
        if name.is_void()
            || tag.raw_text.is_some()
            || matches!(name, HTML | HEAD | BODY)
            || tag.foreign && tag.closes_itself()
        {
            return;
        }
        let mut is_block = is_block(name);
        if is_block || name == A {
            self.close_implied(name);
        }
        if self.around.len() == MAX_DEPTH || self.outline.elements.len() == MAX_ELEMENTS {
            return if is_block {
                self.end_paragraph()
            };
        }
        let mut open = Open {
            name,
            ..self.current
        };
        open.in_link |= name == A && tag.values(["href"])[0].is_some();
        open.in_code |= matches!(name, PRE | CODE);
        open.keeps_spaces |= name == PRE;
        open.is_mute |= matches!(
            name,
            SVG | SELECT | DATALIST | TEMPLATE | VIDEO | AUDIO | CANVAS | ANNOTATION | RT
        );
        // Highlighted code has classes such as `comment`.
        let is_read = is_block || !(self.current.in_code || open.is_mute);
        let (hash, role) = if is_read {
            self.role(tag)
        } else {
            (0, Role::Plain)
        };
        if role != Role::Plain && !is_block {
            // Within a sentence it stays, unless it is hidden or a link such as "Share".
            is_block = self.outline.text.len() == self.paragraph_start;
            open.is_mute |= !is_block
                && (role == Role::Foreign || role == Role::Furniture && matches!(name, A | BUTTON));
        }
        if is_block {
            self.end_paragraph();
            open.element = self.outline.elements.len();
            self.outline.elements.push(Element {
                name,
                parent: self.current.element,
                role,
                tag: hash,
            });
        }
        self.around.push(std::mem::replace(
            &mut self.current,
            Open { is_block, ..open },
        ));
    }

    fn role(&mut self, tag: &Tag) -> (u64, Role) {
        let hash = FixedState::default().hash_one((tag.name, tag.source()));
        let slot = &mut self.roles[hash as usize % REMEMBERED_TAGS];
        if slot.0 != hash {
            *slot = (hash, Role::of(tag));
        }
        *slot
    }

    /// Closes what a start tag ends, such as the `<li>` before an `<li>`.
    fn close_implied(&mut self, name: Name) {
        let is_wall = |open: Name| is_block(open) && !matches!(open, P | DIV);
        match name {
            A if self.current.in_link => return self.close(|open| open == A, is_block),
            A => return,
            LI => self.close(|open| open == LI, is_wall),
            DD | DT => self.close(|open| matches!(open, DD | DT), is_wall),
            TD | TH => self.close(
                |open| matches!(open, TD | TH),
                |open| matches!(open, TR | TABLE),
            ),
            TR => self.close(|open| open == TR, |open| open == TABLE),
            _ => {}
        }
        if self.outline.elements[self.current.element].name == P {
            self.close(|open| open == P, is_block);
        }
    }

    fn end(&mut self, name: Name) {
        if name == self.current.name {
            self.pop();
        } else if name.is_heading() {
            self.close(Name::is_heading, |open| matches!(open, TD | TH));
        } else if is_block(name) && !matches!(name, P | FORM) {
            self.close(|open| open == name, |open| open == TABLE);
        } else {
            self.close(
                |open| open == name,
                |open| name != A && name != TEMPLATE && is_block(open),
            );
        }
    }

    /// Closes the nearest `target` and all within it, unless a `wall` is nearer.
    fn close(&mut self, target: impl Fn(Name) -> bool, wall: impl Fn(Name) -> bool) {
        let outwards = std::iter::once(&self.current).chain(self.around.iter().rev());
        let nearest = outwards
            .enumerate()
            .find(|(_, open)| target(open.name) || wall(open.name));
        if let Some((distance, open)) = nearest
            && target(open.name)
        {
            (0..=distance).for_each(|_| self.pop());
        }
    }

    fn pop(&mut self) {
        if self.current.is_block {
            self.end_paragraph();
        }
        self.current = self.around.pop().unwrap_or(self.current);
    }

    fn end_paragraph(&mut self) {
        let Outline {
            text, paragraphs, ..
        } = &mut self.outline;
        let start = self.paragraph_start;
        text.truncate(start + text[start..].trim_ascii_end().len());
        if text.len() > start {
            let linked = self.linked.min(text.len() - start);
            paragraphs.push(Paragraph {
                element: self.current.element,
                range: start..text.len(),
                linked,
            });
        }
        (self.paragraph_start, self.linked) = (text.len(), 0);
    }
}

fn published<'a>(tag: &Tag<'a>) -> Option<&'a str> {
    let [datetime, content, itemprop, pubdate, class] =
        tag.values(["datetime", "content", "itemprop", "pubdate", "class"]);
    let says_so = |value: Option<&str>| value.is_some_and(|value| value.contains("ublished"));
    datetime
        .or(content)
        .filter(|_| pubdate.is_some() || says_so(itemprop) || says_so(class))
}

#[rustfmt::skip]
fn is_block(name: Name) -> bool {
    name.is_heading() || matches!(name,
        ADDRESS | ARTICLE | ASIDE | BLOCKQUOTE | CAPTION | CENTER | DD | DETAILS | DIALOG | DIV | DL
        | DT | FIELDSET | FIGCAPTION | FIGURE | FOOTER | FORM | HEADER | LI | MAIN | MENU | NAV | OL
        | P | PRE | SECTION | SUMMARY | TABLE | TD | TH | TR | UL)
}
