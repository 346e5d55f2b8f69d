//! Path patterns as robots.txt writes them, with `*` for any run and `$` for the end.

use super::normal_form::{escape, escaped_byte, is_unreserved};
use std::borrow::Cow;
use url::{Position, Url};

/// A URL's path and query, spelt for matching.
pub fn target(url: &Url) -> Cow<'_, str> {
    respell(&url[Position::BeforePath..Position::AfterQuery], b"")
}

/// A pattern, spelt for matching. Only a final `$` is special.
pub fn compile(pattern: &str) -> String {
    let (body, anchor) = pattern
        .strip_suffix('$')
        .map_or((pattern, ""), |body| (body, "$"));
    format!("{}{anchor}", respell(body, b"*"))
}

/// Gives patterns and targets one spelling (RFC 9309 §2.2.2). `special` bytes keep their meaning.
fn respell<'a>(text: &'a str, special: &[u8]) -> Cow<'a, str> {
    let stays = |byte: &u8| {
        is_unreserved(*byte) || b"/?=&;:@+,!()[]".contains(byte) || special.contains(byte)
    };
    if text.as_bytes().iter().all(stays) {
        return text.into();
    }
    let (mut spelt, mut rest) = (String::with_capacity(text.len()), text.as_bytes());
    while let Some(first) = rest.first() {
        let escaped = escaped_byte(rest);
        match escaped {
            Some(byte) if is_unreserved(byte) => spelt.push(byte.into()),
            None if stays(first) => spelt.push((*first).into()),
            _ => spelt.push_str(escape(escaped.unwrap_or(*first))),
        }
        rest = &rest[if escaped.is_some() { 3 } else { 1 }..];
    }
    spelt.into()
}

/// Whether a compiled pattern matches the start of a target. Linear: each piece takes its first place.
pub fn matches(pattern: &str, target: &str) -> bool {
    // A file may have thousands of rules, and most part from the target within a few bytes.
    let mut pairs = pattern.bytes().zip(target.bytes());
    if pairs
        .find(|(ours, theirs)| ours != theirs)
        .is_some_and(|(ours, _)| ours != b'*')
    {
        return false;
    }
    let (pattern, anchored) = pattern
        .strip_suffix('$')
        .map_or((pattern, false), |body| (body, true));
    let mut pieces = pattern.split('*');
    let Some(mut rest) = target.strip_prefix(pieces.next().unwrap_or_default()) else {
        return false;
    };
    let Some(last) = pieces.next_back() else {
        return !anchored || rest.is_empty();
    };
    for piece in pieces {
        let Some((_, after)) = rest.split_once(piece) else {
            return false;
        };
        rest = after;
    }
    if anchored {
        rest.ends_with(last)
    } else {
        rest.contains(last)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covers(pattern: &str, path: &str) -> bool {
        matches(
            &compile(pattern),
            &target(&Url::parse(&format!("http://a.example{path}")).unwrap()),
        )
    }

    #[test]
    fn a_star_tries_every_place() {
        assert!(covers("/*.pdf$", "/v1.2/a.pdf") && !covers("/*.pdf$", "/a.pdf?x"));
        assert!(covers("/*/private/", "/a/b/private/x"));
        assert!(covers("/*sessionid=", "/shop/shoes?sessionid=1"));
        assert!(!covers("/a*a$", "/a"));
    }

    #[test]
    fn spellings_meet() {
        for (pattern, path) in [
            ("/é", "/%c3%a9"),
            ("/~a", "/%7Ea"),
            ("/%7ea", "/~a"),
            ("/a b", "/a%20b"),
            ("/a%2Ab", "/a*b"),
            ("/a$b", "/a$b"),
            ("/?q='", "/?q='"),
        ] {
            assert!(covers(pattern, path), "{pattern} {path}");
        }
        assert!(!covers("/a%2Fb", "/a/b") && !covers("/a%2Ab", "/axb"));
    }

    #[test]
    fn agrees_with_plain_backtracking() {
        fn slow(pattern: &[u8], target: &[u8]) -> bool {
            match pattern {
                [] => true,
                [b'$'] => target.is_empty(),
                [b'*', rest @ ..] => (0..=target.len()).any(|skip| slow(rest, &target[skip..])),
                [first, rest @ ..] => target.first() == Some(first) && slow(rest, &target[1..]),
            }
        }
        let mut random = fastrand::Rng::with_seed(1);
        let mut text = |letters: &[char], end: &[&str]| -> String {
            let body: String = (0..random.usize(..7))
                .map(|_| letters[random.usize(..letters.len())])
                .collect();
            body + end[random.usize(..end.len())]
        };
        for _ in 0..20_000 {
            let (pattern, target) = (text(&['a', 'b', '*'], &["", "$"]), text(&['a', 'b'], &[""]));
            assert_eq!(
                matches(&pattern, &target),
                slow(pattern.as_bytes(), target.as_bytes()),
                "{pattern} {target}"
            );
        }
    }
}
