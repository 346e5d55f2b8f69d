//! An operator's rules, and facts from outside.

use super::*;
use crate::extract::fact::Fact;
use crate::extract::facts::{Setting, from_json_value, tidy};
use crate::policy::rules::Kind;

fn hints(kind: Kind, table: &str) -> Hints {
    let mut hints = Hints {
        timezone: Some(chrono_tz::Europe::Paris),
        ..Hints::default()
    };
    *match kind {
        Kind::Product => &mut hints.product,
        Kind::Vehicle => &mut hints.vehicle,
        Kind::Event => &mut hints.event,
    } = Some(toml::from_str(table).unwrap());
    hints
}

#[test]
fn one_selector_gives_a_named_product_and_corrects_markup() {
    let hints = hints(Kind::Product, "price = '.price-box .now'");
    let page =
        "<h1>Lamp</h1><p class=now>1 €</p><div class=price-box><b class=now>1.299,00 €</b></div>";
    check_with(
        URL,
        &hints,
        page,
        json!([{"name": "Lamp", "price": "1299", "currency": "EUR", "source": "rule"}]),
    );
    let marked = format!("{page}{}", script(product("Brass lamp", 1000)));
    check_with(
        URL,
        &hints,
        &marked,
        json!([{"name": "Brass lamp", "price": "1299", "source": "rule"}]),
    );
}

#[test]
fn a_rule_that_stops_matching_is_not_replaced_by_a_guess() {
    let page = "<h1>Lamp</h1><b class=price>9 €</b><button>Add to cart</button>";
    check(page, json!([{"price": "9"}]));
    check_with(
        URL,
        &hints(Kind::Product, "price = '.gone'\nname = 'h1'"),
        page,
        json!([]),
    );
}

#[test]
fn items_attributes_fallbacks_and_specs() {
    let hints = hints(
        Kind::Product,
        "item = 'article'\nsku = '@data-id'\nname = 'a'\nurl = 'a'\nprice = ['.sale@data-amount', 'b']\n\
         availability = 'i'\nspecs = 'tr, dt, li'",
    );
    let page = "<article data-id=A><a href=/a>Lamp</a><b>9 €</b><u class=sale data-amount=7.5></u>\
        <table><tr><th>Watts<td>40</table><dl><dt>Plug<dd>C</dl><li>Colour: red</li></article>\
        <article data-id=B><a href=/b>Bulb</a><b>2 €</b><i>Épuisé</i></article><article>Advert</article>";
    check_with(
        URL,
        &hints,
        page,
        json!([
            {"sku": "A", "price": "7.50", "url": "https://shop.test/a", "specs": {"Watts": "40", "Plug": "C", "Colour": "red"}},
            {"sku": "B", "name": "Bulb", "price": "2", "availability": "SoldOut", "specs": {}}
        ]),
    );
}

#[test]
fn a_vehicle_rule_reads_labelled_cells() {
    let hints = hints(
        Kind::Vehicle,
        "price = 'h2'\nmileage_km = \"th:contains('Mileage') + td\"\nyear = 'td'",
    );
    let page = "<h2>£4,250</h2><table><tr><th>Mileage<td>62,000 miles<tr><th>Registered<td>05/2016</table>";
    check_with(
        URL,
        &hints,
        page,
        json!([{"kind": "vehicle", "price": "4250", "currency": "GBP", "mileage_km": 99779, "year": 2016}]),
    );
}

#[test]
fn an_agenda_s_written_dates_are_read_in_the_site_s_zone() {
    let hints = hints(
        Kind::Event,
        "item = 'li'\ntitle = 'h3'\ndate = '.day'\ntime = '.from'\nend_time = '.to'\nprice = 'em'\nstatus = 'mark'",
    );
    let page = "<li><h3>Bal</h3><p class=day>samedi 6 mars<p class=from>21h30<p class=to>2h</p><em>de 8 à 15 €</em>\
        <li><h3>Expo</h3><p class=day>du 3 au 9 avril</p><em>Gratuit</em><mark>Annulé</mark><li><h3>Bientôt</h3>";
    check_with(
        URL,
        &hints,
        page,
        json!([
            {"title": "Bal", "starts_at": "2027-03-06T21:30:00+01:00", "ends_at": "2027-03-07T02:00:00+01:00",
             "price_min": "8", "price_max": "15", "currency": "EUR"},
            {"starts_at": "2027-04-03", "ends_at": "2027-04-09", "price_min": "0", "status": "cancelled"}
        ]),
    );
}

