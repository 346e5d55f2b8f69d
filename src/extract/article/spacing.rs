//! Text as a browser shows it: one space between words, and no control characters.

use crate::extract::html::entities::decode_text;

/// Appends `written`, decoded, to the paragraph that begins at `start`.
#[inline]
pub fn push_flowing(text: &mut String, written: &str, start: usize) {
    if is_tidy(written.as_bytes()) {
        text.push_str(if wants_space(text, start) {
            written
        } else {
            written.trim_ascii_start()
        });
    } else if written.trim_ascii_start().is_empty() {
        push_space(text, start);
    } else {
        push_untidy(text, &decode_text(written), start);
    }
}

/// The first byte of a no-break space, a soft hyphen or a control character above ASCII.
const LATIN_LEAD: u8 = 0xc2;

/// Written without early exits, so that it compiles to vector instructions.
#[inline]
fn is_tidy(bytes: &[u8]) -> bool {
    let is_odd = |byte: u8| (byte < b' ') | (byte == b'&') | (byte == LATIN_LEAD) | (byte == 0x7f);
    let Some((&first, rest)) = bytes.split_first() else {
        return true;
    };
    !bytes.iter().zip(rest).fold(is_odd(first), |odd, (&a, &b)| {
        odd | is_odd(b) | ((a == b' ') & (b == b' '))
    })
}

fn push_untidy(text: &mut String, mut rest: &str, start: usize) {
    loop {
        rest = if wants_space(text, start) {
            rest
        } else {
            rest.trim_ascii_start()
        };
        let (tidy, odd) = rest.split_at(tidy_length(rest.as_bytes()));
        text.push_str(tidy);
        let mut characters = odd.chars();
        match characters.next() {
            None => return,
            Some(c) if c.is_whitespace() => push_space(text, start),
            Some(c) if c.is_control() || c == '\u{ad}' => {}
            Some(c) => text.push(c),
        }
        rest = characters.as_str();
    }
}

fn tidy_length(bytes: &[u8]) -> usize {
    let mut before = 0;
    let is_odd = |&byte: &u8| {
        byte < b' '
            || byte == LATIN_LEAD
            || byte == 0x7f
            || std::mem::replace(&mut before, byte) == b' ' && byte == b' '
    };
    bytes.iter().position(is_odd).unwrap_or(bytes.len())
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
