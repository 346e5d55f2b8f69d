//! What is kept, as JSON lines, CSV or iCalendar. `docs/data.md` explains each field.

pub mod ics;
pub mod rows;
mod sink;
#[cfg(test)]
mod tests;

pub use sink::write_json_line;

use crate::conduct::Time;
use crate::policy::{Policy, SiteName};
use crate::report::{self, SiteReport};
use crate::store::reports::Wanted;
use crate::store::{Error, Result, Store};
use chrono::{DateTime, NaiveDate};
use rows::{Change, Decision, Evidence, Fact, Page, Price, Request, Total};
use sink::Sink;
use std::io::{BufWriter, ErrorKind, Write};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Table {
    /// Live pages, with their text
    Pages,
    /// Products, vehicles and events
    Facts,
    /// Each change of a price or of availability
    Prices,
    /// New, changed and gone facts and pages
    Changes,
    /// The latest change's cursor: take it before a full export
    Cursor,
    /// The ledger
    Requests,
    /// Requests that have left the ledger, by site and day
    Totals,
    /// Each version of robots.txt and of a site's terms
    Evidence,
    /// Each site's standing, pace and pages
    Sites,
    /// What people decided about sites
    Decisions,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// One JSON object on each line
    #[default]
    #[value(alias = "json")]
    Jsonl,
    Csv,
    /// iCalendar, for the events among the facts
    Ics,
}

#[derive(Clone, Debug, clap::Args)]
pub struct Export {
    /// What to write out; products, vehicles and events are `facts`
    #[arg(ignore_case = true)]
    pub table: Table,
    /// How to write it
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub format: Format,
    /// Only this site
    #[arg(long)]
    pub site: Option<SiteName>,
    /// Only rows from this time on: a date (UTC), or a time as in 2027-03-01T08:00:00Z
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    pub since: Option<Time>,
    /// For `changes`: only those after this cursor
    #[arg(long, value_name = "CURSOR", value_parser = clap::value_parser!(i64).range(0..))]
    pub after: Option<i64>,
}

pub fn parse_time(text: &str) -> std::result::Result<Time, String> {
    let text = text.trim();
    let midnight = |day: NaiveDate| day.and_time(Default::default()).and_utc().into();
    DateTime::parse_from_rfc3339(text)
        .map(Time::from)
        .or_else(|_| text.parse().map(midnight))
        .map_err(|_| "write a date as in 2027-03-01, or a time as in 2027-03-01T08:00:00Z".into())
}

impl Export {
    /// All of a table, as JSON lines.
    pub fn of(table: Table) -> Self {
        Self {
            table,
            format: Format::Jsonl,
            site: None,
            since: None,
            after: None,
        }
    }

