//! Where the stretches that hold no markup end: comments, scripts, styles and their like.

use super::name::*;
use memchr::{memchr, memchr_iter};

pub fn holds_raw_text(name: Name) -> bool {
    matches!(
        name,
        SCRIPT
            | STYLE
            | TITLE
            | TEXTAREA
            | XMP
            | IFRAME
            | NOEMBED
            | NOFRAMES
            | NOSCRIPT
            | PLAINTEXT
    )
}

/// The length of the element's content: up to its end tag, or all of `rest`.
pub fn content_length(name: Name, rest: &[u8]) -> usize {
    let end = match name {
        PLAINTEXT => None,
        SCRIPT => script_end(rest),
        _ => memchr_iter(b'<', rest).find(|&at| is_end_tag(name, &rest[at..])),
    };
    end.unwrap_or(rest.len())
}

/// The length of the comment that `rest` starts with.
pub fn comment_length(rest: &[u8]) -> usize {
    let ends = |&at: &usize| rest[2..at].ends_with(b"--") || rest[4..at].ends_with(b"--!");
    memchr_iter(b'>', rest)
        .find(ends)
        .map_or(rest.len(), |at| at + 1)
}

fn is_end_tag(name: Name, bytes: &[u8]) -> bool {
    bytes
        .strip_prefix(b"</")
        .is_some_and(|rest| starts_with_name(name, rest))
}

fn starts_with_name(name: Name, bytes: &[u8]) -> bool {
    // No such name is longer than eight bytes, and looking no further keeps the search linear.
    let head = &bytes[..bytes.len().min(9)];
    let (found, length) = Name::starting(head);
    found == name && length < head.len()
}

/// After `<!--`, a `<script>` within a script takes one `</script>` for itself.
fn script_end(rest: &[u8]) -> Option<usize> {
    let mut at = 0;
    loop {
        at += memchr(b'<', &rest[at..])?;
        if is_end_tag(SCRIPT, &rest[at..]) {
            return Some(at);
        }
        if rest[at..].starts_with(b"<!--") {
            let mut nested = false;
            loop {
                at += 1 + memchr::memchr2(b'<', b'>', &rest[at + 1..])?;
                if rest[at] == b'>' {
                    if rest[..at].ends_with(b"--") {
                        break;
                    }
                } else if is_end_tag(SCRIPT, &rest[at..]) {
                    if !nested {
                        return Some(at);
                    }
                    nested = false;
                } else if starts_with_name(SCRIPT, &rest[at + 1..]) {
                    nested = true;
                }
            }
        }
        at += 1;
    }
}
