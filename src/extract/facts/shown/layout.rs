//! Where things stand on a product page: how far from its heading, and in what kind of part.

use super::outline::{MAX_RUN, says_buy};
use super::role::Role;
use super::vocabulary;
use crate::extract::facts::dom::{self, Dom};
use select::node::Node;
use std::cell::OnceCell;

/// An element with less text than this, a link and a twin beside it is one entry of a list.
const MAX_CARD_TEXT: usize = 600;
/// How far up the tree an element's surroundings are looked at.
const MAX_ANCESTORS: usize = 40;
const MAX_WRAPPERS: usize = 4;
const MAX_WRAPPED_TEXT: usize = 30;
const MAX_BUY_CONTROLS: usize = 100;

#[derive(Clone, Copy, Default)]
struct Tally {
    /// In characters.
    text: usize,
    links: usize,
    images: usize,
    /// Links that are a heading, as the name of another product is.
    titles: usize,
    buy_controls: usize,
}

pub struct Layout<'a> {
    pub dom: &'a Dom,
    heading: Node<'a>,
    /// For each index, what comes before it in the page.
    before: Vec<Tally>,
    roles: Vec<OnceCell<Role>>,
    asides: Vec<OnceCell<bool>>,
    buy_controls: Vec<Node<'a>>,
}

impl<'a> Layout<'a> {
    pub fn of(dom: &'a Dom) -> Option<Self> {
        let heading = dom
            .elements()
            .find(|element| element.attr(dom::MARK).is_some())?;
        let mut tally = Tally::default();
        let (mut before, mut controls) = (vec![tally], Vec::new());
        for node in dom.nodes(0..dom.len()) {
            match (node.as_text(), node.name()) {
                (Some(_), _)
                    if node
                        .parent()
                        .is_some_and(|parent| parent.name() == Some("option")) => {}
                (Some(text), _) => tally.text += text.trim().chars().take(MAX_RUN).count(),
                (_, Some("a")) if node.attr("href").is_some() => {
                    tally.links += 1;
                    let mut beside = node.parent().into_iter().chain(node.children().take(4));
                    tally.titles += usize::from(beside.any(is_heading));
                }
                (_, Some("img")) => tally.images += 1,
                _ => {}
            }
            if is_buy_control(dom, node) {
                controls.push(node);
                tally.buy_controls += 1;
            }
            before.push(tally);
        }
        let mut layout = Layout {
            dom,
            heading,
            before,
            roles: vec![OnceCell::new(); dom.len()],
            asides: vec![OnceCell::new(); dom.len()],
            buy_controls: Vec::new(),
        };
        controls.retain(|control| !layout.is_aside(*control));
        controls.truncate(MAX_BUY_CONTROLS);
        layout.buy_controls = controls;
        Some(layout)
    }

    pub fn texts(&self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.dom
            .nodes(0..self.dom.len())
            .filter(|node| node.as_text().is_some_and(|text| !text.trim().is_empty()))
    }

