//! Sites on one loopback port, each of which fails in the way that its number gives it.

use crate::dns::{Dns, Failure};
use hickory_resolver::proto::op::ResponseCode;
use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpSocket, TcpStream};

const PAGES: usize = 500;
/// A flaky site fails one request in this many, which is too few for a suspension.
const FLAKY_EVERY: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    Refusal,
    Busy,
    ServerError,
    Silence,
    Reset,
    CutBody,
    DrippingBody,
    EndlessBody,
    RedirectLoop,
    Challenge,
    Garbage,
}

const FAULTS: [Fault; 11] = {
    use Fault::*;
    [
        Refusal,
        Busy,
        ServerError,
        Silence,
        Reset,
        CutBody,
        DrippingBody,
        EndlessBody,
        RedirectLoop,
        Challenge,
        Garbage,
    ]
};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Healthy,
    Flaky,
    /// Every page but the first.
    Broken(Fault),
    BadRobots(Fault),
    /// Its port is closed, it does not speak TLS, or its name does not resolve.
    Unreachable(usize),
    /// Its name resolves in every other minute, and it closes each connection.
    FlakyName,
}

fn kind(site: usize) -> Kind {
    let fault = FAULTS[site / 20 % FAULTS.len()];
    match site % 20 {
        0..6 => Kind::Healthy,
        6..14 => Kind::Flaky,
        14..17 => Kind::Broken(fault),
        17 => Kind::BadRobots(fault),
        18 => Kind::Unreachable(site / 20 % 5),
        _ => Kind::FlakyName,
    }
}

pub fn name(site: usize) -> String {
    format!("site{site}.test")
}

/// Whether the site will be suspended, or lose its robots.txt, and so needs a `resume` to go on failing.
pub fn needs_resuming(site: usize) -> bool {
    !matches!(kind(site), Kind::Healthy | Kind::Flaky)
}

pub struct Sites {
    pub dns: Dns,
    pub seeds: Vec<String>,
    /// Bound and not listening, so that its port stays closed.
    _closed: TcpSocket,
}

impl Sites {
    pub fn start(count: usize) -> Self {
        let [(open, open_port), (closed, closed_port)] = [(); 2].map(|()| {
            let socket = TcpSocket::new_v4().unwrap();
            let any_port = SocketAddr::from((Ipv4Addr::LOCALHOST, 0));
            socket.bind(any_port).unwrap();
            let port = socket.local_addr().unwrap().port();
            (socket, port)
        });
        std::thread::spawn(move || actix_rt::System::new().block_on(listen(open)));
        let dns = Dns::start();
        let seed = |site| {
            let name = name(site);
            dns.add(&name, std::net::IpAddr::from(Ipv4Addr::LOCALHOST).into());
            let failure = match kind(site) {
                Kind::Unreachable(0) => return format!("http://{name}:{closed_port}/"),
                Kind::Unreachable(1) => return format!("https://{name}:{open_port}/"),
                Kind::Unreachable(2) => Some(Failure::Code(ResponseCode::NXDomain)),
                Kind::Unreachable(3) => Some(Failure::Code(ResponseCode::ServFail)),
                Kind::Unreachable(_) => Some(Failure::Silence),
                _ => None,
            };
            dns.fail(&name, failure);
            format!("http://{name}:{open_port}/")
        };
        Self {
            seeds: (0..count).map(seed).collect(),
            dns,
            _closed: closed,
        }
    }

    pub fn break_flaky_names(&self, are_broken: bool) {
        let failure = are_broken.then_some(Failure::Code(ResponseCode::ServFail));
        let flaky = (0..self.seeds.len()).filter(|site| kind(*site) == Kind::FlakyName);
        flaky.for_each(|site| self.dns.fail(&name(site), failure));
    }
}

/// How many requests each site has had.
type Counts = Arc<Mutex<HashMap<usize, usize>>>;

async fn listen(socket: TcpSocket) {
    let (listener, counts) = (socket.listen(4096).unwrap(), Counts::default());
    loop {
        let (stream, _) = listener.accept().await.expect("enough open files");
        actix_rt::spawn(converse(stream, counts.clone()));
    }
}

