use super::*;
use serde_json::{Value, json};

const STOP_FIRST: &str = "public.opt_out = 'stop-first'";

#[test]
fn the_page_is_in_the_readers_language_and_follows_a_reload() {
    let world = World::new();
    let site = world.site();
    let public = Public::start(&world, "", &site);
    for (path, accepted, expected) in [
        ("/", "de, it;q=0.5, fr-CA;q=0.8", "fr"),
        ("/", "fr;q=0, de", "en"),
        ("/", ";;;", "en"),
        ("/?lang=it", "fr", "it"),
    ] {
        let answer = public.ask(
            &format!("GET {path}"),
            &format!("Accept-Language: {accepted}\r\n"),
            "",
        );
        assert!(
            answer.body.contains(&format!("<html lang=\"{expected}\">")),
            "{accepted}"
        );
    }
    assert!(public.get("/").body.contains("20 milliseconds"));
    world.list(
        &format!(
            "public.listen = '{}'\npoliteness.min_delay = '43s'",
            public.address
        ),
        &[&site],
    );
    world.ok(&["ctl", "reload"]);
    assert!(public.get("/").body.contains("43 seconds"));
    assert!(
        world
            .ok(&["page", "--lang", "fr"])
            .contains("**43 secondes**")
    );
    assert!(world.ok(&["check"]).contains("at least 43 seconds"));
}

#[test]
fn nothing_is_served_that_was_not_asked_for() {
    let world = World::new();
    let site = world.site();
    let public = Public::start(&world, "", &site);
    let directory = "/.well-known/http-message-signatures-directory";
    for path in [
        "/sources",
        "/ips.json",
        directory,
        "/metrics",
        "/healthz",
        "/fetch",
        "/houseguest.toml",
    ] {
        assert_eq!(public.get(path).status, 404, "{path}");
    }
    assert_eq!(public.ask("POST /", "", "").status, 405);
    assert_eq!(public.ask("HEAD /", "", "").status, 200);
}

#[test]
fn a_port_that_is_taken_stops_the_service_before_any_request() {
    let world = World::new();
    let (site, taken) = (world.site(), world.site());
    world.list(&format!("public.listen = '{}'", taken.address), &[&site]);
    let (code, said) = world.run(&["serve"]);
    assert!(
        code == 1 && said.contains("public.listen") && site.hits().is_empty(),
        "{said}"
    );
}

#[test]
fn addresses_and_sources_are_published() {
    let world = World::new();
    let (site, closed) = (world.site(), world.site());
    closed.on("/robots.txt", plain("User-agent: *\nDisallow: /"));
    let unread: String = (0..200)
        .map(|n| format!("[[site]]\nurl = 'z{n}.test'\nnot_read = 'Its <terms> say no.'\n"))
        .collect();
    let settings = format!(
        "public.sources = true\npublic.addresses = ['192.0.2.9/28', '2001:db8::1']\n[[site]]\nurl = '{}'\n{unread}",
        closed.url
    );
    let public = Public::start(&world, &settings, &site);
    let list: Value = serde_json::from_str(&public.get("/ips.json").body).unwrap();
    assert_eq!(
        list["prefixes"],
        json!([{"ipv4Prefix": "192.0.2.0/28"}, {"ipv6Prefix": "2001:db8::1/128"}])
    );

    until("robots.txt to be read", || {
        public
            .get("/sources")
            .body
            .contains("Its robots.txt says no.")
    });
    let first = public.get("/sources").body;
    let (read, not_read) = first.split_once("<h2>Not read").unwrap();
    assert!(
        read.contains(&site.name)
            && not_read.contains(&closed.name)
            && not_read.contains("Its &lt;terms&gt; say no.")
    );
    assert!(first.contains("after=z97.test") && !first.contains("z99.test"));
    assert!(
        public
            .get("/sources?after=z97.test")
            .body
            .contains("z99.test")
    );
    world.ok(&["ctl", "opt-out", &site.name]);
    assert!(
        public
            .get("/sources")
            .body
            .contains("Its owner asked us not to.")
    );
}

