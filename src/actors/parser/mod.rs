//! The ParserActor: turns a reply into a visit for the DbActor, and a verdict for the host.
//!
//! A panic while reading a page is caught, and costs that page.

mod answer;
mod api;
mod capture;
mod content;
pub mod extractor;
mod job;
mod lesson;
mod links;
mod novelty;
mod page;
mod revalidation;
mod robots;
mod seen;
pub mod sightings;

pub use job::{Job, Response, Target, Task, Verdict};
pub use robots::RobotsAsk;
pub use seen::Seen;

use super::db::Db;
use crate::conduct::outcome::Outcome;
use crate::conduct::page::Purpose;
use crate::conduct::robots::Shelf;
use crate::store::visits::Visit;
use actix::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind};
use tokio::sync::oneshot;

pub struct ParserActor {
    db: Db,
    robots: Shelf,
}

/// Each host has one at most, which bounds the mailbox.
#[derive(Message)]
#[rtype(result = "()")]
struct Parse(Box<Job>, oneshot::Sender<Verdict>);

impl Actor for ParserActor {
    type Context = Context<Self>;
}

impl ParserActor {
    pub(super) fn new(db: Db) -> Self {
        Self {
            db,
            robots: Shelf::default(),
        }
    }

    pub(super) async fn ask(parser: &Addr<Self>, job: Box<Job>) -> Verdict {
        let (sender, receiver) = oneshot::channel();
        parser.do_send(Parse(job, sender));
        receiver.await.expect("a parser answers every job")
    }

    fn settle(&mut self, job: &mut Job) -> (Option<Visit>, Verdict) {
        if job.reply().is_some_and(|reply| !reply.body.is_empty()) {
            super::tripwire::cross("parser", job.task.url.as_str());
        }
        match &job.task.target {
            Target::Robots(ask) => robots::settle(job, ask, &mut self.robots),
            Target::Page(page) if job.task.purpose == Purpose::Api => api::settle(job, page),
            Target::Page(_) => page::settle(job),
        }
    }
}

impl Handler<Parse> for ParserActor {
    type Result = ();

    fn handle(&mut self, Parse(mut job, host): Parse, _: &mut Context<Self>) {
        let settled = catch_unwind(AssertUnwindSafe(|| self.settle(&mut job))).or_else(|_| {
            job.forget_body();
            catch_unwind(AssertUnwindSafe(|| self.settle(&mut job))).map(|(visit, verdict)| {
                (
                    visit,
                    Verdict {
                        panicked: true,
                        ..verdict
                    },
                )
            })
        });
        // After a second panic the host gets no verdict, and is itself restarted.
        let Ok((visit, mut verdict)) = settled else {
            return;
        };
        let Job {
            mut share,
            seen,
            task,
            ..
        } = *job;
        if let Some(visit) = visit {
            let is_urgent = !verdict.ending.outcome.is_success() || task.is_urgent();
            share.settle(visit.bytes());
            self.db.leave_visit(visit, Some(share), is_urgent);
        }
        if verdict.panicked
            && verdict.ending.outcome == Outcome::Error
            && verdict.status < Some(500)
        {
            // The page backs off, but the site is not charged for our bug.
            verdict.ending.outcome = Outcome::Other;
        }
        verdict.seen = seen;
        let outcome = verdict.ending.outcome;
        verdict.changes_order |= outcome == Outcome::Busy || outcome.is_blameless();
        let _ = host.send(verdict);
    }
}
