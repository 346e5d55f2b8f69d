//! What reading on demand adds to a site's reply time, and how it bears a crowd: `cargo bench --bench callers`.
//!
//! `HOUSEGUEST_BIN` names another build to measure.

#[allow(dead_code, reason = "the tests use more of it")]
#[path = "../tests/it/support/site.rs"]
mod site;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use site::{Reply, Site};
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpStream};
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};
use std::sync::Barrier;
use std::thread::sleep;
use std::time::{Duration, Instant};

const FETCHES: usize = 300;
const SITES: u8 = 50;
const CALLERS: usize = 1000;
const CROWD_DELAY_MS: u64 = 1000;

fn main() -> Result<()> {
    rlimit::increase_nofile_limit(10_000)?;
    one_at_a_time()?;
    crowd()
}

/// Each fetch is of a new URL, from a site that has had time to fall idle.
fn one_at_a_time() -> Result<()> {
    let site = dealer(1);
    let service = Service::start(std::slice::from_ref(&site), 10)?;
    let socket = service.connect()?;
    fetch(&socket, &site.at("/first"))?;
    let (mut direct, mut through) = (Vec::new(), Vec::new());
    for number in 0..FETCHES {
        sleep(Duration::from_millis(20));
        direct.push(get(&site)?);
        sleep(Duration::from_millis(20));
        let (code, took) = fetch(&socket, &site.at(&format!("/{number}")))?;
        ensure!(code == "answered", "a fetch was declined: {code}");
        through.push(took);
    }
    let own = percentile(&mut direct, 50);
    let [median, tail] = [50, 95].map(|rank| percentile(&mut through, rank).saturating_sub(own));
    println!("{FETCHES} fetches from an idle site, which replies in {own:.2?}:");
    println!("  added: {median:.2?} at the median, {tail:.2?} at the 95th percentile");
    Ok(())
}

/// Each site is asked for more URLs than its delay allows within the deadline.
fn crowd() -> Result<()> {
    let sites: Vec<_> = (1..=SITES).map(dealer).collect();
    let service = Service::start(&sites, CROWD_DELAY_MS)?;
    let sockets: Result<Vec<_>> = (0..CALLERS).map(|_| service.connect()).collect();
    let (sockets, together) = (sockets?, &Barrier::new(CALLERS));
    let answers: Result<Vec<_>> = std::thread::scope(|scope| {
        let callers = sockets.iter().enumerate().map(|(number, socket)| {
            let url = sites[number % sites.len()].at(&format!("/{number}"));
            scope.spawn(move || {
                together.wait();
                fetch(socket, &url)
            })
        });
        let callers: Vec<_> = callers.collect();
        let answers = callers
            .into_iter()
            .map(|caller| caller.join().expect("no caller panics"));
        answers.collect()
    });
    let mut waits: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (code, took) in answers? {
        waits.entry(code).or_default().push(took);
    }
    sites
        .iter()
        .for_each(|site| site.assert_spaced(CROWD_DELAY_MS));
    let pages: usize = sites.iter().map(|site| site.pages().len()).sum();
    println!("{CALLERS} callers at once over {SITES} sites: {pages} pages requested, none early");
    for (code, waits) in &mut waits {
        let [median, longest] = [50, 100].map(|rank| percentile(waits, rank));
        println!(
            "  {code}: {}, after {median:.2?} at the median and {longest:.2?} at most",
            waits.len()
        );
    }
    Ok(())
}

/// Every page is a car's listing of about 50 KB.
fn dealer(number: u8) -> Site {
    let site = Site::start((Ipv4Addr::new(127, 79, 0, number), 0).into(), None, None);
    let car = json!({"@type": "Car", "vehicleModelDate": "2018", "offers": {"price": "7400", "priceCurrency": "EUR"}});
    let cards: String = (0..300)
        .map(|card| format!(
            "<li class=card><a href=/ad/{card}><img src=/photo/{card}.jpg alt=''></a>\
             <p>An estate car with one careful owner, serviced every spring and kept in a dry garage.</p></li>"
        ))
        .collect();
    let page = format!(
        "<title>Car</title><script type=application/ld+json>{car}</script><ul>{cards}</ul>"
    );
    site.on("*", Reply::html(page));
    site
}

fn get(site: &Site) -> Result<Duration> {
    let began = Instant::now();
    let mut stream = TcpStream::connect(site.address)?;
    stream.write_all(b"GET /direct HTTP/1.1\r\n\r\n")?;
    stream.shutdown(Shutdown::Write)?;
    stream.read_to_end(&mut Vec::new())?;
    Ok(began.elapsed())
}

/// Gives the decline's code or `answered`, and the time taken.
fn fetch(mut socket: &UnixStream, url: &str) -> Result<(String, Duration)> {
    let request = json!({"command": "fetch", "url": url, "deadline": "10s"});
    let (began, mut line) = (Instant::now(), String::new());
    socket.write_all(format!("{request}\n").as_bytes())?;
    BufReader::new(socket).read_line(&mut line)?;
    let (took, reply) = (began.elapsed(), serde_json::from_str::<Value>(&line)?);
    let has_facts = reply["result"]["facts"][0]["year"] == 2018;
    let code = reply["result"]["code"]
        .as_str()
        .or(has_facts.then_some("answered"));
    Ok((code.context("an answer has no facts")?.into(), took))
}

fn until(what: &str, mut holds: impl FnMut() -> bool) {
    let mut pauses = (0..3000).map(|_| sleep(Duration::from_millis(10)));
    assert!(pauses.any(|()| holds()), "gave up waiting for {what}");
}

fn percentile(times: &mut [Duration], rank: usize) -> Duration {
    times.sort();
    times[(times.len() - 1) * rank / 100]
}

struct Service {
    process: Child,
    folder: tempfile::TempDir,
}

impl Service {
    fn start(sites: &[Site], delay_ms: u64) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let entries = sites
            .iter()
            .map(|site| format!("[[site]]\nurl = '{}'\n", site.url));
        let policy = format!(
            "preset = 'on-demand'\nidentity = {{ name = 'BenchBot', contact = 'bot@example.org' }}\n\
             politeness.min_delay = '{delay_ms}ms'\nnetwork.allow = ['127.0.0.0/8']\n{}",
            entries.collect::<String>()
        );
        std::fs::write(folder.path().join("houseguest.toml"), policy)?;
        let binary =
            std::env::var_os("HOUSEGUEST_BIN").unwrap_or(env!("CARGO_BIN_EXE_houseguest").into());
        let mut command = Command::new(std::fs::canonicalize(binary)?);
        command
            .arg("serve")
            .current_dir(&folder)
            .stderr(Stdio::null());
        let service = Self {
            process: command.spawn()?,
            folder,
        };
        until("the service to start", || service.connect().is_ok());
        Ok(service)
    }

    fn connect(&self) -> Result<UnixStream> {
        Ok(UnixStream::connect(
            self.folder.path().join("houseguest.sock"),
        )?)
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}
