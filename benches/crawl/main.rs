//! Times the real binary against a server in this process. Linux only.
//!
//!     cargo bench --bench crawl -- speed [FOLDER] [SITES]        pages per CPU-second under each way of keeping
//!     cargo bench --bench crawl -- fleet [SITES] [DELAY] [SECS]  pace, memory, and how fast `ctl` answers
//!     cargo bench --bench crawl -- scale [URLS] [SITES]          start-up and cost on a large database
//!     cargo bench --bench crawl -- wide                          sitemaps, robots.txt and names, at two sizes
//!
//! With `HOUSEGUEST_DATABASE` set to a migrated, empty PostgreSQL database, `fleet` runs on that.

mod crawler;
mod names;
mod pages;
#[path = "../process/mod.rs"]
mod process;
mod server;
mod wide;

use crawler::Crawler;
use server::Server;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

fn main() {
    let args: Vec<_> = std::env::args()
        .skip(1)
        .filter(|arg| arg != "--bench")
        .collect();
    let number = |at: usize, default: usize| {
        args.get(at)
            .map_or(default, |arg| arg.parse().expect("a number"))
    };
    rlimit::increase_nofile_limit(u64::MAX).expect("the limit on open files can be read");
    match args.first().map_or("speed", String::as_str) {
        "speed" => speed(args.get(1).map(String::as_str), number(2, 20)),
        "fleet" => fleet(number(1, 10_000), number(2, 3), number(3, 45)),
        "scale" => scale(number(1, 5_000_000), number(2, 1_000_000)),
        "wide" => wide::run(),
        other => panic!("{other} is not speed, fleet, scale or wide"),
    }
}

fn speed(folder: Option<&str>, sites: usize) {
    let server = Server::start(|_| folder.map_or_else(pages::made_up, pages::of_folder));
    let ways = [
        ("catalog", "preset = 'catalog'"),
        ("events", "preset = 'events'"),
        ("no preset", ""),
        (
            "search",
            "preset = 'search'\npoliteness.reply_time_factor = 0\npoliteness.daily_base = 1000000",
        ),
        (
            "search, warc",
            "preset = 'search'\npoliteness.reply_time_factor = 0\npoliteness.daily_base = 1000000\nkeep.content = 'warc'",
        ),
        ("revisits", "preset = 'catalog'\nschedule.revisit = '20s'"),
    ];
    for (name, settings) in ways {
        // The home page links to each of a folder's pages, whose own links may lead nowhere.
        let depth = folder.map_or("", |_| "\nlimits.max_depth = 1");
        let crawler = Crawler::new(
            &[settings, depth].concat(),
            0,
            &server.seeds("localhost", sites),
        );
        let mut run = crawler.crawl(&server, &[]);
        if name == "revisits" {
            std::thread::sleep(Duration::from_secs(20));
            run = crawler.crawl(&server, &[]);
        }
        println!(
            "{name:14}{run}, {} bytes of disk a page",
            crawler.disk_bytes() / run.pages.max(1) as u64
        );
    }
}

fn fleet(sites: usize, delay: usize, seconds: usize) {
    let server = Server::start(|_| pages::made_up());
    let entries: String = server
        .seeds("localhost", sites)
        .iter()
        .map(|seed| format!("[[site]]\nurl = '{seed}'\n"))
        .collect();
    let crawler = Crawler::new(&format!("preset = 'catalog'\n{entries}"), delay, &[]);
    let (mut service, began) = (crawler.start(&["serve"]), Instant::now());
    std::thread::sleep(Duration::from_secs(2));
    let mut times = [Vec::new(), Vec::new()];
    while began.elapsed().as_secs() < seconds as u64 {
        let opt_out = format!(
            r#"{{"command": "opt-out", "site": "other{}.example"}}"#,
            times[1].len()
        );
        for (request, times) in [r#"{"command": "status"}"#, &opt_out]
            .into_iter()
            .zip(&mut times)
        {
            let asked = Instant::now();
            let mut stream =
                UnixStream::connect(crawler.path("houseguest.sock")).expect("the service listens");
            writeln!(stream, "{request}").unwrap();
            assert!(
                BufReader::new(stream)
                    .lines()
                    .next()
                    .unwrap()
                    .unwrap()
                    .starts_with(r#"{"ok":true"#)
            );
            times.push(asked.elapsed());
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    let (log, took) = (server.take_log(), began.elapsed());
    let (cpu, peak) = service.stop();
    let early = log
        .shortest_gaps
        .values()
        .filter(|gap| gap.as_secs() < delay as u64)
        .count();
    let permitted = sites as f64 * took.as_secs_f64() / delay as f64;
    println!(
        "{} requests, {:.1} % of permitted; {early} sites got one early",
        log.requests,
        100.0 * log.requests as f64 / permitted
    );
    println!("{cpu:.1} CPU-seconds, {peak} MB at the peak");
    for (name, mut times) in ["status", "opt-out"].into_iter().zip(times) {
        times.sort();
        println!(
            "{name}: median {:.1?}, 99th percentile {:.1?}, of {}",
            times[times.len() / 2],
            times[times.len() * 99 / 100],
            times.len()
        );
    }
}

fn scale(urls: usize, sites: usize) {
    let server = Server::start(|_| pages::made_up());
    let (one, twenty) = (server.seeds("localhost", 1), server.seeds("localhost", 20));
    let measure = |name: &str, crawler: &Crawler| {
        println!(
            "{name:14}{}",
            crawler.crawl(&server, &["--max-pages", "20000"])
        );
        let (first, peak) = crawler.serve_briefly(&server);
        println!(
            "{:14}serve's first request after {first:.0?}, {peak} MB",
            ""
        );
    };
    for (name, known) in [("20,000 URLs", 20_000), ("many URLs", urls)] {
        let crawler = Crawler::new("preset = 'catalog'", 0, &one);
        crawler.know((0..known).map(|number| format!("{}wide/{}", one[0], pages::word(number))));
        measure(name, &crawler);
    }
    for (name, known) in [("20 sites", 0), ("many sites", sites)] {
        let crawler = Crawler::new("preset = 'catalog'", 0, &twenty);
        crawler.know(server.seeds("idle.localhost", known).into_iter());
        crawler.rest_all();
        measure(name, &crawler);
    }
    let crawler = Crawler::new("preset = 'catalog'", 3, &[]);
    crawler.know(server.seeds("localhost", sites).into_iter());
    let run = crawler.run(&server, &["crawl", "--max-time", "30s"]);
    println!("{:14}{run}", "all of them due");
}
