//! What a TZID means: an IANA or Windows name, else the file's own VTIMEZONE.

use super::properties::{self, date_time, value};
use super::recurrence::Expander;
use crate::extract::dates::moment;
use calcard::icalendar::{
    ICalendar, ICalendarComponent as Component, ICalendarProperty as Property,
    ICalendarValue as Value,
};
use chrono::{FixedOffset, NaiveDateTime, Offset, TimeZone};
use chrono_tz::Tz;
use std::collections::HashMap;
use std::rc::Rc;

#[derive(Clone)]
pub enum Zone {
    /// Local to a place that nobody named.
    Floating,
    Unknown(Rc<str>),
    Fixed(FixedOffset),
    Named(Tz),
    /// Never empty, and in order.
    Defined(Rc<[Change]>),
}

pub struct Change {
    utc: NaiveDateTime,
    from: FixedOffset,
    to: FixedOffset,
}

impl Zone {
    pub fn offset_at_local(&self, local: NaiveDateTime) -> Option<FixedOffset> {
        match self {
            Self::Named(zone) => Some(moment::offset_at(*zone, local)),
            // A repeated or skipped time is still before the change.
            Self::Defined(changes) => {
                offset_after(changes, |c| (c.utc + c.from).max(c.utc + c.to) <= local)
            }
            _ => self.offset_at_utc(local),
        }
    }

    pub fn offset_at_utc(&self, utc: NaiveDateTime) -> Option<FixedOffset> {
        match self {
            Self::Floating | Self::Unknown(_) => None,
            Self::Fixed(offset) => Some(*offset),
            Self::Named(zone) => Some(zone.offset_from_utc_datetime(&utc).fix()),
            Self::Defined(changes) => offset_after(changes, |change| change.utc <= utc),
        }
    }
}

fn offset_after(changes: &[Change], is_past: impl Fn(&Change) -> bool) -> Option<FixedOffset> {
    let past = &changes[..changes.partition_point(is_past)];
    past.last()
        .map(|change| change.to)
        .or(changes.first().map(|change| change.from))
}

/// The zones of one calendar, each resolved when it is first used.
pub struct Zones<'a> {
    calendar: &'a ICalendar,
    definitions: HashMap<String, &'a Component>,
    resolved: HashMap<String, Zone>,
    expander: &'a Expander,
    /// Changes of clocks are worked out up to here.
    horizon: NaiveDateTime,
}

impl<'a> Zones<'a> {
    pub fn new(calendar: &'a ICalendar, expander: &'a Expander, horizon: NaiveDateTime) -> Self {
        let definitions = calendar
            .timezones()
            .filter_map(|zone| {
                Some((
                    properties::text(zone, &Property::Tzid)?.to_lowercase(),
                    zone,
                ))
            })
            .collect();
        Self {
            calendar,
            definitions,
            resolved: HashMap::new(),
            expander,
            horizon,
        }
    }

    pub fn get(&mut self, id: &str) -> Zone {
        let name = properties::one_line(id).unwrap_or_default();
        let key = name.to_lowercase();
        if let Some(zone) = self.resolved.get(&key) {
            return zone.clone();
        }
        // Outlook numbers its copies of a zone: `Romance Standard Time 1`.
        let unnumbered = name
            .rsplit_once(' ')
            .filter(|(_, number)| number.parse::<u8>().is_ok());
        let zone = named(&name)
            .or_else(|| self.defined(self.definitions.get(&key)?))
            .or_else(|| named(unnumbered?.0))
            .unwrap_or_else(|| Zone::Unknown(name.as_str().into()));
        self.resolved.insert(key, zone.clone());
        zone
    }

    fn defined(&self, definition: &Component) -> Option<Zone> {
        let mut changes = Vec::new();
        for &id in &definition.component_ids {
            changes.extend(self.changes(self.calendar.component_by_id(id)?)?);
        }
        changes.sort_by_key(|change| change.utc);
        (!changes.is_empty()).then(|| Zone::Defined(changes.into()))
    }

    /// The changes that one STANDARD or DAYLIGHT block describes.
    fn changes(&self, block: &Component) -> Option<Vec<Change>> {
        let to = offset(block, &Property::Tzoffsetto)?;
        let from = offset(block, &Property::Tzoffsetfrom).unwrap_or(to);
        let start = date_time(value(block, &Property::Dtstart)?)?.date_time;
        let listed = block
            .properties(&Property::Rdate)
            .flat_map(|entry| &entry.values);
        let mut times: Vec<_> = listed
            .filter_map(date_time)
            .map(|time| time.date_time)
            .collect();
        times.push(start);
        if let Some(Value::RecurrenceRule(rule)) = value(block, &Property::Rrule) {
            let until = rule.until.as_ref().and_then(|until| until.to_date_time());
            // Writers differ on whether this UNTIL is local or UTC; a day's grace suits both.
            let end = until.map_or(self.horizon, |until| {
                self.horizon.min(until.date_time + chrono::Days::new(1))
            });
            times.extend(self.expander.expand(rule, start, start..=end).ok()?);
        }
        Some(
            times
                .into_iter()
                .map(|local| Change {
                    utc: local - from,
                    from,
                    to,
                })
                .collect(),
        )
    }
}

/// calcard knows IANA and Windows names. From any other label that starts like `(UTC+05:30)` it
/// guesses whole hours without summer time, which is not taken.
pub fn named(name: &str) -> Option<Zone> {
    use calcard::common::timezone::Tz as Known;
    let zone = match name.parse() {
        Ok(Known::Tz(zone)) => zone,
        _ => iana_suffix(name)?,
    };
    let is_guess = name.starts_with('(') && zone.name().starts_with("Etc/GMT");
    (!is_guess).then_some(Zone::Named(zone))
}

/// Also the IANA name that ends a registry's path, as in `/example.org/Europe/Paris`.
fn iana_suffix(name: &str) -> Option<Tz> {
    let suffixes = name
        .rmatch_indices('/')
        .take(3)
        .map(|(at, _)| &name[at + 1..])
        .filter(|_| name.starts_with('/'));
    [name]
        .into_iter()
        .chain(suffixes)
        .find_map(|name| Tz::from_str_insensitive(name).ok())
}

fn offset(block: &Component, name: &Property) -> Option<FixedOffset> {
    let offset = value(block, name)?.as_partial_date_time()?;
    let minutes = i32::from(offset.tz_hour?) * 60 + i32::from(offset.tz_minute.unwrap_or(0));
    FixedOffset::east_opt(if offset.tz_minus {
        -60 * minutes
    } else {
        60 * minutes
    })
}
