//! Settings that are written as text: durations, sizes, windows.

use chrono::NaiveTime;
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};
use std::str::FromStr;
use std::time::Duration;

macro_rules! written_as_text {
    ($($name:ty),*) => {$(
        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                // A bare number goes to `parse` too, whose error says which unit to add.
                let text = match toml::Value::deserialize(input)? {
                    toml::Value::String(text) => text,
                    other => other.to_string(),
                };
                text.parse().map_err(serde::de::Error::custom)
            }
        }

        impl Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
                output.collect_str(self)
            }
        }
    )*};
}
written_as_text!(Span, Size, Window, Revisit, Lifetime);

/// A duration with its unit, such as `250ms`, `3s` or `30 days`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span(pub Duration);

impl Span {
    const LONGEST: Duration = Duration::from_secs(100 * 366 * 86_400);

    pub const fn seconds(seconds: u64) -> Self {
        Self(Duration::from_secs(seconds))
    }

    pub const fn days(days: u64) -> Self {
        Self::seconds(days * 86_400)
    }
}

impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // humantime takes `M` for months, and some people for minutes.
        if text
            .split(|c: char| !c.is_alphabetic())
            .any(|unit| unit == "M")
        {
            return Err(format!(
                "in {text:?}, M could be minutes or months; write \"min\" or \"months\""
            ));
        }
        match humantime::parse_duration(&text.to_lowercase()) {
            Ok(duration) if duration <= Self::LONGEST => Ok(Self(duration)),
            Ok(_) => Err(format!(
                "{text:?} is over a hundred years; write a shorter duration"
            )),
            Err(_) => Err(format!(
                "{text:?} is not a duration; write a number and a unit, as in \"500ms\", \"3s\", \"20m\", \"24h\" or \"30d\""
            )),
        }
    }
}

impl Display for Span {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let millis = self.0.as_nanos().div_ceil(1_000_000);
        let units = [
            (86_400_000, "d"),
            (3_600_000, "h"),
            (60_000, "m"),
            (1000, "s"),
        ];
        match units
            .iter()
            .find(|(unit, _)| millis > 0 && millis.is_multiple_of(*unit))
        {
            Some((unit, name)) => write!(out, "{}{name}", millis / unit),
            None => write!(out, "{millis}ms"),
        }
    }
}

/// A number of bytes, such as `10MB` or `512KiB`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size(pub usize);

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let size = text.trim().parse::<bytesize::ByteSize>();
        if let Ok(1..=1000) = text.trim().parse::<u64>() {
            return Err(format!(
                "{text} would be bytes; give its unit, as in \"{text}MB\""
            ));
        }
        size.map(|size| Self(size.as_u64() as usize))
            .map_err(|_| format!("{text:?} is not a size; write it as in \"500KB\" or \"10MB\""))
    }
}

impl Display for Size {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            bytes if bytes.is_multiple_of(1_000_000) => write!(out, "{}MB", bytes / 1_000_000),
            bytes => write!(out, "{bytes}B"),
        }
    }
}

/// Local times of day between which requests may start. It may cross midnight.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    pub opens: NaiveTime,
    pub closes: NaiveTime,
}

impl FromStr for Window {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let time = |text: &str| match text.trim() {
            "24:00" => Some(NaiveTime::MIN),
            text => NaiveTime::parse_from_str(text, "%H:%M").ok(),
        };
        let times = text
            .split_once(['-', '–'])
            .and_then(|(opens, closes)| time(opens).zip(time(closes)));
        match times {
            Some((opens, closes)) if opens != closes => Ok(Self { opens, closes }),
            Some(_) => Err(format!(
                "{text:?} opens when it closes; leave the window out to read at any hour"
            )),
            None => Err(format!(
                "{text:?} is not a window; write it as in \"00:00-06:00\""
            )),
        }
    }
}

impl Display for Window {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "{}-{}",
            self.opens.format("%H:%M"),
            self.closes.format("%H:%M")
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Revisit {
    /// On a later day, and 12 hours later at least.
    Daily,
    /// Only what is asked for is read, and no link is followed.
    Never,
    Adaptive,
    Every(Span),
}

impl FromStr for Revisit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().to_lowercase().as_str() {
            "daily" => Ok(Self::Daily),
            "never" => Ok(Self::Never),
            "adaptive" => Ok(Self::Adaptive),
            _ => text.parse().map(Self::Every).map_err(|_| {
                format!("{text:?} is not \"daily\", \"never\", \"adaptive\" or a duration such as \"8h\"")
            }),
        }
    }
}

impl Display for Revisit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Daily => out.write_str("daily"),
            Self::Never => out.write_str("never"),
            Self::Adaptive => out.write_str("adaptive"),
            Self::Every(span) => span.fmt(out),
        }
    }
}

/// How long something is kept: a duration, or `always`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lifetime(pub Option<Span>);

impl FromStr for Lifetime {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().to_lowercase().as_str() {
            "always" => Ok(Self(None)),
            _ => text
                .parse()
                .map(|span| Self(Some(span)))
                .map_err(|error| format!("{error}, or \"always\"")),
        }
    }
}

impl Display for Lifetime {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            Some(span) => span.fmt(out),
            None => out.write_str("always"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn letter_case_does_not_matter_unless_it_leaves_a_doubt() {
        assert_eq!(" 30 Days ".parse(), Ok(Span::days(30)));
        assert_eq!("Always".parse(), Ok(Lifetime(None)));
        assert_eq!(" 10mb".parse(), Ok(Size(10_000_000)));
        assert!("6M".parse::<Lifetime>().unwrap_err().contains("months"));
        assert!("64".parse::<Size>().unwrap_err().contains("64MB"));
    }
}
