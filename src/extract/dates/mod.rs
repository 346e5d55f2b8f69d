//! Dates, times and ranges as sites write them: ISO 8601 in its loose spellings, Unix time, and
//! English, French or Italian prose.

mod days;
mod grammar;
pub mod moment;
#[cfg(test)]
mod tests;
mod tokens;
mod words;

use crate::policy::rules::Hints;
use chrono::{DateTime, NaiveDate, NaiveDateTime, Offset, TimeDelta};
use moment::Moment;
use tokens::Clock;

/// Longer text is prose that happens to hold a date, and is refused.
const MAX_BYTES: usize = 1000;

/// RFC 3339 with seconds, or a bare date. There is no offset when no zone is known.
#[derive(Clone, Debug, PartialEq)]
pub struct When {
    pub starts_at: String,
    /// As a bare date, the event's last day.
    pub ends_at: Option<String>,
}

/// Reads the first date or range in `text`. A missing year is inferred from `today`.
pub fn parse(text: &str, hints: &Hints, today: NaiveDate) -> Option<When> {
    let text = text.trim();
    if text.len() > MAX_BYTES {
        return None;
    }
    let (start, end) = match unix_time(text, hints) {
        Some(start) => (start, None),
        None => written(text, hints, today)?,
    };
    Some(When {
        starts_at: start.to_string(),
        ends_at: end
            .filter(|end| !end.is_before(start))
            .map(|end| end.to_string()),
    })
}

/// Seconds or milliseconds, as JSON replies give them.
fn unix_time(text: &str, hints: &Hints) -> Option<Moment> {
    let seconds = match (text.len(), text.parse::<u64>().ok()?) {
        (10, seconds) => seconds,
        (13, milliseconds) => milliseconds / 1000,
        _ => return None,
    };
    let time = DateTime::from_timestamp(seconds as i64, 0)?;
    let time = time.with_timezone(&hints.timezone.unwrap_or(chrono_tz::UTC));
    Some(Moment::Time(time.naive_local(), Some(time.offset().fix())))
}

fn written(text: &str, hints: &Hints, today: NaiveDate) -> Option<(Moment, Option<Moment>)> {
    let phrase = grammar::phrase(&tokens::tokens(text), hints, today)?;
    let (first, last) = days::settle(phrase.first, phrase.last.unwrap_or(phrase.first), today)?;
    let last_day = phrase.last.map(|_| Moment::Day(last));
    let Some(mut from) = phrase.from else {
        return Some((Moment::Day(first), last_day));
    };
    let zoned = |local, offset: Option<_>| {
        let site_offset = || hints.timezone.map(|zone| moment::offset_at(zone, local));
        Moment::Time(local, offset.or_else(site_offset))
    };
    let Some(to) = phrase.to else {
        return Some((zoned(on(first, from)?, from.offset), last_day));
    };
    // `7-9pm` starts after noon, `11-1pm` before.
    if from.pm.is_none() && (1..=12).contains(&from.hour) {
        from.pm = to.pm.map(|pm| pm == (from.hour % 12 <= to.hour % 12));
    }
    let (start, mut end) = (on(first, from)?, on(last, to)?);
    if phrase.last.is_none() && end < start {
        end += TimeDelta::days(1);
    }
    Some((
        zoned(start, from.offset.or(to.offset)),
        Some(zoned(end, to.offset.or(from.offset))),
    ))
}

fn on(day: NaiveDate, clock: Clock) -> Option<NaiveDateTime> {
    let hour = match clock.pm {
        Some(pm) if clock.hour <= 12 => clock.hour % 12 + 12 * u32::from(pm),
        _ => clock.hour,
    };
    let day = if hour == 24 { day.succ_opt()? } else { day };
    day.and_hms_opt(
        if hour == 24 { 0 } else { hour },
        clock.minute,
        clock.second,
    )
}
