//! The audit and the crawler's rules, written apart, agree on random inputs.

use super::super::{calendar, robots_txt::RobotsTxt};
use super::*;
use crate::conduct::pace::{Ending, Pace};
use crate::conduct::robots::Robots;
use crate::conduct::standing::Standing;
use crate::conduct::{MINUTE, day};
use crate::policy::Schedule;
use fastrand::Rng;

fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

fn path(random: &mut Rng) -> String {
    let pieces = [
        "a", "b", "/", "*", "$", "?", "é", "%C3%a9", "%61", "%2F", "%", "'", "~",
    ];
    (0..random.usize(..4)).fold("/".into(), |path, _| path + pick(random, &pieces))
}

#[test]
fn on_robots_txt() {
    let (mut random, agents) = (Rng::with_seed(1), ["Bot-news".to_owned(), "Bot".to_owned()]);
    for _ in 0..4000 {
        let mut body = pick(&mut random, &["", "\u{feff}"]).to_owned();
        for _ in 0..random.usize(..12) {
            let (keys, value): (&[&str], _) = match random.u8(..8) {
                0..3 => (
                    &["User-agent", "user agent"],
                    pick(&mut random, &["*", "bot/1", "BOT-news", "Bots"]).into(),
                ),
                3 => (
                    &["Crawl-delay", "Sitemap"],
                    pick(&mut random, &["2", "1,5", "9s", "-1", "1e99", ""]).into(),
                ),
                4 => (&["Allow", "Disallow"], String::new()),
                _ => (&["Allow", "Disallow", "disalow"], path(&mut random)),
            };
            let (key, colon) = (
                pick(&mut random, keys),
                pick(&mut random, &[": ", ":", " : ", " "]),
            );
            body += &format!(
                "{key}{colon}{value}{}",
                pick(&mut random, &["\n", "\r\n", "\r", " # x\n\n"])
            );
        }
        let (ours, theirs) = (
            RobotsTxt::parse(body.as_bytes(), &agents),
            Robots::parse(body.as_bytes(), &agents),
        );
        assert_eq!(
            ours.crawl_delay,
            theirs.crawl_delay.unwrap_or_default(),
            "{body:?}"
        );
        for _ in 0..8 {
            let url = url::Url::parse(&format!("http://a.example{}", path(&mut random))).unwrap();
            let line = ours.forbidding_line(&url[url::Position::BeforePath..]);
            assert_eq!(line.is_none(), theirs.allows(&url), "{url} under {body:?}");
        }
    }
}

#[test]
fn on_when_a_day_ends() {
    for zone in [
        "Europe/Paris",
        "America/Santiago",
        "America/Havana",
        "Australia/Lord_Howe",
    ] {
        for window in ["", "02:30-06:00", "22:00-04:00"] {
            let schedule = Schedule {
                timezone: zone.parse().unwrap(),
                window: window.parse().ok(),
                ..Schedule::default()
            };
            let mut day_end = day::day_end(&schedule, START);
            for _ in 0..366 {
                let next = day::day_end(&schedule, day_end);
                for time in [day_end, next - MINUTE * 400, Time(next.0 - 1)] {
                    assert_eq!(
                        calendar::next_day(&schedule, time),
                        next,
                        "{zone} {window} {time}"
                    );
                }
                day_end = next;
            }
        }
    }
}

#[test]
fn on_a_site_read_as_fast_as_the_rules_allow() {
    for seed in 0..30 {
        let mut random = Rng::with_seed(seed);
        let mut ledger = Ledger::new(pick(
            &mut random,
            &["", "preset = 'search'", "politeness.min_delay = '0ms'"],
        ));
        let rules = ledger.policy.politeness.clone();
        let (mut pace, mut standing) = (Pace::default(), Standing::default());
        for _ in 0..150 {
            if standing.is_closed() {
                ledger.order("resume");
                (standing, pace.doublings) = Default::default();
            }
            let free = (pace.last_end + pace.delay(&rules, Duration::ZERO))
                .max(pace.retry_at)
                .max(standing.until);
            ledger.now = ledger.now.max(free);
            let row = ledger.next(
                0.0,
                [200, 200, 200, 404, 403, 403, 429, 500][random.usize(..8)],
            );
            (row.purpose, row.robots) = (Purpose::Robots, None);
            let (outcome, started) = (row.outcome.unwrap(), row.started_at);
            pace.end(
                &Ending {
                    outcome,
                    started,
                    ended: ledger.now,
                    retry_after: None,
                },
                &rules,
                Duration::ZERO,
            );
            standing.count(outcome, &rules, ledger.now);
        }
        ledger.rows.drain(..random.usize(..2) * random.usize(..100));
        ledger.is_clean();
    }
}
