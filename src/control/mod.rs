//! The control socket: one JSON line each way. `docs/operations.md` describes the protocol.

mod actor;
mod calls;
pub mod client;
mod inbox;
mod protocol;
mod socket;

pub use actor::{ControlActor, on_store};
pub use protocol::{Command, Envelope, Query, Reply, Request};
pub use socket::Socket;
