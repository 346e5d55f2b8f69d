//! robots.txt: when it is read, what a failure allows, and its redirects.

use crate::support::*;

fn disallow(path: &str) -> Reply {
    plain(format!("User-agent: *\nDisallow: {path}\n"))
}

#[test]
fn files_that_crawlers_misread() {
    let cases: [(&str, &[&str]); 4] = [
        ("\u{feff}User-agent: *\nDisallow: /shop", &["/"]),
        (
            "User-agent: *\nCrawl-delay: 4\n\nUser-agent: RudeBot\nDisallow: /",
            &[],
        ),
        ("User-agent: *\nAllow: /\n\nUser-agent: *\nDisallow: /", &[]),
        (
            "User-agent: *\nDisallow: /\n\nUSER-AGENT: testbot\r\nDisallow: /x",
            &["/", "/shop"],
        ),
    ];
    let world = World::new();
    let sites = cases.map(|(file, _)| {
        let site = world.site();
        site.on("/robots.txt", plain(file))
            .on("/", page(&["/shop"]));
        site
    });
    world.crawl(&sites.each_ref());
    for (site, (_, read)) in sites.iter().zip(cases) {
        site.assert_read(read);
    }
    let explained = world.ok(&["explain", &sites[1].url]);
    for line in ["line 1: User-agent: *", "line 5: Disallow: /"] {
        assert!(explained.contains(line), "{explained}");
    }
}

#[test]
fn a_queued_url_meets_the_newest_copy() {
    let world = World::new();
    world.configure("politeness.robots_max_age = '500ms'");
    let site = world.site();
    site.in_turn("/robots.txt", [disallow(""), disallow("/late")])
        .on("/", page(&["/late", "/open"]).after_ms(550));
    world.crawl(&[&site]);
    site.assert_read(&["/", "/open"]);
}

#[test]
fn a_new_disallow_erases_and_its_end_lets_the_page_back() {
    let world = World::new();
    let site = world.site();
    site.in_turn(
        "/robots.txt",
        [disallow(""), disallow("/chair"), disallow("")],
    )
    .on("/", page(&["/chair"]))
    .on("/chair", product::<&str>("Chair", &[]));
    for (reads, facts) in [(1, 1), (1, 0), (2, 1)] {
        world.crawl(&[&site]);
        assert_eq!(
            (site.count("/chair"), world.export("facts").len()),
            (reads, facts)
        );
        world.skip(DAY + 60);
    }
}

#[test]
fn a_missing_file_allows_all_and_a_failed_one_nothing() {
    let world = World::new();
    let site = |first: Reply| {
        let site = world.site();
        site.in_turn("/robots.txt", [first, disallow("")]);
        site
    };
    let missing = [status(404), status(410)].map(site);
    let cut = Reply::raw("HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nUser-agent: *\n");
    let for_an_hour = [status(503), status(400), status(429), Reply::raw(""), cut].map(site);
    let challenge = status(200).header("cf-mitigated", "challenge");
    let long_wait = status(503).header("Retry-After", "9000");
    let for_longer = [status(401), status(403), challenge, long_wait].map(site);
    let all: Vec<_> = missing
        .iter()
        .chain(&for_an_hour)
        .chain(&for_longer)
        .collect();
    let read = |sites: &[Site]| sites.iter().filter(|site| site.count("/") > 0).count();
    for (seconds, wanted) in [
        (0, [2, 0, 0]),
        (3000, [2, 0, 0]),
        (700, [2, 5, 0]),
        (DAY, [2, 5, 4]),
    ] {
        world.skip(seconds);
        world.crawl(&all);
        assert_eq!(
            [read(&missing), read(&for_an_hour), read(&for_longer)],
            wanted
        );
    }
}

#[test]
fn a_new_crawl_tries_at_once_where_no_connection_was_made() {
    let world = World::new();
    let site = world.site();
    site.go_down();
    world.crawl(&[&site]);
    assert!(world.said().contains("no connection"), "{}", world.said());
    site.come_back();
    world.crawl(&[&site]);
    site.assert_read(&["/"]);
}

