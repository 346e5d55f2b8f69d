//! All the rules for one site together: whether anything may be asked now, and whether this URL may.

use super::adaptive::Plan;
use super::frontier::Draw;
use super::normal_form;
use super::origin::Origin;
use super::outcome::Outcome;
use super::pace::{self, Ending, Pace};
use super::page::{Bar, Page, Purpose};
use super::robots::Robots;
use super::standing::Standing;
use super::traps::{self, Traps};
use super::{Time, coded, day, scope};
use crate::policy::{Schedule, Site};
use std::sync::Arc;
use std::time::Duration;
use url::Url;

coded!(
    /// How a site came to be known.
    Listing {
        Policy = 0 "policy",
        Seed = 1 "seed",
        Discovered = 2 "discovered",
        /// Not listed: it only holds another site's robots.txt, sitemaps or photos.
        Guest = 3 "guest",
        Removed = 4 "removed",
        /// Not listed: only a person's decision about it is on record.
        Unlisted = 5 "unlisted",
    }
);

impl Listing {
    pub fn is_listed(self) -> bool {
        self <= Self::Discovered
    }
}

coded!(
    /// Why no request may go to a site now.
    Hold {
        OptedOut = 0 "opted-out",
        NotListed = 1 "not-listed",
        Paused = 2 "paused",
        Closed = 3 "closed",
        Suspended = 4 "suspended",
        CrawlDelayTooLong = 5 "crawl-delay-too-long",
        RetryAfter = 6 "retry-after",
        CapReached = 7 "cap-reached",
        Delay = 8 "delay",
        Window = 9 "window",
    }
);

impl Hold {
    pub fn reason(self) -> &'static str {
        match self {
            Self::OptedOut => "its owner has opted out",
            Self::NotListed => "the site is not listed, or is marked as not read",
            Self::Paused => "the site is paused",
            Self::Closed => "the site is closed",
            Self::Suspended => "the site is suspended",
            Self::CrawlDelayTooLong => {
                "its Crawl-delay is over politeness.max_crawl_delay or robots_max_age"
            }
            Self::RetryAfter => "it asked us to come back later",
            Self::CapReached => "today's cap on requests is reached",
            Self::Delay => "the delay between requests is not over in time",
            Self::Window => "the window is closed",
        }
    }
}

/// What people have decided about a site, and what the database knows of its size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Orders {
    pub listing: Listing,
    pub opted_out: bool,
    pub paused: bool,
    pub slow: Duration,
    pub known: u32,
    /// Other sites that link here.
    pub linkers: u32,
    /// Discovered sites that split one cap with this one, itself included.
    pub sharers: u32,
    /// Requests that they took beyond their shares, on the day that ends then.
    pub overspent: (u32, Time),
    pub plan: Plan,
}

/// What stands between a URL and its request.
#[derive(Debug, PartialEq)]
pub enum Clearance {
    /// Allowed, by this version of robots.txt if one applies.
    Go(Option<(i64, Arc<Robots>)>),
    ReadRobots,
    Barred(Bar, Time),
}

#[derive(Clone, Debug)]
pub struct Conduct {
    pub settings: Arc<Site>,
    pub orders: Orders,
    pub pace: Pace,
    pub standing: Standing,
    pub origins: Vec<Origin>,
    pub traps: Traps,
}

impl Conduct {
    pub fn crawl_delay(&self) -> Duration {
        let delays = self
            .origins
            .iter()
            .filter_map(|origin| origin.robots.as_ref()?.1.crawl_delay);
        delays.max().unwrap_or_default()
    }

    fn asked_delay(&self) -> Duration {
        self.crawl_delay().max(self.orders.slow)
    }

    pub fn delay(&self) -> Duration {
        self.pace
            .delay(&self.settings.politeness, self.asked_delay())
    }

    pub fn daily_cap(&self) -> u32 {
        let Orders {
            known,
            linkers,
            sharers,
            overspent: (overspent, day_end),
            ..
        } = self.orders;
        let owed = if self.pace.day_end <= day_end {
            overspent / sharers.max(1)
        } else {
            0
        };
        let share = pace::daily_budget(
            &self.settings.politeness,
            &self.pace,
            known,
            linkers,
            sharers,
        );
        share.saturating_sub(owed).max(pace::LEAST_BUDGET)
    }

    /// What keeps every request back at `now`, and until when. The window is the caller's to check.
    pub fn hold(&self, now: Time) -> Option<(Hold, Time)> {
        let for_good = [
            (Hold::OptedOut, self.orders.opted_out),
            (
                Hold::NotListed,
                self.orders.listing >= Listing::Removed || self.settings.not_read.is_some(),
            ),
            (Hold::Paused, self.orders.paused),
            (Hold::Closed, self.standing.is_closed()),
        ];
        if let Some((hold, _)) = for_good.iter().find(|(_, applies)| *applies) {
            return Some((*hold, Time::NEVER));
        }
        let is_capped = self.pace.today(now).0 >= self.daily_cap();
        let waits = [
            (Hold::Delay, self.pace.last_end + self.delay()),
            (Hold::CrawlDelayTooLong, self.declined_until()),
            (
                Hold::CapReached,
                if is_capped { self.pace.day_end } else { now },
            ),
            (Hold::RetryAfter, self.pace.retry_at),
            (Hold::Suspended, self.standing.until),
        ];
        waits
            .into_iter()
            .filter(|(_, until)| *until > now)
            .max_by_key(|(_, until)| *until)
    }

