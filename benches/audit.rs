//! Ledger rows audited in a second, and the memory that takes: `cargo bench --bench audit [-- ROWS...]`.
//!
//! Each of 200 sites has its own robots.txt and 500 pages, all read every day. The audit runs in a process of
//! its own, so that the peak of memory is its own.

use houseguest::audit;
use houseguest::conduct::origin::Origin;
use houseguest::conduct::outcome::Outcome;
use houseguest::conduct::page::Purpose;
use houseguest::conduct::{DAY, Time};
use houseguest::policy::{Overrides, Policy, SiteName, digest};
use houseguest::store::Store;
use houseguest::store::ledger::{Request, Turn, first_id_at};
use houseguest::store::visits::{Kept, RobotsTry, Visit};
use std::time::{Duration, Instant};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const SITES: u32 = 200;
const PAGES: u32 = 500;
const FIRST_DAY: Time = Time(1_799_028_000_000_000);

fn main() -> anyhow::Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    if let [flag, database] = &arguments[..]
        && flag == "--audit"
    {
        return measure(database);
    }
    let mut sizes: Vec<u32> = arguments
        .iter()
        .filter_map(|rows| rows.parse().ok())
        .collect();
    if sizes.is_empty() {
        sizes = vec![1_000_000, 4_000_000];
    }
    for rows in sizes {
        let folder = tempfile::tempdir()?;
        let database = folder
            .path()
            .join("ledger.db")
            .to_string_lossy()
            .into_owned();
        write_ledger(&database, rows.div_ceil(SITES * PAGES))?;
        let child = std::process::Command::new(std::env::current_exe()?)
            .args(["--audit", &database])
            .status()?;
        anyhow::ensure!(child.success(), "the audit failed");
    }
    Ok(())
}

fn measure(database: &str) -> anyhow::Result<()> {
    let (mut store, began) = (Store::open(database)?, Instant::now());
    let report = audit::run(&mut store, &audit::Scope::default())?;
    let rate = report.requests as f64 / began.elapsed().as_secs_f64();
    anyhow::ensure!(report.is_clean(), "{report}");
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))
        .unwrap_or("unknown");
    println!(
        "{} rows: {rate:.0} rows a second, peak memory {}",
        report.requests,
        peak.trim()
    );
    Ok(())
}

fn write_ledger(database: &str, days: u32) -> anyhow::Result<()> {
    let names: Vec<_> = (0..SITES)
        .map(|n| SiteName::stored(&format!("shop{n}.example")))
        .collect();
    let entries: String = names
        .iter()
        .map(|name| format!("[[site]]\nurl = '{name}'\n"))
        .collect();
    let text = format!("identity = {{ name = 'Bot', contact = 'bot@example.org' }}\n{entries}");
    let policy = Policy::parse(&text, "bench.toml".as_ref(), &Overrides::default())?;
    let mut store = Store::create(database)?;
    store.write(|store| store.adopt(&policy, FIRST_DAY))?;
    let files: Vec<_> = names.iter().map(robots_txt).collect();
    let mut previous = vec![None; names.len()];
    for day in 0..days {
        let (mut turns, mut visits) = (Vec::new(), Vec::new());
        for (page, site) in
            (0..PAGES).flat_map(|page| (0..names.len()).map(move |site| (page, site)))
        {
            let (name, version) = (&names[site], digest(files[site].as_bytes()));
            let started_at =
                FIRST_DAY + DAY * day + Duration::from_millis(u64::from(page) * 4000 + site as u64);
            let (path, purpose) = match page {
                0 => ("robots.txt".into(), Purpose::Robots),
                _ => (
                    format!("garden/tables/teak-table-{page}?colour=green"),
                    Purpose::Page,
                ),
            };
            if page == 0 {
                visits.push(robots_visit(name, &files[site], started_at));
            }
            let id = first_id_at(started_at);
            let request = Request {
                id,
                site: name.id(),
                previous: previous[site].replace(id),
                url: format!("https://www.{name}/{path}").into(),
                purpose,
                started_at,
                ended_at: Some(started_at + Duration::from_millis(300)),
                status: Some(200),
                outcome: Some(Outcome::Read),
                bytes: 50_000,
                retry_after: None,
                worker: "bench".into(),
                robots: (page > 0).then_some(version),
                policy: policy.version,
                forced: false,
            };
            let (pace, standing) = Default::default();
            turns.push(Turn {
                request,
                withdrawn: false,
                pace,
                standing,
                suspended: false,
            });
        }
        store.write(|store| {
            store.write_turns(&turns)?;
            store.write_visits(&visits.chunks(1).collect::<Vec<_>>(), &policy)
        })?;
    }
    Ok(())
}

/// Forty rules, half of them with wildcards.
fn robots_txt(site: &SiteName) -> String {
    let rules: String = (0..20)
        .map(|n| format!("Disallow: /private-{n}/\nDisallow: /*?sort{n}=\n"))
        .collect();
    format!("# {site}\nUser-agent: *\n{rules}")
}

fn robots_visit(site: &SiteName, body: &str, now: Time) -> Visit {
    let mut origin = Origin::new(&format!("https://www.{site}"));
    origin.read(digest(body.as_bytes()), Default::default(), now);
    let tried = RobotsTry {
        owner: site.clone(),
        origin,
        body: body.into(),
        hop: None,
        is_unfinished: false,
        also_refused: None,
    };
    Visit {
        kept: Kept::Robots(tried.into()),
        ..Visit::new(site.clone(), None, now)
    }
}
