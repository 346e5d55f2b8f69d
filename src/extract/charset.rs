//! Bytes to text, by the encoding that a browser would choose.

use super::html::attributes::has_word;
use super::html::name::META;
use super::html::tokenizer::{Sieve, Tokenizer};
use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use std::borrow::Cow;

/// Where a document must declare its encoding.
const HEAD: usize = 1024;
/// Browsers also honour a late `<meta>`. It is looked for only when the bytes are not UTF-8.
const LONG_HEAD: usize = 64 * 1024;

pub struct Decoded<'a> {
    pub text: Cow<'a, str>,
    pub encoding: &'static Encoding,
}

/// A byte-order mark comes first, then the header, then the document's own word. Without any,
/// it is UTF-8 if it can be, and else windows-1252.
pub fn decode<'a>(body: &'a [u8], content_type: Option<&str>) -> Decoded<'a> {
    let stated = Encoding::for_bom(body).map(|(encoding, _)| encoding);
    let encoding = match stated.or_else(|| parameter(content_type?, "charset")) {
        Some(encoding) => encoding,
        None => match UTF_8.decode_without_bom_handling_and_without_replacement(body) {
            Some(text) => match declared(&text[..text.floor_char_boundary(HEAD)]) {
                Some(encoding) if encoding != UTF_8 => encoding,
                _ => {
                    return Decoded {
                        text,
                        encoding: UTF_8,
                    };
                }
            },
            None => declared(&WINDOWS_1252.decode(&body[..body.len().min(LONG_HEAD)]).0)
                .unwrap_or(WINDOWS_1252),
        },
    };
    Decoded {
        text: encoding.decode_with_bom_removal(body).0,
        encoding,
    }
}

fn declared(head: &str) -> Option<&'static Encoding> {
    static METAS: Sieve = Sieve::of(&["meta"]);
    let mut tokens = Tokenizer::new(head);
    let mut metas = std::iter::from_fn(|| tokens.skim(&METAS)).filter(|tag| tag.name == META);
    let by_meta = metas.find_map(
        |meta| match meta.values(["charset", "http-equiv", "content"]) {
            [Some(label), ..] => Encoding::for_label(label.as_bytes()),
            [_, header, Some(content)] if has_word(header, "content-type") => {
                parameter(content, "charset")
            }
            _ => None,
        },
    );
    let by_xml = || {
        parameter(
            head.trim_ascii_start()
                .strip_prefix("<?xml")?
                .split_once('>')?
                .0,
            "encoding",
        )
    };
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    by_meta.or_else(by_xml).map(Encoding::output_encoding)
}

/// The encoding after `key=`.
fn parameter(text: &str, key: &str) -> Option<&'static Encoding> {
    let at = text
        .as_bytes()
        .windows(key.len())
        .position(|word| word.eq_ignore_ascii_case(key.as_bytes()))?;
    let value = text[at + key.len()..]
        .trim_ascii_start()
        .strip_prefix('=')?;
    let label = value
        .split(['"', '\'', ';', ',', ' ', '?'])
        .find(|part| !part.is_empty())?;
    Encoding::for_label(label.as_bytes())
}
