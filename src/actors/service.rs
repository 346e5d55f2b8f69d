//! Starting the actors, and the handle by which the control socket and the web pages reach them.

use super::call::Call;
use super::clock;
use super::db::{Db, LogLimit};
use super::host::Tally;
use super::memory::Memory;
use super::quota::Quota;
use super::scheduler::pass::{Pass, PassReport};
use super::scheduler::{Drain, Event, SchedulerActor, Stir};
use super::setup::Setup;
use super::shared::{Shared, lock};
use crate::conduct::Time;
use crate::conduct::outcome::Outcome;
use crate::conduct::page::Bar;
use crate::fetch::Budget;
use crate::policy::{Policy, Revisit, SiteName};
use crate::store::{self, Error, SITES_EXPLAINED, Store};
use actix::{AsyncContext, Context};
use serde::Serialize;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;
use tokio::sync::oneshot;
use url::Url;

/// The bytes of replies that may be on their way to the database.
const BUDGET_BYTES: usize = 24_000_000;

pub enum Work {
    /// Revisits for ever.
    Serve,
    /// One pass over what is due: on the seeds' sites, or with none on all.
    Pass {
        seeds: Vec<Url>,
        max_pages: Option<u32>,
        forced: bool,
    },
}

pub struct Options {
    pub work: Work,
    pub worker: String,
    /// Where other workers send this one's callers.
    pub address: String,
    /// Puts this policy in force for a fleet that runs another.
    pub replaces_policy: bool,
}

#[derive(Clone)]
pub struct Service {
    shared: Arc<Shared>,
    started_at: Time,
    /// Connections for reports, which must not hold the DbActor up.
    readers: Arc<Mutex<Vec<Store>>>,
}

pub struct Running {
    pub service: Service,
    /// Comes once everything is committed. A service's report is empty.
    pub done: oneshot::Receiver<anyhow::Result<PassReport>>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Status {
    pub worker: String,
    pub started_at: Time,
    pub policy: String,
    pub window_open: bool,
    /// Why no request can leave, while the database fails.
    pub database_error: Option<String>,
    /// Why this worker takes no sites, while it waits to rejoin its fleet.
    pub standing_by: Option<String>,
    pub sites_active: usize,
    /// These count from the process's start.
    pub requests: u64,
    pub outcomes: BTreeMap<&'static str, u64>,
    pub bytes: u64,
    pub facts: u64,
    pub suspensions: u64,
    pub panics: u64,
}

impl Service {
    /// Call it within an actix system.
    pub fn start(policy: Policy, options: Options) -> anyhow::Result<Running> {
        let setup = Arc::new(Setup::new(policy, &options.worker, None)?);
        let (policy, now) = (&setup.policy, clock::now());
        let mut store = Store::create(&policy.database)?;
        let last_request = store.enlist(
            &options.worker,
            &options.address,
            policy,
            options.replaces_policy,
            now,
        )?;
        let (pass, max_pages, forced) = match options.work {
            Work::Serve => (None, None, false),
            Work::Pass {
                seeds,
                max_pages,
                forced,
            } => (
                Some(plan_pass(&mut store, &seeds, policy, now)?),
                max_pages,
                forced,
            ),
        };
        let context = Context::new();
        let is_sqlite = store.is_sqlite();
        let db = Db::start(store, policy.clone(), context.address());
        if is_sqlite {
            let limit = pass.as_ref().map_or(LogLimit::Short, |_| LogLimit::Long);
            db.start_checkpoints(Store::unchecked(&policy.database)?, limit)?;
        }
        let shared = Arc::new(Shared {
            worker: options.worker.into(),
            is_pass: pass.is_some(),
            forced,
            db,
            setup: Mutex::new(setup),
            scheduler: context.address(),
            budget: Budget::new(BUDGET_BYTES),
            floors: Mutex::default(),
            outage: Mutex::default(),
            standing_by: Mutex::default(),
            memory: Mutex::default(),
            attendance: Default::default(),
            last_request: last_request.into(),
            quota: max_pages.map(Quota::new),
            counters: Default::default(),
        });
        let (sender, done) = oneshot::channel();
        context.run(SchedulerActor::new(
            shared.clone(),
            pass,
            options.address,
            sender,
        ));
        Ok(Running {
            service: Self {
                shared,
                started_at: now,
                readers: Arc::default(),
            },
            done,
        })
    }

    pub fn policy(&self) -> Arc<Policy> {
        self.shared.setup().policy.clone()
    }

    pub fn now(&self) -> Time {
        clock::now()
    }

    pub fn drain(&self) {
        self.shared.scheduler.do_send(Drain);
    }

    pub fn call(&self, call: Call) {
        self.shared.scheduler.do_send(call);
    }

    pub fn memory(&self) -> MutexGuard<'_, Memory> {
        lock(&self.shared.memory)
    }

