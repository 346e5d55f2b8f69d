//! A service under load, and what must hold of it after any fault.

use super::callers::Callers;
use crate::support::world::Process;
use crate::support::*;
use serde_json::Value;
use std::collections::{HashMap, HashSet};
use std::time::Duration;

const SITES: usize = 4;
const DELAY_MS: u64 = 20;

pub struct Trial {
    callers: Option<Callers>,
    service: Option<Process>,
    pub sites: Vec<Site>,
    pub world: World,
    pub random: fastrand::Rng,
    kills: usize,
    /// The facts and pages that exports have shown, and the opt-outs that were answered.
    kept: HashSet<String>,
    opted_out: Vec<String>,
}

/// Something for each preset to keep, and two new links.
fn listing(hit: &Hit) -> Reply {
    let name = &hit.path;
    let things = serde_json::json!([
        {"@type": "Product", "name": name, "offers": {"price": 5}},
        {"@type": "Car", "name": name, "vehicleModelDate": "2018", "offers": {"price": 7400}},
        {"@type": "Event", "name": name, "startDate": "2099-01-01"},
    ]);
    Reply::html(format!(
        "<p>About {name}<a href={name}a></a><a href={name}b></a><script type=application/ld+json>{things}</script>"
    ))
}

impl Trial {
    /// Half of the sites keep their connections open, and the others close each.
    pub fn new(world: World, preset: &str, seed: u64) -> Self {
        let site = |number| {
            let site = world.named_site(&format!("site{number}.test"));
            let connection = ["keep-alive", "close"][number % 2];
            let links: Vec<_> = ('a'..='z').map(|letter| format!("/x{letter}")).collect();
            site.on("/", page(&links)).with("*", move |hit| {
                listing(hit).header("Connection", connection)
            });
            site
        };
        let sites: Vec<_> = (0..SITES).map(site).collect();
        let settings = format!(
            "preset = '{preset}'
             politeness = {{ min_delay = '{DELAY_MS}ms', daily_cap = 100000, daily_base = 100000, reply_time_factor = 0 }}
             schedule.window = '01:00-05:00'\nlimits.timeout = '2s'\nworker.lease = '1s'"
        );
        world.list(&settings, &sites.iter().collect::<Vec<_>>());
        let callers = (preset == "on-demand").then(|| Callers::start(&world, &sites));
        Self {
            callers,
            service: None,
            sites,
            world,
            random: fastrand::Rng::with_seed(seed),
            kills: 0,
            kept: HashSet::new(),
            opted_out: Vec::new(),
        }
    }

    pub fn run(mut self, faults: &[fn(&mut Self)]) {
        self.await_work();
        for fault in faults {
            assert!(self.decide(), "a sound service takes a decision");
            self.linger();
            fault(&mut self);
            self.check_database();
            self.await_work();
        }
        self.callers = None;
        let mut service = self.service.take().unwrap();
        service.signal("TERM");
        assert_eq!(service.wait(), Some(0));
        self.check_database();
        self.check_logs();
    }

    pub fn pid(&self) -> u32 {
        self.service.as_ref().unwrap().0.id()
    }

    pub fn kill(&mut self) {
        self.service = None;
        self.kills += 1;
    }

    /// So that what comes next falls at a random moment of the work.
    pub fn linger(&mut self) {
        std::thread::sleep(Duration::from_micros(self.random.u64(..100_000)));
    }

    /// Returns true if the service said that the decision holds.
    pub fn decide(&mut self) -> bool {
        let domain = format!("other{}.example", self.random.u64(..));
        let holds = self.world.run(&["ctl", "opt-out", &domain]).0 == 0;
        self.opted_out.extend(holds.then_some(domain));
        holds
    }

    pub fn status(&self) -> Value {
        self.world.json(&["ctl", "status"])
    }

    /// Waits until so many more requests have failed, whoever was blamed.
    pub fn await_failures(&self, more: u64) {
        let failures = || {
            let outcomes = self.status()["outcomes"].take();
            let words = ["outage", "lost", "unreachable", "error"];
            let counts = words.map(|word| outcomes[word].as_u64().unwrap());
            counts.iter().sum::<u64>()
        };
        let before = failures();
        until("requests to fail", || {
            std::thread::sleep(Duration::from_millis(100));
            failures() >= before + more
        });
    }

    /// Waits until every site is being read, for long enough to end its back-off.
    pub fn await_work(&mut self) {
        self.service.get_or_insert_with(|| self.world.serve());
        let before: Vec<_> = self.sites.iter().map(|site| site.hits().len()).collect();
        for (site, before) in self.sites.iter().zip(before) {
            site.await_hits(before + 8);
        }
    }

    /// It opens, has lost nothing, passes the audit, and holds nothing against any site.
    fn check_database(&mut self) {
        let rows = [self.world.export("facts"), self.world.export("pages")].concat();
        let name = |row: &Value| format!("{} {}", row["id"], row["url"]);
        let shown: HashSet<_> = rows.iter().map(name).collect();
        assert!(shown.is_superset(&self.kept), "something kept was lost");
        self.kept = shown;
        let store = &mut self.world.store();
        let decisions = store.decisions().unwrap();
        for domain in &self.opted_out {
            assert!(decisions.iter().any(|decision| decision.site == *domain));
        }
        let report = houseguest::audit::run(store, &Default::default()).unwrap();
        assert!(report.is_clean(), "{report}");
        for request in store.requests_after(0, None, i64::MAX).unwrap() {
            let is_charged = request.outcome.is_some_and(|outcome| outcome.is_error());
            assert!(!is_charged, "{request:?}");
        }
    }

    /// The ledger has each request that a site saw, and each reply in it is one that a site gave.
    fn check_logs(&self) {
        assert!(!self.kept.is_empty());
        let ledger = self
            .world
            .store()
            .requests_after(0, None, i64::MAX)
            .unwrap();
        let mut answered = HashMap::<String, usize>::new();
        let mut unsure = answered.clone();
        for request in &ledger {
            let never_left = request.outcome.is_some_and(|end| end.made_no_connection());
            let counts = match request.status {
                Some(_) => &mut answered,
                None if never_left => continue,
                None => &mut unsure,
            };
            *counts.entry(request.url.to_string()).or_default() += 1;
        }
        let unended = ledger.iter().filter(|request| request.ended_at.is_none());
        assert!(unended.count() <= self.kills * SITES);
        for site in &self.sites {
            site.assert_spaced(DELAY_MS);
            let mut seen = HashMap::<_, usize>::new();
            for hit in site.hits() {
                *seen.entry(hit.path).or_default() += 1;
            }
            for (path, times) in seen {
                let url = site.at(&path);
                let least = answered.remove(&url).unwrap_or(0);
                let most = least + unsure.get(&url).unwrap_or(&0);
                assert!((least..=most).contains(&times), "{url} came {times} times");
                assert!(times == 1 || path == "/robots.txt", "{url} was read twice");
            }
        }
        assert!(answered.is_empty(), "no site saw these: {answered:?}");
    }
}
