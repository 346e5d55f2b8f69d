//! Times the binary's reports, its dashboard and its clean-up on a generated database. Linux only.
//!
//!     cargo bench --bench reports -- [SITES [PAGES [FOLDER]]]
//!
//! A tenth of the pages belong to one site. With a FOLDER, the database is only generated there, for a profiler.
//! With `HOUSEGUEST_DATABASE` set to an empty PostgreSQL database, the data is copied to that first.

mod generate;
#[path = "../process/mod.rs"]
mod process;

use anyhow::{Result, ensure};
use houseguest::actors::clock;
use houseguest::policy::{Overrides, Policy};
use process::Process;
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const SETTINGS: &str = "identity = { name = 'Bench', contact = 'bot@example.org' }
politeness = { min_delay = '1ms', daily_cap = 10000000 }\n";

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1).filter(|word| word != "--bench");
    let mut number = |default| arguments.next().map_or(Ok(default), |word| word.parse());
    let size = (number(10_000)?, number(1_000_000)?);
    let (kept, scratch) = (arguments.next().map(PathBuf::from), tempfile::tempdir()?);
    let folder = kept.as_deref().unwrap_or(scratch.path());
    let (path, file) = (folder.join("houseguest.toml"), folder.join("houseguest.db"));
    let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
    std::fs::write(&path, format!("{SETTINGS}dashboard.listen = '{address}'"))?;
    let policy = Policy::load(&path, &Overrides::default())?;
    generate::database(&file.to_string_lossy(), &policy, size, clock::now())?;
    if kept.is_some() {
        return Ok(());
    }
    if let Ok(server) = std::env::var("HOUSEGUEST_DATABASE") {
        let copy = format!("--database houseguest.db db copy {server}");
        time(folder, "db copy", &copy)?;
    }

    let [large, small] = [0, 1].map(generate::site_name);
    let explain = format!("explain {}", generate::url(&large, 0));
    time(folder, "explain", &explain)?;
    let tables = "sites evidence requests prices facts pages changes".split(' ');
    let exports = tables.map(|table| format!("export {table}"));
    let narrowed = exports.clone().map(|all| format!("{all} --site {small}"));
    let others = ["export facts --format csv", "ctl sites", "audit"].map(String::from);
    let one_audit = format!("audit {small}");
    for command in exports.chain(others).chain(narrowed).chain([one_audit]) {
        time(folder, &command, &command)?;
    }

    let mut service = Process::start(folder, &["serve"]);
    let pages = [
        "/".into(),
        format!("/?page={}", usize::MAX),
        "/?search=p123".into(),
        format!("/site?name={small}"),
        format!("/site?name={large}"),
        "/metrics".into(),
    ];
    let timed = pages.iter().try_for_each(|page| time_page(address, page));
    // A worker that was killed would keep its lease on PostgreSQL.
    Process::start(folder, &["ctl", "stop"]).wait();
    timed.inspect_err(|_| _ = service.stop())?;
    service.wait();

    // This policy lists no site, so the pass only erases the older half.
    std::fs::write(&path, format!("{SETTINGS}keep.for = '10h'"))?;
    time(folder, "clean-up of half", "crawl")
}

fn time(folder: &Path, name: &str, command: &str) -> Result<()> {
    let (began, words) = (Instant::now(), command.split(' ').collect::<Vec<_>>());
    let mut process = Process::start(folder, &words);
    let (cpu, peak) = process.wait();
    let seconds = began.elapsed().as_secs_f64();
    ensure!(process.child.wait()?.success(), "{name} failed");
    println!("{name:40}{seconds:>8.3} s{cpu:>8.2} CPU-s{peak:>6} MB");
    Ok(())
}

/// The best of a few, since the first may wait for the service to start.
fn time_page(address: SocketAddr, page: &str) -> Result<()> {
    let (asked, mut times) = (Instant::now(), Vec::new());
    while times.len() < 3 {
        let (began, mut reply) = (Instant::now(), String::new());
        let Ok(mut stream) = TcpStream::connect(address) else {
            ensure!(asked.elapsed().as_secs() < 30, "the service did not start");
            std::thread::sleep(Duration::from_millis(20));
            continue;
        };
        write!(stream, "GET {page} HTTP/1.0\r\n\r\n")?;
        stream.read_to_string(&mut reply)?;
        ensure!(reply.split(' ').nth(1) == Some("200"), "{page}: {reply}");
        times.push(began.elapsed().as_secs_f64());
    }
    let best = times.into_iter().fold(f64::MAX, f64::min);
    println!("dashboard {page:30}{best:>8.3} s");
    Ok(())
}
