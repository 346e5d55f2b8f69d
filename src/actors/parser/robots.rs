//! What a reply for robots.txt leaves behind.

use super::job::Opened;
use super::{Job, Verdict};
use crate::conduct::Time;
use crate::conduct::normal_form::{self, PageKey, normalise};
use crate::conduct::origin::{ABSENT, MAX_REDIRECTS, Origin};
use crate::conduct::outcome::Outcome;
use crate::conduct::pace::Ending;
use crate::conduct::page::{Page, Purpose, Rank};
use crate::conduct::robots::{Robots, Shelf};
use crate::extract;
use crate::policy::{OnRefusal, Revisit, SiteName, digest};
use crate::store::visits::{Kept, RobotsTry, Visit};
use crate::store::{Admission, Found};
use url::Url;

/// Whose robots.txt a request is for. A redirect is queued on its target's site with this as its note, so that
/// it waits its turn there, on whichever worker.
pub struct RobotsAsk {
    origin: Origin,
    /// When the first request of the chain left.
    asked_at: Option<Time>,
    wants_sitemaps: bool,
    hops: u8,
    hop: Option<PageKey>,
}

impl RobotsAsk {
    pub fn first(origin: Origin, wants_sitemaps: bool) -> Self {
        Self {
            origin,
            asked_at: None,
            wants_sitemaps,
            hops: 0,
            hop: None,
        }
    }

    pub fn of_hop(page: &Page) -> Self {
        let note = page
            .note
            .as_deref()
            .and_then(|note| serde_json::from_str::<(String, i64, bool)>(note).ok());
        let (base, asked_at, wants_sitemaps) = note.unwrap_or_default();
        Self {
            origin: Origin::new(&base),
            asked_at: Some(Time(asked_at)),
            wants_sitemaps,
            hops: page.hops,
            hop: Some(page.key),
        }
    }

    fn next_hop(&self, job: &Job, asked_at: Time) -> Option<Found> {
        let mut target = job
            .reply()?
            .location(&job.task.url)
            .filter(|_| self.hops < MAX_REDIRECTS)?;
        target.set_fragment(None);
        let found = job
            .admit(target, Purpose::Robots, Admission::Guest, false)
            .ok()?;
        let note =
            serde_json::json!([self.origin.base, asked_at.0, self.wants_sitemaps]).to_string();
        let key = normal_form::key(&format!("{} for {}", found.url, self.origin.base));
        Some(Found {
            key,
            rank: Rank::Next,
            hops: self.hops + 1,
            note: Some(note),
            ..found
        })
    }
}

pub(super) fn settle(job: &Job, ask: &RobotsAsk, shelf: &mut Shelf) -> (Option<Visit>, Verdict) {
    let was_busy = ask.origin.failure.is_some_and(Outcome::is_429);
    let Opened {
        body, mut verdict, ..
    } = job.open(was_busy, |document| {
        extract::read(document, job.wanted(), &mut |_| true)
    });
    let (mut origin, asked_at) = (ask.origin.clone(), ask.asked_at.unwrap_or(job.started));
    let home = Url::parse(&origin.base).unwrap_or_else(|_| job.task.url.clone());
    let mut visit = Visit::new(job.site.clone(), None, job.ended);
    let (outcome, mut kept_body) = (verdict.ending.outcome, Vec::new());
    if matches!(outcome, Outcome::Read | Outcome::Gone)
        || verdict.status == Some(204) && outcome == Outcome::Other
    {
        let exists = outcome == Outcome::Read;
        kept_body = if exists {
            body.into_owned()
        } else {
            Vec::new()
        };
        let version = if exists { digest(&kept_body) } else { ABSENT };
        let robots = shelf.parse(version, &kept_body, &job.setup.policy);
        visit.links = if ask.wants_sitemaps {
            sitemaps(job, &home, &robots)
        } else {
            Vec::new()
        };
        origin.read(version, robots, asked_at);
        verdict.problem = None;
    } else {
        visit.links.extend(
            (outcome == Outcome::Redirect)
                .then(|| ask.next_hop(job, asked_at))
                .flatten(),
        );
        let leads_nowhere = outcome == Outcome::Redirect && visit.links.is_empty();
        let ending = Ending {
            outcome: if leads_nowhere {
                Outcome::Other
            } else {
                outcome
            },
            ..verdict.ending
        };
        origin.fail(&ending, &job.setup.policy.schedule);
        let problem = if leads_nowhere {
            Some("its redirects lead nowhere".into())
        } else {
            verdict.problem
        };
        verdict.problem = problem.map(|problem| format!("robots.txt: {problem}"));
    }
    // A hop that our own trouble stopped stays queued.
    if ask.hop.is_some() && outcome.is_blameless() {
        return (None, verdict);
    }
    let owner = SiteName::of(&home);
    let is_unfinished = ask.hop.is_some() && origin.failure == Some(Outcome::Redirect);
    verdict.origin = (owner == job.site && !is_unfinished).then(|| origin.clone());
    verdict.changes_order = ask.hop.is_some() || !visit.links.is_empty();
    // A hop often leads to another origin's own file, which must not then be asked for again in its own name.
    let mut landing = Origin::new(normal_form::origin(&job.task.url));
    if outcome.is_refusal()
        && landing.base != origin.base
        && landing.robots_url() == job.task.url.as_str()
    {
        landing.fail(&verdict.ending, &job.setup.policy.schedule);
        verdict.also_refused = Some(Box::new(landing));
    }
    visit.kept = Kept::Robots(Box::new(RobotsTry {
        also_refused: verdict.also_refused.clone(),
        owner,
        origin,
        body: kept_body,
        hop: ask.hop,
        is_unfinished,
    }));
    (Some(visit), verdict)
}

/// Those that robots.txt names, or else the customary one, unless guessing wrong could close the site.
fn sitemaps(job: &Job, home: &Url, robots: &Robots) -> Vec<Found> {
    let policy = &job.setup.policy;
    if policy.schedule.revisit == Revisit::Never {
        return Vec::new();
    }
    let find = |text: &str| {
        let url = home
            .join(text)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))?;
        let is_favour = SiteName::of(&url) != SiteName::of(home);
        let rank = if is_favour { Rank::Next } else { Rank::Unread };
        let found = job.admit(normalise(url), Purpose::Sitemap, Admission::Guest, false);
        found.ok().map(|found| Found { rank, ..found })
    };
    let may_guess = robots.sitemaps.is_empty()
        && policy.site(&SiteName::of(home)).politeness.on_refusal != OnRefusal::Close;
    // Only a sitemap of depth 0 may redirect to a site that is not listed.
    let guess = may_guess
        .then(|| find("/sitemap.xml"))
        .flatten()
        .map(|guess| Found { depth: 1, ..guess });
    robots
        .sitemaps
        .iter()
        .filter_map(|text| find(text))
        .chain(guess)
        .collect()
}
