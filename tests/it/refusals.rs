//! Refusals, challenge pages, 429, and the ladder of suspensions.

use crate::support::*;

const CHALLENGE: &str = "<title>Just a moment...</title><a href=/inside>x</a>\
    <script>window._cf_chl_opt={}</script><script src=/cdn-cgi/challenge-platform/h/g/orchestrate/chl_page/v1></script>";

#[test]
fn a_refused_url_waits_for_a_person() {
    let world = World::new();
    let site = world.site();
    let refusals = [
        ("/a", status(401)),
        ("/b", status(403)),
        ("/c", status(451)),
        ("/d", Reply::html(CHALLENGE)),
        ("/e", status(429).header("cf-mitigated", "challenge")),
    ];
    let mut links = Vec::new();
    for (path, reply) in refusals.clone() {
        site.on(path, reply);
        links.extend([path.to_owned(), format!("{path}-fine")]);
    }
    site.on("/", page(&links));
    world.crawl(&[&site]);
    world.skip(40 * DAY);
    world.crawl(&[&site]);
    let counts = || refusals.each_ref().map(|(path, _)| site.count(path));
    assert_eq!((counts(), site.count("/inside")), ([1; 5], 0));
    assert_eq!(world.standing(&site)["suspensions"], 0);
    refusals
        .iter()
        .for_each(|(path, _)| _ = site.on(path, status(404)));
    world.ok(&["ctl", "resume", &site.name]);
    world.crawl(&[&site]);
    assert_eq!(counts(), [2; 5]);
}

#[test]
fn a_page_that_only_embeds_a_captcha_is_read() {
    let world = World::new();
    world.configure("politeness.on_refusal = 'close'");
    let site = world.site();
    let form = "<h1>Write to us</h1><a href=/a>Chairs</a><div class=g-recaptcha></div>\
        <script src=https://challenges.cloudflare.com/turnstile/v0/api.js></script>";
    let policy = "script-src hcaptcha.com challenges.cloudflare.com geo.captcha-delivery.com";
    site.on(
        "/",
        Reply::html(form).header("Content-Security-Policy", policy),
    );
    world.crawl(&[&site]);
    site.assert_read(&["/", "/a"]);
}

#[test]
fn a_refused_seed_is_asked_again_on_a_later_day_or_after_resume() {
    let world = World::new();
    let site = world.site();
    site.on("/", status(403));
    world.crawl(&[&site]);
    assert_eq!(world.crawl(&[&site]), 0);
    world.skip(DAY);
    world.crawl(&[&site]);
    assert_eq!(site.count("/"), 2);
    site.on("/", page(&["/a"]));
    world.ok(&["ctl", "resume", &site.name]);
    world.crawl(&[&site]);
    assert_eq!(site.count("/a"), 1);
}

#[test]
fn neither_a_sitemap_nor_a_caller_brings_a_refused_seed_forward() {
    let world = World::new();
    let site = world.site();
    world.list("schedule.revisit = 'adaptive'", &[&site]);
    let lastmod = (world.now() + chrono::TimeDelta::hours(1)).to_rfc3339();
    let entry = format!(
        "<url><loc>{}</loc><lastmod>{lastmod}</lastmod></url>",
        site.at("/")
    );
    site.on("/", status(403)).on(
        "/sitemap.xml",
        Reply::of("application/xml", format!("<urlset>{entry}</urlset>")),
    );
    world.crawl(&[&site]);
    world.skip(2 * HOUR);
    world.crawl(&[&site]);
    let _service = world.serve();
    assert_eq!(world.run(&["ctl", "fetch", &site.url]).0, 1);
    assert_eq!(site.count("/"), 1);
}

#[test]
fn the_ladder_is_one_day_three_and_seven_then_closed() {
    let world = World::new();
    let site = world.site();
    site.on("/", page(&numbered("/p", 30)))
        .on("/robots.txt", plain("Sitemap: /"))
        .on("*", status(403));
    world.crawl(&[&site]);
    for (rung, days) in [(1, 1), (2, 3), (3, 7)] {
        assert_eq!(site.pages().len(), 1 + 3 * rung);
        world.skip(days * DAY - HOUR);
        assert_eq!(world.crawl(&[&site]), 0);
        world.skip(HOUR + 60);
        world.crawl(&[&site]);
    }
    assert_eq!(world.standing(&site)["standing"], "closed");
    world.skip(60 * DAY);
    let (code, said) = world.run(&["crawl", &site.url]);
    assert!(code == 1 && said.contains("ctl resume"), "{said}");
    assert_eq!(site.pages().len(), 13);
    world.ok(&["ctl", "resume", &site.name]);
    world.crawl(&[&site]);
    assert_eq!(world.standing(&site)["suspensions"], 1);
}

