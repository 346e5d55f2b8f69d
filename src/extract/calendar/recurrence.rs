//! Expands one recurrence rule in wall-clock time, within a budget of work.
//!
//! calcard's own expansion pairs overrides by SEQUENCE, compares UNTIL without its zone and drops
//! times that a change of clocks touches, so it is given nothing but a start and a rule.

use calcard::common::{PartialDateTime, timezone::Tz};
use calcard::icalendar::{
    ICalendar, ICalendarComponent, ICalendarComponentType, ICalendarEntry,
    ICalendarFrequency as Frequency, ICalendarProperty as Property,
    ICalendarRecurrenceRule as Rule, ICalendarValue as Value,
};
use chrono::{Datelike, NaiveDateTime, TimeDelta, Timelike};
use std::cell::Cell;
use std::ops::RangeInclusive;

/// The work allowed for one file, in days searched.
const BUDGET: i64 = 30_000_000;
/// What producing one time costs, in the same unit.
const COST_OF_A_TIME: i64 = 10;
/// calcard searches up to the year 10,000 for a time that never comes.
const COST_OF_A_DRY_RULE: i64 = 3_000_000;
const MAX_TIMES: usize = 16_384;
const MAX_TIMES_A_DAY: usize = 288;
const MAX_VALUES: usize = 100;

pub const INVALID: &str = "a recurrence rule is not valid";
const TOO_DENSE: &str = "a recurrence rule is too dense to expand";
const TOO_COSTLY: &str = "the recurrence rules take too long to expand";

pub struct Expander {
    budget: Cell<i64>,
}

impl Expander {
    pub fn new() -> Self {
        Self {
            budget: Cell::new(BUDGET),
        }
    }

    /// The times of `rule` within `span`, in order. COUNT is applied; UNTIL, which needs a zone,
    /// is left to the caller.
    pub fn expand(
        &self,
        rule: &Rule,
        start: NaiveDateTime,
        span: RangeInclusive<NaiveDateTime>,
    ) -> Result<Vec<NaiveDateTime>, &'static str> {
        if span.is_empty() || start > *span.end() {
            return Ok(Vec::new());
        }
        check(rule)?;
        let start = skip_ahead(rule, start, *span.start());
        let endless = endless_event(rule, start);
        let count = rule.count.map_or(usize::MAX, |count| count as usize);
        // calcard stops at a number of times, not at a date: ask for more until the span is passed.
        let mut limit = count.min(4);
        loop {
            let mut times = self.first_times(&endless, start, limit)?;
            if limit == count || times.len() < limit || times.last() > Some(span.end()) {
                times.retain(|time| span.contains(time));
                return Ok(times);
            }
            if limit >= MAX_TIMES {
                return Err(TOO_DENSE);
            }
            limit = count.min(limit * 4);
        }
    }

    fn first_times(
        &self,
        event: &ICalendar,
        start: NaiveDateTime,
        limit: usize,
    ) -> Result<Vec<NaiveDateTime>, &'static str> {
        if self.budget.get() <= 0 {
            return Err(TOO_COSTLY);
        }
        let expanded = event.expand_dates(Tz::Floating, limit);
        if !expanded.errors.is_empty() {
            return Err(INVALID);
        }
        let times: Vec<_> = expanded
            .events
            .iter()
            .map(|event| event.start.naive_local())
            .collect();
        let searched = match times.last() {
            Some(&last) if times.len() == limit => (last - start).num_days(),
            _ => COST_OF_A_DRY_RULE,
        };
        self.budget
            .update(|left| left - searched - COST_OF_A_TIME * times.len() as i64);
        Ok(times)
    }
}

/// Refuses the rules on which a single step of calcard's could take seconds or gigabytes.
fn check(rule: &Rule) -> Result<(), &'static str> {
    let of_time = [rule.byhour.len(), rule.byminute.len(), rule.bysecond.len()];
    let of_day = [
        rule.byday.len(),
        rule.bymonthday.len(),
        rule.byyearday.len(),
        rule.byweekno.len(),
        rule.bymonth.len(),
        rule.bysetpos.len(),
    ];
    let dense = of_time.iter().chain(&of_day).sum::<usize>() > MAX_VALUES
        || of_time.iter().map(|&n| n.max(1)).product::<usize>() > MAX_TIMES_A_DAY
        || rule.freq > Frequency::Daily && !rule.bysetpos.is_empty()
        || rule.freq > Frequency::Hourly && rule.byminute.len() + rule.bysecond.len() > 0;
    if dense { Err(TOO_DENSE) } else { Ok(()) }
}

/// Moves an old start forward by whole periods, to a full period before `from`.
fn skip_ahead(rule: &Rule, start: NaiveDateTime, from: NaiveDateTime) -> NaiveDateTime {
    let unit = match rule.freq {
        _ if rule.count.is_some() => return start,
        Frequency::Yearly | Frequency::Monthly => return start,
        Frequency::Weekly => 7 * 86_400,
        Frequency::Daily => 86_400,
        Frequency::Hourly => 3600,
        Frequency::Minutely => 60,
        Frequency::Secondly => 1,
    };
    let period = unit * i64::from(rule.interval.unwrap_or(1).max(1));
    let periods = ((from - start).num_seconds() / period - 1).max(0);
    start + TimeDelta::seconds(periods * period)
}

fn endless_event(rule: &Rule, start: NaiveDateTime) -> ICalendar {
    let start = PartialDateTime {
        year: Some(start.year() as u16),
        month: Some(start.month() as u8),
        day: Some(start.day() as u8),
        hour: Some(start.hour() as u8),
        minute: Some(start.minute() as u8),
        second: Some(start.second() as u8),
        ..PartialDateTime::default()
    };
    let rule = Rule {
        until: None,
        count: None,
        ..rule.clone()
    };
    let entry = |name, value| ICalendarEntry {
        name,
        params: Vec::new(),
        values: vec![value],
    };
    ICalendar {
        components: vec![ICalendarComponent {
            component_type: ICalendarComponentType::VEvent,
            entries: vec![
                entry(Property::Dtstart, Value::PartialDateTime(Box::new(start))),
                entry(Property::Rrule, Value::RecurrenceRule(Box::new(rule))),
            ],
            component_ids: Vec::new(),
        }],
    }
}
