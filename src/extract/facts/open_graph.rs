//! The product that a page's Open Graph tags describe.

use super::Page;
use crate::extract::fact::{Product, Source};

/// The fields are left as written, for `tidy` to read.
pub fn product(page: &Page) -> Option<Product> {
    let tag = |name: &str| {
        let is_named = |key: &str| {
            let own = key.strip_prefix("og:").unwrap_or(key);
            own.len() < key.len() && own.eq_ignore_ascii_case(name)
                || own
                    .strip_prefix("product:")
                    .is_some_and(|own| own.eq_ignore_ascii_case(name))
        };
        let mut tags = page.metas.iter();
        let (_, content) =
            tags.find(|(key, content)| is_named(key) && !content.trim().is_empty())?;
        Some((*content).to_owned())
    };
    let regular = tag("price:amount");
    let sale = tag("sale_price:amount").filter(|sale| sale.contains(|c| matches!(c, '1'..='9')));
    if regular.is_none() && sale.is_none() && !is_product_page(page) {
        return None;
    }
    let list_price = tag("original_price:amount").or_else(|| tag("price:standard_amount"));
    Some(Product {
        name: tag("title"),
        list_price: list_price.or_else(|| regular.clone()),
        price: sale.or(regular),
        currency: tag("price:currency").or_else(|| tag("sale_price:currency")),
        availability: tag("availability"),
        sku: tag("sku").or_else(|| tag("retailer_item_id")),
        gtin: ["gtin", "ean", "upc", "isbn"].into_iter().find_map(tag),
        brand: tag("brand"),
        source: Source::OpenGraph,
        ..Product::default()
    })
}

fn is_product_page(page: &Page) -> bool {
    page.meta("og:type").is_some_and(|kind| {
        let kind = kind.trim().to_ascii_lowercase();
        kind.ends_with("product") || kind == "product.item"
    })
}
