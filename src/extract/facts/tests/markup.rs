//! JSON-LD, microdata, RDFa and Open Graph.

use super::*;

#[test]
fn a_product_gives_all_its_fields() {
    let page = script(json!({
        "@type": ["schema:Product"], "name": " Salt &amp; pepper\n mill ", "url": "/p/lamp", "sku": 417,
        "gtin13": "400-1234567890", "brand": {"@type": "Brand", "name": "Moulin"}, "color": "red",
        "weight": {"value": 0.4, "unitText": "kg"},
        "additionalProperty": [{"name": "Grinder:", "value": "ceramic"}, {"name": "Empty"}],
        "offers": {"availability": "http://schema.org/InStock", "priceSpecification": [
            {"@type": "DeliveryChargeSpecification", "price": 4},
            {"priceType": "https://schema.org/StrikethroughPrice", "price": 30},
            {"price": 20, "validForMemberTier": {"@id": "#gold"}},
            {"price": 24.5, "priceCurrency": "eur"}]}
    }));
    check(
        &page,
        json!([{
            "kind": "product", "name": "Salt & pepper mill", "url": URL, "sku": "417", "gtin": "4001234567890",
            "brand": "Moulin", "price": "24.50", "list_price": "30", "currency": "EUR", "availability": "InStock",
            "specs": {"color": "red", "weight": "0.4 kg", "Grinder": "ceramic"}, "source": "json-ld"
        }]),
    );
}

#[test]
fn a_price_as_text_or_as_a_number_is_one_price() {
    for price in [json!("49.90"), json!(49.9), json!("49,90&nbsp;&euro;")] {
        check(&script(product("Lamp", price)), json!([{"price": "49.90"}]));
    }
}

#[test]
fn broken_json_gives_its_price_and_spares_the_other_blocks() {
    let sound = product("Desk lamp", "12").to_string();
    for broken in [
        sound.replace("Desk ", "Desk\n"),
        format!("{sound};"),
        sound.replace("}}", ",},},"),
        format!("/*<![CDATA[*/{sound}/*]]>*/"),
        sound.replace('"', "&quot;"),
    ] {
        let page = format!(
            r#"<script type="application/ld+json">{{"oops</script><script type="application/ld+json">{broken}</script>{}"#,
            script(product("Shade", 3))
        );
        check(
            &page,
            json!([{"name": "Desk lamp", "price": "12"}, {"name": "Shade", "price": "3"}]),
        );
    }
}

#[test]
fn references_are_followed_across_blocks_and_may_form_a_cycle() {
    let page = script(
        json!({"@graph": [{"@type": "Product", "@id": "#lamp", "name": "Lamp", "offers": {"@id": "#offer"}}]}),
    ) + &script(
        json!({"@type": "Offer", "@id": "#offer", "price": 8, "itemOffered": {"@id": "#lamp"}, "offers": {"@id": "#offer"}}),
    );
    check(&page, json!([{"name": "Lamp", "price": "8"}]));
}

#[test]
fn each_offer_with_its_own_code_is_a_variant() {
    let page = script(
        json!({"@type": "Product", "name": "Lamp", "gtin8": "12345670", "offers": {
        "@type": "AggregateOffer", "lowPrice": 10, "priceCurrency": "GBP", "offers": [
            {"sku": "L-S", "name": "Small", "price": 10, "url": "?size=s"},
            {"sku": "L-L", "name": "Lamp, large", "price": 14, "url": "?size=l", "availability": "OutOfStock"}]}}),
    );
    let small = json!({"sku": "L-S", "name": "Lamp - Small", "price": "10", "currency": "GBP", "gtin": null});
    let large =
        json!({"sku": "L-L", "name": "Lamp, large", "price": "14", "availability": "OutOfStock"});
    check(&page, json!([small, large]));
    check_with(
        &format!("{URL}?size=l"),
        &Hints::default(),
        &page,
        json!([large, small]),
    );
}

