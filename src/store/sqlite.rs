//! Opening a SQLite file. Three of its settings have no PRAGMA, and are the crate's only unsafe code.

use diesel::connection::SimpleConnection;
use diesel::prelude::*;
use libsqlite3_sys as ffi;
use std::ffi::c_int;
use std::sync::Once;

/// `secure_delete` overwrites what is erased. A commit outlives a kill at once, and a power cut once the log is
/// next synced; `write_durably` syncs it. A service empties the log long before SQLite would.
const SETTINGS: &str =
    "PRAGMA busy_timeout = 10000; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;
    PRAGMA temp_store = MEMORY; PRAGMA cache_size = -24000; PRAGMA wal_autocheckpoint = 64000;
    PRAGMA journal_size_limit = 170000000";

pub fn open(path: &str) -> Result<SqliteConnection, Box<dyn std::error::Error>> {
    static CONFIGURED: Once = Once::new();
    // Counting its memory would take a global lock for each allocation, and a connection, which is `Send` but not
    // `Sync`, needs no lock of its own.
    // SAFETY: the first option takes one int, and the second nothing. `Once` keeps our other threads out of SQLite
    // meanwhile, and if SQLite has already started, the calls only return an error.
    CONFIGURED.call_once(|| unsafe {
        ffi::sqlite3_config(ffi::SQLITE_CONFIG_MEMSTATUS, 0 as c_int);
        ffi::sqlite3_config(ffi::SQLITE_CONFIG_MULTITHREAD);
    });
    let mut connection = SqliteConnection::establish(path)?;
    // Without a stable plan, a statement with a bound LIMIT is prepared anew each time that it runs.
    // SAFETY: the handle is open for the whole call, and this option takes an int and a pointer that may be null.
    unsafe {
        connection.with_raw_connection(|handle| {
            ffi::sqlite3_db_config(
                handle,
                ffi::SQLITE_DBCONFIG_ENABLE_QPSG,
                1 as c_int,
                std::ptr::null_mut::<c_int>(),
            )
        });
    }
    connection.batch_execute(SETTINGS)?;
    Ok(connection)
}
