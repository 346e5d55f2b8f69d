//! A site's standing in one word, and what holds it back in one sentence.

use crate::conduct::site::{Conduct, Hold, Listing, Orders};
use crate::conduct::standing::{Cause, ERROR_PERCENT, Standing};
use crate::conduct::{Time, coded};
use crate::policy::{Policy, SiteName};
use std::time::Duration;

coded!(
    /// In the order in which they need a person's attention.
    SiteStanding {
        Closed = 0 "closed",
        Suspended = 1 "suspended",
        Paused = 2 "paused",
        Good = 3 "good",
        OptedOut = 4 "opted-out",
        NotListed = 5 "not-listed",
    }
);

impl SiteStanding {
    pub fn of(conduct: &Conduct, now: Time) -> Self {
        match conduct.hold(now) {
            Some((Hold::OptedOut, _)) => Self::OptedOut,
            Some((Hold::NotListed, _)) => Self::NotListed,
            Some((Hold::Paused, _)) => Self::Paused,
            Some((Hold::Closed, _)) => Self::Closed,
            // A longer wait of another kind may hide a suspension.
            _ if conduct.standing.until > now => Self::Suspended,
            _ => Self::Good,
        }
    }
}

impl std::str::FromStr for SiteStanding {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut all = Self::ALL.iter().copied();
        all.find(|standing| standing.word().eq_ignore_ascii_case(text))
            .ok_or_else(|| {
                let words: Vec<_> = Self::ALL.iter().map(|standing| standing.word()).collect();
                format!(
                    "{text:?} is not a standing; write one of {}",
                    words.join(", ")
                )
            })
    }
}

/// The rules' view of a site of which only people's wishes are known.
pub(super) fn bare_conduct(
    name: &SiteName,
    listing: Listing,
    (opted_out, paused): (bool, bool),
    policy: &Policy,
) -> Conduct {
    Conduct {
        settings: policy.site(name).clone(),
        orders: Orders {
            listing,
            opted_out,
            paused,
            slow: Duration::ZERO,
            known: 0,
            linkers: 0,
            sharers: 1,
            overspent: Default::default(),
            plan: Default::default(),
        },
        pace: Default::default(),
        standing: Standing::default(),
        origins: Vec::new(),
        traps: Default::default(),
    }
}

/// What keeps a site's requests back, beyond the ordinary delay between two of them.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Held {
    pub hold: Hold,
    pub why: String,
    /// `None` if it takes a person to end it.
    pub until: Option<Time>,
}

impl Held {
    pub fn of(conduct: &Conduct, now: Time) -> Option<Self> {
        let (hold, until) = conduct.hold(now)?;
        let cause = match conduct.standing.cause {
            Some(Cause::Errors) => format!("over {ERROR_PERCENT} % of its replies were errors"),
            Some(Cause::TooManyRequests) => "it answered 429, too many requests".into(),
            Some(Cause::Refusals) | None => "it refused us".into(),
        };
        let why = match hold {
            Hold::OptedOut | Hold::CrawlDelayTooLong | Hold::RetryAfter | Hold::Window => {
                hold.reason().into()
            }
            Hold::NotListed => match (&conduct.settings.not_read, conduct.orders.listing) {
                (Some(reason), _) => format!("the policy says that it is not read: {reason}"),
                (_, Listing::Removed) => "it was removed; `ctl add` lists it again".into(),
                _ => "it is not listed; `ctl add` or a [[site]] entry lists it".into(),
            },
            Hold::Paused => {
                "it is paused, by `ctl pause` or by its owner's request in `ctl inbox`".into()
            }
            Hold::Closed => format!("{cause}; only `ctl resume` opens it again"),
            Hold::Suspended => format!("{cause} (suspension {})", conduct.standing.suspensions),
            Hold::CapReached => format!(
                "its cap of {} requests a day is reached",
                conduct.daily_cap()
            ),
            Hold::Delay if until == Time::NEVER => {
                "its Crawl-delay is so long that it means never".into()
            }
            Hold::Delay => return None,
        };
        Some(Self {
            hold,
            why,
            until: until.unless_never(),
        })
    }
}