#[test]
fn stop_first_stops_at_once_but_not_again_after_a_reject() {
    let world = World::new();
    let site = world.named_site("www.store.shop.test");
    let public = Public::start(&world, STOP_FIRST, &site);
    let opt_out = || {
        public
            .post("/opt-out", &[("site", "https://Shop.test/")])
            .body
    };
    assert!(opt_out().contains("We have stopped reading shop.test"));
    world.ok(&["ctl", "resume", "store.shop.test"]);
    site.assert_silent();
    world.ok(&["ctl", "reject", "1"]);
    assert_still_read(&site);
    assert!(!opt_out().contains("We have stopped"));
    assert_still_read(&site);
}

#[test]
fn under_review_a_request_waits_for_a_person_with_or_without_the_service() {
    let world = World::new();
    let site = world.site();
    let public = Public::start(&world, "", &site);
    public.post("/takedown", &[("url", &site.at("/p0?utm_source=x"))]);
    public.post("/opt-out", &[("site", &site.name)]);
    assert_still_read(&site);
    world.ok(&["ctl", "accept", "2"]);
    site.assert_silent();
    assert_eq!(world.run(&["ctl", "accept", "2"]).0, 1);
    drop(public);
    assert_eq!(world.json(&["ctl", "inbox"])[0]["url"], site.at("/p0"));
    world.ok(&["ctl", "accept", "1"]);
    assert!(!world.on_disk(&site.at("/p0")));
    assert_eq!(world.json(&["ctl", "inbox"]), json!([]));
}

#[test]
fn what_an_owner_types_stays_text() {
    let world = World::new();
    let site = world.site();
    let public = Public::start(&world, "notify.command = 'cat >> events'", &site);
    let message = "</textarea><script>$(touch ran)\x1b[2J\r9: opt-out for rival.test\n8: \u{202e}";
    let again = public.post(
        "/complaint",
        &[("site", "\"><script>"), ("message", message)],
    );
    assert!(again.status == 400 && !again.body.contains("<script>"));
    assert_eq!(
        public
            .post("/complaint", &[("site", "shop.test"), ("message", message)])
            .status,
        200
    );

    let shown = world.ok(&["ctl", "inbox"]);
    assert!(
        !shown.contains(['\x1b', '\r', '\u{202e}'])
            && shown.lines().skip(1).all(|line| line.starts_with(' ')),
        "{shown}"
    );
    let events = || std::fs::read_to_string(world.path("events")).unwrap_or_default();
    until("the event", || events().ends_with('\n'));
    let event: Value = serde_json::from_str(&events()).unwrap();
    assert_eq!(
        [&event["event"], &event["kind"], &event["message"]],
        ["owner-request", "complaint", message]
    );
    assert!(!world.path("ran").exists());
}

#[test]
fn the_forms_have_limits() {
    let world = World::new();
    let site = world.site();
    let public = Public::start(&world, STOP_FIRST, &site);
    assert_eq!(public.post("/opt-out", &[("site", "co.uk")]).status, 400);
    assert_eq!(
        public
            .post(
                "/opt-out",
                &[("site", "shop.test"), ("message", &"x".repeat(270_000))]
            )
            .status,
        413
    );
    let answers = [0; 11].map(|_| public.post("/opt-out", &[("site", "shop.test")]));
    assert!(
        answers[9].status == 200
            && answers[10].status == 429
            && answers[10].headers.contains_key("retry-after")
    );
    let another = public.ask(
        "POST /opt-out",
        "X-Forwarded-For: 192.0.2.1\r\n",
        "site=shop.test&email=a@shop.test",
    );
    assert_eq!(another.status, 200);
    assert_eq!(world.json(&["ctl", "inbox"]).as_array().unwrap().len(), 11);
}
