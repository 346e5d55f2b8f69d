//! The SchedulerActor's rounds: new work, others' decisions, the lease and a fair share, and the clean-up.

use super::{Phase, SchedulerActor, Stir};
use crate::actors::clock;
use crate::actors::host::Order;
use crate::actors::shared::{Shared, lock};
use crate::conduct::{HOUR, MINUTE};
use crate::store::cleanup::Sweep;
use crate::store::{self, Store};
use actix::prelude::*;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// What another process decides takes effect within this.
pub const TICK: Duration = Duration::from_millis(250);
/// A pass, or a stop, waits this long for a database that has failed.
const LAST_WAIT: Duration = Duration::from_secs(10);

pub struct Upkeep {
    /// Where this worker's callers go.
    address: String,
    pub has_free_sites: bool,
    /// A pass does not end before its clean-up has.
    pub has_cleaned: bool,
    /// The most sites that this worker should hold, when there are several workers.
    share: Option<usize>,
    is_looking: bool,
    last_beat: Option<Instant>,
    has_warned_of_clock: bool,
}

impl Upkeep {
    pub fn new(address: String) -> Self {
        Self {
            address,
            has_free_sites: true,
            has_cleaned: false,
            share: None,
            is_looking: false,
            last_beat: None,
            has_warned_of_clock: false,
        }
    }
}

impl SchedulerActor {
    pub(super) fn start_upkeep(&mut self, context: &mut Context<Self>) {
        context.run_interval(TICK, Self::look_round);
        context.spawn(clean_up(self.shared.clone(), false).into_actor(self).map(
            |(), scheduler, context| {
                scheduler.upkeep.has_cleaned = true;
                scheduler.go_on(context);
            },
        ));
        context.run_interval(HOUR, |scheduler, _| {
            drop(actix_rt::spawn(clean_up(scheduler.shared.clone(), true)))
        });
    }

    fn look_round(&mut self, context: &mut Context<Self>) {
        self.watch_clock();
        let failure = self.shared.db.failure();
        if failure.is_some_and(|(lasted, _)| lasted > LAST_WAIT) {
            match self.phase {
                Phase::Running if self.shared.is_pass => self.stop_hosts(Phase::Draining, context),
                // Hosts that wait for the budget of bytes, which only a commit returns, would never stop.
                Phase::Draining if self.shared.budget.is_spent() => self.finish(context),
                _ => {}
            }
        }
        if self.upkeep.is_looking || self.phase == Phase::Rejoining || self.done.is_none() {
            return;
        }
        let (db, policy) = (self.shared.db.clone(), self.shared.setup().policy.clone());
        let beats = self
            .upkeep
            .last_beat
            .is_none_or(|last| last.elapsed() >= policy.worker.lease.0 / 6);
        if beats {
            self.upkeep.last_beat = Some(Instant::now());
        }
        self.upkeep.is_looking = true;
        let look = move |store: &mut Store| {
            let beat = |store: &mut Store| {
                Ok((
                    store.reap()?,
                    store.fair_share(clock::now())?,
                    store.policy_in_force()?,
                ))
            };
            let beat = if beats {
                Some(store.write(beat)?)
            } else {
                None
            };
            store.read(|store| {
                Ok((
                    beat,
                    store.stirred_sites()?,
                    !store.free_sites(clock::now(), 1)?.is_empty(),
                    store.is_sqlite(),
                ))
            })
        };
        let round = async move { db.command(look).await }.into_actor(self).map(move |found, scheduler, context| {
            scheduler.upkeep.is_looking = false;
            let Ok((beat, stirred, has_free_sites, is_sqlite)) = found else { return };
            if let Some(((), share, in_force)) = beat {
                scheduler.keep_to_share(share);
                if !is_sqlite && in_force != policy.version && in_force != scheduler.shared.setup().policy.version && scheduler.phase == Phase::Running {
                    // Running on under the old policy would make the public page untrue.
                    log::warn!("another worker has replaced the policy; this one stands by until its own file says the same");
                    scheduler.stop_hosts(Phase::Rejoining, context);
                }
            }
            if has_free_sites || !stirred.is_empty() {
                context.notify(Stir(stirred));
            }
        });
        context.spawn(round);
    }

    fn keep_to_share(&mut self, share: Option<usize>) {
        self.upkeep.share = share.filter(|_| !self.shared.is_pass);
        let Some(share) = self.upkeep.share else {
            return;
        };
        // A little slack keeps sites from going to and fro.
        if self.hosts.len() > share + share / 20 {
            self.hosts
                .values()
                .skip(share)
                .for_each(|(_, host)| host.do_send(Order::GiveUp));
        }
    }

