//! Stopping one of the operator's programs, with whatever it has started.

use std::process::{Command, Stdio};

/// For a child that was given a group of its own. The standard library signals single processes only.
pub fn kill(leader: u32) {
    let _ = Command::new("sh")
        .args(["-c", &format!("kill -s KILL -- -{leader}")])
        .stderr(Stdio::null())
        .status();
}
