//! One robots.txt, as it applies to us. The `robotstxt` crate splits it into lines; its matcher is wrong, so
//! grouping and matching are done here.

use super::normal_form::{escape, escaped_byte};
use super::pattern;
use crate::policy::Policy;
use robotstxt::RobotsParseHandler;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use url::Url;

/// Only this much of a file is read (RFC 9309 asks for 500 KiB at least).
pub const MAX_BYTES: usize = 512 * 1024;
const MAX_SITEMAPS: usize = 1000;
const MOST_SHELVED: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    pub allow: bool,
    pub pattern: Box<str>,
    pub line: u32,
    /// The first `User-agent` line of the rule's group.
    pub group_line: u32,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Robots {
    /// Longest first, so that the first match decides.
    rules: Vec<Rule>,
    pub crawl_delay: Option<Duration>,
    pub sitemaps: Vec<String>,
    /// `Content-Signal` and `Content-Usage` values, such as `search=yes`.
    pub signals: Vec<String>,
}

impl Robots {
    /// `agents` are our names, the most specific first. `*` applies only if no group has any of them.
    pub fn parse(body: &[u8], agents: &[String]) -> Self {
        let sections = vec![None; agents.len() + 1];
        let mut reader = Reader {
            agents,
            sections,
            ..Reader::default()
        };
        robotstxt::parse_robotstxt(&to_ascii(body), &mut reader);
        let mut robots = reader
            .sections
            .into_iter()
            .flatten()
            .next()
            .unwrap_or_default();
        robots
            .rules
            .sort_by_key(|rule| std::cmp::Reverse(rule.pattern.len()));
        robots.rules.shrink_to_fit();
        Self {
            sitemaps: reader.sitemaps,
            ..robots
        }
    }

    pub fn allows(&self, url: &Url) -> bool {
        self.deciding_rule(url).is_none_or(|rule| rule.allow)
    }

    /// The longest match. Allow wins a tie within a group, but not against another group: a CDN's
    /// `Allow: /` must not undo the site's own `Disallow: /`.
    pub fn deciding_rule(&self, url: &Url) -> Option<&Rule> {
        let target = pattern::target(url);
        if self.rules.is_empty() || target == "/robots.txt" {
            return None;
        }
        let first = self
            .rules
            .iter()
            .position(|rule| pattern::matches(&rule.pattern, &target))?;
        let length = self.rules[first].pattern.len();
        let as_long = self.rules[first..]
            .iter()
            .take_while(|rule| rule.pattern.len() == length);
        let tied: Vec<_> = as_long
            .filter(|rule| pattern::matches(&rule.pattern, &target))
            .collect();
        let mut groups = tied.chunk_by(|a, b| a.group_line == b.group_line);
        let forbidding = groups.find(|group| group.iter().all(|rule| !rule.allow));
        forbidding
            .map(|group| group[0])
            .or_else(|| tied.into_iter().find(|rule| rule.allow))
    }

    /// `Content-Signal: search=no` counts as `noindex`.
    pub fn forbids_search(&self) -> bool {
        self.signals
            .iter()
            .any(|signal| signal == "search=no" || signal == "search=n")
    }
}

/// Files that were lately parsed, so that sites with the same file share it.
#[derive(Default)]
pub struct Shelf(HashMap<(i64, i64), Arc<Robots>>);

impl Shelf {
    pub fn get(&self, version: i64, policy: &Policy) -> Option<Arc<Robots>> {
        self.0.get(&(version, policy.version)).cloned()
    }

    pub fn parse(&mut self, version: i64, body: &[u8], policy: &Policy) -> Arc<Robots> {
        if self.0.len() >= MOST_SHELVED {
            self.0.clear();
        }
        let parse = || Robots::parse(body, &policy.identity.agents()).into();
        let entry = self.0.entry((version, policy.version));
        entry.or_insert_with(parse).clone()
    }
}

/// The name at the start of a `User-agent` value, such as `Bot` in `Bot/1.0`.
pub fn token(agent: &str) -> &str {
    agent
        .split(|c: char| !c.is_ascii_alphabetic() && c != '-' && c != '_')
        .next()
        .unwrap_or_default()
}

