//! What a site's owner can read, check and ask for.

mod audit;
mod browser;
mod identity;
mod public_site;

use crate::support::world::Process;
use crate::support::*;
use std::collections::HashMap;
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};

/// A service with its public site, in the middle of a long crawl of `site`.
struct Public {
    address: SocketAddr,
    _service: Process,
}

struct Answer {
    status: u16,
    headers: HashMap<String, String>,
    body: String,
}

impl Public {
    fn start(world: &World, settings: &str, site: &Site) -> Self {
        site.on("/", page(&numbered("/p", 3000)));
        let address = TcpListener::bind(world.new_address())
            .unwrap()
            .local_addr()
            .unwrap();
        world.list(&format!("public.listen = '{address}'\n{settings}"), &[site]);
        let service = world.serve();
        until("the crawl to begin", || site.pages().len() > 1);
        Self {
            address,
            _service: service,
        }
    }

    /// `start` is a method and a path.
    fn ask(&self, start: &str, headers: &str, body: &str) -> Answer {
        let mut stream = TcpStream::connect(self.address).unwrap();
        let length = body.len();
        let request = format!(
            "{start} HTTP/1.1\r\nHost: visitor.example\r\nConnection: close\r\nContent-Length: {length}\r\n{headers}\r\n{body}"
        );
        let mut reply = String::new();
        // The server may answer, and hang up, before it has read a large body.
        let _ = (
            stream.write_all(request.as_bytes()),
            stream.read_to_string(&mut reply),
        );
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        let headers = head.lines().filter_map(|line| line.split_once(": "));
        Answer {
            status: head[9..12].parse().unwrap(),
            headers: headers
                .map(|(name, value)| (name.into(), value.into()))
                .collect(),
            body: body.into(),
        }
    }

    fn get(&self, path: &str) -> Answer {
        self.ask(&format!("GET {path}"), "", "")
    }

    fn post(&self, path: &str, fields: &[(&str, &str)]) -> Answer {
        let mut form = url::form_urlencoded::Serializer::new(String::new());
        form.append_pair("email", "owner@shop.test")
            .extend_pairs(fields);
        self.ask(&format!("POST {path}"), "", &form.finish())
    }
}

#[track_caller]
fn assert_still_read(site: &Site) {
    let before = site.hits().len();
    until("the crawl to go on", || site.hits().len() > before + 2);
}
