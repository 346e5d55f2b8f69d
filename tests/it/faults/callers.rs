//! Callers who never stop asking for new listings, whatever becomes of the service.

use crate::support::*;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

/// They leave when this is dropped.
pub struct Callers {
    _presence: Arc<()>,
}

impl Callers {
    /// Two for each site, so that one is always waiting.
    pub fn start(world: &World, sites: &[Site]) -> Self {
        let presence = Arc::new(());
        for prefix in sites.iter().flat_map(|site| [site.at("/a"), site.at("/b")]) {
            let (socket, presence) = (world.path("houseguest.sock"), Arc::downgrade(&presence));
            std::thread::spawn(move || {
                for number in (0..).take_while(|_| presence.strong_count() > 0) {
                    let _ = fetch(&socket, &format!("{prefix}{number}"));
                    std::thread::sleep(Duration::from_millis(10));
                }
            });
        }
        Self {
            _presence: presence,
        }
    }
}

fn fetch(socket: &Path, url: &str) -> std::io::Result<usize> {
    let mut stream = UnixStream::connect(socket)?;
    let request = serde_json::json!({"command": "fetch", "url": url});
    stream.write_all(format!("{request}\n").as_bytes())?;
    BufReader::new(stream).read_line(&mut String::new())
}
