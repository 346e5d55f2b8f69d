//! For tests: a real database, filled through the store's own writes.

use crate::conduct::origin::Origin;
use crate::conduct::outcome::Outcome;
use crate::conduct::pace::Ending;
use crate::conduct::page::{Page, Purpose, Snapshot};
use crate::conduct::robots::Robots;
use crate::conduct::{Time, normal_form, revisit};
use crate::export::{Export, Table};
use crate::policy::{Overrides, Policy, SiteName, digest};
use crate::store::decisions::{Author, Decision};
use crate::store::facts::Sighting;
use crate::store::ledger::{Request, Turn, first_id_at};
use crate::store::texts::{StoredArticle, Text};
use crate::store::visits::{Content, Kept, RobotsTry, Visit};
use crate::store::{Filing, Found, Result, Store};
use serde_json::Value;
use std::time::Duration;

pub const START: Time = Time(1_800_000_000_000_000);

pub struct Sample {
    pub store: Store,
    pub policy: Policy,
    pub now: Time,
    _folder: tempfile::TempDir,
}

pub fn site_of(url: &str) -> SiteName {
    url.parse().unwrap()
}

impl Sample {
    /// `settings` follow the policy's identity. Two sites are listed: shop.example and hall.example.
    pub fn new(settings: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let text = format!("[identity]\nname = 'Bot'\ncontact = 'bot@example.org'\n{settings}");
        let path = folder.path().join("houseguest.toml");
        let policy = Policy::parse(&text, &path, &Overrides::default()).unwrap();
        let mut sample = Self {
            store: open(&policy),
            policy,
            now: START,
            _folder: folder,
        };
        for url in ["https://shop.example/", "https://hall.example/"] {
            sample.decide(Decision::Add { url: url.into() });
        }
        sample
    }

    pub fn skip(&mut self, time: Duration) {
        self.now = self.now + time;
    }

    pub fn decide(&mut self, decision: Decision) {
        let author = Author {
            who: "operator".into(),
            reason: None,
        };
        self.store
            .decide(&decision, &author, &self.policy, self.now)
            .unwrap();
    }

    pub fn visit(&mut self, visit: Visit) {
        self.store
            .write(|store| store.write_visits(&[&[visit]], Filing::AtOnce, &self.policy))
            .unwrap();
    }

    /// Enters a request in the ledger, a second long.
    pub fn request(&mut self, url: &str, status: u16) {
        let (site, started) = (site_of(url).id(), self.now);
        self.skip(Duration::from_secs(1));
        let row = self.store.site(site).unwrap().unwrap();
        let mut conduct = self.store.conduct(&row, &self.policy).unwrap();
        let outcome = Outcome::of(status, false, false);
        conduct.pace.begin(&self.policy.schedule, false, started);
        let suspended = conduct.end(&Ending {
            outcome,
            started,
            ended: self.now,
            retry_after: None,
        });
        let request = Request {
            id: first_id_at(started),
            site,
            previous: self.store.last_request(site).unwrap(),
            url: url.into(),
            purpose: Purpose::Page,
            started_at: started,
            ended_at: Some(self.now),
            status: Some(status),
            outcome: Some(outcome),
            bytes: 100,
            retry_after: None,
            worker: "main".into(),
            robots: Some(0),
            policy: self.policy.version,
            forced: false,
        };
        let turn = Turn {
            request,
            withdrawn: false,
            pace: conduct.pace,
            standing: conduct.standing,
            suspended,
        };
        self.store
            .write(|store| store.write_turns(&[turn]))
            .unwrap();
    }

    pub fn robots(&mut self, base: &str, body: &[u8]) {
        let (site, mut origin) = (site_of(base), Origin::new(base));
        let robots = Robots::parse(body, &self.policy.identity.agents());
        origin.read(digest(body), robots.into(), self.now);
        let tried = RobotsTry {
            owner: site.clone(),
            origin,
            body: body.into(),
            hop: None,
            is_unfinished: false,
            also_refused: None,
        };
        self.visit(Visit {
            kept: Kept::Robots(tried.into()),
            ..Visit::new(site, None, self.now)
        });
    }

