//! A second reading of robots.txt, from RFC 9309.

use std::time::Duration;

const MOST_BYTES: usize = 512 * 1024;

struct Rule {
    allow: bool,
    pattern: String,
    line: usize,
    /// Tells one merged group's rules from another's.
    group: usize,
}

pub struct RobotsTxt {
    rules: Vec<Rule>,
    pub crawl_delay: Duration,
}

#[derive(Clone, Copy, PartialEq)]
enum Key {
    Agent,
    Allow,
    Disallow,
    Delay,
}

impl RobotsTxt {
    /// Keeps what is said to the first of `agents` that the file names, or else to `*`.
    pub fn parse(body: &[u8], agents: &[String]) -> Self {
        let lines = lines(body);
        let names = |agent: &str, value: &str| match agent {
            "*" => value.split_whitespace().next() == Some("*"),
            _ => {
                let mut tokens =
                    value.split(|c: char| !(c.is_ascii_alphabetic() || "-_".contains(c)));
                tokens
                    .next()
                    .is_some_and(|token| token.eq_ignore_ascii_case(agent))
            }
        };
        let is_named = |agent: &&str| {
            lines
                .iter()
                .any(|(_, key, value)| *key == Key::Agent && names(agent, value))
        };
        let us = agents
            .iter()
            .map(String::as_str)
            .find(is_named)
            .unwrap_or("*");

        let mut file = Self {
            rules: Vec::new(),
            crawl_delay: Duration::ZERO,
        };
        let (mut group, mut has_rules, mut is_ours) = (0, false, false);
        // A Crawl-delay does not end a group, and binds only the names just above it.
        let (mut last_key, mut delay_is_ours) = (Key::Agent, false);
        for (line, key, value) in &lines {
            match key {
                Key::Agent => {
                    if has_rules {
                        (group, has_rules, is_ours) = (*line, false, false);
                    }
                    is_ours |= names(us, value);
                    delay_is_ours = names(us, value) || (delay_is_ours && last_key == Key::Agent);
                }
                Key::Allow | Key::Disallow => {
                    has_rules = true;
                    if is_ours && !value.is_empty() {
                        let pattern = match value.strip_suffix('$') {
                            Some(anchored) => spell(anchored, true) + "$",
                            None => spell(value, true),
                        };
                        file.rules.push(Rule {
                            allow: *key == Key::Allow,
                            pattern,
                            line: *line,
                            group,
                        });
                    }
                }
                Key::Delay if delay_is_ours => {
                    file.crawl_delay = file.crawl_delay.max(seconds(value))
                }
                Key::Delay => {}
            }
            last_key = *key;
        }
        file
    }

    /// The longest match decides. Allow wins a tie, but only against its own group.
    pub fn forbidding_line(&self, target: &str) -> Option<usize> {
        if self.rules.is_empty() || target == "/robots.txt" {
            return None;
        }
        // A spelt target holds no bare `$`, so with one added, a pattern's `$` matches like any other byte.
        let target = spell(target, false) + "$";
        let mut found: Vec<_> = self
            .rules
            .iter()
            .filter(|rule| matches(&rule.pattern, &target))
            .collect();
        let longest = found.iter().map(|rule| rule.pattern.len()).max()?;
        found.retain(|rule| rule.pattern.len() == longest);
        let allowing: foldhash::HashSet<_> = found
            .iter()
            .filter(|rule| rule.allow)
            .map(|rule| rule.group)
            .collect();
        found
            .iter()
            .find(|rule| !allowing.contains(&rule.group))
            .map(|rule| rule.line)
    }
}

/// The lines that say something: number, key and value. Common misspellings count, as does a missing colon.
fn lines(body: &[u8]) -> Vec<(usize, Key, String)> {
    let mut body = &body[..body.len().min(MOST_BYTES)];
    if body.len() == MOST_BYTES {
        body = &body[..body
            .iter()
            .rposition(|byte| b"\r\n".contains(byte))
            .unwrap_or(0)];
    }
    let text = match encoding_rs::Encoding::for_bom(body) {
        Some((encoding, 2)) => encoding.decode(body).0.into_owned().into_bytes(),
        _ => body.to_vec(),
    };
    let text =
        percent_encoding::percent_encode(&text, &percent_encoding::AsciiSet::EMPTY).to_string();
    // A byte-order mark, or what an editor left of one.
    let mark = ["%EF%BB%BF", "%EF%BB", "%EF"]
        .into_iter()
        .find(|mark| body.first() >= Some(&0xef) && text.starts_with(mark));
    let text = &text[mark.map_or(0, str::len)..];
    let read = |(index, line): (usize, &str)| {
        let line = line.split('#').next()?.trim();
        let is_one_word = |(_, value): &(&str, &str)| !value.trim().contains([' ', '\t']);
        let (key, value) = line
            .split_once(':')
            .or_else(|| line.split_once([' ', '\t']).filter(is_one_word))?;
        let key = key.trim().to_ascii_lowercase();
        let is = |spellings: &[&str]| spellings.iter().any(|spelling| key.starts_with(spelling));
        let key = match () {
            () if is(&["user-agent", "useragent", "user agent"]) => Key::Agent,
            () if is(&["allow"]) => Key::Allow,
            () if is(&[
                "disallow",
                "dissallow",
                "dissalow",
                "disalow",
                "diasllow",
                "disallaw",
            ]) =>
            {
                Key::Disallow
            }
            () if key.replace([' ', '-', '_'], "") == "crawldelay" => Key::Delay,
            () => return None,
        };
        Some((index + 1, key, value.trim().to_owned()))
    };
    text.replace("\r\n", "\n")
        .split(['\r', '\n'])
        .enumerate()
        .filter_map(read)
        .collect()
}

fn seconds(value: &str) -> Duration {
    let number = value.replace(',', ".");
    match number
        .trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == ' ')
        .parse()
    {
        Ok(seconds @ 0.0..) => Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX),
        _ => Duration::ZERO,
    }
}

/// One spelling for both sides: unreserved bytes bare, delimiters as they were written, and the rest escaped.
fn spell(text: &str, is_pattern: bool) -> String {
    let (mut spelt, mut at) = (String::with_capacity(text.len()), 0);
    while let Some(&written) = text.as_bytes().get(at) {
        let hex = text
            .get(at + 1..at + 3)
            .filter(|hex| written == b'%' && !hex.starts_with('+'));
        let escaped = hex.and_then(|hex| u8::from_str_radix(hex, 16).ok());
        let byte = escaped.unwrap_or(written);
        let is_delimiter = b"/?=&;:@+,!()[]".contains(&byte) || (is_pattern && byte == b'*');
        if byte.is_ascii_alphanumeric()
            || b"-._~".contains(&byte)
            || (is_delimiter && escaped.is_none())
        {
            spelt.push(byte.into());
        } else {
            spelt += percent_encoding::percent_encode_byte(byte);
        }
        at += if escaped.is_some() { 3 } else { 1 };
    }
    spelt
}

/// The first piece must start the target. Each later one takes the first place that it fits.
fn matches(pattern: &str, target: &str) -> bool {
    let (first, others) = pattern.split_once('*').unwrap_or((pattern, ""));
    let Some(mut rest) = target.strip_prefix(first) else {
        return false;
    };
    others.split('*').all(|piece| {
        // `contains` is much the quicker way to learn that a piece is absent.
        let found = rest
            .contains(piece)
            .then(|| rest.split_once(piece))
            .flatten();
        found.inspect(|(_, after)| rest = after).is_some()
    })
}
