//! A scripted site on loopback, which writes down every request.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// One request. `end` is stamped before the reply is written, so a slow machine can only widen a gap.
#[derive(Clone, Debug)]
pub struct Hit {
    pub path: String,
    /// With names in lower case.
    pub headers: HashMap<String, String>,
    pub peer: SocketAddr,
    pub start: Instant,
    pub end: Option<Instant>,
    pub status: u16,
}

#[derive(Clone, Default)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    pub wait: Duration,
    /// Sent in place of all the above; then the connection is closed.
    pub raw: Option<Vec<u8>>,
    /// Sent again and again after `raw`.
    pub drip: Option<&'static [u8]>,
}

impl Reply {
    pub fn raw(bytes: impl AsRef<[u8]>) -> Self {
        Self {
            raw: Some(bytes.as_ref().into()),
            ..Self::default()
        }
    }

    pub fn of(kind: &str, body: impl AsRef<[u8]>) -> Self {
        Self {
            body: body.as_ref().into(),
            ..status(200)
        }
        .header("Content-Type", kind)
    }

    pub fn html(body: impl AsRef<[u8]>) -> Self {
        Self::of("text/html; charset=utf-8", body)
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    pub fn after_ms(self, millis: u64) -> Self {
        Self {
            wait: Duration::from_millis(millis),
            ..self
        }
    }

    fn bytes(&self) -> Vec<u8> {
        let headers: String = self
            .headers
            .iter()
            .map(|(name, value)| format!("{name}: {value}\r\n"))
            .collect();
        [
            format!(
                "HTTP/1.1 {} -\r\nContent-Length: {}\r\n{headers}\r\n",
                self.status,
                self.body.len()
            )
            .as_bytes(),
            &self.body,
        ]
        .concat()
    }
}

pub fn status(status: u16) -> Reply {
    Reply {
        status,
        ..Reply::default()
    }
}

pub fn page<S: AsRef<str>>(links: &[S]) -> Reply {
    let links: String = links
        .iter()
        .map(|link| format!("<li><a href=\"{}\">more</a>", link.as_ref()))
        .collect();
    Reply::html(format!(
        "<!doctype html><title>Page</title><ul>{links}</ul>"
    ))
}

/// A page with one product, and these links.
pub fn product<S: AsRef<str>>(name: &str, links: &[S]) -> Reply {
    let offer = serde_json::json!({"@type": "Offer", "price": "12.50", "priceCurrency": "EUR"});
    let markup =
        serde_json::json!({"@type": "Product", "name": name, "sku": name, "offers": offer});
    let mut reply = page(links);
    reply
        .body
        .extend(format!("<script type=\"application/ld+json\">{markup}</script>").bytes());
    reply
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(bytes.as_ref()).unwrap();
    packer.finish().unwrap()
}

pub fn plain(body: impl AsRef<[u8]>) -> Reply {
    Reply::of("text/plain", body)
}

pub fn redirect(code: u16, location: &str) -> Reply {
    status(code).header("Location", location)
}

pub fn numbered(prefix: &str, count: usize) -> Vec<String> {
    (0..count)
        .map(|number| format!("{prefix}{number}"))
        .collect()
}

/// What a broken network does to each request, which the site then never sees.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trouble {
    Reset,
    Silence,
}

/// Cuts all the sites off at one instant, or with `None` puts them back.
pub fn cut_off(sites: &[Site], trouble: Option<Trouble>) {
    let switches = sites.iter().map(|site| site.script.trouble.lock().unwrap());
    for mut switch in switches.collect::<Vec<_>>() {
        *switch = trouble;
    }
}

type Route = Box<dyn FnMut(&Hit) -> Reply + Send>;

#[derive(Default)]
struct Script {
    routes: Mutex<HashMap<String, Route>>,
    hits: Mutex<Vec<Hit>>,
    is_down: AtomicBool,
    trouble: Mutex<Option<Trouble>>,
    tls: Option<Arc<rustls::ServerConfig>>,
}

