//! What a pass gave, and for each site that gave little, why and what to do.

use crate::actors::host::{Rest, Tally};
use crate::actors::{PassReport, SiteReport};
use crate::conduct::page::Bar;
use crate::conduct::site::Hold;
use crate::conduct::standing::Cause;
use crate::policy::{Content, Policy, SiteName};
use crate::report::terminal::counted;
use serde::Serialize;
use std::fmt;
use std::time::Duration;

/// A site with no more pages than this gave little.
const FEW_PAGES: u32 = 2;
const SITES_SHOWN: usize = 20;

#[derive(Debug, Default, Serialize)]
pub struct Summary {
    seconds: f64,
    sites: usize,
    requests: u64,
    pages: u64,
    facts: u64,
    refusals: u64,
    errors: u64,
    /// By a limit or a signal, so more may be due.
    was_cut_short: bool,
    notes: Vec<Note>,
    #[serde(skip)]
    pub all_declined: bool,
    #[serde(skip)]
    keeps_text: bool,
}

#[derive(Debug, Serialize)]
struct Note {
    site: SiteName,
    pages: u32,
    why: Vec<String>,
}

impl Summary {
    pub fn new(
        mut report: PassReport,
        seeds: Vec<SiteName>,
        policy: &Policy,
        took: Duration,
    ) -> Self {
        let was_declined = |site| report.get(site).map(|report| is_declined(&report.tally));
        let all_declined = if seeds.is_empty() {
            let mut sites = report.keys().chain(policy.sites.keys());
            !report.is_empty() && sites.all(|site| was_declined(site) == Some(true))
        } else {
            seeds.iter().all(|site| was_declined(site) != Some(false))
        };
        let was_cut_short = report
            .values()
            .any(|report| report.tally.rest == Rest::Interrupted);
        for site in seeds.into_iter().filter(|_| !was_cut_short) {
            let remarks =
                vec!["another process is reading it; `houseguest ctl status` shows which".into()];
            report.entry(site).or_insert_with(|| SiteReport {
                remarks,
                tally: Tally {
                    rest: Rest::Interrupted,
                    ..Tally::default()
                },
            });
        }
        let keeps_text = policy.keep.content != Content::Facts;
        let mut summary = Self {
            seconds: took.as_secs_f64(),
            sites: report.len(),
            was_cut_short,
            all_declined,
            keeps_text,
            ..Self::default()
        };
        for (site, SiteReport { tally, mut remarks }) in report {
            summary.requests += u64::from(tally.requests);
            summary.pages += u64::from(tally.pages);
            summary.facts += u64::from(tally.facts);
            summary.refusals += u64::from(tally.refusals);
            summary.errors += u64::from(tally.errors);
            remarks.extend(reasons(&site, &tally, keeps_text, remarks.is_empty()));
            if !remarks.is_empty() {
                summary.notes.push(Note {
                    site,
                    pages: tally.pages,
                    why: remarks,
                });
            }
        }
        summary
            .notes
            .sort_by(|a, b| (a.pages, &a.site).cmp(&(b.pages, &b.site)));
        summary
    }
}

/// We chose not to ask, as opposed to asking in vain or having nothing due.
fn is_declined(tally: &Tally) -> bool {
    let is_held = matches!(tally.rest, Rest::Held(hold) if hold <= Hold::CrawlDelayTooLong);
    let is_barred = tally.bars().any(|bar| bar != Bar::RobotsUnreadable);
    tally.pages + tally.refusals + tally.errors == 0
        && (is_held || is_barred || tally.is_unpermitted)
}

