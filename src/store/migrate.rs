//! The schema's version, and copies of the whole database.

use super::connection::Backend;
use super::{Error, Result, Store};
use diesel::dsl::sql;
use diesel::migration::MigrationSource;
use diesel::prelude::*;
use diesel::sql_types::{BigInt, Text};
use diesel_migrations::{EmbeddedMigrations, MigrationHarness, embed_migrations};
use serde::Serialize;
use std::path::Path;

const SQLITE: EmbeddedMigrations = embed_migrations!("migrations/sqlite");
#[cfg(feature = "postgres")]
const POSTGRES: EmbeddedMigrations = embed_migrations!("migrations/postgres");

diesel::table! {
    #[sql_name = "__diesel_schema_migrations"]
    applied (version) {
        version -> Text,
    }
}

#[derive(Debug, Serialize)]
pub struct Versions {
    pub applied: Vec<String>,
    pub pending: Vec<String>,
}

impl Store {
    /// Writes nothing, so that a database from a newer version is refused untouched.
    pub fn versions(&mut self) -> Result<Versions> {
        let tables = match self.is_sqlite() {
            true => {
                "(SELECT count(*) FROM sqlite_master WHERE name = '__diesel_schema_migrations')"
            }
            false => "(SELECT count(to_regclass('__diesel_schema_migrations')))",
        };
        let found: Option<i64> = find!(self, diesel::select(sql::<BigInt>(tables)))?;
        let applied: Vec<String> = if found > Some(0) {
            load!(self, applied::table.select(applied::version))?
        } else {
            Vec::new()
        };
        // Both folders hold the same versions.
        let known = MigrationSource::<diesel::sqlite::Sqlite>::migrations(&SQLITE)
            .map_err(|error| Error::Open(error.to_string()))?;
        let mut pending: Vec<_> = known
            .iter()
            .map(|migration| migration.name().version().to_string())
            .collect();
        if let Some(unknown) = applied.iter().find(|version| !pending.contains(version)) {
            return Err(Error::Open(format!(
                "it has migration {unknown}, from a newer Houseguest; upgrade this one"
            )));
        }
        pending.retain(|version| !applied.contains(version));
        Ok(Versions { applied, pending })
    }

    /// Gives the versions that it applied.
    pub fn migrate(&mut self) -> Result<Vec<String>> {
        let pending = self.versions()?.pending;
        // One transaction, so that two processes that start together do not both migrate.
        self.write(|store| {
            let done = match &mut store.backend {
                Backend::Sqlite(connection) => connection.run_pending_migrations(SQLITE).map(drop),
                #[cfg(feature = "postgres")]
                Backend::Postgres(connection) => {
                    connection.run_pending_migrations(POSTGRES).map(drop)
                }
            };
            done.map_err(|error| Error::Open(format!("a migration failed: {error}")))
        })?;
        Ok(pending)
    }

    pub(super) fn ensure_migrated(&mut self) -> Result<()> {
        let is_current = self.versions()?.pending.is_empty();
        if !self.is_sqlite() {
            return if is_current {
                Ok(())
            } else {
                Err(Error::Open(
                    "it is not migrated; run `houseguest db migrate`".into(),
                ))
            };
        }
        if !is_current {
            self.migrate()?;
        }
        self.execute("PRAGMA journal_mode = WAL")
    }

    /// Writes a whole, consistent copy while others go on writing. The copy is itself a database.
    pub fn back_up(&mut self, path: &Path) -> Result<()> {
        if !self.is_sqlite() {
            return Err(Error::Declined(
                "back PostgreSQL up with its own pg_dump".into(),
            ));
        }
        if path.exists() {
            return Err(Error::Declined(format!(
                "{} exists; name a new file",
                path.display()
            )));
        }
        // Under its final name, a copy that was cut short could pass for a backup.
        let partial = path.with_added_extension(format!("partial-{}", std::process::id()));
        let copied = run!(
            self,
            diesel::sql_query("VACUUM INTO $1").bind::<Text, _>(partial.to_string_lossy())
        );
        if let Err(error) = copied {
            let _ = std::fs::remove_file(&partial);
            return Err(error.into());
        }
        std::fs::File::open(&partial)?.sync_all()?;
        Ok(std::fs::rename(partial, path)?)
    }
}