    /// Puts a URL in the frontier, as a link on its site's home page.
    pub fn link(&mut self, url: &str) {
        let site = site_of(url);
        let parent = Some(normal_form::key(&format!("https://{site}/")));
        let link = Found {
            parent,
            depth: 1,
            ..Found::new(url.into(), Purpose::Page)
        };
        self.visit(Visit {
            links: vec![link],
            ..Visit::new(site, None, self.now)
        });
    }

    /// A request that gave no page.
    pub fn fail(&mut self, url: &str, status: u16) {
        let mut page = self.ask(url, status);
        let is_gone = page.outcome == Some(Outcome::Gone);
        page.copy.take_if(|_| is_gone);
        let kept = if is_gone { Kept::Gone } else { Kept::AsBefore };
        self.visit(Visit {
            kept,
            ..Visit::new(site_of(url), Some(page), self.now)
        });
    }

    /// A page that was read. A fact's id comes from the URL and its place on the page.
    pub fn read(&mut self, url: &str, text: Option<Text>, facts: &[Value]) {
        self.read_as(url, url, text, facts);
    }

    /// The same, with the ids that its facts have on the page `twin`.
    pub fn read_as(&mut self, url: &str, twin: &str, text: Option<Text>, facts: &[Value]) {
        let mut page = self.ask(url, 200);
        let sighting = |(at, fact): (usize, &Value)| Sighting {
            id: digest(format!("{twin}#{at}").as_bytes()),
            url: url.into(),
            data: fact.to_string(),
            ..Sighting::default()
        };
        let content = Content {
            original: None,
            facts: facts.iter().enumerate().map(sighting).collect(),
            text,
            checked_before: page.copy.as_ref().map(|copy| copy.checked_at),
            had_facts: page.facts() > 0,
        };
        page.copy = Some(Snapshot {
            checked_at: self.now,
            facts: facts.len() as u32,
            ..Snapshot::default()
        });
        self.visit(Visit {
            kept: Kept::Fresh(content.into()),
            ..Visit::new(site_of(url), Some(page), self.now)
        });
    }

    fn ask(&mut self, url: &str, status: u16) -> Page {
        self.link(url);
        self.request(url, status);
        let mut page = self
            .store
            .page(site_of(url).id(), normal_form::key(url))
            .unwrap()
            .unwrap();
        revisit::after(
            &mut page,
            Outcome::of(status, false, false),
            &self.policy.schedule,
            self.now,
        );
        page
    }

    pub fn written(&mut self, export: &Export) -> Result<String> {
        let mut out = Vec::new();
        export.write(&mut self.store, &self.policy, self.now, &mut out)?;
        Ok(String::from_utf8(out).unwrap())
    }

    pub fn rows_of(&mut self, export: &Export) -> Vec<Value> {
        let text = self.written(export).unwrap();
        text.lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    pub fn rows(&mut self, table: Table) -> Vec<Value> {
        self.rows_of(&Export::of(table))
    }
}

pub fn text(words: &str) -> Option<Text> {
    let article = StoredArticle {
        title: Some("A title".into()),
        text: Some(words.into()),
        ..StoredArticle::default()
    };
    Some(Text {
        digest: Some(digest(words.as_bytes())),
        canonical: None,
        expires_at: None,
        packed: article.pack(),
    })
}

/// A SQLite file, or a new schema on the PostgreSQL server that `HOUSEGUEST_TEST_POSTGRES` names.
fn open(policy: &Policy) -> Store {
    #[cfg(feature = "postgres")]
    if let Ok(server) = std::env::var("HOUSEGUEST_TEST_POSTGRES") {
        use diesel::connection::{Connection, SimpleConnection};
        let schema = format!("houseguest_sample_{:x}", fastrand::u64(..));
        let location = format!("{server}/postgres?options=-csearch_path%3D{schema}");
        let mut admin = diesel::PgConnection::establish(&location).unwrap();
        admin
            .batch_execute(&format!("CREATE SCHEMA {schema}"))
            .unwrap();
        Store::unchecked(&location).unwrap().migrate().unwrap();
        return Store::create(&location).unwrap();
    }
    Store::create(&policy.database).unwrap()
}
