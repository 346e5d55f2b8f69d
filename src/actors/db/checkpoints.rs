//! Keeps SQLite's log short from a thread of its own. Left to the writer, each checkpoint would stop all requests
//! until the disk had synced.

use super::Db;
use crate::actors::lane;
use crate::store::log::DatabaseFile;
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

pub fn start(mut store: Store, limit: LogLimit, db: Db) -> Result<()> {
    let file = store.database_file()?;
    lane::new_thread("checkpoints").spawn(async move {
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            // The writer meets the same trouble, and reports it.
            if let Ok(true) = store.read(|store| catch_up(store, &file, limit)) {
                // The log starts afresh only if all of it is copied, which no other can do while writes go on.
                let _ = db.command(|store| store.read(Store::copy_log)).await;
            }
        }
    });
    Ok(())
}

/// Returns true if the writer should copy the rest.
fn catch_up(store: &mut Store, file: &DatabaseFile, limit: LogLimit) -> Result<bool> {
    let log = store.log()?;
    if log.pages < limit as u32 || log.uncopied == 0 || !gain_on_writer(store)? {
        return Ok(false);
    }
    // SQLite syncs the file only in a checkpoint that reaches the log's end, which would be the writer's.
    file.sync()?;
    gain_on_writer(store).map(|_| true)
}

/// Copies for as long as that gains on the writer. Returns true if little is left, or the log is too long to wait.
fn gain_on_writer(store: &mut Store) -> Result<bool> {
    let mut log = store.log()?;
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::conduct::Time;
    use crate::policy::Policy;

    #[test]
    fn a_long_log_is_copied_and_starts_afresh_once_no_reader_needs_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("crawl.db");
        let open = || Store::create(path.to_str().unwrap()).unwrap();
        let (mut writer, mut reader, mut copier) = (open(), open(), open());
        let (file, policy) = (copier.database_file().unwrap(), Policy::default());
        let mut numbers = 0..;
        let mut write = |writer: &mut Store| {
            let seed = format!("https://{}.example/", numbers.next().unwrap());
            let add =
                |store: &mut Store| store.add_seeds(&[seed.parse().unwrap()], &policy, Time(1));
            writer.write(add).unwrap();
            writer.log().unwrap().pages
        };
        let mut is_writers_turn = || catch_up(&mut copier, &file, LogLimit::Short).unwrap();
        let limit = LogLimit::Short as u32;
        write(&mut writer);
        assert!(!is_writers_turn());
        let export = |reader: &mut Store| {
            reader.workers()?;
            while write(&mut writer) < limit {}
            assert!(!is_writers_turn());
            assert!(!writer.empty_log()?);
            Ok(())
        };
        reader.snapshot(export).unwrap();
        assert!(is_writers_turn());
        assert!(write(&mut writer) < FEW_PAGES);
        assert!(writer.empty_log().unwrap());
        let log = folder.path().join("crawl.db-wal");
        assert_eq!(log.metadata().unwrap().len(), 0);
    }
}
