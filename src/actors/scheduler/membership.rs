//! Leaving the workers, and joining them again after a lost lease or a replaced policy.

use super::upkeep::TICK;
use super::{Phase, SchedulerActor};
use crate::actors::clock;
use crate::actors::shared::{Shared, lock};
use crate::store::{self, Store};
use actix::prelude::*;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// A pass, or a stop, waits this long for a database that has failed.
pub const LAST_WAIT: Duration = Duration::from_secs(10);

impl SchedulerActor {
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
