//! `kill -9` at random moments, under load.

use crate::support::*;
use std::collections::HashSet;
use std::time::Duration;

fn product(hit: &Hit) -> Reply {
    let things = format!(
        r#"[{{"@type":"Product","name":"{0}","offers":{{"price":5}}}},{{"@type":"Event","name":"{0}","startDate":"2099-01-01"}}]"#,
        hit.path
    );
    Reply::html(format!(
        r#"<p>About {}<script type="application/ld+json">{things}</script>"#,
        hit.path
    ))
}

/// After each kill the database opens and has lost nothing that it had shown; the sites see no broken promise.
fn survives(preset: &str, kills: usize) {
    let (world, mut random) = (World::new(), fastrand::Rng::with_seed(kills as u64));
    let sites: Vec<_> = (0..8).map(|_| world.site()).collect();
    for site in &sites {
        site.on("/", page(&numbered("/p", 40 * kills)))
            .with("*", product);
    }
    let settings = "politeness = { min_delay = '10ms', daily_cap = 100000, reply_time_factor = 0 }\nlimits.timeout = '3s'\nworker.lease = '1s'";
    world.list(
        &format!("preset = '{preset}'\n{settings}"),
        &sites.iter().collect::<Vec<_>>(),
    );
    let requests = || sites.iter().map(|site| site.hits().len()).sum::<usize>();
    let mut kept = HashSet::new();
    for kill in 0..kills {
        let (before, service) = (requests(), world.serve());
        until("some requests", || requests() > before + 20);
        world.ok(&["ctl", "opt-out", &format!("other{kill}.example")]);
        std::thread::sleep(Duration::from_micros(random.u64(..100_000)));
        drop(service);
        let rows = [world.export("facts"), world.export("pages")].concat();
        let shown: HashSet<_> = rows
            .iter()
            .map(|row| (row["id"].to_string(), row["url"].to_string()))
            .collect();
        assert!(shown.is_superset(&kept), "something committed was lost");
        assert_eq!(world.export("decisions").len(), kill + 1);
        kept = shown;
    }
    let ledger: HashSet<_> = world
        .export("requests")
        .iter()
        .map(|row| row["url"].as_str().unwrap().to_owned())
        .collect();
    for site in &sites {
        site.assert_spaced(10);
        assert_eq!(
            site.pages().len(),
            site.pages().iter().collect::<HashSet<_>>().len(),
            "a page was read twice in a day"
        );
        assert!(
            site.hits()
                .iter()
                .all(|hit| ledger.contains(&site.at(&hit.path))),
            "a request is not in the ledger"
        );
    }
    assert!(!kept.is_empty());
}

#[test]
fn a_few_kills() {
    survives("catalog", 3);
}

#[test]
#[ignore = "takes minutes"]
fn many_kills_under_each_preset_that_crawls() {
    for preset in ["catalog", "events", "search"] {
        survives(preset, 70);
    }
}
