//! Splits HTML into tags and text as a browser does, without copying.

use super::attributes::Attributes;
use super::brackets::{Brackets, Pair, TEXT_COUNTED};
use super::foreign::Foreign;
use super::name::{MATH, Name, SVG};
use super::raw_text;
use memchr::{memchr, memmem};
use std::ops::Range;

/// Comments and doctypes are passed over.
pub enum Token<'a> {
    /// As written: entities are not decoded.
    Text(&'a str),
    Start(Tag<'a>),
    End(Name),
}

#[derive(Clone, Copy)]
pub struct Tag<'a> {
    pub name: Name,
    /// The page from the end of the name on.
    pub rest: &'a str,
    /// How much of `rest` comes before the `>`.
    length: usize,
    /// The content of a script, style, title or the like. No `End` follows such a tag.
    pub raw_text: Option<&'a str>,
    /// An SVG or MathML element.
    pub foreign: bool,
}

impl<'a> Tag<'a> {
    #[inline(always)]
    pub fn attributes(&self) -> Attributes<'a> {
        Attributes::new(self.rest)
    }

    /// The values of these lower-case attributes, as written.
    #[inline(always)]
    pub fn values<const N: usize>(&self, names: [&str; N]) -> [Option<&'a str>; N] {
        self.attributes().values(names)
    }

    /// All that stands between the name and the `>`.
    pub fn source(&self) -> &'a str {
        &self.rest[..self.length]
    }

    pub fn closes_itself(&self) -> bool {
        match self.source().as_bytes() {
            [b'/'] | [.., b'"', b'/'] => true,
            // The slash may be the end of an unquoted value.
            [.., b'/'] => self.attributes().finish().is_some_and(|(_, closes)| closes),
            _ => false,
        }
    }
}

/// Tells from the two bytes after a `<` that a tag is surely not one of a set.
pub struct Sieve([u32; 32]);

impl Sieve {
    /// Passes these elements, and all that changes how the rest of the page is read.
    pub const fn of(names: &[&str]) -> Self {
        const STATEFUL: &[&str] = &[
            "!-",
            "script",
            "style",
            "title",
            "textarea",
            "xmp",
            "iframe",
            "noscript",
            "plaintext",
            "svg",
            "math",
        ];
        Self([0; 32]).with(STATEFUL).with(names)
    }

    pub const fn with(mut self, mut names: &[&str]) -> Self {
        while let [name, rest @ ..] = names {
            let name = name.as_bytes();
            let seconds = if name.len() > 1 {
                name.split_at(1).1.split_at(1).0
            } else {
                b" \t\n\x0c\r/>"
            };
            let mut index = 0;
            while index < seconds.len() {
                self.0[name[0] as usize % 32] |= 1 << (seconds[index] % 32);
                index += 1;
            }
            names = rest;
        }
        self
    }

    #[inline(always)]
    fn passes(&self, bytes: &[u8], open: usize) -> bool {
        matches!(bytes.get(open + 1..open + 3),
            Some(&[first, second]) if self.0[first as usize % 32] >> (second % 32) & 1 != 0)
    }
}

/// What a `<` turned out to start.
enum Markup {
    /// With the place of its attributes.
    Start(Name, Range<usize>),
    End(Name),
    LessThan,
    Nothing,
}

pub struct Tokenizer<'a> {
    html: &'a str,
    brackets: Brackets<'a>,
    foreign: Foreign,
    /// Where the text that has not been given yet starts.
    position: usize,
    /// Found while looking for the end of a text.
    pending: Option<Pair>,
    name_start: usize,
}

impl<'a> Tokenizer<'a> {
    pub fn new(html: &'a str) -> Self {
        let brackets = Brackets::new(html.as_bytes());
        Self {
            html,
            brackets,
            foreign: Foreign::default(),
            position: 0,
            pending: None,
            name_start: 0,
        }
    }

