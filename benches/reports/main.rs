//! Times each export, `explain`, the site report and the dashboard on a generated database.
//!
//!     cargo bench --bench reports -- [SITES [PAGES [FILE]]]
//!
//! A FILE that exists is used as it is. A tenth of the pages belong to one site.

mod generate;

use clap::ValueEnum;
use houseguest::export::{Export, Format, Table};
use houseguest::policy::{Overrides, Policy, SiteName};
use houseguest::report;
use houseguest::store::Store;
use houseguest::web::dashboard::{Listing, Subject, overview_page, site_page};
use std::io::Write;
use std::path::Path;
use std::time::Instant;

/// Counts lines, and keeps none.
struct Lines(usize);

impl Write for Lines {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0 += memchr::memchr_iter(b'\n', bytes).count();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// Linux only.
fn peak_memory() -> Option<String> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find(|line| line.starts_with("VmHWM"))?;
    let kilobytes: u64 = line.split_whitespace().nth(1)?.parse().ok()?;
    Some(format!("{} MB", kilobytes / 1000))
}

fn time(name: &str, work: impl FnOnce(&mut Lines) -> anyhow::Result<()>) -> anyhow::Result<()> {
    let (began, mut lines) = (Instant::now(), Lines(0));
    work(&mut lines)?;
    let (millis, peak) = (
        began.elapsed().as_secs_f64() * 1e3,
        peak_memory().unwrap_or_default(),
    );
    println!(
        "{name:34}{millis:>10.1} ms{:>10} lines{peak:>10} at the peak so far",
        lines.0
    );
    Ok(())
}

fn main() -> anyhow::Result<()> {
    let mut arguments = std::env::args().skip(1).filter(|word| word != "--bench");
    let sites = arguments.next().map_or(Ok(100_000), |word| word.parse())?;
    let pages = arguments
        .next()
        .map_or(Ok(1_000_000), |word| word.parse())?;
    let folder = tempfile::tempdir()?;
    let file = arguments
        .next()
        .unwrap_or_else(|| folder.path().join("bench.db").display().to_string());
    if !Path::new(&file).exists() {
        time("generating", |_| generate::database(&file, sites, pages))?;
    }
    let settings = "[identity]\nname = 'Bench'\ncontact = 'bot@example.org'";
    let policy = &Policy::parse(settings, Path::new("bench.toml"), &Overrides::default())?;
    let (store, now) = (&mut Store::open(&file)?, generate::NOW);
    let [large, small]: [SiteName; 2] = [0, 1].map(generate::site_name);

    for (size, site) in [("small", &small), ("large", &large)] {
        time(&format!("explain, {size} site"), |out| {
            let url = generate::url(site, 1).parse()?;
            Ok(write!(
                out,
                "{}",
                report::explain(store, policy, now, url)?
            )?)
        })?;
        time(&format!("dashboard, {size} site"), |out| {
            let subject = Subject {
                name: site.clone(),
                explain: String::new(),
            };
            Ok(write!(
                out,
                "{}",
                site_page(store, policy, now, &subject)?.unwrap_or_default()
            )?)
        })?;
    }
    for (name, search, page) in [
        ("first page", "", 1),
        ("last page", "", usize::MAX),
        ("search", "p123", 1),
    ] {
        time(&format!("dashboard, {name}"), |out| {
            let listing = Listing {
                search: search.into(),
                page,
                standing: None,
            };
            Ok(write!(
                out,
                "{}",
                overview_page(store, policy, now, &listing)?
            )?)
        })?;
    }
    let all = Table::value_variants()
        .iter()
        .map(|table| Export::of(*table));
    let narrowed = all.clone().map(|export| Export {
        site: Some(small.clone()),
        ..export
    });
    let csv = Export {
        format: Format::Csv,
        ..Export::of(Table::Facts)
    };
    for export in all.chain([csv]).chain(narrowed) {
        let site = if export.site.is_some() { " --site" } else { "" };
        let name = format!("export {:?} {:?}{site}", export.table, export.format);
        time(&name.to_lowercase(), |out| {
            Ok(export.write(store, policy, now, out)?)
        })?;
    }
    Ok(())
}
