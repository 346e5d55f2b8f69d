//! robots.txt was read first, was fresh, and allowed the URL.

use super::robots_txt::RobotsTxt;
use super::{Case, GRACE, Promise, Report, split_url};
use crate::conduct::Time;
use crate::conduct::outcome::Outcome;
use crate::conduct::page::Purpose;
use crate::policy::Span;
use crate::store::{Result, Store};
use foldhash::HashMap;
use std::rc::Rc;
use std::time::Duration;

/// The ledger's version for a robots.txt that does not exist.
const NO_FILE: i64 = 0;

/// The files parsed lately, by version and policy, so that sites with the same file share it.
#[derive(Default)]
pub struct Copies(HashMap<(i64, i64), Rc<RobotsTxt>>);

impl Copies {
    fn get(
        &mut self,
        store: &mut Store,
        version: i64,
        case: &Case,
    ) -> Result<Option<Rc<RobotsTxt>>> {
        let key = (version, case.row.policy);
        if !self.0.contains_key(&key) {
            let body = if version == NO_FILE {
                Some(Vec::new())
            } else {
                store.body(version)?
            };
            let Some(body) = body else { return Ok(None) };
            if self.0.len() >= 1000 {
                self.0.clear();
            }
            self.0
                .insert(key, Rc::new(RobotsTxt::parse(&body, &case.terms.agents)));
        }
        Ok(self.0.get(&key).cloned())
    }
}

#[derive(Default)]
struct Origin {
    base: String,
    /// When the file was last read.
    read_at: Option<Time>,
    /// Whether there was one, if the origin itself answered.
    exists: Option<bool>,
    /// When it last answered with a redirect, whose end the ledger does not tie to it.
    redirected_at: Option<Time>,
    /// The version that requests have named since, once it has been checked against the dated copies.
    copy: Option<(i64, Rc<RobotsTxt>)>,
}

pub struct Origins {
    origins: Vec<Origin>,
    /// The site's first row, if earlier ones have expired: any file may have been read just before it.
    cut_at: Option<Time>,
}

impl Origins {
    pub fn new(cut_at: Option<Time>) -> Self {
        Self {
            origins: Vec::new(),
            cut_at,
        }
    }

    fn origin(&mut self, base: &str) -> &mut Origin {
        let place = self
            .origins
            .iter()
            .position(|origin| origin.base == base)
            .unwrap_or_else(|| {
                self.origins.push(Origin {
                    base: base.into(),
                    read_at: self.cut_at,
                    ..Origin::default()
                });
                self.origins.len() - 1
            });
        &mut self.origins[place]
    }

    pub fn crawl_delay(&self) -> Duration {
        let copies = self
            .origins
            .iter()
            .filter_map(|origin| origin.copy.as_ref());
        copies
            .map(|(_, file)| file.crawl_delay)
            .max()
            .unwrap_or_default()
    }

    /// Under a new policy the bot may have other names, and so other groups.
    pub fn forget_delays(&mut self) {
        self.origins
            .iter_mut()
            .for_each(|origin| origin.copy = None);
    }

    pub fn judge(
        &mut self,
        case: &Case,
        store: &mut Store,
        copies: &mut Copies,
        report: &mut Report,
    ) -> Result<()> {
        let Some((base, target)) =
            split_url(&case.row.url).filter(|_| case.row.purpose != Purpose::Robots)
        else {
            return Ok(());
        };
        let origin = self.origin(base);
        if origin.copy.as_ref().map(|(version, _)| *version) != case.row.robots {
            origin.copy = match case.row.robots {
                Some(version) if origin.was_served(version, case, store)? => copies
                    .get(store, version, case)?
                    .map(|file| (version, file)),
                _ => None,
            };
        }
        let (age, most) = (
            origin.read_at.map(|at| case.row.started_at - at),
            case.terms.politeness.robots_max_age,
        );
        let is_fresh = age.is_some_and(|age| age <= most.0 + GRACE);
        report.check(
            Promise::RobotsRead,
            case,
            is_fresh && origin.copy.is_some(),
            || match age {
                None => "robots.txt had not been read".into(),
                Some(age) if !is_fresh => format!(
                    "robots.txt was {} old, over {most}",
                    Span::seconds(age.as_secs())
                ),
                Some(_) => "it names no copy of robots.txt that the site was then serving".into(),
            },
        );
        if report.covers(case) {
            report.oldest_robots = report.oldest_robots.max(age);
        }
        if let Some((_, file)) = &origin.copy {
            let line = file.forbidding_line(target);
            report.check(Promise::RobotsObeyed, case, line.is_none(), || {
                format!(
                    "line {} of robots.txt disallows it",
                    line.unwrap_or_default()
                )
            });
        }
        Ok(())
    }

    pub fn record(&mut self, case: &Case) {
        let Some((base, "/robots.txt")) =
            split_url(&case.row.url).filter(|_| case.row.purpose == Purpose::Robots)
        else {
            return;
        };
        let origin = self.origin(base);
        let exists = case.row.outcome == Some(Outcome::Read);
        match case.row.outcome {
            _ if exists
                || case.row.outcome == Some(Outcome::Gone)
                || case.row.status == Some(204) =>
            {
                (origin.read_at, origin.exists) = (Some(case.ended), Some(exists));
                (origin.redirected_at, origin.copy) = (None, None);
            }
            Some(Outcome::Redirect) => {
                (origin.redirected_at, origin.exists, origin.copy) =
                    (Some(case.row.started_at), None, None);
            }
            _ => {}
        }
    }
}

impl Origin {
    /// Whether the dated copies bear a version out. They also date the end of a redirect.
    fn was_served(&mut self, version: i64, case: &Case, store: &mut Store) -> Result<bool> {
        let started = case.row.started_at;
        let (last_seen, is_current) = if version == NO_FILE {
            (started, self.exists != Some(true))
        } else {
            let seen = store.copies_seen(case.row.site, &format!("{}/robots.txt", self.base))?;
            let Some(copy) = seen.iter().find(|copy| copy.version == version) else {
                return Ok(false);
            };
            let is_replaced = seen.iter().any(|other| {
                copy.last_seen < other.first_seen && other.first_seen + GRACE < started
            });
            (copy.last_seen, !is_replaced && self.exists != Some(false))
        };
        if self.redirected_at.take_if(|at| last_seen >= *at).is_some() {
            self.read_at = Some(last_seen.min(started));
        }
        Ok(is_current)
    }
}