    /// Says which options do not go together.
    pub fn check(&self) -> std::result::Result<(), &'static str> {
        if self.format == Format::Ics && self.table != Table::Facts {
            Err("--format ics is only for `export facts`, which holds the events")
        } else if self.after.is_some() && self.table != Table::Changes {
            Err("--after is only for `export changes`; --since narrows the others")
        } else {
            Ok(())
        }
    }

    /// Writes from one unchanging view of the database. A reader that has had enough ends it quietly.
    pub fn write(
        &self,
        store: &mut Store,
        policy: &Policy,
        now: Time,
        out: impl Write,
    ) -> Result<()> {
        let wanted = Wanted {
            site: self.site.as_ref(),
            since: self.since.unwrap_or_default(),
            keep: &policy.keep,
            now,
        };
        let mut out = BufWriter::with_capacity(1 << 16, out);
        store.sort_on_disk()?;
        let written = store.snapshot(|store| {
            // A decision may concern a domain that is no site.
            if let Some(site) = wanted.site.filter(|_| self.table != Table::Decisions) {
                report::require_known(store, policy, site)?;
            }
            match self.format {
                Format::Ics => write_calendar(store, &wanted, &mut out)?,
                _ => self.write_rows(store, policy, &wanted, &mut out)?,
            }
            Ok(out.flush()?)
        });
        match written {
            Err(Error::Io(error)) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            other => other,
        }
    }

    fn write_rows(
        &self,
        store: &mut Store,
        policy: &Policy,
        wanted: &Wanted,
        out: impl Write,
    ) -> Result<()> {
        let kept = &policy.keep.facts;
        let after = match self.table {
            Table::Changes => self.start_of_changes(store, wanted)?,
            _ => 0,
        };
        let mut sink = match self.format {
            Format::Csv => Sink::csv(self.columns(policy), out)?,
            _ => Sink::Json(out),
        };
        match self.table {
            Table::Pages => store.each_page(wanted, |row| sink.row(&Page::new(row)?)),
            Table::Facts => store.each_fact(wanted, |row| {
                Fact::new(row, kept)?.map_or(Ok(()), |fact| sink.row(&fact))
            }),
            Table::Prices => store.each_price(wanted, |row| sink.row(&Price::from(row))),
            Table::Changes => {
                store.each_change(wanted, after, |row| sink.row(&Change::new(row, kept)?))
            }
            Table::Cursor => {
                let cursor = store.cursors(wanted.keep, wanted.now)?.latest;
                sink.row(&serde_json::json!({ "cursor": cursor }))
            }
            Table::Requests => store.each_request(wanted, |row| sink.row(&Request::from(row))),
            Table::Totals => store.each_total(wanted, |row| sink.row(&Total::from(row))),
            Table::Evidence => store.each_evidence(wanted, |row| sink.row(&Evidence::from(row))),
            Table::Decisions => store.each_decision(wanted, |row| sink.row(&Decision::from(row))),
            Table::Sites => report::sites(store, policy, wanted.now, wanted.site, |site| {
                if site.last_request_at < self.since {
                    return Ok(());
                }
                sink.row(&site)
            }),
        }?;
        sink.finish()
    }

    fn columns(&self, policy: &Policy) -> Vec<&'static str> {
        match self.table {
            Table::Pages => Page::COLUMNS.into(),
            Table::Facts => Fact::columns(&policy.keep.facts),
            Table::Prices => Price::COLUMNS.into(),
            Table::Changes => Change::COLUMNS.into(),
            Table::Cursor => vec!["cursor"],
            Table::Requests => Request::COLUMNS.into(),
            Table::Totals => Total::COLUMNS.into(),
            Table::Evidence => Evidence::COLUMNS.into(),
            Table::Sites => SiteReport::COLUMNS.into(),
            Table::Decisions => Decision::COLUMNS.into(),
        }
    }

    fn start_of_changes(&self, store: &mut Store, wanted: &Wanted) -> Result<i64> {
        let cursors = store.cursors(wanted.keep, wanted.now)?;
        let after = self.after.unwrap_or(cursors.oldest);
        let fault = if after < cursors.oldest {
            let kept = wanted.keep.at_most(wanted.keep.changes);
            format!("has expired: changes are kept for {kept}, and some after it are older")
        } else if after > cursors.latest {
            let latest = cursors.latest;
            format!("is past the latest change, {latest}: the database is another, or was restored")
        } else {
            return Ok(after);
        };
        Err(Error::Declined(format!(
            "cursor {after} {fault}. To start afresh, note `export cursor`, replace your copy with \
             `export pages` and `export facts`, and go on with `export changes --after` that cursor"
        )))
    }
}

fn write_calendar(store: &mut Store, wanted: &Wanted, out: &mut impl Write) -> Result<()> {
    ics::begin(out)?;
    store.each_fact(wanted, |row| {
        let fact = Fact::new(row, &wanted.keep.facts)?;
        let Some(fact) = fact.filter(|fact| fact.kind == "event") else {
            return Ok(());
        };
        let event = serde_json::from_value(fact.fields.into_iter().collect())
            .map_err(std::io::Error::from)?;
        let id = format!("{}@{}", fact.id, fact.site);
        Ok(ics::event(
            out,
            &id,
            &fact.url,
            fact.checked_at.utc(),
            &event,
        )?)
    })?;
    Ok(ics::end(out)?)
}
