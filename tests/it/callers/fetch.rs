//! One listing, and its photos.

use super::*;
use serde_json::json;

#[test]
fn a_listing_gives_what_export_gives_and_the_rest_only_from_memory() {
    let world = World::new();
    let (site, _service) = analyser(&world, "", "");
    site.on("/ad", car(7400, "<a href=/other>x</a><img src=/1.jpg>"));
    let plain = world.json(&["ctl", "fetch", &site.at("/ad?utm_source=mail")]);
    until("the fact", || !world.export("facts").is_empty());
    assert_eq!(plain["facts"], json!(world.export("facts")));
    assert_eq!(plain["facts"][0]["mileage_km"], 61000);
    assert!(!plain.to_string().contains(SELLER));

    let full = world.json(&[
        "ctl",
        "fetch",
        &site.at("/ad"),
        "--with",
        "text,links,images,body",
    ]);
    assert!(full["text"].as_str().unwrap().contains("careful owner"));
    assert!(full["body"].as_str().unwrap().starts_with("<title>"));
    assert_eq!(full["links"], json!([site.at("/other")]));
    assert_eq!(full["images"], json!([site.at("/1.jpg")]));
    site.assert_read(&["/ad"]);
    assert!(!world.on_disk(SELLER));
}

#[test]
fn a_bad_link_costs_no_request() {
    let world = World::new();
    let (site, _service) = analyser(&world, "", "include = ['/ad/*']");
    let (stranger, other_port) = (
        world.site(),
        Site::start((site.address.ip(), 0).into(), None, None),
    );
    for (url, reason) in [
        (stranger.at("/ad/1"), "not-listed"),
        (other_port.at("/ad/1"), "not-listed"),
        (site.at("/about"), "not-included"),
        (site.at("/ad/login"), "action"),
        (site.at("/ad/1?action=delete"), "action"),
        ("mailto:".into(), "bad-request"),
    ] {
        assert_eq!(code(&world, &url), reason, "{url}");
    }
    assert!(
        [&site, &stranger, &other_port]
            .iter()
            .all(|site| site.hits().is_empty())
    );
    assert_eq!(world.run(&["ctl", "fetch", &site.at("/about")]).0, 1);
}

#[test]
fn a_broken_listing_is_asked_for_once_however_often_a_user_tries() {
    let world = World::new();
    let (site, _service) = analyser(&world, "", "");
    site.on("/robots.txt", plain("User-agent: *\nDisallow: /hidden"))
        .on("/broken", status(500))
        .on("/sold", status(410));
    for _ in 0..2 {
        let codes = ["/broken", "/sold", "/hidden"].map(|path| code(&world, &site.at(path)));
        assert_eq!(codes, ["failed", "gone", "robots"]);
    }
    site.assert_read(&["/broken", "/sold"]);
}

#[test]
fn resume_does_not_ask_again_for_what_closed_the_site() {
    let world = World::new();
    let (site, _service) = analyser(&world, "", "");
    site.on("/private", status(403));
    assert_eq!(code(&world, &site.at("/private")), "refused");
    assert_eq!(code(&world, &site.at("/ad")), "closed");
    world.ok(&["ctl", "resume", &site.name]);
    assert_eq!(code(&world, &site.at("/ad")), "ok");
    site.assert_silent();
    site.assert_read(&["/private", "/ad"]);
}

#[test]
fn each_redirect_is_vetted_like_the_first_url() {
    let world = World::new();
    let ((site, _service), stranger) = (analyser(&world, "", ""), world.site());
    site.on("/short", redirect(301, "/ad"))
        .on("/out", redirect(302, &stranger.at("/ad")))
        .on("/members", redirect(302, "/login"))
        .on("/circle", redirect(302, "/circle"));
    for hop in 0..20 {
        site.on(
            &format!("/hop{hop}"),
            redirect(302, &format!("/hop{}", hop + 1)),
        );
    }
    assert_eq!(
        world.json(&["ctl", "fetch", &site.at("/short")])["url"],
        site.at("/ad")
    );
    let paths = ["/short", "/out", "/members", "/circle", "/hop0"];
    assert_eq!(
        paths.map(|path| code(&world, &site.at(path))),
        [
            "ok",
            "not-listed",
            "action",
            "too-many-redirects",
            "too-many-redirects"
        ]
    );
    assert_eq!(site.pages().len(), 5 + 11);
    assert!(stranger.hits().is_empty());
    site.assert_spaced(20);
}

#[test]
fn callers_who_come_together_share_a_request_even_with_no_memory() {
    let world = World::new();
    let (site, _service) = analyser(&world, "callers.memory = '0B'", "");
    site.on("/ad", car(7400, "").after_ms(1500));
    let callers = [(); 4].map(|()| world.start(&["ctl", "fetch", &site.at("/ad")]));
    assert_eq!(callers.map(|mut caller| caller.wait()), [Some(0); 4]);
    assert_eq!(site.count("/ad"), 1);
    site.on("/ad", car(7100, ""));
    assert_eq!(
        world.json(&["ctl", "fetch", &site.at("/ad")])["facts"][0]["price"],
        "7100"
    );
}

