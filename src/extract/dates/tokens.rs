//! Cuts text into the pieces that dates are made of.

use super::words;
use chrono::{FixedOffset, Weekday};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token {
    /// Year, month and day, in that order.
    Iso(i32, u32, u32),
    /// A day and a month in an order yet to be settled, and perhaps a year.
    Numeric(u32, u32, Option<i32>),
    Time(Clock),
    /// One or two digits: a day or an hour.
    Number(u32),
    Year(i32),
    Month(u32),
    Weekday(Weekday),
    InDays(u64),
    To,
    Until,
    And,
    /// Announces an hour, as `ore` does.
    Hour,
    /// `alle`: announces an hour, which ends a range if another came before.
    ToHour,
    Filler,
    Other,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Clock {
    pub hour: u32,
    pub minute: u32,
    pub second: u32,
    pub pm: Option<bool>,
    pub offset: Option<FixedOffset>,
}

impl Clock {
    pub fn at(hour: u32) -> Self {
        Self {
            hour,
            ..Self::default()
        }
    }
}

pub fn tokens(text: &str) -> Vec<Token> {
    let text: String = text.chars().map(words::without_accent).collect();
    let mut cursor = Cursor(&text);
    let mut tokens = Vec::new();
    while let Some(next) = cursor.0.chars().next() {
        let token = if next.is_ascii_digit() {
            cursor.figures(&tokens)
        } else if matches!(tokens.last(), Some(Token::Iso(..)))
            && let Some(clock) = cursor.attempt(Cursor::iso_time)
        {
            Token::Time(clock)
        } else if cursor.eat("apres-midi") {
            Token::Filler
        } else if next.is_alphabetic() {
            words::meaning(&cursor.take(char::is_alphabetic).to_lowercase())
        } else {
            cursor.0 = &cursor.0[next.len_utf8()..];
            match next {
                '-' | '/' => Token::To,
                '&' => Token::And,
                '€' | '£' | '$' | '#' => {
                    cursor.eat(" ");
                    cursor.take(|c| c.is_ascii_digit() || c == '.');
                    Token::Other
                }
                _ => Token::Filler,
            }
        };
        if token != Token::Filler {
            tokens.push(token);
        }
    }
    tokens
}

/// The text that is still to be read.
#[derive(Clone, Copy)]
struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    fn take(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self
            .0
            .split_at(self.0.find(|c| !wanted(c)).unwrap_or(self.0.len()));
        self.0 = rest;
        taken
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let found = self
            .0
            .get(..prefix.len())
            .is_some_and(|s| s.eq_ignore_ascii_case(prefix));
        if found {
            self.0 = &self.0[prefix.len()..];
        }
        found
    }

    /// Reads on only if `read` succeeds.
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let value = read(&mut ahead)?;
        *self = ahead;
        Some(value)
    }

    /// One of `words`, whole, after optional spaces.
    fn word(&mut self, words: &[&str]) -> bool {
        self.take(|c| c == ' ');
        words.iter().any(|word| {
            self.attempt(|c| (c.eat(word) && !c.0.starts_with(char::is_alphabetic)).then_some(()))
                .is_some()
        })
    }

    /// `prefix`, then a number that has one of these lengths.
    fn number(&mut self, prefix: &str, lengths: &[usize]) -> Option<u32> {
        self.attempt(|c| {
            let digits = c.eat(prefix).then(|| c.take(|c| c.is_ascii_digit()))?;
            lengths
                .contains(&digits.len())
                .then(|| digits.parse().ok())?
        })
    }

    fn figures(&mut self, before: &[Token]) -> Token {
        let token = (self.attempt(Self::iso_date))
            .or_else(|| self.attempt(|c| c.numeric_date(before)))
            .or_else(|| self.attempt(|c| c.time(before).map(Token::Time)))
            .or_else(|| self.attempt(Self::lone_number));
        let is_amount = { *self }.word(&["€", "%", "eur", "euro", "euros", "ans", "anni"]);
        match token {
            Some(_) if is_amount => Token::Other,
            Some(token) => token,
            None => {
                self.take(|c| c.is_ascii_digit() || c == '.' || c == ':');
                Token::Other
            }
        }
    }

    fn iso_date(&mut self) -> Option<Token> {
        if let Some(n) = self.number("", &[8]) {
            return Some(Token::Iso((n / 10_000) as i32, n / 100 % 100, n % 100));
        }
        let year = self.number("", &[4])? as i32;
        let separator = ["-", "/", "."]
            .into_iter()
            .find(|s| self.0.starts_with(s))?;
        let month = self.number(separator, &[1, 2])?;
        Some(Token::Iso(year, month, self.number(separator, &[1, 2])?))
    }

    fn numeric_date(&mut self, before: &[Token]) -> Option<Token> {
        let first = self.number("", &[1, 2])?;
        let separator = ["-", "/", "."]
            .into_iter()
            .find(|s| self.0.starts_with(s))?;
        let second = self.number(separator, &[1, 2])?;
        let year = self.number(separator, &[2, 4]);
        let is_date = year.is_some()
            || match separator {
                // `12/13 March` is two days.
                "/" => !matches!(self.next_word(), Token::Month(_)),
                // `21.10` is a time, unless it opens the text or ends a range of such dates.
                "." => {
                    (1..=12).contains(&second)
                        && matches!(
                            before,
                            [] | [Token::Weekday(_)] | [.., Token::Numeric(_, _, None), Token::To]
                        )
                }
                _ => false,
            };
        let year = year.map(|year| if year < 100 { 2000 + year } else { year } as i32);
        is_date.then_some(Token::Numeric(first, second, year))
    }

    fn next_word(mut self) -> Token {
        self.take(|c| c == ' ');
        words::meaning(&self.take(char::is_alphabetic).to_lowercase())
    }

    /// What follows the `T`: `2000`, `200000`, `20`, `20:00` or `20:00:00.000`, and an offset.
    fn iso_time(&mut self) -> Option<Clock> {
        let packed = self
            .number("T", &[6])
            .or_else(|| Some(self.number("T", &[4])? * 100));
        let mut clock = Clock::default();
        if let Some(n) = packed {
            (clock.hour, clock.minute, clock.second) = (n / 10_000, n / 100 % 100, n % 100);
        } else {
            clock.hour = self
                .number("T", &[1, 2])
                .or_else(|| self.number("T ", &[1, 2]))?;
            clock.minute = self.number(":", &[1, 2]).unwrap_or(0);
            clock.second = self.seconds().unwrap_or(0);
        }
        clock.pm = self.attempt(Self::meridiem);
        clock.offset = self.attempt(|c| c.offset(true));
        Some(clock)
    }

    fn time(&mut self, before: &[Token]) -> Option<Clock> {
        let announced = matches!(before.last(), Some(Token::Hour | Token::ToHour));
        let two_digits = { *self }.number("", &[2]).is_some();
        let mut clock = Clock::at(self.number("", &[1, 2])?);
        let mut seconds = None;
        let certain = if let Some(minute) = self.number(":", &[2]) {
            (clock.minute, seconds) = (minute, self.seconds());
            true
        } else if let Some(minute) = self.number(".", &[2]) {
            clock.minute = minute;
            two_digits || { *self }.word(&["-", "to"])
        } else if self.word(&["h", "heure", "heures"]) {
            let minute = self
                .number("", &[2])
                .or_else(|| self.attempt(Self::spaced_minutes));
            clock.minute = minute.unwrap_or(0);
            true
        } else {
            if announced {
                clock.minute = self.number(",", &[2]).unwrap_or(0);
            }
            false
        };
        clock.second = seconds.unwrap_or(0);
        clock.pm = self.attempt(Self::meridiem);
        clock.offset =
            self.attempt(|c| c.offset(seconds.is_some() || c.0.trim_start().starts_with('+')));
        (certain || announced || clock.pm.is_some()).then_some(clock)
    }

    fn seconds(&mut self) -> Option<u32> {
        let seconds = self.number(":", &[1, 2])?;
        if self.eat(".") || self.eat(",") {
            self.take(|c| c.is_ascii_digit());
        }
        Some(seconds)
    }

    /// Whether the time is after noon, if it says.
    fn meridiem(&mut self) -> Option<bool> {
        if self.word(&["pm", "p.m.", "p.m"]) {
            return Some(true);
        }
        self.word(&["am", "a.m.", "a.m"]).then_some(false)
    }

    /// The minutes of `20 h 30`, but not the day of `20h 30 mars`.
    fn spaced_minutes(&mut self) -> Option<u32> {
        let minutes = self.number(" ", &[2])?;
        let is_next_item = matches!(self.next_word(), Token::Month(_) | Token::Hour);
        (!is_next_item).then_some(minutes)
    }

    /// In prose `20:00-23:00` is a range, so a bare sign counts only if `may_be_signed`.
    fn offset(&mut self, may_be_signed: bool) -> Option<FixedOffset> {
        self.take(|c| c == ' ');
        let named = self.attempt(|c| words::zone(c.take(char::is_alphabetic)));
        let signed = self.attempt(|c| {
            let sign = ["+", "-"].into_iter().find(|s| c.0.starts_with(s))?;
            let (hours, minutes) = match c.number(sign, &[4]) {
                Some(n) => (n / 100, n % 100),
                None => (c.number(sign, &[1, 2])?, c.number(":", &[2]).unwrap_or(0)),
            };
            let is_offset = match named {
                Some(named) => named.local_minus_utc() == 0,
                None => may_be_signed,
            };
            let furthest = if sign == "-" { 12 } else { 14 };
            let seconds = (hours * 3600 + minutes * 60) as i32;
            (is_offset && hours <= furthest && minutes < 60 && !c.0.starts_with([':', '-']))
                .then(|| FixedOffset::east_opt(if sign == "-" { -seconds } else { seconds }))?
        });
        signed.or(named)
    }

    fn lone_number(&mut self) -> Option<Token> {
        if let Some(year) = self.number("", &[4]) {
            return (1900..2200)
                .contains(&year)
                .then_some(Token::Year(year as i32));
        }
        let number = self.number("", &[1, 2])?;
        if { *self }.number(".", &[2]).is_some() {
            return None;
        }
        self.word(&["st", "nd", "rd", "th", "er", "°"]);
        Some(Token::Number(number))
    }
}
