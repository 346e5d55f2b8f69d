//! What every command has: its policy, its database, and its way of answering.

use crate::policy::{Overrides, Policy, PolicyError};
use crate::report::terminal;
use crate::store::{self, Store};
use serde::Serialize;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// The command line cannot be meant. It exits with 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "For every command")]
pub struct Context {
    /// The policy file [default: houseguest.toml]
    #[arg(long, global = true, value_name = "FILE", env = "HOUSEGUEST_CONFIG")]
    pub config: Option<PathBuf>,
    /// A SQLite file or a postgres:// URL, in place of the policy's
    #[arg(
        long,
        global = true,
        env = "HOUSEGUEST_DATABASE",
        hide_env_values = true
    )]
    pub database: Option<String>,
    /// Answer in JSON
    #[arg(long, global = true)]
    pub json: bool,
    #[arg(skip)]
    pub overrides: Overrides,
}

impl Context {
    pub fn path(&self) -> &Path {
        self.config
            .as_deref()
            .unwrap_or(Path::new("houseguest.toml"))
    }

    pub fn has_file(&self) -> bool {
        self.config.is_some() || self.path().exists()
    }

    /// For commands that make promises, or state them: these need a file, or a contact.
    pub fn policy(&self) -> Result<Policy, PolicyError> {
        let overrides = Overrides {
            database: self
                .database
                .clone()
                .filter(|database| !database.is_empty()),
            ..self.overrides.clone()
        };
        if self.has_file() {
            Policy::load(self.path(), &overrides)
        } else if overrides.contact.is_some() {
            Policy::parse(
                "identity.name = 'Houseguest'",
                Path::new("the command line"),
                &overrides,
            )
        } else {
            let advice = "there is no houseguest.toml here; write one with `houseguest init`, name one with --config, or give `crawl` a --contact";
            Err(PolicyError(advice.into()))
        }
    }

    /// For commands that send nothing, which also serve a crawl that had no file.
    pub fn policy_or_defaults(&self) -> Result<Policy, PolicyError> {
        let contact = (!self.has_file()).then(|| "nobody".into());
        Self {
            overrides: Overrides {
                contact,
                ..Overrides::default()
            },
            ..self.clone()
        }
        .policy()
    }

    pub fn store(&self, policy: &Policy) -> store::Result<Store> {
        Store::open(&policy.database)
    }

    /// Prints the one for `--json`, or else the other.
    pub fn answer(&self, json: &impl Serialize, text: impl Display) -> io::Result<()> {
        let mut out = io::stdout().lock();
        if self.json {
            crate::export::write_json_line(&mut out, json)
        } else {
            writeln!(out, "{}", terminal::lines(text.to_string().trim_end()))
        }
    }
}

pub fn read_file(path: &Path) -> Result<Vec<u8>, Usage> {
    std::fs::read(path).map_err(|error| Usage(format!("cannot read {}: {error}", path.display())))
}
