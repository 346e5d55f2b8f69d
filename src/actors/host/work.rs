//! A host's loop: ask the rules what comes next, and wait, set a page aside, or send.

use super::desk::{Desk, RETRY};
use super::{Mail, Rest, Tally};
use crate::actors::clock;
use crate::actors::lane::Lane;
use crate::actors::parser::{RobotsAsk, Seen, Target, Task};
use crate::actors::shared::{Shared, lock};
use crate::conduct::frontier::{Draw, Head};
use crate::conduct::origin::Origin;
use crate::conduct::page::{Bar, Page, Purpose, Rank};
use crate::conduct::site::{Clearance, Conduct, Hold};
use crate::conduct::{Time, normal_form};
use crate::fetch::Line;
use crate::policy::{Policy, SiteName};
use crate::store::Store;
use crate::store::sites::Loaded;
use crate::store::takedowns::Takedowns;
use crate::store::visits::{Kept, Visit};
use std::ops::ControlFlow::{self, Break, Continue};
use std::rc::Rc;
use std::sync::Arc;
use url::Url;

/// Why the loop ends, and the time before which the site need not be woken.
pub(super) type Step = ControlFlow<(Rest, Time)>;

pub(super) struct Host {
    pub desk: Desk,
    pub conduct: Conduct,
    pub last_request: Option<i64>,
    pub takedowns: Takedowns,
    pub head: Head,
    pub line: Option<Box<Line>>,
    pub seen: Seen,
    pub tally: Tally,
    pub unsaved_traps: u8,
    pub outages: u8,
}

pub(super) async fn run(
    name: SiteName,
    favours_only: bool,
    shared: Arc<Shared>,
    mail: Rc<Mail>,
) -> Tally {
    let desk = Desk {
        id: name.id(),
        name,
        favours_only,
        setup: shared.setup(),
        shared,
        lane: Lane::current(),
        mail,
    };
    let Some(mut host) = Box::pin(Host::load(desk)).await else {
        return Tally {
            rest: Rest::Interrupted,
            ..Tally::default()
        };
    };
    if host.answered_lately(clock::now()) {
        lock(&host.desk.shared.outage).add_witness(host.desk.id);
    }
    let (rest, until) = loop {
        let wait = match Box::pin(host.step()).await {
            Continue(wait) => wait,
            Break(end) => break end,
        };
        if let Some(until) = wait {
            host.desk.doze(until).await;
        }
    };
    Box::pin(host.retire(rest, until)).await
}

/// What a step leaves the loop to do: go on at once, doze until a time, or end.
type Next = ControlFlow<(Rest, Time), Option<Time>>;
pub(super) const INTERRUPTED: (Rest, Time) = (Rest::Interrupted, Time::ZERO);

impl Host {
    async fn load(mut desk: Desk) -> Option<Box<Self>> {
        let Loaded {
            conduct,
            last_request,
            takedowns,
        } = desk.load(true).await?;
        let (head, seen, tally) = Default::default();
        Some(Box::new(Self {
            desk,
            conduct,
            last_request,
            takedowns,
            head,
            line: None,
            seen,
            tally,
            unsaved_traps: 0,
            outages: 0,
        }))
    }

    async fn reread(&mut self) -> Step {
        let Some(loaded) = self.desk.load(false).await else {
            return Break(INTERRUPTED);
        };
        Loaded {
            conduct: self.conduct,
            last_request: self.last_request,
            takedowns: self.takedowns,
        } = loaded;
        (self.head, self.seen) = Default::default();
        Continue(())
    }

    async fn step(&mut self) -> Next {
        if self.desk.mail.leaving.get().is_some() {
            return Break(INTERRUPTED);
        }
        if self.desk.mail.is_stirred.get() {
            Box::pin(self.reread()).await?;
            return Continue(None);
        }
        let now = clock::now();
        let hold = self.hold(now);
        let is_called = self.vet_callers(hold, now);
        if let Some((hold, until)) =
            hold.filter(|(_, until)| !is_called && *until - now > self.desk.shared.patience())
        {
            return Break((Rest::Held(hold), until));
        }
        let wait = hold.map(|(_, until)| until);
        if is_called && !self.awaits_robots_hop(now) {
            return if wait.is_some() {
                Continue(wait)
            } else {
                Box::pin(self.serve_caller()).await.map_continue(|()| None)
            };
        }
        let draw = self.draw(now);
        if self.head.pages.is_empty() || draw.unread_first != self.head.unread_first {
            let Some(head) = Box::pin(
                self.desk
                    .ask(move |store, name, policy| store.draw(name, draw, policy, clock::now())),
            )
            .await
            else {
                return Break(INTERRUPTED);
            };
            self.head = head;
            return match self.head.pages.is_empty() {
                true if is_called => Continue(Some(now + RETRY)),
                true if self.desk.mail.callers.borrow().first().is_none() => {
                    Break((self.idle_rest(), wait.unwrap_or_default()))
                }
                _ => Continue(None),
            };
        }
        self.take_page(wait, is_called, now).await
    }

    fn hold(&self, now: Time) -> Option<(Hold, Time)> {
        let window = self
            .desk
            .window_opens(now)
            .map(|opens| (Hold::Window, opens));
        self.conduct
            .hold(now)
            .into_iter()
            .chain(window)
            .max_by_key(|(_, until)| *until)
    }

    /// A pass visits a page once, however soon it is due again.
    fn draw(&self, now: Time) -> Draw {
        let draw = self.conduct.draw(&self.desk.setup.policy.schedule, now);
        if self.desk.shared.is_pass {
            Draw {
                tried_before: clock::start(),
                favours_only: self.desk.favours_only,
                ..draw
            }
        } else {
            draw
        }
    }

