//! Chooses, among the amounts that a page shows, the one that its product costs.

use super::amounts::{self, Amount};
use super::layout::Layout;
use super::role::Role;
use super::vocabulary::{FORMER_PRICE, NET_PRICE, OTHER_AMOUNT, PRICE_LABEL, begins_a_word};
use crate::extract::facts::price::{Price, size};

const MAX_CANDIDATES: usize = 300;
/// Distances in characters of text: from a price to its list price, to its twin, to its button.
const LIST_PRICE_REACH: usize = 80;
const SIDE_BY_SIDE: usize = 20;
const BUTTON_REACH: usize = 300;

/// The least score at which a price is given. A wrong price is worse than none.
pub const LIKELY: f64 = 1.0;
pub const SURE: f64 = 2.8;
pub const CERTAIN: f64 = 4.5;
/// What a price that is not sure must score above every other.
const CLEAR_LEAD: f64 = 0.5;

pub struct Offer {
    pub price: Price,
    pub list_price: Option<String>,
    pub score: f64,
}

struct Candidate {
    price: Price,
    score: f64,
    distance: usize,
    is_former: bool,
    /// Nothing says that it is some other amount.
    is_plain: bool,
}

/// `data` are the prices that the page keeps for its own scripts.
pub fn best(layout: &Layout, data: &[String], currency: Option<&str>) -> Option<Offer> {
    let amounts = amounts::all(layout, currency).take(MAX_CANDIDATES);
    let mut candidates = Vec::from_iter(amounts.map(|amount| judge(layout, amount)));
    mark_reduced(&mut candidates);
    mark_unlabelled_reductions(&mut candidates);
    // A page repeats its own price: beside the button, in a bar that follows the reader.
    let total = |candidate: &Candidate| {
        let echoes = candidates
            .iter()
            .filter(|other| other.price.amount == candidate.price.amount && other.score > -2.0);
        let in_data = f64::from(data.contains(&candidate.price.amount));
        candidate.score + in_data + 0.5 * echoes.count().clamp(1, 3) as f64 - 0.5
    };
    let best = candidates
        .iter()
        .rev()
        .max_by(|a, b| total(a).total_cmp(&total(b)))?;
    let is_rival = |other: &Candidate| {
        other.price.amount != best.price.amount
            && other.price.sign == best.price.sign
            && total(best) - total(other) < CLEAR_LEAD
    };
    if total(best) < SURE && candidates.iter().any(is_rival) {
        return None;
    }
    let list_price = candidates.iter().find(|other| {
        other.is_former
            && other.distance.abs_diff(best.distance) <= LIST_PRICE_REACH
            && size(&other.price.amount) > size(&best.price.amount)
    });
    Some(Offer {
        price: best.price.clone(),
        list_price: list_price.map(|list| list.price.amount.clone()),
        score: total(best),
    })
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

/// What follows a struck-out price, and is lower, is the price now.
fn mark_reduced(candidates: &mut [Candidate]) {
    for second in 1..candidates.len() {
        let (former, now) = (&candidates[second - 1], &candidates[second]);
        if former.is_former
            && now.is_plain
            && now.distance.abs_diff(former.distance) <= LIST_PRICE_REACH
            && (0.25..1.0).contains(&(size(&now.price.amount) / size(&former.price.amount)))
        {
            candidates[second].score += 1.0;
        }
    }
}

/// A Chinese, Japanese or Korean character says as much as three letters.
fn letters(text: &str) -> usize {
    let letters = text.chars().filter(|c| c.is_alphabetic());
    letters.map(|c| if c >= '\u{2e80}' { 3 } else { 1 }).sum()
}

fn judge<'a>(layout: &Layout<'a>, amount: Amount<'a>) -> Candidate {
    let Amount {
        price,
        node,
        text,
        label,
    } = amount;
    let has = |role, levels| layout.is_within(node, levels, role);
    let words = format!("{label} {text} ");
    let is_struck = has(Role::STRUCK, 4);
    let is_former = is_struck || has(Role::FORMER, 2) || begins_a_word(&FORMER_PRICE, &words);
    let is_named = has(Role::PRICE, 2)
        || layout.is_wrapped_in(node, Role::PRICE)
        || begins_a_word(&PRICE_LABEL, &words);
    let is_extra = has(Role::EXTRA, 3);
    let is_other = begins_a_word(&OTHER_AMOUNT, &words);
    let is_net = has(Role::NET, 2) || begins_a_word(&NET_PRICE, &words);
    let distance = layout.distance(node);
    let beside_button = layout
        .distance_to_buy_control(node)
        .is_some_and(|distance| distance <= BUTTON_REACH);
    let signals = [
        (is_named, 2.0),
        (has(Role::PRICE, 5), 1.0),
        (has(Role::CURRENT, 3) && !is_former, 1.0),
        (beside_button, 1.5),
        (price.sign.is_none(), -2.0),
        (is_former, -2.0),
        (is_struck, -10.0),
        (is_extra, -3.0),
        (is_other, -4.0),
        (is_net, -2.5),
        (letters(&text) > 20, -2.0),
        (layout.is_hidden(node), -2.5),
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
        is_plain: !(is_former || is_extra || is_other || is_net),
    }
}
