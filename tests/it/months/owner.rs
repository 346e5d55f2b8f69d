//! The site's owner, who holds each request against the promises with arithmetic of their own.

use chrono::{NaiveDate, NaiveTime, TimeDelta};
use houseguest::conduct::{DAY, HOUR, MINUTE, Time};
use houseguest::policy::{On429, OnErrors, OnRefusal, Policy, Politeness, Revisit, Schedule};
use std::collections::{HashMap, HashSet};
use std::time::Duration;

#[derive(Clone, Copy)]
pub struct Answer {
    pub status: u16,
    pub is_challenge: bool,
    pub retry_after: Option<Duration>,
}

/// What a robots.txt says.
#[derive(Clone, Copy)]
pub struct File {
    pub disallow: &'static str,
    pub crawl_delay: u64,
}

#[derive(Default)]
pub struct Owner {
    case: String,
    rules: Politeness,
    schedule: Schedule,
    pub slow: Duration,
    pub requests: u32,
    /// Suspensions and closures.
    pub stops: u32,
    last_end: Time,
    last_failed: bool,
    quiet_until: Time,
    suspended_until: Time,
    by_day: HashMap<NaiveDate, u32>,
    robots: Option<(File, Time)>,
    robots_again_at: Time,
    refused: HashMap<String, Time>,
    visited: HashMap<String, Time>,
    owed_a_retry: HashSet<String>,
    refusals: u32,
    failures: Vec<bool>,
    rung: usize,
}

impl Owner {
    pub fn new(policy: &Policy, case: String) -> Self {
        Self {
            case,
            rules: policy.politeness.clone(),
            schedule: policy.schedule.clone(),
            ..Self::default()
        }
    }

    /// The date on which the crawler's day began. A repeated hour starts no second day, so it is kept from
    /// going back.
    fn day(&self, time: Time) -> NaiveDate {
        let opens = self
            .schedule
            .window
            .map_or(NaiveTime::MIN, |window| window.opens);
        let date = |time: chrono::DateTime<chrono::Utc>| {
            (time.with_timezone(&self.schedule.timezone).naive_local() - (opens - NaiveTime::MIN))
                .date()
        };
        date(time.utc()).max(date(time.utc() - TimeDelta::hours(1)))
    }

    pub fn is_asked(&mut self, path: &str, is_for_a_caller: bool, now: Time) {
        self.requests += 1;
        let today = self.day(now);
        *self.by_day.entry(today).or_default() += 1;
        let require = |holds: bool, promise: &str| {
            assert!(holds, "{promise}: {path} at {now} ({})", self.case)
        };

        let crawl_delay = Duration::from_secs(self.robots.map_or(0, |(file, _)| file.crawl_delay));
        let delay = self.rules.min_delay.0.max(crawl_delay).max(self.slow);
        require(now - self.last_end >= delay, "the delay");
        require(
            !self.last_failed || now - self.last_end >= (delay * 2).min(MINUTE * 10),
            "the doubled delay",
        );
        require(now >= self.quiet_until, "Retry-After");
        require(now >= self.suspended_until, "the suspension");
        require(self.by_day[&today] <= self.rules.daily_cap, "the cap");
        if let Some(window) = self.schedule.window {
            let local = now.utc().with_timezone(&self.schedule.timezone).time();
            let since_opening =
                |time: NaiveTime| (time - window.opens).num_seconds().rem_euclid(86_400);
            require(
                since_opening(local) < since_opening(window.closes),
                "the window",
            );
        }
        if let Some(refused_at) = self.refused.get(path) {
            require(
                matches!(path, "/" | "/robots.txt") && today > self.day(*refused_at),
                "the refusal",
            );
        }
        if path == "/robots.txt" {
            return require(
                now >= self.robots_again_at,
                "the wait after a failed robots.txt",
            );
        }
        let fresh = self
            .robots
            .filter(|(_, read_at)| now - *read_at < self.rules.robots_max_age.0);
        require(
            fresh.is_some_and(|(file, _)| !path.starts_with(file.disallow)),
            "robots.txt",
        );
        require(
            self.rules
                .max_crawl_delay
                .is_none_or(|limit| crawl_delay <= limit.0),
            "the longest Crawl-delay",
        );
        if let Some(&visited) = self.visited.get(path).filter(|_| !is_for_a_caller) {
            let is_due = match (self.schedule.revisit, self.schedule.revisit_lists) {
                (_, Some(interval)) if path == "/" => now - visited >= interval.0,
                (Revisit::Daily, _) => now - visited >= HOUR * 12 && today > self.day(visited),
                _ => now - visited >= HOUR,
            };
            require(is_due, "the revisit");
        }
    }

