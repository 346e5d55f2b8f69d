//! `serve`: the window, signals, restarts and notices.

use crate::support::*;
use serde_json::Value;

/// Moves the clock on to this many seconds before a whole hour, UTC.
fn skip_to(world: &World, hour: u64, seconds_before: u64) {
    let time_of_day = world.now().timestamp() as u64 % DAY;
    world.skip((2 * DAY + hour * HOUR - seconds_before - time_of_day) % DAY);
}

#[test]
fn a_window_across_midnight_opens_by_itself_and_is_one_day() {
    let world = World::new();
    let site = world.site().endless();
    let schedule = "schedule = { timezone = 'Asia/Tokyo', window = '23:00-02:00' }";
    world.list(&format!("{schedule}\npoliteness.daily_cap = 5"), &[&site]);
    skip_to(&world, 14, 2);
    let service = world.serve();
    site.await_hits(5);
    drop(service);
    let first = &world.store().requests_after(0, None, 1).unwrap()[0];
    assert_eq!(first.started_at.utc().format("%H").to_string(), "14");
    // After local midnight, then after the window has closed.
    for (hour, is_open) in [(16, true), (18, false)] {
        skip_to(&world, hour, 0);
        let _service = world.serve();
        site.assert_silent();
        assert_eq!(world.json(&["ctl", "status"])["window_open"], is_open);
    }
    assert_eq!(site.hits().len(), 5);
    skip_to(&world, 15, 60);
    let _service = world.serve();
    site.await_hits(10);
}

#[test]
fn requests_end_when_the_window_closes() {
    let world = World::new();
    let site = world.site().endless();
    world.list("schedule.window = '23:00-03:00'", &[&site]);
    skip_to(&world, 3, 3);
    let _service = world.serve();
    until("the window to close", || {
        world.json(&["ctl", "status"])["window_open"] == false
    });
    site.assert_silent();
}

#[test]
fn pages_are_revisited_for_ever() {
    let world = World::new();
    let site = world.site();
    world.list("schedule.revisit = '300ms'", &[&site]);
    let _service = world.serve();
    until("three visits", || site.count("/") >= 3);
    let visits: Vec<_> = site
        .hits()
        .into_iter()
        .filter(|hit| hit.path == "/")
        .collect();
    site::assert_spaced(&visits, 300);
}

#[test]
fn sigterm_stores_the_reply_in_flight_and_exits_0() {
    let world = World::new();
    let site = world.site();
    site.on("/", product("Chair", &["/a"]).after_ms(500));
    world.list("", &[&site]);
    let mut service = world.start(&["serve"]);
    until("the request", || site.count("/") == 1);
    service.signal("TERM");
    assert_eq!(service.wait(), Some(0));
    assert_eq!(world.urls("facts"), [site.at("/")]);
    assert!(!world.path("houseguest.sock").exists());
}

#[test]
fn sighup_reloads_and_a_bad_file_changes_nothing() {
    let world = World::new();
    let (old, new) = (world.site().endless(), world.site().endless());
    world.list("", &[&old]);
    let service = world.serve();
    let version = world.json(&["ctl", "status"])["policy"].take();
    world.write("houseguest.toml", "[politeness]\nmin_dealy = '1s'");
    service.signal("HUP");
    until("the complaint", || world.said().contains("line 2"));
    world.list("dashboard.listen = '127.0.0.1:0'", &[&new]);
    let (code, said) = world.run(&["ctl", "reload"]);
    assert!(code == 1 && said.contains("only at a restart"), "{said}");
    assert_eq!(world.json(&["ctl", "status"])["policy"], version);
    old.await_more();

    world.list("politeness.min_delay = '80ms'", &[&new]);
    service.signal("HUP");
    new.await_hits(4);
    new.assert_spaced(80);
    old.assert_silent();
}

#[test]
fn a_restart_makes_no_burst() {
    let world = World::new();
    let site = world.site().endless();
    world.list("politeness.min_delay = '400ms'", &[&site]);
    for (requests, signal) in [
        (1, "TERM"),
        (2, "TERM"),
        (3, "KILL"),
        (4, "KILL"),
        (5, "TERM"),
    ] {
        let mut service = world.start(&["serve"]);
        site.await_hits(requests);
        service.signal(signal);
        service.wait();
    }
    site.assert_spaced(400);
    assert_eq!((site.count("/robots.txt"), site.count("/")), (1, 1));
}

#[test]
fn notify_hears_of_a_suspension_and_a_closure() {
    let world = World::new();
    let (suspended, closed) = (world.site(), world.site());
    for site in [&suspended, &closed] {
        site.on("/", page(&numbered("/p", 5))).on("*", status(403));
    }
    let strict = format!("[[site]]\nurl = '{}'\non_refusal = 'close'", closed.url);
    world.list(
        &format!("notify.command = 'cat >> events'\n{strict}"),
        &[&suspended],
    );
    let _service = world.serve();
    let lines = || std::fs::read_to_string(world.path("events")).unwrap_or_default();
    until("two events", || lines().matches('\n').count() == 2);
    let events: Vec<Value> = lines().lines().map(|line| line.parse().unwrap()).collect();
    for (site, word) in [(&suspended, "suspended"), (&closed, "closed")] {
        let event = events
            .iter()
            .find(|event| event["site"] == site.name)
            .unwrap();
        assert!(
            event["event"] == word && event["cause"] == "refusals",
            "{event}"
        );
        assert_eq!(event["until"].is_string(), word == "suspended");
    }
}

#[test]
fn a_notify_command_that_fails_is_logged_and_stops_nothing() {
    let world = World::new();
    let (refusing, other) = (world.site(), world.site().endless());
    refusing.on("*", status(403));
    let settings = "notify.command = ['./missing']\npoliteness.on_refusal = 'close'";
    world.list(settings, &[&refusing, &other]);
    let _service = world.serve();
    until("the complaint", || {
        world.said().contains("notify.command failed")
    });
    other.await_more();
}
