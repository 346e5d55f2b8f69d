//! Turns the entries that share a UID into occurrences.

use super::entry::Entry;
use super::properties;
use super::recurrence::{self, Expander};
use super::stamp::{Length, Slot, Stamp};
use super::zones::Zone;
use crate::extract::dates::moment::Moment;
use crate::extract::fact::Event;
use calcard::icalendar::{
    ICalendarProperty as Property, ICalendarRecurrenceRule as Rule, ICalendarValue as Value,
};
use chrono::{Days, NaiveDate, NaiveDateTime, TimeDelta};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

const MAX_EVENTS: usize = 50_000;
const TOO_MANY: &str = "the calendar has more than 50,000 events";

/// Gathers the occurrences that touch a window of days.
pub struct Collector<'a> {
    pub since: NaiveDate,
    pub until: NaiveDate,
    pub expander: &'a Expander,
    pub events: Vec<Event>,
    pub problems: BTreeSet<&'static str>,
}

/// A RANGE=THISANDFUTURE entry: from `from` on, occurrences take its details and move `by` so much.
struct Shift<'a> {
    from: NaiveDateTime,
    by: TimeDelta,
    entry: &'a Entry<'a>,
}

impl Collector<'_> {
    pub fn add_series(&mut self, entries: &[Entry]) {
        let masters = current_masters(entries);
        let Some(anchor) = masters
            .first()
            .copied()
            .or(entries.first())
            .map(|entry| &entry.start)
        else {
            return;
        };
        let overrides = current_overrides(entries, anchor);
        let shifts = shifts(&overrides, anchor);
        let reach = shifts
            .iter()
            .map(|shift| shift.by.abs() + total(shift.entry.length))
            .max();
        let excluded: BTreeSet<_> = (masters.iter().flat_map(|master| &master.excluded))
            .map(|stamp| stamp.slot_in(anchor))
            .collect();
        let mut seen = BTreeSet::new();
        for master in &masters {
            let is_one_of_many = master.recurs() || masters.len() > 1;
            for (start, length) in self.starts(master, reach.unwrap_or_default()) {
                let slot = start.slot_in(anchor);
                // Some writers name a timed occurrence by its day alone.
                let is_taken = [slot, Slot::Day(start.local.date())]
                    .iter()
                    .any(|slot| excluded.contains(slot) || overrides.contains_key(slot));
                if is_taken || !seen.insert((slot, &master.details.title)) {
                    continue;
                }
                let slot = is_one_of_many.then_some(slot);
                let local = start.local_in(anchor);
                match shifts[..shifts.partition_point(|shift| shift.from <= local)].last() {
                    Some(Shift { by, entry, .. }) => {
                        self.add(entry, &anchor.at(local + *by), entry.length, slot)
                    }
                    None => self.add(master, &start, length, slot),
                }
            }
        }
        for (slot, entry) in overrides {
            let slot = match slot {
                Slot::Day(day) => anchor.at(day.and_time(anchor.local.time())).slot_in(anchor),
                instant => instant,
            };
            if !excluded.contains(&slot) {
                self.add(entry, &entry.start, entry.length, Some(slot));
            }
        }
    }

    /// Every start that could put an occurrence in the window, were it moved by up to `reach`.
    fn starts(&mut self, master: &Entry, reach: TimeDelta) -> Vec<(Stamp, Option<Length>)> {
        let from = NaiveDateTime::from(self.since) - reach - total(master.length) - Days::new(1);
        let span = from..=NaiveDateTime::from(self.until) + reach + Days::new(1);
        let mut times = self.times(master, &Property::Rrule, &span);
        // Deleting a series "from here on" at its first occurrence leaves an UNTIL before the start.
        let is_deleted = matches!(
            properties::value(master.component, &Property::Rrule),
            Some(Value::RecurrenceRule(rule)) if last_start(rule, &master.start) < master.start.local
        );
        if !is_deleted {
            times.insert(master.start.local);
        }
        let ruled_out = self.times(master, &Property::Exrule, &span);
        let added = master
            .added
            .iter()
            .map(|(start, length)| (start.clone(), length.or(master.length)));
        added
            .chain(
                times
                    .difference(&ruled_out)
                    .map(|&time| (master.start.at(time), master.length)),
            )
            .collect()
    }

    fn times(
        &mut self,
        master: &Entry,
        rules: &Property,
        span: &RangeInclusive<NaiveDateTime>,
    ) -> BTreeSet<NaiveDateTime> {
        let mut times = BTreeSet::new();
        for value in master
            .component
            .properties(rules)
            .flat_map(|entry| &entry.values)
        {
            let expanded = match value {
                Value::RecurrenceRule(rule) => {
                    let end = last_start(rule, &master.start).min(*span.end());
                    self.expander
                        .expand(rule, master.start.local, *span.start()..=end)
                }
                Value::Text(text) if text.trim().is_empty() => continue,
                _ => Err(recurrence::INVALID),
            };
            match expanded {
                Ok(expanded) => times.extend(expanded),
                Err(problem) => self.problems.extend([problem]),
            }
        }
        times
    }

    fn add(&mut self, entry: &Entry, start: &Stamp, length: Option<Length>, slot: Option<Slot>) {
        let end = length.and_then(|length| start.end(length));
        let last_day = match end {
            Some(Moment::Day(day)) => day,
            Some(Moment::Time(end, _)) => (end - TimeDelta::seconds(1)).date(),
            None => start.local.date(),
        };
        if last_day < self.since || start.local.date() > self.until {
            return;
        }
        if self.events.len() == MAX_EVENTS {
            self.problems.insert(TOO_MANY);
            return;
        }
        let mut event = entry.details.clone();
        if let (Some(uid), Some(slot)) = (&mut event.uid, slot) {
            *uid = format!("{uid}/{slot}");
        }
        if let Some(Zone::Unknown(name)) = &start.zone {
            event.unknown_zone = Some(name.to_string());
        }
        event.starts_at = Some(start.moment().to_string());
        event.ends_at = end.map(|end| end.to_string());
        self.events.push(event);
    }
}

