//! Pages of text, for the `search` preset.

use super::{Reply, World};

pub const SEARCH: &str =
    "preset = 'search'\npoliteness = { min_delay = '0ms', reply_time_factor = 0 }\n";

/// An article about the subject, long enough to count as a duplicate. `more` follows it.
pub fn article(subject: &str, more: &str) -> Reply {
    let sentence = format!(
        "This is all that we know about {subject}, set down at some length for our readers. "
    );
    Reply::html(format!(
        "<!doctype html><title>News</title><article><p>{}</p></article>{more}",
        sentence.repeat(4)
    ))
}

pub fn searching(more: &str) -> World {
    let world = World::new();
    world.configure(&format!("{SEARCH}{more}"));
    world
}