#[test]
fn a_caller_who_cannot_wait_or_has_left_costs_no_request() {
    let world = World::new();
    let (site, _service) = analyser(&world, "", "min_delay = '2s'");
    let leaver = world.start(&["ctl", "fetch", &site.at("/left")]);
    until("robots.txt", || site.count("/robots.txt") == 1);
    drop(leaver);
    let hurried = &ctl(
        &world,
        &["fetch", &site.at("/hurried"), "--deadline", "100ms"],
    )[0];
    assert_eq!(code_of(hurried), "deadline");
    assert!(hurried["retry_at"].is_string());
    assert_eq!(code(&world, &site.at("/patient")), "ok");
    site.assert_read(&["/patient"]);
}

#[test]
fn a_long_crawl_delay_and_a_full_cap_have_their_own_codes() {
    let world = World::new();
    let (site, _service) = analyser(&world, "", "daily_cap = 2");
    assert_eq!(
        [code(&world, &site.at("/1")), code(&world, &site.at("/2"))],
        ["ok", "cap-reached"]
    );

    let world = World::new();
    let (site, _service) = analyser(&world, "", "");
    site.on("/robots.txt", plain("User-agent: *\nCrawl-delay: 3600"));
    assert_eq!(code(&world, &site.at("/1")), "crawl-delay-too-long");
}

#[test]
fn memory_serves_nothing_that_another_process_has_forbidden() {
    let world = World::new();
    let (site, _service) = analyser(&world, "", "");
    let _other = world.serve_as("other", "other.sock");
    let decide =
        |args: [&str; 2]| world.ok(&[&["ctl", "--socket", "other.sock"], &args[..]].concat());
    let (first, second) = (site.at("/1"), site.at("/2"));
    // The other worker may hold the site for a moment.
    until("both listings", || {
        code(&world, &first) == "ok" && code(&world, &second) == "ok"
    });
    decide(["takedown", &first]);
    assert_eq!(
        [code(&world, &first), code(&world, &second)],
        ["taken-down", "ok"]
    );
    decide(["remove", &site.name]);
    assert_eq!(code(&world, &second), "not-listed");
    decide(["opt-out", &site.name]);
    assert_eq!(code(&world, &second), "opted-out");
    site.assert_read(&["/1", "/2"]);
}

#[test]
fn a_photo_comes_only_from_a_listed_host_and_a_listing_that_shows_it() {
    let world = World::new();
    let (photos, stranger) = (world.site(), world.site());
    photos.on("/plate-zx81.jpg", Reply::of("image/jpeg", b"\xff\xd8photo"));
    let entry = format!("include = ['/ad']\nimage_hosts = ['{}']", photos.name);
    let (site, _service) = analyser(&world, "", &entry);
    let (shown, foreign) = (photos.at("/plate-zx81.jpg"), stranger.at("/1.jpg"));
    site.on(
        "/ad",
        car(
            7400,
            &format!("<img src={shown}><img src={foreign}><img src=/page.jpg>"),
        ),
    );
    let photo = |url: &str| ctl(&world, &["photo", &site.at("/ad"), url]).remove(0);

    assert_eq!(photo(&shown)["base64"], "/9hwaG90bw==");
    assert_eq!(code_of(&photo(&foreign)), "not-listed");
    assert_eq!(code_of(&photo(&photos.at("/guess.jpg"))), "not-shown");
    assert_eq!(code_of(&photo(&site.at("/page.jpg"))), "not-an-image");
    assert_eq!(code(&world, &photos.at("/ad")), "not-listed");
    world.ok(&["ctl", "takedown", &site.at("/ad")]);
    assert_eq!(code_of(&photo(&shown)), "taken-down");
    photos.assert_read(&["/plate-zx81.jpg"]);
    photos.assert_spaced(20);
    assert!(stranger.hits().is_empty() && !world.on_disk("zx81"));
}

#[test]
fn a_crawl_serves_callers_too() {
    let world = World::new();
    let site = world.site();
    site.on("/", page(&numbered("/", 1000)))
        .on("/ad", car(7400, ""));
    let _crawl = world.start(&["crawl", &site.url]);
    until("the crawl", || site.pages().len() > 1);
    assert_eq!(
        world.json(&["ctl", "fetch", &site.at("/ad")])["facts"][0]["year"],
        2018
    );
    assert!(site.pages().len() < 1000);
    site.assert_spaced(20);
}

#[test]
fn a_takedown_holds_for_another_address_of_the_same_listing() {
    let world = World::new();
    let (site, _service) = analyser(&world, "", "");
    site.on("*", car(7400, "<link rel=canonical href=/ad>"));
    world.ok(&["ctl", "takedown", &site.at("/ad")]);
    assert_eq!(code(&world, &site.at("/ad?from=mail")), "taken-down");
}
