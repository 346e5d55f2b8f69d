//! What the tests work with.

pub mod browser;
pub mod dns;
pub mod prose;
pub mod shop;
pub mod site;
pub mod world;

pub use site::{Hit, Reply, Site, gzip, numbered, page, plain, product, redirect, status};
pub use world::{DAY, HOUR, World, until};

/// Says what a run of the tests did not cover. It goes round the test runner, which hides a passing test's output.
pub fn left_out(what: &str) {
    let _ = std::io::Write::write_all(
        &mut std::io::stderr(),
        format!("left out: {what}\n").as_bytes(),
    );
}
