//! Robots meta tags and `X-Robots-Tag`.

use super::html::entities::decode_attribute;
use super::{Directives, timestamp};

/// These have a colon, but name no bot.
const WITH_VALUE: [&str; 4] = [
    "unavailable_after",
    "max-snippet",
    "max-image-preview",
    "max-video-preview",
];

impl Directives {
    pub fn from_headers(values: &[String], agents: &[String]) -> Self {
        let mut directives = Self::default();
        for value in values {
            directives.add(value, agents);
        }
        directives
    }

    pub(super) fn add_meta(&mut self, name: &str, content: &str, agents: &[String]) {
        if name.eq_ignore_ascii_case("robots") || is_ours(name, agents) {
            self.add(&decode_attribute(content), agents);
        }
    }

    /// `name:` limits the rules after it to that bot, until the next name.
    fn add(&mut self, list: &str, agents: &[String]) {
        let list = list.to_ascii_lowercase();
        let mut items = list.split(',').map(str::trim).peekable();
        let mut applies = true;
        while let Some(mut item) = items.next() {
            if let Some((name, rest)) = item.split_once(':')
                && is_bot_name(name.trim())
            {
                applies = matches!(name.trim(), "*" | "robots") || is_ours(name.trim(), agents);
                item = rest;
            }
            let (rules, value) = item.split_once(':').unwrap_or((item, ""));
            let mut date = value.trim().to_ascii_uppercase();
            if rules.trim_end().ends_with(WITH_VALUE[0])
                && !date.contains(|c: char| c.is_ascii_digit())
            {
                // The comma after a weekday does not end the date.
                let rest = items.next_if(|next| next.starts_with(|c: char| c.is_ascii_digit()));
                date = rest.unwrap_or_default().to_ascii_uppercase();
            }
            if applies {
                // Pages also write `noindex nofollow` and `noindex; nofollow`.
                rules
                    .split([' ', ';', '\t', '\n', '\r'])
                    .for_each(|rule| self.obey(rule, &date));
            }
        }
    }

    fn obey(&mut self, rule: &str, date: &str) {
        match rule {
            "noindex" => self.noindex = true,
            "nofollow" => self.nofollow = true,
            "none" => (self.noindex, self.nofollow) = (true, true),
            "noarchive" => self.noarchive = true,
            "unavailable_after" => {
                self.unavailable_after = self
                    .unavailable_after
                    .into_iter()
                    .chain(timestamp::parse(date))
                    .min();
            }
            _ => {}
        }
    }
}

fn is_bot_name(word: &str) -> bool {
    !WITH_VALUE.contains(&word) && !word.contains([' ', ';'])
}

fn is_ours(name: &str, agents: &[String]) -> bool {
    agents.iter().any(|agent| agent.eq_ignore_ascii_case(name))
}
