//! What a page's scripts and attributes state under a name. Shops keep a product's id and price
//! there for their own code, which confirms what the page shows.

use crate::extract::facts::price::Price;
use memchr::memmem;

const MAX_PRICES: usize = 500;
const MAX_MENTIONS: usize = 500;
/// The longest that a name and its punctuation, or an amount, may be.
const MAX_PART: usize = 40;

/// The amounts in `"price": 9.5`, `data-price="9.50"` and the like, in the page's order.
pub fn prices(html: &str) -> Vec<String> {
    let amounts = memmem::find_iter(html.as_bytes(), "rice").filter_map(|at| {
        let rest = &html[at + "rice".len()..];
        let rest = &rest[..rest.floor_char_boundary(MAX_PART)];
        let value = rest.trim_start_matches(is_quote).strip_prefix([':', '='])?;
        let value = value.trim_start_matches(is_quote);
        let end = value.find(|c: char| !c.is_ascii_digit() && c != '.')?;
        Some(Price::from_data(&value[..end], None)?.amount)
    });
    amounts.take(MAX_PRICES).collect()
}

/// Whether `id` is the whole value of a form field, or of something like `data-sku` or `"itemId"`.
pub fn holds_id(html: &str, id: &str) -> bool {
    memmem::find_iter(html.as_bytes(), id)
        .take(MAX_MENTIONS)
        .any(|at| {
            let before = &html[html.ceil_char_boundary(at.saturating_sub(MAX_PART))..at];
            let name = before.trim_end_matches(is_quote).strip_suffix([':', '=']);
            html[at + id.len()..].starts_with(|c| is_quote(c) || ",}>".contains(c))
                && name.is_some_and(|name| names_an_id(name.trim_end_matches(is_quote)))
        })
}

fn names_an_id(text: &str) -> bool {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    let (before, name) = text.split_at(text.trim_end_matches(is_in_name).len());
    let name = name.to_ascii_lowercase();
    let ends = ["value", "id", "sku", "code", "number"];
    // A link's query only repeats the address.
    !before.ends_with(['?', '&', ';'])
        && ends.iter().any(|end| name.ends_with(end))
        && !name.contains("cat")
}

/// With the spaces around it, and the backslash that it has in JSON within a string.
fn is_quote(c: char) -> bool {
    matches!(c, '"' | '\'' | '\\' | ' ')
}
