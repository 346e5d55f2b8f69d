//! What a visit leaves behind. A page's links, facts and text land together or not at all.

use super::facts::{Doubt, Sighting};
use super::rounds::Leaf;
use super::schema::pages;
use super::texts::Text;
use super::{Filing, Found, Result, Store, Waker};
use crate::conduct::Time;
use crate::conduct::normal_form::PageKey;
use crate::conduct::origin::Origin;
use crate::conduct::page::{Bar, Page, Purpose};

use crate::conduct::traps::Traps;
use crate::policy::{Policy, SiteName};
use diesel::prelude::*;
use std::cell::RefCell;
use std::collections::BTreeMap;

#[derive(Debug)]
pub struct Visit {
    pub site: SiteName,
    pub at: Time,
    pub page: Option<Page>,
    pub links: Vec<Found>,
    pub kept: Kept,
    /// WARC records that are not yet written.
    pub records: RefCell<Vec<u8>>,
}

/// What becomes of the things kept from the page.
#[derive(Debug, Default)]
pub enum Kept {
    #[default]
    AsBefore,
    /// The page is no more. The history of its prices stays.
    Gone,
    /// The site asks that it not be kept.
    Erased,
    /// The page redirects for now, so its facts are stale. They were last seen at this time.
    Away(Time),
    Fresh(Box<Content>),
    Terms(String),
    Api(Box<Leaf>),
    Robots(Box<RobotsTry>),
    /// Not from a page: the site's count of fruitless shapes has changed.
    Traps(Traps),
}

#[derive(Debug, Default)]
pub struct Content {
    pub facts: Vec<Sighting>,
    pub text: Option<Text>,
    /// When the page was last found live, if it ever was.
    pub checked_before: Option<Time>,
    pub had_facts: bool,
    /// The page's canonical URL, if that is another.
    pub original: Option<String>,
}

#[derive(Debug)]
pub struct RobotsTry {
    /// After a redirect this need not be the site that answered.
    pub owner: SiteName,
    pub origin: Origin,
    pub body: Vec<u8>,
    /// The queued hop that this request was.
    pub hop: Option<PageKey>,
    /// Whether the chain goes on, so that the origin stays as it is.
    pub is_unfinished: bool,
    /// The answering origin, if the hop was to its own robots.txt and was refused.
    pub also_refused: Option<Box<Origin>>,
}

impl Visit {
    /// Roughly the memory that it holds.
    pub fn bytes(&self) -> usize {
        let kept = match &self.kept {
            Kept::Fresh(content) => {
                content
                    .facts
                    .iter()
                    .map(|fact| fact.url.len() + fact.data.len())
                    .sum::<usize>()
                    + content.text.as_ref().map_or(0, |text| text.packed.len())
            }
            Kept::Api(leaf) => leaf
                .facts
                .iter()
                .map(|fact| fact.url.len() + fact.data.len())
                .sum(),
            Kept::Terms(text) => text.len(),
            Kept::Robots(tried) => tried.body.len(),
            _ => 0,
        };
        size_of::<Self>()
            + kept
            + self.records.borrow().len()
            + self
                .links
                .iter()
                .map(|link| size_of::<Found>() + link.url.len())
                .sum::<usize>()
    }

    pub fn new(site: SiteName, page: Option<Page>, at: Time) -> Self {
        Self {
            site,
            at,
            page,
            links: Vec::new(),
            kept: Kept::AsBefore,
            records: RefCell::default(),
        }
    }
}

