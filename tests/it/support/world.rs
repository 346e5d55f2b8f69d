//! The crawler in a folder of its own, with its sites and a clock that can skip.
//!
//! With `HOUSEGUEST_TEST_POSTGRES=postgres://user@host:port` and the `postgres` feature, each world gets a new
//! database on that server. When a test ends, nothing may have panicked and the audit must be clean.

use super::dns::Dns;
use super::site::Site;
use hickory_resolver::proto::rr::RData;
use houseguest::store::Store;
use serde_json::Value;
use std::cell::{Cell, OnceCell, RefCell};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::process::{Child, Command, Output};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

pub const HOUR: u64 = 3600;
pub const DAY: u64 = 24 * HOUR;
pub const AGENT: &str = "TestBot/1.0 (+https://example.org/bot)";

const SETTINGS: &str = r#"
identity = { name = "TestBot", info_url = "https://example.org/bot", contact = "bot@example.org" }
politeness.min_delay = "20ms"
network.allow = ["127.0.0.0/8"]
"#;

pub struct World {
    folder: tempfile::TempDir,
    skipped: Cell<u64>,
    dns: OnceCell<Dns>,
    settings: RefCell<String>,
    environment: RefCell<Vec<(String, String)>>,
    /// The server's URL and this world's database on it.
    postgres: Option<(String, String)>,
    /// For a test that breaks its database or its ledger on purpose.
    pub skips_audit: Cell<bool>,
}

/// A process that is killed when the test ends.
pub struct Process(pub Child);

