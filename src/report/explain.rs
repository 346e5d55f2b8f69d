//! Why a URL was or was not read. The rules are asked just as they are before a request.

use super::row::{decode, robots_version};
use super::standing::{Held, bare_conduct};
use crate::conduct::normal_form::{self, normalise};
use crate::conduct::origin::Origin;
use crate::conduct::outcome::Outcome;
use crate::conduct::page::{Bar, Page, Purpose};
use crate::conduct::robots::Rule;
use crate::conduct::site::{Clearance, Conduct, Listing};
use crate::conduct::{Time, coded, day, pattern};
use crate::policy::{Policy, Revisit, SiteName};
use crate::store::{Result, Store};
use serde::Serialize;
use url::{Position, Url};

/// A group may name hundreds of crawlers.
const MOST_AGENT_LINES: usize = 12;

coded!(Verdict {
    Read = 0 "read",
    /// It was asked for, and gave no page.
    Tried = 1 "tried",
    Queued = 2 "queued",
    /// A rule keeps it from being asked for.
    Barred = 3 "barred",
    /// Nothing has led to it.
    Unknown = 4 "unknown",
});

#[derive(Debug, Serialize)]
pub struct Explanation {
    /// In normal form.
    pub url: Url,
    pub site: SiteName,
    pub verdict: Verdict,
    pub reason: String,
    pub bar: Option<Bar>,
    /// The policy's patterns behind that bar.
    pub patterns: Vec<String>,
    pub site_hold: Option<Held>,
    pub robots: Option<RobotsAnswer>,
    pub found_on: Option<String>,
    /// For an unknown URL, another spelling that is known.
    pub known_as: Option<String>,
    pub tried_at: Option<Time>,
    pub outcome: Option<Outcome>,
    pub note: Option<String>,
    pub checked_at: Option<Time>,
    pub facts: u32,
    /// The earliest time at which it may be asked for.
    pub next_due: Option<Time>,
    #[serde(skip)]
    pub(super) now: Time,
}

