//! `crawl`.

use super::run::{self, Signals};
use super::summary::Summary;
use super::{Context, Done, Usage, seeds};
use crate::actors::{Options, Service, Work, clock};
use crate::conduct::day;
use crate::control::Socket;
use crate::policy::{Overrides, Policy, Span, parse_range, parse_web_url};
use ipnet::IpNet;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::time::Instant;
use url::Url;

#[derive(Default, clap::Args)]
pub struct Crawl {
    /// Seeds. With any, only their sites are read
    #[arg(value_name = "URL", value_parser = seed)]
    urls: Vec<Url>,
    /// A file of seeds, one on each line; - is standard input
    #[arg(long, value_name = "FILE")]
    seeds: Option<PathBuf>,
    /// Read although the window is closed. The ledger marks these requests
    #[arg(long)]
    now: bool,
    /// End after asking for this many pages
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_pages: Option<u32>,
    /// End after this long, as in 10m
    #[arg(long, value_name = "DURATION")]
    max_time: Option<Span>,
    /// With no policy file: an e-mail address or a URL at which site owners can reach you
    #[arg(long, value_parser = contact)]
    contact: Option<String>,
    /// With no policy file: the least time between requests to a site [default: 3s]
    #[arg(long, value_name = "DURATION")]
    delay: Option<Span>,
    /// A private range that may be reached, as in 127.0.0.0/8
    #[arg(long, value_name = "CIDR", value_parser = parse_range, value_delimiter = ',')]
    allow_network: Vec<IpNet>,
}

/// A file's name would pass for a bare domain, and be looked up.
fn seed(text: &str) -> Result<Url, String> {
    if Path::new(text).is_file() {
        return Err(format!(
            "that is a file; for a list of seeds, pass --seeds {text}"
        ));
    }
    parse_web_url(text)
}

pub(super) fn contact(text: &str) -> Result<String, &'static str> {
    let can_be_reached = text.contains(['@', '.']) || text.contains("://");
    can_be_reached
        .then(|| text.into())
        .ok_or("site owners must be able to reach you; give an e-mail address or a URL")
}

impl Crawl {
    pub fn run(mut self, mut context: Context) -> Done {
        if context.has_file() && (self.contact.is_some() || self.delay.is_some()) {
            let file = context.path().display();
            return Err(Usage(format!("--contact and --delay are for a crawl with no policy file; set them in {file}, whose promises are public")).into());
        }
        context.overrides = Overrides {
            contact: self.contact.take(),
            delay: self.delay,
            allow: self.allow_network.clone(),
            database: None,
        };
        let policy = context.policy()?;
        if let Some(path) = &self.seeds {
            self.urls.extend(seeds::read(path)?);
        }
        let is_new = !policy.database.contains("://") && !Path::new(&policy.database).exists();
        if self.urls.is_empty() && policy.sites.is_empty() && is_new {
            return Err(Usage(
                "there is nothing to crawl; give a URL, or add a [[site]] to the policy".into(),
            )
            .into());
        }
        let opens_at = day::opens_at(&policy.schedule, clock::wall());
        if let Some(window) = policy
            .schedule
            .window
            .filter(|_| !self.now && opens_at > clock::wall())
        {
            anyhow::bail!(
                "the window ({window}, {}) is closed until {opens_at}; pass --now to read outside it",
                policy.schedule.timezone
            );
        }
        let summary = actix_rt::System::new().block_on(self.pass(policy))?;
        context.answer(&summary, &summary)?;
        Ok(!summary.all_declined)
    }

    pub async fn pass(self, policy: Policy) -> anyhow::Result<Summary> {
        let (began, signals, path) = (Instant::now(), Signals::catch()?, policy.socket());
        let socket = Socket::bind(&path).ok();
        let seeds = self.urls.iter().map(crate::policy::SiteName::of).collect();
        let work = Work::Pass {
            seeds: self.urls,
            max_pages: self.max_pages,
            forced: self.now,
        };
        let options = Options {
            work,
            worker: "main".into(),
            address: path.display().to_string(),
            replaces_policy: false,
        };
        let running = Service::start(policy, options)?;
        let service = running.service.clone();
        if let Some(Span(limit)) = self.max_time {
            let service = service.clone();
            actix_rt::spawn(async move {
                tokio::time::sleep(limit).await;
                service.drain();
            });
        }
        let mut show = |service: &Service| show_progress(service, began);
        let is_watched = std::io::stderr().is_terminal();
        let report =
            run::to_the_end(running, socket, signals, is_watched.then_some(&mut show)).await;
        if is_watched {
            eprint!("\r\x1b[K");
        }
        Ok(Summary::new(
            report?,
            seeds,
            &service.policy(),
            began.elapsed(),
        ))
    }
}

/// The cursor goes back to the line's start, so that a log line overwrites it.
fn show_progress(service: &Service, began: Instant) {
    let status = service.status();
    let count = |words: &[&str]| {
        words
            .iter()
            .filter_map(|word| status.outcomes.get(word))
            .sum::<u64>()
    };
    eprint!(
        "\x1b[K{}s  {} sites  {} requests  {} facts  {} refused  {} failed\r",
        began.elapsed().as_secs(),
        status.sites_active,
        status.requests,
        status.facts,
        count(&["refused", "challenge", "still-busy"]),
        count(&["error", "unreachable", "outage", "lost"]),
    );
}
