//! What the tests work with.

pub mod browser;
pub mod dns;
pub mod site;
pub mod world;

pub use site::{Hit, Reply, Site, numbered, page, plain, redirect, status};
pub use world::{DAY, HOUR, World, until};
