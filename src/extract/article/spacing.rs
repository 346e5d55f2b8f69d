//! Text as a browser shows it: one space between words, and no control characters.

use crate::extract::html::entities::decode_text;
use crate::extract::html::masks::{equal, mask};
use wide::u8x16;

/// The first byte of a no-break space, a soft hyphen or a control character above ASCII.
const LATIN_LEAD: u8 = 0xc2;
const DELETE: u8 = 0x7f;

/// Appends `written`, decoded, to the paragraph that begins at `start`.
#[inline]
pub fn push_flowing(text: &mut String, written: &str, start: usize) {
    push_words(text, written, start, false);
}

fn push_words(text: &mut String, mut rest: &str, start: usize, is_decoded: bool) {
    loop {
        if !wants_space(text, start) {
            rest = rest.trim_ascii_start();
        }
        let (tidy, odd) = rest.split_at(tidy_length(rest.as_bytes()));
        text.push_str(tidy);
        let mut characters = odd.chars();
        match characters.next() {
            None => return,
            Some('&') if !is_decoded => return push_words(text, &decode_text(odd), start, true),
            Some(c) if c.is_whitespace() => push_space(text, start),
            Some(c) if c.is_control() || c == '\u{ad}' => {}
            Some(c) => text.push(c),
        }
        rest = characters.as_str();
    }
}

/// How many bytes can be copied as they are.
#[inline]
fn tidy_length(bytes: &[u8]) -> usize {
    let mut length = 0;
    while let Some(window) = bytes[length..].first_chunk::<17>() {
        let [lane, next] =
            [0, 1].map(|shift| u8x16::from_array(std::array::from_fn(|at| window[at + shift])));
        let controls = lane.simd_le(u8x16::splat(b' ' - 1)) | equal(lane, DELETE);
        let double_spaces = equal(lane, b' ') & equal(next, b' ');
        match mask([controls | double_spaces | equal(lane, LATIN_LEAD) | equal(lane, b'&')]) {
            0 => length += 16,
            odd => return length + odd.trailing_zeros() as usize,
        }
    }
    let is_odd = |&at: &usize| {
        matches!(
            bytes[at..],
            [..b' ' | DELETE | LATIN_LEAD | b'&', ..] | [b' ', b' ', ..]
        )
    };
    (length..bytes.len()).find(is_odd).unwrap_or(bytes.len())
}

fn wants_space(text: &str, start: usize) -> bool {
    text.len() > start && !text.ends_with(' ')
}

fn push_space(text: &mut String, start: usize) {
    if wants_space(text, start) {
        text.push(' ');
    }
}

/// Keeps spaces, tabs and line breaks.
pub fn push_preformatted(text: &mut String, decoded: &str) {
    text.extend(decoded.split(|c: char| c.is_control() && c != '\n' && c != '\t'));
}

/// One line, for a title.
pub fn line(written: &str) -> String {
    let mut text = String::new();
    push_flowing(&mut text, written, 0);
    text.truncate(text.trim_ascii_end().len());
    text
}
