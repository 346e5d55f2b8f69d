//! `db`.

use super::{Context, Done};
use crate::store::Store;
use serde_json::json;
use std::path::PathBuf;

#[derive(clap::Subcommand)]
pub enum Db {
    /// Bring the schema up to date. A SQLite file does this by itself
    Migrate,
    /// Show which migrations are applied; exits with 1 if any is pending
    Status,
    /// Copy a SQLite database whole, also while it is in use
    Backup {
        /// A new file. To restore it, put it in the database's place while nothing runs
        file: PathBuf,
    },
}

impl Db {
    pub fn run(self, context: &Context) -> Done {
        let policy = context.policy_or_defaults()?;
        match self {
            Self::Migrate => {
                let applied = Store::unchecked(&policy.database)?.migrate()?;
                Store::create(&policy.database)?;
                context.answer(
                    &json!({"applied": applied}),
                    format!(
                        "The database is up to date; migrations applied now: {}.",
                        applied.len()
                    ),
                )?;
            }
            Self::Status => {
                Store::require_present(&policy.database)?;
                let versions = Store::unchecked(&policy.database)?.versions()?;
                let advice = if versions.pending.is_empty() {
                    "it is up to date"
                } else {
                    "run `houseguest db migrate`"
                };
                context.answer(
                    &versions,
                    format!(
                        "Migrations: {} applied, {} pending; {advice}.",
                        versions.applied.len(),
                        versions.pending.len()
                    ),
                )?;
                return Ok(versions.pending.is_empty());
            }
            Self::Backup { file } => {
                context.store(&policy)?.back_up(&file)?;
                context.answer(
                    &json!({"backup": file}),
                    format!("Wrote {}.", file.display()),
                )?;
            }
        }
        Ok(true)
    }
}
