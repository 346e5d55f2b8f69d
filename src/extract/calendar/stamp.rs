//! A calendar's date or time with its zone, and the length of an event.

use super::zones::Zone;
use crate::extract::dates::moment::Moment;
use calcard::common::PartialDateTime;
use calcard::icalendar::ICalendarDuration;
use chrono::{Datelike, NaiveDate, NaiveDateTime, TimeDelta};
use std::fmt;

#[derive(Clone)]
pub struct Stamp {
    pub local: NaiveDateTime,
    /// None for a whole day.
    pub zone: Option<Zone>,
}

/// An occurrence's place in its series, by which EXDATE and RECURRENCE-ID name it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    Day(NaiveDate),
    Instant(NaiveDateTime),
}

/// Days on the wall clock, then exact time (RFC 5545, 3.3.6).
#[derive(Clone, Copy)]
pub struct Length {
    days: TimeDelta,
    exact: TimeDelta,
}

impl Stamp {
    /// `zone` is for a time that carries no offset of its own.
    pub fn new(written: &PartialDateTime, zone: Zone) -> Option<Self> {
        let time = written.to_date_time()?;
        let zone = written
            .has_time()
            .then(|| time.offset.map_or(zone, Zone::Fixed));
        Some(Self {
            local: time.date_time,
            zone,
        })
    }

    /// Another wall-clock time in the same zone.
    pub fn at(&self, local: NaiveDateTime) -> Self {
        Self {
            local,
            zone: self.zone.clone(),
        }
    }

    /// UTC, or the wall clock when no zone is known.
    pub fn instant(&self) -> NaiveDateTime {
        match self.moment() {
            Moment::Time(local, Some(offset)) => local - offset,
            moment => moment.local(),
        }
    }

    pub fn moment(&self) -> Moment {
        match &self.zone {
            None => Moment::Day(self.local.date()),
            Some(zone) => Moment::Time(self.local, zone.offset_at_local(self.local)),
        }
    }

    /// What the clocks of `other`'s zone show at this time.
    pub fn local_in(&self, other: &Self) -> NaiveDateTime {
        let (Moment::Time(_, Some(_)), Some(zone)) = (self.moment(), &other.zone) else {
            return self.local;
        };
        let utc = self.instant();
        zone.offset_at_utc(utc)
            .map_or(self.local, |offset| utc + offset)
    }

    pub fn slot_in(&self, series: &Self) -> Slot {
        match (&self.zone, &series.zone) {
            (Some(_), Some(_)) => Slot::Instant(self.instant()),
            _ => Slot::Day(self.local.date()),
        }
    }

    /// When an event that starts here ends. All-day events end on their last day, not after it.
    pub fn end(&self, length: Length) -> Option<Moment> {
        let later = self.at(self.local + length.days);
        let utc = later.instant() + length.exact;
        let end = match &self.zone {
            None => Moment::Day((utc - TimeDelta::seconds(1)).date()),
            Some(zone) => {
                let offset = zone.offset_at_utc(utc);
                Moment::Time(offset.map_or(utc, |offset| utc + offset), offset)
            }
        };
        (self.moment().is_before(end) && end.local().year() <= 9999).then_some(end)
    }
}

impl Length {
    /// Anything longer is a mistake, and would take date arithmetic out of range.
    const MAX: TimeDelta = TimeDelta::days(36_525);

    pub fn between(start: &Stamp, end: &Stamp) -> Option<Self> {
        let exact = match (start.moment(), end.moment()) {
            (Moment::Time(_, Some(_)), Moment::Time(_, Some(_))) => end.instant() - start.instant(),
            _ => end.local - start.local,
        };
        Self::checked(TimeDelta::zero(), exact)
    }

    pub fn of(duration: &ICalendarDuration) -> Option<Self> {
        let days = TimeDelta::days(i64::from(duration.weeks) * 7 + i64::from(duration.days));
        Self::checked(days, duration.to_time_delta()? - days)
    }

    fn checked(days: TimeDelta, exact: TimeDelta) -> Option<Self> {
        let length = Self { days, exact };
        (TimeDelta::zero()..Self::MAX)
            .contains(&length.total())
            .then_some(length)
    }

    pub fn total(self) -> TimeDelta {
        self.days + self.exact
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Day(day) => day.format("%Y%m%d").fmt(f),
            Self::Instant(time) => time.format("%Y%m%dT%H%M%S").fmt(f),
        }
    }
}
