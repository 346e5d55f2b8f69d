//! One VEVENT, with its times resolved.

use super::properties::{text, value};
use super::stamp::{Length, Stamp};
use super::zones::{Zone, Zones};
use crate::extract::fact::{Event, Source};
use calcard::icalendar::{
    ICalendarComponent as Component, ICalendarEntry, ICalendarParameterName,
    ICalendarPeriod as Period, ICalendarProperty as Property, ICalendarStatus as Status,
    ICalendarValue as Value,
};
use url::Url;

pub struct Entry<'a> {
    pub component: &'a Component,
    /// All but the times.
    pub details: Event,
    pub sequence: i64,
    pub start: Stamp,
    pub length: Option<Length>,
    /// The original start of the occurrence that this entry replaces.
    pub replaces: Option<Stamp>,
    /// Whether it changes the later occurrences too.
    pub and_future: bool,
    pub added: Vec<(Stamp, Option<Length>)>,
    pub excluded: Vec<Stamp>,
}

impl<'a> Entry<'a> {
    /// `local` is the zone of a start that names none. None if there is no readable start.
    pub fn read(
        component: &'a Component,
        zones: &mut Zones<'a>,
        local: &Zone,
        base: &Url,
    ) -> Option<Self> {
        let mut all = |name: &'a Property, zone: &Zone| -> Vec<_> {
            component
                .properties(name)
                .flat_map(|entry| stamps(entry, zones, zone))
                .collect()
        };
        let first = |stamps: Vec<(Stamp, _)>| stamps.into_iter().next().map(|(stamp, _)| stamp);
        let start = first(all(&Property::Dtstart, local))
            .or_else(|| first(all(&Property::RecurrenceId, local)))?;
        let zone = start.zone.as_ref().unwrap_or(local);
        let length = match (
            first(all(&Property::Dtend, zone)),
            value(component, &Property::Duration),
        ) {
            (Some(end), _) => Length::between(&start, &end),
            (None, Some(Value::Duration(duration))) => Length::of(duration),
            _ => None,
        };
        Some(Self {
            component,
            details: details(component, base),
            sequence: value(component, &Property::Sequence)
                .and_then(Value::as_integer)
                .unwrap_or(0),
            length,
            replaces: first(all(&Property::RecurrenceId, zone)),
            and_future: component
                .property(&Property::RecurrenceId)
                .is_some_and(|id| id.has_parameter(&ICalendarParameterName::Range)),
            added: all(&Property::Rdate, zone),
            excluded: all(&Property::Exdate, zone)
                .into_iter()
                .map(|(stamp, _)| stamp)
                .collect(),
            start,
        })
    }

    pub fn recurs(&self) -> bool {
        !self.added.is_empty() || self.component.has_property(&Property::Rrule)
    }
}

/// The dates, times and periods on one line.
fn stamps<'a>(
    entry: &'a ICalendarEntry,
    zones: &mut Zones<'a>,
    local: &Zone,
) -> Vec<(Stamp, Option<Length>)> {
    let id = entry.tz_id().filter(|id| !id.trim().is_empty());
    let zone = id.map_or_else(|| local.clone(), |id| zones.get(id));
    let stamp = |written| Stamp::new(written, zone.clone());
    let read = |value: &'a Value| match value {
        Value::PartialDateTime(time) => Some((stamp(time)?, None)),
        Value::Period(Period::Duration { start, duration }) => {
            Some((stamp(start)?, Length::of(duration)))
        }
        Value::Period(Period::Range { start, end }) => {
            let start = stamp(start)?;
            let length = Length::between(&start, &stamp(end)?);
            Some((start, length))
        }
        _ => None,
    };
    entry.values.iter().filter_map(read).collect()
}

fn details(component: &Component, base: &Url) -> Event {
    let url = text(component, &Property::Url).and_then(|url| base.join(&url).ok());
    let status = match component.status() {
        Some(Status::Cancelled) => "cancelled",
        Some(Status::Tentative) => "tentative",
        _ => "scheduled",
    };
    Event {
        url: url
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .map(String::from),
        uid: text(component, &Property::Uid),
        title: text(component, &Property::Summary),
        venue: text(component, &Property::Location),
        status: Some(status.into()),
        source: Source::Icalendar,
        ..Event::default()
    }
}
