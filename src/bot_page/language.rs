//! The languages, each one file of phrases in `languages/`.

use crate::policy::Span;
use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::Duration;

const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/languages.rs"));

#[derive(Debug)]
pub struct Language {
    pub code: &'static str,
    pub(super) phrases: BTreeMap<String, String>,
}

impl Language {
    pub fn all() -> &'static [Self] {
        static ALL: LazyLock<Vec<Language>> = LazyLock::new(|| {
            let read = |&(code, text)| Language {
                code,
                phrases: toml::from_str(text).expect("a language is valid TOML"),
            };
            FILES.iter().map(read).collect()
        });
        &ALL
    }

    pub fn english() -> &'static Self {
        Self::find("en").expect("there is an English file")
    }

    /// Takes `fr`, `FR`, `fr-CA` or `fr_FR.UTF-8`.
    pub fn find(tag: &str) -> Option<&'static Self> {
        let with_code = |code: &str| {
            Self::all()
                .iter()
                .find(|language| language.code.eq_ignore_ascii_case(code))
        };
        with_code(tag.trim()).or_else(|| with_code(tag.trim().split(['-', '_']).next()?))
    }

    pub fn phrase(&self, key: &str) -> &str {
        self.phrases
            .get(key)
            .unwrap_or_else(|| panic!("{}.toml has no phrase {key:?}", self.code))
    }

    /// A phrase with each `{name}` filled in, in one pass, so that a value's own braces mean nothing.
    pub fn say(&self, key: &str, values: &[(&str, &str)]) -> String {
        let mut pieces = self.phrase(key).split('{');
        let mut said = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (name, rest) = piece.split_once('}').unwrap_or((piece, ""));
            let value = values.iter().find(|(known, _)| *known == name);
            said.extend([
                value
                    .unwrap_or_else(|| panic!("{key:?} is given no {name:?}"))
                    .1,
                rest,
            ]);
        }
        said
    }

    pub fn number(&self, number: impl Into<u128>) -> String {
        let digits = number.into().to_string();
        let groups: Vec<_> = digits
            .as_bytes()
            .rchunks(3)
            .rev()
            .map(String::from_utf8_lossy)
            .collect();
        groups.join(self.phrase("thousands"))
    }

    /// Exactly, in the largest unit that divides it.
    pub fn duration(&self, duration: Duration) -> String {
        let written = if duration == crate::conduct::DAY {
            "24h".into()
        } else {
            Span(duration).to_string()
        };
        let (count, unit) = written.split_at(written.find(char::is_alphabetic).unwrap_or_default());
        let count: u128 = count.parse().unwrap_or_default();
        let key = format!("{}_{unit}", if count == 1 { "one" } else { "many" });
        self.say(&key, &[("count", &self.number(count))])
    }

    /// As in "a, b and c".
    pub fn list(&self, items: &[String]) -> String {
        match items {
            [earlier @ .., last] if !earlier.is_empty() => {
                self.say("list", &[("earlier", &earlier.join(", ")), ("last", last)])
            }
            _ => items.concat(),
        }
    }
}
