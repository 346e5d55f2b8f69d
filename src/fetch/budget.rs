//! The bytes that may be on their way from sockets to the database. Mailboxes bound nothing, so this does:
//! slow parsing or a slow disk slows fetching.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};

/// A body up to this size is read whatever the budget says: that frees more buffers than it takes.
const SMALL_BODY: usize = 128 * 1024;

#[derive(Debug)]
pub struct Budget {
    limit: usize,
    used: AtomicUsize,
    freed: Notify,
    /// One body may go on past the limit, or bodies half read could wait for each other for ever.
    overdraft: Arc<Semaphore>,
}

impl Budget {
    pub fn new(limit: usize) -> Arc<Self> {
        Arc::new(Self {
            limit,
            used: 0.into(),
            freed: Notify::new(),
            overdraft: Arc::new(Semaphore::new(1)),
        })
    }

    pub fn is_spent(&self) -> bool {
        self.used.load(SeqCst) > self.limit
    }

    pub async fn room(&self) {
        while self.is_spent() {
            let freed = self.freed.notified();
            if self.is_spent() {
                freed.await;
            }
        }
    }

    pub fn share(self: &Arc<Self>) -> Share {
        Share {
            budget: self.clone(),
            bytes: 0,
            overdraft: None,
        }
    }
}

/// What one reply has drawn. It is returned when this is dropped.
#[derive(Debug)]
pub struct Share {
    budget: Arc<Budget>,
    bytes: usize,
    overdraft: Option<OwnedSemaphorePermit>,
}

impl Share {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The body has been read, and this much is left of it.
    pub fn settle(&mut self, bytes: usize) {
        self.overdraft = None;
        self.resize(bytes);
    }

    pub(super) fn resize(&mut self, bytes: usize) {
        let Budget {
            used, limit, freed, ..
        } = &*self.budget;
        let before = std::mem::replace(&mut self.bytes, bytes);
        if bytes >= before {
            used.fetch_add(bytes - before, SeqCst);
        } else if used.fetch_sub(before - bytes, SeqCst) > *limit && !self.budget.is_spent() {
            freed.notify_waiters();
        }
    }

    pub(super) fn must_wait(&self) -> bool {
        self.bytes > SMALL_BODY && self.overdraft.is_none() && self.budget.is_spent()
    }

    pub(super) async fn wait(&mut self) {
        tokio::select! {
            () = self.budget.room() => {}
            permit = self.budget.overdraft.clone().acquire_owned() => self.overdraft = permit.ok(),
        }
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.resize(0);
    }
}
