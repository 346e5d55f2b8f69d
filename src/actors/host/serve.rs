//! How a host serves its callers, who go before everything else.

use super::callers::Forecast;
use super::work::{Host, INTERRUPTED, Step};
use crate::actors::call::{Answer, Decline, Wish};
use crate::actors::clock;
use crate::actors::memory::LIFETIME;
use crate::actors::parser::{Target, Task};
use crate::actors::shared::lock;
use crate::conduct::frontier::Head;
use crate::conduct::outcome::Outcome;
use crate::conduct::page::{Bar, Page, Purpose};
use crate::conduct::site::{Clearance, Hold};
use crate::conduct::{Time, normal_form};
use crate::policy::Revisit;
use std::ops::ControlFlow::{Break, Continue};
use url::Url;

impl Host {
    fn forecast(&self, hold: Option<(Hold, Time)>, now: Time) -> Forecast {
        let (conduct, pace) = (&self.conduct, &self.conduct.pace);
        let limit = conduct.settings.politeness.max_crawl_delay;
        let is_too_slow = limit.is_some_and(|limit| conduct.crawl_delay() > limit.0);
        Forecast {
            hold: hold.map(|(hold, until)| match hold {
                Hold::Delay if is_too_slow => (Hold::CrawlDelayTooLong, until),
                _ => (hold, until),
            }),
            delay: conduct.delay(),
            reply_time: pace.reply_time,
            left: conduct.daily_cap().saturating_sub(pace.today(now).0),
            day_end: pace.day_end,
        }
    }

    /// Declines the callers who cannot be served. Returns true if any are left.
    pub fn vet_callers(&self, hold: Option<(Hold, Time)>, now: Time) -> bool {
        let mut callers = self.desk.mail.callers.borrow_mut();
        if callers.first().is_none() {
            return false;
        }
        // A reason that will last is given before one that will pass.
        callers.decline(|call, _| self.objection(&call.wish, now));
        callers.foresee(self.forecast(hold, now), now);
        callers.first().is_some()
    }

    fn objection(&self, wish: &Wish, now: Time) -> Option<Decline> {
        let Wish { url, purpose } = wish;
        if self.takedowns.covers(url.as_str()) {
            return Some(Decline::barred(Bar::TakenDown, Time::NEVER));
        }
        match self
            .conduct
            .clearance(&self.page_for(wish), url, *purpose, now)
        {
            Clearance::Barred(Bar::RobotsUnreadable, _)
                if self.is_redirected(url, now) || self.conduct.standing.until > now =>
            {
                None
            }
            Clearance::Barred(bar, until) => Some(Decline::barred(bar, until)),
            _ => None,
        }
    }

    /// Whether the URL's robots.txt is at the far end of a redirect that is still being followed.
    fn is_redirected(&self, url: &Url, now: Time) -> bool {
        let origin = self.conduct.origin(normal_form::origin(url));
        origin.is_some_and(|origin| {
            origin.failure == Some(Outcome::Redirect) && now < origin.retry_at
        })
    }

    pub fn awaits_robots_hop(&self, now: Time) -> bool {
        let callers = self.desk.mail.callers.borrow();
        let first = callers.first();
        first.is_some_and(|wish| self.is_redirected(&wish.url, now))
    }

    pub async fn serve_caller(&mut self) -> Step {
        let (mail, now) = (self.desk.mail.clone(), clock::now());
        let Some(wish) = mail.callers.borrow_mut().serve_first() else {
            return Continue(());
        };
        let done = now + self.conduct.pace.reply_time + self.conduct.delay();
        let mut forecast = self.forecast(Some((Hold::Delay, done)), now);
        forecast.left = forecast.left.saturating_sub(1);
        mail.callers.borrow_mut().foresee(forecast, now);
        let step = self.grant(wish).await;
        mail.callers.borrow_mut().restore();
        step
    }

    async fn grant(&mut self, wish: Wish) -> Step {
        let fresh = self.page_for(&wish);
        let key = fresh.key;
        let known = self
            .desk
            .ask(move |store, name, _| store.page(name.id(), key));
        let Some(known) = known.await else {
            return Break(INTERRUPTED);
        };
        let (page, Wish { url, purpose }) = (known.unwrap_or(fresh), wish);
        match self.conduct.clearance(&page, &url, purpose, clock::now()) {
            Clearance::Barred(bar, until) => {
                let decline = Err(Decline::barred(bar, until));
                self.desk.mail.callers.borrow_mut().answer(&decline);
                Continue(())
            }
            Clearance::ReadRobots => self.read_robots(&url).await,
            Clearance::Go(robots) => {
                // The head may hold the same page, as it was before this visit.
                self.head = Head::default();
                let task = Task {
                    url,
                    purpose,
                    robots,
                    target: Target::Page(page),
                };
                self.request(task).await
            }
        }
    }

    /// Answers those being served, and keeps the answer for whoever asks next. A failure is kept too, or one
    /// user who tries a broken link again and again would get the site suspended.
    pub fn answer_callers(&self, mut answer: Answer, outcome: Outcome) {
        let (now, limit) = (clock::now(), self.desk.setup.policy.callers.memory.0);
        let is_kept = outcome.is_success() || outcome == Outcome::Error;
        if let (Err(decline), Outcome::Error | Outcome::Read) = (&mut answer, outcome) {
            decline.retry_at = decline.retry_at.max(Some(now + LIFETIME));
        }
        let wish = self.desk.mail.callers.borrow_mut().answer(&answer);
        if let Some(wish) = wish.filter(|_| is_kept) {
            lock(&self.desk.shared.memory).keep(wish, answer, limit, now);
        }
    }

    /// Whether a page that has come due is read only when somebody asks for it.
    pub fn waits_for_a_caller(&self, page: &Page) -> bool {
        let revisits = self.desk.setup.policy.schedule.revisit != Revisit::Never;
        page.purpose == Purpose::Caller && !(revisits && page.url.starts_with("http"))
    }

    /// The page of a search or a photo has a hidden URL, and is stored only if the site refuses it.
    fn page_for(&self, Wish { url, purpose }: &Wish) -> Page {
        let url = match purpose {
            Purpose::Caller => url.to_string(),
            _ => self.takedowns.key.hide(url),
        };
        Page {
            depth: 1,
            ..Page::new(url, Purpose::Caller, Time::NEVER)
        }
    }
}
