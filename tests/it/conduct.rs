//! Identity, pace and caps.

use crate::support::world::AGENT;
use crate::support::*;

#[test]
fn one_identity_and_nothing_else() {
    let world = World::new();
    let site = world.secure_site("shop.test", "shop.test");
    site.on("/", page(&["/a", "/b"]).header("Set-Cookie", "id=1"));
    world.crawl(&[&site]);
    site.assert_read(&["/", "/a", "/b"]);
    site.assert_spaced(20);
    assert_eq!(site.hits()[0].path, "/robots.txt");
    for hit in site.hits() {
        let mut names: Vec<_> = hit.headers.keys().map(String::as_str).collect();
        names.sort_unstable();
        assert_eq!(
            names,
            ["accept", "accept-encoding", "date", "host", "user-agent"]
        );
        assert_eq!(hit.headers["user-agent"], AGENT);
    }
}

#[test]
fn the_delay_counts_from_the_end_of_a_slow_reply() {
    let world = World::new();
    world.configure("politeness.min_delay = '100ms'");
    let site = world.site();
    site.on("/", page(&["/a"]).after_ms(200));
    world.crawl(&[&site]);
    site.assert_read(&["/", "/a"]);
    site.assert_spaced(100);
}

#[test]
fn the_longest_of_the_three_delays_holds() {
    let world = World::new();
    let (by_robots, by_operator, by_entry) = (world.site(), world.site(), world.site());
    world.configure(&format!(
        "[[site]]\nurl = '{}'\n[[site]]\nurl = '{}'\nmin_delay = '120ms'",
        by_operator.url, by_entry.url
    ));
    by_robots.on("/robots.txt", plain("User-agent: *\nCrawl-delay: 0.15"));
    by_entry.on("/robots.txt", plain("User-agent: *\nCrawl-delay: 0.01"));
    world.ok(&["ctl", "slow", &by_operator.name, "180ms"]);
    world.crawl(&[&by_robots, &by_operator, &by_entry]);
    by_robots.assert_spaced(150);
    by_operator.assert_spaced(180);
    by_entry.assert_spaced(120);
}

#[test]
fn each_error_doubles_the_delay_and_a_success_halves_it() {
    let world = World::new();
    world.configure("politeness.min_delay = '50ms'");
    let site = world.site();
    site.on("/", page(&["/500", "/502", "/ok", "/last"]))
        .on("/500", status(500))
        .on("/502", status(502));
    world.crawl(&[&site]);
    for (path, millis) in [("/500", 100), ("/502", 200), ("/ok", 100)] {
        assert!(site.pause_after(path).as_millis() >= millis, "{path}");
    }
    assert_eq!(world.standing(&site)["delay_seconds"], 0.05);
}

#[test]
fn a_long_wait_ends_the_pass_and_outlives_it() {
    let world = World::new();
    let (slow, never) = (world.site(), world.site());
    slow.on("/robots.txt", plain("User-agent: *\nCrawl-delay: 3600"));
    never.on("/robots.txt", plain("User-agent: *\nCrawl-delay: 1e30"));
    assert_eq!(world.crawl(&[&slow, &never]), 2);
    assert_eq!(world.crawl(&[&slow, &never]), 0);
    world.skip(HOUR);
    assert_eq!(world.crawl(&[&slow, &never]), 1);
    slow.assert_read(&["/"]);
}

#[test]
fn a_crawl_delay_over_the_limit_is_declined() {
    let world = World::new();
    world.configure("politeness.max_crawl_delay = '1s'");
    let site = world.site();
    site.on("/robots.txt", plain("User-agent: *\nCrawl-delay: 2"));
    let (code, said) = world.run(&["crawl", &site.url]);
    assert!(code == 1 && said.contains("max_crawl_delay"), "{said}");
    assert_eq!(site.hits().len(), 1);
}

#[test]
fn a_crawl_delay_that_outlasts_robots_txt_does_not_spend_the_cap_on_that_file() {
    let world = World::new();
    world.configure("politeness = { robots_max_age = '100ms', daily_cap = 5 }");
    let site = world.site();
    site.on("/robots.txt", plain("User-agent: *\nCrawl-delay: 0.2"));
    assert_eq!(world.crawl(&[&site]), 1);
    assert!(world.said().contains("robots_max_age"), "{}", world.said());
}

#[test]
fn sites_on_one_address_share_a_floor() {
    let world = World::new();
    world.configure("politeness = { min_delay = '100ms', address_delay = '100ms' }");
    let address = world.new_address();
    let sites = ["a.test", "b.test", "c.test"]
        .map(|name| world.name(Site::start(address, Some(name), None)));
    assert_eq!(world.crawl(&sites.each_ref()), 9);
    // A site sees a request late on a busy machine, so the gaps between them are taken from the ledger.
    let mut starts: Vec<_> = (world.store().requests_after(0, None, 100).unwrap().iter())
        .map(|request| request.started_at)
        .collect();
    starts.sort();
    assert!((starts[8] - starts[0]).as_millis() >= 700, "{starts:?}");
}

#[test]
fn the_cap_counts_every_request_until_local_midnight() {
    let world = World::new();
    // The world begins at 21:00 there, or at 22:00 in summer.
    world.configure("politeness.daily_cap = 5\nschedule.timezone = 'America/New_York'");
    let site = world.site();
    site.on("/", page(&numbered("/p", 20)));
    assert_eq!(world.crawl(&[&site]), 5);
    assert!(world.said().contains("daily_cap"));
    world.skip(HOUR);
    assert_eq!(world.crawl(&[&site]), 0);
    world.skip(3 * HOUR);
    assert_eq!(world.crawl(&[&site]), 5);
}

#[test]
fn only_an_own_site_may_pass_the_cap() {
    let world = World::new();
    let site = world.site();
    site.on("/", page(&numbered("/p", 20)));
    let entry = format!("[[site]]\nurl = '{}'\ndaily_cap = 8\nown = true", site.url);
    world.configure(&format!("politeness.daily_cap = 3\n{entry}"));
    assert_eq!(world.crawl(&[&site]), 8);
}
