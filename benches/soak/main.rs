//! Runs `serve` over sites that fail in every way, and watches for whatever grows. Linux only.
//!
//!     cargo bench --bench soak -- [MINUTES] [SITES] [DELAY]
//!
//! It prints a line a minute, and fails if a panic or the audit says so. `HOUSEGUEST_BIN` names another binary.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/it/support/dns.rs"]
mod dns;
mod sites;

use serde_json::{Value, json};
use sites::Sites;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

/// Each site that has been set aside is resumed this often, so that it goes on failing.
const RESUMED_EVERY: Duration = Duration::from_secs(600);

fn main() {
    let mut args = std::env::args().skip(1).filter(|arg| arg != "--bench");
    let [minutes, count, delay] = [40, 10_000, 20].map(|default: usize| {
        args.next()
            .map_or(default, |arg| arg.parse().expect("a number"))
    });
    rlimit::increase_nofile_limit(u64::MAX).expect("the limit on open files can be read");
    let (sites, folder) = (Sites::start(count), tempfile::tempdir().unwrap());
    let folder = folder.path();
    std::fs::write(folder.join("houseguest.toml"), policy(&sites, delay)).unwrap();
    let mut service = Service::start(folder);
    let control = Control::connect(folder).unwrap();
    std::thread::spawn(move || keep_resuming(control, count));
    println!("minute  requests  CPU %  memory MB  open files  log MB  database MB");
    let (began, mut cpu) = (Instant::now(), 0);
    for minute in 1..=minutes {
        sites.break_flaky_names(minute % 2 == 0);
        let mut peaks = [0; 3];
        for second in (minute - 1) * 60..minute * 60 {
            let next = began + Duration::from_secs(second as u64 + 1);
            std::thread::sleep(next.saturating_duration_since(Instant::now()));
            let log = megabytes(&folder.join("houseguest.db-wal"));
            let now = [service.memory(), service.open_files(), log];
            peaks = [0, 1, 2].map(|at| peaks[at].max(now[at]));
        }
        let ([memory, files, log], before) = (peaks, std::mem::replace(&mut cpu, service.cpu()));
        println!(
            "{minute:6}  {:8}  {:5.1}  {memory:9}  {files:10}  {log:6}  {:11}",
            service.ask("status")["requests"].as_u64().unwrap(),
            (cpu - before) as f64 / 60.0,
            megabytes(&folder.join("houseguest.db"))
        );
    }
    let status = service.ask("status");
    println!("{}", status["outcomes"]);
    println!("{} suspensions", status["suspensions"]);
    assert_eq!(status["panics"], 0);
    service.ask("stop");
    assert!(service.child.wait().unwrap().success());
    let audit = houseguest(folder).arg("audit").output().unwrap();
    let report = String::from_utf8_lossy(&audit.stdout);
    assert!(audit.status.success(), "{report}");
    println!("the audit is clean");
}

/// Ends with the service.
fn keep_resuming(mut control: Control, count: usize) -> Option<()> {
    let failing: Vec<_> = (0..count).filter(|n| sites::needs_resuming(*n)).collect();
    for site in failing.iter().cycle() {
        std::thread::sleep(RESUMED_EVERY / failing.len() as u32);
        control.ask(json!({"command": "resume", "site": sites::name(*site)}))?;
    }
    None
}

/// All the sites have one address, so its floor is off.
fn policy(sites: &Sites, delay: usize) -> String {
    let entry = |seed| format!("[[site]]\nurl = '{seed}'\n");
    format!(
        "identity = {{ name = 'SoakBot', contact = 'bot@example.org' }}
         network = {{ allow = ['127.0.0.1'], nameservers = ['{}'] }}
         politeness = {{ min_delay = '{delay}s', address_delay = '0s', robots_max_age = '15m' }}
         limits = {{ timeout = '5s', max_body = '1MB' }}
         schedule.revisit = '10m'\n{}",
        sites.dns.address,
        sites.seeds.iter().map(entry).collect::<String>()
    )
}

fn houseguest(folder: &Path) -> Command {
    let binary = std::env::var("HOUSEGUEST_BIN");
    let mut command = Command::new(binary.unwrap_or(env!("CARGO_BIN_EXE_houseguest").into()));
    command.current_dir(folder).env("RUST_LOG", "error");
    command
}

fn megabytes(file: &Path) -> u64 {
    file.metadata().map_or(0, |file| file.len() / 1_000_000)
}

struct Control(BufReader<UnixStream>);

impl Control {
    fn connect(folder: &Path) -> Option<Self> {
        let socket = UnixStream::connect(folder.join("houseguest.sock")).ok()?;
        Some(Self(BufReader::new(socket)))
    }

    fn ask(&mut self, request: Value) -> Option<Value> {
        let mut line = format!("{request}\n");
        self.0.get_mut().write_all(line.as_bytes()).ok()?;
        line.clear();
        self.0.read_line(&mut line).ok()?;
        let mut reply: Value = serde_json::from_str(&line).ok()?;
        assert_eq!(reply["ok"], true, "{line}");
        Some(reply["result"].take())
    }
}

struct Service {
    child: Child,
    control: Control,
}

impl Service {
    fn start(folder: &Path) -> Self {
        let mut child = houseguest(folder).arg("serve").spawn().unwrap();
        let control = loop {
            assert_eq!(child.try_wait().unwrap(), None, "the service has ended");
            match Control::connect(folder) {
                Some(control) => break control,
                None => std::thread::sleep(Duration::from_millis(100)),
            }
        };
        Self { child, control }
    }

    fn ask(&mut self, command: &str) -> Value {
        let answer = self.control.ask(json!({"command": command}));
        answer.expect("the service answers")
    }

    fn proc(&self, file: &str) -> String {
        format!("/proc/{}/{file}", self.child.id())
    }

    /// Resident megabytes.
    fn memory(&self) -> u64 {
        let status = std::fs::read_to_string(self.proc("status")).unwrap();
        let (_, rest) = status.split_once("VmRSS:").expect("the service runs");
        let kilobytes: u64 = rest.split_whitespace().next().unwrap().parse().unwrap();
        kilobytes * 1024 / 1_000_000
    }

    fn open_files(&self) -> u64 {
        std::fs::read_dir(self.proc("fd")).unwrap().count() as u64
    }

    /// User and system time, in hundredths of a second.
    fn cpu(&self) -> u64 {
        let stat = std::fs::read_to_string(self.proc("stat")).unwrap();
        let times = stat.rsplit(") ").next().unwrap().split(' ').skip(11);
        times.take(2).map(|time| time.parse::<u64>().unwrap()).sum()
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}