#[test]
fn pointers_read_a_reply_or_json_inside_a_page() {
    let data = r#"{"shelves": {"top": [{"n": "Lamp", "p": {"a/b": 1.299}, "in": false, "t": {"Watts": 40}}]}}"#;
    let fields =
        "item = '/shelves/*'\nname = '/n'\nprice = '/p/a~1b'\navailability = '/in'\nspecs = '/t'";
    for (holder, body) in [
        ("", data.to_owned()),
        (
            "json = 'script#state'",
            format!("<script id=state>{data}</script>"),
        ),
        (
            "json = 'div@data-props'",
            format!("<div data-props='{data}'></div>"),
        ),
        (
            "json_after = 'window.state ='",
            format!("<script>f({{}}); window.state = {data}; go()</script>"),
        ),
    ] {
        let hints = hints(Kind::Product, &format!("{holder}\n{fields}"));
        let lamp = json!({"name": "Lamp", "price": "1.299", "availability": "OutOfStock", "specs": {"Watts": "40"}});
        check_with(URL, &hints, &body, json!([lamp]));
    }
}

#[test]
fn an_api_s_events_have_their_own_zones() {
    let hints = hints(
        Kind::Event,
        "item = '/events'\nuid = '/id'\nstarts_at = '/utc'\ndate = '/day'\ntime = '/at'\ntimezone = '/zone'\n\
         price_min = '/prices/*/min'\nprice_max = '/prices/*/max'\ncurrency = '/prices/0/currency'\nstatus = '/state'",
    );
    let reply = json!({"events": [
        {"id": 1, "utc": "2027-07-01T18:00:00Z", "day": "2027-07-02", "state": "canceled",
         "prices": [{"min": 20, "max": 30.5, "currency": "USD"}, {"min": 15, "max": 25}]},
        {"id": 2, "day": "2027-07-01", "at": "20:00:00", "zone": "America/Chicago"},
        {"id": 3, "day": "2027-07-01", "at": "20:00:00", "zone": "Mars/Olympus"},
        {"id": 4, "day": "2027-07-01"},
        {"id": 5}]});
    let setting = Setting {
        base: &URL.parse().unwrap(),
        hints: &hints,
        today: TODAY,
    };
    let read = |reply| from_json_value(hints.event.as_ref().unwrap(), Kind::Event, reply, setting);
    let items = read(&reply);
    assert_eq!(items.count, 5);
    let facts = json!(items.facts);
    let starts = Vec::from_iter(
        facts
            .as_array()
            .unwrap()
            .iter()
            .map(|fact| &fact["starts_at"]),
    );
    assert_eq!(
        starts,
        [
            "2027-07-01T18:00:00+00:00",
            "2027-07-01T20:00:00-05:00",
            "2027-07-01T20:00:00",
            "2027-07-01"
        ]
    );
    let first = [
        "uid",
        "price_min",
        "price_max",
        "currency",
        "status",
        "source",
    ]
    .map(|field| &facts[0][field]);
    assert_eq!(first, ["1", "15", "30.50", "USD", "cancelled", "api"]);
    assert_eq!(facts[2]["unknown_zone"], "Mars/Olympus");
    assert_eq!(read(&json!({"page": 9})).count, 0);
}

#[test]
fn a_fact_from_outside_is_given_the_same_spelling() {
    let hints = Hints {
        currency: Some("EUR".into()),
        ..Hints::default()
    };
    let setting = Setting {
        base: &URL.parse().unwrap(),
        hints: &hints,
        today: TODAY,
    };
    let tidied = |fact| tidy(serde_json::from_value::<Fact>(fact).unwrap(), setting);
    let fact = tidied(json!({
        "kind": "product", "name": "La\u{0}mp\u{1b}\u{202e}\r\n 2", "price": "1 299,5", "list_price": "10",
        "availability": "in stock", "gtin": "12", "url": "../x", "brand": "b".repeat(9_000)
    }));
    let expected = tidied(json!({
        "kind": "product", "name": "Lamp 2", "price": "1299.50", "currency": "EUR", "availability": "InStock",
        "url": "https://shop.test/x", "brand": "b".repeat(500)
    }));
    assert_eq!(fact, expected);
    assert_eq!(json!(fact)["name"], "Lamp 2");
    assert_eq!(json!(fact)["price"], "1299.50");
    assert_eq!(
        tidied(json!({"kind": "event", "title": "Soon", "starts_at": "some day"})),
        None
    );
}
