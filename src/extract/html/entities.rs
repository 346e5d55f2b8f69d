//! Character references such as `&amp;` and `&#233;`.

use html5ever::data::{C1_REPLACEMENTS, NAMED_ENTITIES};
use std::borrow::Cow;

pub fn decode_text(text: &str) -> Cow<'_, str> {
    decode(text, false)
}

/// Here a name without its `;` stays as it is before `=` or a letter, so `?a=1&copy=3` survives.
pub fn decode_attribute(value: &str) -> Cow<'_, str> {
    decode(value, true)
}

fn decode(text: &str, in_attribute: bool) -> Cow<'_, str> {
    let mut decoded = String::new();
    let mut done = 0;
    for at in memchr::memchr_iter(b'&', text.as_bytes()) {
        let rest = &text[at + 1..];
        let reference = if rest.starts_with('#') {
            numeric(rest)
        } else {
            named(rest, in_attribute)
        };
        if let Some((code_points, length)) = reference {
            decoded.reserve(text.len() - done);
            decoded.push_str(&text[done..at]);
            decoded.extend(
                code_points
                    .into_iter()
                    .filter(|&point| point != 0)
                    .filter_map(char::from_u32),
            );
            done = at + 1 + length;
        }
    }
    if done == 0 {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(decoded + &text[done..])
    }
}

/// One or two code points, and the length of what stands for them after the `&`.
type Reference = ([u32; 2], usize);

fn numeric(rest: &str) -> Option<Reference> {
    let (radix, start) = if rest[1..].starts_with(['x', 'X']) {
        (16, 2)
    } else {
        (10, 1)
    };
    let digits = rest[start..]
        .chars()
        .map_while(|digit| digit.to_digit(radix));
    let (number, end) = digits.fold((0u32, start), |(number, end), digit| {
        (number.saturating_mul(radix).saturating_add(digit), end + 1)
    });
    let character = match number {
        0 => None,
        0x80..0xa0 => C1_REPLACEMENTS[number as usize - 0x80].or(char::from_u32(number)),
        _ => char::from_u32(number),
    };
    let code_point = character.unwrap_or(char::REPLACEMENT_CHARACTER).into();
    (end > start).then(|| {
        (
            [code_point, 0],
            end + usize::from(rest[end..].starts_with(';')),
        )
    })
}

fn named(rest: &str, in_attribute: bool) -> Option<Reference> {
    const LONGEST: usize = 32;
    const LONGEST_WITHOUT_SEMICOLON: usize = 6;
    // The table also holds each name's prefixes, with no code point.
    let find = |length: usize| match NAMED_ENTITIES.get(rest.get(..length)?)? {
        (0, _) => None,
        &(first, second) => Some(([first, second], length)),
    };
    let letters = rest
        .bytes()
        .take(LONGEST)
        .take_while(u8::is_ascii_alphanumeric)
        .count();
    if let Some(reference) = find(letters + 1) {
        return Some(reference);
    }
    let (code_points, length) = (2..=letters.min(LONGEST_WITHOUT_SEMICOLON))
        .rev()
        .find_map(find)?;
    let runs_on = length < letters || rest[length..].starts_with('=');
    (!(in_attribute && runs_on)).then_some((code_points, length))
}
