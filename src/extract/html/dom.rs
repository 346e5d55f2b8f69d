//! A `select` document of any page, or the reason why it would cost too much.
//!
//! `select::Document::from` overflows the stack on deep nesting, and takes quadratic time or
//! memory on other pages. No guess made beforehand is safe against a page built to fool it, so
//! html5ever's tree builder gets our own tokens, and is stopped when its state passes a limit.

use super::arena::{Arena, MAX_ATTRIBUTES, MAX_DEPTH, too_deep};
use super::entities::{decode_attribute, decode_text};
use super::name::{TEXTAREA, TITLE};
use super::tokenizer::{Tag, Token, Tokenizer};
use html5ever::tendril::StrTendril;
use html5ever::tokenizer::{self as tree, Doctype, TagKind, TokenSink, TokenSinkResult};
use html5ever::tree_builder::{Tracer, TreeBuilder, TreeSink};
use html5ever::{Attribute, LocalName, QualName, namespace_url, ns};
use select::document::Document;
use std::cell::Cell;

/// Counts nodes and attributes. A page also gets no more than one for each of its bytes.
const MAX_PARTS: usize = 1_000_000;
/// For the elements that a page leaves unwritten.
const SPARE_PARTS: usize = 1024;
/// For each token, the tree builder may search every open element, and compare its attributes.
const MAX_STEPS: usize = 100_000_000;
const TOKENS_BETWEEN_CHECKS: usize = 64;

/// What goes into the document from a start tag, as written.
#[derive(Default)]
pub struct Parts<'a> {
    pub attributes: Vec<(&'a str, &'a str)>,
    pub raw_text: Option<&'a str>,
}

/// `edit` may change what each start tag gives. There are no comments, and there is no quirks
/// mode. The error is in words for the operator.
pub fn parse<'a>(
    html: &'a str,
    mut edit: impl FnMut(&Tag<'a>, &mut Parts<'a>),
) -> Result<Document, String> {
    let mut builder = Builder::new(MAX_PARTS.min(html.len() + SPARE_PARTS));
    let (mut tokens, mut parts) = (Tokenizer::new(html), Parts::default());
    for count in 1.. {
        match tokens.next() {
            None => break,
            Some(Token::Text(text)) => builder.text(&decode_text(text)),
            Some(Token::End(_)) => builder.end(local_name(tokens.written_name())),
            Some(Token::Start(tag)) => {
                parts.attributes.clear();
                parts
                    .attributes
                    .extend(tag.attributes().take(MAX_ATTRIBUTES + 1));
                if parts.attributes.len() > MAX_ATTRIBUTES {
                    return Err(format!("a tag has more than {MAX_ATTRIBUTES} attributes"));
                }
                parts.raw_text = tag.raw_text;
                edit(&tag, &mut parts);
                builder.start(local_name(tokens.written_name()), &tag, &parts);
            }
        }
        if count % TOKENS_BETWEEN_CHECKS == 0 {
            builder.check()?;
        }
    }
    builder.finish()
}

struct Builder {
    tree: TreeBuilder<usize, Arena>,
    steps: usize,
}

impl Builder {
    fn new(parts: usize) -> Self {
        let mut builder = Builder {
            tree: TreeBuilder::new(Arena::new(parts), Default::default()),
            steps: 0,
        };
        builder.send(tree::DoctypeToken(Doctype {
            name: Some("html".into()),
            ..Doctype::new()
        }));
        builder
    }

    /// Says whether the tree builder now waits for raw text.
    fn send(&mut self, token: tree::Token) -> bool {
        matches!(
            self.tree.process_token(token, 1),
            TokenSinkResult::RawData(_)
        )
    }

    fn text(&mut self, text: &str) {
        self.send(tree::CharacterTokens(tendril(text)));
    }

    fn start(&mut self, name: LocalName, tag: &Tag, parts: &Parts) {
        let mut attrs: Vec<Attribute> = Vec::with_capacity(parts.attributes.len());
        for (name, value) in &parts.attributes {
            let name = QualName::new(None, ns!(), local_name(name));
            if attrs.iter().all(|earlier| earlier.name != name) {
                let value = tendril(&decode_attribute(value));
                attrs.push(Attribute { name, value });
            }
        }
        let waits_for_raw_text = self.send(tree::TagToken(tree::Tag {
            kind: TagKind::StartTag,
            name: name.clone(),
            self_closing: tag.closes_itself(),
            attrs,
        }));
        match parts.raw_text {
            Some(text) if matches!(tag.name, TITLE | TEXTAREA) => self.text(&decode_text(text)),
            Some(text) => self.text(text),
            None => {}
        }
        // Around an unclosed `<svg>` the two may disagree, and it panics on a tag within raw text.
        if waits_for_raw_text || tag.raw_text.is_some() {
            self.end(name);
        }
    }

    fn end(&mut self, name: LocalName) {
        self.send(tree::TagToken(tree::Tag {
            kind: TagKind::EndTag,
            name,
            self_closing: false,
            attrs: Vec::new(),
        }));
    }

    fn check(&mut self) -> Result<(), String> {
        let open = Open {
            arena: &self.tree.sink,
            elements: Cell::new(0),
            attributes: Cell::new(0),
        };
        self.tree.trace_handles(&open);
        if open.elements.get() > MAX_DEPTH {
            return Err(too_deep());
        }
        self.steps += TOKENS_BETWEEN_CHECKS * (open.elements.get() + open.attributes.get());
        if self.steps > MAX_STEPS {
            return Err("the page has too many tags for the depth of their nesting".into());
        }
        if self.tree.sink.is_full() {
            return Err("the page has too many elements".into());
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Document, String> {
        self.check()?;
        self.send(tree::EOFToken);
        self.tree.sink.finish()
    }
}

fn local_name(written: &str) -> LocalName {
    match written.bytes().any(|byte| byte.is_ascii_uppercase()) {
        true => written.to_ascii_lowercase().into(),
        false => written.into(),
    }
}

/// With `\n` for every line break, and without NUL.
fn tendril(text: &str) -> StrTendril {
    match memchr::memchr2(b'\r', 0, text.as_bytes()) {
        Some(_) => text
            .replace("\r\n", "\n")
            .replace('\r', "\n")
            .replace('\0', "")
            .into(),
        None => text.into(),
    }
}

/// Counts what the tree builder holds open.
struct Open<'a> {
    arena: &'a Arena,
    elements: Cell<usize>,
    attributes: Cell<usize>,
}

impl Tracer for Open<'_> {
    type Handle = usize;

    fn trace_handle(&self, node: &usize) {
        self.elements.update(|count| count + 1);
        self.attributes
            .update(|count| count + self.arena.attribute_count(*node));
    }
}
