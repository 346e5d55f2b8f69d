//! The little that all of a process's actors share.

use super::db::Db;
use super::memory::Memory;
use super::quota::Quota;
use super::scheduler::SchedulerActor;
use super::setup::Setup;
use crate::conduct::Time;
use crate::conduct::floor::Floors;
use crate::conduct::outage::Outage;
use crate::conduct::outcome::Outcome;
use crate::fetch::Budget;
use crate::store::ledger::{SLOTS, first_id_at};
use actix::Addr;
use std::sync::atomic::{AtomicI64, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub struct Shared {
    pub worker: Arc<str>,
    /// One pass, after which the process ends.
    pub is_pass: bool,
    /// `--now`: the window does not apply.
    pub forced: bool,
    pub setup: Mutex<Arc<Setup>>,
    pub db: Db,
    pub scheduler: Addr<SchedulerActor>,
    pub budget: Arc<Budget>,
    pub floors: Mutex<Floors>,
    pub outage: Mutex<Outage>,
    pub memory: Mutex<Memory>,
    /// Whether a caller has ever come. It has a receiver for each that is still there.
    pub attendance: tokio::sync::watch::Sender<bool>,
    /// The latest request id given out.
    pub last_request: AtomicI64,
    pub quota: Option<Quota>,
    /// Why this worker cannot rejoin its fleet, while it cannot.
    pub standing_by: Mutex<Option<String>>,
    pub counters: Counters,
}

#[derive(Default)]
pub struct Counters {
    pub sites: AtomicUsize,
    pub outcomes: [AtomicU64; Outcome::ALL.len()],
    pub bytes: AtomicU64,
    pub facts: AtomicU64,
    pub suspensions: AtomicU64,
    pub panics: AtomicU64,
}

/// A panic elsewhere leaves these values whole, so it must not spread through their locks.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shared {
    pub fn setup(&self) -> Arc<Setup> {
        lock(&self.setup).clone()
    }

    /// A site that must wait longer than this gives up its actor, and its wait is stored.
    pub fn patience(&self) -> Duration {
        Duration::from_secs(if self.is_pass { 300 } else { 60 })
    }

    /// Above the site's `previous` id even if another worker's clock ran ahead.
    pub fn next_request_id(&self, previous: Option<i64>, now: Time) -> i64 {
        let least = first_id_at(now).max(previous.map_or(0, |id| (id / SLOTS + 1) * SLOTS));
        let next = |last: i64| (last + SLOTS).max(least + last % SLOTS);
        next(self.last_request.update(Relaxed, Relaxed, next))
    }
}
