//! After a reply: the job for the parser, and what its verdict means for the site.

use super::Rest;
use super::work::{Host, Step};
use crate::actors::clock;
use crate::actors::parser::{Job, Response, Task, Verdict};
use crate::actors::scheduler::Event;
use crate::actors::shared::lock;
use crate::conduct::traps::Shape;
use crate::conduct::{Time, revisit};
use crate::fetch::Share;
use crate::store::ledger::Request;
use crate::store::visits::Kept;
use std::ops::ControlFlow::{Break, Continue};
use std::sync::atomic::Ordering::Relaxed;

/// A pass leaves a site after this many failures that were put down to our own network.
const OUTAGES_IN_A_PASS: u8 = 5;
const TRAPS_SAVED_EVERY: u8 = 10;

impl Host {
    pub fn job(
        &mut self,
        task: Task,
        request: Option<&Request>,
        response: Response,
        share: Share,
    ) -> Box<Job> {
        let ended = request.and_then(|request| request.ended_at);
        let ended = ended.unwrap_or_else(clock::now);
        let started = request.map_or(ended, |request| request.started_at);
        if matches!(&response, Response::Reply(reply) if reply.fault.is_none()) {
            lock(&self.desk.shared.outage).answered(self.desk.id, started, ended);
        }
        Box::new(Job {
            site: self.desk.name.clone(),
            settings: self.conduct.settings.clone(),
            setup: self.desk.setup.clone(),
            is_guest: !self.conduct.orders.listing.is_listed(),
            favours_only: self.desk.favours_only,
            plan: self.conduct.orders.plan,
            traps: self.conduct.traps.clone(),
            seen: std::mem::take(&mut self.seen),
            started,
            ended,
            task,
            response,
            share,
        })
    }

    pub fn settle(&mut self, request: Option<Request>, verdict: Verdict) -> Step {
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
        self.outages = if ending.outcome.is_outage() {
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

    fn count_shape(&mut self, shape: Shape, is_fruitful: bool) {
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
