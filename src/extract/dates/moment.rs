//! A day or a time of day, in the one spelling that facts use.

use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, Offset, TimeDelta, TimeZone};
use chrono_tz::Tz;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    Day(NaiveDate),
    /// A wall-clock time, with its offset when a zone is known.
    Time(NaiveDateTime, Option<FixedOffset>),
}

impl Moment {
    /// Reads back what `Display` wrote.
    pub fn read(text: &str) -> Option<Self> {
        (DateTime::parse_from_rfc3339(text)
            .map(|time| Self::Time(time.naive_local(), Some(*time.offset()))))
        .or_else(|_| text.parse().map(|local| Self::Time(local, None)))
        .or_else(|_| text.parse().map(Self::Day))
        .ok()
    }

    /// The wall-clock time; midnight for a day.
    pub fn local(self) -> NaiveDateTime {
        match self {
            Self::Day(day) => day.into(),
            Self::Time(local, _) => local,
        }
    }

    /// Compares instants when both have a zone, days when either is a day, else wall clocks.
    pub fn is_before(self, other: Self) -> bool {
        match (self, other) {
            (Self::Time(a, Some(a_offset)), Self::Time(b, Some(b_offset))) => {
                a - a_offset < b - b_offset
            }
            (Self::Time(a, _), Self::Time(b, _)) => a < b,
            _ => self.local().date() < other.local().date(),
        }
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Day(day) => write!(f, "{day}"),
            Self::Time(local, offset) => {
                write!(f, "{}", local.format("%Y-%m-%dT%H:%M:%S"))?;
                // RFC 3339 has no room for the seconds of a historical offset.
                let minutes = offset.map(|offset| offset.local_minus_utc() / 60);
                minutes.map_or(Ok(()), |minutes| {
                    let sign = if minutes < 0 { '-' } else { '+' };
                    write!(
                        f,
                        "{sign}{:02}:{:02}",
                        minutes.abs() / 60,
                        minutes.abs() % 60
                    )
                })
            }
        }
    }
}

/// A time that a change of clocks repeats or skips takes the offset from before the change
/// (RFC 5545, 3.3.5).
pub fn offset_at(zone: Tz, local: NaiveDateTime) -> FixedOffset {
    zone.offset_from_local_datetime(&local)
        .earliest()
        .unwrap_or_else(|| zone.offset_from_utc_datetime(&(local - TimeDelta::days(1))))
        .fix()
}