    fn watch_clock(&mut self) {
        let (steady, wall) = (clock::now(), clock::wall());
        if (steady - wall).max(wall - steady) > MINUTE
            && !std::mem::replace(&mut self.upkeep.has_warned_of_clock, true)
        {
            log::warn!(
                "the system's clock has jumped to {wall}. Waits, days and the ledger go on from {steady}, and a window is open only while both show it open. Restart to take the new time"
            );
        }
    }

    pub(super) fn claim_free_sites(&mut self, room: usize, context: &mut Context<Self>) {
        self.upkeep.has_free_sites = false;
        if !clock::wait_for_window(&self.shared.setup().policy.schedule).is_zero() {
            return;
        }
        let (db, held) = (self.shared.db.clone(), self.hosts.len());
        let claim = move |store: &mut Store| {
            let now = clock::now();
            let room = store
                .fair_share(now)?
                .map_or(room, |share| room.min(share.saturating_sub(held)));
            let free = store.free_sites(now, room)?;
            store.claim(&free)
        };
        self.errand(
            context,
            async move { db.ask(None, false, claim).await },
            move |scheduler, names, _| {
                let names = names.unwrap_or_default();
                scheduler.upkeep.has_free_sites |= names.len() == room;
                names
                    .into_iter()
                    .for_each(|name| scheduler.start_host(name));
            },
        );
    }

    pub(super) fn rejoin(&mut self, context: &mut Context<Self>) {
        let (shared, address) = (self.shared.clone(), self.upkeep.address.clone());
        let rejoin = async move {
            let obstacle = join_again(&shared, address)
                .await
                .err()
                .map(|error| format!("{error:#}"));
            let before = std::mem::replace(&mut *lock(&shared.standing_by), obstacle.clone());
            if let Some(obstacle) = obstacle.as_ref().filter(|_| obstacle != before) {
                log::warn!("standing by: {obstacle}");
            }
            let has_joined = obstacle.is_none();
            if !has_joined {
                tokio::time::sleep(TICK * 2).await;
            }
            has_joined
        };
        self.errand(context, rejoin, |scheduler, has_joined, _| {
            if has_joined && scheduler.phase == Phase::Rejoining {
                scheduler.phase = Phase::Running;
            }
        });
    }
}

/// Joins under the fleet's policy: the one in hand, or else the one now in the file.
async fn join_again(shared: &Shared, address: String) -> anyhow::Result<()> {
    leave(shared).await?;
    let in_force = shared
        .db
        .start_afresh(|store| store.read(Store::policy_in_force))
        .await?;
    let mut setup = shared.setup();
    if setup.policy.version != in_force {
        setup = Arc::new(setup.reread(&shared.worker)?);
        anyhow::ensure!(
            setup.policy.version == in_force,
            "the fleet runs another policy"
        );
    }
    let (worker, policy) = (shared.worker.clone(), setup.policy.clone());
    shared.db.set_policy(policy.clone()).await?;
    let last_request = shared
        .db
        .start_afresh(move |store| store.enlist(&worker, &address, &policy, false, clock::now()))
        .await?;
    shared.last_request.store(last_request, Relaxed);
    *lock(&shared.setup) = setup;
    Ok(())
}

/// Erases what has expired. `always_scrubs` also mends a scrub that a reader got in the way of.
async fn clean_up(shared: Arc<Shared>, always_scrubs: bool) {
    // One time for the whole sweep, or it would never catch up with a busy ledger's old end.
    let (mut sweep, now) = (Sweep::default(), clock::now());
    while !sweep.is_done {
        let policy = shared.setup().policy.clone();
        let Some(next) = shared
            .db
            .ask(None, true, move |store| store.clean_up(sweep, &policy, now))
            .await
        else {
            return;
        };
        sweep = next;
    }
    if (sweep.erased > 0 || always_scrubs)
        && let Err(error) = shared
            .db
            .command(move |store| store.read(|store| store.scrub(sweep.erased > 0)))
            .await
    {
        log::warn!("the clean-up could not finish: {error}");
    }
}

/// Commits what is left, and frees this worker's sites.
pub async fn leave(shared: &Shared) -> store::Result<()> {
    loop {
        match shared.db.flush().await {
            Ok(()) => return shared.db.command(Store::leave).await,
            Err(store::Error::LeaseLost) => return Ok(()),
            Err(error)
                if shared
                    .db
                    .failure()
                    .is_none_or(|(lasted, _)| lasted > LAST_WAIT) =>
            {
                return Err(error);
            }
            Err(_) => tokio::time::sleep(TICK).await,
        }
    }
}