impl Process {
    pub fn signal(&self, name: &str) {
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -{name} {}", self.0.id())])
                .status()
                .unwrap()
                .success()
        );
    }

    pub fn wait(&mut self) -> Option<i32> {
        until("the process to end", || {
            self.0.try_wait().unwrap().is_some()
        });
        self.0.wait().unwrap().code()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

#[track_caller]
pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(90);
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn seconds_now() -> u64 {
    SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap()
        .as_secs()
}

impl World {
    /// It begins at 02:00 UTC, on whichever database the tests are run for.
    pub fn new() -> Self {
        let mut world = Self::on_sqlite();
        if let Ok(server) = std::env::var("HOUSEGUEST_TEST_POSTGRES") {
            let name = format!("houseguest_test_{:x}", fastrand::u64(..));
            psql(
                &format!("{server}/postgres"),
                &format!("CREATE DATABASE {name}"),
            );
            world.set_env("HOUSEGUEST_DATABASE", &format!("{server}/{name}"));
            world.postgres = Some((server, name));
            world.ok(&["db", "migrate"]);
        }
        world
    }

    pub fn on_sqlite() -> Self {
        let world = Self {
            folder: tempfile::tempdir().unwrap(),
            skipped: Cell::new(DAY - seconds_now() % DAY + 2 * HOUR),
            dns: OnceCell::new(),
            settings: RefCell::default(),
            environment: RefCell::default(),
            postgres: None,
            skips_audit: Cell::new(false),
        };
        world.configure("");
        world
    }

    /// This world's PostgreSQL database, if it has one.
    pub fn postgres(&self) -> Option<String> {
        self.postgres
            .as_ref()
            .map(|(server, name)| format!("{server}/{name}"))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn set_env(&self, name: &str, value: &str) {
        self.environment
            .borrow_mut()
            .push((name.into(), value.into()));
    }

    /// Writes the policy: this TOML, over a name, a short delay and leave to reach loopback.
    pub fn configure(&self, settings: &str) {
        let mut policy: toml::Table = SETTINGS.parse().unwrap();
        if let Some(dns) = self.dns.get() {
            policy["network"]
                .as_table_mut()
                .unwrap()
                .insert("nameservers".into(), vec![dns.address.to_string()].into());
        }
        for (key, value) in settings.parse::<toml::Table>().unwrap() {
            match (policy.get_mut(&key), value) {
                (Some(toml::Value::Table(table)), toml::Value::Table(more)) => table.extend(more),
                (_, value) => drop(policy.insert(key, value)),
            }
        }
        self.write("houseguest.toml", policy.to_string());
        self.settings.replace(settings.into());
    }

    /// As `configure`, with an entry for each site.
    pub fn list(&self, settings: &str, sites: &[&Site]) {
        let entries: String = sites
            .iter()
            .map(|site| format!("\n[[site]]\nurl = '{}/'", site.url))
            .collect();
        self.configure(&format!("{settings}{entries}"));
    }

    /// Moves the clock of every command started from now on.
    pub fn skip(&self, seconds: u64) {
        self.skipped.update(|skipped| skipped + seconds);
    }

    pub fn now(&self) -> chrono::DateTime<chrono::Utc> {
        (SystemTime::now() + Duration::from_secs(self.skipped.get())).into()
    }

    /// A loopback address that no other site has, with any free port. Tests that run together never share one,
    /// so a port that a site has given up stays closed.
    pub fn new_address(&self) -> SocketAddr {
        static GIVEN: AtomicU32 = AtomicU32::new(1);
        let block = 0x7f80_0000 + (std::process::id() % 2000) * 4096;
        (Ipv4Addr::from_bits(block + GIVEN.fetch_add(1, Relaxed)), 0).into()
    }

    pub fn site(&self) -> Site {
        Site::start(self.new_address(), None, None)
    }

    pub fn dns(&self) -> &Dns {
        if self.dns.get().is_none() {
            self.dns.get_or_init(Dns::start);
            self.configure(&self.settings.take());
        }
        self.dns.get().unwrap()
    }

    pub fn named_site(&self, host: &str) -> Site {
        self.name(Site::start(self.new_address(), Some(host), None))
    }

    /// An HTTPS site whose certificate, which the crawler trusts, is for `certified`.
    pub fn secure_site(&self, host: &str, certified: &str) -> Site {
        let rcgen::CertifiedKey { cert, signing_key } =
            rcgen::generate_simple_self_signed([certified.to_owned()]).unwrap();
        let roots = std::fs::read_to_string(self.path("roots.pem")).unwrap_or_default();
        self.write("roots.pem", roots + &cert.pem());
        self.set_env("SSL_CERT_FILE", self.path("roots.pem").to_str().unwrap());
        let key = rustls::pki_types::PrivateKeyDer::try_from(signing_key.serialize_der()).unwrap();
        #[allow(deprecated, reason = "ring is the only provider in this build")]
        let mut config = rustls::ServerConfig::builder()
            .with_no_client_auth()
            .with_single_cert(vec![cert.der().clone()], key.clone_key())
            .unwrap();
        // It answers only a client that names it.
        let mut by_name = rustls::server::ResolvesServerCertUsingSni::new();
        let pair = rustls::sign::CertifiedKey::from_der(
            vec![cert.der().clone()],
            key,
            config.crypto_provider(),
        )
        .unwrap();
        if by_name.add(host, pair).is_ok() {
            config.cert_resolver = Arc::new(by_name);
        }
        self.name(Site::start(
            self.new_address(),
            Some(host),
            Some(Arc::new(config)),
        ))
    }

    pub fn name(&self, site: Site) -> Site {
        self.dns().add(&site.name, RData::from(site.address.ip()));
        site
    }

    pub fn command(&self, args: &[&str]) -> Command {
        const {
            assert!(
                cfg!(debug_assertions),
                "only a debug build lets the tests move its clock"
            )
        };
        let mut command = Command::new(env!("CARGO_BIN_EXE_houseguest"));
        command
            .args(args)
            .current_dir(self.folder.path())
            .env_remove("HOUSEGUEST_DATABASE")
            .env_remove("HOUSEGUEST_CONFIG");
        command
            .env(
                "HOUSEGUEST_TEST_SKIP_SECONDS",
                self.skipped.get().to_string(),
            )
            .envs(self.environment.borrow().iter().cloned());
        command
    }

    /// In the background; what it prints goes to `said`.
    pub fn start(&self, args: &[&str]) -> Process {
        let log = std::fs::File::options()
            .create(true)
            .append(true)
            .open(self.path("said.log"))
            .unwrap();
        Process(
            self.command(args)
                .stdout(log.try_clone().unwrap())
                .stderr(log)
                .spawn()
                .unwrap(),
        )
    }

    pub fn said(&self) -> String {
        std::fs::read_to_string(self.path("said.log")).unwrap_or_default()
    }

    /// The exit status, and all that was printed.
    #[track_caller]
    pub fn run(&self, args: &[&str]) -> (i32, String) {
        let Output {
            status,
            stdout,
            stderr,
        } = self.command(args).output().unwrap();
        let said = String::from_utf8_lossy(&[stdout, stderr].concat()).into_owned();
        assert!(!said.contains("panicked at"), "{said}");
        (status.code().expect("no signal killed it"), said)
    }

    /// Standard output of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> String {
        let Output {
            status,
            stdout,
            stderr,
        } = self.command(args).output().unwrap();
        let (out, said) = (
            String::from_utf8_lossy(&stdout),
            String::from_utf8_lossy(&stderr),
        );
        assert!(
            status.success() && !said.contains("panicked at"),
            "{args:?} ended with {status}: {out}{said}"
        );
        out.into_owned()
    }

    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.ok(&[args, &["--json"]].concat())).unwrap()
    }

    #[track_caller]
    pub fn export(&self, what: &str) -> Vec<Value> {
        self.ok(&["export", what])
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// The `url` of each row of an export, sorted.
    #[track_caller]
    pub fn urls(&self, what: &str) -> Vec<String> {
        let rows = self.export(what);
        let url = |row: &Value| row["url"].as_str().unwrap().to_owned();
        let mut urls: Vec<_> = rows.iter().map(url).collect();
        urls.sort();
        urls
    }

    /// The site's row of `ctl sites`.
    #[track_caller]
    pub fn standing(&self, site: &Site) -> Value {
        self.json(&["ctl", "sites", &site.name])[0].take()
    }

    /// A connection of the test's own to the database.
    pub fn store(&self) -> Store {
        let file = || self.path("houseguest.db").display().to_string();
        Store::open(&self.postgres().unwrap_or_else(file)).unwrap()
    }

    /// One pass from the sites' home pages. Gives the number of requests that they got.
    #[track_caller]
    pub fn crawl(&self, sites: &[&Site]) -> usize {
        let requests = || sites.iter().map(|site| site.hits().len()).sum::<usize>();
        let (before, seeds) = (
            requests(),
            sites.iter().map(|site| site.at("/")).collect::<Vec<_>>(),
        );
        let args: Vec<_> = ["crawl"]
            .into_iter()
            .chain(seeds.iter().map(String::as_str))
            .collect();
        let code = self.start(&args).wait();
        assert!(
            matches!(code, Some(0 | 1)),
            "crawl ended with {code:?}: {}",
            self.said()
        );
        requests() - before
    }

    #[track_caller]
    pub fn serve(&self) -> Process {
        self.serve_as("main", "houseguest.sock")
    }

    #[track_caller]
    pub fn serve_as(&self, worker: &str, socket: &str) -> Process {
        let mut service = self.start(&["serve", "--worker", worker, "--socket", socket]);
        until("the service to answer", || {
            assert_eq!(service.0.try_wait().unwrap(), None, "{}", self.said());
            self.run(&["ctl", "--socket", socket, "status"]).0 == 0
        });
        service
    }

    /// Whether any file in the folder, but the log of what was printed, holds this text.
    pub fn on_disk(&self, text: &str) -> bool {
        let files = std::fs::read_dir(self.folder.path())
            .unwrap()
            .flatten()
            .filter(|file| file.file_name() != "said.log");
        files
            .filter_map(|file| std::fs::read(file.path()).ok())
            .any(|bytes| memchr::memmem::find(&bytes, text.as_bytes()).is_some())
    }
}

pub fn psql(database: &str, sql: &str) {
    let done = Command::new("psql")
        .args(["-qw", database, "-c", sql])
        .output()
        .expect("psql is installed");
    assert!(
        done.status.success(),
        "{}",
        String::from_utf8_lossy(&done.stderr)
    );
}

impl Drop for World {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("the crawler said:\n{}", self.said());
        } else if !self.skips_audit.get()
            && (self.postgres.is_some() || self.path("houseguest.db").exists())
        {
            assert!(!self.said().contains("panicked at"), "{}", self.said());
            let report = houseguest::audit::run(&mut self.store(), &Default::default()).unwrap();
            assert!(report.is_clean(), "{report}");
        }
        if let Some((server, name)) = &self.postgres {
            psql(
                &format!("{server}/postgres"),
                &format!("DROP DATABASE {name} WITH (FORCE)"),
            );
        }
    }
}
