//! The one way in which a request is sent: connect, commit the intent, check once more, send, settle.

use super::work::{Host, INTERRUPTED, RETRY, Step};
use super::{Permit, Rest};
use crate::actors::parser::{Job, Response, Target, Task, Verdict};
use crate::actors::quota::Quota;
use crate::actors::scheduler::{Drain, Event};
use crate::actors::shared::lock;
use crate::actors::{clock, tripwire};
use crate::conduct::outcome::Outcome;
use crate::conduct::pace::Pace;
use crate::conduct::page::Purpose;
use crate::conduct::{DAY, Time, normal_form, revisit};
use crate::fetch::{self, FetchError, Line, Share};
use crate::store::ledger::{Request, Turn};
use crate::store::visits::Kept;
use awc::http::header::{self, HeaderName, HeaderValue};
use std::ops::ControlFlow::{Break, Continue};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use url::Url;

/// A pass leaves a site after this many failures that were put down to our own network.
const OUTAGES_IN_A_PASS: u8 = 5;
const TRAPS_SAVED_EVERY: u8 = 10;

impl Host {
    /// If the request does not leave, its page stays due in the database and its caller keeps its place.
    pub async fn request(&mut self, task: Task) -> Step {
        let lane = self.desk.lane.clone();
        // A caller does not queue behind the crawl.
        let place = if task.is_called() {
            None
        } else {
            Some(lane.admit().await)
        };
        self.desk.shared.budget.room().await;
        lane.while_young(place, Box::pin(self.request_now(task)))
            .await
    }

    async fn request_now(&mut self, task: Task) -> Step {
        let shared = self.desk.shared.clone();
        let is_page = matches!(
            task.purpose,
            Purpose::Page | Purpose::Seed | Purpose::Feed | Purpose::Api
        );
        let quota = shared.quota.as_ref().filter(|_| is_page);
        if quota.is_some_and(|quota| !quota.reserve()) {
            return Break(INTERRUPTED);
        }
        let mut share = shared.budget.share();
        let Some((request, response)) = self.exchange(&task, &mut share).await else {
            quota.into_iter().for_each(Quota::give_back);
            self.head.pages.clear();
            return Continue(());
        };
        if quota.is_some_and(Quota::spend) {
            shared.scheduler.do_send(Drain);
        }
        tripwire::cross("host", task.url.as_str());
        let _flight = self.desk.lane.flight();
        let job = self.job(task, request.as_ref(), response, share);
        let verdict = self.desk.lane.parse(job).await;
        self.settle(request, verdict)
    }

    /// Gives the ledger's row, unless the guard forbade even connecting. `None` if nothing came of it.
    async fn exchange(
        &mut self,
        task: &Task,
        share: &mut Share,
    ) -> Option<(Option<Request>, Response)> {
        let began = clock::now();
        let is_open = self
            .line
            .as_ref()
            .is_some_and(|line| line.serves(&self.desk.setup.network, &task.url));
        let connected = if is_open {
            self.queue_at_address(None).await
        } else {
            Box::pin(self.connect(&task.url)).await
        };
        match connected {
            _ if self.is_interrupted() => return None,
            Ok(()) => {}
            Err(error @ FetchError::NotPublic(_)) => {
                return Some((None, Response::Failed(Outcome::Unreachable, error)));
            }
            Err(error @ FetchError::Local(_)) => {
                log::warn!("{}: {error}", self.desk.name);
                self.desk.doze(clock::now() + RETRY).await;
                return None;
            }
            Err(error) => {
                return Some((
                    Some(self.begin(task, began)),
                    Response::Failed(self.blame(began), error),
                ));
            }
        }
        let before = self.conduct.pace;
        let mut request = self.begin(task, clock::now());
        self.leave_turn(request.clone(), false, false);
        let is_committed = self.desk.lane.commit().await;
        if !is_committed || !self.may_leave(task).await {
            self.withdraw(request, before);
            if !is_committed || !self.desk.shared.db.holds_lease() {
                self.desk.doze(clock::now() + RETRY).await;
            }
            return None;
        }
        request.started_at = clock::now();
        let response = match self.send(task, share).await {
            Ok(reply) => Response::Reply(reply),
            Err(FetchError::NotSent) => {
                self.withdraw(request, before);
                return None;
            }
            Err(error @ FetchError::Dropped) => Response::Failed(Outcome::Dropped, error),
            Err(error) => Response::Failed(Outcome::Error, error),
        };
        Some((Some(request), response))
    }

