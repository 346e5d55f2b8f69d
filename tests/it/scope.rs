//! Which links are followed: directives, links that act, spellings, patterns, other sites, and traps.

use crate::support::*;

#[test]
fn nofollow_and_noindex_count_when_general_or_in_our_name() {
    let world = World::new();
    let site = world.site();
    let meta = |name: &str, content: &str, link: &str| {
        Reply::html(format!(
            "<title>T</title><a href={link}>x</a><meta name={name} content={content}>"
        ))
    };
    site.on(
        "/",
        Reply::html(
            "<a rel='external NoFollow' href=/never>x</a><a rel=nofollow href=/late>x</a>\
            <a href=/a>x</a><a href=/b>x</a><a href=/c>x</a><a href=/d>x</a><a href=/e>x</a>",
        ),
    )
    .on("/a", meta("robots", "nofollow", "/never"))
    .on("/b", meta("testbot", "noindex", "/from-b"))
    .on(
        "/c",
        page(&["/never", "/late"]).header("X-Robots-Tag", "TestBot: none"),
    )
    .on("/d", meta("otherbot", "none", "/from-d"))
    .on(
        "/e",
        page(&["/late"]).header("X-Robots-Tag", "otherbot: noindex, nofollow"),
    );
    world.crawl(&[&site]);
    let kept = ["/", "/a", "/d", "/e", "/from-b", "/from-d", "/late"];
    site.assert_read(&[&kept[..], &["/b", "/c"]].concat());
    assert_eq!(world.urls("pages"), kept.map(|path| site.at(path)));
}

#[test]
fn a_new_noindex_erases_what_was_kept() {
    let world = World::new();
    let site = world.site();
    let chair = product::<&str>("Chair", &[]);
    site.in_turn(
        "/",
        [chair.clone(), chair.header("X-Robots-Tag", "noindex")],
    );
    for rows in [1, 0] {
        world.crawl(&[&site]);
        assert_eq!(
            ["pages", "facts"].map(|what| world.export(what).len()),
            [rows; 2]
        );
        world.skip(DAY);
    }
}

#[test]
fn links_that_act_and_files_are_never_requested() {
    let world = World::new();
    let site = world.site();
    let skipped = [
        "/?add-to-cart=7",
        "/Checkout/",
        "/wp-login.php",
        "/x?action=logout",
        "/a.JPG",
        "/a.zip",
    ];
    let read = ["/", "/garden-cart", "/admin.html"];
    site.on("/", page(&[&skipped[..], &read].concat()));
    world.crawl(&[&site]);
    let (code, said) = world.run(&["crawl", &site.at("/cart")]);
    assert!(code == 1 && said.contains("acts"), "{said}");
    site.assert_read(&read);
}

#[test]
fn include_and_exclude_narrow_a_site() {
    let world = World::new();
    let site = world.site();
    let patterns = "include = ['/garden/*', '/docs/admin/*']\nexclude = ['/*?sort=']";
    world.configure(&format!("[[site]]\nurl = '{}'\n{patterns}", site.url));
    site.on(
        "/",
        page(&[
            "/garden/a",
            "/garden/a?sort=up",
            "/garden/cart",
            "/docs/admin/a",
            "/blog",
        ]),
    );
    world.ok(&["crawl"]);
    site.assert_read(&["/", "/garden/a", "/docs/admin/a"]);
}

#[test]
fn no_spelling_reads_a_page_twice() {
    let world = World::new();
    let site = world.named_site("shop.test");
    let (upper, dotted) = (
        site.at("/a").replace("shop", "SHOP"),
        site.at("/a").replace(".test", ".test."),
    );
    let spellings = [
        "/a",
        "/a#top",
        "/x/../a",
        "/%61",
        "/a?utm_source=x",
        "/a;jsessionid=1F",
        "/a?PHPSESSID=9",
        &upper,
        &dotted,
        "/é",
        "/%c3%a9",
    ];
    site.on("/", page(&spellings));
    world.crawl(&[&site]);
    site.assert_read(&["/", "/a", "/%C3%A9"]);
}