/// Until told otherwise, its robots.txt allows all, it has no sitemap, and every other path is an empty page.
pub struct Site {
    /// Without a final slash.
    pub url: String,
    /// As `ctl` names it.
    pub name: String,
    pub address: SocketAddr,
    script: Arc<Script>,
}

impl Site {
    pub fn start(
        address: SocketAddr,
        host: Option<&str>,
        tls: Option<Arc<rustls::ServerConfig>>,
    ) -> Self {
        let listener = TcpListener::bind(address).expect("a loopback address");
        let address = listener.local_addr().unwrap();
        let name = host.map_or(address.ip().to_string(), String::from);
        let url = format!(
            "{}://{name}:{}",
            if tls.is_some() { "https" } else { "http" },
            address.port()
        );
        let site = Self {
            url,
            name,
            address,
            script: Arc::new(Script {
                tls,
                ..Script::default()
            }),
        };
        site.on("/robots.txt", plain("User-agent: *\nDisallow:\n"))
            .on("/sitemap.xml", status(404))
            .on("*", page::<&str>(&[]));
        site.listen(listener);
        site
    }

    fn listen(&self, listener: TcpListener) {
        let script = self.script.clone();
        std::thread::spawn(move || {
            let streams = listener.incoming().flatten();
            for stream in streams.take_while(|_| !script.is_down.load(SeqCst)) {
                let script = script.clone();
                std::thread::spawn(move || script.welcome(stream));
            }
        });
    }

    /// Stops listening, and hangs up on open connections when they next speak.
    pub fn go_down(&self) {
        if !self.script.is_down.swap(true, SeqCst) {
            super::until("the port to close", || {
                TcpStream::connect(self.address).is_err()
            });
        }
    }

    /// Listens again where it did before it went down.
    pub fn come_back(&self) {
        self.script.is_down.store(false, SeqCst);
        self.listen(TcpListener::bind(self.address).unwrap());
    }

    pub fn at(&self, path: &str) -> String {
        format!("{}{path}", self.url)
    }

    /// Gives the site more pages than any test waits for.
    pub fn endless(self) -> Self {
        self.on("/", page(&numbered("/p", 3000)))
            .with("*", |hit| product::<&str>(&hit.path, &[]));
        self
    }

    /// The path `*` stands for all that have no route.
    pub fn on(&self, path: &str, reply: Reply) -> &Self {
        self.with(path, move |_| reply.clone())
    }

    /// Replies in turn; the last one repeats.
    pub fn in_turn<const N: usize>(&self, path: &str, replies: [Reply; N]) -> &Self {
        let mut turns = 0..;
        self.with(path, move |_| {
            replies[turns.next().unwrap().min(N - 1)].clone()
        })
    }

    pub fn with(&self, path: &str, route: impl FnMut(&Hit) -> Reply + Send + 'static) -> &Self {
        self.script
            .routes
            .lock()
            .unwrap()
            .insert(path.into(), Box::new(route));
        self
    }

    pub fn hits(&self) -> Vec<Hit> {
        self.script.hits.lock().unwrap().clone()
    }

    pub fn count(&self, path: &str) -> usize {
        self.hits().iter().filter(|hit| hit.path == path).count()
    }

    /// The paths asked for, in order, without robots.txt and the customary sitemap.
    pub fn pages(&self) -> Vec<String> {
        self.hits()
            .into_iter()
            .map(|hit| hit.path)
            .filter(|path| path != "/robots.txt" && path != "/sitemap.xml")
            .collect()
    }

    /// Exactly these pages were asked for, each as often as it is named.
    #[track_caller]
    pub fn assert_read<S: AsRef<str>>(&self, paths: &[S]) {
        let (mut read, mut wanted) = (
            self.pages(),
            paths.iter().map(AsRef::as_ref).collect::<Vec<_>>(),
        );
        read.sort();
        wanted.sort();
        assert_eq!(read, wanted);
    }

    #[track_caller]
    pub fn assert_spaced(&self, millis: u64) {
        assert_spaced(&self.hits(), millis);
    }

