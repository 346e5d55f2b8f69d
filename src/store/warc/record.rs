//! An HTTP exchange as WARC records, each a gzip member of its own.

use actix_http::StatusCode;
use chrono::{DateTime, SecondsFormat, Utc};
use flate2::{Compression, write::GzEncoder};
use ring::digest::{Context, SHA1_FOR_LEGACY_USE_ONLY};
use std::io::Write;
use std::net::IpAddr;
use url::{Position, Url};

const REVISIT_PROFILES: &str = "http://netpreserve.org/warc/1.1/revisit/";
/// Secrets, and the framing of a body that is kept unframed.
const LEFT_OUT: [&str; 6] = [
    "set-cookie",
    "set-cookie2",
    "cookie",
    "authorization",
    "transfer-encoding",
    "content-length",
];

pub struct Exchange<'a> {
    pub url: &'a Url,
    pub time: DateTime<Utc>,
    pub peer: Option<IpAddr>,
    pub request_headers: &'a [(&'a str, &'a [u8])],
    pub status: u16,
    pub response_headers: &'a [(&'a str, &'a [u8])],
    /// Chunking removed, content coding kept.
    pub body: &'a [u8],
    pub earlier: Option<Earlier>,
}

/// The last capture of the same URL that holds a body.
#[derive(Clone, Copy)]
pub struct Earlier {
    pub time: DateTime<Utc>,
    /// Whether the new body is the same, byte for byte. Not looked at for a 304.
    pub same_payload: bool,
}

/// The response or revisit record, then the request that refers to it: wherever a kill cuts
/// them, no reference dangles.
pub fn encode(exchange: &Exchange) -> Vec<u8> {
    let payload_digest = digest(&[exchange.body]);
    let target = &exchange.url[..Position::AfterQuery];
    let id = |kind| {
        record_id(&format!(
            "{kind} {target} {:?} {payload_digest}",
            exchange.time
        ))
    };
    let about = |kind, id, message| {
        let mut record = Record::new(kind, id, exchange.time);
        record.field("WARC-Target-URI", target);
        if let Some(peer) = exchange.peer {
            record.field("WARC-IP-Address", &peer.to_string());
        }
        record.field(
            "Content-Type",
            &format!("application/http;msgtype={message}"),
        );
        record
    };

    let not_modified = exchange.status == 304;
    let revisited = exchange
        .earlier
        .filter(|earlier| not_modified || earlier.same_payload);
    let response_id = id("response");
    let mut response = about(
        if revisited.is_some() {
            "revisit"
        } else {
            "response"
        },
        &response_id,
        "response",
    );
    if !not_modified {
        response.field("WARC-Payload-Digest", &payload_digest);
    }
    if let Some(earlier) = revisited {
        let profile = if not_modified {
            "server-not-modified"
        } else {
            "identical-payload-digest"
        };
        response.field("WARC-Profile", &format!("{REVISIT_PROFILES}{profile}"));
        response.field("WARC-Refers-To-Target-URI", target);
        response.field("WARC-Refers-To-Date", &date(earlier.time));
        if !not_modified {
            response.field("WARC-Truncated", "length");
        }
    }
    let request_id = id("request");
    let mut request = about("request", &request_id, "request");
    request.field("WARC-Concurrent-To", &response_id);

    let body = if revisited.is_some() {
        &[]
    } else {
        exchange.body
    };
    // A body that came compressed would not shrink again. For others, the default level costs twice the time.
    let is_packed = has(exchange.response_headers, "content-encoding") && !body.is_empty();
    let level = if is_packed {
        Compression::none()
    } else {
        Compression::new(2)
    };
    let out = response.pack(&[&response_head(exchange), body], level, Vec::new());
    request.pack(&[&request_head(exchange)], Compression::fast(), out)
}

/// The record that opens a file.
pub fn warcinfo(file_name: &str, time: DateTime<Utc>) -> Vec<u8> {
    let mut record = Record::new(
        "warcinfo",
        &record_id(&format!("{file_name} {time:?}")),
        time,
    );
    record.field("WARC-Filename", file_name);
    record.field("Content-Type", "application/warc-fields");
    let fields = concat!(
        "software: Houseguest/",
        env!("CARGO_PKG_VERSION"),
        "\r\nformat: WARC File Format 1.1\r\nrobots: obey\r\n"
    );
    record.pack(&[fields.as_bytes()], Compression::fast(), Vec::new())
}

