//! Events as iCalendar (RFC 5545), written one at a time.

use crate::extract::dates::moment::Moment;
use crate::extract::fact::Event;
use chrono::{DateTime, Days, Utc};
use std::io::{self, Write};
use url::Url;

const MAX_LINE_BYTES: usize = 75;

pub fn begin(out: &mut impl Write) -> io::Result<()> {
    line(out, "BEGIN", "VCALENDAR")?;
    line(out, "VERSION", "2.0")?;
    line(
        out,
        "PRODID",
        concat!("-//Houseguest//", env!("CARGO_PKG_VERSION"), "//EN"),
    )
}

/// `id` must be unique in the file. An event without a start cannot be written, and is left out.
pub fn event(
    out: &mut impl Write,
    id: &str,
    url: &str,
    checked_at: DateTime<Utc>,
    event: &Event,
) -> io::Result<()> {
    let Some(start) = event.starts_at.as_deref().and_then(Moment::read) else {
        return Ok(());
    };
    line(out, "BEGIN", "VEVENT")?;
    line(out, "UID", &escape(id))?;
    line(
        out,
        "DTSTAMP",
        &checked_at.format("%Y%m%dT%H%M%SZ").to_string(),
    )?;
    time(out, "DTSTART", start)?;
    let last = event.ends_at.as_deref().and_then(Moment::read);
    if let Some(end) = last.and_then(|last| exclusive_end(start, last)) {
        time(out, "DTEND", end)?;
    }
    let description = description(event);
    for (name, text) in [
        ("SUMMARY", &event.title),
        ("LOCATION", &event.venue),
        ("DESCRIPTION", &description),
    ] {
        if let Some(text) = text {
            line(out, name, &escape(text))?;
        }
    }
    if let Ok(url) = Url::parse(event.url.as_deref().unwrap_or(url)) {
        line(out, "URL", url.as_str())?;
    }
    let status = match event.status.as_deref() {
        Some("cancelled") => "CANCELLED",
        Some("postponed" | "tentative") => "TENTATIVE",
        _ => "CONFIRMED",
    };
    line(out, "STATUS", status)?;
    line(out, "END", "VEVENT")
}

pub fn end(out: &mut impl Write) -> io::Result<()> {
    line(out, "END", "VCALENDAR")
}

/// DTEND is the first moment after the event, and of the same kind as DTSTART.
fn exclusive_end(start: Moment, last: Moment) -> Option<Moment> {
    let day_after = last.local().date().checked_add_days(Days::new(1))?;
    let end = match (start, last) {
        (Moment::Day(_), _) => Moment::Day(day_after),
        (Moment::Time(_, offset), Moment::Day(_)) => Moment::Time(day_after.into(), offset),
        (Moment::Time(_, offset), Moment::Time(local, own)) => {
            Moment::Time(local, offset.and(own.or(offset)))
        }
    };
    start.is_before(end).then_some(end)
}

/// A time with an offset is written in UTC, and one without stays floating.
fn time(out: &mut impl Write, name: &str, moment: Moment) -> io::Result<()> {
    let (parameter, value) = match moment {
        Moment::Day(day) => (";VALUE=DATE", day.format("%Y%m%d")),
        Moment::Time(local, None) => ("", local.format("%Y%m%dT%H%M%S")),
        Moment::Time(local, Some(offset)) => ("", (local - offset).format("%Y%m%dT%H%M%SZ")),
    };
    line(out, &format!("{name}{parameter}"), &value.to_string())
}

/// What iCalendar has no property for: the prices and where to book.
fn description(event: &Event) -> Option<String> {
    let mut prices: Vec<_> = [&event.price_min, &event.price_max]
        .into_iter()
        .flatten()
        .map(String::as_str)
        .collect();
    prices.dedup();
    let currency = event.currency.as_deref().unwrap_or_default();
    let price = (!prices.is_empty()).then(|| {
        format!("{} {currency}", prices.join("–"))
            .trim_end()
            .to_owned()
    });
    let lines: Vec<_> = price.into_iter().chain(event.ticket_url.clone()).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}

fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\\' | ';' | ',' => escaped.extend(['\\', c]),
            '\n' | '\u{2028}' | '\u{2029}' => escaped.push_str("\\n"),
            '\t' => escaped.push(' '),
            _ if c.is_control() => {}
            _ => escaped.push(c),
        }
    }
    escaped
}

/// Folds between characters.
fn line(out: &mut impl Write, name: &str, value: &str) -> io::Result<()> {
    write!(out, "{name}:")?;
    let (mut room, mut rest) = (MAX_LINE_BYTES - name.len() - 1, value);
    while rest.len() > room {
        let (head, tail) = rest.split_at(rest.floor_char_boundary(room));
        write!(out, "{head}\r\n ")?;
        (room, rest) = (MAX_LINE_BYTES - 1, tail);
    }
    write!(out, "{rest}\r\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(fact: &Event) -> String {
        let mut out = Vec::new();
        begin(&mut out).unwrap();
        event(
            &mut out,
            "e1",
            "https://hall.example/e",
            DateTime::UNIX_EPOCH,
            fact,
        )
        .unwrap();
        end(&mut out).unwrap();
        String::from_utf8(out).unwrap()
    }

    fn between(start: &str, end: &str) -> Event {
        Event {
            starts_at: Some(start.into()),
            ends_at: Some(end.into()),
            ..Event::default()
        }
    }

    #[test]
    fn the_end_is_exclusive_and_of_the_starts_kind() {
        for (start, end, wanted) in [
            (
                "2027-06-03",
                "2027-06-05",
                "DTSTART;VALUE=DATE:20270603 DTEND;VALUE=DATE:20270606",
            ),
            (
                "2027-06-03T20:00:00+02:00",
                "2027-06-05",
                "DTSTART:20270603T180000Z DTEND:20270605T220000Z",
            ),
            (
                "2027-06-03T20:00:00",
                "2027-06-03T22:00:00",
                "DTSTART:20270603T200000 DTEND:20270603T220000",
            ),
            (
                "2027-06-03T20:00:00",
                "2027-06-03T20:00:00",
                "DTSTART:20270603T200000 URL",
            ),
        ] {
            let text = written(&between(start, end)).replace("\r\n", " ");
            assert!(text.contains(wanted), "{text}");
        }
        assert!(!written(&Event::default()).contains("VEVENT"));
    }

    #[test]
    fn text_stays_text_and_lines_are_folded() {
        let title = format!("a;b,c\\d\r\nEND:VEVENT {}", "é".repeat(100));
        let text = written(&Event {
            title: Some(title.clone()),
            price_min: Some("10".into()),
            price_max: Some("25.5".into()),
            currency: Some("EUR".into()),
            status: Some("cancelled".into()),
            ..between("2027-06-03", "2027-06-03")
        });
        assert!(text.lines().all(|line| line.len() <= MAX_LINE_BYTES));
        assert!(text.contains("DESCRIPTION:10–25.5 EUR\r\n") && text.contains("STATUS:CANCELLED"));
        let calendar = calcard::icalendar::ICalendar::parse(&text).unwrap();
        let summary =
            calendar.components[1].property(&calcard::icalendar::ICalendarProperty::Summary);
        assert_eq!(
            summary.unwrap().values[0].as_text(),
            Some(title.replace('\r', "").as_str())
        );
    }
}
