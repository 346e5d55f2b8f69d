//! Chooses, among the amounts that a page shows, the one that its product costs.

use super::layout::Layout;
use super::role::Role;
use super::vocabulary::{FORMER_PRICE, NET_PRICE, OTHER_AMOUNT, begins_a_word};
use crate::extract::facts::price::{Price, size};
use select::node::Node;

/// A price is written in at most this many characters, label included.
const MAX_TEXT: usize = 60;
const MAX_CANDIDATES: usize = 300;
/// A wrong price is worse than none, so a best score below this gives none.
const SURE: f64 = 1.0;
/// The same, on a page where nothing seems to be on sale.
const VERY_SURE: f64 = 2.8;
/// A list price is written within this many characters of the price.
const LIST_PRICE_REACH: usize = 80;

const SIDE_BY_SIDE: usize = 20;

struct Candidate {
    price: Price,
    score: f64,
    distance: usize,
    is_former: bool,
}

/// The price, and the list price if one is shown beside it.
pub fn offer(
    layout: &Layout,
    is_doubtful: bool,
    currency: Option<&str>,
) -> Option<(Price, Option<String>)> {
    let mut read_up_to = 0;
    let candidates = layout.texts().filter_map(|node| {
        let (element, price) = read(
            layout,
            Some(node).filter(|node| node.index() >= read_up_to)?,
            currency,
        )?;
        read_up_to = if element == node {
            node.index() + 1
        } else {
            layout.dom.span(element).end
        };
        (size(&price.amount) > 0.0).then(|| judge(layout, node, element, price))
    });
    let mut candidates = Vec::from_iter(candidates.take(MAX_CANDIDATES));
    mark_unlabelled_reductions(&mut candidates);
    // A page repeats its own price: beside the button, in a bar that follows the reader.
    let total = |candidate: &Candidate| {
        let echoes = candidates
            .iter()
            .filter(|other| other.price.amount == candidate.price.amount && other.score > -2.0);
        candidate.score + 0.5 * echoes.count().clamp(1, 3) as f64 - 0.5
    };
    let best = candidates
        .iter()
        .rev()
        .max_by(|a, b| total(a).total_cmp(&total(b)))?;
    if total(best) < if is_doubtful { VERY_SURE } else { SURE } {
        return None;
    }
    let list_price = candidates.iter().find(|other| {
        other.is_former
            && other.distance.abs_diff(best.distance) <= LIST_PRICE_REACH
            && size(&other.price.amount) > size(&best.price.amount)
    });
    Some((
        best.price.clone(),
        list_price.map(|list| list.price.amount.clone()),
    ))
}

/// Of two prices side by side that look alike, the higher is the one that a style sheet strikes out.
fn mark_unlabelled_reductions(candidates: &mut [Candidate]) {
    for second in 1..candidates.len() {
        let [mut low, mut high] = [second - 1, second];
        if size(&candidates[low].price.amount) > size(&candidates[high].price.amount) {
            (low, high) = (high, low);
        }
        let (low, high, former) = (&candidates[low], &candidates[high], high);
        if low.distance.abs_diff(high.distance) <= SIDE_BY_SIDE
            && (high.score - low.score).abs() < 0.5
            && (0.25..1.0).contains(&(size(&low.price.amount) / size(&high.price.amount)))
        {
            candidates[former].is_former = true;
            candidates[former].score -= 2.0;
        }
    }
}

/// The price that starts in this text, and the node that holds all of it, sign and cents.
fn read<'a>(
    layout: &Layout<'a>,
    node: Node<'a>,
    currency: Option<&str>,
) -> Option<(Node<'a>, Price)> {
    let text = node
        .as_text()
        .filter(|text| text.contains(char::is_numeric))?;
    if layout.text_length(node) > MAX_TEXT || layout.is_aside(node) {
        return None;
    }
    let mut found = (node, Price::from_prose(text, currency)?);
    let whole = |price: &Price| price.amount.split('.').next().map(str::to_owned);
    let is_struck = |element: &Node| layout.has(*element, Role::STRUCK);
    for element in layout
        .near(node, 3)
        .skip(1)
        .take_while(|element| layout.text_length(*element) <= MAX_TEXT)
    {
        let Ok([wider]) =
            <[Price; 1]>::try_from(Price::all_in(&layout.dom.price_text(element), currency))
        else {
            break;
        };
        let is_signed = found.1.sign.is_some();
        if is_signed && (found.1.amount.contains('.') || whole(&wider) != whole(&found.1)) {
            break;
        }
        if !wider.amount.starts_with(&whole(&found.1)?) {
            break;
        }
        if wider != found.1 {
            found = (element, wider);
        }
        if is_struck(&element) {
            break;
        }
    }
    // A sign may be drawn by a style sheet; the element's name must then vouch for the number.
    let is_named = || {
        !text.contains(char::is_alphabetic)
            && layout
                .near(node, 2)
                .any(|element| layout.has(element, Role::PRICE))
    };
    (found.1.sign.is_some() || is_named()).then_some(found)
}

fn judge<'a>(layout: &Layout<'a>, node: Node<'a>, element: Node<'a>, price: Price) -> Candidate {
    let has = |role, levels| {
        layout
            .near(node, levels)
            .any(|element| layout.has(element, role))
    };
    let own = element
        .as_text()
        .map_or_else(|| layout.dom.text(element), str::to_owned)
        .to_lowercase();
    let words = format!("{} {own} ", label(layout, element));
    let is_struck = has(Role::STRUCK, 4);
    let is_former = is_struck || has(Role::FORMER, 2) || begins_a_word(&FORMER_PRICE, &words);
    let distance = layout.distance(element);
    let beside_button = layout
        .distance_to_buy_control(element)
        .is_some_and(|distance| distance <= 300);
    let signals = [
        (has(Role::PRICE, 2), 2.0),
        (has(Role::PRICE, 5), 1.0),
        (has(Role::CURRENT, 3) && !is_former, 1.0),
        (beside_button, 1.5),
        (price.sign.is_none(), -2.0),
        (is_former, -2.0),
        (is_struck, -10.0),
        (has(Role::EXTRA, 3), -3.0),
        (begins_a_word(&OTHER_AMOUNT, &words), -4.0),
        (has(Role::NET, 2) || begins_a_word(&NET_PRICE, &words), -2.5),
        (own.chars().filter(|c| c.is_alphabetic()).count() > 20, -2.0),
        (layout.is_hidden(element), -2.5),
    ];
    let points: f64 = signals
        .iter()
        .filter(|(holds, _)| *holds)
        .map(|(_, points)| points)
        .sum();
    let score = 1.0 + points - (1.0 + distance as f64 / 100.0).ln();
    Candidate {
        price,
        score,
        distance,
        is_former,
    }
}

/// The few words just before a price, unless they go with another amount.
fn label(layout: &Layout, price: Node) -> String {
    let before = layout
        .dom
        .nodes(price.index().saturating_sub(8)..price.index())
        .rev();
    let mut texts = before.filter(|node| layout.text_length(*node) > 0 && node.as_text().is_some());
    let label = texts.next().filter(|node| {
        let shares_a_line = node
            .parent()
            .into_iter()
            .flat_map(|parent| [Some(parent), parent.parent()])
            .flatten()
            .any(|around| {
                layout.dom.span(around).contains(&price.index())
                    && layout.text_length(around) <= 2 * MAX_TEXT
            });
        layout.text_length(*node) <= 40 && shares_a_line
    });
    let label = label
        .and_then(|node| node.as_text())
        .filter(|text| !text.contains(char::is_numeric));
    label.unwrap_or_default().trim().to_lowercase()
}