    /// The time from the reply to the first request for `path` until the next request.
    #[track_caller]
    pub fn pause_after(&self, path: &str) -> Duration {
        let hits = self.hits();
        let pair = hits.array_windows().find(|[hit, _]| hit.path == path);
        let [before, after] = pair.expect("a request followed it");
        after.start - before.end.unwrap()
    }

    /// Waits for a few more requests.
    #[track_caller]
    pub fn await_more(&self) {
        self.await_hits(self.hits().len() + 3);
    }

    /// Waits until this many requests in all have come.
    #[track_caller]
    pub fn await_hits(&self, count: usize) {
        super::until("requests", || self.hits().len() >= count);
    }

    /// No request comes for a while, once one that was on the wire has had time to arrive.
    #[track_caller]
    pub fn assert_silent(&self) {
        std::thread::sleep(Duration::from_millis(300));
        let before = self.hits().len();
        std::thread::sleep(Duration::from_millis(700));
        assert_eq!(self.hits().len(), before, "requests still come");
    }
}

/// Each request began at least this long after the reply before it.
#[track_caller]
pub fn assert_spaced(hits: &[Hit], millis: u64) {
    let mut hits = hits.to_vec();
    hits.sort_by_key(|hit| hit.start);
    assert!(hits.len() > 1, "only {} requests were made", hits.len());
    for [before, after] in hits.array_windows() {
        let gap = before
            .end
            .and_then(|end| after.start.checked_duration_since(end));
        assert!(
            gap >= Some(Duration::from_millis(millis)),
            "{} came {gap:?} after {}",
            after.path,
            before.path
        );
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.go_down();
    }
}

impl Script {
    fn welcome(&self, stream: TcpStream) -> std::io::Result<()> {
        let peer = stream.peer_addr()?;
        stream.set_nodelay(true)?;
        match &self.tls {
            Some(tls) => {
                let session = rustls::ServerConnection::new(tls.clone()).unwrap();
                self.converse(rustls::StreamOwned::new(session, &stream), peer)?
            }
            None => self.converse(&stream, peer)?,
        }
        if *self.trouble.lock().unwrap() == Some(Trouble::Reset) {
            tokio::net::TcpSocket::from_std_stream(stream).set_zero_linger()?;
        }
        Ok(())
    }

    fn converse(&self, stream: impl Read + Write, peer: SocketAddr) -> std::io::Result<()> {
        let mut stream = BufReader::new(stream);
        loop {
            let head: Vec<_> = (&mut stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            let Some(line) = head.first().filter(|_| !self.is_down.load(SeqCst)) else {
                return Ok(());
            };
            let trouble = *self.trouble.lock().unwrap();
            match trouble {
                Some(Trouble::Silence) => continue,
                Some(Trouble::Reset) => return Ok(()),
                None => {}
            }
            let path = line
                .strip_prefix("GET ")
                .and_then(|rest| rest.strip_suffix(" HTTP/1.1"))
                .unwrap_or(line)
                .to_owned();
            let headers = head[1..]
                .iter()
                .filter_map(|line| line.split_once(": "))
                .map(|(name, value)| (name.to_lowercase(), value.into()))
                .collect();
            let hit = Hit {
                path,
                headers,
                peer,
                start: Instant::now(),
                end: None,
                status: 0,
            };
            let (place, reply) = {
                let (mut routes, mut hits) =
                    (self.routes.lock().unwrap(), self.hits.lock().unwrap());
                let key = if routes.contains_key(&hit.path) {
                    &hit.path
                } else {
                    "*"
                };
                let reply = routes.get_mut(key).unwrap()(&hit);
                hits.push(hit);
                (hits.len() - 1, reply)
            };
            std::thread::sleep(reply.wait);
            if let Some(hit) = self.hits.lock().unwrap().get_mut(place) {
                (hit.end, hit.status) = (Some(Instant::now()), reply.status);
            }
            let out = stream.get_mut();
            out.write_all(&reply.raw.clone().unwrap_or_else(|| reply.bytes()))?;
            out.flush()?;
            while let Some(drop) = reply.drip {
                std::thread::sleep(Duration::from_millis(100));
                out.write_all(drop)?;
            }
            if reply.raw.is_some() {
                return Ok(());
            }
        }
    }
}
