//! Promises that hold across signals, kills and processes.

use crate::support::*;

#[test]
fn after_a_kill_the_page_in_flight_counts_as_read_and_the_delay_starts_again() {
    // Only on SQLite are a dead process's sites free at once.
    let world = World::on_sqlite();
    world.configure("politeness.min_delay = '150ms'");
    let site = world.site();
    site.on("/", page(&["/hangs", "/b"]))
        .in_turn("/hangs", [page(&["/"]).after_ms(60_000), page(&["/c"])]);
    let crawl = world.start(&["crawl", &site.url]);
    until("the request", || site.count("/hangs") == 1);
    drop(crawl);
    let restart = std::time::Instant::now();
    assert_eq!(world.crawl(&[&site]), 1);
    assert!((site.hits().last().unwrap().start - restart).as_millis() >= 150);
    site.assert_read(&["/", "/hangs", "/b"]);
    assert!(world.urls("requests").contains(&site.at("/hangs")));
    world.skip(DAY);
    world.crawl(&[&site]);
    assert_eq!(site.count("/c"), 1);
}

#[test]
fn a_signal_drains_and_loses_nothing() {
    for signal in ["INT", "TERM"] {
        let world = World::new();
        let site = world.site();
        site.on("/", page(&["/a"]).after_ms(400));
        let mut crawl = world.start(&["crawl", &site.url]);
        until("the request", || site.count("/") == 1);
        crawl.signal(signal);
        assert_eq!(crawl.wait(), Some(0));
        assert!(world.urls("pages").contains(&site.at("/")));
        world.crawl(&[&site]);
        site.assert_read(&["/", "/a"]);
    }
}

#[test]
fn a_second_process_leaves_a_held_site_alone() {
    let world = World::new();
    let (held, free) = (world.site(), world.site());
    held.on("/", page(&["/a"]).after_ms(60_000));
    let _first = world.start(&["crawl", &held.url]);
    until("the request", || held.count("/") == 1);
    let said = world.ok(&["crawl", &held.url, &free.url]);
    assert!(said.contains("another process"), "{said}");
    held.assert_read(&["/"]);
    free.assert_read(&["/"]);
}

#[test]
fn a_process_never_takes_a_lock_that_another_still_holds_for_its_own() {
    let world = World::on_sqlite();
    let site = world.site();
    site.on("/", page(&["/a"]).after_ms(60_000));
    let leaving = std::fs::File::create(world.path("houseguest.db-lock0")).unwrap();
    leaving.lock().unwrap();
    let _first = world.start(&["crawl", &site.url]);
    until("the request", || site.count("/") == 1);
    leaving.unlock().unwrap();
    let (code, said) = world.run(&["crawl", &site.url]);
    assert!(code == 1 && said.contains("another process"), "{said}");
}

#[test]
fn processes_that_start_together_keep_one_pace() {
    let world = World::new();
    let site = world.site();
    let pages = numbered("/p", 10);
    site.on("/", page(&pages));
    for mut crawl in [(); 3].map(|()| world.start(&["crawl", &site.url])) {
        crawl.wait();
    }
    assert!(!world.said().contains("houseguest:"), "{}", world.said());
    site.assert_read(&[pages, vec!["/".into()]].concat());
    site.assert_spaced(20);
}
