//! Answers for a person: how each site stands, and why a URL was or was not read.

mod explain;
mod explain_text;
mod roll;
pub mod row;
#[cfg(test)]
pub(crate) mod sample;
mod site;
mod standing;
mod table;
pub mod terminal;
#[cfg(test)]
mod tests;

pub use explain::{Explanation, Verdict, explain};
pub use roll::{Roll, SiteFilter, require_known, roll};
pub use site::{SiteReport, few_sites, sites};
pub use standing::SiteStanding;
pub use table::print_sites;
