//! The read-only dashboard, with `/metrics` and `/healthz`. It needs no script, and nothing from elsewhere.

mod charts;
mod metrics;
mod overview;
mod render;
mod server;
mod site;
#[cfg(test)]
mod tests;

pub use overview::Listing;
pub use render::{overview_page, site_page};
pub use server::start;
pub use site::Subject;
