//! Carrying out a takedown: erasing a URL from every table, and the page to which it redirects.

use super::schema::{bodies, changes, evidence, inbox, pages, prices, requests, sightings};
use super::takedowns::Takedowns;
use super::{Result, Store};
use crate::conduct::Time;
use crate::conduct::normal_form::{self, PageKey};
use crate::conduct::outcome::Outcome;
use crate::conduct::page::Purpose;
use crate::conduct::scope;
use crate::policy::{SiteId, SiteName};
use diesel::prelude::*;
use std::collections::BTreeSet;
use url::{Position, Url};

/// Where a takedown's redirects led.
#[derive(Default)]
pub(super) struct Reach {
    /// These were taken down too.
    pub taken: Vec<Url>,
    /// These are for a person to judge.
    pub spared: Vec<Url>,
}

/// Finds the rows that one takedown covers: SQL narrows them down, and the hashes decide.
struct Sieve {
    like: String,
    takedown: Takedowns,
}

impl Sieve {
    fn new(url: &Url, takedown: Takedowns) -> Self {
        let rest = match url.query() {
            Some(query) => format!("?%{}%", query.replace('\\', "_")),
            None if scope::is_chosen_by_query(url) => String::new(),
            None => "%".into(),
        };
        let like = format!("%{}%{}{rest}", SiteName::of(url), url.path());
        Self { like, takedown }
    }

    fn keep<Key>(&self, rows: Vec<(Key, String)>) -> impl Iterator<Item = Key> {
        let covered = |(key, url): (Key, String)| self.takedown.covers(&url).then_some(key);
        rows.into_iter().filter_map(covered)
    }
}

impl Store {
    /// Whoever names a URL means the page that a browser shows for it, so its known redirects are followed.
    pub(super) fn take_down(&mut self, url: &Url, now: Time) -> Result<Reach> {
        let (mut reach, mut waiting) = (Reach::default(), vec![url.clone()]);
        while let Some(next) = waiting.pop() {
            let targets = self.redirects_of(&next)?;
            self.erase_url(&next, now)?;
            for target in targets {
                if self.is_taken_down(target.as_str())? || waiting.contains(&target) {
                    continue;
                } else if self.may_stand_in_for_many(&target, url)? {
                    reach.spared.push(target);
                } else {
                    reach.taken.push(target.clone());
                    waiting.push(target);
                }
            }
        }
        Ok(reach)
    }

    fn redirects_of(&mut self, url: &Url) -> Result<BTreeSet<Url>> {
        let mut targets = BTreeSet::new();
        for spelling in spellings(url) {
            let page = self.page(SiteName::of(url).id(), normal_form::key(&spelling))?;
            let redirect = page.filter(|page| page.outcome == Some(Outcome::Redirect));
            targets.extend(redirect.and_then(|page| page.note?.parse::<Url>().ok()));
        }
        Ok(targets)
    }

    /// A page that has gone often redirects to the home page or a list. Another domain's page is another's.
    fn may_stand_in_for_many(&mut self, target: &Url, url: &Url) -> Result<bool> {
        let (site, path) = (SiteName::of(target), target.path());
        let is_home = &target[Position::BeforePath..] == "/";
        let below = format!("{}/", path.trim_end_matches('/'));
        let is_above = target.query().is_none() && url.path().starts_with(&below);
        let page = self.page(site.id(), normal_form::key(target.as_str()))?;
        Ok(is_home
            || path == "/robots.txt"
            || (is_above && url.path() != below)
            || site.registrable_domain() != SiteName::of(url).registrable_domain()
            || page.is_some_and(|page| page.purpose == Purpose::Seed))
    }

    fn erase_url(&mut self, url: &Url, now: Time) -> Result<()> {
        let (name, sieve) = (SiteName::of(url), Sieve::new(url, self.forbid(url)?));
        let site = name.id();
        self.sift_deferred(&name)?;
        self.hide_requests(site, url, &sieve)?;
        // First, so that a fact which another page still shows starts a new history there.
        let priced = prices::table.filter(prices::url.like(&sieve.like));
        for id in sieve.keep::<i64>(load!(self, priced.select((prices::id, prices::url)))?) {
            run!(self, diesel::delete(prices::table.find(id)))?;
        }
        let mut gone = self.erase_sightings(&sieve, now)?;
        let known = pages::table.filter(pages::site.eq(site).and(pages::url.like(&sieve.like)));
        let known = load!(self, known.select((pages::key, pages::url)))?;
        // A page may name a spelling that was never read as its original.
        let spelt = spellings(url).into_iter().map(|url| normal_form::key(&url));
        for page in sieve.keep(known).chain(spelt).collect::<BTreeSet<_>>() {
            gone.extend(self.remove_page(site, page, now)?);
        }
        self.erase_terms(site, &sieve)?;
        self.erase_changes(&sieve, &gone)?;
        self.erase_mentions(site, &sieve)
    }

