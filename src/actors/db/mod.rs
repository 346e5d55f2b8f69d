//! The DbActor: the one writer, which commits in groups.
//!
//! Turns and visits are left in a tray, which costs no message. A turn is committed when a host asks, or within a
//! tick. Visits wait up to a second when they come fast, since many rows of one site are cheaper together. If a
//! write fails nothing is thrown away: hosts are refused their commits, so no request leaves, until it works.

mod backlog;
mod checkpoints;
mod filing;
mod group;
mod handle;

pub use checkpoints::LogLimit;
pub use handle::Db;

use super::scheduler::{Event, SchedulerActor};
use super::shared::lock;
use crate::policy::{Policy, SiteId};
use crate::store::ledger::Turn;
use crate::store::{Error, Result, Store};
use actix::prelude::*;
use backlog::Backlog;
use handle::Tray;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(20);
const RETRY: Duration = Duration::from_millis(500);
const QUESTIONS_IN_A_GROUP: usize = 32;

pub struct DbActor {
    store: Store,
    policy: Arc<Policy>,
    tray: Arc<Tray>,
    scheduler: Addr<SchedulerActor>,
    turns: Vec<Turn>,
    backlog: Backlog,
    /// One for each host at most, since a host waits for its answer.
    questions: VecDeque<Question>,
    is_working: bool,
    is_ticking: bool,
    filing: filing::Progress,
}

/// Gives the answer, to be sent once the transaction is committed.
type Answer = Box<dyn FnOnce()>;
type Work = Box<dyn FnOnce(&mut Store) -> Result<Answer> + Send>;

/// Bulk work, done in a transaction with others after the site's visits are written.
#[derive(Message)]
#[rtype(result = "()")]
struct Question {
    site: Option<SiteId>,
    /// It has failed before, so it must not sink a group.
    is_retry: bool,
    work: Work,
}

/// Goes ahead of bulk work.
#[derive(Message)]
#[rtype(result = "()")]
struct Command(Box<dyn FnOnce(&mut DbActor) + Send>);

/// Commits every turn left so far.
#[derive(Message)]
#[rtype(result = "bool")]
struct Commit;

#[derive(Message)]
#[rtype(result = "()")]
enum Chore {
    /// The tray is no longer empty.
    Tick,
    Work,
}

impl Actor for DbActor {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        self.resume_filing(context);
    }
}

impl DbActor {
    /// Runs some work, and tells the scheduler what it found or how it failed.
    fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let result = catch_unwind(AssertUnwindSafe(|| work(self)));
        let result = result.unwrap_or(Err(Error::Panicked));
        for notice in self.store.take_notices() {
            self.scheduler.do_send(Event::Notice(notice));
        }
        lock(&self.tray.health).lease_end = self.store.lease_end();
        if matches!(result, Err(Error::LeaseLost)) {
            self.scheduler.do_send(Event::LeaseLost);
        }
        result
    }

    fn report<T>(&self, result: &Result<T>) {
        let failure = &mut lock(&self.tray.health).failure;
        match (result, &failure) {
            (Ok(_), Some(_)) => log::warn!("the database works again"),
            (Err(error), None) => {
                log::error!("no request will leave until this is mended: {error}")
            }
            _ => {}
        }
        let since = failure
            .as_ref()
            .map_or_else(Instant::now, |(since, _)| *since);
        *failure = result
            .as_ref()
            .err()
            .map(|error| (since, error.to_string()));
    }

    /// Commits all turns, and the visits of these sites and of any that cannot wait.
    fn commit(&mut self, sites: impl FnOnce(&Backlog) -> Vec<SiteId>) -> Result<()> {
        let (mut turns, visits) = self.tray.take();
        self.turns.append(&mut turns);
        self.backlog.extend(visits);
        let sites = sites(&self.backlog);
        self.filing.is_wanted |= self.backlog.is_behind();
        let is_failing = lock(&self.tray.health).failure.is_some();
        let result = self.attempt(|db| {
            db.backlog.write(&mut db.store, sites, &db.policy)?;
            if !db.turns.is_empty() || is_failing {
                db.store.write(|store| store.write_turns(&db.turns))?;
                db.turns.clear();
            }
            Ok(())
        });
        self.report(&result);
        result
    }

    fn answer_some(&mut self) {
        let together = self
            .questions
            .iter()
            .take(QUESTIONS_IN_A_GROUP)
            .take_while(|question| !question.is_retry)
            .count();
        let group: Vec<_> = self.questions.drain(..together.max(1)).collect();
        if self
            .commit(|_| group.iter().filter_map(|question| question.site).collect())
            .is_err()
        {
            return;
        }
        let all = |store: &mut Store| {
            group
                .into_iter()
                .map(|question| (question.work)(store))
                .collect::<Result<Vec<_>>>()
        };
        match self.attempt(|db| db.store.write(all)) {
            Ok(answers) => answers.into_iter().for_each(|answer| answer()),
            failure => self.report(&failure),
        }
    }

    /// Work goes to the back of the mailbox, so that commits and commands get in between.
    fn go_on(&mut self, context: &mut Context<Self>) {
        if !std::mem::replace(&mut self.is_working, true) {
            context.address().do_send(Chore::Work);
        }
    }

    fn tick_later(&mut self, wait: Duration, context: &mut Context<Self>) {
        if std::mem::replace(&mut self.is_ticking, true) {
            return;
        }
        context.run_later(wait, |db, context| {
            db.is_ticking = false;
            db.tray.disarm();
            match db.commit(Backlog::ripe) {
                Err(_) => db.tick_later(RETRY, context),
                Ok(()) if db.backlog.is_empty() => {}
                Ok(()) if db.backlog.ripe().is_empty() => db.tick_later(TICK, context),
                Ok(()) => db.tick_later(Duration::ZERO, context),
            }
            db.resume_filing(context);
        });
    }
}

impl Handler<Chore> for DbActor {
    type Result = ();

    fn handle(&mut self, chore: Chore, context: &mut Context<Self>) {
        match chore {
            Chore::Tick => self.tick_later(TICK, context),
            Chore::Work => {
                self.is_working = false;
                self.answer_some();
                if !self.questions.is_empty() {
                    self.go_on(context);
                }
            }
        }
    }
}

impl Handler<Question> for DbActor {
    type Result = ();

    fn handle(&mut self, question: Question, context: &mut Context<Self>) {
        self.questions.push_back(question);
        self.go_on(context);
    }
}

impl Handler<Command> for DbActor {
    type Result = ();

    fn handle(&mut self, Command(work): Command, _: &mut Context<Self>) {
        work(self);
    }
}

impl Handler<Commit> for DbActor {
    type Result = bool;

    fn handle(&mut self, _: Commit, _: &mut Context<Self>) -> bool {
        self.commit(Backlog::overdue).is_ok()
    }
}