async fn converse(stream: TcpStream, counts: Counts) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut stream = BufReader::with_capacity(1024, stream);
    while stream.fill_buf().await?.starts_with(b"G") {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") && stream.read_line(&mut head).await? > 0 {}
        let Some((site, path)) = site_and_path(&head) else {
            break;
        };
        let turn = {
            let mut counts = counts.lock().unwrap();
            *counts.entry(site).and_modify(|n| *n += 1).or_default()
        };
        let fault = match kind(site) {
            _ if path.starts_with("/loop") => Some(Fault::RedirectLoop),
            Kind::BadRobots(fault) => Some(fault),
            _ if path == "/robots.txt" || path == "/" => None,
            Kind::Broken(fault) => Some(fault),
            Kind::Flaky if turn % FLAKY_EVERY == FLAKY_EVERY - 1 => {
                Some(FAULTS[(site + turn / FLAKY_EVERY) % FAULTS.len()])
            }
            _ => None,
        };
        let stream = stream.get_mut();
        let stays_open = match fault {
            Some(fault) => fail(stream, fault, path).await?,
            None => {
                let is_unchanged = turn % 2 == 0 && head.contains("If-None-Match");
                let reply = answer(path, turn, is_unchanged);
                stream.write_all(reply.as_bytes()).await?;
                kind(site) != Kind::FlakyName
            }
        };
        if !stays_open {
            break;
        }
    }
    Ok(())
}

fn site_and_path(head: &str) -> Option<(usize, &str)> {
    let (site, _) = head.split_once("Host: site")?.1.split_once('.')?;
    Some((site.parse().ok()?, head.split(' ').nth(1)?))
}

fn reply(status: u16, headers: &str, body: &str) -> String {
    let length = body.len();
    format!("HTTP/1.1 {status} -\r\nContent-Length: {length}\r\n{headers}\r\n{body}")
}

fn answer(path: &str, turn: usize, is_unchanged: bool) -> String {
    match path {
        "/robots.txt" => return reply(200, "", "User-agent: *\nDisallow: /private\n"),
        "/sitemap.xml" => return reply(404, "", ""),
        _ if is_unchanged => return reply(304, "", ""),
        _ => {}
    }
    let link = |step| format!("<a href='/p{}'>more</a>", (turn * 3 + step) % PAGES);
    let links: String = (0..if path == "/" { 30 } else { 3 }).map(link).collect();
    let offer = format!(r#"{{"price":{turn}.5,"priceCurrency":"EUR"}}"#);
    let product = format!(r#"{{"@type":"Product","name":"{path}","offers":{offer}}}"#);
    let text = format!("A sturdy thing for the garden, sold at {path}. ").repeat(100);
    let page = format!(
        "<title>{path}</title><script type='application/ld+json'>{product}</script><p>{text}</p>{links}"
    );
    reply(200, "Content-Type: text/html\r\nETag: \"1\"\r\n", &page)
}

/// Returns true if the connection can take another request.
async fn fail(stream: &mut TcpStream, fault: Fault, path: &str) -> io::Result<bool> {
    const UNFRAMED: &str = "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n";
    let whole = match fault {
        Fault::Refusal => reply(403, "", "no"),
        Fault::Busy => reply(429, "Retry-After: 70\r\n", ""),
        Fault::ServerError => reply(503, "", "later"),
        Fault::Challenge => reply(200, "", "<script>window._cf_chl_opt = {}</script>"),
        Fault::RedirectLoop if path == "/loop-a" => reply(302, "Location: /loop-b\r\n", ""),
        Fault::RedirectLoop => reply(302, "Location: /loop-a\r\n", ""),
        Fault::Reset => return stream.set_zero_linger().map(|()| false),
        Fault::Silence => {
            let until_closed = tokio::io::copy(stream, &mut tokio::io::sink()).await;
            return until_closed.map(|_| false);
        }
        Fault::Garbage => return stream.write_all(&[0xff; 500]).await.map(|()| false),
        Fault::CutBody => {
            let reply = reply(200, "", &"<p>word".repeat(1000));
            let half = &reply.as_bytes()[..reply.len() / 2];
            return stream.write_all(half).await.map(|()| false);
        }
        Fault::DrippingBody | Fault::EndlessBody => {
            let (words, pause) = match fault {
                Fault::DrippingBody => (1, Duration::from_secs(1)),
                _ => (10_000, Duration::from_millis(10)),
            };
            let piece = "<p>word".repeat(words);
            stream.write_all(UNFRAMED.as_bytes()).await?;
            loop {
                stream.write_all(piece.as_bytes()).await?;
                tokio::time::sleep(pause).await;
            }
        }
    };
    stream.write_all(whole.as_bytes()).await.map(|()| true)
}
