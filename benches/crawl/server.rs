//! Any number of sites on one loopback port, all with the same pages: a folder's, or made-up ones.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpSocket, TcpStream};

const MADE_UP_PAGES: usize = 1200;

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

type Pages = HashMap<String, Vec<u8>>;

impl Server {
    pub fn start(folder: Option<&str>) -> Self {
        let mut pages = Pages::new();
        match folder {
            Some(folder) => read_folder(Path::new(folder), "", &mut pages),
            None => pages.extend(
                (0..MADE_UP_PAGES).map(|number| (format!("/{}", word(number)), made_up(number))),
            ),
        }
        if !pages.contains_key("/") {
            let links: String = pages
                .keys()
                .take(if folder.is_some() { usize::MAX } else { 100 })
                .map(|path| format!("<a href='{path}'>more</a>"))
                .collect();
            pages.insert(
                "/".into(),
                reply(format!("<!doctype html>{links}").as_bytes()),
            );
        }
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        let server = Self {
            port: socket.local_addr().unwrap().port(),
            log: Arc::default(),
        };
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

    pub fn seeds(&self, name: &str, count: usize) -> Vec<String> {
        (0..count)
            .map(|number| format!("http://{name}{number}.localhost:{}/", self.port))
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

fn reply(body: &[u8]) -> Vec<u8> {
    [format!("HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nETag: \"1\"\r\nContent-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat()
}

fn read_folder(folder: &Path, path: &str, pages: &mut Pages) {
    for entry in std::fs::read_dir(folder)
        .expect("a folder of pages")
        .flatten()
    {
        let (file, path) = (
            entry.path(),
            format!("{path}/{}", entry.file_name().display()),
        );
        if file.is_dir() {
            read_folder(&file, &path, pages);
        } else if path.ends_with(".html") {
            pages.insert(path, reply(&std::fs::read(file).unwrap()));
        }
    }
}

/// A number in letters, since URLs that differ only by a counter would be taken for a trap.
pub fn word(number: usize) -> String {
    number
        .to_string()
        .bytes()
        .map(|digit| char::from(digit - b'0' + b'a'))
        .collect()
}

/// About 14 KB, with 20 links.
fn made_up(number: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(number as u64);
    let mut paragraph = |link: usize| {
        let words: Vec<_> = (0..130).map(|_| word(random.usize(..5000))).collect();
        format!(
            "<div class='part'><p>{}.</p><a href='/{}'>more</a></div>\n",
            words.join(" "),
            word(link % MADE_UP_PAGES)
        )
    };
    let body: String = (0..20)
        .map(|link| paragraph(if link < 10 { link } else { number * 7 + link }))
        .collect();
    reply(format!("<!doctype html><title>Page</title>{body}").as_bytes())
}
