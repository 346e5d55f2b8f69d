//! Days and the window, on the policy's wall clock.

use super::{Case, GRACE, Promise, Report};
use crate::conduct::{DAY, MINUTE, Time};
use crate::policy::Schedule;
use chrono::{NaiveDateTime, NaiveTime, Timelike};
use std::time::Duration;

/// The wall clock, set back so that it shows midnight when a day starts: when the window opens, if there is one.
fn day_clock(schedule: &Schedule, time: Time) -> NaiveDateTime {
    let opens = schedule
        .window
        .map_or(NaiveTime::MIN, |window| window.opens);
    time.utc().with_timezone(&schedule.timezone).naive_local() - (opens - NaiveTime::MIN)
}

pub fn next_day(schedule: &Schedule, time: Time) -> Time {
    let today = day_clock(schedule, time);
    let elapsed = Duration::new(today.num_seconds_from_midnight().into(), today.nanosecond());
    let usual = time + DAY - elapsed;
    let is_tomorrow = |then: &Time| day_clock(schedule, *then).date() > today.date();
    if is_tomorrow(&usual) && !is_tomorrow(&(usual - MINUTE)) {
        return usual;
    }
    // The clocks change today, by two hours at most.
    let around = (0..=240).map(|minutes| usual - MINUTE * 120 + MINUTE * minutes);
    around
        .filter(|then| *then > time)
        .find(is_tomorrow)
        .unwrap_or(usual)
}

pub fn judge_window(case: &Case, report: &mut Report) {
    let schedule = &case.terms.schedule;
    let Some(window) = schedule.window.filter(|_| !case.row.forced) else {
        return;
    };
    let length = window.closes - (window.opens - NaiveTime::MIN);
    let is_open = |time| day_clock(schedule, time).time() < length;
    let kept = is_open(case.left) || is_open(case.row.started_at - GRACE);
    report.check(Promise::Window, case, kept, || {
        format!("it was outside {window} ({})", schedule.timezone)
    });
}
