//! A fact's life: its id, its prices, and whether it is stale or gone.

use crate::support::shop::*;
use crate::support::*;
use serde_json::{Value, json};

const NOTIFY: &str = "notify.command = 'cat >> events.jsonl'\n";

fn catalog() -> World {
    let world = World::new();
    world.configure(&format!("{CATALOG}{NOTIFY}"));
    world
}

fn events(world: &World) -> Vec<Value> {
    let lines = std::fs::read_to_string(world.path("events.jsonl")).unwrap_or_default();
    lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn standing(world: &World) -> Vec<String> {
    world.shown("facts", &["name", "stale"])
}

/// Answers 304 to whoever has this version.
fn tagged(reply: Reply) -> impl FnMut(&Hit) -> Reply + Send {
    move |hit| match hit.headers.get("if-none-match") {
        Some(_) => status(304),
        None => reply.clone().header("ETag", "\"1\""),
    }
}

#[test]
fn an_id_outlasts_its_urls_and_prices() {
    let (world, lamp) = (catalog(), |price| {
        marked_up(with(priced("Lamp", price), json!({"sku": "L-1"})))
    });
    let site = world.shop(&["a", "b"]);
    site.on("/a", lamp(json!("49.90")))
        .on("/b", lamp(json!("49.90")));
    world.crawl(&[&site]);
    let id = world.shown("facts", &["id"]);
    assert_eq!(id.len(), 1);

    let changes = world.follow_changes();
    site.on("/a", lamp(json!(49.9))).on("/b", lamp(json!(49.9)));
    world.days_later(1);
    assert_eq!(world.shown("prices", &["price"]), ["49.90"]);
    assert!(changes().is_empty());

    site.on("/a", status(404)).on("/b", lamp(json!(39)));
    world.days_later(1);
    assert_eq!(
        world.shown("facts", &["id", "url", "price"]),
        [format!("{} {} 39", id[0], site.at("/b"))]
    );
    assert_eq!(world.shown("prices", &["price"]), ["39", "49.90"]);

    let changes = world.follow_changes();
    site.on("/b", status(410));
    world.days_later(1);
    assert!(world.export("facts").is_empty());
    assert_eq!(
        listed(&changes(), &["id", "change", "fact"]),
        [format!("{} gone null", id[0])]
    );
    assert_eq!(world.export("prices").len(), 2);
}

#[test]
fn each_variant_is_a_fact_with_its_own_history() {
    let shirt = |offers: &[(&str, u32)]| {
        let offer =
            |(sku, price): &(&str, u32)| json!({"@type": "Offer", "sku": sku, "price": price});
        let offers: Vec<_> = offers.iter().map(offer).collect();
        marked_up(with(priced("Shirt", 0), json!({"offers": offers})))
    };
    let world = catalog();
    let site = world.site();
    site.in_turn(
        "/",
        [
            shirt(&[("S", 20), ("M", 21), ("L", 22)]),
            shirt(&[("L", 22), ("S", 18)]),
        ],
    );
    world.crawl(&[&site]);
    let (ids, changes) = (world.shown("facts", &["sku", "id"]), world.follow_changes());
    world.days_later(1);
    assert_eq!(world.shown("facts", &["sku", "id"]), [&*ids[0], &ids[2]]);
    assert_eq!(listed(&changes(), &["change"]), ["changed", "gone"]);
    assert_eq!(world.shown("prices", &["price"]), ["18", "20", "21", "22"]);
}

#[test]
fn a_list_that_shows_fewer_codes_shows_the_same_facts() {
    let list = |price: u32| {
        let lamp = with(priced("Lamp", price), json!({"url": "/lamp"}));
        let desk = with(priced("Desk", price), json!({"url": "/desk", "sku": "D"}));
        let body = marked_up(json!([lamp, desk])).body;
        Reply::html([body, page(&["/lamp", "/desk"]).body].concat())
    };
    let own = |name, sku, gtin| marked_up(with(priced(name, 5), json!({"sku": sku, "gtin": gtin})));
    let world = catalog();
    let site = world.site();
    site.in_turn("/", [list(5), list(6)])
        .on("/lamp", own("Lamp", "L", "12345670"))
        .on("/desk", own("Desk", "D", "96385074"));
    world.crawl(&[&site]);
    let ids = world.shown("facts", &["id"]);
    for _ in 0..2 {
        assert_eq!(
            world.shown("facts", &["gtin", "price"]),
            ["12345670 5", "96385074 5"]
        );
        assert_eq!(world.shown("prices", &["id"]), ids);
        world.days_later(1);
    }
}

#[test]
fn a_304_renews_the_date_but_a_new_rule_gets_the_page_again() {
    let world = World::new();
    let site = world.site();
    site.with(
        "/",
        tagged(Reply::html(
            "<h1>Vase</h1><b class=old>30 €</b><b class=now>25 €</b>",
        )),
    );
    let rule = |class| {
        world.configure(&format!(
            "{CATALOG}[[site]]\nurl = '{}'\nproduct.price = '{class}'",
            site.url
        ))
    };
    rule(".old");
    world.days_later(0);
    let (before, changes) = (
        world.shown("facts", &["checked_at"]),
        world.follow_changes(),
    );
    world.days_later(1);
    assert!(world.shown("facts", &["checked_at"]) > before && changes().is_empty());
    rule(".now");
    world.days_later(1);
    assert_eq!(world.shown("facts", &["price", "source"]), ["25 rule"]);
    let visits = site.hits().into_iter().filter(|hit| hit.path == "/");
    assert_eq!(
        visits.map(|hit| hit.status).collect::<Vec<_>>(),
        [200, 304, 200]
    );
}

#[test]
fn a_passing_redirect_makes_a_fact_stale_and_a_lasting_one_ends_it() {
    let world = catalog();
    let site = world.shop(&["away", "moved", "bare", "kept", "too"]);
    world.crawl(&[&site]);
    let checked = |world: &World| world.shown("facts", &["name", "checked_at"]).remove(0);
    let before = checked(&world);
    site.on("/away", redirect(302, "/consent"))
        .on("/consent", Reply::html("<h1>Your privacy</h1><form method=post action=/agree><button>Accept</button></form>"))
        .on("/moved", redirect(301, "/"))
        .on("/bare", Reply::html("<h1>No longer sold</h1>"));
    world.days_later(1);
    assert_eq!(standing(&world), ["away true", "kept false", "too false"]);
    assert_eq!((checked(&world), site.count("/agree")), (before, 0));
    assert!(events(&world).is_empty());

    site.on("/away", marked_up(priced("away", "10")));
    world.days_later(1);
    assert_eq!(standing(&world), ["away false", "kept false", "too false"]);
    assert_eq!(world.export("prices").len(), 5);
}

#[test]
fn a_shop_that_changes_its_markup_keeps_its_facts_stale() {
    let world = catalog();
    let site = world.shop(&["a", "b", "c"]);
    world.crawl(&[&site]);
    site.on("/a", Reply::html("<div id=app></div>"))
        .on("/b", Reply::html("<div id=app></div>"));
    assert!(
        world
            .days_later(1)
            .contains("2 of 3 pages have stopped giving facts")
    );
    world.days_later(1);
    assert_eq!(standing(&world), ["a true", "b true", "c false"]);
    assert_eq!(
        listed(&events(&world), &["event", "pages", "of"]),
        ["yield-dropped 2 3"]
    );

    site.on("/a", marked_up(priced("a", "10")));
    world.days_later(1);
    assert_eq!(standing(&world), ["a false", "c false"]);
    assert_eq!(world.shown("sites", &["yield_dropped_at"]), ["null"]);
}

#[test]
fn pages_read_hours_before_a_loss_do_not_make_it_look_alone() {
    let world = World::new();
    world.configure(&format!("{CATALOG}schedule.revisit = '6h'"));
    let site = world.shop(&["a", "b", "c", "d"]);
    world.ok(&["crawl", &site.at("/"), "--max-pages", "2"]);
    world.skip(3 * HOUR);
    world.days_later(0);
    for path in ["/a", "/b", "/c", "/d"] {
        site.on(path, Reply::html("<div id=app></div>"));
    }
    for stale in [1, 4] {
        world.skip(3 * HOUR);
        world.days_later(0);
        let facts = world.export("facts");
        assert_eq!(
            (
                facts.len(),
                facts.iter().filter(|fact| fact["stale"] == true).count()
            ),
            (4, stale)
        );
    }
}

#[test]
fn a_suspension_makes_facts_stale_until_they_are_checked() {
    let world = catalog();
    let site = world.shop(&["a"]);
    world.crawl(&[&site]);
    site.on("/", page(&["/a", "/x", "/y", "/z"]))
        .on("*", status(403));
    world.days_later(1);
    assert_eq!(standing(&world), ["a true"]);
    world.days_later(2);
    assert_eq!(standing(&world), ["a false"]);
}

#[test]
fn a_calendar_is_found_from_its_page_and_keeps_recurring() {
    let world = World::new();
    let site = world.site();
    let day = (world.now() + chrono::Days::new(2)).format("%Y%m%d");
    let calendar = format!(
        "BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\nUID:quiz\r\nSUMMARY:Quiz\r\nDTSTART:{day}T200000\r\nRRULE:FREQ=WEEKLY\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n"
    );
    site.on("/", page(&["/agenda.ics"]))
        .with("/agenda.ics", tagged(Reply::of("text/calendar", calendar)));
    world.configure(&format!("preset = 'events'\nextract.events_ahead = '14d'\n[[site]]\nurl = '{}'\ntimezone = 'Asia/Tokyo'", site.url));
    world.days_later(0);
    let first = world.shown("facts", &["starts_at", "id"]);
    assert!(
        first.len() == 2 && first.iter().all(|event| event.contains("T20:00:00+09:00")),
        "{first:?}"
    );
    world.days_later(7);
    let later = world.shown("facts", &["starts_at", "id"]);
    assert_eq!((later.len(), &later[0]), (2, &first[1]));
}

#[test]
fn terms_are_read_weekly_and_a_change_is_announced() {
    let world = World::new();
    let site = world.site();
    let terms = |words: &str| {
        Reply::html(format!(
            "<h1>Terms</h1><p>{words}<script>{}</script>",
            fastrand::u64(..)
        ))
    };
    site.in_turn(
        "/terms",
        [
            terms("Robots are welcome."),
            terms("Robots are welcome."),
            terms("No robots."),
        ],
    );
    world.configure(&format!(
        "{CATALOG}{NOTIFY}[[site]]\nurl = '{}'\nterms_url = '/terms'",
        site.url
    ));
    let reads = [0, 6, 1, 7].map(|days| {
        world.days_later(days);
        (site.count("/terms"), events(&world).len())
    });
    assert_eq!(reads, [(1, 0), (1, 0), (2, 0), (3, 1)]);
    assert_eq!(
        listed(&events(&world), &["event", "url"]),
        [format!("terms-changed {}", site.at("/terms"))]
    );
    let copies = world.shown("evidence", &["body"]);
    for words in ["Robots are welcome.", "No robots."] {
        assert_eq!(
            copies.iter().filter(|copy| copy.ends_with(words)).count(),
            1,
            "{copies:?}"
        );
    }
}
