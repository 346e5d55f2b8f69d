//! Leaving nothing of erased rows in SQLite's files.
//!
//! `secure_delete` zeroes a row where it lies, but not a copy that was left in a page's spare room when rows moved.
//! Only rebuilding the file removes those.

use super::{Error, Result, Store};
use diesel::dsl::sql;
use diesel::prelude::*;
use diesel::sql_types::BigInt;

/// Requests wait while the file is rebuilt, so above this size a person chooses the moment.
const REBUILT_BYTES: i64 = 256_000_000;

impl Store {
    /// Gives the end of a sentence that says what is left to do, or nothing.
    pub fn scrub(&mut self, has_erased: bool) -> Result<&'static str> {
        if !self.is_sqlite() {
            return Ok("");
        }
        let size = sql::<BigInt>(
            "(SELECT page_count * page_size FROM pragma_page_count, pragma_page_size)",
        );
        let is_large =
            find!(self, diesel::select(size))?.is_some_and(|bytes: i64| bytes > REBUILT_BYTES);
        if has_erased && !is_large {
            self.rebuild()?;
        }
        Ok(match (self.empty_log()?, is_large) {
            (false, true) => {
                "; an export is being read, and the file is large, so old bytes linger until `houseguest db scrub`"
            }
            (false, false) => {
                "; an export is being read, so the log keeps the old bytes until the next clean-up"
            }
            (true, true) => {
                "; in a file this large stray bytes may linger until `houseguest db scrub`"
            }
            (true, false) => "",
        })
    }

    pub fn scrub_wholly(&mut self) -> Result<()> {
        let declined = |why: &str| Err(Error::Declined(why.into()));
        if !self.is_sqlite() {
            return declined("scrub PostgreSQL with its own VACUUM FULL");
        }
        self.rebuild()?;
        if self.empty_log()? {
            Ok(())
        } else {
            declined("the log cannot be emptied while an export is being read; try again after it")
        }
    }

    /// The copy goes through a temporary file, since it need not fit in memory.
    fn rebuild(&mut self) -> Result<()> {
        self.execute("PRAGMA temp_store = FILE; VACUUM; PRAGMA temp_store = MEMORY")
    }
}
