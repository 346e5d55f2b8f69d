//! What a host did, and why it stopped.

use crate::conduct::Time;
use crate::conduct::outcome::Outcome;
use crate::conduct::page::{Bar, Purpose};
use crate::conduct::site::Hold;
use crate::conduct::standing::Cause;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Rest {
    #[default]
    NothingDue,
    Held(Hold),
    RobotsUnreadable,
    /// Our own network seems to be down.
    Outage,
    /// The process is stopping, or another has the site.
    Interrupted,
}

#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub requests: u32,
    /// Pages that were read, or found unchanged.
    pub pages: u32,
    pub facts: u32,
    pub refusals: u32,
    pub errors: u32,
    /// A bit for each `Bar` that kept a URL back.
    pub(crate) bars: u16,
    /// The latest thing that went wrong.
    pub problem: Option<Box<str>>,
    pub is_unpermitted: bool,
    pub rest: Rest,
    pub cause: Option<Cause>,
    /// When the reason for the rest runs out.
    pub until: Time,
    /// Work came while the host was leaving.
    pub has_more: bool,
    /// It asked only for other sites' robots.txt and sitemaps, and for callers.
    pub favours_only: bool,
}

impl Tally {
    pub fn barred(bar: Bar) -> Self {
        let mut tally = Self::default();
        tally.bar(bar);
        tally
    }

    pub(super) fn count(&mut self, purpose: Purpose, outcome: Outcome) {
        let is_page = !matches!(purpose, Purpose::Robots | Purpose::Sitemap | Purpose::Terms);
        self.requests += 1;
        self.pages += u32::from(is_page && matches!(outcome, Outcome::Read | Outcome::Unchanged));
        self.refusals += u32::from(outcome.is_refusal());
        self.errors += u32::from(outcome.is_error());
    }

    pub(super) fn bar(&mut self, bar: Bar) {
        self.bars |= 1 << bar as u16;
    }

    pub fn bars(&self) -> impl Iterator<Item = Bar> {
        Bar::ALL
            .iter()
            .copied()
            .filter(|bar| self.bars & 1 << *bar as u16 != 0)
    }

    /// Adds what an earlier host of the same site did.
    pub fn after(self, earlier: Self) -> Self {
        Self {
            requests: self.requests + earlier.requests,
            pages: self.pages + earlier.pages,
            facts: self.facts + earlier.facts,
            refusals: self.refusals + earlier.refusals,
            errors: self.errors + earlier.errors,
            bars: self.bars | earlier.bars,
            problem: self.problem.or(earlier.problem),
            ..self
        }
    }
}
