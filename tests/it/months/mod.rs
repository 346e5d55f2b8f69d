//! Months of a site's life under each preset, with random replies, kills and decisions. The rules are driven as a
//! host drives them, and judged by an owner who knows only the requests and the promises.

mod owner;

use houseguest::conduct::origin::Origin;
use houseguest::conduct::outcome::Outcome;
use houseguest::conduct::pace::Ending;
use houseguest::conduct::page::{Bar, Page, Purpose};
use houseguest::conduct::robots::Robots;
use houseguest::conduct::site::{Clearance, Conduct, Listing, Orders};
use houseguest::conduct::{DAY, HOUR, Time, day, revisit};
use houseguest::policy::{Overrides, PRESETS, Policy, Revisit};
use owner::{Answer, File, Owner};
use std::sync::Arc;
use std::time::Duration;
use url::Url;

const BASE: &str = "http://shop.example";
/// In September 2027, so that the clocks change twice.
const START: Time = Time(1_820_000_000_000_000);

struct Life {
    policy: Policy,
    conduct: Conduct,
    pages: Vec<Page>,
    owner: Owner,
    random: fastrand::Rng,
    now: Time,
}

impl Life {
    fn new(preset: Option<&str>, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let window = ["", "window = '22:00-02:30'", "window = '02:30-02:40'"][random.usize(..3)];
        let text = format!(
            "{}\nidentity = {{ name = 'Bot', contact = 'bot@example.org' }}\npoliteness.daily_cap = {}\n\
             [schedule]\ntimezone = 'Europe/Paris'\n{window}",
            preset.map_or(String::new(), |name| format!("preset = '{name}'")),
            random.u32(5..30),
        );
        let policy = Policy::parse(&text, "life.toml".as_ref(), &Overrides::default()).unwrap();
        let conduct = Conduct {
            settings: policy.site(&BASE.parse().unwrap()).clone(),
            orders: Orders {
                listing: Listing::Seed,
                opted_out: false,
                paused: false,
                slow: Duration::ZERO,
                known: 0,
                linkers: 0,
                sharers: 1,
                overspent: Default::default(),
                plan: Default::default(),
            },
            pace: Default::default(),
            standing: Default::default(),
            origins: Vec::new(),
            traps: Default::default(),
        };
        let page = |path: String, purpose| Page {
            depth: 1,
            ..Page::new(format!("{BASE}{path}"), purpose, START)
        };
        let pages = (0..16).map(|number| page(format!("/p{number}"), Purpose::Page));
        Self {
            pages: pages.chain([page("/".into(), Purpose::Seed)]).collect(),
            owner: Owner::new(&policy, format!("{preset:?}, seed {seed}")),
            policy,
            conduct,
            random,
            now: START,
        }
    }

    fn step(&mut self) {
        let hold = self.conduct.hold(self.now).map(|(_, until)| until);
        let free_at = hold.unwrap_or_else(|| day::opens_at(&self.policy.schedule, self.now));
        if free_at == Time::NEVER {
            self.now = self.now + DAY * self.random.u32(1..4);
            return self.resume();
        } else if free_at > self.now {
            self.now = free_at;
            return;
        }
        if self.random.u8(..200) == 0 {
            self.conduct.orders.slow = Duration::from_secs(self.random.u64(..3) * 20);
            self.owner.slow = self.conduct.orders.slow;
            return;
        }
        let Some((at, purpose)) = self.next_page() else {
            let next_due = self.pages.iter().map(|page| page.due).min().unwrap();
            self.now = next_due.min(self.now + HOUR * 9);
            return;
        };
        let (page, now) = (&self.pages[at], self.now);
        match self
            .conduct
            .clearance(page, &Url::parse(&page.url).unwrap(), purpose, now)
        {
            Clearance::Barred(bar, until) => {
                assert!(until > now, "a host would spin on {bar:?}");
                self.pages[at].set_aside(bar, until);
            }
            Clearance::ReadRobots => self.read_robots(),
            Clearance::Go(_) => {
                let path = page.url[BASE.len()..].to_owned();
                let was_busy = page.outcome == Some(Outcome::Busy);
                match self.request(&path, purpose, was_busy, None) {
                    Some(ending) => revisit::after(
                        &mut self.pages[at],
                        ending.outcome,
                        &self.policy.schedule,
                        ending.ended,
                    ),
                    None => {
                        self.pages[at]
                            .outcome
                            .take_if(|outcome| *outcome == Outcome::Busy);
                        revisit::put_off(&mut self.pages[at], &self.policy.schedule, self.now);
                    }
                }
            }
        }
    }

