//! `inbox`, for a program and for a person.

use super::Reply;
use crate::report::terminal;
use crate::store::inbox::Waiting;
use crate::store::{Result, Store};

pub fn list(store: &mut Store) -> Result<Reply> {
    let waiting = store.inbox()?;
    let entries: Vec<_> = waiting.iter().map(describe).collect();
    let text = if entries.is_empty() {
        "No request is waiting.".into()
    } else {
        entries.join("\n")
    };
    Ok(Reply::done(text, waiting))
}

/// Each line of the message is quoted, so that it cannot pass for another entry.
fn describe(request: &Waiting) -> String {
    let Waiting {
        id, at, kind, site, ..
    } = request;
    let subject = terminal::line(request.url.as_ref().unwrap_or(site));
    let paused = if request.stops {
        " (paused until you decide)"
    } else {
        ""
    };
    let sender = terminal::line(
        request
            .email
            .as_deref()
            .unwrap_or("an address that has expired"),
    );
    let message = request.message.iter().flat_map(|message| message.lines());
    let quoted: String = message
        .map(|line| format!("    > {}\n", terminal::line(line)))
        .collect();
    format!("{id}: {kind} for {subject}{paused}\n    from {sender}, {at}\n{quoted}")
}
