//! What a host hands a parser, what it gets back, and what any reply means whatever it was for.

use super::{RobotsAsk, Seen};
use crate::actors::call::Answer;
use crate::actors::setup::Setup;
use crate::conduct::adaptive::Plan;
use crate::conduct::origin::Origin;
use crate::conduct::outcome::{self, Outcome};
use crate::conduct::pace::Ending;
use crate::conduct::page::{Bar, Page, Purpose};
use crate::conduct::robots::{self, Robots};
use crate::conduct::traps::{Shape, Traps};
use crate::conduct::{DAY, Time};
use crate::extract::{self, Document, Reading, UnpackError, Wanted, challenge};
use crate::fetch::{FetchError, Reply, Share};
use crate::policy::{Policy, Site, SiteName};
use awc::http::header;
use std::borrow::Cow;
use std::sync::Arc;
use url::Url;

/// A larger body goes to a parser with a thread of its own.
const LIGHT_BYTES: usize = 256 * 1024;

pub struct Task {
    pub url: Url,
    pub purpose: Purpose,
    /// The robots.txt that allowed it, with its version.
    pub robots: Option<(i64, Arc<Robots>)>,
    pub target: Target,
}

#[allow(clippy::large_enum_variant, reason = "nearly every task is for a page")]
pub enum Target {
    Page(Page),
    Robots(Box<RobotsAsk>),
}

impl Task {
    pub fn max_bytes(&self, policy: &Policy) -> usize {
        match self.purpose {
            Purpose::Robots => robots::MAX_BYTES,
            Purpose::Sitemap => extract::MAX_SITEMAP_BYTES,
            _ => policy.limits.max_body.0,
        }
    }

    pub fn is_called(&self) -> bool {
        matches!(
            self.purpose,
            Purpose::Caller | Purpose::Search | Purpose::Image
        )
    }

    /// The ledger's next rows rest on robots.txt, and a caller may look for its facts at once.
    pub fn is_urgent(&self) -> bool {
        self.purpose == Purpose::Robots || self.is_called()
    }
}

pub enum Response {
    Reply(Reply),
    /// No status came.
    Failed(Outcome, FetchError),
}

pub struct Job {
    pub site: SiteName,
    pub settings: Arc<Site>,
    pub setup: Arc<Setup>,
    pub is_guest: bool,
    pub favours_only: bool,
    pub plan: Plan,
    pub traps: Traps,
    pub seen: Seen,
    pub task: Task,
    pub response: Response,
    pub started: Time,
    pub ended: Time,
    pub share: Share,
}

pub struct Verdict {
    pub ending: Ending,
    pub status: Option<u16>,
    pub bytes: u32,
    pub seen: Seen,
    /// News of the host's own robots.txt.
    pub origin: Option<Origin>,
    /// The host's own robots.txt was refused while it was asked for as another's.
    pub also_refused: Option<Box<Origin>>,
    /// Something now goes before the pages that the host has in hand.
    pub changes_order: bool,
    pub shape: Option<Shape>,
    /// Whether the page counts for its shape, against it, or neither way.
    pub is_fruitful: Option<bool>,
    /// A link was dropped as a trap, or as too deep.
    pub met_bound: Option<Bar>,
    pub facts: u32,
    pub problem: Option<String>,
    pub panicked: bool,
    /// For a caller; without one, the caller's request is made again.
    pub answer: Option<Answer>,
}

/// A reply, unpacked and read.
pub(super) struct Opened<'a> {
    pub body: Cow<'a, [u8]>,
    pub reading: Reading,
    pub verdict: Verdict,
}

impl Job {
    pub fn is_light(&self) -> bool {
        let Some(reply) = self.reply() else {
            return true;
        };
        let unpacked = reply.body.len()
            * if reply.headers.contains_key(header::CONTENT_ENCODING) {
                6
            } else {
                1
            };
        unpacked <= LIGHT_BYTES
            && self.task.purpose != Purpose::Sitemap
            && self.setup.policy.extract.command.is_empty()
    }

    pub(super) fn reply(&self) -> Option<&Reply> {
        match &self.response {
            Response::Reply(reply) => Some(reply),
            Response::Failed(..) => None,
        }
    }

    /// After a panic: the status stands, and the body counts as broken.
    pub(super) fn forget_body(&mut self) {
        self.seen = Seen::default();
        if let Response::Reply(reply) = &mut self.response {
            (reply.body, reply.fault) = (
                Vec::new(),
                Some(FetchError::Broken(
                    "reading it caused a panic, which is a bug".into(),
                )),
            );
        }
    }

