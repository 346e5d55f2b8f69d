//! A site's access log in the combined format, as its owner sends it: packed, or pasted into an e-mail.

use crate::conduct::Time;
use anyhow::{Context, Result, bail};
use std::io::{BufRead, BufReader, Read};
use std::net::{IpAddr, SocketAddr};

/// Once unpacked.
const MOST_BYTES: u64 = 256_000_000;
/// A mail program folds one entry into no more lines than this.
const MOST_FOLDS: usize = 40;
/// Around the request, the referrer and the User-Agent.
const QUOTES: usize = 6;

#[derive(Debug, PartialEq)]
pub struct Entry {
    pub line: usize,
    pub address: String,
    pub at: Time,
    pub method: String,
    /// The path and query.
    pub target: String,
    pub status: Option<u16>,
    /// `None` in the common format, which has none.
    pub agent: Option<String>,
}

#[derive(Debug, Default)]
pub struct AccessLog {
    /// The entries that bear the name, or have no User-Agent at all.
    pub entries: Vec<Entry>,
    /// Entries that bear another name.
    pub others: u64,
    pub unread_lines: u64,
    pub first_unread_line: Option<usize>,
}

impl AccessLog {
    /// `names` are those that the bot has gone by.
    pub fn read(input: impl Read, names: &[String]) -> Result<Self> {
        let mut input = BufReader::new(input);
        let unpacked: Box<dyn Read> = match input.fill_buf()? {
            [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(input)),
            _ => Box::new(input),
        };
        let mut bytes = Vec::new();
        unpacked
            .take(MOST_BYTES + 1)
            .read_to_end(&mut bytes)
            .context("it cannot be read to its end")?;
        if bytes.len() as u64 > MOST_BYTES {
            bail!(
                "it is over {} MB; pass only the lines that name the bot",
                MOST_BYTES / 1_000_000
            );
        }
        let log = Self::parse(&encoding_rs::UTF_8.decode(&bytes).0, names);
        if log.entries.is_empty() && log.others == 0 {
            bail!(
                "no line is in the combined format, as in: 192.0.2.1 - - [31/Jan/2027:02:00:00 +0100] \
                 \"GET /page HTTP/1.1\" 200 512 \"-\" \"ExampleBot/1.0\""
            );
        }
        Ok(log)
    }

    fn parse(text: &str, names: &[String]) -> Self {
        let names: Vec<_> = names.iter().map(|name| name.to_lowercase()).collect();
        let ending = if text.contains('\n') { '\n' } else { '\r' };
        let mut lines = (1..)
            .zip(text.split(ending).map(unquote))
            .filter(|(_, line)| !line.is_empty())
            .peekable();
        let mut log = Self::default();
        while let Some((number, mut text)) = lines.next() {
            let folds = if stamp_at(&text).is_some() {
                MOST_FOLDS
            } else {
                0
            };
            for _ in 0..folds {
                let is_whole = text.matches('"').count() >= QUOTES;
                match lines.next_if(|(_, next)| !is_whole && stamp_at(next).is_none()) {
                    Some((_, rest)) => text.extend([" ", &rest]),
                    None => break,
                }
            }
            let is_ours =
                |agent: &String| names.iter().any(|name| agent.to_lowercase().contains(name));
            match entry(number, &text) {
                Some(entry) if entry.agent.as_ref().is_none_or(is_ours) => log.entries.push(entry),
                Some(_) => log.others += 1,
                None => {
                    log.unread_lines += 1;
                    log.first_unread_line.get_or_insert(number);
                }
            }
        }
        log
    }
}

/// Undoes what a mail program does to a line. A quote mark that the server escaped delimits nothing.
fn unquote(line: &str) -> String {
    let line = line.trim_start_matches(|c: char| c == '>' || c == '\u{feff}' || c.is_whitespace());
    line.trim_end()
        .replace("\\\\", "%5C")
        .replace("\\\"", "%22")
        .replace(['“', '”', '„'], "\"")
        .replace('\u{a0}', " ")
}

/// Where `[31/Jan/2027:` begins.
fn stamp_at(line: &str) -> Option<usize> {
    let is_stamp = |at: &usize| {
        matches!(
            line.as_bytes()[*at..],
            [_, b'0'..=b'3', _, b'/', _, _, _, b'/', _, _, _, _, b':', ..]
        )
    };
    line.match_indices('[').map(|(at, _)| at).find(is_stamp)
}

fn entry(line: usize, text: &str) -> Option<Entry> {
    let (before, rest) = text.split_at(stamp_at(text)?);
    let (stamp, rest) = rest[1..].split_once(']')?;
    let at = chrono::DateTime::parse_from_str(stamp, "%d/%b/%Y:%H:%M:%S%.f %z").ok()?;
    let fields: Vec<_> = rest.splitn(QUOTES + 1, '"').collect();
    let mut request: Vec<_> = fields.get(1)?.split_whitespace().collect();
    request.pop_if(|version| version.to_ascii_uppercase().starts_with("HTTP/"));
    let (method, pieces) = request.split_first()?;
    // A long URL may have been folded anywhere, and a proxy logs it whole.
    let target = pieces.concat();
    let path = super::split_url(&target)
        .filter(|_| !target.starts_with('/'))
        .map(|(_, path)| path.to_owned());
    Some(Entry {
        line,
        address: address(before),
        at: at.into(),
        method: method.to_string(),
        target: path.unwrap_or(target),
        status: fields
            .get(2)?
            .split_whitespace()
            .next()
            .and_then(|status| status.parse().ok()),
        agent: fields.get(5).map(|agent| agent.to_string()),
    })
}

/// The client, which may follow a virtual host, or the file name that `grep` puts first.
fn address(fields: &str) -> String {
    let words = || {
        fields
            .split_whitespace()
            .map(|word| word.trim_end_matches(','))
    };
    let bare = words().find_map(|word| word.parse::<IpAddr>().ok());
    let dressed = || {
        words().find_map(|word| {
            let with_port = word.parse::<SocketAddr>().ok().map(|address| address.ip());
            with_port.or_else(|| word.split_once(':')?.1.parse().ok())
        })
    };
    match bare.or_else(dressed) {
        Some(address) => address.to_canonical().to_string(),
        None => words().next().unwrap_or("-").into(),
    }
}
