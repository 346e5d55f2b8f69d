//! Where things stand on a product page: how far from its heading, and in what kind of part.

use super::outline::says_buy;
use super::role::Role;
use super::vocabulary;
use crate::extract::facts::dom::{self, Dom};
use select::node::Node;
use std::cell::OnceCell;

/// An element with less text than this, a link and a twin beside it is one entry of a list.
const MAX_CARD_TEXT: usize = 600;
/// How far up the tree an element's surroundings are looked at.
const MAX_ANCESTORS: usize = 40;

pub struct Layout<'a> {
    pub dom: &'a Dom,
    heading: Node<'a>,
    /// For each index, how much text, how many links and how many images come before it.
    before: Vec<[u32; 3]>,
    roles: Vec<OnceCell<Role>>,
    asides: Vec<OnceCell<bool>>,
    buy_controls: Vec<Node<'a>>,
}

impl<'a> Layout<'a> {
    pub fn of(dom: &'a Dom) -> Option<Self> {
        let heading = dom
            .elements()
            .find(|element| element.attr(dom::MARK).is_some())?;
        let mut before = vec![[0; 3]];
        for node in dom.nodes(0..dom.len()) {
            let [text, links, images] = before[node.index()];
            let is_option = node
                .parent()
                .is_some_and(|parent| parent.name() == Some("option"));
            let length = node
                .as_text()
                .filter(|_| !is_option)
                .map_or(0, |text| text.trim().chars().take(200).count());
            let is_link = node.name() == Some("a") && node.attr("href").is_some();
            before.push([
                text + length as u32,
                links + u32::from(is_link),
                images + u32::from(node.name() == Some("img")),
            ]);
        }
        let mut layout = Layout {
            dom,
            heading,
            before,
            roles: vec![OnceCell::new(); dom.len()],
            asides: vec![OnceCell::new(); dom.len()],
            buy_controls: Vec::new(),
        };
        let controls = dom
            .elements()
            .filter(|element| is_buy_control(dom, *element))
            .take(100);
        layout.buy_controls = controls
            .filter(|control| !layout.is_aside(*control))
            .collect();
        Some(layout)
    }

    pub fn texts(&self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.dom
            .nodes(0..self.dom.len())
            .filter(|node| node.as_text().is_some_and(|text| !text.trim().is_empty()))
    }

    /// `node` and up to `levels` of its ancestors, short of those that hold the heading too.
    pub fn near(&self, node: Node<'a>, levels: usize) -> impl Iterator<Item = Node<'a>> + Clone {
        let line = std::iter::successors(Some(node), Node::parent).take(levels + 1);
        line.take_while(|node| !self.dom.span(*node).contains(&self.heading.index()))
    }

    pub fn has(&self, element: Node, role: Role) -> bool {
        self.roles[element.index()]
            .get_or_init(|| Role::of(element))
            .includes(role)
    }

    pub fn text_length(&self, node: Node) -> usize {
        self.within(node)[0]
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

    pub fn is_hidden(&self, node: Node<'a>) -> bool {
        self.near(node, MAX_ANCESTORS)
            .any(|element| self.has(element, Role::HIDDEN))
    }

    /// Whether `node` is in a menu, a strip of other products, or an entry of a list.
    pub fn is_aside(&self, node: Node<'a>) -> bool {
        self.near(node, MAX_ANCESTORS).any(|element| {
            *self.asides[element.index()]
                .get_or_init(|| self.has(element, Role::ASIDE) || self.is_card(element))
        })
    }

    fn is_card(&self, element: Node<'a>) -> bool {
        let [text, links, images] = self.within(element);
        if links == 0 || text > MAX_CARD_TEXT {
            return false;
        }
        let first_class = |node: Node<'a>| {
            node.attr("class")
                .and_then(|class| class.split_ascii_whitespace().next())
        };
        let is_twin = |other: &Node<'a>| {
            let [other_text, other_links, other_images] = self.within(*other);
            other.name() == element.name()
                && first_class(*other) == first_class(element)
                && (other_links.abs_diff(links) <= 1 && other_links > 0)
                && (other_images > 0) == (images > 0)
                && other_text.max(text) <= 3 * other_text.min(text)
                && !self.dom.span(*other).contains(&self.heading.index())
        };
        let earlier = std::iter::successors(element.prev(), Node::prev).take(6);
        let later = std::iter::successors(element.next(), Node::next).take(6);
        let twins = earlier.chain(later).filter(is_twin).count();
        let is_linked_picture = element.name() == Some("a") && images > 0;
        is_linked_picture
            || twins
                >= if images > 0 || matches!(element.name(), Some("li" | "article")) {
                    1
                } else {
                    2
                }
    }

    fn between(&self, first: Node, second: Node) -> usize {
        self.before[second.index()][0].saturating_sub(self.before[self.dom.span(first).end][0])
            as usize
    }

    fn within(&self, node: Node) -> [usize; 3] {
        let span = self.dom.span(node);
        std::array::from_fn(|count| {
            (self.before[span.end][count] - self.before[span.start][count]) as usize
        })
    }
}

fn is_buy_control(dom: &Dom, element: Node) -> bool {
    let is_named = || {
        let mut names = ["class", "id", "name", "value"]
            .into_iter()
            .filter_map(|name| element.attr(name));
        names.any(|name| vocabulary::BUY_NAME.is_match(name))
    };
    match element.name() {
        Some("a" | "button") => {
            is_named() || dom.span(element).len() <= 16 && says_buy(&dom.text(element))
        }
        Some("input") => is_named() || element.attr("value").is_some_and(says_buy),
        Some("form" | "div" | "span") => is_named(),
        _ => false,
    }
}
