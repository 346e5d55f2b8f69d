//! Settles what a written day leaves out: the order of its numbers, its month and its year.

use crate::policy::rules::Hints;
use chrono::{Datelike, Days, NaiveDate, Weekday};

/// Pages keep listing an event for a while after it is over.
const STILL_LISTED: Days = Days::new(60);
/// Any day but 29 February has fallen on every weekday within this many years.
const WEEKDAY_CYCLE: i32 = 12;

#[derive(Clone, Copy, Debug, Default)]
pub struct Day {
    pub number: u32,
    pub month: Option<u32>,
    pub year: Option<i32>,
    pub weekday: Option<Weekday>,
}

impl From<NaiveDate> for Day {
    fn from(date: NaiveDate) -> Self {
        Self::new(date.day(), Some(date.month()), Some(date.year()))
    }
}

impl Day {
    pub fn new(number: u32, month: Option<u32>, year: Option<i32>) -> Self {
        Self {
            number,
            month,
            year,
            weekday: None,
        }
    }

    /// `a/b`, if the numbers or the site's locale tell which is the month.
    pub fn numeric(a: u32, b: u32, year: Option<i32>, hints: &Hints) -> Option<Self> {
        let day_first = if a > 12 || b > 12 || a == b {
            a > 12
        } else {
            writes_day_first(hints)?
        };
        let (number, month) = if day_first { (a, b) } else { (b, a) };
        Some(Self::new(number, Some(month), year))
    }
}

fn writes_day_first(hints: &Hints) -> Option<bool> {
    let tag = hints
        .language
        .as_deref()
        .unwrap_or_default()
        .to_ascii_lowercase();
    let mut parts = tag.split(['-', '_']);
    let language = parts.next().unwrap_or_default();
    let country = hints.country.as_deref().map(str::to_ascii_lowercase);
    match (language, parts.next().or(country.as_deref())) {
        ("fr" | "it", _) => Some(true),
        (_, Some("us" | "ph")) => Some(false),
        // Both orders are in use there, or the year comes first.
        (_, Some("ca" | "za" | "cn" | "jp" | "kr" | "tw" | "hu" | "lt"))
        | ("zh" | "ja" | "ko" | "hu" | "lt", _)
        | ("" | "en", None) => None,
        _ => Some(true),
    }
}

/// The dates of a range; a single day is given as both ends.
pub fn settle(first: Day, last: Day, today: NaiveDate) -> Option<(NaiveDate, NaiveDate)> {
    let last_month = last.month.or(first.month)?;
    // In `30 to 2 June`, the 30th is in May.
    let month_before = (last_month + 10) % 12 + 1;
    let first_month = first.month.unwrap_or(if first.number > last.number {
        month_before
    } else {
        last_month
    });
    let new_year = i32::from(first_month > last_month);
    let ending_in = |year: i32| {
        Some((
            NaiveDate::from_ymd_opt(
                first.year.unwrap_or(year - new_year),
                first_month,
                first.number,
            )?,
            NaiveDate::from_ymd_opt(year, last_month, last.number)?,
        ))
    };
    if let Some(year) = last.year.or(first.year.map(|year| year + new_year)) {
        let has_four_digits = |date: &NaiveDate| (1000..=9998).contains(&date.year());
        return ending_in(year).filter(|(from, to)| has_four_digits(from) && has_four_digits(to));
    }
    let oldest = today.checked_sub_days(STILL_LISTED)?;
    let coming =
        oldest.year() + i32::from((last_month, last.number) < (oldest.month(), oldest.day()));
    // A weekday that fits neither coming year marks an old page, not an event to come.
    let years = [coming, coming + 1]
        .into_iter()
        .chain((coming - WEEKDAY_CYCLE..coming).rev());
    let fits = |day: Day, date: NaiveDate| day.weekday.is_none_or(|named| named == date.weekday());
    years
        .filter_map(ending_in)
        .find(|&(from, to)| fits(first, from) && fits(last, to))
}
