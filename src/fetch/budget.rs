//! The bytes that may be on their way from sockets to the database. Mailboxes bound nothing, so this does:
//! slow parsing or a slow disk slows fetching.
//!
//! Until a large body is parsed, all but its start is counted apart, and a sitemap's apart from a page's. Otherwise
//! a few sites that send much and slowly would keep every other request from leaving.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};

/// A body up to this size is read whatever the budget says: that frees more buffers than it takes.
const SMALL_BODY: usize = 128 * 1024;
/// So many large bodies of a kind may go on past the limit, or bodies half read could wait for each other for ever.
const OVERDRAFTS: usize = 2;

#[derive(Debug)]
struct Pool {
    limit: usize,
    used: AtomicUsize,
    freed: Notify,
}

impl Pool {
    fn new(limit: usize) -> Self {
        Self {
            limit,
            used: 0.into(),
            freed: Notify::new(),
        }
    }

    fn is_spent(&self) -> bool {
        self.used.load(SeqCst) > self.limit
    }

    async fn room(&self) {
        while self.is_spent() {
            let freed = self.freed.notified();
            if self.is_spent() {
                freed.await;
            }
        }
    }

    fn redraw(&self, drawn: &mut usize, bytes: usize) {
        let before = std::mem::replace(drawn, bytes);
        if bytes > before {
            self.used.fetch_add(bytes - before, SeqCst);
        } else if bytes < before
            && self.used.fetch_sub(before - bytes, SeqCst) > self.limit
            && !self.is_spent()
        {
            self.freed.notify_waiters();
        }
    }
}

/// For what large bodies have beyond `SMALL_BODY`.
#[derive(Debug)]
struct Tails {
    pool: Pool,
    overdrafts: Arc<Semaphore>,
}

#[derive(Debug)]
pub struct Budget {
    pool: Pool,
    /// Of pages, and of sitemaps.
    tails: [Tails; 2],
}

impl Budget {
    /// Each kind of tail may take half as much again.
    pub fn new(limit: usize) -> Arc<Self> {
        let tails = |()| Tails {
            pool: Pool::new(limit / 2),
            overdrafts: Arc::new(Semaphore::new(OVERDRAFTS)),
        };
        Arc::new(Self {
            pool: Pool::new(limit),
            tails: [(); 2].map(tails),
        })
    }

    pub fn is_spent(&self) -> bool {
        self.pool.is_spent()
    }

    pub async fn room(&self) {
        self.pool.room().await
    }

    pub fn share(self: &Arc<Self>, is_sitemap: bool) -> Share {
        Share {
            budget: self.clone(),
            is_sitemap,
            bytes: 0,
            tail: 0,
            overdraft: None,
            has_waited: false,
        }
    }
}

/// What one reply has drawn. It is returned when this is dropped.
#[derive(Debug)]
pub struct Share {
    budget: Arc<Budget>,
    is_sitemap: bool,
    bytes: usize,
    tail: usize,
    overdraft: Option<OwnedSemaphorePermit>,
    /// The site was kept waiting in the middle of its body.
    pub has_waited: bool,
}

impl Share {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The body has been parsed, and this much is left of it.
    pub fn settle(&mut self, bytes: usize) {
        self.overdraft = None;
        self.redraw(bytes, 0);
    }

    /// This much of the body has come.
    pub(super) fn resize(&mut self, bytes: usize) {
        self.redraw(bytes.min(SMALL_BODY), bytes.saturating_sub(SMALL_BODY));
    }

    fn redraw(&mut self, bytes: usize, tail: usize) {
        let tails = &self.budget.tails[usize::from(self.is_sitemap)];
        tails.pool.redraw(&mut self.tail, tail);
        self.budget.pool.redraw(&mut self.bytes, bytes);
    }

    fn tails(&self) -> &Tails {
        &self.budget.tails[usize::from(self.is_sitemap)]
    }

    pub(super) fn must_wait(&self) -> bool {
        self.tail > 0 && self.overdraft.is_none() && self.tails().pool.is_spent()
    }

    pub(super) async fn wait(&mut self) {
        self.has_waited = true;
        let Tails { pool, overdrafts } = self.tails();
        self.overdraft = tokio::select! {
            () = pool.room() => None,
            permit = overdrafts.clone().acquire_owned() => permit.ok(),
        };
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.redraw(0, 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_bodies_hold_up_only_their_own_kind_until_they_are_parsed() {
        let budget = Budget::new(1_000_000);
        let [mut sitemap, mut page] = [true, false].map(|is_sitemap| budget.share(is_sitemap));
        sitemap.resize(5_000_000);
        page.resize(300_000);
        assert!(sitemap.must_wait() && !page.must_wait() && !budget.is_spent());
        sitemap.settle(2_000_000);
        assert!(budget.is_spent() && !budget.tails[1].pool.is_spent());
        drop(sitemap);
        assert!(!budget.is_spent());
    }
}
