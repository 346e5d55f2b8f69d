//! Adding found URLs to their sites' frontiers.

use super::schema::{pages, site_links, sites};
use super::{Notice, Result, Store, Waker};
use crate::conduct::adaptive::Plan;
use crate::conduct::normal_form::PageKey;
use crate::conduct::page::{Page, Purpose, Rank};
use crate::conduct::site::Listing;
use crate::conduct::{DAY, Time, revisit};
use crate::policy::{Policy, Revisit, SiteId, SiteName, digest};
use diesel::prelude::*;
use std::time::Duration;

/// Longer than any other page has waited.
const HEAD_START: Duration = DAY.saturating_mul(3650);

/// What a URL on another site may bring about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Admission {
    /// It counts if that site is listed, or may be discovered.
    Link,
    /// The same, but a person is told if it is not followed.
    Redirect,
    /// Its site is listed for it: a seed's redirect within its domain.
    Bring,
    /// Its site is asked for this alone: robots.txt, or a sitemap that robots.txt names.
    Guest,
}

#[derive(Clone, Debug)]
pub struct Found {
    /// `None` for the site on which it was found.
    pub elsewhere: Option<(SiteName, Admission)>,
    pub key: PageKey,
    pub url: String,
    pub purpose: Purpose,
    pub rank: Rank,
    pub depth: u16,
    pub hops: u8,
    pub parent: Option<PageKey>,
    pub note: Option<String>,
    pub lastmod: Option<Time>,
    /// It is new on a list that has led to facts, so it goes before other pages never read.
    pub is_promising: bool,
}

impl Found {
    pub fn new(url: String, purpose: Purpose) -> Self {
        let key = crate::conduct::normal_form::key(&url);
        Self {
            elsewhere: None,
            key,
            url,
            purpose,
            rank: Rank::Unread,
            depth: 0,
            hops: 0,
            parent: None,
            note: None,
            lastmod: None,
            is_promising: false,
        }
    }
}

batch_row!(NewPage<'a> for pages key "site, key" updates [] {
    site: i64,
    key: i64,
    url: &'a str,
    purpose: i16,
    rank: i16,
    due: i64,
    depth: i16,
    hops: i16,
    parent: Option<i64>,
    note: Option<&'a str>,
});

batch_row!(SiteLink for site_links key "site, from_domain" updates [] {
    site: i64,
    from_domain: i64,
});

impl Store {
    /// Adds the URLs that a site does not know yet. Returns true if it may have more to do than before.
    pub(super) fn add_links(
        &mut self,
        site: &SiteName,
        mut links: Vec<&Found>,
        policy: &Policy,
        now: Time,
    ) -> Result<bool> {
        let (id, taken_down) = (site.id(), self.takedowns(site)?);
        links.retain(|link| !taken_down.covers(&link.url));
        let (mut promoted, plan) = (false, self.plan(id, policy)?);
        for link in &links {
            promoted |= self.revive(id, link, policy, &plan, now)?;
        }
        let known: Option<i32> = find!(self, sites::table.find(id).select(sites::known))?;
        let mut room = (policy.limits.max_frontier as usize)
            .saturating_sub(known.unwrap_or_default() as usize);
        // A microsecond apart, so that they are read in the order in which they were found.
        let mut links: Vec<_> = (now.0 - links.len() as i64..)
            .map(Time)
            .zip(links)
            .collect();
        if links.len() <= room {
            links.sort_by_key(|(_, link)| link.key);
        }
        let (mut added, mut rest) = (0, &links[..]);
        while !rest.is_empty() {
            // robots.txt, and what a person named, must be read however full the frontier is.
            let (some, later) = rest.split_at(room.clamp(1, rest.len()));
            let fitting = some.iter().filter(|(_, link)| {
                room > 0
                    || matches!(
                        link.purpose,
                        Purpose::Robots | Purpose::Seed | Purpose::Terms
                    )
            });
            let rows: Vec<_> = fitting
                .map(|(due, link)| NewPage::new(id, link, *due))
                .collect();
            let new = self.insert_all(&rows)?;
            (added, room, rest) = (added + new, room.saturating_sub(new), later);
        }
        if added > 0 {
            self.count_pages(id, added as i32)?;
        }
        if room == 0 {
            self.notices
                .push(Notice::FrontierFull { site: site.clone() });
        }
        Ok(added > 0 || promoted)
    }

    pub(super) fn count_pages(&mut self, site: SiteId, more: i32) -> Result<()> {
        update!(
            self,
            "UPDATE sites SET known = known + ",
            more,
            " WHERE id = ",
            site
        )?;
        Ok(())
    }

