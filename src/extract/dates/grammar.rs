//! Finds the first day or range among the tokens, and the times that go with it.

use super::days::Day;
use super::tokens::{Clock, Token};
use crate::policy::rules::Hints;
use chrono::{NaiveDate, Weekday};

/// What the text says, before years and zones are settled.
#[derive(Debug, Default)]
pub struct Phrase {
    pub first: Day,
    pub last: Option<Day>,
    pub from: Option<Clock>,
    pub to: Option<Clock>,
}

pub fn phrase(tokens: &[Token], hints: &Hints, today: NaiveDate) -> Option<Phrase> {
    for start in 0..tokens.len() {
        let (before, mut rest) = tokens.split_at(start);
        let Some(mut phrase) = dated(&mut rest, hints) else {
            // A date that cannot be settled is not passed over for a later one.
            if matches!(tokens[start], Token::Numeric(..)) {
                return None;
            }
            continue;
        };
        // "Until 5 June" gives no start.
        if matches!(before, [.., Token::Until] | [.., Token::Until, Token::To]) {
            return None;
        }
        if phrase.from.is_none() {
            (phrase.from, phrase.to) = first_times(until_next_day(rest, hints))
                .or_else(|| first_times(before))
                .map_or((None, phrase.to), |(from, to)| (Some(from), to));
        }
        return Some(phrase);
    }
    let first = tokens.iter().find_map(|token| match token {
        Token::InDays(days) => today.checked_add_days(chrono::Days::new(*days)),
        _ => None,
    })?;
    let (from, to) = first_times(tokens).unzip();
    Some(Phrase {
        first: first.into(),
        last: None,
        from,
        to: to.flatten(),
    })
}

/// A day or a range of days at the head of `rest`, with any time that is tied to one of them.
fn dated(rest: &mut &[Token], hints: &Hints) -> Option<Phrase> {
    let mut phrase = Phrase {
        first: day(rest, hints)?,
        ..Phrase::default()
    };
    if let Some((from, to)) = times(rest) {
        (phrase.from, phrase.to) = (Some(from), to);
        // As in `Sat Mar 13 20:00:00 CET 2027`.
        phrase.first.year = phrase.first.year.or_else(|| year(rest));
    }
    let mut ahead = *rest;
    if link(&mut ahead)
        && times(&mut { ahead }).is_none()
        && let Some(last) = day(&mut ahead, hints)
        && (last.month.is_some() || last.number > phrase.first.number && phrase.from.is_none())
    {
        phrase.last = Some(last);
        if phrase.from.is_some() {
            phrase.to = times(&mut ahead).map(|(from, to)| to.unwrap_or(from));
        }
        *rest = ahead;
    } else if phrase.first.month.is_none() {
        listed_days(&mut phrase, rest, hints)?;
    }
    (phrase
        .first
        .month
        .or(phrase.last.and_then(|last| last.month)))
    .map(|_| phrase)
}

/// `3, 4 and 5 June` is a range; of `3 and 10 June`, only the first day is kept.
fn listed_days(phrase: &mut Phrase, rest: &mut &[Token], hints: &Hints) -> Option<()> {
    let (mut last, mut unbroken, mut joined) = (phrase.first, true, false);
    while last.month.is_none() {
        joined |= skip(rest, &[Token::And]);
        let next = day(rest, hints).filter(|next| next.number > last.number)?;
        unbroken &= next.number == last.number + 1;
        last = next;
    }
    (phrase.first.month, phrase.first.year) = (last.month, last.year);
    phrase.last = unbroken.then_some(last);
    (joined || unbroken).then_some(())
}

fn day(rest: &mut &[Token], hints: &Hints) -> Option<Day> {
    use Token::{Iso, Month, Number, Numeric};
    let (weekday, tokens) = match *rest {
        [Token::Weekday(weekday), tokens @ ..] => (Some(*weekday), tokens),
        // `mar` is also short for mardi and martedì.
        [Month(3), Number(_), Month(_), ..] | [Month(3), Numeric(..), ..] => {
            (Some(Weekday::Tue), &rest[1..])
        }
        tokens => (None, tokens),
    };
    let (mut day, length) = match *tokens {
        [Iso(year, month, number), ..] => (Day::new(number, Some(month), Some(year)), 1),
        [Numeric(a, b, year), ..] => (Day::numeric(a, b, year, hints)?, 1),
        [Number(number), Month(month), ..] | [Month(month), Number(number), ..] => {
            (Day::new(number, Some(month), None), 2)
        }
        // As in `13-Mar-2027`.
        [
            Number(number),
            Token::To,
            Month(month),
            Token::To,
            Token::Year(year),
            ..,
        ] => (Day::new(number, Some(month), Some(year)), 5),
        [Number(number), ..] => (Day::new(number, None, None), 1),
        _ => return None,
    };
    *rest = &tokens[length..];
    day.weekday = weekday;
    day.year = day.year.or_else(|| year(rest));
    Some(day)
}

fn year(rest: &mut &[Token]) -> Option<i32> {
    let [Token::Year(year), after @ ..] = *rest else {
        return None;
    };
    *rest = after;
    Some(*year)
}

/// A time or a range of times at the head of `rest`.
fn times(rest: &mut &[Token]) -> Option<(Clock, Option<Clock>)> {
    let mut ahead = *rest;
    // The French `à` and a dash introduce a time as well as they link two.
    skip(&mut ahead, &[Token::To, Token::Hour, Token::ToHour]);
    let (from, after) = match ahead {
        [Token::Time(from), after @ ..] => (*from, after),
        // As in `7-9pm`.
        [Token::Number(hour), Token::To, Token::Time(to), ..] if to.pm.is_some() && *hour <= 12 => {
            (Clock::at(*hour), &ahead[1..])
        }
        _ => return None,
    };
    (*rest, ahead) = (after, after);
    if link(&mut ahead)
        && let [Token::Time(to), after @ ..] = ahead
    {
        *rest = after;
        return Some((from, Some(*to)));
    }
    Some((from, None))
}

fn first_times(tokens: &[Token]) -> Option<(Clock, Option<Clock>)> {
    (0..tokens.len()).find_map(|start| times(&mut &tokens[start..]))
}

/// A time that follows another date belongs to that date.
fn until_next_day<'a>(tokens: &'a [Token], hints: &Hints) -> &'a [Token] {
    let is_day =
        |&at: &usize| day(&mut &tokens[at..], hints).is_some_and(|day| day.month.is_some());
    &tokens[..(0..tokens.len()).find(is_day).unwrap_or(tokens.len())]
}

/// Passes the words that join the two ends of a range.
fn link(rest: &mut &[Token]) -> bool {
    let linked = skip(rest, &[Token::To, Token::Until, Token::ToHour]);
    skip(rest, &[Token::Hour]);
    linked
}

fn skip(rest: &mut &[Token], kinds: &[Token]) -> bool {
    let count = rest
        .iter()
        .take_while(|token| kinds.contains(token))
        .count();
    *rest = &rest[count..];
    count > 0
}
