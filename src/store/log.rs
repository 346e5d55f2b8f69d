//! Moving SQLite's write-ahead log into the database file.

use super::{Result, Store};
use diesel::prelude::*;
use diesel::sql_types::Integer;
use std::fs::File;
use std::mem::ManuallyDrop;
use std::time::{Duration, Instant};

/// SQLite does not wait for another connection's checkpoint, so `empty_log` does, for this long.
const LONGEST_WAIT: Duration = Duration::from_secs(20);

/// Both counts are of pages, and are -1 while another checkpoint runs.
#[derive(QueryableByName)]
struct Checkpoint {
    #[diesel(sql_type = Integer)]
    busy: i32,
    #[diesel(sql_type = Integer)]
    log: i32,
    #[diesel(sql_type = Integer)]
    checkpointed: i32,
}

pub struct Log {
    pub pages: u32,
    /// Those that are not yet in the database file.
    pub uncopied: u32,
}

/// It is never closed: closing any handle on a file gives up all of this process's locks on it, and SQLite's too.
pub struct DatabaseFile(ManuallyDrop<File>);

impl DatabaseFile {
    pub fn sync(&self) -> Result<()> {
        Ok(self.0.sync_data()?)
    }
}

impl Store {
    pub fn database_file(&self) -> Result<DatabaseFile> {
        Ok(DatabaseFile(ManuallyDrop::new(File::open(&self.location)?)))
    }

    fn checkpoint(&mut self, mode: &str) -> Result<Checkpoint> {
        let pragma = diesel::sql_query(format!("PRAGMA wal_checkpoint({mode})"));
        Ok(on!(self, |connection| pragma.get_result(connection))?)
    }

    pub fn log(&mut self) -> Result<Log> {
        let counts = self.checkpoint("NOOP")?;
        Ok(Log {
            pages: counts.log.max(0) as u32,
            uncopied: counts.log.abs_diff(counts.checkpointed),
        })
    }

    /// Copies what it can without waiting for anybody. Once all is copied, the next write starts the log afresh.
    pub fn copy_log(&mut self) -> Result<()> {
        self.checkpoint("PASSIVE").map(drop)
    }

    /// Leaves everything in the database file. False if a reader is in the way: a long export must not hold the
    /// crawl up.
    pub fn empty_log(&mut self) -> Result<bool> {
        if !self.is_sqlite() {
            return Ok(true);
        }
        let began = Instant::now();
        self.execute("PRAGMA busy_timeout = 1000")?;
        let mut done = self.checkpoint("TRUNCATE")?;
        while done.busy != 0 && done.log < 0 && began.elapsed() < LONGEST_WAIT {
            std::thread::sleep(Duration::from_millis(5));
            done = self.checkpoint("TRUNCATE")?;
        }
        self.execute("PRAGMA busy_timeout = 10000")?;
        Ok(done.busy == 0)
    }
}
