//! What a recorded policy promised to one site.

use crate::policy::{Politeness, Schedule, SiteName};
use crate::store::{Error, Result, Store};
use foldhash::HashMap;
use serde::Deserialize;
use std::rc::Rc;

#[derive(Default)]
pub struct Terms {
    pub policy: i64,
    /// Our names in robots.txt, the most specific first.
    pub agents: Vec<String>,
    pub politeness: Politeness,
    pub schedule: Schedule,
    pub include: Vec<String>,
    pub own: bool,
    pub is_not_read: bool,
}

#[derive(Deserialize)]
struct Recorded {
    identity: Names,
    politeness: Politeness,
    schedule: Schedule,
    sites: HashMap<String, Entry>,
}

#[derive(Deserialize)]
struct Names {
    name: String,
    also_obeys: Vec<String>,
}

#[derive(Deserialize)]
struct Entry {
    politeness: Politeness,
    include: Vec<String>,
    own: bool,
    not_read: Option<String>,
}

impl Recorded {
    fn terms(&self, policy: i64, entry: Option<&Entry>) -> Rc<Terms> {
        let Names { name, also_obeys } = &self.identity;
        Rc::new(Terms {
            policy,
            agents: [name].into_iter().chain(also_obeys).cloned().collect(),
            politeness: entry
                .map_or(&self.politeness, |entry| &entry.politeness)
                .clone(),
            schedule: self.schedule.clone(),
            include: entry.map(|entry| entry.include.clone()).unwrap_or_default(),
            own: entry.is_some_and(|entry| entry.own),
            is_not_read: entry.is_some_and(|entry| entry.not_read.is_some()),
        })
    }
}

/// The policies met lately, each with its terms for a site that has no entry.
#[derive(Default)]
pub struct Policies {
    read: HashMap<i64, (Recorded, Rc<Terms>)>,
    /// Stands in for a policy that is not on record.
    pub unknown: Terms,
}

impl Policies {
    pub fn terms(
        &mut self,
        store: &mut Store,
        version: i64,
        site: &SiteName,
    ) -> Result<Option<Rc<Terms>>> {
        if !self.read.contains_key(&version) {
            let Some(json) = store.policy_json(version)? else {
                return Ok(None);
            };
            let recorded: Recorded = serde_json::from_str(&json).map_err(|error| {
                Error::Declined(format!(
                    "the recorded policy {version} cannot be read: {error}"
                ))
            })?;
            if self.read.len() >= 4 {
                self.read.clear();
            }
            let general = recorded.terms(version, None);
            self.read.insert(version, (recorded, general));
        }
        let (recorded, general) = &self.read[&version];
        Ok(Some(match recorded.sites.get(site.as_str()) {
            None => general.clone(),
            entry => recorded.terms(version, entry),
        }))
    }
}
