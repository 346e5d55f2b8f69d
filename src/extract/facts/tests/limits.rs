//! Pages that are too large, too deep or mere noise.

use super::*;
use crate::extract::facts::MAX_FACTS;

fn read_plainly(body: &str) -> Reading {
    read(URL, body, &Hints::default())
}

#[test]
fn facts_are_capped_and_the_operator_is_told() {
    let offers =
        Vec::from_iter((0..MAX_FACTS).map(|n| json!({"sku": format!("V{n}"), "price": 1})));
    let variants = json!({"@type": "Product", "name": "Lamp", "offers": offers});
    let reading = read_plainly(&script(variants.clone()));
    assert_eq!((reading.facts.len(), reading.problem), (MAX_FACTS, None));
    let reading = read_plainly(&script(json!([variants, product("Bulb", 1)])));
    assert_eq!(reading.facts.len(), MAX_FACTS);
    assert!(reading.problem.unwrap().contains("first 1000 facts"));
}

#[test]
fn what_is_nested_too_deep_costs_only_itself() {
    let deep_json = format!(
        r#"<script type="application/ld+json">{}</script>"#,
        "[".repeat(100_000)
    );
    let deep_html = format!(
        "<p itemscope itemtype=https://schema.org/Event>{}",
        "<span>".repeat(100_000)
    );
    for deep in [deep_json, deep_html] {
        let reading = read_plainly(&(script(product("Lamp", 4)) + &deep));
        assert_eq!(reading.facts.len(), 1);
        assert!(reading.problem.unwrap().contains("deep"));
    }
}

#[test]
fn references_cannot_multiply_the_work() {
    let offers = json!({"@id": "#all", "offers": vec![json!({"price": 1}); 900]});
    let products = vec![json!({"@type": "Product", "offers": {"@id": "#all"}}); 900];
    let reading = read_plainly(&script(json!([offers, products])));
    assert!(reading.problem.unwrap().contains("too large"));
}

#[test]
fn a_jumble_of_shop_parts_gives_only_clean_fields() {
    let pieces = [
        "<h1>",
        "</h1>",
        "<title>é 1</title>",
        "é 1",
        "<",
        " ",
        "\0",
        "\u{1b}",
        "€",
        "12",
        ",",
        ".",
        "99",
        "£",
        "<sup>",
        "<del>",
        "<b class=price>",
        "</b>",
        "<div>",
        "</div>",
        "<li><a href=/x><img>",
        "<button>Add to cart",
        "SKU:",
        "<svg>",
        "<table>",
        "<p itemscope itemtype=Product itemref=a>",
        "<i id=a itemprop='name price sku'>",
        "<script>",
        "</script>",
        "&#1;",
        "٣",
    ];
    let mut random = fastrand::Rng::with_seed(11);
    let mut facts = 0;
    for _ in 0..2_000 {
        let page = String::from_iter((0..40).map(|_| pieces[random.usize(..pieces.len())]));
        let reading = read_plainly(&page);
        assert!(
            !json!(reading.facts).to_string().contains("\\u00"),
            "{page}"
        );
        facts += reading.facts.len();
    }
    assert!(facts > 50, "{facts}");
}

/// Read anew each time, these would take minutes.
#[test]
fn a_long_name_or_tag_is_not_read_again_for_all_that_follows_it() {
    let long = "x".repeat(1_000_000);
    let mut lamp = product("Lamp", 4);
    lamp[&long] = json!(vec![0; 20_000]);
    let page = format!(
        "{}<h1>Lamp</h1><p {long}>{}",
        script(lamp),
        "123</i>".repeat(20_000)
    );
    assert_eq!(read_plainly(&page).facts.len(), 1);
}

#[test]
fn long_fields_are_cut_or_dropped() {
    let specs = Vec::from_iter((0..200).map(|n| json!({"name": n, "value": 1})));
    let lamp = json!({
        "@type": "Product", "name": "é".repeat(600), "sku": "a".repeat(200), "url": "a".repeat(2_050),
        "offers": {"price": "1".repeat(16)}, "additionalProperty": specs,
    });
    let kept = serde_json::Map::from_iter((0..100).map(|n| (n.to_string(), json!("1"))));
    check(
        &script(lamp),
        json!([{"name": "é".repeat(500), "sku": "a".repeat(100), "url": null, "price": null, "specs": kept}]),
    );
}
