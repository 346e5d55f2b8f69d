//! JSON as pages really hold it: wrapped in comments, put together by templates, or a script's literal.

use serde_json::{Map, Value};

/// serde_json stops at the same depth.
const MAX_DEPTH: usize = 128;
/// A value may take two bytes of text, and hundreds of memory.
const MAX_VALUES: usize = 1_000_000;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Excess {
    #[error("JSON nested more than {MAX_DEPTH} deep was not read")]
    Depth,
    #[error("JSON of more than {MAX_VALUES} values was not read")]
    Values,
}

/// Every object and array at the top of `text`, whatever stands between them.
pub fn all(text: &str) -> Result<Vec<Value>, Excess> {
    // serde_json is faster, but counts nothing.
    if text.len() <= 2 * MAX_VALUES
        && let Ok(value) = serde_json::from_str(text)
    {
        return Ok(vec![value]);
    }
    let mut parser = Parser::new(text);
    std::iter::from_fn(|| parser.next_container()).collect()
}

/// The first object or array in `text`.
pub fn first(text: &str) -> Result<Option<Value>, Excess> {
    Parser::new(text).next_container().transpose()
}

struct Parser<'a> {
    rest: &'a str,
    values: usize,
}

impl<'a> Parser<'a> {
    fn new(rest: &'a str) -> Self {
        Self { rest, values: 0 }
    }

    fn next_container(&mut self) -> Option<Result<Value, Excess>> {
        loop {
            self.rest = &self.rest[self.rest.find(['{', '['])?..];
            match self.rest.strip_prefix("[CDATA[") {
                Some(rest) => self.rest = rest,
                None => return Some(self.value(0)),
            }
        }
    }

    fn value(&mut self, depth: usize) -> Result<Value, Excess> {
        self.values += 1;
        match self.peek() {
            _ if self.values > MAX_VALUES => Err(Excess::Values),
            Some('{' | '[') if depth >= MAX_DEPTH => Err(Excess::Depth),
            Some('{') => self.object(depth + 1),
            Some('[') => self.array(depth + 1),
            Some(quote @ ('"' | '\'')) => Ok(self.string(quote).map_or(Value::Null, Value::String)),
            _ => Ok(self.bare_value()),
        }
    }

    fn object(&mut self, depth: usize) -> Result<Value, Excess> {
        self.advance();
        let mut members = Map::new();
        while let Some(next) = self.next_member() {
            let key = match next {
                '"' | '\'' => self.string(next).unwrap_or_default(),
                _ => self.take_until(&[':', ',', '}', ']']).trim().to_owned(),
            };
            if self.peek() == Some(':') {
                self.advance();
                let value = self.value(depth)?;
                members.insert(key, self.with_decimal_comma(value));
            }
        }
        Ok(Value::Object(members))
    }

    /// Mends a template's `"price": 12,50,`. With no colon after them, the digits are not a key.
    fn with_decimal_comma(&mut self, value: Value) -> Value {
        let Some(after) = self.rest.strip_prefix(',').filter(|_| value.is_number()) else {
            return value;
        };
        let rest = after.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        if rest.len() == after.len() || rest.trim_start().starts_with(':') {
            return value;
        }
        self.rest = rest;
        Value::String(format!("{value},{}", &after[..after.len() - rest.len()]))
    }

    fn array(&mut self, depth: usize) -> Result<Value, Excess> {
        self.advance();
        let mut members = Vec::new();
        while self.next_member().is_some() {
            members.push(self.value(depth)?);
        }
        Ok(Value::Array(members))
    }

    /// The first character of a container's next member. Commas may be missing or spare.
    fn next_member(&mut self) -> Option<char> {
        loop {
            match self.peek()? {
                ',' => self.advance(),
                '}' | ']' => {
                    self.advance();
                    return None;
                }
                other => return Some(other),
            }
        }
    }

    /// Nothing if the text ends first, since half a price is a wrong price.
    fn string(&mut self, quote: char) -> Option<String> {
        self.advance();
        let mut string = String::new();
        loop {
            string.push_str(self.take_until(&[quote, '\\']));
            let stop = self.rest.chars().next()?;
            self.advance();
            match stop {
                '\\' => string.extend(self.escape()),
                _ if self.is_past_a_string() => return Some(string),
                _ => string.push(quote),
            }
        }
    }

    /// Tells a closing quote from one that a template left unescaped, as in `"24" screen"`.
    fn is_past_a_string(&self) -> bool {
        let next = self.rest.trim_start();
        let gap = &self.rest[..self.rest.len() - next.len()];
        match next.strip_prefix(',').map(str::trim_start) {
            Some(member) => {
                let key_end =
                    member.trim_start_matches(|c: char| c.is_alphanumeric() || "_$".contains(c));
                !member.starts_with(char::is_alphabetic)
                    || key_end.trim_start().starts_with([':', ',', ']'])
            }
            None => {
                next.is_empty()
                    || next.starts_with([':', '}', ']'])
                    || next.starts_with("//")
                    || next.starts_with("/*")
                    || (gap.contains('\n') && next.starts_with('"'))
            }
        }
    }

