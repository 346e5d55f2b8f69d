//! Filing deferred links in the writer's spare time: a few in each tick, in rounds through all the sites.

use super::{DbActor, TICK};
use crate::policy::SiteId;
use crate::store::Store;
use actix::prelude::*;

/// This takes about a quarter of the writer's time.
const LINKS_IN_A_TICK: usize = 1000;

pub(super) struct Progress {
    /// Links may have been deferred since the last round began.
    pub is_wanted: bool,
    is_under_way: bool,
}

impl Progress {
    /// An earlier process may have left links.
    pub fn new() -> Self {
        Self {
            is_wanted: true,
            is_under_way: false,
        }
    }
}

impl DbActor {
    pub(super) fn resume_filing(&mut self, context: &mut Context<Self>) {
        if !self.filing.is_under_way && std::mem::take(&mut self.filing.is_wanted) {
            self.filing.is_under_way = true;
            Self::file_later(SiteId::MIN, context);
        }
    }

    fn file_later(from: SiteId, context: &mut Context<Self>) {
        context.run_later(TICK, move |db, context| match db.file_some(from) {
            Some(next) => Self::file_later(next, context),
            None => {
                db.filing.is_under_way = false;
                db.resume_filing(context);
            }
        });
    }

    /// Gives the site with which to go on. If a round ends early, each site's links are filed when it needs them.
    fn file_some(&mut self, from: SiteId) -> Option<SiteId> {
        // A worker that has left has no lease to fence its writes, and may have emptied the log for good.
        if !self.store.is_worker() {
            return None;
        } else if self.backlog.is_behind() {
            return Some(from);
        }
        let policy = self.policy.clone();
        let file = |store: &mut Store| store.file_some_deferred(from, LINKS_IN_A_TICK, &policy);
        self.attempt(|db| db.store.write(file)).ok().flatten()
    }
}
