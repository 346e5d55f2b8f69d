//! A person's decisions, made while no service runs.

use crate::support::*;

#[test]
fn an_opt_out_covers_subdomains_and_outranks_all_but_opt_in() {
    let world = World::new();
    let sites = ["shop.test", "blog.shop.test", "myshop.test"].map(|name| world.named_site(name));
    let [shop, blog, other] = &sites;
    other
        .on(
            "/robots.txt",
            plain(format!("Sitemap: {}", blog.at("/map.xml"))),
        )
        .on("/", redirect(302, &shop.at("/a")));
    world.ok(&["ctl", "opt-out", "WWW.Shop.test"]);
    world.crawl(&sites.each_ref());
    for args in [
        &["ctl", "resume", "shop.test"][..],
        &["ctl", "add", &blog.url],
        &["crawl", &blog.url],
    ] {
        let (code, said) = world.run(args);
        assert!(code == 1 && said.contains("opted out"), "{said}");
    }
    assert_eq!(shop.hits().len() + blog.hits().len(), 0);
    other.assert_read(&["/"]);
    world.ok(&["ctl", "opt-in", "shop.test"]);
    world.crawl(&[blog]);
    assert_eq!(blog.count("/"), 1);
}

#[test]
fn a_takedown_erases_the_page_and_no_link_redirect_or_seed_brings_it_back() {
    let world = World::new();
    let site = world.site();
    site.on("/", page(&["/withdrawn"]))
        .on("/withdrawn", product::<&str>("Zebrawood", &[]));
    world.crawl(&[&site]);
    assert!(world.postgres().is_some() || world.on_disk("Zebrawood"));
    world.ok(&["ctl", "takedown", &site.at("/withdrawn?utm_source=mail")]);
    assert!(world.export("facts").is_empty() && world.export("prices").is_empty());
    assert!(!world.on_disk("Zebrawood") && !world.on_disk("/withdrawn"));
    site.on("/", page(&["/withdrawn", "/go"]))
        .on("/go", redirect(302, "/withdrawn"));
    world.skip(DAY);
    world.crawl(&[&site]);
    let (code, said) = world.run(&["crawl", &site.at("/withdrawn")]);
    assert!(code == 1 && said.contains("taken down"), "{said}");
    assert_eq!(site.count("/withdrawn"), 1);
}

#[test]
fn a_site_that_is_removed_or_deleted_from_the_policy_keeps_its_data() {
    let world = World::new();
    let sites = [(); 3].map(|()| world.site());
    let [removed, erased, deleted] = &sites;
    world.list("", &sites.each_ref());
    world.ok(&["crawl"]);
    world.ok(&["ctl", "remove", &removed.name]);
    world.ok(&["ctl", "remove", &erased.name, "--erase"]);
    world.list("", &[removed, erased]);
    world.skip(DAY);
    world.run(&["crawl"]);
    assert_eq!(sites.each_ref().map(|site| site.hits().len()), [3; 3]);
    let mut kept = [removed.at("/"), deleted.at("/")];
    kept.sort();
    assert_eq!(world.urls("pages"), kept);
}

#[test]
fn a_decision_reaches_the_database_when_the_named_socket_is_silent() {
    let world = World::new();
    let site = world.site();
    world.list("", &[&site]);
    world.ok(&["ctl", "--socket", "stopped.sock", "pause", &site.name]);
    assert_eq!(world.crawl(&[&site]), 0);
}

#[test]
fn what_cannot_be_decided_is_declined() {
    let world = World::new();
    let cases = [
        (&["pause", "unknown.test"][..], 1, "not a known site"),
        (&["opt-out", "co.uk"], 1, "public suffix"),
        (&["opt-in", "shop.test"], 1, "has not opted out"),
        (&["status"], 1, "houseguest serve"),
        (&["slow", "shop.test", "soon"], 2, "not a duration"),
    ];
    for (args, wanted, words) in cases {
        let (code, said) = world.run(&[&["ctl"], args].concat());
        assert!(
            code == wanted && said.contains(words),
            "{args:?}: {code} {said}"
        );
    }
}
