//! The report as plain text, fit to be sent to a site's owner.

use super::attribution::{Attribution, Verdict};
use super::report::{Day, Gap, Refusal, Report};
use crate::policy::Span;
use std::fmt::{Display, Formatter, Result};

impl Display for Report {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match &self.scope.site {
            Some(site) => write!(out, "Audit of {site}: ")?,
            None => write!(out, "Audit of all sites: ")?,
        }
        match self.first_request.zip(self.last_request) {
            None => writeln!(out, "the ledger has no request in this period.")?,
            Some((first, last)) => {
                writeln!(
                    out,
                    "{}, from {first} to {last}\n",
                    counted(self.requests, "request")
                )?;
                self.write_promises(out)?;
                self.write_evidence(out)?;
                match self.broken().count() {
                    0 => writeln!(out, "\nEvery promise was kept.")?,
                    broken => writeln!(out, "\n{} broken.", counted(broken as u64, "promise"))?,
                }
            }
        }
        self.log.iter().try_for_each(|log| write!(out, "\n{log}"))
    }
}

impl Report {
    fn write_promises(&self, out: &mut Formatter) -> Result {
        for finding in &self.promises {
            let (verdict, count) = match (finding.checked, finding.broken) {
                (0, _) => ("-", "did not arise".into()),
                (checked, 0) => ("kept", format!("{checked} checked")),
                (checked, broken) => ("BROKEN", format!("{broken} of {checked}")),
            };
            writeln!(out, "  {verdict:6}  {:42}{count}", finding.words)?;
            for breach in &finding.breaches {
                writeln!(
                    out,
                    "            {} {}: {}",
                    breach.at, breach.url, breach.why
                )?;
            }
            write_rest(
                out,
                "            ",
                finding.broken - finding.breaches.len() as u64,
            )?;
        }
        Ok(())
    }

    fn write_evidence(&self, out: &mut Formatter) -> Result {
        writeln!(out)?;
        if let Some(Gap {
            site,
            at,
            gap,
            required,
        }) = &self.shortest_gap
        {
            let (gap, required) = (gap.as_secs_f64(), Span(*required));
            writeln!(
                out,
                "Shortest gap: {gap:.3}s, where {required} was due ({site}, {at})"
            )?;
        }
        if let Some(Day {
            site,
            ends,
            requests,
            cap,
        }) = &self.busiest_day
        {
            writeln!(
                out,
                "Busiest day: {requests} of {cap} allowed ({site}, the day to {ends})"
            )?;
        }
        if let Some(age) = self.oldest_robots {
            let age = humantime::format_duration(Span::seconds(age.as_secs()).0);
            writeln!(out, "Oldest robots.txt relied on: {age}")?;
        }
        writeln!(out, "Refusals: {}", self.refusal_count)?;
        self.refusals
            .iter()
            .try_for_each(|refusal| writeln!(out, "  {refusal}"))?;
        write_rest(out, "  ", self.refusal_count - self.refusals.len() as u64)?;
        let exceptions = &self.exceptions;
        for (count, what) in [
            (
                exceptions.forced,
                "sent outside the window, on an operator's order",
            ),
            (
                exceptions.licensed_api,
                "to a licensed API, held to its rate and quota",
            ),
            (
                exceptions.own_sites,
                "to the operator's own sites, under their own settings",
            ),
            (
                exceptions.hidden_urls,
                "whose URL is not kept (a user's search or a takedown), checked for timing only",
            ),
            (
                exceptions.unfinished,
                "with no recorded end: in flight now, or when the crawler was killed",
            ),
        ] {
            if count > 0 {
                writeln!(out, "Note: {} {what}", counted(count, "request"))?;
            }
        }
        Ok(())
    }
}

impl Display for Refusal {
    fn fmt(&self, out: &mut Formatter) -> Result {
        write!(out, "{} {} gave ", self.at, self.url)?;
        match self.status.filter(|_| !self.challenge) {
            Some(status) => write!(out, "{status}")?,
            None => write!(out, "a challenge page")?,
        }
        if self.closed {
            write!(out, "; that closed the site")?;
        } else if let Some(until) = self.suspended_until {
            write!(out, "; that suspended the site until {until}")?;
        }
        match (self.next_request, self.asked_again) {
            (None, _) => write!(out, "; no request followed"),
            (Some(next), None) => write!(out, "; the next request was at {next}"),
            (Some(_), Some(again)) => write!(out, "; it was asked for again at {again}"),
        }
    }
}

impl Display for Attribution {
    fn fmt(&self, out: &mut Formatter) -> Result {
        writeln!(
            out,
            "The access log: {}",
            counted(self.lines.len() as u64 + self.others, "request")
        )?;
        for (count, what) in [
            (self.ours, "ours: each is in the ledger"),
            (
                self.impostors,
                "an impostor's: our name, but not in the ledger",
            ),
            (self.too_old, "older than the ledger, so we cannot tell"),
            (self.others, "from other visitors"),
        ] {
            writeln!(out, "  {count:6}  {what}")?;
        }
        if let Some(first) = self.first_unread_line {
            writeln!(
                out,
                "  {:6}  lines that are not log entries, the first being line {first}",
                self.unread_lines
            )?;
        }
        for (verdict, title) in [
            (Verdict::Impostor, "Not ours"),
            (Verdict::TooOld, "Too old to tell"),
            (Verdict::Ours, "Ours"),
        ] {
            let mut lines = self
                .lines
                .iter()
                .filter(|line| line.verdict == verdict)
                .peekable();
            if lines.peek().is_some() {
                writeln!(out, "\n{title}:")?;
            }
            for line in lines {
                // The log is a stranger's text, and must not steer a terminal.
                let [address, method, target] =
                    [&line.address, &line.method, &line.target].map(|text| text.escape_debug());
                write!(
                    out,
                    "  line {}: {} {address} {method} {target}",
                    line.line, line.at
                )?;
                if line.published_address == Some(false) {
                    write!(out, " (not one of our addresses)")?;
                }
                if let Some(at) = line.nearest_request {
                    write!(out, " (our nearest request for it was at {at})")?;
                }
                writeln!(out)?;
            }
        }
        Ok(())
    }
}

fn write_rest(out: &mut Formatter, indent: &str, unlisted: u64) -> Result {
    match unlisted {
        0 => Ok(()),
        _ => writeln!(
            out,
            "{indent}and {unlisted} more; narrow the audit to list them"
        ),
    }
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
