//! A redirect is a new request, under its own site's rules.

use crate::support::*;

#[test]
fn ten_hops_are_followed_at_the_sites_pace() {
    let world = World::new();
    let site = world.site();
    site.on("/", redirect(302, "/1")).with("*", |hit| {
        let hop: usize = hit.path[1..].parse().unwrap();
        redirect([301, 302, 303, 307, 308][hop % 5], &format!("/{}", hop + 1))
    });
    world.crawl(&[&site]);
    assert_eq!(site.pages().len(), 11);
    site.assert_spaced(20);
}

#[test]
fn the_targets_own_robots_txt_is_read_first() {
    let world = World::new();
    let (shop, other) = (world.site(), world.site());
    shop.on("/", page(&["/go", "/also"]))
        .on("/go", redirect(302, &other.at("/shut")))
        .on("/also", redirect(302, &other.at("/open")));
    other.on("/robots.txt", plain("User-agent: *\nDisallow: /shut"));
    world.crawl(&[&shop, &other]);
    assert_eq!(other.hits()[0].path, "/robots.txt");
    other.assert_read(&["/", "/open"]);
    other.assert_spaced(20);
}

#[test]
fn loops_and_dead_ends_cost_one_request_each() {
    let world = World::new();
    let site = world.site();
    site.on("/", page(&["/p", "/ping", "/mail", "/bare", "/buy"]))
        .on("/p", redirect(302, "/p").header("Set-Cookie", "seen=1"))
        .on("/ping", redirect(302, "/pong"))
        .on("/pong", redirect(302, "/ping"))
        .on("/mail", redirect(302, "mailto:a@example.org"))
        .on("/bare", status(302))
        .on("/buy", redirect(302, "/login"));
    world.crawl(&[&site]);
    site.assert_read(&["/", "/p", "/ping", "/pong", "/mail", "/bare", "/buy"]);
    assert!(
        site.hits()
            .iter()
            .all(|hit| !hit.headers.contains_key("cookie"))
    );
    assert!(
        world
            .ok(&["explain", &site.at("/p")])
            .contains("needs cookies")
    );
}

#[test]
fn a_permanent_one_retires_facts_and_another_leaves_them_stale() {
    let world = World::new();
    let site = world.site();
    site.on("/", page(&["/moved", "/away"]))
        .in_turn(
            "/moved",
            [product::<&str>("Chair", &[]), redirect(301, "/")],
        )
        .in_turn(
            "/away",
            [product::<&str>("Table", &[]), redirect(302, "/consent")],
        );
    world.crawl(&[&site]);
    world.skip(DAY);
    world.crawl(&[&site]);
    let facts = world.export("facts");
    assert_eq!(facts.len(), 1);
    assert!(facts[0]["name"] == "Table" && facts[0]["stale"] == true);
}

#[test]
fn a_meta_refresh_is_one_and_hides_none_of_its_targets_links() {
    let world = World::new();
    let site = world.site();
    let refresh = "<meta http-equiv=refresh content='0; url=/home'><a href=\"/menu\">Menu</a><a href=/unread>x</a>";
    site.on("/", Reply::html(refresh))
        .on("/home", page(&["/menu"]));
    world.crawl(&[&site]);
    site.assert_read(&["/", "/home", "/menu"]);
    assert_eq!(world.urls("pages"), [site.at("/home"), site.at("/menu")]);
}

#[test]
fn a_seed_brings_in_a_host_of_its_own_domain_only() {
    let world = World::new();
    let [bare, sub, moved, stranger] =
        ["shop.test", "fr.shop.test", "old.test", "new.test"].map(|name| world.named_site(name));
    bare.on("/", redirect(301, &sub.at("/accueil")));
    sub.on("/accueil", page(&["/a"]));
    moved.on("/", redirect(301, &stranger.at("/")));
    world.crawl(&[&bare, &moved]);
    sub.assert_read(&["/accueil", "/a"]);
    assert!(stranger.hits().is_empty() && world.said().contains(&stranger.url));
    world.skip(DAY);
    world.crawl(&[&bare]);
    assert_eq!(sub.count("/a"), 2);
}
