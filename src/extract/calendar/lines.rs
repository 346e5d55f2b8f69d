//! Turns a file's bytes into the lines that calcard parses.

use crate::extract::charset;
use encoding_rs::{Encoding, UTF_8};

const DATE_LABEL: &str = ";VALUE=DATE";

pub fn prepare(body: &[u8], content_type: Option<&str>) -> String {
    if Encoding::for_bom(body).is_some_and(|(encoding, _)| encoding != UTF_8) {
        return prepare(charset::decode(body, None).text.as_bytes(), None);
    }
    let unfolded = unfold(body);
    let text = charset::decode(&unfolded, content_type).text;
    let mut lines = String::with_capacity(text.len());
    for line in text.trim_start().lines().map(str::trim_ascii_end) {
        lines.extend(around_false_label(line).unwrap_or([line, ""]));
        lines.push('\n');
    }
    lines
}

/// Joins folded lines, and ends the others with `\n`. It works on bytes, because a fold may split
/// a character.
fn unfold(body: &[u8]) -> Vec<u8> {
    let ending = if body.contains(&b'\n') { b'\n' } else { b'\r' };
    let mut joined = Vec::with_capacity(body.len());
    for line in body.split(|&byte| byte == ending) {
        match line.strip_suffix(b"\r").unwrap_or(line) {
            [b' ' | b'\t', rest @ ..] if joined.pop().is_some() => joined.extend_from_slice(rest),
            line => joined.extend_from_slice(line),
        }
        joined.push(b'\n');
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
