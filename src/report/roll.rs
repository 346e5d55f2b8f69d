//! Choosing among the sites, and counting them by standing, in one light pass.

use super::standing::{SiteStanding, bare_conduct};
use crate::conduct::Time;
use crate::conduct::site::Listing;
use crate::policy::{Policy, SiteName};
use crate::store::{Error, Result, Store};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default)]
pub struct SiteFilter {
    pub standing: Option<SiteStanding>,
    /// A part of the name, in lower case.
    pub containing: Option<String>,
}

#[derive(Debug)]
pub struct Roll {
    /// Of the sites whose names match, whatever their standing.
    pub counts: BTreeMap<SiteStanding, usize>,
    /// Those that match, in no order.
    pub sites: Vec<Entry>,
}

/// Sorted, the sites that need attention come first.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    standing: SiteStanding,
    keeps_its_yield: bool,
    pub name: SiteName,
}

pub fn roll(store: &mut Store, policy: &Policy, now: Time, filter: &SiteFilter) -> Result<Roll> {
    let wishes = store.all_owners_wishes()?;
    let mut roll = Roll {
        counts: SiteStanding::ALL
            .iter()
            .map(|standing| (*standing, 0))
            .collect(),
        sites: Vec::new(),
    };
    let part = filter.containing.as_deref().unwrap_or_default();
    store.each_site(|line| {
        if !line.name.contains(part) {
            return Ok(());
        }
        let name = SiteName::stored(&line.name);
        let listing = Listing::from_code(line.listing).unwrap_or(Listing::Unlisted);
        let mut conduct = bare_conduct(&name, listing, wishes.about(&name), policy);
        conduct.orders.paused |= line.paused;
        conduct.standing.until = line.suspended_until;
        let standing = SiteStanding::of(&conduct, now);
        *roll.counts.entry(standing).or_default() += 1;
        if filter.standing.is_none_or(|wanted| wanted == standing) {
            roll.sites.push(Entry {
                standing,
                keeps_its_yield: !line.has_yield_dropped,
                name,
            });
        }
        Ok(())
    })?;
    Ok(roll)
}

/// A misspelt name must not pass for a site that has nothing to show.
pub fn require_known(store: &mut Store, policy: &Policy, site: &SiteName) -> Result<()> {
    if policy.sites.contains_key(site) || store.listing(site.id())?.is_some() {
        return Ok(());
    }
    Err(Error::Declined(format!(
        "{site} is not a known site; `export sites` lists them"
    )))
}