    fn hide_requests(&mut self, site: SiteId, url: &Url, sieve: &Sieve) -> Result<()> {
        self.walk_requests(site, |store, request| {
            if request.url.contains(url.path())
                && sieve.takedown.covers(&request.url)
                && let Ok(asked) = request.url.parse()
            {
                let hidden = requests::url.eq(sieve.takedown.key.hide(&asked));
                run!(
                    store,
                    diesel::update(requests::table.find(request.id)).set(hidden)
                )?;
            }
            Ok(())
        })
    }

    /// Whatever any site's page or API shows under the URL. Gives the facts that went.
    fn erase_sightings(&mut self, sieve: &Sieve, now: Time) -> Result<Vec<i64>> {
        use sightings::{fact, page, site, table, url};
        let shown = table.filter(url.like(&sieve.like));
        let shown = load!(self, shown.select(((site, page, fact), url)))?;
        let shown: Vec<(SiteId, PageKey, i64)> = sieve.keep(shown).collect();
        for sighting in &shown {
            run!(self, diesel::delete(table.find(*sighting)))?;
        }
        let mut gone = Vec::new();
        for (id, _, thing) in shown {
            self.settle_fact(id, thing, now)?;
            gone.extend(self.erase_prices_of_gone(id, vec![thing])?);
        }
        Ok(gone)
    }

    /// Gives the facts that went.
    fn remove_page(&mut self, site: SiteId, page: PageKey, now: Time) -> Result<Vec<i64>> {
        self.erase_copies(site, page, now)?;
        let own = self.forget_page(site, page, None, now)?;
        let removed = run!(self, diesel::delete(pages::table.find((site, page))))?;
        self.count_pages(site, -(removed as i32))?;
        self.erase_prices_of_gone(site, own)
    }

    fn erase_terms(&mut self, site: SiteId, sieve: &Sieve) -> Result<()> {
        use evidence::{table, url, version};
        let copies = table.filter(evidence::site.eq(site));
        let copies = load!(self, copies.select(((url, version), url)))?;
        for (address, body) in sieve.keep::<(String, i64)>(copies) {
            run!(self, diesel::delete(table.find((site, &address, body))))?;
            // Another site may have the very same terms.
            if count!(self, table.filter(version.eq(body)))? == 0 {
                run!(self, diesel::delete(bodies::table.find(body)))?;
            }
        }
        Ok(())
    }

    /// A variant may have a URL of its own, so the facts that went lose theirs too.
    fn erase_changes(&mut self, sieve: &Sieve, gone: &[i64]) -> Result<()> {
        use changes::{id, key, table, url};
        let is_gone: BTreeSet<_> = gone.iter().collect();
        for change in &mut self.changes {
            let is_covered =
                |text: &mut String| is_gone.contains(&change.key) || sieve.takedown.covers(text);
            change.url.take_if(is_covered);
        }
        let nothing = url.eq(None::<&str>);
        for some in gone.chunks(10_000) {
            let about = table.filter(key.eq_any(some));
            run!(self, diesel::update(about).set(nothing))?;
        }
        let naming = table.filter(url.like(&sieve.like));
        for change in sieve.keep::<i64>(load!(self, naming.select((id, url.assume_not_null())))?) {
            run!(self, diesel::update(table.find(change)).set(nothing))?;
        }
        Ok(())
    }

    /// In owners' letters, and in the notes of pages that redirect to it.
    fn erase_mentions(&mut self, site: SiteId, sieve: &Sieve) -> Result<()> {
        let nothing = None::<&str>;
        let letters = inbox::table
            .filter(inbox::url.like(&sieve.like))
            .select((inbox::id, inbox::url.assume_not_null()));
        for id in sieve.keep::<i64>(load!(self, letters)?) {
            let blank = (inbox::url.eq(nothing), inbox::message.eq(nothing));
            run!(self, diesel::update(inbox::table.find(id)).set(blank))?;
        }
        let redirects = pages::table
            .filter(pages::site.eq(site).and(pages::note.like(&sieve.like)))
            .select((pages::key, pages::note.assume_not_null()));
        for key in sieve.keep::<PageKey>(load!(self, redirects)?) {
            let page = pages::table.find((site, key));
            run!(self, diesel::update(page).set(pages::note.eq(nothing)))?;
        }
        Ok(())
    }
}

fn spellings(url: &Url) -> BTreeSet<String> {
    let (site, rest) = (SiteName::of(url), &url[Position::AfterHost..]);
    let starts = ["http://", "https://", "http://www.", "https://www."];
    let spelt = starts.iter().map(|start| format!("{start}{site}{rest}"));
    spelt.chain([url.to_string()]).collect()
}