    /// Moves up a known page that a sitemap says has changed, or a guest's sitemap that is named again.
    fn revive(
        &mut self,
        site: SiteId,
        link: &Found,
        policy: &Policy,
        plan: &Plan,
        now: Time,
    ) -> Result<bool> {
        if link.purpose == Purpose::Page && link.depth == 0 {
            return self.make_entrance(site, link.key);
        }
        let is_guests = link.purpose == Purpose::Sitemap;
        if link.lastmod.is_none() && !is_guests {
            return Ok(false);
        }
        let Some(mut page) = self.page(site, link.key)? else {
            return Ok(false);
        };
        let is_dormant = is_guests
            && page.due == Time::NEVER
            && page.bar.is_none()
            && policy.schedule.revisit != Revisit::Never;
        if is_dormant {
            page.due = revisit::daily(&policy.schedule, page.tried_at.unwrap_or_default());
        }
        let is_promoted = link.lastmod.is_some_and(|lastmod| {
            revisit::promote(&mut page, lastmod, &policy.schedule, plan, now)
        });
        if is_dormant || is_promoted {
            self.reschedule(site, &page)?;
        }
        let is_favour = is_guests && link.rank == Rank::Next;
        Ok((is_favour && self.renew_favour(site, link.key, now)?) || is_dormant || is_promoted)
    }

    /// Unless the page's own worker has read it meanwhile.
    fn reschedule(&mut self, site: SiteId, page: &Page) -> Result<()> {
        let unchanged = pages::table
            .find((site, page.key))
            .filter(pages::tried_at.eq(page.tried_at.map(|time| time.0)));
        let place = (
            pages::rank.eq(page.rank as i16),
            pages::due.eq(page.due.0),
            pages::history.eq(page.history.to_bytes()),
        );
        run!(self, diesel::update(unchanged).set(place.clone()))?;
        Ok(())
    }

    /// Hands URLs found on `source` to another site.
    pub(super) fn pass_links(
        &mut self,
        source: &SiteName,
        target: &SiteName,
        admission: Admission,
        links: Vec<&Found>,
        policy: &Policy,
        now: Time,
    ) -> Result<()> {
        let listing = self.listing(target.id())?;
        let is_free = matches!(listing, None | Some(Listing::Guest | Listing::Unlisted));
        let granted = match admission {
            _ if listing.is_some_and(Listing::is_listed) => listing,
            _ if !is_free => None,
            Admission::Bring => Some(Listing::Seed),
            Admission::Guest => Some(Listing::Guest),
            // A site that was deleted from the policy does not come back by a link.
            _ if listing == Some(Listing::Unlisted) => None,
            _ => (policy.scope.discover && self.may_discover(target, policy, now)?)
                .then_some(Listing::Discovered),
        };
        let Some(granted) = granted else {
            if admission != Admission::Link {
                self.notices.push(Notice::Unfollowed {
                    site: source.clone(),
                    target: links[0].url.clone(),
                });
            }
            return Ok(());
        };
        let brought = admission >= Admission::Bring;
        if listing != Some(granted) {
            self.list(target, granted, brought.then(|| source.id()), now)?;
        }
        if policy.politeness.daily_base.is_some()
            && source.registrable_domain() != target.registrable_domain()
        {
            let link = SiteLink {
                site: target.id(),
                from_domain: digest(source.registrable_domain().as_bytes()),
            };
            if self.insert_all(&[link])? > 0 {
                run!(
                    self,
                    diesel::update(sites::table.find(target.id()))
                        .set(sites::linkers.eq(sites::linkers + 1))
                )?;
            }
        }
        if self.add_links(target, links, policy, now)? {
            let by = match admission {
                Admission::Guest if granted.is_listed() => Waker::Favour,
                _ if brought || listing != Some(granted) => Waker::Newcomer,
                _ => Waker::Ordinary,
            };
            self.wake(target, by, now)?;
        }
        Ok(())
    }
}

impl<'a> NewPage<'a> {
    fn new(site: SiteId, link: &'a Found, due: Time) -> Self {
        Self {
            site,
            key: link.key,
            url: &link.url,
            purpose: link.purpose as i16,
            rank: link.rank as i16,
            due: match link.purpose {
                Purpose::Seed => 0,
                _ if link.is_promising => (due - HEAD_START).0,
                _ => due.0,
            },
            depth: link.depth as i16,
            hops: link.hops.into(),
            parent: link.parent,
            note: link.note.as_deref(),
        }
    }
}