    /// `node` and up to `levels` of its ancestors, short of those that hold the heading too.
    fn near(&self, node: Node<'a>, levels: usize) -> impl Iterator<Item = Node<'a>> + Clone {
        let line = std::iter::successors(Some(node), Node::parent).take(levels + 1);
        line.take_while(|node| !self.dom.span(*node).contains(&self.heading.index()))
    }

    fn has(&self, element: Node, role: Role) -> bool {
        self.roles[element.index()]
            .get_or_init(|| Role::of(element))
            .includes(role)
    }

    /// Whether `node` or one of the nearest `levels` elements around it has this role.
    pub fn is_within(&self, node: Node<'a>, levels: usize, role: Role) -> bool {
        self.near(node, levels)
            .any(|element| self.has(element, role))
    }

    /// Whether an element with this role holds `node` and hardly anything else.
    pub fn is_wrapped_in(&self, node: Node<'a>, role: Role) -> bool {
        self.near(node, MAX_WRAPPERS)
            .take_while(|element| self.text_length(*element) <= MAX_WRAPPED_TEXT)
            .any(|element| self.has(element, role))
    }

    pub fn text_length(&self, node: Node) -> usize {
        self.within(node).text
    }

    /// Characters of text between `node` and the heading. What comes before it counts double.
    pub fn distance(&self, node: Node) -> usize {
        match node.index() < self.heading.index() {
            true => 2 * self.between(node, self.heading),
            false => self.between(self.heading, node),
        }
    }

    pub fn distance_to_buy_control(&self, node: Node) -> Option<usize> {
        self.buy_controls
            .iter()
            .map(|control| {
                self.between(node, *control)
                    .max(self.between(*control, node))
            })
            .min()
    }

    pub fn has_own_buy_control(&self) -> bool {
        !self.buy_controls.is_empty()
    }

    /// Whether a button for buying is there to be seen and pressed.
    pub fn can_be_bought(&self) -> bool {
        self.buy_controls.iter().any(|control| {
            control.name() != Some("form")
                && control.attr("disabled").is_none()
                && !self.is_hidden(*control)
        })
    }

    pub fn is_hidden(&self, node: Node<'a>) -> bool {
        self.is_within(node, MAX_ANCESTORS, Role::HIDDEN)
    }

    /// Whether `node` is in a menu, a strip of other products, or an entry of a list.
    pub fn is_aside(&self, node: Node<'a>) -> bool {
        self.near(node, MAX_ANCESTORS).any(|element| {
            *self.asides[element.index()]
                .get_or_init(|| self.has(element, Role::ASIDE) || self.is_card(element))
        })
    }

    fn is_card(&self, element: Node<'a>) -> bool {
        let own = self.within(element);
        if own.links == 0 || own.text > MAX_CARD_TEXT {
            return false;
        }
        // One that is sold out, or comes in sizes, lacks its neighbours' button; and a list may have one entry.
        let is_tile = own.images > 0 && own.titles == 1;
        let first_class = |node: Node<'a>| node.attr("class")?.split_ascii_whitespace().next();
        let is_twin = |node: &Node<'a>| {
            let other = self.within(*node);
            node.name() == element.name()
                && first_class(*node) == first_class(element)
                && (other.links > 0 && other.links.abs_diff(own.links) <= 1)
                && (other.images > 0) == (own.images > 0)
                && (is_tile || (other.buy_controls > 0) == (own.buy_controls > 0))
                && other.text.max(own.text) <= 3 * other.text.min(own.text)
                && !self.dom.span(*node).contains(&self.heading.index())
        };
        let earlier = std::iter::successors(element.prev(), Node::prev).take(6);
        let later = std::iter::successors(element.next(), Node::next).take(6);
        let twins = earlier.chain(later).filter(is_twin).count();
        match element.name() {
            Some("a") if own.images > 0 => true,
            Some("li" | "article") => is_tile || twins >= 1,
            _ => twins >= if own.images > 0 { 1 } else { 2 },
        }
    }

    fn between(&self, first: Node, second: Node) -> usize {
        let from = self.before[self.dom.span(first).end].text;
        self.before[second.index()].text.saturating_sub(from)
    }

    fn within(&self, node: Node) -> Tally {
        let span = self.dom.span(node);
        let (start, end) = (self.before[span.start], self.before[span.end]);
        Tally {
            text: end.text - start.text,
            links: end.links - start.links,
            images: end.images - start.images,
            titles: end.titles - start.titles,
            buy_controls: end.buy_controls - start.buy_controls,
        }
    }
}

fn is_heading(node: Node) -> bool {
    matches!(node.name(), Some("h2" | "h3" | "h4" | "h5" | "h6"))
}

fn is_buy_control(dom: &Dom, element: Node) -> bool {
    let is_named = || {
        let mut names = ["class", "id"]
            .into_iter()
            .chain(dom::PURPOSE)
            .filter_map(|name| element.attr(name));
        names.any(|name| vocabulary::BUY_NAME.is_match(name))
    };
    let says_so = || dom.span(element).len() <= 16 && says_buy(&dom.text(element));
    let is_drawn_as_a_button = || {
        let class = element.attr("class").unwrap_or_default();
        class.contains("btn") || class.contains("utton")
    };
    match element.name() {
        Some("a" | "button") => is_named() || says_so(),
        Some("input") => is_named() || element.attr("value").is_some_and(says_buy),
        Some("form" | "img") => is_named(),
        Some("div" | "span") => is_named() || is_drawn_as_a_button() && says_so(),
        _ => false,
    }
}