    fn escape(&mut self) -> Option<char> {
        let escaped = self.rest.chars().next()?;
        self.advance();
        match escaped {
            'n' => Some('\n'),
            'r' => Some('\r'),
            't' => Some('\t'),
            'b' => Some('\u{8}'),
            'f' => Some('\u{c}'),
            'x' => self.hex(2).and_then(|code| char::from_u32(code.into())),
            'u' => {
                let mut units = vec![self.hex(4)?];
                if (0xd800..0xdc00).contains(&units[0])
                    && let Some(rest) = self.rest.strip_prefix("\\u")
                {
                    self.rest = rest;
                    units.extend(self.hex(4));
                }
                char::decode_utf16(units).find_map(Result::ok)
            }
            other => Some(other),
        }
    }

    fn hex(&mut self, length: usize) -> Option<u16> {
        let (digits, rest) = self.rest.split_at_checked(length)?;
        let code = u16::from_str_radix(digits, 16).ok()?;
        self.rest = rest;
        Some(code)
    }

    /// A number, a word, or an expression, which is kept as text.
    fn bare_value(&mut self) -> Value {
        let text = self.take_until(&[',', '}', ']', '\n', '"']).trim();
        let text = text
            .split_once(" /")
            .map_or(text, |(value, _comment)| value.trim_end());
        if self.rest.is_empty() || matches!(text, "" | "undefined") {
            return Value::Null;
        }
        serde_json::from_str(text).unwrap_or_else(|_| Value::String(text.to_owned()))
    }

    /// The next character that is neither space nor part of a comment.
    fn peek(&mut self) -> Option<char> {
        loop {
            self.rest = self.rest.trim_start();
            let end = match self.rest.get(..2) {
                Some("//") => "\n",
                Some("/*") => "*/",
                _ => return self.rest.chars().next(),
            };
            self.rest = self.rest[2..].split_once(end).map_or("", |(_, rest)| rest);
        }
    }

    fn advance(&mut self) {
        let mut chars = self.rest.chars();
        chars.next();
        self.rest = chars.as_str();
    }

    fn take_until(&mut self, stops: &[char]) -> &'a str {
        let (taken, rest) = self
            .rest
            .split_at(self.rest.find(stops).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn common_faults_are_mended() {
        for (text, meant) in [
            ("{\"a\": \"x\ny\"};", json!({"a": "x\ny"})),
            (r#"{"a": [1, 2,], "b": 3,},"#, json!({"a": [1, 2], "b": 3})),
            ("//<![CDATA[\n{\"a\": 1}\n//]]>", json!({"a": 1})),
            (
                "<!-- {\"a\": 1 // one\n, /* two */ \"b\": 2} -->",
                json!({"a": 1, "b": 2}),
            ),
            (
                r#"{"a": "24" screen, "flat", black", "b": 1}"#,
                json!({"a": r#"24" screen, "flat", black"#, "b": 1}),
            ),
            (
                "{\"a\": \"x\"\n \"b\": 2\n \"c\": , \"d\": 007}",
                json!({"a": "x", "b": 2, "c": null, "d": "007"}),
            ),
            (
                r#"{"a": 12,50, "b": "it\'s \ud83d\ude00\ud83d"}"#,
                json!({"a": "12,50", "b": "it's 😀"}),
            ),
            (
                "{a: 'x', b: undefined, c: true}",
                json!({"a": "x", "b": null, "c": true}),
            ),
            (r#"{"a": 1, "price": "12"#, json!({"a": 1, "price": null})),
            (r#"{"price": 12"#, json!({"price": null})),
        ] {
            assert_eq!(all(text), Ok(vec![meant]), "{text}");
        }
        assert_eq!(all("{}\n[1]"), Ok(vec![json!({}), json!([1])]));
    }

    #[test]
    fn sound_json_is_read_as_it_is() {
        let sound = json!({"a": [1, 20, "x"], "b": ["y", null, "z", true], "c": {"d": "\"é\": \\"}, "e": -1.5});
        assert_eq!(first(&format!("state = {sound}; go()")), Ok(Some(sound)));
    }

    #[test]
    fn deep_nesting_is_refused() {
        assert_eq!(all(&"[".repeat(1_000_000)), Err(Excess::Depth));
        assert_eq!(all(&"{\"a\":".repeat(MAX_DEPTH + 1)), Err(Excess::Depth));
    }

    #[test]
    fn too_many_values_are_refused() {
        assert_eq!(
            all(&format!("[{}0]", "{},".repeat(MAX_VALUES))),
            Err(Excess::Values)
        );
    }

    #[test]
    fn any_jumble_comes_to_an_end() {
        let pieces = [
            "{", "}", "[", "]", "\"", "'", ":", ",", "\\", "u", "é", "1", " ", "\n", "/", "*",
        ];
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..20_000 {
            let text: String = (0..24)
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect();
            assert!(all(&text).is_ok(), "{text}");
        }
    }
}
