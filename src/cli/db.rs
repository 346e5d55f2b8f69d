//! `db`.

use super::{Context, Done, Usage};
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
    /// Move a SQLite crawl into an empty PostgreSQL database, while nothing runs
    Copy {
        /// A postgres:// URL
        #[arg(env = "HOUSEGUEST_COPY_TO", hide_env_values = true)]
        to: String,
    },
    /// Rebuild a SQLite file of any size, so that nothing erased lingers in it. Requests wait meanwhile
    Scrub,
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
            Self::Copy { to } => {
                if !to.contains("://") {
                    return Err(Usage(
                        "`db copy` takes a postgres:// URL; `db backup` makes a file".into(),
                    )
                    .into());
                }
                let rows = context
                    .store(&policy)?
                    .copy_to(&mut Store::unchecked(&to)?)?;
                let all: usize = rows.values().sum();
                context.answer(&json!({"rows": rows}), format!("Copied {all} rows. Now set `database` in the policy, or HOUSEGUEST_DATABASE."))?;
            }
            Self::Scrub => {
                context.store(&policy)?.scrub_wholly()?;
                context.answer(
                    &json!({"scrubbed": true}),
                    "The file and its log hold nothing that was erased.",
                )?;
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
