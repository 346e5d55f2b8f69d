//! An explanation, set out for a terminal.

use super::explain::{Explanation, RobotsAnswer, Verdict};
use super::terminal::{line, relative};
use crate::conduct::Time;
use std::fmt::{self, Display, Formatter};

impl Display for Explanation {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let verdict = match self.verdict {
            Verdict::Read => "was read",
            Verdict::Tried => "was asked for, and gave no page",
            Verdict::Queued => "is not read yet",
            Verdict::Barred => "is not read",
            Verdict::Unknown => "is not known",
        };
        writeln!(out, "{} {verdict}: {}.", self.url, self.reason)?;
        self.details()
            .into_iter()
            .filter_map(|(label, text)| Some((label, text?)))
            .try_for_each(|(label, text)| writeln!(out, "  {label:11} {}", line(&text)))
    }
}

impl Explanation {
    fn details(&self) -> Vec<(&'static str, Option<String>)> {
        let held = self.site_hold.as_ref().map(|held| {
            let until = held
                .until
                .map(|until| format!("; until {}", self.when(until)));
            format!(
                "{}: {}{}",
                held.hold.word(),
                held.why,
                until.unwrap_or_default()
            )
        });
        let tried = self.tried_at.map(|time| {
            let outcome = self
                .outcome
                .map_or("no reply stored", |outcome| outcome.word());
            format!("{}: {outcome}", self.when(time))
        });
        let next = match self.next_due {
            Some(due) if due <= self.now => "now".into(),
            Some(due) => self.when(due),
            None => "not scheduled".into(),
        };
        let mut details = vec![
            (
                "patterns",
                Some(self.patterns.join("  ")).filter(|text| !text.is_empty()),
            ),
            ("known as", self.known_as.clone()),
            ("site", held),
            (
                "robots.txt",
                self.robots
                    .as_ref()
                    .map(|robots| self.robots_summary(robots)),
            ),
        ];
        let lines = self.robots.iter().flat_map(|robots| &robots.lines);
        details
            .extend(lines.map(|line| ("", Some(format!("line {}: {}", line.number, line.text)))));
        details.extend([
            ("found on", self.found_on.clone()),
            ("last tried", tried),
            ("note", self.note.clone()),
            (
                "kept",
                self.checked_at
                    .map(|time| format!("as of {}; facts: {}", self.when(time), self.facts)),
            ),
            ("next due", Some(next)),
        ]);
        details
    }

    fn robots_summary(&self, robots: &RobotsAnswer) -> String {
        let copy = robots.read_at.map(|read_at| {
            let says = match (robots.allows, robots.lines.is_empty()) {
                (Some(false), _) => "disallows it",
                (_, false) => "allows it",
                _ if robots.version.as_deref() == Some("absent") => {
                    "does not exist, which allows everything"
                }
                _ => "has no rule for it",
            };
            format!("{says} (read {})", relative(read_at, self.now))
        });
        let failure = robots
            .failure
            .map(|outcome| format!("could not be read at the latest try ({})", outcome.word()));
        let parts: Vec<_> = copy.into_iter().chain(failure).collect();
        format!("{} {}", robots.url, parts.join(", but "))
    }

    fn when(&self, time: Time) -> String {
        format!("{time} ({})", relative(time, self.now))
    }
}
