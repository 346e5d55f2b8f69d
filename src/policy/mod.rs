//! The policy file: what the bot promises, and what it keeps.

pub mod api;
mod check;
mod load;
pub mod rules;
mod settings;
mod site;
mod site_name;
mod values;

pub use load::{Overrides, PRESETS, PolicyError};
pub use settings::*;
pub use site::Site;
pub use site_name::{SiteId, SiteName, digest, parse_web_url};
pub use values::{Lifetime, Revisit, Size, Span, Window};

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

/// A checked policy, with its preset and defaults filled in. The ledger keeps it as JSON.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    pub preset: Option<String>,
    /// Never serialised: a PostgreSQL URL may hold a password.
    #[serde(skip_serializing)]
    pub database: String,
    pub identity: Identity,
    pub politeness: Politeness,
    pub schedule: Schedule,
    pub scope: Scope,
    pub limits: Limits,
    pub network: Network,
    pub keep: Keep,
    pub extract: Extract,
    pub notify: Notify,
    pub public: Public,
    #[serde(skip_serializing)]
    pub dashboard: Dashboard,
    #[serde(skip_serializing)]
    pub callers: Callers,
    pub worker: Worker,
    #[serde(rename = "site", skip_serializing)]
    entries: Vec<site::Entry>,
    #[serde(rename = "api", skip_serializing)]
    apis: Vec<toml::Spanned<api::Entry>>,
    #[serde(skip_deserializing)]
    pub sites: BTreeMap<SiteName, Arc<Site>>,
    /// What holds for a site that has no entry.
    #[serde(skip)]
    any_site: Arc<Site>,
    /// The file's folder, from which relative paths count.
    #[serde(skip)]
    pub folder: PathBuf,
    /// The file that it came from, if any, and what was put in place of that file's settings.
    #[serde(skip)]
    source: Option<(PathBuf, Overrides)>,
    /// Names this policy in the ledger.
    #[serde(skip)]
    pub version: i64,
}

impl Policy {
    /// The settings in force for a site, whether or not it has an entry.
    pub fn site(&self, name: &SiteName) -> &Arc<Site> {
        self.sites.get(name).unwrap_or(&self.any_site)
    }

    /// What the workers of a fleet must agree on: everything but each machine's own addresses and paths.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a policy has only string keys")
    }

    /// One of the operator's programs, to be run in the policy's folder.
    pub fn command(&self, words: &[String]) -> std::process::Command {
        let mut command = std::process::Command::new(words.first().map_or("", String::as_str));
        command
            .args(words.iter().skip(1))
            .current_dir(std::path::Path::new(".").join(&self.folder));
        command
    }

    /// The first setting that differs from a running policy's and is only read at a start.
    pub fn needs_restart(&self, running: &Self) -> Option<&'static str> {
        let differences = [
            ("database", self.database != running.database),
            ("public.listen", self.public.listen != running.public.listen),
            (
                "dashboard.listen",
                self.dashboard.listen != running.dashboard.listen,
            ),
            (
                "callers.listen",
                self.callers.listen != running.callers.listen,
            ),
            ("worker.lease", self.worker.lease != running.worker.lease),
        ];
        differences
            .into_iter()
            .find(|(_, differs)| *differs)
            .map(|(key, _)| key)
    }

    pub fn socket(&self) -> PathBuf {
        self.folder.join("houseguest.sock")
    }
}
