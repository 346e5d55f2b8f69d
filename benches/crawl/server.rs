//! Any number of sites on one loopback port, all with the same pages.

use crate::pages::Pages;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpSocket, TcpStream};

#[derive(Default)]
pub struct Log {
    pub requests: usize,
    pub pages: usize,
    pub first: Option<Instant>,
    pub shortest_gaps: HashMap<String, Duration>,
    last: HashMap<String, Instant>,
}

pub struct Server {
    port: u16,
    log: Arc<Mutex<Log>>,
}

impl Server {
    /// `pages` is told the port.
    pub fn start(pages: impl FnOnce(u16) -> Pages) -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        let server = Self {
            port: socket.local_addr().unwrap().port(),
            log: Arc::default(),
        };
        let pages = pages(server.port);
        let (log, pages) = (server.log.clone(), Arc::new(pages));
        std::thread::spawn(move || {
            actix_rt::System::new().block_on(async {
                let listener = socket.listen(4096).unwrap();
                while let Ok((stream, _)) = listener.accept().await {
                    actix_rt::spawn(converse(stream, pages.clone(), log.clone()));
                }
            })
        });
        server
    }

    /// Names under `localhost` need no name server.
    pub fn seeds(&self, domain: &str, count: usize) -> Vec<String> {
        (0..count)
            .map(|number| format!("http://site{number}.{domain}:{}/", self.port))
            .collect()
    }

    pub fn take_log(&self) -> Log {
        std::mem::take(&mut self.log.lock().unwrap())
    }
}

async fn converse(
    stream: TcpStream,
    pages: Arc<Pages>,
    log: Arc<Mutex<Log>>,
) -> std::io::Result<()> {
    stream.set_nodelay(true)?;
    let mut stream = BufReader::with_capacity(1024, stream);
    loop {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if stream.read_line(&mut head).await? == 0 {
                return Ok(());
            }
        }
        let path = head.split(' ').nth(1).unwrap_or_default();
        let page = pages.get(if path.starts_with("/wide/") {
            "/a"
        } else {
            path
        });
        log.lock().unwrap().note(
            head.lines()
                .find(|line| line.starts_with("Host"))
                .unwrap_or_default(),
            page.is_some(),
        );
        let reply: &[u8] = match page {
            Some(_) if head.contains("If-None-Match") => b"HTTP/1.1 304 Not Modified\r\n\r\n",
            Some(page) => page,
            None => b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n",
        };
        stream.write_all(reply).await?;
    }
}

impl Log {
    fn note(&mut self, site: &str, is_page: bool) {
        let now = Instant::now();
        self.first.get_or_insert(now);
        self.requests += 1;
        self.pages += usize::from(is_page);
        if let Some(last) = self.last.insert(site.into(), now) {
            let shortest = self
                .shortest_gaps
                .entry(site.into())
                .or_insert(Duration::MAX);
            *shortest = (now - last).min(*shortest);
        }
    }
}
