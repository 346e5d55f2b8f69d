//! One request, exactly as asked: awc, TLS, the resolver, and limits of size and time.

mod budget;
mod guard;
mod line;
mod network;
mod repair;
pub mod resolver;
pub mod signature;
mod tls;
pub mod verify;
mod wire;

pub use budget::{Budget, Share};
pub use line::{Line, Reply, Request};
pub use network::{Network, Route};
#[cfg(fuzzing)]
pub use repair::{Head, inspect};

use std::net::IpAddr;

/// Only a HostActor can send a request. Sending takes a `Sender::Proof`; the trait can be implemented for
/// `Warrant` just once, and the HostActor does that, with a type that nobody else can make.
pub trait Sender {
    type Proof;
}

pub enum Warrant {}

#[derive(Debug, thiserror::Error)]
pub enum FetchError {
    #[error(
        "{0} is not a public address; to read it, list it in network.allow, or pass --allow-network {0}"
    )]
    NotPublic(IpAddr),
    #[error("the name did not resolve: {0}")]
    Dns(String),
    #[error("the name server failed: {0}")]
    NameServer(String),
    #[error("no connection: {0}")]
    Connect(std::io::Error),
    #[error("TLS failed: {0}")]
    Tls(String),
    /// This machine is out of sockets or ports, or cannot use `network.bind`.
    #[error("this machine could not open a socket: {0}")]
    Local(std::io::Error),
    /// The connection was found closed, and nothing was sent.
    #[error("the connection was closed before the request left")]
    NotSent,
    #[error("the site closed the kept-alive connection")]
    Dropped,
    #[error("no whole reply came within limits.timeout")]
    TimedOut,
    #[error("the body is over the size limit (limits.max_body)")]
    TooLarge,
    #[error("the reply is broken: {0}")]
    Broken(String),
}
