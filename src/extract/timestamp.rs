//! Dates written for machines: W3C Datetime, RFC 822 and RFC 850. Without a zone they are UTC.

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, Utc};

pub fn parse(text: &str) -> Option<DateTime<Utc>> {
    let text = text.trim();
    if text.as_bytes().get(4) == Some(&b'-') {
        w3c(text)
    } else {
        mail(text)
    }
}

fn w3c(text: &str) -> Option<DateTime<Utc>> {
    if let Ok(time) = DateTime::parse_from_rfc3339(text) {
        return Some(time.to_utc());
    }
    let (day, rest) = NaiveDate::parse_and_remainder(text, "%Y-%m-%d").ok()?;
    let clock = rest.trim_start_matches(['T', 't', ' ']);
    let (time, zone) = NaiveTime::parse_and_remainder(clock, "%H:%M:%S%.f")
        .or_else(|_| NaiveTime::parse_and_remainder(clock, "%H:%M"))
        .unwrap_or((NaiveTime::MIN, clock));
    let local = NaiveDateTime::new(day, time);
    match zone.trim() {
        "" | "UTC" | "GMT" => Some(local.and_utc()),
        zone => Some(
            DateTime::parse_from_str(&format!("{local}{zone}"), "%F %T%.f%#z")
                .ok()?
                .to_utc(),
        ),
    }
}

fn mail(text: &str) -> Option<DateTime<Utc>> {
    // The weekday adds nothing, and is often wrong or spelt out.
    let text = text.trim_start_matches(|c: char| !c.is_ascii_digit());
    let text = match text.split_once(' ') {
        Some((day, rest)) => format!("{} {}", day.replace('-', " "), rest.replace("UTC", "GMT")),
        None => text.replace('-', " "),
    };
    let completed = |ending| DateTime::parse_from_rfc2822(&format!("{text}{ending}")).ok();
    ["", " GMT", " 00:00 GMT"]
        .into_iter()
        .find_map(completed)
        .map(|time| time.to_utc())
}