/// The parser panics on some non-ASCII lines and mangles a stray `%`, so it is given neither.
fn to_ascii(body: &[u8]) -> String {
    let mut body = &body[..body.len().min(MAX_BYTES)];
    if body.len() == MAX_BYTES {
        // Half an Allow line would allow more than the whole one.
        body = &body[..memchr::memrchr2(b'\n', b'\r', body).unwrap_or(0)];
    }
    let decoded = encoding_rs::Encoding::for_bom(body)
        .filter(|(encoding, _)| *encoding != encoding_rs::UTF_8);
    let decoded = decoded.map(|(encoding, _)| encoding.decode(body).0);
    let body = decoded.as_ref().map_or(body, |text| text.as_bytes());
    let mark = body
        .iter()
        .zip(b"\xEF\xBB\xBF")
        .take_while(|(byte, mark)| byte == mark)
        .count();
    let mut text = String::with_capacity(body.len());
    for (at, &byte) in body.iter().enumerate().skip(mark) {
        if b" \t\x0b\x0c".contains(&byte) && (text.is_empty() || text.ends_with(['\n', '\r'])) {
            // It would pass over an indented line that has no colon.
        } else if byte.is_ascii() && (byte != b'%' || escaped_byte(&body[at..]).is_some()) {
            text.push(byte.into());
        } else {
            text.push_str(escape(byte));
        }
    }
    text
}

#[derive(Default)]
struct Reader<'a> {
    agents: &'a [String],
    /// What is said to each of our names, and last to `*`.
    sections: Vec<Option<Robots>>,
    /// The sections that the current group speaks to.
    group: Vec<usize>,
    group_line: u32,
    group_has_rules: bool,
    /// Those named since the last Crawl-delay: a delay binds only the names just above it.
    delayed: Vec<usize>,
    after_delay: bool,
    sitemaps: Vec<String>,
}

impl Reader<'_> {
    fn add_rule(&mut self, line: u32, value: &str, allow: bool) {
        self.group_has_rules = true;
        for &section in self.group.iter().filter(|_| !value.is_empty()) {
            let rule = Rule {
                allow,
                pattern: pattern::compile(value).into(),
                line,
                group_line: self.group_line,
            };
            self.sections[section]
                .get_or_insert_default()
                .rules
                .push(rule);
        }
    }

    fn add_delay(&mut self, value: &str) {
        self.after_delay = true;
        let number = value
            .trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == ' ')
            .replace(',', ".");
        let Some(seconds) = number.parse::<f64>().ok().filter(|seconds| *seconds >= 0.0) else {
            return;
        };
        let delay = Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
        for &section in &self.delayed {
            let known = &mut self.sections[section].get_or_insert_default().crawl_delay;
            *known = Some(delay).max(*known);
        }
    }

    fn add_signals(&mut self, value: &str) {
        let signals = value
            .split(',')
            .map(|signal| signal.trim().to_ascii_lowercase().replace(" = ", "="));
        for signal in signals.take(16) {
            for &section in &self.group {
                let known = &mut self.sections[section].get_or_insert_default().signals;
                if known.len() < 16 && !known.contains(&signal) {
                    known.push(signal.clone());
                }
            }
        }
    }
}