#[test]
fn links_reach_listed_sites_and_others_only_with_discover() {
    for (settings, reads) in [("", 0), ("scope.discover = true", 1)] {
        let world = World::new();
        world.configure(settings);
        let [home, listed, other] = [(); 3].map(|()| world.site());
        home.on(
            "/",
            page(&[listed.at("/deep"), other.at("/deep")]).after_ms(200),
        );
        world.crawl(&[&home, &listed]);
        listed.assert_read(&["/", "/deep"]);
        assert_eq!(other.count("/deep"), reads);
    }
}

#[test]
fn with_seeds_only_their_sites_are_read() {
    let world = World::new();
    let (named, other) = (world.site(), world.site());
    world.list("", &[&named, &other]);
    named.on("/", page(&[other.at("/a")]));
    world.crawl(&[&named]);
    assert!(other.hits().is_empty());
    world.ok(&["crawl"]);
    other.assert_read(&["/", "/a"]);
}

#[test]
fn a_path_that_grows_for_ever_is_a_trap() {
    let world = World::new();
    let site = world.site();
    site.on("*", page(&["a/b/"]));
    world.crawl(&[&site]);
    site.assert_read(&["/", "/a/b/", "/a/b/a/b/"]);
    assert!(world.said().contains("trap"));
}

#[test]
fn another_sites_trap_is_not_reported_as_this_ones() {
    let world = World::new();
    let (site, other) = (world.site(), world.site());
    site.on("/", page(&[other.at("/a/a/a/")]));
    world.crawl(&[&site]);
    assert!(!world.said().contains("trap"));
}

#[test]
fn an_endless_calendar_gets_a_small_budget_and_real_pages_are_still_read() {
    let world = World::new();
    world.configure("politeness.min_delay = '0ms'");
    let site = world.site();
    site.on(
        "/",
        page(&[numbered("/item/", 130), vec!["/cal?m=0".into()]].concat()),
    );
    site.with("*", |hit| match hit.path.strip_prefix("/cal?m=") {
        Some(month) => {
            page(&[1, -1].map(|step| format!("/cal?m={}", month.parse::<i32>().unwrap() + step)))
        }
        None => product::<&str>(&hit.path, &[]),
    });
    let months = || {
        site.pages()
            .into_iter()
            .filter(|path| path.starts_with("/cal"))
            .collect::<std::collections::HashSet<_>>()
            .len()
    };
    world.crawl(&[&site]);
    let first_day = months();
    assert!(first_day <= 105, "{first_day}");
    assert_eq!(world.export("facts").len(), 130);
    world.skip(DAY);
    world.crawl(&[&site]);
    assert_eq!(months(), first_day);
}

#[test]
fn pages_dropped_for_want_of_a_rule_are_read_once_there_is_one() {
    let world = World::new();
    let site = world.site();
    let settings = format!(
        "preset = 'catalog'\npoliteness.min_delay = '0ms'\n[[site]]\nurl = '{}'",
        site.url
    );
    world.configure(&settings);
    site.on("/", page(&numbered("/item/", 120)))
        .with("*", |hit| {
            Reply::html(format!("<b>{}</b><i>12</i>", hit.path))
        });
    world.ok(&["crawl"]);
    assert!(site.pages().len() < 110);
    world.configure(&format!(
        "{settings}\ncurrency = 'EUR'\nproduct = {{ name = 'b', price = 'i' }}"
    ));
    world.skip(DAY);
    world.ok(&["crawl"]);
    assert_eq!(world.export("facts").len(), 120);
}

#[test]
fn depth_and_the_frontier_are_bounded_but_a_seed_always_fits() {
    let world = World::new();
    world.configure("limits = { max_depth = 2, max_frontier = 10 }");
    let (deep, wide) = (world.site(), world.site());
    deep.with("*", |hit| page(&[format!("{}x", hit.path)]));
    wide.on("/", page(&numbered("/p", 50)));
    world.crawl(&[&deep, &wide]);
    deep.assert_read(&["/", "/x", "/xx"]);
    assert_eq!(wide.hits().len(), 11);
    assert!(
        world.said().contains("limits.max_frontier") && world.said().contains("limits.max_depth")
    );
    world.ok(&["crawl", &wide.at("/wanted")]);
    assert_eq!(wide.count("/wanted"), 1);
}
