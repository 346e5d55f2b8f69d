//! The attributes of a tag, read only when they are asked for.

use super::masks::find;
use super::name::{ends_name, leading_letters};

/// Yields names and values as written, up to the `>` that ends the tag.
#[derive(Clone)]
pub struct Attributes<'a> {
    text: &'a str,
    position: usize,
    /// Where the last attribute ended.
    end: usize,
}

impl<'a> Attributes<'a> {
    /// `text` starts just after the tag's name, and may go on past the tag.
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            position: 0,
            end: 0,
        }
    }

    /// The values of these lower-case names. Of two attributes with one name, the first counts.
    #[inline(always)]
    pub fn values<const N: usize>(self, names: [&str; N]) -> [Option<&'a str>; N] {
        let mut values = [None; N];
        for (name, value) in self {
            if let Some(index) = names
                .iter()
                .position(|wanted| wanted.eq_ignore_ascii_case(name))
            {
                values[index].get_or_insert(value);
            }
        }
        values
    }

    /// Where the tag's `>` is, if it has one, and whether the tag closes itself.
    pub fn finish(mut self) -> Option<(usize, bool)> {
        self.by_ref().for_each(drop);
        let self_closing = self.text[self.end..self.position].ends_with('/');
        (self.position < self.text.len()).then_some((self.position, self_closing))
    }

    /// A space, a few letters, `="` and a value: read without a loop.
    #[inline(always)]
    fn usual(&mut self) -> Option<(&'a str, &'a str)> {
        let rest = &self.text.as_bytes()[self.position..];
        let [b' ', head @ ..] = rest.first_chunk::<11>()? else {
            return None;
        };
        let letters = leading_letters(head.first_chunk()?);
        if letters == 0 || head[letters..letters + 2] != *b"=\"" {
            return None;
        }
        let (name, value) = (self.position + 1, self.position + letters + 3);
        let quote = value + find(b'"', &rest[letters + 3..])?;
        (self.position, self.end) = (quote + 1, quote + 1);
        Some((&self.text[name..name + letters], &self.text[value..quote]))
    }

    #[inline(always)]
    fn unusual(&mut self) -> Option<(&'a str, &'a str)> {
        if self.skip(|byte| byte.is_ascii_whitespace() || byte == b'/')? == b'>' {
            return None;
        }
        let start = self.position;
        // A name may start with `=`.
        self.position += 1;
        self.skip(|byte| byte > b'>' || !(ends_name(byte) || byte == b'='));
        let name = &self.text[start..self.position];
        let mut value = "";
        if self.skip(|byte| byte.is_ascii_whitespace()) == Some(b'=') {
            self.position += 1;
            value = self.value()?;
        }
        self.end = self.position;
        Some((name, value))
    }

    #[inline(always)]
    fn skip(&mut self, skipped: impl Fn(u8) -> bool) -> Option<u8> {
        loop {
            let byte = *self.text.as_bytes().get(self.position)?;
            if !skipped(byte) {
                return Some(byte);
            }
            self.position += 1;
        }
    }

    #[inline(always)]
    fn value(&mut self) -> Option<&'a str> {
        let first = self.skip(|byte| byte.is_ascii_whitespace())?;
        let start = self.position;
        if first != b'"' && first != b'\'' {
            self.skip(|byte| !byte.is_ascii_whitespace() && byte != b'>');
            return Some(&self.text[start..self.position]);
        }
        self.position = self.text.len();
        let quote = start + 1 + find(first, &self.text.as_bytes()[start + 1..])?;
        self.position = quote + 1;
        Some(&self.text[start + 1..quote])
    }
}

impl<'a> Iterator for Attributes<'a> {
    type Item = (&'a str, &'a str);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.text.as_bytes().get(self.position) == Some(&b'>') {
            return None;
        }
        match self.usual() {
            None => self.unusual(),
            attribute => attribute,
        }
    }
}

/// Whether a list such as `rel`'s holds this word.
#[inline]
pub fn has_word(list: Option<&str>, word: &str) -> bool {
    list.is_some_and(|list| {
        list.split(|c: char| c.is_ascii_whitespace() || c == ',')
            .any(|item| item.eq_ignore_ascii_case(word))
    })
}