#[test]
fn a_group_lends_its_name_and_brand_to_its_variants() {
    let page = script(
        json!({"@type": "ProductGroup", "name": "Lamp", "brand": "Lux", "hasVariant": [
        {"@type": "Product", "sku": "R", "color": "red", "offers": {"price": 5}},
        {"@type": "Product", "sku": "B", "color": "blue", "offers": {"price": 6}}]}),
    );
    check(
        &page,
        json!([
            {"name": "Lamp", "brand": "Lux", "sku": "R", "price": "5", "specs": {"color": "red"}},
            {"name": "Lamp", "brand": "Lux", "sku": "B", "price": "6", "specs": {"color": "blue"}}
        ]),
    );
}

#[test]
fn of_several_sellers_the_cheapest_with_stock_counts() {
    let page = script(
        json!({"@type": "Product", "name": "Lamp", "sku": "N/A", "offers": [
        {"price": 0}, {"price": 12}, {"price": 7, "availability": "SoldOut"}, {"price": 9, "url": "https://seller.test/"}]}),
    );
    check(&page, json!([{"price": "9", "url": null, "sku": null}]));
}

#[test]
fn the_page_s_own_product_comes_before_a_strip_of_others() {
    let item = |name: &str, price: u8| {
        format!(
            "<div itemscope itemtype=https://schema.org/Product><b itemprop=name>{name}</b>\
                 <p itemprop=offers itemscope itemtype=https://schema.org/Offer><i itemprop=price>{price} €</i></div>"
        )
    };
    let page = format!(
        "<title>Brass desk lamp | Shop</title>{}{}{}",
        item("Brass floor lamp", 1),
        item("Brass desk lamp", 2),
        item("Bulb", 3)
    );
    check(
        &page,
        json!([{"price": "2", "source": "microdata"}, {"price": "1"}, {"price": "3"}]),
    );

    let (mut other, mut own) = (product("Bulb", 1), product("Lamp", 2));
    (other["url"], own["url"], own["isRelatedTo"]) =
        (json!("/p/bulb"), json!(URL), product("Shade", 3));
    check(
        &script(json!([other, own])),
        json!([{"name": "Lamp"}, {"name": "Bulb"}]),
    );
}

#[test]
fn only_an_attribute_s_plain_decimal_is_taken_as_it_is() {
    let page = |price| {
        format!(
            "<div itemscope itemtype='http://schema.org/Product'><p itemscope itemtype='http://schema.org/Offer'>{price}</div>"
        )
    };
    check(
        &page("<meta itemprop=price content=1.299>"),
        json!([{"price": "1.299"}]),
    );
    check(
        &page("<b itemprop=price>1.299</b>"),
        json!([{"price": "1299"}]),
    );
    check(
        &page("<b itemprop=price><del>£30</del> £12<sup>99</sup></b>"),
        json!([{"price": "12.99", "currency": "GBP"}]),
    );
}

#[test]
fn rdfa_is_read() {
    let page = r#"<div vocab="https://schema.org/" typeof="Product"><h2 property="name">Lamp</h2>
        <div rel="offers" typeof="schema:Offer"><span property="schema:price" content="19.5">cheap</span>
        <link property="availability" href="https://schema.org/PreOrder"></div></div>"#;
    check(
        page,
        json!([{"name": "Lamp", "price": "19.50", "availability": "PreOrder", "source": "rdfa"}]),
    );
}

#[test]
fn open_graph_stands_alone_or_fills_gaps() {
    let tags = r#"<meta property="og:title" content="Lamp at Shop"><meta property="product:price:amount" content="20">
        <meta property="product:sale_price:amount" content="15"><meta property="product:price:currency" content="CHF">
        <meta property="og:availability" content="out of stock">"#;
    check(
        tags,
        json!([{"price": "15", "list_price": "20", "currency": "CHF", "source": "open-graph"}]),
    );
    let page = format!("{tags}{}", script(product("Lamp", 14)));
    check(
        &page,
        json!([{"name": "Lamp", "price": "14", "list_price": null, "currency": "EUR", "availability": "OutOfStock"}]),
    );
}

#[test]
fn one_product_in_two_syntaxes_is_one_fact() {
    let page = script(product("Lamp", 14))
        + r#"<p itemscope itemtype="https://schema.org/Product"><b itemprop="name">LAMP</b><i itemprop="sku">SKU: L1</i>"#;
    check(
        &page,
        json!([{"price": "14", "sku": "L1", "source": "json-ld"}]),
    );
}

