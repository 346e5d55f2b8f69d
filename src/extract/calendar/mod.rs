//! Events from iCalendar files. `docs/calendars.md` gives the behaviour and the limits.

mod entry;
mod lines;
mod properties;
mod recurrence;
mod series;
mod stamp;
#[cfg(test)]
mod tests;
mod zones;

use super::fact::Fact;
use super::{Document, Wanted};
use calcard::icalendar::{
    ICalendar, ICalendarComponentType, ICalendarMethod, ICalendarProperty, ICalendarValue,
};
use chrono::Days;
use entry::Entry;
use recurrence::Expander;
use series::Collector;
use std::collections::BTreeSet;
use url::Url;
use zones::{Zone, Zones};

/// How long after the window an event may end, and still get a VTIMEZONE's right offset.
const ZONE_MARGIN: Days = Days::new(2 * 366);

/// The occurrences that touch the days from `wanted.since` to `wanted.until`, and what could not
/// be read, in words for the operator.
pub fn events(document: Document, wanted: Wanted) -> (Vec<Fact>, Option<String>) {
    let text = lines::prepare(document.body, document.content_type);
    let mut parser = calcard::Parser::new(&text);
    let mut collector = Collector {
        since: wanted.since,
        until: wanted.until,
        expander: &Expander::new(),
        events: Vec::new(),
        problems: BTreeSet::new(),
    };
    let mut found = false;
    loop {
        match parser.entry() {
            calcard::Entry::ICalendar(calendar) => {
                found = true;
                read(&calendar, document.url, wanted, &mut collector);
            }
            calcard::Entry::Eof => break,
            _ => {}
        }
    }
    if !found {
        collector.problems.insert("the file holds no calendar");
    }
    let problem = Vec::from_iter(collector.problems).join("; ");
    let facts = collector.events.into_iter().map(Fact::Event).collect();
    (facts, (!problem.is_empty()).then_some(problem))
}

fn read(calendar: &ICalendar, url: &Url, wanted: Wanted, collector: &mut Collector) {
    let Some(root) = calendar.components.first() else {
        return;
    };
    let horizon = wanted
        .until
        .checked_add_days(ZONE_MARGIN)
        .unwrap_or(wanted.until);
    let mut zones = Zones::new(calendar, collector.expander, horizon.into());
    let local = properties::extension(root, "X-WR-TIMEZONE")
        .and_then(zones::named)
        .or(wanted.hints.timezone.map(Zone::Named))
        .unwrap_or(Zone::Floating);
    let cancels = properties::value(root, &ICalendarProperty::Method)
        == Some(&ICalendarValue::Method(ICalendarMethod::Cancel));
    let mut entries = Vec::new();
    for component in &calendar.components {
        if component.component_type != ICalendarComponentType::VEvent {
            continue;
        }
        let Some(mut entry) = Entry::read(component, &mut zones, &local, url) else {
            collector.problems.insert("an event has no readable start");
            continue;
        };
        if cancels {
            entry.details.status = Some("cancelled".into());
        }
        entries.push(entry);
    }
    entries.sort_by(|a, b| a.details.uid.cmp(&b.details.uid));
    for series in entries.chunk_by(|a, b| a.details.uid.is_some() && a.details.uid == b.details.uid)
    {
        collector.add_series(series);
    }
}
