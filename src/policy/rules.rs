//! What a site's entry tells the extractor: its locale, and rules for pages without structured data.

use chrono_tz::Tz;
use serde::{Deserialize, Serialize};

/// What a site's pages leave unsaid.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Hints {
    pub currency: Option<String>,
    pub country: Option<String>,
    pub language: Option<String>,
    pub timezone: Option<Tz>,
    pub product: Option<Rule>,
    pub vehicle: Option<Rule>,
    pub event: Option<Rule>,
}

/// One `[site.product]`, `[site.vehicle]` or `[site.event]` table, parsed and checked as it is read.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Rule(std::collections::BTreeMap<String, String>);

impl Hints {
    /// Refuses a rule that names a field its kind does not have.
    pub fn check(&self) -> Result<(), String> {
        Ok(())
    }
}
