//! What a search engine is given of a page.

use crate::support::prose::*;
use crate::support::shop::listed;
use crate::support::*;
use serde_json::json;

fn paths(world: &World, site: &Site) -> Vec<String> {
    let urls = world.urls("pages");
    urls.iter()
        .map(|url| url.replace(&site.url, ""))
        .filter(|path| path != "/")
        .collect()
}

fn canonical(path: &str) -> String {
    format!("<link rel=canonical href='{path}'>")
}

#[test]
fn duplicates_fold_and_come_back_when_their_original_goes() {
    let world = searching("");
    let site = world.site();
    site.on(
        "/",
        page(&[
            "/print", "/story", "/amp", "/one", "/twin", "/home", "/ping", "/pong",
        ]),
    )
    .on("/print", article("owls, for print", &canonical("/story")))
    .on("/story", article("owls", &canonical("/story")))
    .on("/amp", article("owls", &canonical("/story")))
    .on("/one", article("bats", ""))
    .on("/twin", article("bats", "<nav>Another menu</nav>"))
    .on("/home", article("moles", &canonical("/")))
    .on("/ping", article("frogs", &canonical("/pong")))
    .on("/pong", article("toads", &canonical("/ping")));
    world.crawl(&[&site]);
    assert_eq!(
        paths(&world, &site),
        ["/home", "/one", "/ping", "/pong", "/story"]
    );

    let changes = world.follow_changes();
    site.on("/story", status(404))
        .on("/one", article("cats", ""));
    world.days_later(2);
    assert_eq!(
        paths(&world, &site),
        ["/amp", "/home", "/one", "/ping", "/pong", "/print", "/twin"]
    );
    let told: Vec<_> = listed(&changes(), &["change", "url"])
        .iter()
        .map(|line| line.replace(&site.url, ""))
        .collect();
    assert_eq!(
        told,
        [
            "changed /one",
            "gone /story",
            "new /amp",
            "new /print",
            "new /twin"
        ]
    );
}

#[test]
fn a_nonce_is_no_change() {
    let world = searching("");
    let site = world.site();
    site.with("/", |_| {
        let nonce = fastrand::u64(..);
        let canonical = canonical(&format!("/?utm_source={nonce}"));
        article(
            "owls",
            &format!(
                "{canonical}<script nonce={nonce}></script><a href='//ads.test/?{nonce}'></a>"
            ),
        )
    });
    world.crawl(&[&site]);
    world.days_later(1);
    assert_eq!(
        (site.count("/"), world.shown("changes", &["change"])),
        (2, vec!["new".into()])
    );
}

#[test]
fn each_page_has_all_its_outgoing_links() {
    let world = searching("");
    let site = world.site();
    let links = "<a href=/next></a><a href='https://b.test/x#top'></a><a href=//c.test/></a><a href=https://b.test/x></a>
        <a rel=nofollow href=https://spam.test/></a><a href=mailto:a@b.test></a>";
    site.on("/", article("owls", links))
        .on("/next", article("bats", links));
    world.crawl(&[&site]);
    let expected = json!(["https://b.test/x", "http://c.test/"]).to_string();
    assert_eq!(world.shown("pages", &["links"]), [&*expected; 2]);
}

#[test]
fn unavailable_after_ends_a_page_on_its_day() {
    let world = searching("");
    let site = world.site();
    let until = |days| {
        (world.now() + chrono::TimeDelta::days(days))
            .format("unavailable_after: %Y-%m-%d")
            .to_string()
    };
    site.on("/", page(&["/offer", "/past"]))
        .on(
            "/offer",
            article("a sale", "").header("X-Robots-Tag", &until(3)),
        )
        .on(
            "/past",
            article("a fair", "").header("X-Robots-Tag", &until(-3)),
        );
    world.crawl(&[&site]);
    assert_eq!(paths(&world, &site), ["/offer"]);
    let changes = world.follow_changes();
    world.ok(&["ctl", "pause", &site.name]);
    world.days_later(4);
    assert!(paths(&world, &site).is_empty());
    assert_eq!(
        listed(&changes(), &["change", "url"]),
        [format!("gone {}", site.at("/offer"))]
    );
}

#[test]
fn usage_signals_travel_with_a_page_that_has_not_changed() {
    let world = searching("");
    let site = world.site();
    site.with("/", |hit| match hit.headers.get("if-none-match") {
        Some(_) => status(304),
        None => article("owls", "<meta name=robots content=noarchive>").header("ETag", "1"),
    });
    world.ok(&["ctl", "add", &site.url]);
    for (signal, exported) in [
        ("ai-train=yes", vec![r#"["ai-train=yes","noarchive"]"#]),
        ("ai-train=no", vec![r#"["ai-train=no","noarchive"]"#]),
        ("search=no", vec![]),
        ("search=yes", vec![r#"["search=yes","noarchive"]"#]),
    ] {
        site.on(
            "/robots.txt",
            plain(format!("User-agent: *\nContent-Signal: {signal}\nAllow: /")),
        );
        world.days_later(1);
        assert_eq!(world.shown("pages", &["signals"]), exported);
    }
}
