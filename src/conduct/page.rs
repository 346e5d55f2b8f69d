//! One known URL: what it is for, how it fared, and its place in the queue.

use super::adaptive::History;
use super::normal_form::{self, PageKey};
use super::outcome::Outcome;
use super::{HOUR, Time, coded};
use crate::policy::{Keep, Span};

pub const MAX_REDIRECTS: u8 = 10;

coded!(
    /// Why a URL is asked for. The ledger calls this its purpose.
    Purpose {
        Page = 0 "page",
        Seed = 1 "seed",
        Sitemap = 2 "sitemap",
        Feed = 3 "feed",
        Terms = 4 "terms",
        Robots = 5 "robots",
        Caller = 6 "caller",
        Search = 7 "search",
        Image = 8 "image",
        Api = 9 "api",
    }
);

coded!(
    /// Due pages are read in this order, and oldest first within a rank.
    Rank {
        /// A redirect's target, the retry after a 429, or another site's sitemap.
        Next = 0 "next",
        /// Gave facts, led to pages that did, or is known or very likely to have changed.
        Fruitful = 1 "fruitful",
        Unread = 2 "unread",
        Rest = 3 "rest",
        Demoted = 4 "demoted",
        Barred = 5 "barred",
    }
);

coded!(
    /// Why a URL is not asked for.
    Bar {
        Robots = 0 "robots",
        RobotsUnreadable = 1 "robots-unreadable",
        Refused = 2 "refused",
        NotIncluded = 3 "not-included",
        Excluded = 4 "excluded",
        Action = 5 "action",
        Trap = 6 "trap",
        FileType = 7 "file-type",
        TooLong = 8 "too-long",
        TooDeep = 9 "too-deep",
        NotListed = 10 "not-listed",
        TakenDown = 11 "taken-down",
    }
);

impl Bar {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Robots => "robots.txt disallows it",
            Self::RobotsUnreadable => "robots.txt could not be read, which allows nothing",
            Self::Refused => "the site refused it; only `ctl resume` asks again",
            Self::NotIncluded => "it is outside the site's `include`",
            Self::Excluded => "it matches the site's `exclude`",
            Self::Action => {
                "it is a link that acts (cart, log-in or the like); an `include` that spells it out overrides this"
            }
            Self::Trap => {
                "it is in a trap: a path that repeats itself, or one of many URLs alike that give nothing new"
            }
            Self::FileType => "it is a kind of file that is not read",
            Self::TooLong => "it is over 2,048 bytes long",
            Self::TooDeep => "it is more links from a seed than limits.max_depth",
            Self::NotListed => "its site is not listed",
            Self::TakenDown => "it was taken down",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Page {
    pub key: PageKey,
    /// In normal form.
    pub url: String,
    pub purpose: Purpose,
    pub rank: Rank,
    pub due: Time,
    pub bar: Option<Bar>,
    /// Links followed from a seed.
    pub depth: u16,
    /// Redirects followed to get here.
    pub hops: u8,
    /// The page of the same site that first linked here.
    pub parent: Option<PageKey>,
    /// Whether a page that this one first linked to gave facts.
    pub leads: bool,
    pub tried_at: Option<Time>,
    pub outcome: Option<Outcome>,
    /// Visits in a row that found no page here.
    pub misses: u8,
    /// For a person: a redirect's target, or what went wrong. For a hop of robots.txt, the origin that asked.
    pub note: Option<String>,
    /// `None` unless the page is live.
    pub copy: Option<Snapshot>,
    pub history: History,
}

/// What is known of a live page's last good reply.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Snapshot {
    pub checked_at: Time,
    pub etag: Option<String>,
    pub last_modified: Option<String>,
    /// The site's recipe when the page was last extracted.
    pub recipe: i32,
    /// Of the text and facts that were kept.
    pub digest: i64,
    pub facts: u32,
    /// When the page's only event is over.
    pub event_ends: Option<Time>,
    pub capture: Option<Capture>,
}

/// The last body that was written to a WARC file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Capture {
    pub at: Time,
    pub payload: i64,
}

impl Snapshot {
    /// Whether the clean-up may erase what was kept before a visit that is under way can land.
    pub fn may_have_expired(&self, keep: &Keep, now: Time) -> bool {
        let has_run_out = |lifetime: Span| self.checked_at + lifetime.0 < now + HOUR;
        keep.lifetime.0.is_some_and(has_run_out)
    }
}

impl Page {
    pub fn new(url: String, purpose: Purpose, due: Time) -> Self {
        Self {
            key: normal_form::key(&url),
            url,
            purpose,
            rank: Rank::Unread,
            due,
            bar: None,
            depth: 0,
            hops: 0,
            parent: None,
            leads: false,
            tried_at: None,
            outcome: None,
            misses: 0,
            note: None,
            copy: None,
            history: History::default(),
        }
    }

    /// A seed, or where its redirects lead.
    pub fn is_entrance(&self) -> bool {
        self.purpose == Purpose::Seed || (self.purpose == Purpose::Page && self.depth == 0)
    }

    pub fn was_refused(&self) -> bool {
        matches!(self.outcome, Some(Outcome::Refused | Outcome::Challenge))
    }

    pub fn facts(&self) -> u32 {
        self.copy.as_ref().map_or(0, |copy| copy.facts)
    }

    /// A sitemap, or a feed that is not a calendar.
    pub fn is_list_of_links(&self) -> bool {
        matches!(self.purpose, Purpose::Sitemap | Purpose::Feed) && self.facts() == 0
    }

    pub fn usual_rank(&self) -> Rank {
        // A sitemap's `lastmod` can promote a page only if it is read before the cap is spent.
        let is_live_sitemap = self.purpose == Purpose::Sitemap && self.copy.is_some();
        if self.outcome.is_none() {
            Rank::Unread
        } else if self.facts() > 0
            || self.leads
            || self.history.is_pressing
            || is_live_sitemap
            || matches!(self.purpose, Purpose::Feed | Purpose::Terms | Purpose::Api)
        {
            Rank::Fruitful
        } else {
            Rank::Rest
        }
    }

    pub fn set_aside(&mut self, bar: Bar, until: Time) {
        (self.bar, self.rank, self.due) = (Some(bar), Rank::Barred, until);
    }
}
