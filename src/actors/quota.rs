//! The pages that `--max-pages` allows. A host reserves one first, since its request may yet be withdrawn.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

pub struct Quota {
    unreserved: AtomicU32,
    unspent: AtomicU32,
}

impl Quota {
    pub fn new(pages: u32) -> Self {
        Self {
            unreserved: pages.into(),
            unspent: pages.into(),
        }
    }

    pub fn reserve(&self) -> bool {
        self.unreserved
            .try_update(Relaxed, Relaxed, |left| left.checked_sub(1))
            .is_ok()
    }

    pub fn give_back(&self) {
        self.unreserved.fetch_add(1, Relaxed);
    }

    /// Returns true if that was the last.
    pub fn spend(&self) -> bool {
        self.unspent.fetch_sub(1, Relaxed) == 1
    }
}