/// What the stored copy says, however old it is.
#[derive(Debug, Serialize)]
pub struct RobotsAnswer {
    pub url: String,
    pub version: Option<String>,
    pub read_at: Option<Time>,
    pub allows: Option<bool>,
    /// The group's `User-agent` lines, then the deciding rule. None if no rule matches.
    pub lines: Vec<Line>,
    /// How the latest try ended, if it gave no copy.
    pub failure: Option<Outcome>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Line {
    pub number: u32,
    pub text: String,
}

pub fn explain(store: &mut Store, policy: &Policy, now: Time, url: Url) -> Result<Explanation> {
    let url = normalise(url);
    let site = SiteName::of(&url);
    let conduct = conduct_of(store, policy, &site)?;
    let stored = store.known_page(site.id(), normal_form::key(url.as_str()))?;
    let is_seed = conduct
        .settings
        .seeds
        .iter()
        .any(|seed| normalise(seed.clone()) == url);
    let is_known = stored.is_some() || is_seed;
    let page = stored.unwrap_or_else(|| Page {
        depth: 1,
        ..Page::new(
            url.to_string(),
            if is_seed {
                Purpose::Seed
            } else {
                Purpose::Page
            },
            now,
        )
    });
    let origin = conduct.origin(normal_form::origin(&url));
    let robots = origin
        .map(|origin| ask_robots(store, origin, &url))
        .transpose()?;
    let (bar, barred_until) = if store.takedowns(&site)?.covers(url.as_str()) {
        Some((Bar::TakenDown, Time::NEVER))
    } else {
        bar_of(&conduct, &page, &url, now)
    }
    .unzip();
    let (verdict, reason) = match (bar, page.outcome) {
        (Some(bar), _) => (Verdict::Barred, bar.reason()),
        (_, Some(outcome)) => after(outcome, &page),
        _ if page.tried_at.is_some() => (
            Verdict::Tried,
            "the crawler was stopped before it had stored the reply",
        ),
        _ if is_known => (Verdict::Queued, "it is known, and waits for its turn"),
        _ if policy.schedule.revisit == Revisit::Never => (
            Verdict::Unknown,
            "nobody has asked for it, and this policy follows no links",
        ),
        _ => (
            Verdict::Unknown,
            "no seed, sitemap or followed link has led to it; `ctl add` makes it a seed",
        ),
    };
    let parent = page
        .parent
        .map(|key| store.page(site.id(), key))
        .transpose()?;
    let held_until = conduct.hold(now).map_or(now, |(_, until)| until);
    let due = barred_until
        .unwrap_or(page.due)
        .max(held_until)
        .unless_never();
    Ok(Explanation {
        verdict,
        reason: reason.into(),
        bar,
        patterns: patterns_behind(bar, &conduct, &url),
        site_hold: Held::of(&conduct, now),
        robots,
        found_on: parent.flatten().map(|parent| parent.url),
        known_as: if is_known {
            None
        } else {
            other_spelling(store, &site, &url)?
        },
        tried_at: page.tried_at,
        outcome: page.outcome,
        checked_at: page.copy.as_ref().map(|copy| copy.checked_at),
        facts: page.facts(),
        note: page.note,
        next_due: due
            .filter(|_| is_known)
            .map(|due| day::opens_at(&policy.schedule, due)),
        url,
        site,
        now,
    })
}

fn conduct_of(store: &mut Store, policy: &Policy, site: &SiteName) -> Result<Conduct> {
    if let Some(row) = store.site(site.id())? {
        return store.conduct(&row, policy);
    }
    let listing = if policy.sites.contains_key(site) {
        Listing::Policy
    } else {
        Listing::Unlisted
    };
    Ok(bare_conduct(
        site,
        listing,
        store.owners_wishes(site)?,
        policy,
    ))
}

fn bar_of(conduct: &Conduct, page: &Page, url: &Url, now: Time) -> Option<(Bar, Time)> {
    let stored = page.bar.map(|bar| (bar, page.due));
    match conduct.clearance(page, url, page.purpose, now) {
        Clearance::Barred(bar, until) => Some((bar, until)),
        // Every other bar is judged afresh, and lifted if its rule has changed.
        Clearance::Go(_) => stored.filter(|(bar, _)| *bar == Bar::TooDeep),
        // Until robots.txt is read again, the old copy is the best answer.
        Clearance::ReadRobots => stored.or_else(|| {
            let (_, robots) = conduct.origin(normal_form::origin(url))?.robots.as_ref()?;
            (!robots.allows(url)).then_some((Bar::Robots, Time::NEVER))
        }),
    }
}

fn after(outcome: Outcome, page: &Page) -> (Verdict, &'static str) {
    let is_page = matches!(
        page.purpose,
        Purpose::Page | Purpose::Seed | Purpose::Caller
    );
    let reason = match outcome {
        Outcome::Read | Outcome::Unchanged if is_page && page.copy.is_none() => {
            return (
                Verdict::Read,
                "nothing of it is kept: it is marked noindex, is not a page, or has expired",
            );
        }
        Outcome::Read => return (Verdict::Read, "the site gave it"),
        Outcome::Unchanged => return (Verdict::Read, "the site said that it had not changed"),
        Outcome::Redirect => "it redirects",
        Outcome::Gone => "the site says that there is no such page",
        Outcome::Refused => "the site refused it",
        Outcome::Challenge => "the site answered with a challenge, which counts as a refusal",
        Outcome::Busy => "the site answered 429, too many requests",
        Outcome::StillBusy => "the site answered 429 twice, which counts as a refusal",
        Outcome::Other => "the site answered with a status that gives no page",
        Outcome::Error => "the site failed, or its reply was late or broken",
        Outcome::Unreachable | Outcome::Outage => "no connection could be made",
        Outcome::Lost => "no reply came, while our own network was down",
        Outcome::Dropped => "the site closed the connection",
    };
    (Verdict::Tried, reason)
}

fn patterns_behind(bar: Option<Bar>, conduct: &Conduct, url: &Url) -> Vec<String> {
    let covers = |text: &&String| pattern::matches(&pattern::compile(text), &pattern::target(url));
    match bar {
        Some(Bar::NotIncluded) => conduct.settings.include.clone(),
        Some(Bar::Excluded) => conduct
            .settings
            .exclude
            .iter()
            .filter(covers)
            .cloned()
            .collect(),
        _ => Vec::new(),
    }
}

fn ask_robots(store: &mut Store, origin: &Origin, url: &Url) -> Result<RobotsAnswer> {
    let copy = origin.robots.as_ref();
    let decided = copy.and_then(|(version, robots)| Some((*version, robots.deciding_rule(url)?)));
    let lines = match decided {
        Some((version, rule)) => lines_behind(rule, &store.body(version)?.unwrap_or_default()),
        None => Vec::new(),
    };
    Ok(RobotsAnswer {
        url: origin.robots_url(),
        version: copy.map(|(version, _)| robots_version(*version)),
        read_at: copy.map(|_| origin.read_at),
        allows: copy.map(|(_, robots)| robots.allows(url)),
        lines,
        failure: origin.failure,
    })
}

fn lines_behind(rule: &Rule, body: &[u8]) -> Vec<Line> {
    let text = decode(body).replace("\r\n", "\n");
    let lines = (1..).zip(text.split(['\n', '\r']).map(str::trim));
    // Of the keys that may stand between a group's start and its rule, only `User-agent` starts so.
    let names_agent = |(number, text): &(u32, &str)| {
        (rule.group_line..rule.line).contains(number) && text.starts_with(['u', 'U'])
    };
    let agents = lines.clone().filter(names_agent).take(MOST_AGENT_LINES);
    agents
        .chain(lines.filter(|(number, _)| *number == rule.line))
        .map(|(number, text)| Line {
            number,
            text: text.into(),
        })
        .collect()
}

/// People leave out, or misremember, the scheme and `www.`.
fn other_spelling(store: &mut Store, site: &SiteName, url: &Url) -> Result<Option<String>> {
    for start in ["https://", "https://www.", "http://", "http://www."] {
        let other = format!("{start}{site}{}", &url[Position::AfterHost..]);
        if store.page(site.id(), normal_form::key(&other))?.is_some() {
            return Ok(Some(other));
        }
    }
    Ok(None)
}
