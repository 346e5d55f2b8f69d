//! How a host serves its callers, who go before everything else.

use super::callers::Forecast;
use super::work::{Host, INTERRUPTED, Step};
use crate::actors::call::Decline;
use crate::actors::clock;
use crate::actors::parser::{Target, Task};
use crate::conduct::frontier::Head;
use crate::conduct::outcome::Outcome;
use crate::conduct::page::{Bar, Page, Purpose};
use crate::conduct::site::{Clearance, Hold};
use crate::conduct::{Time, normal_form};
use std::ops::ControlFlow::{Break, Continue};
use url::Url;

impl Host {
    pub fn forecast(&self, hold: Option<(Hold, Time)>, now: Time) -> Forecast {
        let pace = &self.conduct.pace;
        let left = self.conduct.daily_cap().saturating_sub(pace.today(now).0);
        Forecast {
            hold,
            delay: self.conduct.delay(),
            reply_time: pace.reply_time,
            left,
            day_end: pace.day_end,
        }
    }

    /// Declines the callers who cannot be served. Returns true if any are left.
    pub fn vet_callers(&self, hold: Option<(Hold, Time)>, now: Time) -> bool {
        let mut callers = self.desk.mail.callers.borrow_mut();
        if callers.first().is_none() {
            return false;
        }
        callers.foresee(self.forecast(hold, now));
        callers.decline(|call, _| {
            match self
                .conduct
                .clearance(&called_page(&call.url), &call.url, call.purpose, now)
            {
                _ if self.takedowns.covers(call.url.as_str()) => {
                    Some(Decline::barred(Bar::TakenDown, Time::NEVER))
                }
                Clearance::Barred(Bar::RobotsUnreadable, _)
                    if self.is_redirected(&call.url, now) && now < call.deadline =>
                {
                    None
                }
                Clearance::Barred(bar, until) => Some(Decline::barred(bar, until)),
                _ => None,
            }
        });
        callers.first().is_some()
    }

    /// Whether the URL's robots.txt is at the far end of a redirect that is still being followed.
    fn is_redirected(&self, url: &Url, now: Time) -> bool {
        let origin = self.conduct.origin(normal_form::origin(url));
        origin.is_some_and(|origin| {
            origin.failure == Some(Outcome::Redirect) && now < origin.retry_at
        })
    }

    pub fn awaits_robots_hop(&self, now: Time) -> bool {
        self.desk
            .mail
            .callers
            .borrow()
            .first()
            .is_some_and(|call| self.is_redirected(&call.url, now))
    }

    pub async fn serve_caller(&mut self) -> Step {
        let Some(call) = self.desk.mail.callers.borrow_mut().take_first() else {
            return Continue(());
        };
        let fresh = called_page(&call.url);
        let key = fresh.key;
        let Some(known) = self
            .desk
            .ask(move |store, name, _| store.page(name.id(), key))
            .await
        else {
            return Break(INTERRUPTED);
        };
        let page = known.unwrap_or(fresh);
        match self
            .conduct
            .clearance(&page, &call.url, call.purpose, clock::now())
        {
            Clearance::Barred(bar, until) => {
                drop(call.answer.send(Err(Decline::barred(bar, until))))
            }
            Clearance::ReadRobots => {
                let url = call.url.clone();
                self.desk.mail.callers.borrow_mut().restore(call);
                self.read_robots(&url).await?;
            }
            Clearance::Go(robots) => {
                // The head may hold the same page, as it was before this visit.
                self.head = Head::default();
                self.request(
                    Task {
                        url: call.url.clone(),
                        purpose: call.purpose,
                        robots,
                        target: Target::Page(page),
                    },
                    Some(call),
                )
                .await?;
            }
        }
        Continue(())
    }
}

fn called_page(url: &Url) -> Page {
    Page {
        depth: 1,
        ..Page::new(url.as_str().into(), Purpose::Caller, Time::NEVER)
    }
}
