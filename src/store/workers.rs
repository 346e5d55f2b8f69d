//! The processes that share a database, and their leases.
//!
//! On PostgreSQL a worker lives as long as it renews its lease, on the database's clock. On SQLite it lives as
//! long as it holds a lock on a file, which a dead process gives up at once.

use super::ledger::{SLOTS, micros};
use super::schema::{requests, sites, workers};
use super::{Error, Result, Store};
use crate::conduct::Time;
use crate::policy::Policy;
use diesel::dsl::sql;
use diesel::prelude::*;
use diesel::sql_types::{BigInt, Bool};
use serde::Serialize;
use std::fs::File;
use std::time::{Duration, Instant};

const DATABASE_NOW: &str = "CAST(extract(epoch FROM clock_timestamp()) * 1000000 AS BIGINT)";

pub(super) struct Membership {
    id: i64,
    slot: i16,
    lease: Duration,
    renewed: Instant,
    _lock: Option<File>,
}

#[derive(Clone, Debug, Queryable, Serialize)]
pub struct Worker {
    #[serde(skip)]
    pub id: i64,
    #[serde(skip)]
    pub slot: i16,
    pub name: String,
    pub address: String,
    #[diesel(deserialize_as = i64)]
    pub started_at: Time,
}

impl Store {
    /// Becomes a worker under this policy, which a fleet must share unless `replaces` puts it in force for all.
    /// Gives what `join` gives.
    pub fn enlist(
        &mut self,
        name: &str,
        address: &str,
        policy: &Policy,
        replaces: bool,
        now: Time,
    ) -> Result<i64> {
        self.start_archiving(name, policy)?;
        let last_request = self.join(name, address, policy.worker.lease.0, now)?;
        let adopted = self.write(|store| {
            if !replaces {
                store.require_fleets_policy(policy)?;
            }
            store.adopt(policy, now)
        });
        if adopted.is_err() {
            self.leave()?;
        }
        adopted.map(|()| last_request)
    }

    fn require_fleets_policy(&mut self, policy: &Policy) -> Result<()> {
        if self.is_sqlite() || [0, policy.version].contains(&self.policy_in_force()?) {
            return Ok(());
        }
        let (own, workers) = (self.own_id(), self.workers()?);
        match workers.iter().find(|worker| Some(worker.id) != own) {
            Some(Worker { name, .. }) => Err(Error::Declined(format!(
                "worker {name} runs another policy; give this one the same file, \
                 or pass --replace-policy to change it for all"
            ))),
            None => Ok(()),
        }
    }

    /// Gives a request id of its own that is above all those in the ledger.
    fn join(&mut self, name: &str, address: &str, lease: Duration, now: Time) -> Result<i64> {
        self.membership = None;
        let (id, renewed) = (fastrand::i64(1..), Instant::now());
        let (slot, lock, last) = self.write(|store| {
            if !store.is_sqlite() {
                store.execute("LOCK TABLE workers IN EXCLUSIVE MODE")?;
            }
            store.reap()?;
            let (slot, lock) = store.free_slot()?;
            let expiry = sql::<BigInt>(&if store.is_sqlite() {
                "0".into()
            } else {
                format!("{DATABASE_NOW} + {}", micros(lease))
            });
            let who = (
                workers::id.eq(id),
                workers::slot.eq(slot),
                workers::name.eq(name),
                workers::address.eq(address),
            );
            run!(
                store,
                diesel::insert_into(workers::table).values((
                    who,
                    workers::started_at.eq(now.0),
                    workers::expires_at.eq(expiry)
                ))
            )?;
            let last: Option<i64> = find!(
                store,
                requests::table
                    .order(requests::id.desc())
                    .limit(1)
                    .select(requests::id)
            )?;
            Ok((slot, lock, last.unwrap_or_default()))
        })?;
        self.membership = Some(Membership {
            id,
            slot,
            lease,
            renewed,
            _lock: lock,
        });
        self.limit_transactions()?;
        Ok((last / SLOTS + 1) * SLOTS + i64::from(slot))
    }