    /// A site whose Crawl-delay is over our limit is left alone until its robots.txt is due again. One whose file
    /// would expire before each page is asked for it once a day.
    fn declined_until(&self) -> Time {
        let rules = &self.settings.politeness;
        let until = |origin: &Origin| {
            let delay = origin.robots.as_ref()?.1.crawl_delay?;
            if rules.max_crawl_delay.is_some_and(|limit| delay > limit.0) {
                Some(origin.read_at + rules.robots_max_age.0)
            } else {
                (delay >= rules.robots_max_age.0).then(|| origin.read_at + super::DAY)
            }
        };
        self.origins
            .iter()
            .filter_map(until)
            .max()
            .unwrap_or_default()
    }

    pub fn origin(&self, base: &str) -> Option<&Origin> {
        self.origins.iter().find(|origin| origin.base == base)
    }

    pub fn set_origin(&mut self, origin: Origin) {
        self.origins.retain(|known| known.base != origin.base);
        self.origins.reserve_exact(1);
        self.origins.push(origin);
    }

    /// Judges the exact URL, as its request is about to leave.
    pub fn clearance(&self, page: &Page, url: &Url, purpose: Purpose, now: Time) -> Clearance {
        let for_good = |bar| Clearance::Barred(bar, Time::NEVER);
        let suits_a_guest = matches!(purpose, Purpose::Robots | Purpose::Sitemap | Purpose::Image);
        if !self.orders.listing.is_listed() && !suits_a_guest {
            return for_good(Bar::NotListed);
        }
        if page.bar == Some(Bar::Refused) {
            return for_good(Bar::Refused);
        }
        // A refused seed or sitemap has no bar, and a caller may ask for it before its later day.
        if page.was_refused() && now < page.due {
            return Clearance::Barred(Bar::Refused, page.due);
        }
        if let Err(bar) = scope::check(
            &self.settings,
            url,
            purpose,
            purpose != Purpose::Caller && page.is_entrance(),
        ) {
            return for_good(bar);
        }
        if purpose == Purpose::Page
            && self
                .shape_on_trial(page)
                .is_some_and(|shape| self.traps.is_dropped(shape))
        {
            return for_good(Bar::Trap);
        }
        let has_refused = |origin: &&Origin| {
            origin.failure.is_some_and(Outcome::is_refusal) && now < origin.retry_at
        };
        if purpose == Purpose::Robots
            && let Some(origin) = self
                .origins
                .iter()
                .filter(has_refused)
                .find(|origin| origin.robots_url() == page.url)
        {
            return Clearance::Barred(Bar::RobotsUnreadable, origin.retry_at);
        }
        if matches!(purpose, Purpose::Robots | Purpose::Api) {
            return Clearance::Go(None);
        }
        let Some(origin) = self.origin(normal_form::origin(url)) else {
            return Clearance::ReadRobots;
        };
        match origin.fresh(self.settings.politeness.robots_max_age.0, now) {
            Some(copy) if copy.1.allows(url) => Clearance::Go(Some(copy.clone())),
            // An entrance stays due, so that a site that lifts its ban is noticed.
            Some(_) if page.is_entrance() => {
                Clearance::Barred(Bar::Robots, origin.read_at + super::DAY)
            }
            Some(_) => for_good(Bar::Robots),
            None if now < origin.retry_at => {
                Clearance::Barred(Bar::RobotsUnreadable, origin.retry_at)
            }
            None => Clearance::ReadRobots,
        }
    }

    /// The shape of a page that was never read, if some shape is under suspicion.
    pub fn shape_on_trial(&self, page: &Page) -> Option<traps::Shape> {
        let may_be_trap = !self.traps.is_empty() && page.tried_at.is_none() && !page.is_entrance();
        may_be_trap.then(|| traps::shape(&page.url)).flatten()
    }

    /// The requests that the delay leaves time for, until the window closes or the day ends.
    fn time_allows(&self, schedule: &Schedule, from: Time) -> u32 {
        let each = self
            .delay()
            .saturating_add(self.pace.reply_time)
            .as_micros()
            .max(1);
        let requests = (day::closes_at(schedule, from) - from).as_micros() / each;
        requests.try_into().unwrap_or(u32::MAX)
    }

    pub fn requests_in_day_from(&self, schedule: &Schedule, start: Time) -> u32 {
        self.time_allows(schedule, start).min(self.daily_cap())
    }

    pub fn draw(&self, schedule: &Schedule, now: Time) -> Draw {
        let today = self.pace.today(now);
        let left = self.daily_cap().saturating_sub(today.0);
        Draw::new(
            self.delay(),
            today,
            self.time_allows(schedule, now).min(left),
        )
    }

    /// Counts a request's end. Returns true if that suspended or closed the site.
    pub fn end(&mut self, ending: &Ending) -> bool {
        let asked = self.asked_delay();
        self.pace.end(ending, &self.settings.politeness, asked);
        self.standing
            .count(ending.outcome, &self.settings.politeness, ending.ended)
    }
}