impl Store {
    /// Each slice holds one site's visits, oldest first.
    pub fn write_visits(
        &mut self,
        by_site: &[&[Visit]],
        filing: Filing,
        policy: &Policy,
    ) -> Result<()> {
        let firsts = by_site.iter().filter_map(|visits| visits.first());
        let removed =
            self.removed_among(&firsts.map(|visit| visit.site.id()).collect::<Vec<_>>())?;
        let (mut pages, mut accepted) = (Vec::new(), Vec::new());
        for visits in by_site {
            let Some(Visit { site, .. }) = visits.first() else {
                continue;
            };
            let (id, taken_down) = (site.id(), self.takedowns(site)?);
            // A site's data may have been erased while its last page was on the way. A refusal outlives that.
            let is_removed = removed.contains(&id);
            let is_wanted = |visit: &&Visit| match &visit.page {
                Some(page) if taken_down.covers(&page.url) => false,
                Some(page) if page.bar == Some(Bar::Refused) => true,
                _ => !is_removed,
            };
            let start = accepted.len();
            accepted.extend(visits.iter().filter(is_wanted));
            self.note_fresh_again(id, &accepted[start..])?;
            for page in accepted[start..]
                .iter()
                .filter_map(|visit| visit.page.as_ref())
            {
                if page.purpose == Purpose::Caller && self.page(id, page.key)?.is_none() {
                    self.count_pages(id, 1)?;
                }
                pages.push((id, taken_down.sift(page)));
            }
        }
        self.archive(&accepted, policy)?;
        self.write_pages(pages.iter().map(|(id, page)| (*id, &**page)).collect())?;
        for visits in accepted.chunk_by(|a, b| a.site == b.site) {
            visits
                .iter()
                .try_for_each(|visit| self.keep(visit, policy))?;
            self.write_links(visits, filing, policy)?;
        }
        Ok(())
    }

    fn keep(
        &mut self,
        Visit {
            site,
            at,
            page,
            kept,
            ..
        }: &Visit,
        policy: &Policy,
    ) -> Result<()> {
        match (kept, page) {
            (Kept::Gone, Some(page)) => self
                .forget_page(site.id(), page.key, Some(&page.url), *at)
                .map(drop),
            (Kept::Erased, Some(page)) => {
                self.erase_page(site.id(), page.key, Some(&page.url), *at)
            }
            (Kept::Away(last_seen), Some(page)) => {
                self.doubt_facts(site.id(), page.key, Doubt::Away, *last_seen, *at)
            }
            (Kept::Fresh(content), Some(page)) if self.is_copy_of_a_takedown(content)? => {
                self.erase_page(site.id(), page.key, None, *at)
            }
            (Kept::Fresh(content), Some(page)) => {
                self.write_facts(site, page, content, *at)?;
                self.write_text(site.id(), page, content, policy, *at)
            }
            (Kept::Api(leaf), Some(page)) => self.write_leaf(site, page, leaf, policy, *at),
            (Kept::Terms(text), Some(page)) => self.write_terms(site, &page.url, text, *at),
            (Kept::Robots(tried), _) => self.write_robots(site, tried, *at),
            (Kept::Traps(traps), _) => self.write_traps(site.id(), traps, policy.site(site).recipe),
            _ => Ok(()),
        }
    }

    fn is_copy_of_a_takedown(&mut self, content: &Content) -> Result<bool> {
        let original = content.original.as_ref();
        original.map_or(Ok(false), |original| self.is_taken_down(original))
    }

    fn write_robots(&mut self, site: &SiteName, tried: &RobotsTry, now: Time) -> Result<()> {
        if let Some(hop) = tried.hop {
            let removed = run!(self, diesel::delete(pages::table.find((site.id(), hop))))?;
            self.count_pages(site.id(), -(removed as i32))?;
        }
        if let Some(origin) = &tried.also_refused {
            self.write_origin(site, origin, &[], now)?;
        }
        if tried.is_unfinished {
            return Ok(());
        }
        self.write_origin(&tried.owner, &tried.origin, &tried.body, now)?;
        if tried.owner != *site {
            self.stir(&tried.owner, now)?;
            self.wake(&tried.owner, Waker::Ordinary, now)?;
        }
        Ok(())
    }

    fn write_links(&mut self, visits: &[&Visit], filing: Filing, policy: &Policy) -> Result<()> {
        let Some(Visit { site, at, .. }) = visits.last() else {
            return Ok(());
        };
        let mut by_target: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for link in visits.iter().flat_map(|visit| &visit.links) {
            by_target
                .entry(link.elsewhere.as_ref())
                .or_default()
                .push(link);
        }
        by_target
            .into_iter()
            .try_for_each(|(target, links)| match target {
                None => {
                    let links = match filing {
                        Filing::AtOnce => links,
                        Filing::MayWait => self.defer_links(site, links, policy, *at)?,
                    };
                    self.add_links(site, links, policy, *at).map(drop)
                }
                Some((target, admission)) => {
                    self.pass_links(site, target, *admission, links, policy, *at)
                }
            })
    }
}
