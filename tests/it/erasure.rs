//! What is never kept, what expires, and what is erased.

use crate::support::shop::*;
use crate::support::*;
use serde_json::json;

fn sqlite(settings: &str) -> World {
    let world = World::on_sqlite();
    world.configure(&format!("{CATALOG}{settings}"));
    world
}

#[track_caller]
fn assert_no_trace(world: &World, words: &[&str]) {
    for word in words {
        assert!(!world.on_disk(word), "{word} is on disk");
    }
}

#[test]
fn a_field_that_is_not_kept_never_reaches_the_disk() {
    let world = sqlite("keep.facts = ['product.price']");
    let site = world.site();
    site.on(
        "/",
        marked_up(with(
            priced("Secret-name", 12),
            json!({"sku": "Secret-code"}),
        )),
    );
    world.crawl(&[&site]);
    assert_eq!(world.shown("facts", &["price", "name"]), ["12 null"]);
    assert_no_trace(&world, &["Secret-name", "Secret-code"]);
}

#[test]
fn a_new_disallow_or_noindex_erases() {
    let world = World::new();
    world.configure(CATALOG);
    let site = world.shop(&["banned", "hidden", "tagged", "kept"]);
    site.in_turn(
        "/tagged",
        [
            marked_up(priced("tagged", 1)).header("ETag", "1"),
            status(304).header("X-Robots-Tag", "noindex"),
        ],
    );
    world.crawl(&[&site]);
    let changes = world.follow_changes();
    site.on("/robots.txt", plain("User-agent: *\nDisallow: /banned"))
        .on(
            "/hidden",
            marked_up(priced("hidden", 10)).header("X-Robots-Tag", "testbot: noindex"),
        );
    world.days_later(1);
    for what in ["facts", "prices"] {
        assert_eq!(world.shown(what, &["url"]), [site.at("/kept")]);
    }
    assert_eq!(listed(&changes(), &["change"]), ["gone"; 3]);

    site.on("/robots.txt", status(404));
    world.days_later(1);
    assert_eq!(world.shown("facts", &["name"]), ["banned", "kept"]);
}

#[test]
fn a_takedown_leaves_nothing_even_of_variants_lists_and_redirects() {
    let world = sqlite("");
    let site = world.shop(&["old", "list", "kept"]);
    let variant = |sku| json!({"@type": "Offer", "sku": sku, "price": 7, "url": format!("/wanted-gone?size={sku}")});
    let own = with(
        priced("Own-name", 0),
        json!({"offers": [variant("S"), variant("M")]}),
    );
    let entry = with(
        priced("Listed-name", 7),
        json!({"url": "/wanted-gone", "sku": "XL"}),
    );
    site.on("/old", redirect(302, "/wanted-gone"))
        .on("/wanted-gone", marked_up(own))
        .on(
            "/list",
            marked_up(json!([
                entry,
                with(priced("other", 1), json!({"url": "/other"}))
            ])),
        );
    world.crawl(&[&site]);
    assert_eq!(world.export("facts").len(), 5);
    let words = ["wanted-gone", "Own-name", "Listed-name"];
    assert!(words.iter().all(|word| world.on_disk(word)));

    let mut service = world.serve();
    world.ok(&["ctl", "takedown", &site.at("/wanted-gone")]);
    assert_no_trace(&world, &words);
    service.signal("TERM");
    service.wait();
    world.days_later(1);
    assert_no_trace(&world, &words);
    assert_eq!(site.count("/wanted-gone"), 1);
    assert_eq!(world.shown("facts", &["name"]), ["kept", "other"]);
}

#[test]
fn erasure_finds_rows_that_have_moved_between_pages_of_the_file() {
    let world = sqlite("");
    let shops = ["Erased-name", "Staying-name"].map(|name| {
        let (site, lists) = (world.site(), numbered("/list", 8));
        site.on("/", page(&lists));
        for list in &lists {
            let item = |number| with(priced(name, number), json!({"sku": format!("{list}-{number}"), "url": format!("/{name}{list}-{number}")}));
            site.on(list, marked_up((1..=250).map(item).collect()));
        }
        site
    });
    world.crawl(&[&shops[0], &shops[1]]);
    assert_eq!(world.export("facts").len(), 4000);
    world.ok(&["ctl", "remove", &shops[0].name, "--erase"]);
    assert_no_trace(&world, &["Erased-name"]);
    world.ok(&["ctl", "takedown", &shops[1].at("/Staying-name/list3-200")]);
    world.ok(&["db", "scrub"]);
    assert_no_trace(&world, &["list3-200"]);
    assert_eq!(world.export("prices").len(), 1999);
}

