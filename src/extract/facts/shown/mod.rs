//! Reads a product from what its page shows a person, when markup is missing or incomplete.

mod amounts;
pub mod codes;
mod hidden_data;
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

/// How much text may lie between the heading and a statement about stock, named as one or not.
const STOCK_REACH: usize = 2_500;
const UNNAMED_STOCK_REACH: usize = 600;
const MAX_STATEMENT: usize = 80;

/// How many bytes after its heading a page with nothing to press must show a price.
const BARE_PRICE_REACH: usize = 2_000;

/// A test cheap enough for every page. News is not read, unless a blog engine runs a shop there.
pub fn may_be_a_shop(page: &Page) -> bool {
    let has_amount = starts_with_an_amount(page.from_heading);
    if !has_amount && !page.has_control {
        return false;
    }
    let is_news = |block: &&str| block.contains("NewsArticle\"") || block.contains("BlogPosting\"");
    if page.meta("article:published_time").is_some() || page.json_ld.iter().any(is_news) {
        return page.html.contains("name=\"add-to-cart\"");
    }
    has_amount || vocabulary::SHOP_SOURCE.is_match(page.html)
}

/// Whether `$`, `£` or one of Unicode's currency signs, such as `€`, stands early and by a digit.
fn starts_with_an_amount(html: &str) -> bool {
    let start = &html.as_bytes()[..html.len().min(BARE_PRICE_REACH)];
    memchr::memchr3_iter(b'$', 0xa3, 0x82, start).any(|at| {
        let (before, after) = match start.split_at(at) {
            (before, [b'$', after @ ..])
            | ([before @ .., 0xc2], [0xa3, after @ ..])
            | ([before @ .., 0xe2], [0x82, 0xa0..=0xbf, after @ ..]) => (before, after),
            _ => return false,
        };
        // A no-break space takes two bytes.
        let mut beside = before.iter().rev().take(3).chain(after.iter().take(3));
        beside.any(u8::is_ascii_digit)
    })
}

pub struct Shown {
    pub product: Product,
    /// Every sign agrees on the price.
    pub is_certain: bool,
}

/// `stated` is what the page's markup says, if it claims to be a product's.
pub fn read(
    outline: &Outline,
    dom: &Dom,
    stated: Option<&Product>,
    hints: &Hints,
) -> Option<Shown> {
    let layout = Layout::of(dom)?;
    let availability = stock(&layout);
    let (is_known, has_code) = (stated.is_some(), codes::has_label(outline));
    let is_for_sale = is_known || has_code || layout.has_own_buy_control();
    let stated_stock =
        stated.and_then(|stated| availability::short_name(stated.availability.as_ref()?));
    let is_doubtful = !is_for_sale
        || availability
            .or(stated_stock)
            .is_some_and(availability::is_gone);
    let least = if is_doubtful {
        prices::SURE
    } else {
        prices::LIKELY
    };
    let offer = prices::best(
        &layout,
        &hidden_data::prices(outline.html),
        hints.currency.as_deref(),
    )
    .filter(|offer| offer.score >= least);
    let mut product = Product {
        name: outline.name(),
        availability: availability.map(str::to_owned),
        source: Source::Page,
        ..Product::default()
    };
    let Some(offer) = offer else {
        let is_product = is_known
            || is_for_sale && availability.is_some()
            || has_code && layout.has_own_buy_control();
        return is_product.then_some(Shown {
            product,
            is_certain: false,
        });
    };
    product.currency = offer.price.currency().map(str::to_owned);
    (product.price, product.list_price) = (Some(offer.price.amount), offer.list_price);
    Some(Shown {
        product,
        is_certain: offer.score >= prices::CERTAIN,
    })
}

/// The nearest visible statement. Outside an element named for stock, it counts only as the reason
/// why there is no button: pages keep such notices ready, hidden by a style sheet.
fn stock(layout: &Layout) -> Option<&'static str> {
    let can_be_bought = layout.can_be_bought();
    let statements = layout.texts().filter_map(|node| {
        let distance = layout.distance(node);
        if distance > STOCK_REACH || layout.text_length(node) > MAX_STATEMENT {
            return None;
        }
        let is_named = layout.is_within(node, 3, Role::STOCK);
        let may_explain = !can_be_bought && distance <= UNNAMED_STOCK_REACH;
        if !(is_named || may_explain) || layout.is_hidden(node) || layout.is_aside(node) {
            return None;
        }
        let name = availability::said_in(node.as_text()?)?;
        (is_named || availability::is_gone(name)).then_some((!is_named, distance, name))
    });
    statements.min().map(|(.., name)| name)
}
