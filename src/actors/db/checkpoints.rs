//! Keeps SQLite's log short from a thread of its own. Left to the writer, each checkpoint would stop all requests
//! until the disk had synced.

use super::Db;
use crate::actors::lane;
use crate::store::{Result, Store};
use std::time::Duration;

const LOOK_EVERY: Duration = Duration::from_millis(100);
/// The writer copies so few pages in no time.
const FEW_PAGES: u32 = 200;
/// While a burst outruns the disk, the log may grow to this before the writer is made to wait.
const MOST_PAGES: u32 = 32_000;

/// The pages that the log may hold before they are copied.
#[derive(Clone, Copy)]
pub enum LogLimit {
    /// A page that is written again and again is copied once, which is cheapest.
    Long = 12_000,
    /// A person's decision waits until the whole log is synced.
    Short = 2000,
}

pub fn start(mut store: Store, limit: LogLimit, db: Db) {
    lane::new_thread("checkpoints").spawn(async move {
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            // The writer meets the same trouble, and reports it.
            if let Ok(true) = store.read(|store| catch_up(store, limit)) {
                // The log starts afresh only if all of it is copied, which no other can do while writes go on.
                let _ = db.command(|store| store.read(Store::copy_log)).await;
            }
        }
    });
}

/// Copies for as long as that gains on the writer. Returns true if the writer should copy the rest.
fn catch_up(store: &mut Store, limit: LogLimit) -> Result<bool> {
    let mut log = store.log()?;
    if log.pages < limit as u32 || log.uncopied == 0 {
        return Ok(false);
    }
    loop {
        store.copy_log()?;
        let before = std::mem::replace(&mut log, store.log()?);
        if log.uncopied <= FEW_PAGES {
            return Ok(true);
        }
        if log.uncopied > before.uncopied * 3 / 4 {
            return Ok(log.pages > MOST_PAGES);
        }
    }
}
