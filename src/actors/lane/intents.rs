//! A lane's intents, committed in groups. One message to the DbActor and one back serve them all: a commit, and
//! waking a thread for it, cost more than many rows.

use crate::actors::db::Db;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::{Duration, Instant};
use tokio::sync::{Notify, oneshot};

/// Beside a delay this long, lingering is nothing.
const LONG_DELAY: Duration = Duration::from_secs(1);
const FULL_GROUP: usize = 96;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hurry {
    /// It lingers for whoever falls due next.
    #[default]
    Little,
    /// It lingers only while other requests are in flight, whose hosts will be back at once.
    Some,
    /// A caller is waiting.
    Great,
}

impl Hurry {
    /// The longest that the first intent of a group waits for others to share its commit.
    fn linger(self) -> Duration {
        Duration::from_millis(match self {
            Self::Little => 4,
            Self::Some => 12,
            Self::Great => 0,
        })
    }

    pub fn of(is_called: bool, delay: Duration) -> Self {
        if is_called {
            Self::Great
        } else if delay < LONG_DELAY {
            Self::Some
        } else {
            Self::Little
        }
    }
}

#[derive(Default)]
pub struct Intents {
    waiting: RefCell<Vec<oneshot::Sender<bool>>>,
    /// The greatest among those waiting.
    hurry: Cell<Hurry>,
    in_flight: Cell<usize>,
    commit_began: Cell<Option<Instant>>,
    bell: Notify,
}

impl Intents {
    pub(super) async fn commit_in_groups(&self, db: Db) {
        loop {
            self.until(|| !self.waiting.borrow().is_empty()).await;
            let _ =
                tokio::time::timeout(self.hurry.get().linger(), self.until(|| self.is_complete()))
                    .await;
            let group = self.waiting.take();
            self.hurry.take();
            self.commit_began.set(Some(Instant::now()));
            let is_committed = db.commit().await;
            self.commit_began.set(None);
            for host in group {
                let _ = host.send(is_committed);
            }
        }
    }

    fn is_complete(&self) -> bool {
        match self.hurry.get() {
            Hurry::Great => true,
            Hurry::Some if self.in_flight.get() == 0 => true,
            _ => self.waiting.borrow().len() >= FULL_GROUP,
        }
    }

    async fn until(&self, holds: impl Fn() -> bool) {
        while !holds() {
            self.bell.notified().await;
        }
    }

    /// True once the turns that this host has left are committed.
    pub async fn commit(&self, hurry: Hurry) -> bool {
        let (sender, receiver) = oneshot::channel();
        self.waiting.borrow_mut().push(sender);
        self.hurry.update(|most| most.max(hurry));
        if self.waiting.borrow().len() == 1 || self.is_complete() {
            self.bell.notify_one();
        }
        receiver.await.unwrap_or(false)
    }

    /// For how long the commit under way has lasted.
    pub(super) fn stall(&self) -> Duration {
        let began = self.commit_began.get();
        began.map_or(Duration::ZERO, |began| began.elapsed())
    }

    /// Held from a request's start until its host is ready for the next.
    pub fn flight(self: &Rc<Self>) -> Flight {
        self.in_flight.update(|count| count + 1);
        Flight(self.clone())
    }
}

pub struct Flight(Rc<Intents>);

impl Drop for Flight {
    fn drop(&mut self) {
        self.0.in_flight.update(|count| count - 1);
        if self.0.is_complete() {
            self.0.bell.notify_one();
        }
    }
}
