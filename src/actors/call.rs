//! A request that somebody is waiting for, and what they get.

use crate::conduct::Time;
use crate::conduct::page::{Bar, Purpose};
use crate::conduct::site::Hold;
use crate::extract::Article;
use crate::store::facts::Sighting;
use serde::Serialize;
use tokio::sync::oneshot;
use url::Url;

/// If `answer` is dropped unused, the site's host was leaving, and the call may be made again.
#[derive(Debug, actix::Message)]
#[rtype(result = "()")]
pub struct Call {
    /// In normal form.
    pub url: Url,
    /// `Caller`, `Search` or `Image`.
    pub purpose: Purpose,
    pub deadline: Time,
    pub answer: oneshot::Sender<Answer>,
}

pub type Answer = Result<Fetched, Decline>;

#[derive(Debug)]
pub enum Fetched {
    Page(Box<FetchedPage>),
    /// The caller's next call, if it wants to follow.
    Redirect(Url),
}

/// It lives in memory only.
#[derive(Debug, Default)]
pub struct FetchedPage {
    pub facts: Vec<Sighting>,
    pub article: Option<Article>,
    pub links: Vec<Url>,
    pub images: Vec<Url>,
    pub content_type: Option<String>,
    pub body: Vec<u8>,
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
    pub fn new(code: &'static str, error: impl Into<String>, retry_at: Time) -> Self {
        Self {
            code,
            error: error.into(),
            retry_at: retry_at.unless_never(),
            held_by: None,
        }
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
