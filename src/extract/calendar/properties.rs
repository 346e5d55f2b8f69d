//! Typed access to a component's properties.

use crate::extract::fact::is_hidden;
use calcard::common::DateTimeResult;
use calcard::icalendar::{
    ICalendarComponent as Component, ICalendarProperty as Property, ICalendarValue as Value,
};

/// Texts are cut to this, since a series repeats them in every occurrence.
const MAX_TEXT_BYTES: usize = 1000;

pub fn value<'a>(component: &'a Component, name: &Property) -> Option<&'a Value> {
    component.property(name)?.values.first()
}

pub fn date_time(value: &Value) -> Option<DateTimeResult> {
    value.as_partial_date_time()?.to_date_time()
}

pub fn text(component: &Component, name: &Property) -> Option<String> {
    one_line(value(component, name)?.as_text()?)
}

pub fn one_line(text: &str) -> Option<String> {
    let text = &text[..text.floor_char_boundary(MAX_TEXT_BYTES)];
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    let line = words
        .map(|word| word.replace(is_hidden, ""))
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ");
    (!line.is_empty()).then_some(line)
}

/// The value of an `X-` property.
pub fn extension<'a>(component: &'a Component, name: &str) -> Option<&'a str> {
    let entry = component.entries.iter().find(
        |entry| matches!(&entry.name, Property::Other(other) if other.eq_ignore_ascii_case(name)),
    )?;
    entry.values.first()?.as_text()
}
