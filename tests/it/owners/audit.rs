use crate::support::world::AGENT;
use crate::support::*;
use diesel::connection::{Connection, SimpleConnection};

#[test]
fn an_owners_log_is_told_apart_and_shows_no_other_site() {
    let world = World::new();
    let (site, rival) = (
        world.named_site("shop.test"),
        world.named_site("rival.test"),
    );
    site.on("/", page(&["/a?b=1", "/private"]))
        .on("/private", status(403));
    world.crawl(&[&site, &rival]);
    let stamp = world
        .now()
        .with_timezone(&chrono_tz::Asia::Kolkata)
        .format("%d/%b/%Y:%H:%M:%S %z");
    let line = |path: &str, status| {
        format!("127.0.0.1 - - [{stamp}] \"GET {path} HTTP/1.1\" {status} 0 \"-\" \"{AGENT}\"\n")
    };
    let ours: String = site
        .hits()
        .iter()
        .map(|hit| line(&hit.path, hit.status))
        .collect();
    world.write("ours.log", &ours);
    let report = world.ok(&["audit", "www.shop.test", "--log", "ours.log"]);
    assert!(
        report.contains("5  ours")
            && report.contains("/private gave 403")
            && !report.contains("rival"),
        "{report}"
    );

    world.write("mixed.log", ours + &line("/forged", 200));
    let (code, report) = world.run(&["audit", "shop.test", "--log", "mixed.log"]);
    assert!(
        code == 1 && report.contains("Not ours:\n  line 6:"),
        "{report}"
    );
    for usage in [
        &["--log", "ours.log"][..],
        &["shop.test", "--log", "houseguest.toml"],
        &["--from", "2027-02-01", "--to", "2027-01-01"],
    ] {
        assert_eq!(world.run(&[&["audit"], usage].concat()).0, 2, "{usage:?}");
    }
    assert_eq!(world.run(&["audit", "misspelt.test"]).0, 1);
}

#[test]
fn a_breach_planted_in_a_real_ledger_fails_the_audit() {
    let world = World::on_sqlite();
    let site = world.site();
    site.on("/robots.txt", plain("User-agent: *\nDisallow: /private"))
        .on("/", page(&["/a", "/private"]));
    world.crawl(&[&site]);
    assert_eq!(world.json(&["audit"])["requests"], site.hits().len());
    world.skips_audit.set(true);
    let mut database =
        diesel::SqliteConnection::establish(world.path("houseguest.db").to_str().unwrap()).unwrap();
    database
        .batch_execute("UPDATE requests SET url = replace(url, '/a', '/private')")
        .unwrap();
    let (code, report) = world.run(&["audit"]);
    assert!(
        code == 1 && report.contains("/private: line 2 of robots.txt disallows it"),
        "{report}"
    );
}
