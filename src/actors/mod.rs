//! Thin actix shells that join the rules, the fetcher, the extractor and the store.
//!
//! The SchedulerActor starts a HostActor for each site with work. A host sends its replies to a ParserActor, which
//! hands what it found to the DbActor. No actor awaits one upstream of it.

mod api_key;
pub mod call;
pub mod clock;
mod db;
pub mod host;
mod lane;
mod memory;
mod notify;
pub mod parser;
mod process_group;
mod quota;
mod scheduler;
mod service;
mod setup;
mod shared;
mod tripwire;

pub use lane::STACK_BYTES;
pub use scheduler::pass::{PassReport, SiteReport};
pub use service::{Options, Running, Service, Status, Work};
