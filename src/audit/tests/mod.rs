//! Ledgers written by hand, each with one breach planted or narrowly avoided.

mod logs;
mod promises;
mod second_opinion;

use super::{Promise, Report, Scope};
use crate::conduct::Time;
use crate::conduct::origin::Origin;
use crate::conduct::outcome::Outcome;
use crate::conduct::page::Purpose;
use crate::policy::{Overrides, Policy, SiteName, digest};
use crate::store::Filing;
use crate::store::Store;
use crate::store::decisions::{Author, Decision};
use crate::store::ledger::{Request, Turn, first_id_at};
use crate::store::visits::{Kept, RobotsTry, Visit};
use std::time::Duration;

/// 2027-01-04, 02:00 UTC.
const START: Time = Time(1_799_028_000_000_000);
const REPLY_TIME: Duration = Duration::from_millis(200);

/// One site's requests, under the default policy unless `settings` say otherwise.
struct Ledger {
    store: Store,
    policy: Policy,
    site: SiteName,
    /// The end of the last request.
    now: Time,
    robots: Option<i64>,
    rows: Vec<Request>,
}

impl Ledger {
    fn new(settings: &str) -> Self {
        let mut ledger = Self {
            store: Store::create(":memory:").unwrap(),
            policy: Policy::default(),
            site: SiteName::stored("a.shop.example"),
            now: START,
            robots: Some(0),
            rows: Vec::new(),
        };
        ledger.reload(settings);
        ledger
    }

    /// Begins with the site's answer that it has no robots.txt.
    fn open(settings: &str) -> Self {
        let mut ledger = Self::new(settings);
        ledger.get(0.0, "/robots.txt", 404);
        ledger
    }

    fn reload(&mut self, settings: &str) {
        let entry = if settings.contains("[[site]]") {
            ""
        } else {
            "[[site]]\nurl = 'a.shop.example'"
        };
        let text = format!(
            "identity = {{ name = 'Bot', contact = 'bot@example.org' }}\n{settings}\n{entry}"
        );
        self.policy = Policy::parse(&text, "test.toml".as_ref(), &Overrides::default()).unwrap();
        self.store
            .write(|store| store.adopt(&self.policy, self.now))
            .unwrap();
    }

    /// A request that starts `wait` seconds after the last one ended.
    fn get(&mut self, wait: f64, path: &str, status: u16) -> &mut Request {
        let (started_at, is_robots) = (
            self.now + Duration::from_secs_f64(wait),
            path == "/robots.txt",
        );
        self.now = started_at + REPLY_TIME;
        let site = self.site.id();
        self.rows.push(Request {
            id: first_id_at(started_at),
            site,
            previous: self
                .rows
                .iter()
                .rfind(|row| row.site == site)
                .map(|row| row.id),
            url: format!("https://{}{path}", self.site).into(),
            purpose: if is_robots {
                Purpose::Robots
            } else {
                Purpose::Page
            },
            started_at,
            ended_at: Some(self.now),
            status: Some(status),
            outcome: Some(Outcome::of(status, false, false)),
            bytes: 0,
            retry_after: None,
            worker: "test".into(),
            robots: self.robots.filter(|_| !is_robots),
            policy: self.policy.version,
            forced: false,
        });
        self.rows.last_mut().unwrap()
    }

    /// A request for a page not asked for before.
    fn next(&mut self, wait: f64, status: u16) -> &mut Request {
        self.get(wait, &format!("/p{}", self.rows.len()), status)
    }

    fn read_robots(&mut self, wait: f64, body: &str) {
        self.get(wait, "/robots.txt", 200);
        self.keep_robots(body);
    }

    fn keep_robots(&mut self, body: &str) {
        self.robots = Some(digest(body.as_bytes()));
        let mut origin = Origin::new(&format!("https://{}", self.site));
        origin.read(digest(body.as_bytes()), Default::default(), self.now);
        let tried = RobotsTry {
            owner: self.site.clone(),
            origin,
            body: body.into(),
            hop: None,
            is_unfinished: false,
            also_refused: None,
        };
        let visit = Visit {
            kept: Kept::Robots(tried.into()),
            ..Visit::new(self.site.clone(), None, self.now)
        };
        self.store
            .write(|store| store.write_visits(&[&[visit]], Filing::AtOnce, &self.policy))
            .unwrap();
    }

    /// Takes a decision, written as it is on the control socket.
    fn decide(&mut self, command: &str, mut decision: serde_json::Value) {
        decision["command"] = command.into();
        let decision: Decision = serde_json::from_value(decision).unwrap();
        self.store
            .decide(&decision, &Author::default(), &self.policy, self.now)
            .unwrap();
    }

    fn order(&mut self, command: &str) {
        self.decide(command, serde_json::json!({ "site": self.site }));
    }

    fn write(&mut self) {
        let turn = |request: &Request| Turn {
            request: request.clone(),
            withdrawn: false,
            pace: Default::default(),
            standing: Default::default(),
            suspended: false,
        };
        let turns: Vec<_> = self.rows.iter().map(turn).collect();
        self.store.write(|store| store.write_turns(&turns)).unwrap();
    }

    fn audit(&mut self, scope: &Scope) -> Report {
        self.write();
        super::run(&mut self.store, scope).unwrap()
    }

    #[track_caller]
    fn breaks(&mut self, promises: &[Promise]) {
        let report = self.audit(&Scope::default());
        assert_eq!(report.broken().collect::<Vec<_>>(), promises, "{report}");
        assert_eq!(report.is_clean(), promises.is_empty());
    }

    #[track_caller]
    fn is_clean(&mut self) {
        self.breaks(&[]);
    }
}
