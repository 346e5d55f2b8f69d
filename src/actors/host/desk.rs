//! What a host has before its site is loaded: its mail, the clock and the database.

use super::{Mail, Order};
use crate::actors::lane::Lane;
use crate::actors::setup::Setup;
use crate::actors::shared::Shared;
use crate::actors::{clock, tripwire};
use crate::conduct::Time;
use crate::policy::{Policy, SiteId, SiteName};
use crate::store::sites::Loaded;
use crate::store::{self, Store};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

/// The wait before trying the database, or a socket, again.
pub(super) const RETRY: Duration = Duration::from_millis(500);

pub(super) struct Desk {
    pub name: SiteName,
    pub id: SiteId,
    /// The pass keeps to other sites, and wants only what this one holds for them.
    pub favours_only: bool,
    pub shared: Arc<Shared>,
    pub setup: Arc<Setup>,
    pub lane: Rc<Lane>,
    pub mail: Rc<Mail>,
}

impl Desk {
    /// Sleeps until the time, or until mail comes.
    pub async fn doze(&self, until: Time) {
        tokio::select! {
            biased;
            () = self.mail.bell.notified() => {}
            () = clock::sleep_until(until) => {}
        }
    }

    /// Asks the database until it answers. `None` if the process stops meanwhile.
    ///
    /// # Panics
    /// If the database is well and the work itself keeps failing, so that the site is restarted, and then set aside.
    pub async fn ask<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Store, &SiteName, &Policy) -> store::Result<T> + Clone + Send + 'static,
    ) -> Option<T> {
        let mut fault: Option<Arc<OnceLock<String>>> = None;
        while self.mail.leaving.get() != Some(Order::Stop) {
            let (work, name, policy) = (work.clone(), self.name.clone(), self.setup.policy.clone());
            let (is_retry, found) = (fault.is_some(), fault.clone());
            let question = move |store: &mut Store| {
                let answer = catch_unwind(AssertUnwindSafe(|| {
                    tripwire::cross("question", name.as_str());
                    work(store, &name, &policy)
                }));
                let answer = answer.unwrap_or(Err(store::Error::Panicked));
                answer.inspect_err(|error| {
                    if let Some(found) = found.filter(|_| error.is_about_a_row()) {
                        found.get_or_init(|| error.to_string());
                    }
                })
            };
            if let Some(answer) = self.shared.db.ask(Some(self.id), is_retry, question).await {
                return Some(answer);
            }
            if let Some(error) = fault.get_or_insert_default().get() {
                panic!("{}: {error}", self.name);
            }
            self.doze(clock::now() + RETRY).await;
        }
        None
    }

    pub async fn load(&mut self, is_new: bool) -> Option<Loaded> {
        self.mail.is_stirred.set(false);
        self.setup = self.shared.setup();
        self.ask(move |store, name, policy| store.load_site(name, is_new, policy, clock::now()))
            .await
    }

    /// When the window next lets a request leave, if not now.
    pub fn window_opens(&self, now: Time) -> Option<Time> {
        let schedule = &self.setup.policy.schedule;
        if schedule.window.is_none() || self.shared.forced {
            return None;
        }
        let wait = clock::wait_for_window(schedule);
        (!wait.is_zero()).then(|| clock::now().max(now) + wait)
    }
}
