//! What is read first, when a page is due again, and conditional requests.

use crate::support::*;

#[test]
fn facts_and_their_lists_go_before_new_pages_and_those_before_the_rest() {
    let world = World::new();
    let site = world.site();
    site.on("/", page(&["/about", "/list"]))
        .on("/list", page(&["/chair"]))
        .on("/chair", product::<&str>("Chair", &[]));
    world.crawl(&[&site]);
    site.on("/list", page(&["/chair", "/new"]));
    world.skip(DAY);
    world.crawl(&[&site]);
    let second_day = &site.pages()[4..];
    let place = |path: &str| second_day.iter().position(|read| read == path).unwrap();
    assert!(
        place("/list").max(place("/chair")) < place("/new"),
        "{second_day:?}"
    );
    assert!(place("/new") < place("/about"), "{second_day:?}");
}

#[test]
fn pages_never_read_get_a_fifth_of_the_cap() {
    let world = World::new();
    let settings = "politeness = { min_delay = '0ms', daily_cap = 20 }";
    world.configure(settings);
    let site = world.site();
    site.on("/", page(&numbered("/p", 100)))
        .with("*", |hit| product::<&str>(&hit.path, &[]));
    for _ in 0..3 {
        let before = site.pages();
        assert_eq!(world.crawl(&[&site]), 20);
        let today = &site.pages()[before.len()..];
        let new = today.iter().filter(|path| !before.contains(path)).count();
        assert!(new >= 4, "{today:?}");
        world.skip(DAY);
    }
}

#[test]
fn lastmod_moves_a_page_up_on_a_site_larger_than_its_cap() {
    let world = World::new();
    world.configure("politeness.min_delay = '0ms'");
    let site = world.site();
    let sitemap = |lastmod: &str| {
        let entry = format!(
            "<url><loc>{}</loc><lastmod>{lastmod}</lastmod></url>",
            site.at("/p59")
        );
        Reply::of("application/xml", format!("<urlset>{entry}</urlset>"))
    };
    site.on("/", page(&numbered("/p", 60)))
        .on("/sitemap.xml", sitemap("2001-01-01"));
    world.crawl(&[&site]);
    world.configure("politeness.daily_cap = 3");
    world.skip(DAY);
    site.on("/sitemap.xml", sitemap(&world.now().to_rfc3339()));
    assert_eq!(world.crawl(&[&site]), 3);
    assert_eq!(site.count("/p59"), 2, "{:?}", &site.pages()[61..]);
}

#[test]
fn daily_means_a_later_day_and_twelve_hours() {
    let world = World::new();
    let site = world.site();
    world.skip(21 * HOUR);
    world.crawl(&[&site]);
    for (hours, reads) in [(0, 1), (11, 1), (2, 2), (11, 2), (2, 3)] {
        world.skip(hours * HOUR);
        world.crawl(&[&site]);
        assert_eq!(site.count("/"), reads, "at {}", world.now());
    }
}

#[test]
fn a_pass_ends_although_its_pages_come_due_again() {
    let world = World::new();
    world.configure("schedule.revisit = '10ms'\npoliteness.daily_cap = 30");
    let site = world.site();
    site.on("/", page(&["/a", "/b"]));
    world.crawl(&[&site]);
    site.assert_read(&["/", "/a", "/b"]);
}

#[test]
fn validators_outlive_a_304_that_has_none() {
    const DATE: &str = "Tue, 04 Mar 2025 10:00:00 GMT";
    let world = World::new();
    let site = world.site();
    let first = product::<&str>("Chair", &[])
        .header("ETag", "W/\"v1\"")
        .header("Last-Modified", DATE);
    site.in_turn("/", [first, status(304)]);
    let mut checks = Vec::new();
    for _ in 0..3 {
        world.crawl(&[&site]);
        checks.push(world.export("facts")[0]["checked_at"].to_string());
        world.skip(DAY);
    }
    assert!(checks.is_sorted_by(|a, b| a < b), "{checks:?}");
    let hits = site.hits();
    let last = hits.iter().rfind(|hit| hit.path == "/").unwrap();
    assert_eq!(last.headers["if-none-match"], "W/\"v1\"");
    assert_eq!(last.headers["if-modified-since"], DATE);
}

#[test]
fn a_page_is_read_whole_when_the_policy_would_take_more_from_it() {
    let changes = [
        (
            "[[site]]\nurl = '{}'\nexclude = ['/a']",
            "[[site]]\nurl = '{}'",
        ),
        ("limits.max_depth = 0", "limits.max_depth = 5"),
        ("limits.max_frontier = 2", "limits.max_frontier = 50"),
    ];
    for (narrow, wide) in changes {
        let world = World::new();
        let site = world.site();
        site.with("/", |hit| match hit.headers.get("if-none-match") {
            Some(_) => status(304),
            None => page(&["/a"]).header("ETag", "\"1\""),
        });
        for (settings, reads) in [(narrow, 0), (wide, 1)] {
            world.configure(&settings.replace("{}", &site.url));
            world.crawl(&[&site]);
            assert_eq!(site.count("/a"), reads, "under {settings}");
            world.skip(DAY);
        }
    }
}

#[test]
fn only_a_404_or_410_takes_a_fact_away() {
    let world = World::new();
    let site = world.site();
    let paths = ["/404", "/410", "/400", "/500"];
    site.on("/", page(&paths));
    for path in paths {
        let later = status(path[1..].parse().unwrap());
        site.in_turn(path, [product::<&str>(path, &[]), later]);
    }
    world.crawl(&[&site]);
    world.skip(DAY);
    world.crawl(&[&site]);
    assert_eq!(world.urls("facts"), [site.at("/400"), site.at("/500")]);
}

#[test]
fn a_flood_of_links_that_puts_the_writer_behind_is_kept_whole_and_in_order() {
    let world = World::new();
    world.configure("politeness = { min_delay = '0ms', daily_cap = 40 }");
    let site = world.site();
    let (folder, names) = (format!("/{}/", "f".repeat(1800)), numbered("p", 5000));
    let links: String = names
        .iter()
        .map(|name| format!("<a href={name}>"))
        .collect();
    site.on("/", Reply::html(format!("<base href={folder}>{links}")))
        .with("*", |hit| product::<&str>(&hit.path[1802..], &[]));
    site.on("/sitemap.xml", status(404));
    world.crawl(&[&site]);
    let paths: Vec<_> = names.iter().map(|name| folder.clone() + name).collect();
    assert!(site.pages()[1..] == paths[..37]);
    let last = world.json(&["explain", &site.at(&paths[4999])]);
    assert_eq!(last["verdict"], "queued");
}