#[test]
fn what_expires_leaves_nothing_and_the_ledger_leaves_totals() {
    let world = sqlite("keep.for = '30d'");
    let site = world.shop(&["lamp"]);
    site.on("/lamp", marked_up(priced("Expired-name", 5)));
    let requests = world.crawl(&[&site]);
    world.ok(&["ctl", "pause", &site.name]);
    world.days_later(29);
    assert_eq!(
        (world.export("facts").len(), world.export("totals").len()),
        (1, 0)
    );
    world.days_later(2);
    assert!(
        ["facts", "prices", "pages", "requests"]
            .iter()
            .all(|what| world.export(what).is_empty())
    );
    assert_eq!(world.shown("totals", &["requests"]), [requests.to_string()]);
    assert_eq!(world.shown("changes", &["change", "url"]), ["gone null"]);
    assert_no_trace(&world, &["Expired-name"]);
}

#[test]
fn a_page_that_is_read_as_it_expires_is_kept_afresh() {
    let world = World::new();
    world.configure(&format!("{CATALOG}keep.for = '30d'"));
    let site = world.shop(&["lamp", "bare", "desk"]);
    site.on("/lamp", marked_up(priced("lamp", 5)).header("ETag", "1"));
    world.crawl(&[&site]);
    site.on("/bare", redirect(302, "/"));
    world.days_later(31);
    assert!(
        site.hits()
            .iter()
            .all(|hit| !hit.headers.contains_key("if-none-match"))
    );
    assert_eq!(world.shown("facts", &["name"]), ["desk", "lamp"]);
}

#[test]
fn a_stale_fact_expires_although_its_page_answers() {
    let world = sqlite("keep.for = '30d'");
    let site = world.site();
    site.in_turn(
        "/",
        [
            marked_up(priced("Stale-name", 5)),
            Reply::html("<div id=app></div>"),
        ],
    );
    world.crawl(&[&site]);
    world.days_later(20);
    assert_eq!(world.shown("facts", &["stale"]), ["true"]);
    world.days_later(11);
    assert_no_trace(&world, &["Stale-name"]);
    assert_eq!(world.export("pages").len(), 1);
}

#[test]
fn a_takedown_covers_the_pages_that_copy_it() {
    let world = World::new();
    world.configure("keep.fold_duplicates = true");
    let site = world.site();
    let story = Reply::html("<link rel=canonical href=/story><p>Something private");
    site.on("/", page(&["/story", "/story?from=home", "/short"]))
        .on("*", story)
        .on("/short", redirect(301, "/"));
    world.crawl(&[&site]);
    world.ok(&["ctl", "takedown", &site.at("/story")]);
    for _ in 0..2 {
        assert!(
            !world.ok(&["export", "pages"]).contains("private")
                && !world.ok(&["export", "changes"]).contains("private")
        );
        world.skip(DAY + HOUR);
        world.crawl(&[&site]);
    }
    assert!(
        world
            .ok(&["ctl", "takedown", &site.at("/short")])
            .contains("is kept")
    );
    assert_eq!(
        world.run(&["ctl", "takedown", &site.at("/robots.txt")]).0,
        1
    );
}

#[test]
fn texts_go_when_the_policy_stops_keeping_them() {
    let world = World::new();
    let site = world.site();
    site.on("/", Reply::html("<p>Some prose").header("ETag", "\"1\""));
    for (content, skip, is_kept) in [
        ("text", 0, true),
        ("facts", 0, false),
        ("text", DAY + HOUR, true),
    ] {
        world.configure(&format!("keep.content = '{content}'"));
        world.skip(skip);
        world.crawl(&[&site]);
        assert_eq!(
            world.ok(&["export", "pages"]).contains("prose"),
            is_kept,
            "{content}"
        );
    }
}

#[test]
fn a_page_in_flight_brings_no_link_back_to_an_erased_site() {
    let world = sqlite("");
    let site = world.site();
    let (arrived, has_arrived) = std::sync::mpsc::channel();
    let (release, released) = std::sync::mpsc::channel();
    site.with("/", move |_| {
        arrived.send(()).unwrap();
        released.recv().unwrap_or(());
        page(&["/Linked-name"])
    });
    let mut crawl = world.start(&["crawl", &site.url]);
    has_arrived.recv().unwrap();
    world.ok(&["ctl", "remove", &site.name, "--erase"]);
    release.send(()).unwrap();
    crawl.wait();
    assert_no_trace(&world, &["Linked-name"]);
}