    fn is_interrupted(&self) -> bool {
        self.desk.mail.is_stirred.get() || self.desk.mail.leaving.get().is_some()
    }

    fn floor(&self) -> Duration {
        let rules = &self.conduct.settings.politeness;
        rules.address_delay.min(rules.min_delay).0
    }

    async fn connect(&mut self, url: &Url) -> Result<(), FetchError> {
        self.line = None;
        let (setup, mail) = (self.desk.setup.clone(), self.desk.mail.clone());
        let connect = async {
            let route = setup.network.route(url).await?;
            self.queue_at_address(Some(route.address())).await?;
            if self.is_interrupted() {
                Ok(None)
            } else {
                Line::open(&setup.network, url, &route, &Permit(()))
                    .await
                    .map(Some)
            }
        };
        let interrupted = async {
            while !self.is_interrupted() {
                mail.bell.notified().await;
            }
        };
        let line = tokio::select! {
            biased;
            line = connect => line?,
            () = interrupted => None,
        };
        self.line = line.map(Box::new);
        Ok(())
    }

    /// Waits for this site's place among those that share its address.
    async fn queue_at_address(&self, address: Option<std::net::IpAddr>) -> Result<(), FetchError> {
        let address = address.or(self.line.as_ref().map(|line| line.address));
        if let Some(address) = address.filter(|_| !self.floor().is_zero()) {
            let place = lock(&self.desk.shared.floors).queue(address, self.floor(), clock::now());
            while clock::now() < place && !self.is_interrupted() {
                tokio::select! {
                    () = clock::sleep_until(place) => {}
                    () = tokio::time::sleep(RETRY) => {}
                }
            }
        }
        Ok(())
    }

    /// Whose fault it is that no connection was made.
    fn blame(&self, now: Time) -> Outcome {
        let (pace, standing) = (&self.conduct.pace, &self.conduct.standing);
        let answered_lately =
            standing.recent > 0 && standing.errors & 1 == 0 && now - pace.last_end < DAY * 2;
        lock(&self.desk.shared.outage).failed(self.desk.id, answered_lately, pace.doublings.into())
    }

    /// Counts the request, and makes its row of the ledger.
    fn begin(&mut self, task: &Task, now: Time) -> Request {
        let (shared, policy) = (&self.desk.shared, &self.desk.setup.policy);
        let is_first_read = matches!(&task.target, Target::Page(page) if page.outcome.is_none());
        self.conduct
            .pace
            .begin(&policy.schedule, is_first_read, now);
        let id = shared.next_request_id(self.last_request, now);
        let is_private = matches!(task.purpose, Purpose::Search | Purpose::Image);
        Request {
            id,
            site: self.desk.id,
            previous: self.last_request.replace(id),
            url: if is_private {
                self.takedowns.key.hide(&task.url).into()
            } else {
                task.url.as_str().into()
            },
            purpose: task.purpose,
            started_at: now,
            ended_at: None,
            status: None,
            outcome: None,
            bytes: 0,
            retry_after: None,
            worker: shared.worker.clone(),
            robots: task.robots.as_ref().map(|(version, _)| *version),
            policy: policy.version,
            forced: shared.forced,
        }
    }

    fn leave_turn(&self, request: Request, withdrawn: bool, suspended: bool) {
        self.desk.shared.db.leave_turn(Turn {
            request,
            withdrawn,
            pace: self.conduct.pace,
            standing: self.conduct.standing,
            suspended,
        });
    }

