//! Rounds through a licensed API's lists.
//!
//! Events move from page to page, and a token's URL never comes back, so every sighting belongs to the list's first
//! page. A round begins by doubting them all, and each page clears those that it shows. What is left is gone if the
//! round reaches the end, and stale if it breaks off. The later pages have rows only while their round lasts.

use super::facts::{Doubt, Sighting};
use super::schema::{pages, sightings};
use super::{Found, Result, Store};
use crate::conduct::Time;
use crate::conduct::normal_form::{PageKey, normalise};
use crate::conduct::outcome::Outcome;
use crate::conduct::page::{Page, Purpose, Rank};
use crate::conduct::paging::Sequel;
use crate::policy::{Policy, SiteId, SiteName};
use diesel::prelude::*;
use url::Url;

/// What one page of a round gave.
#[derive(Debug)]
pub struct Leaf {
    pub facts: Vec<Sighting>,
    pub sequel: Sequel,
    /// For a first page: when the last round began.
    pub checked_before: Option<Time>,
}

impl Store {
    /// Brings a site's lists in line with the policy. One that failed, or whose settings changed, is due at once.
    pub(super) fn plant_lists(
        &mut self,
        site: &SiteName,
        policy: &Policy,
        now: Time,
    ) -> Result<()> {
        let (id, lists) = (site.id(), lists(site, policy));
        if lists.is_empty() {
            return Ok(());
        }
        let of_api = pages::table.filter(
            pages::site
                .eq(id)
                .and(pages::purpose.eq(Purpose::Api as i16)),
        );
        let known: Vec<PageKey> = load!(
            self,
            of_api.filter(pages::parent.is_null()).select(pages::key)
        )?;
        for old in known
            .into_iter()
            .filter(|key| lists.iter().all(|list| list.key != *key))
        {
            self.remove_list(id, old, now)?;
        }
        self.add_links(site, lists.iter().collect(), policy, now)?;
        for list in lists {
            let Some(page) = self.page(id, list.key)? else {
                continue;
            };
            let is_current = page
                .copy
                .is_some_and(|copy| copy.recipe == policy.site(site).recipe);
            if !is_current
                || page.outcome != Some(Outcome::Read)
                || page.bar.is_some()
                || page.note.is_some()
            {
                let due = (
                    pages::purpose.eq(Purpose::Api as i16),
                    pages::parent.eq(None::<i64>),
                    pages::bar.eq(None::<i16>),
                    pages::rank.eq(Rank::Fruitful as i16),
                    pages::due.eq(now.0),
                );
                run!(
                    self,
                    diesel::update(pages::table.find((id, list.key))).set(due)
                )?;
            }
        }
        Ok(())
    }

    pub(super) fn write_leaf(
        &mut self,
        site: &SiteName,
        page: &Page,
        leaf: &Leaf,
        policy: &Policy,
        now: Time,
    ) -> Result<()> {
        let (id, list) = (site.id(), page.parent.unwrap_or(page.key));
        // The policy may have changed while the page was on its way.
        if lists(site, policy).iter().all(|known| known.key != list) {
            self.remove_list(id, page.key, now)?;
            return self.remove_list(id, list, now);
        }
        if page.parent.is_none() {
            self.end_round(id, list, false, now)?;
            self.doubt_list(id, list, leaf.checked_before.unwrap_or(now))?;
        }
        let has_news = self.confirm(id, list, &leaf.facts, now)?;
        let next = match &leaf.sequel {
            Sequel::Next(url) => url,
            Sequel::NextIfNews(url) if has_news || leaf.facts.is_empty() => url,
            Sequel::NextIfNews(_) | Sequel::End => return self.end_round(id, list, true, now),
            Sequel::Broken(problem) => return self.break_round(id, list, problem, now),
        };
        let next = Found {
            rank: Rank::Next,
            depth: page.depth + 1,
            parent: Some(list),
            ..Found::new(next.to_string(), Purpose::Api)
        };
        if !self.add_links(site, vec![&next], policy, now)? {
            self.break_round(
                id,
                list,
                "its paging leads back to a page that was read",
                now,
            )?;
        }
        Ok(())
    }

    /// The facts themselves do not change, until the round ends without them.
    fn doubt_list(&mut self, site: SiteId, list: PageKey, last_seen: Time) -> Result<()> {
        let sure = sightings::table
            .filter(sightings::site.eq(site).and(sightings::page.eq(list)))
            .filter(sightings::last_seen.is_null());
        let doubted = (
            sightings::doubt.eq(Doubt::Away as i16),
            sightings::last_seen.eq(last_seen.0),
        );
        run!(self, diesel::update(sure).set(doubted))?;
        Ok(())
    }

    /// Returns true if any of the facts is new to this round.
    fn confirm(
        &mut self,
        site: SiteId,
        list: PageKey,
        facts: &[Sighting],
        now: Time,
    ) -> Result<bool> {
        let mut has_news = false;
        for fact in facts {
            if self.is_taken_down(&fact.url)? {
                continue;
            }
            let earlier = diesel::delete(sightings::table.find((site, list, fact.id)));
            let doubt: Option<i16> = find!(self, earlier.returning(sightings::doubt))?;
            has_news |= doubt != Some(Doubt::None as i16);
            let row = (
                sightings::site.eq(site),
                sightings::page.eq(list),
                sightings::fact.eq(fact.id),
                sightings::url.eq(&fact.url),
                sightings::data.eq(&fact.data),
                sightings::crowd.eq(1),
                sightings::doubt.eq(Doubt::None as i16),
            );
            run!(self, diesel::insert_into(sightings::table).values(row))?;
            self.settle_fact(site, fact.id, now)?;
        }
        Ok(has_news)
    }

    fn break_round(&mut self, site: SiteId, list: PageKey, problem: &str, now: Time) -> Result<()> {
        let note = pages::note.eq(format!("its last round broke off: {problem}"));
        run!(
            self,
            diesel::update(pages::table.find((site, list))).set(note.clone())
        )?;
        self.end_round(site, list, false, now)
    }

    fn end_round(&mut self, site: SiteId, list: PageKey, is_whole: bool, now: Time) -> Result<()> {
        let unseen = sightings::table
            .filter(sightings::site.eq(site).and(sightings::page.eq(list)))
            .filter(sightings::last_seen.is_not_null());
        let facts: Vec<i64> = if is_whole {
            load!(self, diesel::delete(unseen).returning(sightings::fact))?
        } else {
            load!(self, unseen.select(sightings::fact))?
        };
        facts
            .into_iter()
            .try_for_each(|fact| self.settle_fact(site, fact, now))?;
        let later = pages::table.filter(pages::site.eq(site).and(pages::parent.eq(list)));
        let removed = run!(self, diesel::delete(later))?;
        self.count_pages(site, -(removed as i32))
    }

    fn remove_list(&mut self, site: SiteId, list: PageKey, now: Time) -> Result<()> {
        self.forget_page(site, list, None, now)?;
        self.end_round(site, list, true, now)?;
        let removed = run!(self, diesel::delete(pages::table.find((site, list))))?;
        self.count_pages(site, -(removed as i32))
    }
}

/// The first pages of an API's lists. A site that is crawled has none.
fn lists(site: &SiteName, policy: &Policy) -> Vec<Found> {
    let settings = policy.site(site);
    let list = |url: &Url| Found::new(normalise(url.clone()).into(), Purpose::Api);
    settings
        .seeds
        .iter()
        .filter(|_| settings.api.is_some())
        .map(list)
        .collect()
}
