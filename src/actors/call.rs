//! A request that somebody is waiting for, and what they get.

use crate::conduct::Time;
use crate::conduct::page::{Bar, Purpose};
use crate::conduct::site::Hold;
use crate::extract::Article;
use crate::store::facts::Sighting;
use serde::Serialize;
use std::fmt::{self, Display};
use std::sync::Arc;
use tokio::sync::oneshot;
use url::Url;

/// If `answer` is dropped unused, the site's host was leaving, and the call may be made again.
#[derive(Debug, actix::Message)]
#[rtype(result = "()")]
pub struct Call {
    pub wish: Wish,
    pub deadline: Time,
    pub answer: oneshot::Sender<Answer>,
}

/// Callers with the same wish share a request.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Wish {
    /// In normal form.
    pub url: Url,
    /// `Caller`, `Search` or `Image`.
    pub purpose: Purpose,
}

pub type Answer = Result<Fetched, Decline>;

#[derive(Clone, Debug)]
pub enum Fetched {
    Page(Arc<FetchedPage>),
    /// The caller's next call, if it wants to follow.
    Redirect(Url),
}

/// It lives in memory only.
#[derive(Debug, Default)]
pub struct FetchedPage {
    pub checked_at: Time,
    pub facts: Vec<Sighting>,
    pub article: Option<Article>,
    pub links: Vec<Url>,
    pub images: Vec<Url>,
    pub content_type: Option<String>,
    pub body: Vec<u8>,
}

impl FetchedPage {
    /// Roughly the memory that it holds.
    pub fn bytes(&self) -> usize {
        let urls = self.links.iter().chain(&self.images);
        let urls = urls.map(|url| size_of::<Url>() + url.as_str().len());
        let facts = self.facts.iter();
        let facts = facts.map(|fact| size_of::<Sighting>() + fact.url.len() + fact.data.len());
        let text = self.article.iter().map(|article| article.text.len());
        size_of::<Self>() + self.body.len() + urls.chain(facts).chain(text).sum::<usize>()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Decline {
    /// Stable: callers' programs go by it.
    pub code: &'static str,
    pub error: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_at: Option<Time>,
    /// The address of the worker that holds the site.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held_by: Option<String>,
}

impl Decline {
    pub const BAD_REQUEST: &str = "bad-request";

    pub fn new(code: &'static str, error: impl Into<String>, retry_at: Time) -> Self {
        Self {
            code,
            error: error.into(),
            retry_at: retry_at.unless_never(),
            held_by: None,
        }
    }

    /// For a reason that time alone will not end.
    pub fn lasting(code: &'static str, error: impl Into<String>) -> Self {
        Self::new(code, error, Time::NEVER)
    }

    pub fn bad_request(error: impl Into<String>) -> Self {
        Self::lasting(Self::BAD_REQUEST, error)
    }

    pub fn barred(bar: Bar, until: Time) -> Self {
        Self::new(bar.word(), bar.reason(), until)
    }

    pub fn held(hold: Hold, until: Time) -> Self {
        let code = if hold == Hold::Delay {
            "deadline"
        } else {
            hold.word()
        };
        Self::new(code, hold.reason(), until)
    }
}

impl From<crate::store::Error> for Decline {
    fn from(error: crate::store::Error) -> Self {
        Self::lasting("unavailable", error.to_string())
    }
}

impl Display for Decline {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} ({})", self.error, self.code)?;
        match (&self.held_by, self.retry_at) {
            (Some(address), _) => write!(out, "; ask at {address}"),
            (_, Some(time)) => write!(out, "; try again at {time}"),
            _ => Ok(()),
        }
    }
}