    /// Asks for nothing but links, directives and the signs of a challenge.
    pub(super) fn wanted(&self) -> Wanted<'_> {
        let day = |time: Time| time.utc().date_naive();
        Wanted {
            agents: &self.setup.agents,
            hints: &self.settings.hints,
            facts: false,
            text: false,
            images: false,
            today: day(self.ended),
            since: day(self.ended - DAY),
            until: day(self.ended + self.setup.policy.extract.events_ahead.0),
        }
    }

    /// Classifies the reply. `read` is given the document only if it is a whole 200; any other body is just
    /// searched for a challenge.
    pub(super) fn open(
        &self,
        was_busy: bool,
        read: impl FnOnce(Document) -> Reading,
    ) -> Opened<'_> {
        let reply = match &self.response {
            Response::Reply(reply) => reply,
            Response::Failed(outcome, error) => {
                return Opened {
                    body: Cow::default(),
                    reading: Reading::default(),
                    verdict: self.verdict(*outcome, Some(error.to_string())),
                };
            }
        };
        let (body, fault) = self.unpack(reply);
        let text =
            |value: &header::HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
        let robots_tags: Vec<_> = reply.headers.get_all("x-robots-tag").map(text).collect();
        let document = Document {
            url: &self.task.url,
            content_type: reply.header(header::CONTENT_TYPE),
            robots_tags: &robots_tags,
            body: &body,
        };
        let by_header = reply
            .headers
            .iter()
            .find_map(|(name, value)| challenge::by_header(name.as_str(), value.to_str().ok()?));
        let is_whole = Outcome::of(reply.status, false, false) == Outcome::Read && fault.is_none();
        let reading = match by_header {
            Some(_) => Reading {
                challenge: by_header,
                ..Reading::default()
            },
            None if is_whole => read(document),
            None => extract::read(document, self.wanted(), &mut |_| true),
        };
        let (outcome, problem) = match (
            Outcome::of(reply.status, reading.challenge.is_some(), was_busy),
            reading.challenge,
        ) {
            (outcome, Some(vendor)) => (
                outcome,
                Some(format!("it answered with a challenge page ({vendor})")),
            ),
            (Outcome::Read, _) if fault.is_some() => (Outcome::Error, fault),
            (Outcome::Read, _) => (Outcome::Read, reading.problem.clone()),
            (outcome @ (Outcome::Unchanged | Outcome::Redirect), _) => (outcome, None),
            (outcome, _) => (outcome, Some(format!("it answered {}", reply.status))),
        };
        let verdict = self.verdict(outcome, problem);
        Opened {
            body,
            reading,
            verdict,
        }
    }

    /// The body, and why it is not whole. The start of a robots.txt is all that is asked of it.
    fn unpack<'a>(&self, reply: &'a Reply) -> (Cow<'a, [u8]>, Option<String>) {
        let is_robots = self.task.purpose == Purpose::Robots;
        let cut = reply
            .fault
            .as_ref()
            .filter(|fault| !(is_robots && matches!(fault, FetchError::TooLarge)));
        match extract::unpack(
            &reply.body,
            reply.header(header::CONTENT_ENCODING),
            self.task.max_bytes(&self.setup.policy),
        ) {
            _ if cut.is_some() => (Cow::default(), cut.map(FetchError::to_string)),
            Ok(body) => (body, None),
            Err(UnpackError::TooLarge(start)) if is_robots => (start.into(), None),
            Err(error) => (Cow::default(), Some(error.to_string())),
        }
    }

    fn verdict(&self, outcome: Outcome, problem: Option<String>) -> Verdict {
        let reply = self.reply();
        let asks_to_wait = |reply: &&Reply| matches!(reply.status, 429 | 503 | 300..=399);
        let wait = |reply: &Reply| {
            outcome::retry_after(
                reply.header(header::RETRY_AFTER)?,
                reply.header(header::DATE),
                self.ended,
            )
        };
        Verdict {
            ending: Ending {
                outcome,
                started: self.started,
                ended: self.ended,
                retry_after: reply.filter(asks_to_wait).and_then(wait),
            },
            status: reply.map(|reply| reply.status),
            bytes: reply.map_or(0, |reply| reply.body.len() as u32),
            seen: Seen::default(),
            origin: None,
            also_refused: None,
            changes_order: false,
            shape: None,
            is_fruitful: None,
            met_bound: None,
            facts: 0,
            // It may quote the site, and it is stored and shown.
            problem: problem.map(|problem| {
                problem
                    .chars()
                    .filter(|letter| !letter.is_control())
                    .take(300)
                    .collect()
            }),
            panicked: false,
            answer: None,
        }
    }
}
