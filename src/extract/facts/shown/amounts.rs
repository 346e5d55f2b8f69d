//! The amounts that a page shows, put together from the pieces in which it writes them.

use super::layout::Layout;
use super::role::Role;
use crate::extract::facts::currency;
use crate::extract::facts::price::{Price, size};
use select::node::Node;

/// An amount is written in at most this many characters, label included.
const MAX_TEXT: usize = 60;
/// How many nodes away the next piece of an amount, or its label, may be.
const MAX_GAP: usize = 12;

pub struct Amount<'a> {
    pub price: Price,
    /// The text that holds its first digit.
    pub node: Node<'a>,
    /// All its pieces, in lower case.
    pub text: String,
    /// The few words just before it, unless they go with another amount.
    pub label: String,
}

/// In the page's order, leaving out those of menus and of other products.
pub fn all<'a>(layout: &Layout<'a>, currency: Option<&str>) -> impl Iterator<Item = Amount<'a>> {
    let mut read_up_to = 0;
    layout.texts().filter_map(move |node| {
        let is_number =
            node.as_text()?.contains(char::is_numeric) && layout.text_length(node) <= MAX_TEXT;
        if node.index() < read_up_to || !is_number || layout.is_aside(node) {
            return None;
        }
        let before = layout
            .dom
            .nodes(node.index().saturating_sub(MAX_GAP).max(read_up_to)..node.index());
        let mut before = before
            .rev()
            .filter(|other| is_text(layout, *other))
            .map_while(|other| text_beside(layout, node, other, 3))
            .peekable();
        let sign = before.next_if(|text| is_sign(text)).unwrap_or_default();
        let label = before
            .next()
            .filter(|text| text.len() <= MAX_TEXT && !text.contains(char::is_numeric));
        let (text, end) = joined(layout, node, sign, currency)?;
        let price = Price::from_prose(&text, currency).filter(|price| size(&price.amount) > 0.0)?;
        // A sign may be drawn by a style sheet; the element's name must then vouch for the number.
        let is_named =
            || !text.contains(char::is_alphabetic) && layout.is_within(node, 2, Role::PRICE);
        if price.sign.is_none() && !is_named() {
            return None;
        }
        read_up_to = end;
        Some(Amount {
            price,
            node,
            text: text.to_lowercase(),
            label: label.unwrap_or_default().to_lowercase(),
        })
    })
}

/// Adds the separator, cents and sign that follow in elements of their own, and says where they end.
fn joined<'a>(
    layout: &Layout<'a>,
    node: Node<'a>,
    sign: &str,
    currency: Option<&str>,
) -> Option<(String, usize)> {
    let mut text = format!("{sign} {}", node.as_text()?.trim());
    let mut end = node.index() + 1;
    for next in layout
        .dom
        .nodes(end..end + 2 * MAX_GAP)
        .filter(|next| is_text(layout, *next))
    {
        let Some(piece) = text_beside(layout, node, next, 3) else {
            break;
        };
        let so_far = Price::from_prose(&text, currency)?;
        let bare = piece.trim_start_matches(['.', ',', ' ']);
        let digits = bare.len() - bare.trim_start_matches(|c: char| c.is_ascii_digit()).len();
        let number = text.trim_end_matches([' ', '€', '.', ',']);
        let has_cents = so_far.amount.contains('.')
            || [",00", ".00", " 00"]
                .iter()
                .any(|end| number.ends_with(end));
        let is_open = number.ends_with(char::is_numeric) && !has_cents;
        let fits = match digits {
            0 if bare.is_empty() => is_open,
            0 => {
                so_far.sign.is_none()
                    && currency::leading(piece).is_some()
                    && !piece.contains(char::is_numeric)
            }
            2 => {
                is_open
                    && (bare.len() == 2 || so_far.sign.is_none() && is_sign(&bare[2..]))
                    && text_beside(layout, node, next, 2).is_some()
            }
            _ => false,
        };
        if !fits {
            break;
        }
        text.extend([if bare.len() < piece.len() { "" } else { " " }, piece]);
        end = next.index() + 1;
    }
    Some((text, end))
}

/// The text of `other`, if one of the nearest `levels` elements around `node` holds it too.
fn text_beside<'a>(
    layout: &Layout<'a>,
    node: Node<'a>,
    other: Node<'a>,
    levels: usize,
) -> Option<&'a str> {
    let text = other.as_text()?;
    let mut around = std::iter::successors(node.parent(), Node::parent).take(levels);
    let shared = around.find(|element| layout.dom.span(*element).contains(&other.index()))?;
    (layout.text_length(shared) <= 2 * MAX_TEXT || layout.text_length(other) <= 4)
        .then(|| text.trim())
}

fn is_text(layout: &Layout, node: Node) -> bool {
    node.as_text().is_some() && layout.text_length(node) > 0
}

fn is_sign(text: &str) -> bool {
    text.chars().count() <= 5
        && !text.contains(char::is_numeric)
        && currency::leading(text).is_some()
}