/// The latest revision. Several remain when a feed gives one UID to different events.
fn current_masters<'a>(entries: &'a [Entry<'a>]) -> Vec<&'a Entry<'a>> {
    let masters = || entries.iter().filter(|entry| entry.replaces.is_none());
    let latest = masters().map(|entry| entry.sequence).max();
    masters()
        .filter(|entry| Some(entry.sequence) == latest)
        .collect()
}

fn current_overrides<'a>(
    entries: &'a [Entry<'a>],
    anchor: &Stamp,
) -> BTreeMap<Slot, &'a Entry<'a>> {
    let mut overrides = BTreeMap::new();
    for entry in entries {
        if let Some(original) = &entry.replaces {
            let kept = overrides.entry(original.slot_in(anchor)).or_insert(entry);
            if entry.sequence >= kept.sequence {
                *kept = entry;
            }
        }
    }
    overrides
}

fn shifts<'a>(overrides: &BTreeMap<Slot, &'a Entry<'a>>, anchor: &Stamp) -> Vec<Shift<'a>> {
    let shift = |&entry: &&'a Entry<'a>| {
        let from = entry
            .replaces
            .as_ref()
            .filter(|_| entry.and_future)?
            .local_in(anchor);
        Some(Shift {
            from,
            by: entry.start.local_in(anchor) - from,
            entry,
        })
    };
    overrides.values().filter_map(shift).collect()
}

/// UNTIL on the series' wall clock. A bare date includes all of its day.
fn last_start(rule: &Rule, series: &Stamp) -> NaiveDateTime {
    match rule
        .until
        .as_ref()
        .and_then(|until| Stamp::new(until, Zone::Floating))
    {
        Some(Stamp { local, zone: None }) => local + TimeDelta::seconds(86_399),
        Some(until) => until.local_in(series),
        None => NaiveDateTime::MAX,
    }
}

fn total(length: Option<Length>) -> TimeDelta {
    length.map_or(TimeDelta::zero(), Length::total)
}
