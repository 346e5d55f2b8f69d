//! Days and the window, in the policy's time zone.

use super::Time;
use crate::policy::Schedule;
use chrono::{NaiveDateTime, NaiveTime, TimeDelta, TimeZone};

/// When the day that holds `now` ends: at the next midnight, or when the window next opens.
pub fn day_end(schedule: &Schedule, now: Time) -> Time {
    let start = schedule
        .window
        .map_or(NaiveTime::MIN, |window| window.opens);
    next(schedule, now, start, |[first, _]| [first, first])
}

pub fn is_open(schedule: &Schedule, now: Time) -> bool {
    schedule.window.is_none_or(|window| {
        let time = now.utc().with_timezone(&schedule.timezone).time();
        if window.opens < window.closes {
            window.opens <= time && time < window.closes
        } else {
            window.opens <= time || time < window.closes
        }
    })
}

/// `now` if the window is open, or else when it next opens.
pub fn opens_at(schedule: &Schedule, now: Time) -> Time {
    match schedule.window {
        Some(window) if !is_open(schedule, now) => next(schedule, now, window.opens, |both| both),
        _ => now,
    }
}

/// When today's reading must end.
pub fn closes_at(schedule: &Schedule, now: Time) -> Time {
    match schedule.window {
        Some(window) => next(schedule, now, window.closes, |both| both),
        None => day_end(schedule, now),
    }
}

/// The first moment after `now` at which local clocks show `time`. When clocks go back they show it twice,
/// and `choose` says which of the two count.
fn next(
    schedule: &Schedule,
    now: Time,
    time: NaiveTime,
    choose: fn([Time; 2]) -> [Time; 2],
) -> Time {
    let today = now.utc().with_timezone(&schedule.timezone).date_naive();
    let mut moments = today
        .iter_days()
        .take(3)
        .flat_map(|day| choose(moments_at(schedule, day.and_time(time))));
    moments.find(|moment| *moment > now).unwrap_or(Time::NEVER)
}

/// A time that the clocks skip stands for the moment at which they land.
fn moments_at(schedule: &Schedule, mut local: NaiveDateTime) -> [Time; 2] {
    loop {
        let found = schedule.timezone.from_local_datetime(&local);
        if let Some((first, last)) = found.earliest().zip(found.latest()) {
            return [first.into(), last.into()];
        }
        local += TimeDelta::minutes(1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paris(window: &str) -> Schedule {
        Schedule {
            timezone: chrono_tz::Europe::Paris,
            window: window.parse().ok(),
            ..Schedule::default()
        }
    }

    fn at(text: &str) -> Time {
        chrono::DateTime::parse_from_rfc3339(text).unwrap().into()
    }

    #[test]
    fn a_day_ends_at_local_midnight() {
        assert_eq!(
            day_end(&paris(""), at("2027-07-01T21:59:00Z")),
            at("2027-07-01T22:00:00Z")
        );
        assert_eq!(
            day_end(&paris(""), at("2027-07-01T22:00:00Z")),
            at("2027-07-02T22:00:00Z")
        );
    }

    #[test]
    fn a_window_across_midnight_is_one_day() {
        let night = paris("22:00-04:00");
        let small_hours = at("2027-01-10T01:00:00+01:00");
        assert!(is_open(&night, small_hours) && !is_open(&night, at("2027-01-10T04:00:00+01:00")));
        assert_eq!(
            day_end(&night, at("2027-01-09T23:00:00+01:00")),
            day_end(&night, small_hours)
        );
        assert_eq!(
            opens_at(&night, at("2027-01-10T12:00:00+01:00")),
            at("2027-01-10T22:00:00+01:00")
        );
    }

    #[test]
    fn a_skipped_opening_time_opens_when_the_clocks_land() {
        assert_eq!(
            opens_at(&paris("02:30-06:00"), at("2027-03-28T00:00:00Z")),
            at("2027-03-28T03:00:00+02:00")
        );
    }

    #[test]
    fn a_repeated_hour_starts_one_day() {
        let schedule = paris("02:30-06:00");
        assert_eq!(
            day_end(&schedule, at("2027-10-31T02:40:00+02:00")),
            at("2027-11-01T02:30:00+01:00")
        );
        assert_eq!(
            opens_at(&schedule, at("2027-10-31T02:10:00+01:00")),
            at("2027-10-31T02:30:00+01:00")
        );
    }
}