#[test]
fn the_site_s_entry_supplies_only_what_the_page_leaves_unsaid() {
    let hints = Hints {
        currency: Some("CAD".into()),
        country: Some("CA".into()),
        ..Hints::default()
    };
    let lamp = |price| script(json!({"@type": "Product", "offers": {"price": price}}));
    check_with(URL, &hints, &lamp("$5"), json!([{"currency": "CAD"}]));
    check_with(URL, &hints, &lamp("5 €"), json!([{"currency": "EUR"}]));
    check(&lamp("$5"), json!([{"currency": null}]));
    check_with(
        URL,
        &hints,
        &script(json!({"@type": "Car", "modelDate": 2015})),
        json!([{"country": "CA", "currency": null}]),
    );
}

#[test]
fn a_vehicle_inside_a_product_s_offer_is_one_vehicle() {
    let page = script(json!({"@type": "Product", "name": "Estate", "offers": {
        "price": 9500, "priceCurrency": "GBP", "seller": {"address": {"addressCountry": "United Kingdom"}},
        "itemOffered": {"@type": "Car", "productionDate": "2019-04", "mileageFromOdometer": {"value": "50,000", "unitCode": "SMI"}}}}));
    check(
        &page,
        json!([{"kind": "vehicle", "price": "9500", "currency": "GBP", "mileage_km": 80467, "year": 2019, "country": "GB"}]),
    );
}

#[test]
fn events_have_the_site_s_zone_a_price_range_and_a_status() {
    let hints = Hints {
        timezone: Some(chrono_tz::Europe::Rome),
        ..Hints::default()
    };
    let page = script(json!([
        {"@type": "MusicEvent", "name": "Trio", "startDate": "2027-07-10T21:00", "endDate": "2027-07-10T21:30:00Z",
         "location": {"name": "Cortile"}, "eventStatus": "https://schema.org/EventRescheduled",
         "offers": [{"price": 100, "priceCurrency": "EUR", "url": "/buy"}, {"lowPrice": 9, "highPrice": 20}]},
        {"@type": "Festival", "name": "Fiera", "location": "Parco",
         "subEvent": {"@type": "Event", "startDate": "2027-08-01", "isAccessibleForFree": true, "url": "javascript:go()"}}]));
    check_with(
        URL,
        &hints,
        &page,
        json!([
            {"starts_at": "2027-07-10T21:00:00+02:00", "ends_at": "2027-07-10T21:30:00+00:00", "venue": "Cortile", "status": "rescheduled",
             "price_min": "9", "price_max": "100", "currency": "EUR", "ticket_url": "https://shop.test/buy"},
            {"title": "Fiera", "starts_at": "2027-08-01", "venue": "Parco", "price_min": "0", "url": null}
        ]),
    );
}

#[test]
fn events_may_share_a_venue_by_itemref() {
    let event = |day| {
        format!(
            "<p itemscope itemtype=https://schema.org/Event itemref=hall><time itemprop=startDate datetime=2027-03-0{day}></time></p>"
        )
    };
    let page = event(1)
        + &event(2)
        + "<div id=hall><p itemprop=location itemscope><b itemprop=name>Hall</b></div>";
    check(
        &page,
        json!([{"starts_at": "2027-03-01", "venue": "Hall", "title": null}, {"starts_at": "2027-03-02", "venue": "Hall"}]),
    );
}

#[test]
fn a_json_reply_may_be_json_ld() {
    check(
        &format!("\u{feff}{}", product("Lamp", 4)),
        json!([{"name": "Lamp", "price": "4"}]),
    );
    check(r#"{"name": "Lamp", "price": 4}"#, json!([]));
}

#[test]
fn a_product_that_is_only_mentioned_is_no_fact() {
    check(
        &script(
            json!({"@type": "Review", "itemReviewed": {"@type": "Product", "name": "Lamp", "sku": "L1"}}),
        ),
        json!([]),
    );
    check(
        &script(json!({"@type": "Product", "name": "Lamp"})),
        json!([]),
    );
}

#[test]
fn an_end_before_the_start_is_dropped() {
    let event = json!({"@type": "Event", "startDate": "2027-03-06T21:00", "endDate": "1970-01-01"});
    check(
        &script(event),
        json!([{"starts_at": "2027-03-06T21:00:00", "ends_at": null}]),
    );
}
