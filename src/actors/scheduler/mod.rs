//! The SchedulerActor: starts a HostActor for each site with work, restarts one that panics, and ends them all.

mod calls;
mod events;
mod membership;
pub mod pass;
mod upkeep;

pub use events::Event;

use super::host::{HostActor, Order};
use super::notify::Notifier;
use super::shared::Shared;
use crate::policy::{SiteId, SiteName};
use crate::store::Store;
use actix::prelude::*;
use actix_rt::ArbiterHandle;
use pass::{Pass, PassReport};
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use tokio::sync::oneshot;

/// Further sites wait in the database until some of these rest.
const MOST_HOSTS: usize = 150_000;
const CLAIMED_AT_ONCE: usize = 500;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Phase {
    Running,
    /// The lease was lost, or the policy replaced. Once every host has stopped, this worker joins again.
    Rejoining,
    Draining,
}

pub struct SchedulerActor {
    shared: Arc<Shared>,
    lanes: Vec<ArbiterHandle>,
    /// The latest host of each site that this worker holds, with its life.
    hosts: HashMap<SiteId, (u64, Addr<HostActor>)>,
    lives: u64,
    /// Hosts that have not yet reported their end.
    alive: usize,
    /// Errands to the database that may start hosts.
    errands: usize,
    panics: HashMap<SiteId, u8>,
    phase: Phase,
    pass: Option<Pass>,
    upkeep: upkeep::Upkeep,
    notifier: Option<Notifier>,
    done: Option<oneshot::Sender<anyhow::Result<PassReport>>>,
}

impl SchedulerActor {
    pub fn new(
        shared: Arc<Shared>,
        pass: Option<Pass>,
        address: String,
        done: oneshot::Sender<anyhow::Result<PassReport>>,
    ) -> Self {
        Self {
            lanes: super::lane::start_all(&shared.db),
            shared,
            hosts: HashMap::new(),
            lives: 0,
            alive: 0,
            errands: 0,
            panics: HashMap::new(),
            phase: Phase::Running,
            pass,
            upkeep: upkeep::Upkeep::new(address),
            notifier: Some(Notifier::start()),
            done: Some(done),
        }
    }

    /// For a site that this worker holds.
    fn start_host(&mut self, name: SiteName) {
        if self.phase != Phase::Running {
            return;
        }
        self.lives += 1;
        self.alive += 1;
        self.shared.counters.sites.store(self.alive, Relaxed);
        let (id, life, shared) = (name.id(), self.lives, self.shared.clone());
        let lane = &self.lanes[life as usize % self.lanes.len()];
        let favours_only = self.pass.as_ref().is_some_and(|pass| !pass.takes(id));
        let host = move |_: &mut _| HostActor::new(name, life, favours_only, shared);
        let host = HostActor::start_in_arbiter(lane, host);
        self.hosts.insert(id, (life, host));
    }

    /// Runs an errand, and then `after`, and sees what there is to do next.
    fn errand<T: 'static>(
        &mut self,
        context: &mut Context<Self>,
        errand: impl Future<Output = T> + 'static,
        after: impl FnOnce(&mut Self, T, &mut Context<Self>) + 'static,
    ) {
        self.errands += 1;
        context.spawn(errand.into_actor(self).map(|result, scheduler, context| {
            scheduler.errands -= 1;
            after(scheduler, result, context);
            scheduler.go_on(context);
        }));
    }

    fn go_on(&mut self, context: &mut Context<Self>) {
        if self.errands > 0 {
            return;
        }
        let room = MOST_HOSTS.saturating_sub(self.alive).min(CLAIMED_AT_ONCE);
        match (self.phase, &mut self.pass) {
            (Phase::Running, Some(pass)) if pass.has_next() && room > 0 => {
                let ids = pass.next(room);
                self.claim_for_pass(ids, context);
            }
            (Phase::Running, None) if self.upkeep.has_free_sites && room > 0 => {
                self.claim_free_sites(room, context)
            }
            _ if self.alive > 0 => {}
            (Phase::Rejoining, _) => self.rejoin(context),
            (Phase::Running, Some(_)) if !self.upkeep.has_cleaned => {}
            (Phase::Draining, _) | (Phase::Running, Some(_)) => self.finish(context),
            (Phase::Running, None) => {}
        }
    }

    fn claim_for_pass(&mut self, ids: Vec<SiteId>, context: &mut Context<Self>) {
        let (db, wanted) = (self.shared.db.clone(), ids.clone());
        let claim = async move {
            let claimed = db.ask(None, false, move |store| store.claim(&wanted)).await;
            if claimed.is_none() {
                tokio::time::sleep(upkeep::TICK).await;
            }
            claimed
        };
        self.errand(context, claim, move |scheduler, claimed, _| match claimed {
            Some(names) => names
                .into_iter()
                .for_each(|name| scheduler.start_host(name)),
            None => scheduler
                .pass
                .iter_mut()
                .for_each(|pass| pass.again(ids.iter().copied())),
        });
    }

    fn stop_hosts(&mut self, phase: Phase, context: &mut Context<Self>) {
        self.phase = phase;
        self.hosts
            .values()
            .for_each(|(_, host)| host.do_send(Order::Stop));
        self.go_on(context);
    }

    fn finish(&mut self, context: &mut Context<Self>) {
        let (Some(done), Some(notifier)) = (self.done.take(), self.notifier.take()) else {
            return;
        };
        self.phase = Phase::Draining;
        let (shared, pass) = (self.shared.clone(), self.pass.take());
        let finish = async move {
            let left = membership::leave(&shared).await;
            // A person may now copy the file alone. If this fails, the log still holds everything.
            let _ = shared
                .db
                .command(|store| store.read(Store::empty_log))
                .await;
            notifier.finish().await;
            let report = left.map(|()| pass.map(Pass::report).unwrap_or_default());
            let _ = done.send(
                report
                    .map_err(|error| anyhow::anyhow!("the latest pages were not stored: {error}")),
            );
        };
        context.spawn(finish.into_actor(self));
    }
}

impl Actor for SchedulerActor {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        self.start_upkeep(context);
        self.go_on(context);
    }
}

/// Lets the requests in flight finish, commits everything, and ends.
#[derive(Message)]
#[rtype(result = "()")]
pub struct Drain;

impl Handler<Drain> for SchedulerActor {
    type Result = ();

    fn handle(&mut self, _: Drain, context: &mut Context<Self>) {
        self.stop_hosts(Phase::Draining, context);
    }
}

/// Answered once these sites' hosts know that their stored state has changed.
#[derive(Message)]
#[rtype(result = "()")]
pub struct Stir(pub Vec<SiteId>);

impl Handler<Stir> for SchedulerActor {
    type Result = ResponseFuture<()>;

    fn handle(&mut self, Stir(sites): Stir, context: &mut Context<Self>) -> Self::Result {
        let told: Vec<_> = sites
            .iter()
            .filter_map(|site| self.hosts.get(site))
            .map(|(_, host)| host.send(Order::Reread))
            .collect();
        self.upkeep.has_free_sites = true;
        self.go_on(context);
        Box::pin(async move {
            for host in told {
                let _ = host.await;
            }
        })
    }
}