    fn withdraw(&mut self, request: Request, before: Pace) {
        (self.conduct.pace, self.last_request) = (before, request.previous);
        self.leave_turn(request, true, false);
    }

    /// The last checks. Nothing is awaited between them and the request's first byte.
    async fn may_leave(&self, task: &Task) -> bool {
        let Some(line) = &self.line else { return false };
        if !self.floor().is_zero() {
            let try_to_leave =
                || lock(&self.desk.shared.floors).leave(line.address, self.floor(), clock::now());
            while let Err(free_at) = try_to_leave() {
                clock::sleep_until(free_at).await;
            }
        }
        let now = clock::now();
        let max_age = self.conduct.settings.politeness.robots_max_age.0;
        let robots_is_fresh = || {
            self.conduct
                .origin(normal_form::origin(&task.url))
                .is_some_and(|origin| origin.fresh(max_age, now).is_some())
        };
        !self.is_interrupted()
            && self.desk.shared.db.holds_lease()
            && now < self.conduct.pace.day_end
            && self.desk.window_opens(now).is_none()
            && (task.robots.is_none() || robots_is_fresh())
            && (!task.is_called() || self.desk.mail.callers.borrow().is_awaited())
    }

    async fn send(&mut self, task: &Task, share: &mut Share) -> Result<fetch::Reply, FetchError> {
        let _flight = self.desk.lane.flight();
        let (shared, setup, floor) = (&self.desk.shared, &self.desk.setup, self.floor());
        let mut headers = self.headers(task);
        let key = (task.purpose == Purpose::Api).then(|| setup.api_key(&self.desk.name));
        let keyed_url = key.flatten().map(|key| key.attach(&task.url, &mut headers));
        let request = fetch::Request {
            url: keyed_url.as_ref().unwrap_or(&task.url),
            headers: &headers,
            timeout: setup.policy.limits.timeout.0,
            max_bytes: task.max_bytes(&setup.policy),
            wants_media: matches!(task.purpose, Purpose::Image | Purpose::Robots),
        };
        let keeps_line = self.conduct.delay() < shared.patience();
        let mut line = self.line.take().ok_or(FetchError::NotSent)?;
        let mut reply = line.get(request, share, &Permit(())).await;
        if let Ok(reply) = &mut reply {
            (reply.peer, reply.asked_with) = (Some(line.address), headers);
        }
        if !floor.is_zero() {
            lock(&shared.floors).touch(line.address, floor, clock::now());
        }
        if reply.is_ok() {
            lock(&shared.outage).answered();
            self.line = Some(line).filter(|_| keeps_line && setup.network.has_sockets_to_spare());
        }
        reply
    }

    fn headers(&self, task: &Task) -> Vec<(HeaderName, HeaderValue)> {
        let mut headers = self.desk.setup.headers(&task.url);
        // A caller needs the body.
        let (settings, keep) = (&self.conduct.settings, &self.desk.setup.policy.keep);
        if !task.is_called()
            && let Some(copy) = task.sound_copy(settings, keep, clock::now())
        {
            let validators = [
                (header::IF_NONE_MATCH, &copy.etag),
                (header::IF_MODIFIED_SINCE, &copy.last_modified),
            ];
            headers.extend(validators.into_iter().filter_map(|(name, value)| {
                Some((name, HeaderValue::from_str(value.as_ref()?).ok()?))
            }));
        }
        headers
    }

    fn job(
        &mut self,
        task: Task,
        request: Option<&Request>,
        response: Response,
        share: Share,
    ) -> Box<Job> {
        let ended = clock::now();
        Box::new(Job {
            site: self.desk.name.clone(),
            settings: self.conduct.settings.clone(),
            setup: self.desk.setup.clone(),
            is_guest: !self.conduct.orders.listing.is_listed(),
            plan: self.conduct.orders.plan,
            traps: self.conduct.traps.clone(),
            seen: std::mem::take(&mut self.seen),
            started: request.map_or(ended, |request| request.started_at),
            ended,
            task,
            response,
            share,
        })
    }

