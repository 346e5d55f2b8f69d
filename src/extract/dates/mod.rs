//! Dates, times and ranges as sites write them.

use crate::policy::rules::Hints;
use chrono::{DateTime, NaiveDate, SecondsFormat};

/// RFC 3339 with seconds, or a bare date. There is no offset when no zone is known.
#[derive(Clone, Debug, PartialEq)]
pub struct When {
    pub starts_at: String,
    pub ends_at: Option<String>,
}

/// Reads the first date or range in `text`.
pub fn parse(text: &str, _hints: &Hints, _today: NaiveDate) -> Option<When> {
    let start = DateTime::parse_from_rfc3339(text.trim()).ok()?;
    Some(When {
        starts_at: start.to_rfc3339_opts(SecondsFormat::Secs, false),
        ends_at: None,
    })
}
