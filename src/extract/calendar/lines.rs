//! Turns a file's bytes into the lines that calcard parses.

use crate::extract::charset;

const DATE_LABEL: &str = ";VALUE=DATE";

pub fn prepare(body: &[u8]) -> String {
    let unfolded = unfold(body);
    let text = charset::decode(&unfolded, None).text;
    let mut lines = String::with_capacity(text.len());
    for line in text.trim_start().split_inclusive('\n') {
        lines.extend(around_false_label(line).unwrap_or([line, ""]));
    }
    lines
}

/// Joins folded lines. It works on bytes, because a fold may split a character.
fn unfold(body: &[u8]) -> Vec<u8> {
    let mut joined = Vec::with_capacity(body.len());
    for line in body.split_inclusive(|&byte| byte == b'\n') {
        match line {
            [b' ' | b'\t', rest @ ..] if joined.pop_if(|last| *last == b'\n').is_some() => {
                joined.pop_if(|last| *last == b'\r');
                joined.extend_from_slice(rest);
            }
            _ => joined.extend_from_slice(line),
        }
    }
    joined
}

/// Some feeds label a time as a date, and calcard would drop the time. Midnight does mean a date.
fn around_false_label(line: &str) -> Option<[&str; 2]> {
    line.get(..2)
        .filter(|name| name.eq_ignore_ascii_case("DT"))?;
    let line_in_capitals = line.to_ascii_uppercase();
    let (_, time) = line_in_capitals.rsplit_once(':')?.1.split_once('T')?;
    let (before, after) = line.split_at(line_in_capitals.find(DATE_LABEL)?);
    let after = &after[DATE_LABEL.len()..];
    (after.starts_with([':', ';']) && !time.starts_with("000000")).then_some([before, after])
}
