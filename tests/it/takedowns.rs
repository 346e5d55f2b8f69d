//! How far a takedown reaches.

use crate::support::shop::*;
use crate::support::*;
use serde_json::json;

#[test]
fn it_follows_redirects_to_the_page_that_they_show() {
    let world = World::new();
    let site = world.shop(&["short", "kept"]);
    site.on("/short", redirect(301, "/moved"))
        .on("/moved", redirect(302, "/withdrawn"))
        .on("/withdrawn", marked_up(priced("Zebrawood", 7)));
    world.crawl(&[&site]);
    let said = world.ok(&["ctl", "takedown", &site.at("/short")]);
    assert!(said.contains(&site.at("/withdrawn")), "{said}");
    assert!(!world.on_disk("Zebrawood") && !world.on_disk("/withdrawn"));
    site.on("/", page(&["/kept", "/withdrawn"]));
    world.days_later(1);
    assert_eq!(world.shown("facts", &["name"]), ["kept"]);
    assert_eq!(site.count("/withdrawn"), 1);
}

#[test]
fn it_spares_the_list_or_the_other_site_to_which_a_page_redirects() {
    let world = World::new();
    let (site, other) = (world.shop(&["chairs/sold", "away"]), world.shop(&["desk"]));
    site.on("/chairs/sold", redirect(301, "/chairs/"))
        .on("/chairs/", marked_up(priced("stool", 7)))
        .on("/away", redirect(302, &other.at("/desk")));
    world.crawl(&[&site, &other]);
    for path in ["/chairs/sold", "/away"] {
        let said = world.ok(&["ctl", "takedown", &site.at(path)]);
        assert!(said.contains("is kept"), "{said}");
    }
    assert_eq!(world.shown("facts", &["name"]), ["desk", "stool"]);
}

#[test]
fn it_covers_added_parameters_and_not_other_values() {
    let world = World::new();
    let names = ["lamp", "lamp?from=home", "ad?id=7&print", "ad?id=77"];
    let site = world.shop(&names);
    world.crawl(&[&site]);
    for path in ["/lamp", "/ad?id=7"] {
        world.ok(&["ctl", "takedown", &site.at(path)]);
    }
    for _ in 0..2 {
        assert_eq!(world.shown("facts", &["name"]), ["ad?id=77"]);
        assert!(!world.on_disk("from=home") && !world.on_disk("7&print"));
        world.days_later(1);
    }
    assert_eq!(
        names.map(|name| site.count(&format!("/{name}"))),
        [1, 1, 1, 3]
    );
}

#[test]
fn it_covers_what_another_site_shows_under_the_url() {
    let world = World::new();
    let (owner, portal) = (world.site(), world.site());
    let list = |price| {
        let theirs = json!({"url": owner.at("/withdrawn")});
        let own = with(priced("kept", price), json!({"url": "/kept"}));
        marked_up(json!([with(priced("Zebrawood", price), theirs), own]))
    };
    portal.on("/", list(7));
    world.list("preset = 'catalog'", &[&portal]);
    world.crawl(&[&portal]);
    assert_eq!(world.export("facts").len(), 2);
    world.ok(&["ctl", "takedown", &owner.at("/withdrawn")]);
    assert!(!world.on_disk("Zebrawood") && !world.on_disk("/withdrawn"));
    portal.on("/", list(8));
    world.days_later(1);
    assert_eq!(world.shown("facts", &["name", "price"]), ["kept 8"]);
    let _service = world.serve();
    let answer = world.ok(&["ctl", "fetch", &portal.at("/")]);
    assert!(answer.contains("kept") && !answer.contains("Zebrawood"));
}

#[test]
fn it_follows_a_redirect_that_a_caller_met() {
    let world = World::new();
    let site = world.site();
    site.on("/short", redirect(301, "/ad"));
    world.list("preset = 'on-demand'", &[&site]);
    let _service = world.serve();
    world.ok(&["ctl", "fetch", &site.at("/short")]);
    world.ok(&["ctl", "takedown", &site.at("/short")]);
    let (code, said) = world.run(&["ctl", "fetch", &site.at("/ad")]);
    assert!(code == 1 && said.contains("taken-down"), "{said}");
}