    /// A worker that is leaving holds its lock a moment longer than its row.
    fn free_slot(&mut self) -> Result<(i16, Option<File>)> {
        let taken: Vec<_> = self.workers()?.iter().map(|worker| worker.slot).collect();
        for slot in (0..SLOTS as i16).filter(|slot| !taken.contains(slot)) {
            if !self.is_sqlite() {
                return Ok((slot, None));
            }
            if let Some(lock) = self.lock(slot)? {
                return Ok((slot, Some(lock)));
            }
        }
        Err(Error::Declined(format!(
            "{SLOTS} workers use this database already"
        )))
    }

    pub fn leave(&mut self) -> Result<()> {
        let Some(Membership { id, .. }) = self.membership else {
            return Ok(());
        };
        self.write(|store| store.dismiss(id))?;
        self.membership = None;
        self.stop_archiving()
    }

    pub fn workers(&mut self) -> Result<Vec<Worker>> {
        use workers::{address, id, name, slot, started_at};
        Ok(load!(
            self,
            workers::table
                .order(slot)
                .select((id, slot, name, address, started_at))
        )?)
    }

    /// Frees the sites of workers that have died.
    pub fn reap(&mut self) -> Result<()> {
        if self.is_sqlite() {
            let own = self.own_id();
            for worker in self
                .workers()?
                .into_iter()
                .filter(|worker| Some(worker.id) != own)
            {
                if self.lock(worker.slot)?.is_some() {
                    self.dismiss(worker.id)?;
                }
            }
            return Ok(());
        }
        let expired = workers::table.filter(sql::<Bool>(&format!("expires_at < {DATABASE_NOW}")));
        let dead: Vec<i64> = load!(self, diesel::delete(expired).returning(workers::id))?;
        dead.into_iter().try_for_each(|id| self.dismiss(id))
    }

    fn dismiss(&mut self, id: i64) -> Result<()> {
        run!(self, diesel::delete(workers::table.find(id)))?;
        run!(
            self,
            diesel::update(sites::table.filter(sites::holder.eq(id)))
                .set((sites::holder.eq(None::<i64>), sites::wake_at.eq(0)))
        )?;
        Ok(())
    }

    /// `None` if a live process has the slot.
    fn lock(&self, slot: i16) -> Result<Option<File>> {
        let mut path = std::fs::canonicalize(&self.location)?.into_os_string();
        path.push(format!("-lock{slot}"));
        let file = File::options().create(true).append(true).open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(std::fs::TryLockError::WouldBlock) => Ok(None),
            Err(std::fs::TryLockError::Error(error)) => Err(error.into()),
        }
    }

    /// Whether it has enlisted, and not left.
    pub fn is_worker(&self) -> bool {
        self.membership.is_some()
    }

    pub(super) fn own_id(&self) -> Option<i64> {
        self.membership.as_ref().map(|membership| membership.id)
    }

    pub(super) fn is_own_request(&self, id: i64) -> bool {
        self.membership
            .as_ref()
            .is_some_and(|membership| id % SLOTS == i64::from(membership.slot))
    }

    fn lease(&self) -> Option<&Membership> {
        self.membership.as_ref().filter(|_| !self.is_sqlite())
    }

    /// The first step of every write: it renews the lease, and its row lock keeps others from ending the lease
    /// before the commit.
    pub(super) fn fence(&mut self) -> Result<()> {
        let Some(&Membership { id, lease, .. }) = self.lease() else {
            return Ok(());
        };
        let expiry = sql::<BigInt>(&format!("{DATABASE_NOW} + {}", micros(lease)));
        match run!(
            self,
            diesel::update(workers::table.find(id)).set(workers::expires_at.eq(expiry))
        )? {
            0 => Err(Error::LeaseLost),
            _ => Ok(()),
        }
    }

    pub(super) fn lease_renewed(&mut self, began: Instant) {
        if let Some(membership) = &mut self.membership {
            membership.renewed = began;
        }
    }

    /// Until when, by this machine's clock, nobody else can have taken our sites. `None` is for ever.
    pub fn lease_end(&self) -> Option<Instant> {
        self.lease()
            .map(|membership| membership.renewed + membership.lease)
    }

    /// A frozen worker's open transaction must end before its lease does, or its locks would stall the others.
    pub(super) fn limit_transactions(&mut self) -> Result<()> {
        let Some(membership) = self.lease() else {
            return Ok(());
        };
        self.execute(&format!(
            "SET idle_in_transaction_session_timeout = {}",
            membership.lease.as_millis() / 2
        ))
    }
}
