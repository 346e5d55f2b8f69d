//! A `select` document, and an element's text at a bounded cost.

use super::MAX_VALUE;
use crate::extract::html;
use crate::extract::html::tokenizer::Tag;
use select::document::Document;
use select::node::Node;
use std::cell::Cell;
use std::ops::Range;

/// What `text` looks at, at most: elements may be nested in one another a thousand deep.
const MAX_NODES: usize = 400;
const MAX_BYTES: usize = 20_000;
/// The same over all calls, in bytes: nested elements read one text again and again.
const RATION: usize = 200_000_000;
const BYTES_FOR_A_NODE: usize = 8;
/// The attribute that `Dom::slim` puts on one chosen element.
pub const MARK: &str = "houseguest-mark";
/// The attributes that tell what a control does, besides its class and id.
pub const PURPOSE: [&str; 4] = ["name", "value", "onclick", "action"];

pub struct Dom {
    document: Document,
    /// For each node, the index just past its last descendant.
    ends: Vec<usize>,
    ration: Cell<usize>,
}

impl Dom {
    pub fn whole(page: &str) -> Result<Dom, String> {
        html::dom::parse(page, |_, _| {}).map(Dom::new)
    }

    /// Leaves out scripts, styles and the attributes that no reader asks for, which are most of a
    /// shop's page. The tag whose attributes start at `marked` gets `MARK`.
    pub fn slim(page: &str, marked: Option<usize>) -> Result<Dom, String> {
        let document = html::dom::parse(page, |tag, parts| {
            parts.raw_text = None;
            thin_out(tag, &mut parts.attributes);
            if marked == Some(offset(page, tag.source())) {
                parts.attributes.push((MARK, ""));
            }
        });
        document.map(Dom::new)
    }

    fn new(document: Document) -> Dom {
        let mut ends: Vec<usize> = (1..=document.nodes.len()).collect();
        for node in document.nodes.iter().rev() {
            if let Some(last) = node.last_child {
                ends[node.index] = ends[last];
            }
        }
        Dom {
            document,
            ends,
            ration: Cell::new(RATION),
        }
    }

    /// Gives `found` back, unless texts went missing from it because their ration was used up.
    pub fn vouch_for<T>(&self, found: T) -> Result<T, String> {
        match self.ration.get() {
            0 => Err("the page's text is nested in too many elements to be read".into()),
            _ => Ok(found),
        }
    }

    /// Says whether any of the ration is left.
    fn spend(&self, bytes: usize) -> bool {
        self.ration.update(|left| left.saturating_sub(bytes));
        self.ration.get() > 0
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
            let Some(node) = self
                .nodes(next..span.end)
                .next()
                .filter(|_| self.spend(BYTES_FOR_A_NODE))
            else {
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
            self.spend(part.len());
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

fn thin_out(tag: &Tag, attributes: &mut Vec<(&str, &str)>) {
    const MARKUP: [&str; 4] = ["itemprop", "itemscope", "property", "typeof"];
    const KEPT: [&str; 4] = ["class", "id", "hidden", "disabled"];
    let is_one_of =
        |names: &[&str], name: &str| names.iter().any(|own| own.eq_ignore_ascii_case(name));
    if tag.foreign {
        return attributes.clear();
    }
    if attributes.iter().any(|(name, _)| is_one_of(&MARKUP, name)) {
        return;
    }
    attributes.retain_mut(|(name, value)| {
        if name.eq_ignore_ascii_case("href") {
            // Only whether a link leaves the page matters, or else what it runs.
            if value.starts_with("javascript") {
                *name = "onclick";
                return true;
            }
            !matches!(std::mem::take(value).as_bytes(), [] | [b'#', ..])
        } else if name.eq_ignore_ascii_case("style") {
            let words = ["none", "hidden", "line-through"];
            words.iter().any(|word| value.contains(word))
        } else {
            is_one_of(&KEPT, name) || is_one_of(&PURPOSE, name) || is_hook(name)
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_vouched_for_once_texts_go_missing() {
        let dom = Dom::whole(&format!("<p>{}", "x".repeat(MAX_BYTES))).unwrap();
        let read = || dom.vouch_for(dom.text(dom.elements().last().unwrap()).len());
        assert_eq!(read(), Ok(MAX_VALUE));
        assert!((0..RATION / MAX_BYTES).any(|_| read().is_err()));
    }
}