    /// `see_callers_off` waits for what this gives to be dropped.
    pub fn attend_caller(&self) -> impl Send + use<> {
        self.shared.attendance.send_replace(true);
        self.shared.attendance.subscribe()
    }

    /// Before the process ends: lets the answers to the last requests reach their callers.
    pub async fn see_callers_off(&self) {
        let attendance = &self.shared.attendance;
        if *attendance.borrow() {
            let _ = tokio::time::timeout(Duration::from_secs(1), attendance.closed()).await;
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }

    pub fn notify(&self, event: serde_json::Value) {
        self.shared.scheduler.do_send(Event::Notify(event));
    }

    /// Reads on a connection and a thread of its own.
    pub async fn report<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Store, &Policy, Time) -> store::Result<T> + Send + 'static,
    ) -> store::Result<T> {
        let (readers, policy) = (self.readers.clone(), self.policy());
        let report = actix_rt::task::spawn_blocking(move || {
            let idle = lock(&readers).pop();
            let mut store = idle.map_or_else(|| Store::open(&policy.database), Ok)?;
            let result = store.read(|store| work(store, &policy, clock::now()));
            let mut readers = lock(&readers);
            if readers.len() < 2 {
                readers.push(store);
            }
            result
        });
        report.await.unwrap_or_else(|_| {
            Err(Error::Declined(
                "the report panicked, which is a bug".into(),
            ))
        })
    }

    /// Runs on the DbActor, ahead of bulk work; `work` opens its own transaction. When this returns, the host of
    /// every site that it stirred knows.
    pub async fn command<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Store, &Policy, Time) -> store::Result<T> + Send + 'static,
    ) -> store::Result<T> {
        let policy = self.policy();
        let work = move |store: &mut Store| {
            Ok((
                work(store, &policy, clock::now())?,
                store.read(Store::stirred_sites)?,
            ))
        };
        let (value, stirred) = self.shared.db.command(work).await?;
        let _ = self.shared.scheduler.send(Stir(stirred)).await;
        Ok(value)
    }

    /// Reads the policy file again, and puts it in force. If that fails, nothing has changed.
    pub async fn reload(&self) -> anyhow::Result<()> {
        let setup = self.shared.setup().reread(&self.shared.worker)?;
        let (policy, shared) = (setup.policy.clone(), self.shared.clone());
        self.command(move |store, _, now| {
            store.write(|store| store.adopt(&policy, now).and_then(|()| store.stir_held()))?;
            *lock(&shared.setup) = Arc::new(setup);
            Ok(())
        })
        .await?;
        Ok(self.shared.db.set_policy(self.policy()).await?)
    }

    pub fn status(&self) -> Status {
        let (counters, policy) = (&self.shared.counters, self.policy());
        let count = |outcome: &Outcome| {
            (
                outcome.word(),
                counters.outcomes[*outcome as usize].load(Relaxed),
            )
        };
        let outcomes: BTreeMap<_, _> = Outcome::ALL.iter().map(count).collect();
        Status {
            worker: self.shared.worker.to_string(),
            started_at: self.started_at,
            policy: format!("{:016x}", policy.version),
            window_open: clock::wait_for_window(&policy.schedule).is_zero(),
            database_error: self.shared.db.failure().map(|(_, error)| error),
            standing_by: lock(&self.shared.standing_by).clone(),
            sites_active: counters.sites.load(Relaxed),
            requests: outcomes.values().sum(),
            outcomes,
            bytes: counters.bytes.load(Relaxed),
            facts: counters.facts.load(Relaxed),
            suspensions: counters.suspensions.load(Relaxed),
            panics: counters.panics.load(Relaxed),
        }
    }
}

fn plan_pass(store: &mut Store, seeds: &[Url], policy: &Policy, now: Time) -> store::Result<Pass> {
    let planted = match seeds {
        [] => &policys_seeds(policy),
        given => given,
    };
    let mut taken_down = Vec::new();
    for seeds in planted.chunks(50_000) {
        taken_down.extend(store.write(|store| store.add_seeds(seeds, policy, now))?);
    }
    let named: Vec<_> = seeds.iter().map(SiteName::of).collect();
    store.write(|store| store.retry_unreached(now))?;
    let mut pass = Pass::new(
        store.sites_of_pass(&named, now + crate::conduct::MINUTE * 5)?,
        !seeds.is_empty(),
    );
    for site in taken_down {
        pass.record(site, Tally::barred(Bar::TakenDown));
    }
    Ok(pass)
}

/// Planted again, they are judged again, so that the summary can say why each is declined. A long list is not.
fn policys_seeds(policy: &Policy) -> Vec<Url> {
    if policy.sites.len() > SITES_EXPLAINED || policy.schedule.revisit == Revisit::Never {
        return Vec::new();
    }
    let crawled = policy.sites.values().filter(|site| site.api.is_none());
    crawled.flat_map(|site| site.seeds.clone()).collect()
}
