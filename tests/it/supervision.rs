//! A panic costs its page, or at worst its site.

use crate::support::*;

fn world_that_panics(wire: &str) -> World {
    let world = World::new();
    world.skips_audit.set(true);
    world.set_env("HOUSEGUEST_TEST_PANIC", wire);
    world.set_env("RUST_BACKTRACE", "0");
    world
}

#[track_caller]
fn assert_contained(world: &World, panics: usize) {
    assert!(
        world.said().matches("panicked at").count() >= panics,
        "{}",
        world.said()
    );
    let report = houseguest::audit::run(&mut world.store(), &Default::default()).unwrap();
    assert!(report.is_clean(), "{report}");
}

#[test]
fn a_panic_in_a_parser_or_the_store_costs_its_page_and_the_site_is_not_charged() {
    for place in ["parser", "store"] {
        let world = world_that_panics(&format!("{place} /bad"));
        let site = world.site();
        let links = [numbered("/bad", 4), numbered("/good", 6)].concat();
        site.on("/", page(&links));
        world.crawl(&[&site]);
        site.assert_read(&[links, vec!["/".into()]].concat());
        assert_eq!(world.urls("pages").len(), 7);
        assert_eq!(world.crawl(&[&site]), 0);
        assert_contained(&world, 4);
    }
}

#[test]
fn a_host_that_panics_comes_back_with_its_stored_state() {
    let world = world_that_panics("host /bad");
    let site = world.site();
    site.on("/", page(&["/no1", "/no2", "/bad", "/no3", "/unread"]))
        .on("*", status(403));
    site.on(
        "/robots.txt",
        plain("User-agent: *\nCrawl-delay: 0.3\nSitemap: /"),
    );
    world.crawl(&[&site]);
    assert_eq!(site.pages(), ["/", "/no1", "/no2", "/bad", "/no3"]);
    assert_eq!(site.count("/robots.txt"), 1);
    site.assert_spaced(300);
    assert_contained(&world, 1);
}

#[test]
fn a_site_that_panics_again_and_again_is_set_aside_until_resume() {
    let world = world_that_panics("host /bad");
    let (cursed, other) = (world.site(), world.site().endless());
    cursed.on("/", page(&["/bad1", "/bad2", "/bad3", "/good"]));
    world.list("notify.command = 'cat >> events'", &[&cursed, &other]);
    let _service = world.serve();
    until("the pause", || {
        world.standing(&cursed)["standing"] == "paused"
    });
    until("the notice", || {
        std::fs::read_to_string(world.path("events"))
            .is_ok_and(|events| events.contains("set-aside"))
    });
    other.await_more();
    cursed.assert_read(&["/", "/bad1", "/bad2", "/bad3"]);
    assert_eq!(world.json(&["ctl", "status"])["panics"], 3);
    world.ok(&["ctl", "resume", &cursed.name]);
    until("the last page", || cursed.count("/good") == 1);
    assert_contained(&world, 3);
}

#[test]
fn a_site_whose_rows_cannot_be_read_is_set_aside_and_the_pass_ends() {
    let world = world_that_panics("question cursed");
    let (cursed, other) = (world.named_site("cursed.test"), world.site());
    world.crawl(&[&cursed, &other]);
    other.assert_read(&["/"]);
    assert_eq!(world.standing(&cursed)["standing"], "paused");
    assert_contained(&world, 3);
}
