//! What is known of one origin's robots.txt, and when to ask again.

use super::outcome::Outcome;
use super::pace::Ending;
use super::robots::Robots;
use super::{HOUR, Time, revisit};
use crate::policy::Schedule;
use std::sync::Arc;
use std::time::Duration;

pub const MAX_REDIRECTS: u8 = 5;
/// The version of a robots.txt that does not exist, and so allows everything.
pub const ABSENT: i64 = 0;

#[derive(Clone, Debug, Default)]
pub struct Origin {
    /// Such as `https://www.shop.example`.
    pub base: String,
    /// The latest copy and its version. Once it is old it allows nothing, but its Crawl-delay still holds.
    pub robots: Option<(i64, Arc<Robots>)>,
    /// When that copy was asked for.
    pub read_at: Time,
    /// How the latest try ended, if it gave no copy.
    pub failure: Option<Outcome>,
    pub retry_at: Time,
}

impl Origin {
    pub fn new(base: &str) -> Self {
        Self {
            base: base.into(),
            ..Self::default()
        }
    }

    pub fn robots_url(&self) -> String {
        format!("{}/robots.txt", self.base)
    }

    pub fn fresh(&self, max_age: Duration, now: Time) -> Option<&(i64, Arc<Robots>)> {
        self.robots
            .as_ref()
            .filter(|_| now < self.read_at + max_age)
    }

    pub fn read(&mut self, version: i64, robots: Arc<Robots>, asked_at: Time) {
        *self = Self {
            base: std::mem::take(&mut self.base),
            robots: Some((version, robots)),
            read_at: asked_at,
            ..Self::default()
        };
    }

    /// Nothing is allowed until a later try succeeds. A redirect counts here until its chain ends.
    pub fn fail(&mut self, ending: &Ending, schedule: &Schedule) {
        let now = ending.ended;
        let retry_at = match ending.outcome {
            outcome if outcome.is_blameless() => now,
            outcome if outcome.is_refusal() => revisit::daily(schedule, now),
            _ => now + HOUR,
        };
        self.retry_at = retry_at.max(now + ending.retry_after.unwrap_or_default());
        self.failure = Some(ending.outcome);
    }
}
