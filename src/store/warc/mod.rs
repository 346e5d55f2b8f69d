//! WARC 1.1 files. `encode` does the costly part on any thread; `Archive` only writes.

mod archive;
mod record;
#[cfg(test)]
mod tests;

pub use archive::Archive;
pub use record::{Earlier, Exchange, encode};