impl RobotsParseHandler for Reader<'_> {
    fn handle_robots_start(&mut self) {}

    fn handle_robots_end(&mut self) {}

    fn handle_user_agent(&mut self, line: u32, value: &str) {
        if self.group_has_rules || self.after_delay {
            self.delayed.clear();
        }
        if self.group_has_rules || self.group_line == 0 {
            self.group.clear();
            self.group_line = line;
        }
        (self.group_has_rules, self.after_delay) = (false, false);
        let token = token(value);
        let is_general = value.split_whitespace().next() == Some("*");
        let named = self
            .agents
            .iter()
            .position(|agent| agent.eq_ignore_ascii_case(token));
        if let Some(section) = named.or(is_general.then_some(self.agents.len())) {
            self.sections[section].get_or_insert_default();
            for list in [&mut self.group, &mut self.delayed] {
                if !list.contains(&section) {
                    list.push(section);
                }
            }
        }
    }

    fn handle_allow(&mut self, line: u32, value: &str) {
        self.add_rule(line, value, true);
    }

    fn handle_disallow(&mut self, line: u32, value: &str) {
        self.add_rule(line, value, false);
    }

    fn handle_sitemap(&mut self, _: u32, value: &str) {
        if self.sitemaps.len() < MAX_SITEMAPS && !value.is_empty() {
            self.sitemaps.push(value.into());
        }
    }

    fn handle_unknown_action(&mut self, _: u32, action: &str, value: &str) {
        match action
            .to_ascii_lowercase()
            .replace([' ', '_', '-'], "")
            .as_str()
        {
            "crawldelay" => self.add_delay(value),
            "contentsignal" | "contentusage" => self.add_signals(value),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(body: impl AsRef<[u8]>) -> Robots {
        Robots::parse(body.as_ref(), &["Bot-news".into(), "Bot".into()])
    }

    fn allows(body: impl AsRef<[u8]>, path: &str) -> bool {
        read(body).allows(&Url::parse(&format!("http://a.example{path}")).unwrap())
    }

    #[test]
    fn the_most_specific_name_applies() {
        let general = "User-agent: *\nDisallow: /a\n";
        let parent = format!("{general}User-agent: bot/1.0\nDisallow: /b\n");
        let own = format!("{parent}User-agent: BOT-NEWS\nDisallow: /c\n");
        for (body, closed) in [(general, "/a"), (&parent, "/b"), (&own, "/c")] {
            for path in ["/a", "/b", "/c"] {
                assert_eq!(allows(body, path), path != closed, "{path} under {body}");
            }
        }
    }

    #[test]
    fn allow_wins_a_tie_only_within_a_group() {
        assert!(allows("User-agent: *\nDisallow: /\nAllow: /", "/a"));
        assert!(!allows(
            "User-agent: *\nAllow: /\n\nUser-agent: *\nDisallow: /",
            "/a"
        ));
        assert!(allows(
            "User-agent: *\nAllow: /a\n\nUser-agent: *\nDisallow: /",
            "/a"
        ));
    }

    #[test]
    fn a_block_with_only_a_delay_joins_the_next() {
        let body =
            "User-agent: *\nCrawl-delay: 4\n\nUser-agent: RudeBot\nCrawl-delay: 60\nDisallow: /";
        assert!(!allows(body, "/a"));
        assert_eq!(read(body).crawl_delay, Some(Duration::from_secs(4)));
    }

    #[test]
    fn odd_delays() {
        let delay = |value: &str| read(format!("User-agent: *\nCRAWL-DELAY: {value}")).crawl_delay;
        assert_eq!(delay("1,5"), Some(Duration::from_millis(1500)));
        assert_eq!(delay("10s"), Some(Duration::from_secs(10)));
        assert_eq!(delay("1e999"), Some(Duration::MAX));
        assert_eq!(
            [delay("-1"), delay("NaN"), delay("inf"), delay("")],
            [None; 4]
        );
    }

    #[test]
    fn files_as_they_are_saved() {
        assert!(!allows(
            b"\xEF\xBB\xBFUser-agent: *\r# r\xE9serv\xE9\rDisallow: /shop",
            "/shop"
        ));
        assert!(!allows("User-agent: *\n  Disallow /shop", "/shop"));
        let utf16: Vec<u8> = "\u{FEFF}User-agent: *\r\nDisallow: /shop"
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        assert!(!allows(utf16, "/shop"));
        assert!(!allows(
            format!(
                "# {}\nUser-agent: *\nDisallow: /é100%/ab",
                "é".repeat(20_000)
            ),
            "/é100%/ab"
        ));
    }

    #[test]
    fn a_line_cut_by_the_size_limit_is_left_out() {
        let start = "User-agent: *\nDisallow: /\n#";
        let body = format!(
            "{start}{}\nAllow: /public",
            "x".repeat(MAX_BYTES - start.len() - "\nAllow: /p".len())
        );
        assert!(!allows(body, "/private"));
    }
}