#[test]
fn errors_suspend_once_ten_requests_are_made_and_other_statuses_never() {
    let world = World::new();
    world.configure("politeness.min_delay = '0ms'");
    let (failing, odd) = (world.site(), world.site());
    failing.on("/", page(&numbered("/p", 30)));
    for path in ["/p0", "/p2", "/p4"] {
        failing.on(path, status(500));
    }
    odd.on("/", page(&numbered("/p", 30))).with("*", |hit| {
        status([400, 404, 405, 410, 418][hit.path[2..].parse::<usize>().unwrap() % 5])
    });
    world.crawl(&[&failing, &odd]);
    assert_eq!((failing.hits().len(), odd.pages().len()), (10, 31));
    assert_eq!(world.standing(&failing)["standing"], "suspended");
}

#[test]
fn with_close_the_first_refusal_or_429_is_the_last_request() {
    let world = World::new();
    world.configure("politeness = { on_refusal = 'close', on_429 = 'close' }");
    for code in [403, 429] {
        let site = world.site();
        site.on("/", page(&["/a", "/b"])).on("/a", status(code));
        assert_eq!(world.crawl(&[&site]), 3, "no sitemap is guessed");
        world.skip(30 * DAY);
        assert_eq!(world.crawl(&[&site]), 0);
    }
}

#[test]
fn the_whole_site_waits_for_retry_after() {
    let world = World::new();
    let (busy, down) = (world.site(), world.site());
    for (site, code) in [(&busy, 429), (&down, 503)] {
        site.on("/", page(&["/a", "/b"])).in_turn(
            "/a",
            [status(code).header("Retry-After", "1"), page(&["/"])],
        );
    }
    world.crawl(&[&busy, &down]);
    assert_eq!(busy.pages(), ["/", "/a", "/a", "/b"]);
    assert_eq!(down.pages(), ["/", "/a", "/b"]);
    assert!(busy.pause_after("/a").min(down.pause_after("/a")).as_secs() >= 1);
}

#[test]
fn retry_after_may_be_a_date() {
    let world = World::new();
    let site = world.site();
    let date = httpdate::fmt_http_date((world.now() + chrono::TimeDelta::hours(3)).into());
    site.in_turn(
        "/",
        [status(429).header("Retry-After", &date), page(&["/a"])],
    );
    world.crawl(&[&site]);
    world.skip(2 * HOUR);
    assert_eq!(world.crawl(&[&site]), 0);
    world.skip(HOUR);
    world.crawl(&[&site]);
    site.assert_read(&["/", "/", "/a"]);
}

#[test]
fn repeated_429s_suspend_the_site_and_lose_no_url() {
    let world = World::new();
    let site = world.site();
    site.on("/", page(&numbered("/p", 20))).on("*", status(429));
    world.crawl(&[&site]);
    for _ in 0..5 {
        world.skip(280);
        assert_eq!(world.crawl(&[&site]), 0);
        world.skip(330);
        assert_eq!(world.crawl(&[&site]), 1);
    }
    assert_eq!(
        site.pages(),
        ["/", "/p0", "/p0", "/p1", "/p1", "/p2", "/p2"]
    );
    assert_eq!(world.standing(&site)["standing"], "suspended");
    site.on("*", page(&["/"]));
    world.skip(DAY + 60);
    world.crawl(&[&site]);
    assert_eq!(world.urls("pages").len(), 21);
}

#[test]
fn a_seed_gets_its_retry_although_nothing_is_revisited() {
    let world = World::new();
    world.configure("schedule.revisit = 'never'");
    let site = world.site();
    site.in_turn("/", [status(429).header("Retry-After", "1"), page(&["/a"])]);
    world.crawl(&[&site]);
    site.assert_read(&["/", "/"]);
}