#[test]
fn five_redirects_are_followed_at_the_sites_pace_and_no_more() {
    let world = World::new();
    let chain = |hops: usize| {
        let site = world.site();
        site.on("/robots.txt", redirect(301, "/hop1"));
        for hop in 1..hops {
            site.on(
                &format!("/hop{hop}"),
                redirect(302, &format!("/hop{}", hop + 1)),
            );
        }
        site.on(&format!("/hop{hops}"), disallow("/shut"))
            .on("/", page(&["/shut"]));
        site
    };
    let (five, six, endless) = (chain(5), chain(6), world.site());
    endless.on("/robots.txt", redirect(302, "/robots.txt"));
    world.crawl(&[&five, &six, &endless]);
    five.assert_read(&["/hop1", "/hop2", "/hop3", "/hop4", "/hop5", "/"]);
    five.assert_spaced(20);
    six.assert_read(&["/hop1", "/hop2", "/hop3", "/hop4", "/hop5"]);
    assert!(endless.pages().is_empty() && endless.hits().len() <= 6);
    assert_eq!(world.crawl(&[&five, &six, &endless]), 0);
}

#[test]
fn a_file_on_another_site_binds_the_origin_that_was_asked() {
    let world = World::new();
    let (shop, host) = (world.site(), world.site());
    shop.on("/robots.txt", redirect(301, &host.at("/rules.txt")))
        .on("/", page(&["/shut", "/open"]));
    host.on("/rules.txt", disallow("/shut"));
    world.crawl(&[&shop]);
    shop.assert_read(&["/", "/open"]);
    assert_eq!(host.hits().len(), 1);
}

#[test]
fn two_sites_that_redirect_to_each_other_do_not_hang() {
    let world = World::new();
    let sites = [(); 4].map(|()| world.site());
    let [a, b, c, d] = &sites;
    for (from, to, path) in [
        (a, b, "/robots.txt"),
        (b, a, "/robots.txt"),
        (c, d, "/rules.txt"),
        (d, c, "/rules.txt"),
    ] {
        from.on("/robots.txt", redirect(302, &to.at(path)))
            .on("/rules.txt", disallow(""));
    }
    world.crawl(&sites.each_ref());
    assert_eq!(sites.each_ref().map(|site| site.count("/")), [0, 0, 1, 1]);
    assert!(a.hits().len() + b.hits().len() <= 12);
    sites.iter().for_each(|site| site.assert_spaced(20));
}

#[test]
fn the_first_512_kb_count_plain_or_packed() {
    let file = format!(
        "User-agent: *\n{0}Disallow: /early\n{0}Disallow: /late\n",
        "# padding\n".repeat(50_000)
    );
    let world = World::new();
    for reply in [
        plain(&file),
        plain(gzip(&file)).header("Content-Encoding", "gzip"),
    ] {
        let site = world.site();
        site.on("/robots.txt", reply)
            .on("/", page(&["/early", "/late"]));
        world.crawl(&[&site]);
        site.assert_read(&["/", "/late"]);
    }
    let evidence = world.export("evidence");
    assert_eq!(evidence.len(), 2);
    assert!(evidence.iter().all(|row| row["body"] == file[..512 * 1024]));
}

#[test]
fn a_refused_file_is_asked_for_once_though_redirects_lead_to_it() {
    let world = World::new();
    let [early, refusing, late] = [(); 3].map(|()| world.site());
    refusing.on("/robots.txt", status(403));
    for site in [&early, &late] {
        site.on("/robots.txt", redirect(301, &refusing.at("/robots.txt")));
    }
    for site in [&early, &refusing, &late] {
        world.crawl(&[site]);
    }
    assert_eq!(refusing.hits().len(), 1);
    assert!(early.pages().is_empty() && late.pages().is_empty());
}
