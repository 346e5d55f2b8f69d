//! Opening either database, and transactions on it.

use super::archiving::Archiving;
use super::changes::Change;
use super::schema::crawl;
use super::takedowns::{AnyTakedown, HashKey};
use super::workers::Membership;
use super::{Error, Notice, Result};
use crate::conduct::robots::Shelf;
use diesel::connection::{AnsiTransactionManager, SimpleConnection, TransactionManager};
use diesel::prelude::*;
use std::path::Path;

pub(super) enum Backend {
    Sqlite(SqliteConnection),
    #[cfg(feature = "postgres")]
    Postgres(PgConnection),
}

/// Writes an expression once for each database, since diesel's `MultiConnection` has no upsert.
macro_rules! on {
    ($store:expr, |$connection:ident| $body:expr) => {
        match &mut $store.backend {
            $crate::store::connection::Backend::Sqlite($connection) => $body,
            #[cfg(feature = "postgres")]
            $crate::store::connection::Backend::Postgres($connection) => $body,
        }
    };
}

/// Runs a statement, and gives the number of rows that it touched.
macro_rules! run {
    ($store:expr, $query:expr) => {
        on!($store, |connection| $query.execute(connection))
    };
}

macro_rules! load {
    ($store:expr, $query:expr) => {
        on!($store, |connection| $query.load(connection))
    };
}

/// The query's only row, if it has one.
macro_rules! find {
    ($store:expr, $query:expr) => {
        on!($store, |connection| $query.get_result(connection)).optional()
    };
}

macro_rules! count {
    ($store:expr, $query:expr) => {
        on!($store, |connection| $query
            .count()
            .get_result::<i64>(connection))
    };
}

pub struct Store {
    pub(super) backend: Backend,
    pub(super) location: String,
    pub(super) hash_key: HashKey,
    pub(super) membership: Option<Membership>,
    pub(super) robots: Shelf,
    pub(super) archiving: Archiving,
    /// These three belong to the open transaction.
    pub(super) changes: Vec<Change>,
    pub(super) notices: Vec<Notice>,
    pub(super) any_takedown: AnyTakedown,
    /// The notices of committed transactions.
    announced: Vec<Notice>,
    needs_reconnect: bool,
}

impl Store {
    /// Opens the database, and makes and migrates it if it is a SQLite file.
    pub fn create(location: &str) -> Result<Self> {
        let mut store = Self::unchecked(location)?;
        store.ensure_migrated()?;
        let key: Option<Vec<u8>> = find!(store, crawl::table.select(crawl::hash_key))?;
        store.hash_key = key.map_or_else(
            || store.write(Self::make_hash_key),
            |key| Ok(HashKey::from_bytes(&key)),
        )?;
        Ok(store)
    }

    /// For commands that only report, to which a missing file is a mistake.
    pub fn open(location: &str) -> Result<Self> {
        Self::require_present(location)?;
        Self::create(location)
    }

    pub fn require_present(location: &str) -> Result<()> {
        if !location.contains("://") && !Path::new(location).exists() {
            return Err(Error::Declined(format!(
                "there is no database at {location}; crawl first, or pass --config or --database"
            )));
        }
        Ok(())
    }

    /// Connects without looking at the schema.
    pub fn unchecked(location: &str) -> Result<Self> {
        Ok(Self {
            backend: connect(location)?,
            location: location.into(),
            hash_key: HashKey::default(),
            membership: None,
            robots: Shelf::default(),
            archiving: Archiving::default(),
            changes: Vec::new(),
            notices: Vec::new(),
            any_takedown: AnyTakedown::Maybe,
            announced: Vec::new(),
            needs_reconnect: false,
        })
    }

    pub fn is_sqlite(&self) -> bool {
        matches!(self.backend, Backend::Sqlite(_))
    }

    pub(super) fn execute(&mut self, sql: &str) -> Result<()> {
        Ok(on!(self, |connection| connection.batch_execute(sql))?)
    }

    /// Runs `work` on a sound connection. After a failure, the next call gets a new one.
    pub fn read<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.needs_reconnect {
            (self.backend, self.any_takedown) = (connect(&self.location)?, AnyTakedown::Maybe);
            self.limit_transactions()?;
        }
        // It stays set if `work` panics, so that a transaction left open is dropped with its connection.
        self.needs_reconnect = true;
        let result = work(self);
        self.needs_reconnect = matches!(result, Err(Error::Query(_)));
        result
    }

    /// Runs `work` in one transaction, fenced by this worker's lease.
    pub fn write<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let begin = if self.is_sqlite() {
            "BEGIN IMMEDIATE"
        } else {
            "BEGIN"
        };
        let began = std::time::Instant::now();
        (self.changes, self.notices) = Default::default();
        let value = self.transaction(begin, |store| {
            store.fence()?;
            let value = work(store)?;
            store.number_changes()?;
            Ok(value)
        })?;
        self.lease_renewed(began);
        self.announced.append(&mut self.notices);
        Ok(value)
    }

    /// Runs `work` on one unchanging view of the database.
    pub fn snapshot<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.transaction(
            if self.is_sqlite() {
                "BEGIN"
            } else {
                "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
            },
            work,
        )
    }

    fn transaction<T>(
        &mut self,
        begin: &str,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.read(|store| {
            on!(store, |connection| {
                AnsiTransactionManager::begin_transaction_sql(connection, begin)
            })?;
            store.any_takedown = AnyTakedown::NotLookedFor;
            let result = work(store);
            store.any_takedown = AnyTakedown::Maybe;
            if result.is_ok() {
                on!(store, |connection| {
                    AnsiTransactionManager::commit_transaction(connection)
                })?;
            } else if let Err(error) = on!(store, |connection| {
                AnsiTransactionManager::rollback_transaction(connection)
            }) {
                // A full disk has already rolled back, and its own error says more.
                return if matches!(result, Err(Error::Query(_))) {
                    result
                } else {
                    Err(error.into())
                };
            }
            result
        })
    }

    /// As `write`, but the commit also survives a power cut.
    pub(super) fn write_durably<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if !self.is_sqlite() {
            return self.write(work);
        }
        self.read(|store| store.execute("PRAGMA synchronous = FULL"))?;
        let result = self.write(work);
        self.read(|store| store.execute("PRAGMA synchronous = NORMAL"))?;
        result
    }

    pub fn take_notices(&mut self) -> Vec<Notice> {
        std::mem::take(&mut self.announced)
    }
}

fn connect(location: &str) -> Result<Backend> {
    match location.split_once("://") {
        None => super::sqlite::open(location)
            .map(Backend::Sqlite)
            .map_err(|error| Error::Open(format!("{location}: {error}"))),
        #[cfg(feature = "postgres")]
        Some(("postgres" | "postgresql", _)) => {
            // libpq quotes a URL that it cannot parse, password and all.
            let failed = |error: ConnectionError| {
                Error::Open(error.to_string().trim().replace(location, "the URL"))
            };
            PgConnection::establish(location)
                .map(Backend::Postgres)
                .map_err(failed)
        }
        #[cfg(not(feature = "postgres"))]
        Some(("postgres" | "postgresql", _)) => Err(Error::Open(
            "this build has no PostgreSQL; build with `--features postgres`".into(),
        )),
        Some((scheme, _)) => Err(Error::Open(format!(
            "{scheme}:// is not known; give a file's path, or a postgres:// URL"
        ))),
    }
}
