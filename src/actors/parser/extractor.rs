//! `extract.command`: the operator's own extractor, spoken to in JSON lines. `docs/facts.md` has the protocol.
//!
//! Each parser thread has a process of its own. After any fault that process is killed, and the next page starts
//! another, so that no answer can be taken for another page's. Results pages go to a second process, whose
//! errors are kept out of the log: they may quote a user's search.

use crate::actors::process_group;
use crate::extract::fact::Fact;
use crate::extract::facts::{MAX_FACTS, Setting, tidy};
use crate::extract::{Document, Format, Reading, Wanted, charset};
use crate::policy::{Policy, Span};
use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use std::cell::RefCell;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

const LONGEST_ANSWER: u64 = 10_000_000;
/// Fields that are text here, and that most languages would write as numbers.
const NUMERIC_TEXT: [&str; 7] = [
    "price",
    "list_price",
    "price_min",
    "price_max",
    "sku",
    "gtin",
    "uid",
];

thread_local! {
    static FOR_PAGES: RefCell<Option<Extractor>> = const { RefCell::new(None) };
    static FOR_SEARCHES: RefCell<Option<Extractor>> = const { RefCell::new(None) };
}

/// Puts the extractor's facts in place of the built-in ones, if the policy has an extractor.
pub fn revise(
    mut reading: Reading,
    document: Document,
    wanted: Wanted,
    policy: &Arc<Policy>,
    is_search: bool,
) -> Reading {
    let is_content = matches!(
        reading.format,
        Format::Html | Format::Json | Format::Calendar | Format::Text
    );
    let is_page = is_content && reading.challenge.is_none() && reading.refresh.is_none();
    if policy.extract.command.is_empty() || !wanted.facts || !is_page {
        return reading;
    }
    match ask(document, &reading.facts, policy, is_search) {
        Ok(facts) => {
            let setting = Setting {
                base: document.url,
                hints: wanted.hints,
                today: wanted.today,
            };
            let tidied = facts.into_iter().filter_map(|fact| tidy(fact, setting));
            reading.facts = tidied.take(MAX_FACTS).collect();
        }
        Err(error) => {
            // The fault is the operator's, not the site's. Only an error's causes can quote the answer.
            let problem = format!("extract.command failed: {error:#}");
            let logged = if is_search {
                format!("extract.command failed on a results page: {error}")
            } else {
                problem.replace(char::is_control, " ")
            };
            log::warn!("{}: {logged}", document.url.host_str().unwrap_or_default());
            reading.problem = Some(problem);
            (reading.facts, reading.facts_unknown) = (Vec::new(), true);
        }
    }
    reading
}

fn ask(
    document: Document,
    built_in: &[Fact],
    policy: &Arc<Policy>,
    is_search: bool,
) -> Result<Vec<Fact>> {
    let place = if is_search { &FOR_SEARCHES } else { &FOR_PAGES };
    let running = place.take().and_then(|running| running.if_serving(policy));
    let mut extractor = running.map_or_else(|| Extractor::start(policy, is_search), Ok)?;
    extractor.asked += 1;
    let question = json!({
        "id": extractor.asked,
        "url": document.url,
        "content_type": document.content_type,
        "body": charset::decode(document.body, document.content_type).text,
        "facts": built_in,
    });
    let facts = facts_of(&extractor.exchange(&question)?, extractor.asked)?;
    place.set(Some(extractor));
    Ok(facts)
}

fn facts_of(line: &[u8], asked: u64) -> Result<Vec<Fact>> {
    #[derive(Deserialize)]
    struct Answer {
        id: u64,
        facts: Vec<Map<String, Value>>,
    }
    let Answer { id, facts } =
        serde_json::from_slice(line).context(r#"its answer is not {"id", "facts"} on one line"#)?;
    ensure!(id == asked, "it answered with id {id}, not {asked}");
    let fact = |mut fields: Map<String, Value>| {
        fields.retain(|_, value| !value.is_null());
        for name in NUMERIC_TEXT {
            if let Some(number) = fields.get_mut(name).filter(|value| value.is_number()) {
                *number = number.to_string().into();
            }
        }
        serde_json::from_value(fields.into()).context("one of its facts is not valid")
    };
    facts.into_iter().map(fact).collect()
}

struct Extractor {
    child: Child,
    /// Its standard input and output. Unlike a pipe, a socket has time-outs.
    channel: BufReader<Timed>,
    /// A reload makes a new policy, even of the same file.
    policy: Arc<Policy>,
    asked: u64,
}

impl Extractor {
    fn start(policy: &Arc<Policy>, is_muted: bool) -> Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        let child = policy
            .command(&policy.extract.command)
            .stdin(OwnedFd::from(theirs.try_clone()?))
            .stdout(OwnedFd::from(theirs))
            .stderr(if is_muted {
                Stdio::null()
            } else {
                Stdio::inherit()
            })
            // Ctrl-C must not reach it while the pages in flight are drained.
            .process_group(0)
            .spawn()
            .with_context(|| format!("{} could not be started", policy.extract.command[0]))?;
        let channel = BufReader::new(Timed {
            socket,
            since: Instant::now(),
            limit: policy.extract.timeout,
        });
        Ok(Self {
            child,
            channel,
            policy: policy.clone(),
            asked: 0,
        })
    }

    fn if_serving(mut self, policy: &Arc<Policy>) -> Option<Self> {
        let is_alive = matches!(self.child.try_wait(), Ok(None));
        (is_alive && Arc::ptr_eq(&self.policy, policy)).then_some(self)
    }

    fn exchange(&mut self, question: &Value) -> Result<Vec<u8>> {
        let (question, mut line) = (format!("{question}\n"), Vec::new());
        self.channel.get_mut().since = Instant::now();
        let sent = self.channel.get_mut().write_all(question.as_bytes());
        let read = sent.and_then(|()| {
            (&mut self.channel)
                .take(LONGEST_ANSWER)
                .read_until(b'\n', &mut line)
        });
        match read.map_err(|error| error.kind()) {
            Ok(_) if line.ends_with(b"\n") => Ok(line),
            Ok(length) if length as u64 == LONGEST_ANSWER => {
                bail!("its answer is over {LONGEST_ANSWER} bytes")
            }
            Err(ErrorKind::WouldBlock | ErrorKind::TimedOut) => bail!(
                "no answer came within extract.timeout ({}); it must flush its output after each line",
                self.policy.extract.timeout
            ),
            _ => bail!("it ended without an answer"),
        }
    }
}

impl Drop for Extractor {
    fn drop(&mut self) {
        process_group::kill(self.child.id());
        let _ = (self.child.kill(), self.child.wait());
    }
}

/// A socket on which all the reads and writes of one exchange share one time limit.
struct Timed {
    socket: UnixStream,
    since: Instant,
    limit: Span,
}

impl Timed {
    fn left(&self) -> io::Result<Duration> {
        let left = self.limit.0.saturating_sub(self.since.elapsed());
        if left.is_zero() {
            Err(ErrorKind::TimedOut.into())
        } else {
            Ok(left)
        }
    }
}

impl Read for Timed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.socket.set_read_timeout(Some(self.left()?))?;
        self.socket.read(buffer)
    }
}

impl Write for Timed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.socket.set_write_timeout(Some(self.left()?))?;
        self.socket.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
