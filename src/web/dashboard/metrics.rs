//! Prometheus's text format. Every label comes from a fixed list, so the series do not grow with the sites.

use crate::actors::Status;
use crate::report::SiteStanding;
use std::collections::BTreeMap;
use std::fmt::{Display, Write};

/// `standings` is empty while the database cannot be read.
pub fn text(status: &Status, standings: &BTreeMap<SiteStanding, usize>) -> String {
    let mut page = Page::default();
    let is_writable = u8::from(status.database_error.is_none());
    page.one(
        "database_writable",
        "Whether the database takes writes; if not, no request leaves.",
        is_writable,
    );
    page.one(
        "window_open",
        "Whether the window is open.",
        u8::from(status.window_open),
    );
    page.one(
        "start_time_seconds",
        "When this process started, since 1970.",
        status.started_at.utc().timestamp(),
    );
    page.one(
        "sites_active",
        "Sites that this worker is reading.",
        status.sites_active,
    );
    let by_standing = standings
        .iter()
        .map(|(standing, count)| (standing.word(), count));
    page.by("sites", "All workers' sites.", "standing", by_standing);
    let by_outcome = status
        .outcomes
        .iter()
        .map(|(outcome, count)| (*outcome, count));
    page.by(
        "requests_total",
        "This worker's requests.",
        "outcome",
        by_outcome,
    );
    page.one(
        "received_bytes_total",
        "The size of their replies.",
        status.bytes,
    );
    page.one("facts_total", "Facts that were read.", status.facts);
    page.one(
        "suspensions_total",
        "Suspensions and closures.",
        status.suspensions,
    );
    page.one(
        "panics_total",
        "Panics that were contained. Each is a bug.",
        status.panics,
    );
    page.0
}

#[derive(Default)]
struct Page(String);

impl Page {
    fn head(&mut self, name: &str, help: &str) {
        let kind = if name.ends_with("_total") {
            "counter"
        } else {
            "gauge"
        };
        let _ = writeln!(
            self.0,
            "# HELP houseguest_{name} {help}\n# TYPE houseguest_{name} {kind}"
        );
    }

    fn one(&mut self, name: &str, help: &str, value: impl Display) {
        self.head(name, help);
        let _ = writeln!(self.0, "houseguest_{name} {value}");
    }

    fn by(
        &mut self,
        name: &str,
        help: &str,
        label: &str,
        values: impl Iterator<Item = (&'static str, impl Display)>,
    ) {
        self.head(name, help);
        for (word, value) in values {
            let _ = writeln!(self.0, "houseguest_{name}{{{label}=\"{word}\"}} {value}");
        }
    }
}
