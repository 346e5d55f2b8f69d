//! A connection to one origin, and a GET over it.

use super::wire::{Progress, Wire};
use super::{FetchError, Network, Route, Sender, Share, Warrant};
use awc::error::PayloadError;
use awc::http::header::{self, HeaderMap, HeaderName, HeaderValue};
use bytes::Bytes;
use futures_util::{Stream, StreamExt};
use std::net::IpAddr;
use std::time::Duration;
use tokio::time::{Instant, sleep};
use url::{Position, Url};

pub struct Request<'a> {
    pub url: &'a Url,
    /// All the headers but `Host` and `Date`.
    pub headers: &'a [(HeaderName, HeaderValue)],
    /// For the whole reply, body included.
    pub timeout: Duration,
    pub max_bytes: usize,
    /// Whether pictures, sound and the like are downloaded.
    pub wants_media: bool,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    /// As it came, still compressed.
    pub body: Vec<u8>,
    /// Why the body is not whole.
    pub fault: Option<FetchError>,
    /// For an archive. The sender fills these two in.
    pub peer: Option<std::net::IpAddr>,
    pub asked_with: Vec<(HeaderName, HeaderValue)>,
}

impl Reply {
    pub fn header(&self, name: impl header::AsHeaderName) -> Option<&str> {
        str::from_utf8(self.headers.get(name)?.as_bytes()).ok()
    }

    /// Servers send raw bytes here, in any encoding.
    pub fn location(&self, base: &Url) -> Option<Url> {
        let bytes = self.headers.get(header::LOCATION)?.as_bytes();
        let target = base
            .join(&percent_encoding::percent_encode(bytes, percent_encoding::CONTROLS).to_string())
            .ok()?;
        matches!(target.scheme(), "http" | "https").then_some(target)
    }

    fn is_media(&self) -> bool {
        let kinds = [
            "image/",
            "video/",
            "audio/",
            "font/",
            "application/pdf",
            "application/zip",
        ];
        self.header(header::CONTENT_TYPE)
            .is_some_and(|kind| kinds.iter().any(|media| kind.starts_with(media)))
    }
}

pub struct Line {
    origin: Box<str>,
    host: HeaderValue,
    pub address: IpAddr,
    wire: Wire,
    client: awc::Client,
    is_reused: bool,
}

impl Line {
    pub async fn open(
        network: &Network,
        url: &Url,
        route: &Route,
        _: &<Warrant as Sender>::Proof,
    ) -> Result<Self, FetchError> {
        let host = HeaderValue::from_str(&url[Position::BeforeHost..Position::AfterPort]);
        let host = host.map_err(|error| FetchError::Dns(error.to_string()))?;
        let (socket, address, permit) = network.dial(url, route).await?;
        let (wire, client) = Wire::new(socket, permit);
        Ok(Self {
            origin: url[..Position::BeforePath].into(),
            host,
            address,
            wire,
            client,
            is_reused: false,
        })
    }

    pub fn serves(&self, network: &Network, url: &Url) -> bool {
        *self.origin == url[..Position::BeforePath]
            && network.permits(self.address)
            && self.wire.is_open()
    }

    /// Sends one request, once. An error means that no status came.
    pub async fn get(
        &mut self,
        request: Request<'_>,
        share: &mut Share,
        _: &<Warrant as Sender>::Proof,
    ) -> Result<Reply, FetchError> {
        let reply = self.exchange(request, share).await;
        let was_reused = std::mem::replace(&mut self.is_reused, true);
        match (reply, self.wire.finish()) {
            (Err(FetchError::Broken(_)), Progress::Idle) if was_reused => Err(FetchError::NotSent),
            (Err(FetchError::Broken(_)), Progress::Sent) if was_reused => Err(FetchError::Dropped),
            (reply, _) => reply,
        }
    }

    async fn exchange(&self, request: Request<'_>, share: &mut Share) -> Result<Reply, FetchError> {
        // The wire is already connected and secured, so awc needs only the path.
        let target = [
            "http://wire",
            &request.url[Position::BeforePath..Position::AfterQuery],
        ]
        .concat();
        let mut get = self.client.get(target).camel_case();
        get.headers_mut().insert(header::HOST, self.host.clone());
        for (name, value) in request.headers {
            get.headers_mut().insert(name.clone(), value.clone());
        }
        let mut deadline = std::pin::pin!(sleep(request.timeout));
        let response = tokio::select! {
            biased;
            response = get.send_body(awc::body::None::new()) => response,
            () = &mut deadline => return Err(FetchError::TimedOut),
        };
        let mut response = response.map_err(|error| FetchError::Broken(error.to_string()))?;
        let mut reply = Reply {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            body: Vec::new(),
            fault: None,
            peer: None,
            asked_with: Vec::new(),
        };
        if request.wants_media || !reply.is_media() {
            reply.fault = read_body(
                &mut response,
                &mut reply,
                request.max_bytes,
                deadline,
                share,
            )
            .await
            .err();
        }
        Ok(reply)
    }
}

async fn read_body(
    chunks: &mut (impl Stream<Item = Result<Bytes, PayloadError>> + Unpin),
    reply: &mut Reply,
    max_bytes: usize,
    mut deadline: std::pin::Pin<&mut tokio::time::Sleep>,
    share: &mut Share,
) -> Result<(), FetchError> {
    let length = reply
        .header(header::CONTENT_LENGTH)
        .and_then(|length| length.parse::<usize>().ok());
    let is_framed = length.is_some() || reply.headers.contains_key(header::TRANSFER_ENCODING);
    reply.body.reserve(length.unwrap_or(0).min(256 * 1024));
    loop {
        let chunk = tokio::select! {
            biased;
            chunk = chunks.next() => chunk,
            () = &mut deadline => return Err(FetchError::TimedOut),
        };
        match chunk {
            None => return Ok(()),
            // Many servers end TLS without notice, which harms only a body that said how long it is.
            Some(Err(PayloadError::Incomplete(Some(error))))
                if !is_framed && error.kind() == std::io::ErrorKind::UnexpectedEof =>
            {
                return Ok(());
            }
            Some(Err(error)) => return Err(FetchError::Broken(error.to_string())),
            Some(Ok(chunk)) => reply.body.extend_from_slice(&chunk),
        }
        share.resize(reply.body.len());
        if reply.body.len() > max_bytes {
            return Err(FetchError::TooLarge);
        }
        if share.must_wait() {
            // This wait is ours, so the site gets the time back.
            let left = deadline.deadline() - Instant::now();
            share.wait().await;
            deadline.as_mut().reset(Instant::now() + left);
        }
    }
}
