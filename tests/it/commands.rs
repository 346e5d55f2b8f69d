//! The commands that start a crawl: their options, their exit codes, and bad input.

use crate::support::*;

#[test]
fn a_bad_policy_is_named_with_its_place_and_fix_before_any_request() {
    let world = World::new();
    let site = world.site();
    let start = "identity = { name = 'Bot', contact = 'bot@example.org' }\nnetwork.allow = ['127.0.0.0/8']\n";
    let cases = [
        ("politeness.min_dealy = '3s'", "did you mean `min_delay`"),
        ("politeness.min_delay = 3", "a number and a unit"),
        ("politeness.min_delay = '3 parsecs'", "\"3s\""),
        ("politeness.daily_cap = -1", "-1"),
        ("politeness.robots_max_age = '2d'", "24h at most"),
        ("politeness.on_refusal = 'closed'", "did you mean `close`"),
        ("preset = 'shop'", "catalog, on-demand, events, search"),
        ("schedule.window = '1am-6am'", "\"00:00-06:00\""),
        ("schedule.timezone = 'Paris'", "Europe/Paris"),
        ("limits.max_body = 10", "give its unit"),
        ("keep.facts = ['product.colour']", "it has url, name"),
        (
            "site = [{ url = 'ftp://shop.test/' }]",
            "only http and https",
        ),
        (
            "site = [{ url = 'shop.test', min_delay = '1s' }]",
            "own = true",
        ),
        (
            "site = [{ url = 'shop.test', include = ['garden'] }]",
            "start it with /",
        ),
        ("[limits", "]"),
    ];
    for (line, fix) in cases {
        world.write("houseguest.toml", format!("{start}{line}\n"));
        let (code, said) = world.run(&["crawl", &site.url]);
        assert!(
            code == 2 && said.contains("houseguest.toml, line 3") && said.contains(fix),
            "{line}: {said}"
        );
    }
    world.write("houseguest.toml", "identity.name = 'Bot'");
    let (code, said) = world.run(&["crawl", &site.url]);
    assert!(
        code == 2 && said.contains("`info_url` or `contact`"),
        "{said}"
    );
    assert!(site.hits().is_empty() && !world.path("houseguest.db").exists());
}

#[test]
fn a_bad_seed_stops_the_crawl_before_any_request() {
    let world = World::new();
    let site = world.site();
    world.write("seeds.txt", format!("{}\n\nmy other shop\n", site.url));
    let cases = [
        (["--seeds", "seeds.txt"], "seeds.txt, line 3"),
        (["--seeds", "missing.txt"], "cannot read missing.txt"),
        ([&site.url, "seeds.txt"], "pass --seeds seeds.txt"),
        ([&site.url, "./missing.txt"], "not a host name"),
        ([&site.url, "/about.html"], "it is only a path"),
        ([&site.url, "ftp://shop.test/"], "only http and https"),
    ];
    for (args, words) in cases {
        let (code, said) = world.run(&[&["crawl"], &args[..]].concat());
        assert!(code == 2 && said.contains(words), "{said}");
    }
    assert!(site.hits().is_empty());
}

#[test]
fn files_saved_on_windows_are_read() {
    let world = World::new();
    let site = world.site();
    let policy = std::fs::read_to_string(world.path("houseguest.toml")).unwrap();
    world.write(
        "houseguest.toml",
        format!("\u{feff}{}", policy.replace('\n', "\r\n")),
    );
    world.write(
        "seeds.csv",
        format!("\u{feff}Name;URL\r\nShop;{}\r\n;\r\n", site.url),
    );
    world.ok(&["crawl", "--seeds", "seeds.csv"]);
    site.assert_read(&["/"]);
}

#[test]
fn init_writes_a_file_that_check_accepts_once_it_has_a_contact() {
    let world = World::new();
    for (preset, _) in houseguest::policy::PRESETS {
        let file = format!("{preset}.toml");
        world.ok(&[
            "init",
            "--config",
            &file,
            "--preset",
            preset,
            "--contact",
            "bot@example.org",
        ]);
        let checked = world.json(&["check", "--config", &file]);
        assert_eq!(checked["preset"], preset);
        assert_eq!(
            checked["schedule"]["window"].is_string(),
            preset == "catalog"
        );
    }
    world.ok(&["init", "--config", "bare.toml"]);
    assert_eq!(world.run(&["check", "--config", "bare.toml"]).0, 2);
    assert_eq!(world.run(&["init"]).0, 1, "a policy is never overwritten");
}

