//! Reads a product from what its page shows a person, when markup is missing or incomplete.

pub mod codes;
mod layout;
pub mod outline;
mod prices;
mod role;
mod vocabulary;

use super::dom::Dom;
use super::{Page, availability};
use crate::extract::fact::{Product, Source};
use crate::policy::rules::Hints;
use layout::Layout;
use outline::Outline;
use role::Role;

/// How much text may lie between the heading and a statement about stock.
const STOCK_REACH: usize = 2_500;

/// A test cheap enough for every page.
pub fn may_be_a_shop(page: &Page) -> bool {
    let is_news = |block: &&str| block.contains("NewsArticle\"") || block.contains("BlogPosting\"");
    page.meta("article:published_time").is_none()
        && !page.json_ld.iter().any(is_news)
        && vocabulary::SHOP_SOURCE.is_match(page.html)
}

/// `is_known` says that the page itself claims to be a product's.
pub fn product(outline: &Outline, dom: &Dom, is_known: bool, hints: &Hints) -> Option<Product> {
    let layout = Layout::of(dom)?;
    let availability = stock(&layout);
    let is_gone = availability.is_some_and(availability::is_gone);
    let is_doubtful =
        is_gone || !(is_known || layout.has_own_buy_control() || codes::has_label(outline));
    let offer = prices::offer(&layout, is_doubtful, hints.currency.as_deref());
    let is_product =
        is_known || offer.is_some() || (availability.is_some() && layout.has_own_buy_control());
    let (price, list_price) = offer.unzip();
    is_product.then(|| Product {
        name: outline.name(),
        currency: price
            .as_ref()
            .and_then(|price| price.currency())
            .map(str::to_owned),
        price: price.map(|price| price.amount),
        list_price: list_price.flatten(),
        availability: availability.map(str::to_owned),
        source: Source::Page,
        ..Product::default()
    })
}

/// The nearest visible statement, in an element that is named for stock or is a button.
fn stock(layout: &Layout) -> Option<&'static str> {
    let statements = layout
        .texts()
        .filter(|node| layout.distance(*node) <= STOCK_REACH)
        .filter_map(|node| {
            let text = node.as_text()?.trim();
            let is_meant = layout
                .near(node, 3)
                .any(|element| layout.has(element, Role::STOCK));
            if text.len() > 80 || !is_meant || layout.is_hidden(node) || layout.is_aside(node) {
                return None;
            }
            Some((layout.distance(node), availability::said_in(text)?))
        });
    statements.min().map(|(_, name)| name)
}