    pub fn is_hung_up_on(&mut self, path: &str, now: Time) {
        (self.last_end, self.last_failed) = (now, false);
        if path != "/robots.txt" {
            self.visited.insert(path.into(), now);
            self.owed_a_retry.remove(path);
        }
    }

    pub fn answers(
        &mut self,
        path: &str,
        answer: Answer,
        file: Option<File>,
        asked_at: Time,
        now: Time,
    ) {
        let is_429 = answer.status == 429 && !answer.is_challenge;
        let is_second = self.owed_a_retry.remove(path) && is_429;
        let is_refusal = answer.is_challenge || matches!(answer.status, 401 | 403 | 451);
        let failed = answer.status >= 500 && !answer.is_challenge;
        (self.last_end, self.last_failed) = (now, failed);
        if let Some(wait) = answer.retry_after.or(is_429.then_some(MINUTE * 10)) {
            self.quiet_until = now + wait;
        }
        // robots.txt has no next visit to wait for, so each further 429 is a second one.
        if is_429 && (!is_second || file.is_some()) {
            self.owed_a_retry.insert(path.into());
        }
        if is_refusal {
            self.refused.insert(path.into(), now);
            self.visited.remove(path);
        } else if !is_429 || is_second {
            self.visited.insert(path.into(), now);
        }
        match (file, answer.status) {
            (None, _) => {}
            (Some(file), 200) if !is_refusal => self.robots = Some((file, asked_at)),
            (_, 404) if !is_refusal => {
                self.robots = Some((
                    File {
                        disallow: "/nothing",
                        crawl_delay: 0,
                    },
                    asked_at,
                ))
            }
            _ => self.robots_again_at = now + HOUR,
        }
        self.count(is_refusal || is_second, is_429, failed, now);
    }

    fn count(&mut self, is_refusal: bool, is_429: bool, failed: bool, now: Time) {
        if is_refusal {
            self.refusals += 1;
        } else if !is_429 {
            self.refusals = 0;
        }
        self.failures.push(failed);
        let recent = &self.failures[self.failures.len().saturating_sub(50)..];
        let is_failing = recent.len() >= 10
            && recent.iter().filter(|failed| **failed).count() * 5 > recent.len();
        let closes = (is_refusal && self.rules.on_refusal == OnRefusal::Close)
            || (is_429 && self.rules.on_429 == On429::Close);
        if closes || self.refusals == 3 || is_failing {
            let never_closes = self.refusals < 3 && self.rules.on_errors == OnErrors::BackOff;
            let days = [1, 3, 7]
                .get(self.rung)
                .or(never_closes.then_some(&7))
                .filter(|_| !closes);
            self.suspended_until = days.map_or(Time::NEVER, |days| now + DAY * *days);
            (self.rung, self.stops) = (self.rung + 1, self.stops + 1);
            (self.refusals, self.failures) = Default::default();
        }
    }

    /// To a `resume`, which a person runs only for a closed site.
    pub fn agrees(&mut self) {
        assert_eq!(
            self.suspended_until,
            Time::NEVER,
            "closed for no cause ({})",
            self.case
        );
        (
            self.suspended_until,
            self.robots_again_at,
            self.rung,
            self.last_failed,
        ) = Default::default();
        self.refused.clear();
    }
}
