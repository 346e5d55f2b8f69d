//! Site reports as a table for a terminal.

use super::SiteReport;
use super::terminal::{delay, line, relative};
use crate::conduct::Time;
use std::io::{self, Write};

const HEADS: [&str; 9] = [
    "SITE",
    "STANDING",
    "DELAY",
    "TODAY",
    "KNOWN",
    "DUE",
    "WITH FACTS",
    "OLDEST FACT",
    "FULL PASS",
];
/// The columns before this one hold words, and are set to the left.
const FIRST_NUMBER: usize = 2;

/// Under a site that is held back, a line says why and until when.
pub fn print_sites(sites: &[SiteReport], now: Time, out: &mut impl Write) -> io::Result<()> {
    if sites.is_empty() {
        return writeln!(out, "No sites.");
    }
    let rows: Vec<_> = sites.iter().map(|site| cells(site, now)).collect();
    let widths: [usize; 9] = std::array::from_fn(|at| {
        let lengths = rows.iter().map(|row| row[at].len());
        lengths.fold(HEADS[at].len(), usize::max)
    });
    let set = |row: &[String; 9]| {
        let padded = row
            .iter()
            .zip(widths)
            .enumerate()
            .map(|(at, (cell, width))| {
                if at < FIRST_NUMBER {
                    format!("{cell:width$}")
                } else {
                    format!("{cell:>width$}")
                }
            });
        line(&padded.collect::<Vec<_>>().join("  "))
    };
    writeln!(out, "{}", set(&HEADS.map(String::from)))?;
    for (site, row) in sites.iter().zip(&rows) {
        writeln!(out, "{}", set(row))?;
        if let Some(why) = &site.why {
            let until = site
                .until
                .map(|until| format!("; until {until} ({})", relative(until, now)));
            writeln!(out, "  {}{}", line(why), until.unwrap_or_default())?;
        }
        if let Some(since) = site.yield_dropped_at {
            writeln!(
                out,
                "  its pages stopped giving facts {}; check its rules",
                relative(since, now)
            )?;
        }
    }
    Ok(())
}

fn cells(site: &SiteReport, now: Time) -> [String; 9] {
    [
        site.site.to_string(),
        site.standing.word().into(),
        delay(site.delay_seconds),
        format!("{}/{}", site.requests_today, site.daily_cap),
        site.pages_known.to_string(),
        site.pages_due.to_string(),
        site.pages_with_facts.to_string(),
        site.facts_oldest_at
            .map_or("-".into(), |time| relative(time, now)),
        match site.days_for_pass {
            None | Some(0) => "-".into(),
            Some(1) => "1 day".into(),
            Some(days) => format!("{days} days"),
        },
    ]
}
