//! Moving a SQLite crawl to PostgreSQL, whole.
//!
//! Rows travel as JSON, by their columns' names, so a new table or column needs no code here.

use super::connection::Backend;
use super::schema::{decisions, requests, sites};
use super::{Error, Result, Store};
use diesel::connection::DefaultLoadingMode;
use diesel::prelude::*;
use diesel::sql_query;
use diesel::sql_types::Text;
use std::collections::BTreeMap;

const BATCH_BYTES: usize = 4_000_000;
const OWN_TABLES: &str = "SELECT name AS word FROM sqlite_master
    WHERE type = 'table' AND name NOT GLOB 'sqlite_*' AND name NOT GLOB '__*'";

#[derive(QueryableByName)]
struct Word {
    #[diesel(sql_type = Text)]
    word: String,
}

impl Store {
    /// Copies all of this database into an empty one, in one transaction. Gives each table's number of rows.
    pub fn copy_to(&mut self, target: &mut Self) -> Result<BTreeMap<String, usize>> {
        if !self.is_sqlite() || target.is_sqlite() {
            return Err(Error::Declined(
                "`db copy` goes from a SQLite file to a postgres:// URL".into(),
            ));
        }
        target.migrate()?;
        // The write lock keeps a crawl from starting, and so from making requests that the copy would not know of.
        self.write(|source| {
            source.require_unused()?;
            target.write(|target| source.copy_tables(target))
        })
    }

    fn require_unused(&mut self) -> Result<()> {
        self.reap()?;
        if !self.workers()?.is_empty() {
            return Err(Error::Declined(
                "a crawl or a service is using the file; stop it first".into(),
            ));
        }
        Ok(())
    }

    fn copy_tables(&mut self, target: &mut Self) -> Result<BTreeMap<String, usize>> {
        target.require_empty()?;
        let mut copied = BTreeMap::new();
        for table in self.words(OWN_TABLES)? {
            let rows = self.copy_table(&table, target)?;
            target.advance_sequences(&table)?;
            copied.insert(table, rows);
        }
        target.execute("ANALYZE")?;
        Ok(copied)
    }

    fn require_empty(&mut self) -> Result<()> {
        if count!(self, sites::table)?
            + count!(self, requests::table)?
            + count!(self, decisions::table)?
            > 0
            || !self.workers()?.is_empty()
        {
            return Err(Error::Declined(
                "the PostgreSQL database already holds a crawl; copy into a new one".into(),
            ));
        }
        Ok(())
    }

    fn words(&mut self, query: &str) -> Result<Vec<String>> {
        let rows: Vec<Word> = load!(self, sql_query(query))?;
        Ok(rows.into_iter().map(|row| row.word).collect())
    }

    fn copy_table(&mut self, table: &str, target: &mut Self) -> Result<usize> {
        let pair = r#"printf(iif(type = 'BLOB', '%Q, iif("%w" IS NULL, NULL, ''\x'' || hex("%w"))', '%Q, "%w"'), name, name, name)"#;
        let pairs = self.words(&format!(
            "SELECT {pair} AS word FROM pragma_table_info('{table}')"
        ))?;
        let query = sql_query(format!(
            "SELECT json_object({}) AS word FROM {table}",
            pairs.join(", ")
        ));
        let insert = format!(
            "INSERT INTO {table} SELECT * FROM json_populate_recordset(NULL::{table}, CAST($1 AS json))"
        );
        target.execute(&format!("DELETE FROM {table}"))?;
        #[allow(
            irrefutable_let_patterns,
            reason = "without the postgres feature there is one backend"
        )]
        let Backend::Sqlite(connection) = &mut self.backend else {
            return Ok(0);
        };
        let (mut rows, mut copied) = (
            query
                .load_iter::<Word, DefaultLoadingMode>(connection)?
                .peekable(),
            0,
        );
        while rows.peek().is_some() {
            let (mut batch, mut bytes) = (Vec::new(), 0);
            while let Some(row) = rows.next_if(|_| bytes < BATCH_BYTES) {
                bytes += batch.push_mut(row?.word).len();
            }
            copied += run!(
                target,
                sql_query(&insert).bind::<Text, _>(format!("[{}]", batch.join(",")))
            )?;
        }
        Ok(copied)
    }

    fn advance_sequences(&mut self, table: &str) -> Result<()> {
        let numbered = format!(
            "SELECT column_name::text AS word FROM information_schema.columns
            WHERE table_name = '{table}' AND column_default LIKE 'nextval%'"
        );
        for column in self.words(&numbered)? {
            let sequence = format!("pg_get_serial_sequence('{table}', '{column}')");
            self.execute(&format!(
                "SELECT setval({sequence}, max({column})) FROM {table}"
            ))?;
        }
        Ok(())
    }
}
