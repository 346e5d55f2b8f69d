//! A `select` document, and an element's text at a bounded cost.

use super::MAX_VALUE;
use crate::extract::html;
use crate::extract::html::tokenizer::{Tag, Token, Tokenizer};
use select::document::Document;
use select::node::Node;
use std::ops::Range;

/// What `text` looks at, at most: elements may be nested in one another a thousand deep.
const MAX_NODES: usize = 400;
const MAX_BYTES: usize = 20_000;
/// The attribute that `Dom::slim` puts on one chosen element.
pub const MARK: &str = "houseguest-mark";

pub struct Dom {
    document: Document,
    /// For each node, the index just past its last descendant.
    ends: Vec<usize>,
}

impl Dom {
    pub fn whole(page: &str) -> Result<Dom, String> {
        let document = html::dom::parse(page)?;
        let mut ends: Vec<usize> = (1..=document.nodes.len()).collect();
        for node in document.nodes.iter().rev() {
            if let Some(last) = node.last_child {
                ends[node.index] = ends[last];
            }
        }
        Ok(Dom { document, ends })
    }

    /// Leaves out scripts, styles and the attributes that no reader asks for, which are most of a
    /// shop's page. The tag whose attributes start at `marked` gets `MARK`.
    pub fn slim(page: &str, marked: Option<usize>) -> Result<Dom, String> {
        let mut slim = String::with_capacity(page.len() / 4);
        let mut copied = 0;
        let mut cut = |slim: &mut String, part: &str| {
            let start = offset(page, part);
            slim.push_str(&page[copied..start]);
            copied = start + part.len();
        };
        for token in Tokenizer::new(page) {
            match token {
                Token::Text(text) if text.len() > 1 && text.trim_ascii().is_empty() => {
                    cut(&mut slim, &text[1..])
                }
                Token::Start(tag) => {
                    cut(&mut slim, tag.source());
                    if marked == Some(offset(page, tag.source())) {
                        slim.extend([" ", MARK]);
                    }
                    write_attributes(&mut slim, &tag);
                    if let Some(content) = tag.raw_text {
                        cut(&mut slim, content);
                    }
                }
                _ => {}
            }
        }
        slim.push_str(&page[copied..]);
        Dom::whole(&slim)
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// The nodes with these indexes, which are in the page's order.
    pub fn nodes(
        &self,
        indexes: Range<usize>,
    ) -> impl DoubleEndedIterator<Item = Node<'_>> + Clone {
        indexes.filter_map(|index| self.document.nth(index))
    }

    pub fn elements(&self) -> impl Iterator<Item = Node<'_>> + Clone {
        self.nodes(0..self.len())
            .filter(|node| node.name().is_some())
    }

    /// The indexes of a node and of all that it holds.
    pub fn span(&self, node: Node) -> Range<usize> {
        node.index()..self.ends[node.index()]
    }

    /// The start of an element's text, on one line.
    pub fn text(&self, element: Node) -> String {
        self.gather(element, false)
    }

    /// The same without what is struck out, and with `12<sup>99</sup>` as `12 99`.
    pub fn price_text(&self, element: Node) -> String {
        self.gather(element, true)
    }

    fn gather(&self, element: Node, as_price: bool) -> String {
        let span = self.span(element);
        let mut text = String::new();
        let (mut next, mut bytes_left, mut gap) = (span.start + 1, MAX_BYTES, false);
        for _ in 0..MAX_NODES {
            let Some(node) = self.nodes(next..span.end).next() else {
                break;
            };
            let unseen = matches!(node.name(), Some("script" | "style" | "noscript" | "svg"));
            let skipped = unseen || (as_price && is_struck(node));
            next = if skipped {
                self.span(node).end
            } else {
                next + 1
            };
            gap |= is_block(node) || node.prev().is_some_and(is_block);
            let Some(part) = node.as_text() else { continue };
            let part = &part[..part.floor_char_boundary(bytes_left)];
            bytes_left -= part.len();
            gap |=
                as_price && text.ends_with(char::is_numeric) && part.starts_with(char::is_numeric);
            for c in part.chars() {
                if c.is_whitespace() {
                    gap = true;
                } else if text.len() >= MAX_VALUE {
                    return text;
                } else {
                    text.extend((std::mem::take(&mut gap) && !text.is_empty()).then_some(' '));
                    text.push(c);
                }
            }
        }
        text
    }
}

/// Where `part`, a slice of `page`, starts in it.
pub fn offset(page: &str, part: &str) -> usize {
    part.as_ptr().addr() - page.as_ptr().addr()
}

pub fn is_struck(node: Node) -> bool {
    matches!(node.name(), Some("del" | "s" | "strike"))
        || node
            .attr("style")
            .is_some_and(|style| style.contains("line-through"))
}

/// Where classes are minified, the attributes meant for a site's own tests still name its parts.
pub fn is_hook(attribute: &str) -> bool {
    attribute.strip_prefix("data-").is_some_and(|name| {
        name.starts_with("test")
            || name.starts_with("auto")
            || matches!(name, "qa" | "cy" | "price-type")
    })
}

fn is_block(node: Node) -> bool {
    matches!(
        node.name(),
        Some(
            "br" | "div"
                | "p"
                | "li"
                | "td"
                | "th"
                | "tr"
                | "dt"
                | "dd"
                | "h1"
                | "h2"
                | "h3"
                | "h4"
                | "h5"
                | "h6"
        )
    )
}

fn write_attributes(slim: &mut String, tag: &Tag) {
    const MARKUP: [&str; 4] = ["itemprop", "itemscope", "property", "typeof"];
    const KEPT: [&str; 7] = ["class", "id", "hidden", "disabled", "type", "value", "name"];
    let start = slim.len();
    for (name, value) in tag.attributes().filter(|_| !tag.foreign) {
        let is = |wanted: &str| name.eq_ignore_ascii_case(wanted);
        if MARKUP.into_iter().any(is) {
            slim.truncate(start);
            return slim.push_str(tag.source());
        } else if is("href") {
            // Only whether a link leaves the page matters.
            let stays =
                value.is_empty() || value.starts_with('#') || value.starts_with("javascript");
            slim.push_str(if stays { "" } else { " href" });
        } else if KEPT.into_iter().any(is)
            || is_hook(name)
            || (is("style")
                && ["none", "hidden", "line-through"]
                    .iter()
                    .any(|word| value.contains(word)))
        {
            let quote = if value.contains('"') { "'" } else { "\"" };
            slim.extend([" ", name, "=", quote, value, quote]);
        }
    }
    if tag.foreign && tag.closes_itself() {
        slim.push_str(" /");
    }
}