    fn idle_rest(&self) -> Rest {
        let origins = &self.conduct.origins;
        let is_unreadable =
            !origins.is_empty() && origins.iter().all(|origin| origin.failure.is_some());
        if is_unreadable {
            Rest::RobotsUnreadable
        } else {
            Rest::NothingDue
        }
    }

    /// Judges the first page of the head, and reads it if its time has come.
    async fn take_page(&mut self, wait: Option<Time>, is_called: bool, now: Time) -> Next {
        let Some(mut page) = self.head.pages.pop_front() else {
            return Continue(None);
        };
        if self.waits_for_a_caller(&page) {
            (page.due, page.tried_at) = (Time::NEVER, page.tried_at.or(Some(now)));
            self.leave(Some(page), Kept::AsBefore);
            return Continue(None);
        }
        let Ok(url) = Url::parse(&page.url) else {
            return self.set_aside(page, Bar::TooLong, Time::NEVER);
        };
        // Once known, a caller's page is revisited like any other.
        let purpose = if page.purpose == Purpose::Caller {
            Purpose::Page
        } else {
            page.purpose
        };
        let clearance = self.conduct.clearance(&page, &url, purpose, now);
        match clearance {
            Clearance::Barred(Bar::RobotsUnreadable, until)
                if self.is_all_blocked(now) && !is_called =>
            {
                return Break((Rest::RobotsUnreadable, until));
            }
            Clearance::Barred(bar, until) => return self.set_aside(page, bar, until),
            _ if page.rank == Rank::Unread
                && self
                    .conduct
                    .shape_on_trial(&page)
                    .is_some_and(|shape| self.conduct.traps.is_demoted(shape)) =>
            {
                page.rank = Rank::Demoted;
                self.leave(Some(page), Kept::AsBefore);
            }
            _ if wait.is_some() => {
                self.head.pages.push_front(page);
                return Continue(wait);
            }
            Clearance::ReadRobots => {
                self.head.pages.push_front(page);
                self.read_robots(&url).await?;
            }
            Clearance::Go(robots) => {
                let target = if purpose == Purpose::Robots {
                    Target::Robots(RobotsAsk::of_hop(&page).into())
                } else {
                    Target::Page(page)
                };
                self.request(Task {
                    url,
                    purpose,
                    robots,
                    target,
                })
                .await?;
            }
        }
        Continue(None)
    }

    /// Whether all the site's work waits for a robots.txt, so that it can rest without marking each page.
    fn is_all_blocked(&self, now: Time) -> bool {
        let origins = &self.conduct.origins;
        let waits = |page: &Page| {
            page.purpose != Purpose::Robots
                && origins.iter().any(|origin| {
                    page.url
                        .strip_prefix(&origin.base)
                        .is_some_and(|path| path.starts_with('/'))
                })
        };
        origins.iter().all(|origin| now < origin.retry_at) && self.head.pages.iter().all(waits)
    }

    pub async fn read_robots(&mut self, page: &Url) -> Step {
        let base = normal_form::origin(page);
        let origin = self
            .conduct
            .origin(base)
            .cloned()
            .unwrap_or_else(|| Origin::new(base));
        let url = page.join("/robots.txt").expect("an http URL is a base");
        let ask = RobotsAsk::first(origin, self.conduct.orders.listing.is_listed());
        self.request(Task {
            url,
            purpose: Purpose::Robots,
            robots: None,
            target: Target::Robots(ask.into()),
        })
        .await
    }

    fn set_aside(&mut self, mut page: Page, bar: Bar, until: Time) -> Next {
        self.tally.bar(bar);
        let kept = if bar == Bar::Robots && page.copy.take().is_some() {
            Kept::Erased
        } else {
            Kept::AsBefore
        };
        page.set_aside(bar, until);
        self.leave(Some(page), kept);
        Continue(None)
    }

    pub fn leave(&self, page: Option<Page>, kept: Kept) {
        self.desk.shared.db.leave_visit(
            Visit {
                kept,
                ..Visit::new(self.desk.name.clone(), page, clock::now())
            },
            None,
            false,
        );
    }

    async fn retire(mut self: Box<Self>, rest: Rest, until: Time) -> Tally {
        self.line = None;
        if self.unsaved_traps > 0 {
            self.leave(None, Kept::Traps(self.conduct.traps.clone()));
        }
        // The window is not stored, so that `--now` and a new policy can lift it.
        let not_before = if rest == Rest::Held(Hold::Window) {
            Time::ZERO
        } else {
            until
        };
        let is_done = !self.desk.favours_only
            && matches!(
                rest,
                Rest::NothingDue | Rest::Held(Hold::CapReached | Hold::Window)
            );
        let draw = self.draw(clock::now());
        let retire = move |store: &mut Store, name: &SiteName, policy: &Policy| {
            if is_done {
                store.judge_yield(name, clock::now())?;
            }
            let now = clock::now();
            let wake_at = store.retire(name, not_before, now)?;
            let may_have_more = match rest {
                Rest::NothingDue => wake_at <= now.max(not_before),
                Rest::RobotsUnreadable => wake_at <= now,
                _ => false,
            };
            Ok((
                wake_at,
                may_have_more && !store.draw(name, draw, policy, now)?.pages.is_empty(),
            ))
        };
        let (wake_at, has_more) = self.desk.ask(retire).await.unwrap_or((Time::NEVER, false));
        let until = if rest == Rest::NothingDue {
            wake_at
        } else {
            until
        };
        Tally {
            rest,
            until,
            has_more,
            favours_only: self.desk.favours_only,
            cause: self.conduct.standing.cause,
            ..self.tally
        }
    }
}