    /// Where nothing is revisited, callers ask for any page at any time.
    fn next_page(&mut self) -> Option<(usize, Purpose)> {
        if self.policy.schedule.revisit == Revisit::Never {
            self.now = self.now + Duration::from_secs(self.random.u64(..3).pow(13));
            let is_open = day::is_open(&self.policy.schedule, self.now);
            return is_open.then(|| (self.random.usize(..self.pages.len()), Purpose::Caller));
        }
        let due = self
            .pages
            .iter()
            .enumerate()
            .filter(|(_, page)| page.due <= self.now);
        due.min_by_key(|(_, page)| (page.rank, page.due))
            .map(|(at, page)| (at, page.purpose))
    }

    fn read_robots(&mut self) {
        let mut origin = self
            .conduct
            .origin(BASE)
            .cloned()
            .unwrap_or(Origin::new(BASE));
        let file = File {
            disallow: ["/nothing", "/p1", "/p2"][self.random.usize(..3)],
            crawl_delay: [0, 0, 10, 45, 700][self.random.usize(..5)],
        };
        let was_busy = origin.failure.is_some_and(Outcome::is_429);
        let Some(ending) = self.request("/robots.txt", Purpose::Robots, was_busy, Some(file))
        else {
            return;
        };
        match ending.outcome {
            Outcome::Read => {
                let text = format!(
                    "User-agent: *\nDisallow: {}\nCrawl-delay: {}",
                    file.disallow, file.crawl_delay
                );
                origin.read(
                    1,
                    Arc::new(Robots::parse(text.as_bytes(), &[])),
                    ending.started,
                );
            }
            Outcome::Gone => origin.read(0, Arc::default(), ending.started),
            _ => origin.fail(&ending, &self.policy.schedule),
        }
        if origin.failure.is_none() {
            self.lift(&[Bar::Robots, Bar::RobotsUnreadable]);
        }
        self.conduct.set_origin(origin);
    }

    /// `None` if the process was killed before the reply was stored.
    fn request(
        &mut self,
        path: &str,
        purpose: Purpose,
        was_busy: bool,
        file: Option<File>,
    ) -> Option<Ending> {
        let started = self.now;
        self.conduct
            .pace
            .begin(&self.policy.schedule, false, started);
        self.owner
            .is_asked(path, purpose == Purpose::Caller, started);
        self.now = started + Duration::from_millis(self.random.u64(1..3000));
        if self.random.u8(..60) == 0 {
            self.owner.is_hung_up_on(path, self.now);
            self.now = self.now + Duration::from_millis(self.random.u64(..5000));
            self.conduct.pace.last_end = self.now;
            return None;
        }
        let answer = self.answer();
        self.owner.answers(path, answer, file, started, self.now);
        let ending = Ending {
            outcome: Outcome::of(answer.status, answer.is_challenge, was_busy),
            started,
            ended: self.now,
            retry_after: answer.retry_after,
        };
        self.conduct.end(&ending);
        Some(ending)
    }

    /// The site's mood changes every few weeks.
    fn answer(&mut self) -> Answer {
        let moods: [&[u16]; 6] = [
            &[200],
            &[200, 304, 404, 400],
            &[200, 200, 500, 503],
            &[200, 429],
            &[403, 401, 451, 200],
            &[200, 200, 200, 200, 200, 200, 403, 429, 503],
        ];
        let weeks = (self.now - START).as_secs() / (16 * 86_400);
        let statuses = moods[(weeks as usize + self.conduct.daily_cap() as usize) % moods.len()];
        let status = statuses[self.random.usize(..statuses.len())];
        let wait = Duration::from_secs([1, 90, 7200, 200_000][self.random.usize(..4)]);
        Answer {
            status,
            is_challenge: self.random.u8(..100) == 0,
            retry_after: (matches!(status, 429 | 503) && self.random.bool()).then_some(wait),
        }
    }

    fn resume(&mut self) {
        (self.conduct.standing, self.conduct.pace.doublings) = Default::default();
        self.conduct
            .origins
            .iter_mut()
            .for_each(|origin| origin.retry_at = Time::ZERO);
        self.lift(&[Bar::Refused, Bar::RobotsUnreadable]);
        self.owner.agrees();
    }

    fn lift(&mut self, bars: &[Bar]) {
        for page in self
            .pages
            .iter_mut()
            .filter(|page| page.bar.is_some_and(|bar| bars.contains(&bar)))
        {
            (page.bar, page.rank, page.due) = (None, page.usual_rank(), self.now);
        }
    }
}

#[test]
fn no_promise_is_broken() {
    let presets = PRESETS.map(|(name, _)| Some(name));
    for preset in presets.into_iter().chain([None]) {
        let (mut requests, mut stops) = (0, 0);
        for seed in 0..12 {
            let mut life = Life::new(preset, seed);
            while life.now < START + DAY * 220 {
                life.step();
            }
            (requests, stops) = (requests + life.owner.requests, stops + life.owner.stops);
        }
        // A crawler that sent nothing would keep every promise.
        assert!(
            requests > 2000 && stops > 20,
            "{preset:?}: {requests} requests, {stops} stops"
        );
    }
}
