//! The binary in a folder of its own, and what it costs.

use crate::process::Process;
use crate::server::Server;
use diesel::prelude::*;
use houseguest::conduct::Time;
use houseguest::policy::{Overrides, Policy};
use houseguest::store::Store;
use houseguest::store::schema::sites;
use std::path::PathBuf;
use std::time::{Duration, Instant};

pub struct Crawler(tempfile::TempDir);

pub struct Run {
    pub pages: usize,
    pub cpu: f64,
    pub peak: u64,
    first_request: Duration,
    wall: Duration,
}

impl std::fmt::Display for Run {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self {
            pages,
            cpu,
            peak,
            first_request,
            wall,
        } = self;
        write!(
            out,
            "{pages} pages, {:.0} a CPU-second, {:.1} cores, {peak} MB, first request after {first_request:.0?}",
            *pages as f64 / cpu,
            cpu / wall.as_secs_f64()
        )
    }
}

impl Crawler {
    pub fn new(settings: &str, delay: usize, seeds: &[String]) -> Self {
        let crawler = Self(tempfile::tempdir().unwrap());
        // All the sites have one address, so its floor is off.
        let policy = format!(
            "identity = {{ name = 'BenchBot', contact = 'bot@example.org' }}
             network = {{ allow = ['127.0.0.1'], nameservers = ['{}'] }}
             politeness.min_delay = '{delay}s'\npoliteness.address_delay = '0s'\npoliteness.daily_cap = 1000000\n{settings}", crate::names::start()
        );
        std::fs::write(crawler.path("houseguest.toml"), policy).unwrap();
        std::fs::write(crawler.path("seeds.txt"), seeds.join("\n")).unwrap();
        crawler
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Fills the database with URLs, as earlier crawls would have.
    pub fn know(&self, urls: impl Iterator<Item = String>) {
        let policy = Policy::load(&self.path("houseguest.toml"), &Overrides::default()).unwrap();
        let (mut store, now, mut urls) = (
            Store::create(&policy.database).unwrap(),
            houseguest::actors::clock::now(),
            urls.peekable(),
        );
        store.write(|store| store.adopt(&policy, now)).unwrap();
        while urls.peek().is_some() {
            let seeds: Vec<_> = urls
                .by_ref()
                .take(500_000)
                .map(|url| url.parse().unwrap())
                .collect();
            store
                .write(|store| store.add_seeds(&seeds, &policy, now))
                .unwrap();
        }
    }

    /// As after a night's work, no site has anything due.
    pub fn rest_all(&self) {
        let mut connection =
            SqliteConnection::establish(&self.path("houseguest.db").to_string_lossy()).unwrap();
        let rest = diesel::update(sites::table).set(sites::wake_at.eq(Time::NEVER.0));
        rest.execute(&mut connection).unwrap();
    }

    pub fn start(&self, args: &[&str]) -> Process {
        Process::start(self.0.path(), args)
    }

    pub fn crawl(&self, server: &Server, options: &[&str]) -> Run {
        self.run(
            server,
            &[&["crawl", "--seeds", "seeds.txt"], options].concat(),
        )
    }

    /// How long `serve` takes to send its first request, and its peak megabytes until a second later.
    pub fn serve_briefly(&self, server: &Server) -> (Duration, u64) {
        let (began, mut process) = (Instant::now(), self.start(&["serve"]));
        loop {
            std::thread::sleep(Duration::from_secs(1));
            if let Some(first) = server.take_log().first {
                return (first - began, process.stop().1);
            }
        }
    }

    pub fn run(&self, server: &Server, args: &[&str]) -> Run {
        server.take_log();
        let (began, mut process) = (Instant::now(), self.start(args));
        let (cpu, peak) = process.wait();
        let log = server.take_log();
        Run {
            pages: log.pages,
            cpu,
            peak,
            wall: began.elapsed(),
            first_request: log.first.map_or(Duration::MAX, |first| first - began),
        }
    }

    pub fn disk_bytes(&self) -> u64 {
        let folders = [self.path(""), self.path("warc")];
        folders
            .iter()
            .flat_map(std::fs::read_dir)
            .flatten()
            .flatten()
            .map(|file| file.metadata().unwrap().len())
            .sum()
    }
}
