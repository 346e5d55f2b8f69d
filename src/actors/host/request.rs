//! The one way in which a request is sent: connect, commit the intent, check once more, send, settle.

use super::Permit;
use super::desk::RETRY;
use super::work::{Host, INTERRUPTED, Step};
use crate::actors::lane::Hurry;
use crate::actors::parser::{Response, Target, Task};
use crate::actors::quota::Quota;
use crate::actors::scheduler::Drain;
use crate::actors::shared::lock;
use crate::actors::{clock, tripwire};
use crate::conduct::outage::Failure;
use crate::conduct::outcome::Outcome;
use crate::conduct::pace::Pace;
use crate::conduct::page::Purpose;
use crate::conduct::{Time, normal_form};
use crate::fetch::{self, FetchError, Line, Share};
use crate::store::ledger::{Request, Turn};
use awc::http::header::{self, HeaderName, HeaderValue};
use std::ops::ControlFlow::{Break, Continue};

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
        let mut share = shared.budget.share(task.purpose == Purpose::Sitemap);
        let Some((request, response)) = self.exchange(&task, &mut share).await else {
            quota.into_iter().for_each(Quota::give_back);
            self.head.pages.clear();
            return Continue(());
        };
        if quota.is_some_and(Quota::spend) {
            shared.scheduler.do_send(Drain);
        }
        tripwire::cross("host", task.url.as_str());
        let _flight = self.desk.lane.intents.flight();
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
        let serves = |line: &&Line| line.serves(&self.desk.setup.network, &task.url);
        let connected = match self.line.as_deref().filter(serves) {
            Some(line) => {
                self.queue_at_address(line.address).await;
                Ok(())
            }
            None => Box::pin(self.connect(&task.url)).await,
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
                let failure = self.failure(began);
                let outcome = Box::pin(self.blame_for_no_connection(task, failure, &error)).await;
                let mut request = self.begin(task, began);
                request.ended_at = Some(failure.ended);
                return Some((Some(request), Response::Failed(outcome, error)));
            }
        }
        let before = self.conduct.pace;
        let mut request = self.begin(task, clock::now());
        self.leave_turn(request.clone(), false, false);
        let hurry = Hurry::of(task.is_called(), self.conduct.delay());
        let is_committed = self.desk.lane.intents.commit(hurry).await;
        if !is_committed || !self.may_leave(task).await {
            self.withdraw(request, before);
            if !is_committed || !self.desk.shared.db.holds_lease() {
                self.desk.doze(clock::now() + RETRY).await;
            }
            return None;
        }
        request.started_at = clock::now();
        // Boxed, so that hosts that still wait for a connection take less room.
        let response = match Box::pin(self.send(task, share)).await {
            // A server hangs up on a client that stops reading.
            Ok(fetch::Reply {
                status: 200,
                fault: Some(error @ FetchError::Broken(_)),
                ..
            }) if share.has_waited => Response::Failed(Outcome::Dropped, error),
            Ok(reply) => Response::Reply(reply),
            Err(FetchError::NotSent) => {
                self.withdraw(request, before);
                return None;
            }
            Err(error @ FetchError::Dropped) => Response::Failed(Outcome::Dropped, error),
            Err(error) => {
                let failure = self.failure(request.started_at);
                request.ended_at = Some(failure.ended);
                let outcome = Box::pin(self.blame_for_no_reply(task, failure)).await;
                Response::Failed(outcome, error)
            }
        };
        Some((Some(request), response))
    }

    fn failure(&self, started: Time) -> Failure {
        Failure {
            site: self.desk.id,
            started,
            ended: clock::now(),
        }
    }

    pub fn is_interrupted(&self) -> bool {
        self.desk.mail.is_stirred.get() || self.desk.mail.leaving.get().is_some()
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

    pub fn leave_turn(&self, request: Request, withdrawn: bool, suspended: bool) {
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
        let _flight = self.desk.lane.intents.flight();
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
}
