//! The SchedulerActor's rounds: new work, others' decisions, the lease and a fair share, and the clean-up.

use super::membership::LAST_WAIT;
use super::{Phase, SchedulerActor, Stir};
use crate::actors::clock;
use crate::actors::host::Order;
use crate::actors::shared::Shared;
use crate::conduct::{HOUR, MINUTE};
use crate::policy::SiteId;
use crate::store::cleanup::Sweep;
use crate::store::{self, Store};
use actix::prelude::*;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// What another process decides takes effect within this.
pub const TICK: Duration = Duration::from_millis(250);

pub struct Upkeep {
    /// Where this worker's callers go.
    pub address: String,
    pub has_free_sites: bool,
    /// A pass does not end before its clean-up has.
    pub has_cleaned: bool,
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
            is_looking: false,
            last_beat: None,
            has_warned_of_clock: false,
        }
    }
}

/// What a round finds in the database.
struct News {
    beat: Option<Beat>,
    stirred: Vec<SiteId>,
    has_free_sites: bool,
}

/// What is looked up only when the lease is renewed.
struct Beat {
    /// The most sites that this worker should hold, when there are several workers.
    share: Option<usize>,
    /// The version of the policy that a fleet must share. SQLite's workers need not.
    fleets_policy: Option<i64>,
}

impl News {
    fn gather(store: &mut Store, beats: bool) -> store::Result<Self> {
        let beat = beats.then(|| store.write(Beat::take)).transpose()?;
        store.read(|store| {
            Ok(Self {
                beat,
                stirred: store.stirred_sites()?,
                has_free_sites: !store.free_sites(clock::now(), 1)?.is_empty(),
            })
        })
    }
}

impl Beat {
    fn take(store: &mut Store) -> store::Result<Self> {
        store.reap()?;
        Ok(Self {
            share: store.fair_share(clock::now())?,
            fleets_policy: (!store.is_sqlite())
                .then(|| store.policy_in_force())
                .transpose()?,
        })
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
        self.watch_database(context);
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
        let look = async move { db.command(move |store| News::gather(store, beats)).await };
        context.spawn(look.into_actor(self).map(move |news, scheduler, context| {
            scheduler.upkeep.is_looking = false;
            if let Ok(news) = news {
                scheduler.act_on(news, policy.version, context);
            }
        }));
    }

    /// `policy_then` was this worker's when the round began; a reload may have changed it since.
    fn act_on(&mut self, news: News, policy_then: i64, context: &mut Context<Self>) {
        if let Some(beat) = news.beat {
            self.keep_to_share(beat.share);
            let own = [policy_then, self.shared.setup().policy.version];
            let is_replaced = beat
                .fleets_policy
                .is_some_and(|version| !own.contains(&version));
            if is_replaced && self.phase == Phase::Running {
                // Running on under the old policy would make the public page untrue.
                log::warn!(
                    "another worker has replaced the policy; \
                     this one stands by until its own file says the same"
                );
                self.stop_hosts(Phase::Rejoining, context);
            }
        }
        if news.has_free_sites || !news.stirred.is_empty() {
            context.notify(Stir(news.stirred));
        }
    }

    fn watch_database(&mut self, context: &mut Context<Self>) {
        let failure = self.shared.db.failure();
        if failure.is_some_and(|(lasted, _)| lasted > LAST_WAIT) {
            match self.phase {
                Phase::Running if self.shared.is_pass => self.stop_hosts(Phase::Draining, context),
                // Hosts that wait for the budget of bytes, which only a commit returns, would never stop.
                Phase::Draining if self.shared.budget.is_spent() => self.finish(context),
                _ => {}
            }
        }
    }

    fn keep_to_share(&mut self, share: Option<usize>) {
        let Some(share) = share.filter(|_| !self.shared.is_pass) else {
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
                "the system's clock has jumped to {wall}. \
                 Waits, days and the ledger go on from {steady}, \
                 and a window is open only while both show it open. Restart to take the new time"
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