    fn settle(&mut self, request: Option<Request>, verdict: Verdict) -> Step {
        let (shared, ending) = (self.desk.shared.clone(), verdict.ending);
        let is_unpermitted = request.is_none();
        // No delay follows a connection that the guard forbade, so each page would be tried at once.
        let is_shut_out = is_unpermitted && verdict.origin.is_none() && verdict.answer.is_none();
        self.seen = verdict.seen;
        self.seen
            .trim(shared.counters.sites.load(Relaxed), verdict.shape.is_some());
        verdict
            .origin
            .into_iter()
            .for_each(|origin| self.conduct.set_origin(origin));
        if let Some(mut origin) = verdict.also_refused {
            if let Some(known) = self.conduct.origin(&origin.base) {
                (origin.robots, origin.read_at) = (known.robots.clone(), known.read_at);
            }
            self.conduct.set_origin(*origin);
        }
        if verdict.changes_order {
            self.head.pages.clear();
        }
        if let Some((shape, is_fruitful)) = verdict.shape.zip(verdict.is_fruitful) {
            self.count_shape(shape, is_fruitful);
        }
        if let Some(bar) = verdict.met_bound {
            self.tally.bar(bar);
        }
        if let Some(problem) = verdict.problem {
            log::info!("{}: {problem}", self.desk.name);
            self.tally.problem = Some(problem.into());
        }
        shared
            .counters
            .panics
            .fetch_add(verdict.panicked.into(), Relaxed);
        self.tally.facts += verdict.facts;
        self.tally.is_unpermitted |= is_unpermitted;
        shared
            .counters
            .facts
            .fetch_add(verdict.facts.into(), Relaxed);
        if let Some(request) = request {
            log::debug!(
                "{} {} {}",
                verdict.status.unwrap_or(0),
                ending.outcome.word(),
                request.url
            );
            self.tally.count(request.purpose, ending.outcome);
            shared.counters.outcomes[ending.outcome as usize].fetch_add(1, Relaxed);
            shared
                .counters
                .bytes
                .fetch_add(verdict.bytes.into(), Relaxed);
            let suspended = self.conduct.end(&ending);
            let (ended_at, outcome) = (Some(ending.ended), Some(ending.outcome));
            let request = Request {
                ended_at,
                outcome,
                status: verdict.status,
                bytes: verdict.bytes,
                retry_after: ending.retry_after,
                ..request
            };
            self.leave_turn(request, false, suspended);
            if suspended {
                shared.scheduler.do_send(Event::Suspended {
                    site: self.desk.name.clone(),
                    standing: self.conduct.standing,
                });
            }
        }
        if let Some(answer) = verdict.answer {
            self.answer_callers(answer, ending.outcome);
        }
        self.outages = if ending.outcome == Outcome::Outage {
            self.outages.saturating_add(1)
        } else {
            0
        };
        if shared.is_pass && self.outages >= OUTAGES_IN_A_PASS {
            Break((Rest::Outage, Time::ZERO))
        } else if is_shut_out {
            Break((
                Rest::RobotsUnreadable,
                ending.ended + revisit::AFTER_NO_CONNECTION,
            ))
        } else {
            Continue(())
        }
    }

    fn count_shape(&mut self, shape: crate::conduct::traps::Shape, is_fruitful: bool) {
        let traps = &mut self.conduct.traps;
        if is_fruitful && traps.is_empty() {
            return;
        }
        if is_fruitful {
            traps.fruitful(shape)
        } else {
            traps.fruitless(shape)
        }
        self.unsaved_traps += 1;
        if self.unsaved_traps == TRAPS_SAVED_EVERY {
            self.unsaved_traps = 0;
            self.leave(None, Kept::Traps(self.conduct.traps.clone()));
        }
    }
}