    /// The next start tag that passes `sieve`, or some other before it. Much faster than `next`.
    #[inline(always)]
    pub fn skim(&mut self, sieve: &Sieve) -> Option<Tag<'a>> {
        let bytes = self.html.as_bytes();
        loop {
            let all = self.foreign.is_open();
            let pair = match self.pending.take() {
                Some(pair) => pair,
                None => self
                    .brackets
                    .next(all, |open| all || sieve.passes(bytes, open))?,
            };
            match self.markup(pair) {
                Markup::Start(name, span) => return Some(self.open(name, span)),
                Markup::End(_) | Markup::LessThan | Markup::Nothing => {}
            }
        }
    }

    /// The name of the last tag given.
    pub fn written_name(&self) -> &'a str {
        let rest = &self.html[self.name_start..];
        &rest[..Name::starting(rest.as_bytes()).1]
    }

    /// Whether what has been read surely holds more text than a notice would.
    pub fn saw_much_text(&self) -> bool {
        self.brackets.text_passed() > TEXT_COUNTED
    }

    #[inline(always)]
    fn markup(&mut self, pair: Pair) -> Markup {
        match self.html.as_bytes()[pair.open + 1..] {
            [first, ..] if first.is_ascii_alphabetic() => match self.tag(pair.open + 1, pair.close)
            {
                Some((name, span)) => Markup::Start(name, span),
                None => Markup::Nothing,
            },
            [b'/', first, ..] if first.is_ascii_alphabetic() => {
                let Some((name, _)) = self.tag(pair.open + 2, pair.close) else {
                    return Markup::Nothing;
                };
                if self.foreign.is_open() {
                    self.foreign.end(name);
                }
                Markup::End(name)
            }
            _ if self.skip_declaration(pair.open) => Markup::Nothing,
            _ => Markup::LessThan,
        }
    }

    /// A tag that the end of the page cuts short is dropped.
    #[inline(always)]
    fn tag(&mut self, name_start: usize, close: Option<usize>) -> Option<(Name, Range<usize>)> {
        let (name, name_length) = Name::starting(&self.html.as_bytes()[name_start..]);
        let start = name_start + name_length;
        let close = match close {
            Some(close) => close,
            None => self.close_exactly(start)?,
        };
        (self.name_start, self.position) = (name_start, close + 1);
        Some((name, start..close))
    }

    /// Moves past the tag whose attributes begin at `start`, and gives the place of its `>`.
    #[cold]
    fn close_exactly(&mut self, start: usize) -> Option<usize> {
        let close = Attributes::new(&self.html[start..])
            .finish()
            .map(|(at, _)| start + at);
        self.jump(close.map_or(self.html.len(), |close| close + 1));
        close
    }

    #[inline(always)]
    fn open(&mut self, name: Name, span: Range<usize>) -> Tag<'a> {
        let (rest, length) = (&self.html[span.start..], span.len());
        // Changing a finished tag would keep it in memory, and copying it from there is slow.
        let tag = |raw_text, foreign| Tag {
            name,
            rest,
            length,
            raw_text,
            foreign,
        };
        let foreign = (self.foreign.is_open() || matches!(name, SVG | MATH))
            && self.foreign.start(&tag(None, false));
        let is_raw = raw_text::holds_raw_text(name) && !foreign;
        tag(is_raw.then(|| self.raw_text(name)), foreign)
    }

    fn raw_text(&mut self, name: Name) -> &'a str {
        let (start, bytes) = (self.position, self.html.as_bytes());
        let end = start + raw_text::content_length(name, &bytes[start..]);
        if end == bytes.len() {
            self.jump(end);
        } else {
            self.close_exactly(end + 2 + Name::starting(&bytes[end + 2..]).1);
        }
        &self.html[start..end]
    }

    /// Moves past a comment or the like, and says so; or else past a `<` that is only text.
    fn skip_declaration(&mut self, open: usize) -> bool {
        let rest = &self.html.as_bytes()[open..];
        let length = match rest[1..] {
            [b'!', b'-', b'-', ..] => raw_text::comment_length(rest),
            _ if self.foreign.is_open() && rest.starts_with(b"<![CDATA[") => {
                memmem::find(rest, b"]]>").map_or(rest.len(), |at| at + 3)
            }
            [b'!' | b'?', ..] | [b'/', _, ..] => memchr(b'>', rest).map_or(rest.len(), |at| at + 1),
            _ => 1,
        };
        self.jump(open + length);
        length > 1
    }

    fn jump(&mut self, position: usize) {
        self.position = position;
        self.brackets.restart(position);
    }
}

impl<'a> Iterator for Tokenizer<'a> {
    type Item = Token<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            let pair = match self.pending.take() {
                Some(pair) => pair,
                None => {
                    let pair = self.brackets.next(true, |_| true);
                    let end = pair.as_ref().map_or(self.html.len(), |pair| pair.open);
                    if self.position < end {
                        let text = &self.html[self.position..end];
                        (self.position, self.pending) = (end, pair);
                        return Some(Token::Text(text));
                    }
                    pair?
                }
            };
            match self.markup(pair) {
                Markup::Start(name, span) => return Some(Token::Start(self.open(name, span))),
                Markup::End(name) => return Some(Token::End(name)),
                Markup::LessThan => return Some(Token::Text("<")),
                Markup::Nothing => {}
            }
        }
    }
}
