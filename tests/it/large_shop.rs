//! The order of reading, in a shop with a hundred facet pages for each product and the default cap.

use crate::support::*;
use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

const CATEGORIES: usize = 40;
const PRODUCTS_IN_EACH: usize = 50;
/// With the products, 200,000 URLs.
const FACETS_IN_EACH: usize = 4950;
const FACETS_ON_A_PAGE: usize = 40;

/// Facets are spelt in letters and in the path, so that nothing but the order keeps them from eating the cap.
fn letters(number: usize) -> String {
    number
        .to_string()
        .bytes()
        .map(|digit| char::from(digit - b'0' + b'a'))
        .collect()
}

fn number(letters: &str) -> usize {
    letters
        .bytes()
        .fold(0, |number, letter| number * 10 + usize::from(letter - b'a'))
}

/// Each night, every category has one more product and every price is another.
fn shop(path: &str, night: usize) -> Reply {
    let facets = |category: &str, after: usize| -> Vec<_> {
        let first = after * FACETS_ON_A_PAGE + 1;
        (first..(first + FACETS_ON_A_PAGE).min(FACETS_IN_EACH))
            .map(|facet| format!("/facet/{category}/only-{}", letters(facet)))
            .collect()
    };
    match path.split('/').collect::<Vec<_>>()[1..] {
        ["category", category] => {
            let products = (0..PRODUCTS_IN_EACH + night)
                .map(|product| format!("/product/{category}-{product}"));
            page(
                &facets(category, 0)
                    .into_iter()
                    .chain(products)
                    .collect::<Vec<_>>(),
            )
        }
        ["facet", category, facet] => page(&facets(category, number(&facet["only-".len()..]))),
        ["product", name] => Reply::html(format!(
            r#"<script type="application/ld+json">{{"@type":"Product","name":"{name}","offers":{{"price":{}}}}}</script>"#,
            10 + night
        )),
        _ => page(
            &(0..CATEGORIES)
                .map(|category| format!("/category/{}", letters(category)))
                .collect::<Vec<_>>(),
        ),
    }
}

#[test]
fn every_price_is_refreshed_each_night_and_new_products_are_found() {
    let world = World::on_sqlite();
    world.configure("preset = 'catalog'\npoliteness.min_delay = '0ms'");
    let (site, tonight) = (world.site(), Arc::new(AtomicUsize::new(0)));
    let night_in_shop = tonight.clone();
    site.with("*", move |hit| shop(&hit.path, night_in_shop.load(SeqCst)));
    for night in 0..3 {
        tonight.store(night, SeqCst);
        let before = site.hits().len();
        world.ok(&["crawl", &site.url]);
        assert_eq!(site.hits().len() - before, 5000);
        let facts = world.export("facts");
        assert_eq!(
            facts.len(),
            CATEGORIES * (PRODUCTS_IN_EACH + night),
            "night {night}"
        );
        let prices: HashSet<_> = facts
            .iter()
            .map(|fact| fact["price"].as_str().unwrap().to_owned())
            .collect();
        assert_eq!(prices, HashSet::from([(10 + night).to_string()]));
        world.skip(DAY);
    }
    assert!(
        world.export("sites")[0]["pages_known"].as_u64().unwrap() > 60_000,
        "the backlog is weeks long"
    );
}
