//! The other end of the socket.

use super::{Envelope, Reply};
use anyhow::Context;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;

/// Sends a request, and calls `each` with every line of its answer. Gives whether the last was `ok`.
pub fn ask(
    mut stream: &UnixStream,
    envelope: &Envelope,
    mut each: impl FnMut(&Reply) -> std::io::Result<()>,
) -> anyhow::Result<bool> {
    stream.write_all(format!("{}\n", serde_json::json!(envelope)).as_bytes())?;
    for line in BufReader::new(stream).lines() {
        let reply: Reply =
            serde_json::from_str(&line?).context("the answer is not Houseguest's")?;
        each(&reply)?;
        if !reply.more {
            return Ok(reply.ok);
        }
    }
    anyhow::bail!("the service closed the connection without an answer")
}
