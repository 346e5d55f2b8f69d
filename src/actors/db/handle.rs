//! How the other actors reach the DbActor.

use super::backlog::{Backlog, Parcel};
use super::checkpoints::{self, LogLimit};
use super::{Answer, Chore, Command, Commit, DbActor, Question, filing};
use crate::actors::lane;
use crate::actors::scheduler::SchedulerActor;
use crate::actors::shared::lock;
use crate::fetch::Share;
use crate::policy::{Policy, SiteId};
use crate::store::ledger::Turn;
use crate::store::visits::Visit;
use crate::store::{Error, Result, Store};
use actix::{Actor, Addr};
use std::mem::take;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use tokio::sync::oneshot;

#[derive(Default)]
pub(super) struct Tray {
    items: Mutex<Items>,
    pub health: Mutex<Health>,
}

#[derive(Default)]
struct Items {
    turns: Vec<Turn>,
    visits: Vec<Parcel>,
    /// A tick is on its way.
    is_armed: bool,
}

#[derive(Default)]
pub(super) struct Health {
    pub lease_end: Option<Instant>,
    /// Since when writes have failed, and how.
    pub failure: Option<(Instant, String)>,
}

impl Tray {
    pub fn take(&self) -> (Vec<Turn>, Vec<Parcel>) {
        let mut items = lock(&self.items);
        (take(&mut items.turns), take(&mut items.visits))
    }

    pub fn disarm(&self) {
        lock(&self.items).is_armed = false;
    }
}

#[derive(Clone)]
pub struct Db {
    actor: Addr<DbActor>,
    tray: Arc<Tray>,
}

impl Db {
    pub fn start(store: Store, policy: Arc<Policy>, scheduler: Addr<SchedulerActor>) -> Self {
        let tray = Arc::new(Tray::default());
        lock(&tray.health).lease_end = store.lease_end();
        let own_tray = tray.clone();
        let actor = DbActor::start_in_arbiter(&lane::new_thread("db"), move |_| DbActor {
            store,
            policy,
            tray: own_tray,
            scheduler,
            turns: Vec::new(),
            backlog: Backlog::default(),
            questions: Default::default(),
            is_working: false,
            is_ticking: false,
            filing: filing::Progress::new(),
        });
        Self { actor, tray }
    }

    /// `store` is a second connection to the same SQLite file.
    pub fn start_checkpoints(&self, store: Store, limit: LogLimit) -> Result<()> {
        checkpoints::start(store, limit, self.clone())
    }

    fn leave(&self, add: impl FnOnce(&mut Items)) {
        let mut items = lock(&self.tray.items);
        add(&mut items);
        if !std::mem::replace(&mut items.is_armed, true) {
            self.actor.do_send(Chore::Tick);
        }
    }

    pub fn leave_turn(&self, turn: Turn) {
        self.leave(|items| items.turns.push(turn));
    }

    /// An urgent visit is committed no later than the turns left after it.
    pub fn leave_visit(&self, visit: Visit, share: Option<Share>, is_urgent: bool) {
        self.leave(|items| {
            items.visits.push(Parcel {
                visit,
                share,
                is_urgent,
            })
        });
    }

    /// True once every turn left so far is committed.
    pub async fn commit(&self) -> bool {
        self.actor.send(Commit).await.unwrap_or(false)
    }

    pub fn holds_lease(&self) -> bool {
        lock(&self.tray.health)
            .lease_end
            .is_none_or(|end| Instant::now() < end)
    }

    /// For how long writes have been failing, and how.
    pub fn failure(&self) -> Option<(Duration, String)> {
        lock(&self.tray.health)
            .failure
            .as_ref()
            .map(|(since, error)| (since.elapsed(), error.clone()))
    }

    /// Bulk work in a transaction, which sees all the visits of `site`. `None` if the database failed.
    pub async fn ask<T: Send + 'static>(
        &self,
        site: Option<SiteId>,
        is_retry: bool,
        work: impl FnOnce(&mut Store) -> Result<T> + Send + 'static,
    ) -> Option<T> {
        let (sender, receiver) = oneshot::channel();
        let work = move |store: &mut Store| {
            work(store).map(|value| Box::new(move || drop(sender.send(value))) as Answer)
        };
        self.actor.do_send(Question {
            site,
            is_retry,
            work: Box::new(work),
        });
        receiver.await.ok()
    }

    async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut DbActor) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (sender, receiver) = oneshot::channel();
        self.actor.do_send(Command(Box::new(move |db| {
            drop(sender.send(db.attempt(work)))
        })));
        receiver
            .await
            .unwrap_or_else(|_| Err(Error::Declined("the service is stopping".into())))
    }

    /// Work that goes first, after the turns so far. It opens its own transaction, if it needs one.
    pub async fn command<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Store) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.run(|db| db.commit(|_| Vec::new()).and_then(|()| work(&mut db.store)))
            .await
    }

    /// Commits everything.
    pub async fn flush(&self) -> Result<()> {
        self.run(|db| db.commit(Backlog::all)).await
    }

    pub async fn set_policy(&self, policy: Arc<Policy>) -> Result<()> {
        self.run(|db| {
            db.policy = policy;
            Ok(())
        })
        .await
    }

    /// Forgets what a lost lease may no longer write, and then runs `join`.
    pub async fn start_afresh<T: Send + 'static>(
        &self,
        join: impl FnOnce(&mut Store) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.run(|db| {
            db.tray.take();
            (db.turns, db.backlog) = Default::default();
            db.filing.is_wanted = true;
            join(&mut db.store)
        })
        .await
    }
}