fn reasons(site: &SiteName, tally: &Tally, keeps_text: bool, is_unexplained: bool) -> Vec<String> {
    let gave_little = tally.pages <= FEW_PAGES;
    let mut reasons: Vec<String> = rest_reason(site, tally).into_iter().collect();
    let is_troubled = gave_little
        || tally.cause.is_some()
            && matches!(tally.rest, Rest::Held(Hold::Suspended | Hold::Closed));
    reasons.extend(
        tally
            .problem
            .as_deref()
            .filter(|_| is_troubled || tally.errors + tally.refusals > tally.pages / 10)
            .map(String::from),
    );
    let bars = tally.bars().filter(|bar| {
        matches!(bar, Bar::Trap | Bar::TooDeep) || gave_little && *bar != Bar::RobotsUnreadable
    });
    reasons.extend(bars.map(|bar| {
        format!(
            "a URL was not asked for: {}; if you miss a page, ask `houseguest explain URL`",
            bar.reason()
        )
    }));
    if !keeps_text && tally.pages > 0 && tally.facts == 0 {
        reasons.push("no page gave a fact that is kept; try a saved page with `houseguest extract`, and add a rule to the site's entry".into());
    }
    if reasons.is_empty()
        && is_unexplained
        && !tally.favours_only
        && gave_little
        && tally.facts == 0
        && tally.rest == Rest::NothingDue
    {
        reasons.push(match tally.until.unless_never() {
            Some(until) if tally.pages == 0 => format!("nothing is due until {until}"),
            None if tally.pages == 0 => "nothing is due; give it a seed, or ask for a page with `ctl fetch`".into(),
            _ => "no other page was due or linked; links made by JavaScript are not seen, but a sitemap can be a seed".into(),
        });
    }
    reasons
}

fn rest_reason(site: &SiteName, tally: &Tally) -> Option<String> {
    let until = tally
        .until
        .unless_never()
        .map_or_else(|| "for good".into(), |until| format!("until {until}"));
    let cause = match tally.cause {
        Some(Cause::Errors) => "it gave too many errors",
        Some(Cause::TooManyRequests) => "it answered 429",
        _ => "it refused us",
    };
    Some(match tally.rest {
        Rest::NothingDue | Rest::Interrupted => return None,
        Rest::RobotsUnreadable if tally.is_unpermitted => return None,
        Rest::RobotsUnreadable => format!("its robots.txt could not be read, so nothing is asked for {until}"),
        Rest::Outage => "it could not be reached, and that may not be its fault; check this machine's network. It is not held against the site".into(),
        Rest::Held(Hold::Suspended) => format!("suspended {until}, because {cause}; wait, or ask its owner"),
        Rest::Held(Hold::Closed) => format!("closed, because {cause}; once its owner agrees, run `houseguest ctl resume {site}`"),
        Rest::Held(Hold::Paused) => format!("paused; `houseguest ctl resume {site}` ends that"),
        Rest::Held(Hold::OptedOut) => "its owner has opted out, so it is not read".into(),
        Rest::Held(Hold::NotListed) => "it is removed, which only `houseguest ctl add URL` ends, or marked `not_read` in the policy".into(),
        Rest::Held(Hold::CapReached) => format!("politeness.daily_cap is reached {until}; the next crawl goes on from here"),
        Rest::Held(Hold::Delay) => format!("its Crawl-delay, its errors or `ctl slow` keep it waiting {until}; crawl again then"),
        Rest::Held(Hold::Window) => format!("the window closed {until}; --now reads outside it"),
        Rest::Held(hold) => format!("{}, so it waits {until}", hold.reason()),
    })
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (pages, facts, sites) = (
            counted(self.pages, "page"),
            counted(self.facts, "fact"),
            counted(self.sites as u64, "site"),
        );
        writeln!(
            out,
            "Read {pages} from {sites} in {:.1} s, and saw {facts}.",
            self.seconds
        )?;
        writeln!(
            out,
            "{}, {} refused, {} failed.",
            counted(self.requests, "request"),
            self.refusals,
            self.errors
        )?;
        if self.was_cut_short {
            writeln!(out, "It ended early; the next crawl goes on from here.")?;
        }
        for Note { site, pages, why } in self.notes.iter().take(SITES_SHOWN) {
            writeln!(out, "\n{site}, {}:", counted((*pages).into(), "page"))?;
            why.iter()
                .try_for_each(|reason| writeln!(out, "  - {reason}"))?;
        }
        if let Some(more @ 1..) = self.notes.len().checked_sub(SITES_SHOWN) {
            writeln!(
                out,
                "\nAnd {more} more; --json lists them all, and `houseguest ctl sites` shows how each stands."
            )?;
        }
        match (self.facts, self.pages) {
            (1.., _) => writeln!(out, "\nSee them with `houseguest export facts`."),
            (_, 1..) if self.keeps_text => {
                writeln!(out, "\nSee them with `houseguest export pages`.")
            }
            _ => Ok(()),
        }
    }
}