#[test]
fn a_contact_is_enough_and_nothing_less() {
    let world = World::new();
    let site = world.site();
    std::fs::remove_file(world.path("houseguest.toml")).unwrap();
    let args = [
        "crawl",
        &site.url,
        "--allow-network",
        &site.name,
        "--delay",
        "30ms",
    ];
    assert_eq!(world.run(&args).0, 2);
    assert_eq!(world.run(&[&args[..], &["--contact", "me"]].concat()).0, 2);
    world.ok(&[&args[..], &["--contact", "me@example.org"]].concat());
    assert_eq!(
        site.hits()[0].headers["user-agent"],
        "Houseguest/1.0 (+me@example.org)"
    );
    site.assert_spaced(30);
    assert_eq!(world.urls("pages"), [site.at("/")]);
}

#[test]
fn after_a_pass_the_database_file_alone_holds_everything() {
    let world = World::on_sqlite();
    let site = world.site();
    world.crawl(&[&site]);
    std::fs::copy(world.path("houseguest.db"), world.path("copy.db")).unwrap();
    let pages = world.ok(&["export", "pages", "--database", "copy.db"]);
    assert!(pages.contains(&site.url), "{pages}");
}

#[test]
fn max_pages_and_max_time_end_a_pass_that_the_next_one_finishes() {
    let world = World::new();
    let site = world.site();
    site.on("/", page(&numbered("/p", 9)));
    let summary = world.json(&["crawl", &site.url, "--max-pages", "4"]);
    assert_eq!(
        (&summary["pages"], &summary["requests"]),
        (&4.into(), &6.into())
    );
    assert_eq!(summary["was_cut_short"], true);
    world.ok(&["ctl", "slow", &site.name, "4m"]);
    assert_eq!(
        world
            .start(&["crawl", &site.url, "--max-time", "200ms"])
            .wait(),
        Some(0)
    );
    world.ok(&["ctl", "slow", &site.name, "0s"]);
    world.crawl(&[&site]);
    assert_eq!(site.pages().len(), 10);
}

#[test]
fn max_pages_is_met_exactly_and_waits_out_no_further_delay() {
    let world = World::new();
    let sites = [(); 4].map(|()| world.site());
    world.list("politeness.min_delay = '0ms'", &sites.each_ref());
    sites
        .iter()
        .for_each(|site| _ = site.on("/", page(&numbered("/p", 30))));
    assert_eq!(world.json(&["crawl", "--max-pages", "25"])["pages"], 25);
    let slow = world.site();
    world.ok(&["crawl", &slow.url, "--max-pages", "1"]);
    world.ok(&["ctl", "slow", &slow.name, "4m"]);
    world.skip(300);
    let seeds = [slow.at("/a"), slow.at("/b")];
    assert_eq!(
        world
            .start(&["crawl", &seeds[0], &seeds[1], "--max-pages", "1"])
            .wait(),
        Some(0)
    );
    assert_eq!(slow.pages().len(), 2);
}

#[test]
fn now_lifts_the_window_and_nothing_else() {
    let world = World::new();
    world.configure("schedule.window = '12:00-13:00'");
    let site = world.site();
    let (code, said) = world.run(&["crawl", &site.url]);
    assert!(
        code == 1 && said.contains("--now") && site.hits().is_empty(),
        "{said}"
    );
    world.ok(&["crawl", &site.url, "--now"]);
    world.ok(&["crawl", &site.url, "--now"]);
    site.assert_read(&["/"]);
    site.assert_spaced(20);
    let ledger = world.store().requests_after(0, None, 10).unwrap();
    assert!(ledger.len() == 3 && ledger.iter().all(|request| request.forced));
}

#[test]
fn a_pass_fails_only_if_every_seed_was_declined() {
    let world = World::new();
    let (shut, refusing) = (world.site(), world.site());
    shut.on("/robots.txt", plain("User-agent: *\nDisallow: /"));
    refusing.on("/", status(403));
    for _ in 0..2 {
        assert_eq!(world.run(&["crawl", &shut.url]).0, 1);
    }
    let summary = world.json(&["crawl", &shut.url, &refusing.url]);
    let notes = summary["notes"].to_string();
    assert!(
        notes.contains("robots.txt disallows") && notes.contains("403"),
        "{notes}"
    );
}

#[test]
fn the_demo_shows_facts_a_suspension_and_a_clean_audit() {
    let world = World::on_sqlite();
    let shown = world.json(&["demo"]);
    assert!(shown["facts"].as_array().unwrap().len() > 3);
    assert!(shown["crawl"]["notes"].to_string().contains("suspended"));
    assert!(!world.path("houseguest.db").exists());
}