/// A record's header, so far.
struct Record(String);

impl Record {
    fn new(kind: &str, id: &str, time: DateTime<Utc>) -> Self {
        let date = date(time);
        Self(format!(
            "WARC/1.1\r\nWARC-Type: {kind}\r\nWARC-Record-ID: {id}\r\nWARC-Date: {date}\r\n"
        ))
    }

    fn field(&mut self, name: &str, value: &str) {
        self.0.extend([name, ": ", value, "\r\n"]);
    }

    fn pack(mut self, block: &[&[u8]], level: Compression, out: Vec<u8>) -> Vec<u8> {
        let length: usize = block.iter().map(|part| part.len()).sum();
        self.field("WARC-Block-Digest", &digest(block));
        self.field("Content-Length", &length.to_string());
        let mut member = GzEncoder::new(out, level);
        let parts = [&[self.0.as_bytes(), b"\r\n"], block, &[b"\r\n\r\n"]].concat();
        (parts.iter().try_for_each(|part| member.write_all(part)))
            .and_then(|()| member.finish())
            .expect("writing to memory cannot fail")
    }
}

fn request_head(exchange: &Exchange) -> Vec<u8> {
    let Exchange {
        url,
        request_headers,
        ..
    } = *exchange;
    let mut start = format!(
        "GET {} HTTP/1.1\r\n",
        &url[Position::BeforePath..Position::AfterQuery]
    );
    if !has(request_headers, "host") {
        start.extend([
            "host: ",
            &url[Position::BeforeHost..Position::AfterPort],
            "\r\n",
        ]);
    }
    head(start, request_headers)
}

fn response_head(exchange: &Exchange) -> Vec<u8> {
    let reason = StatusCode::from_u16(exchange.status)
        .ok()
        .and_then(|status| status.canonical_reason());
    let mut start = format!(
        "HTTP/1.1 {} {}\r\n",
        exchange.status,
        reason.unwrap_or_default()
    );
    if exchange.status != 304 {
        start += &format!("content-length: {}\r\n", exchange.body.len());
    }
    head(start, exchange.response_headers)
}

fn head(start: String, headers: &[(&str, &[u8])]) -> Vec<u8> {
    let mut head = start.into_bytes();
    for (name, value) in headers {
        if !LEFT_OUT
            .iter()
            .any(|left_out| name.eq_ignore_ascii_case(left_out))
        {
            let line = name.bytes().chain(*b": ").chain(value.iter().copied());
            head.extend(line.map(|byte| {
                if matches!(byte, b'\r' | b'\n') {
                    b' '
                } else {
                    byte
                }
            }));
            head.extend(b"\r\n");
        }
    }
    head.extend(b"\r\n");
    head
}

fn has(headers: &[(&str, &[u8])], wanted: &str) -> bool {
    headers
        .iter()
        .any(|(name, _)| name.eq_ignore_ascii_case(wanted))
}

fn date(time: DateTime<Utc>) -> String {
    time.to_rfc3339_opts(SecondsFormat::Secs, true)
}

/// SHA-1 in Base32 is what web archives index by.
fn digest(parts: &[&[u8]]) -> String {
    let mut context = Context::new(&SHA1_FOR_LEGACY_USE_ONLY);
    parts.iter().for_each(|part| context.update(part));
    format!(
        "sha1:{}",
        data_encoding::BASE32.encode(context.finish().as_ref())
    )
}

/// A version 8 UUID made from `name`, so that encoding needs no randomness.
fn record_id(name: &str) -> String {
    let hash = ring::digest::digest(&ring::digest::SHA256, name.as_bytes());
    let hex = data_encoding::HEXLOWER.encode(hash.as_ref());
    format!(
        "<urn:uuid:{}-{}-8{}-8{}-{}>",
        &hex[..8],
        &hex[8..12],
        &hex[12..15],
        &hex[15..18],
        &hex[18..30]
    )
}
