//! Which of a page's links and redirects go into a frontier.

use super::{Job, Seen};
use crate::conduct::normal_form::normalise;
use crate::conduct::page::{Bar, MAX_REDIRECTS, Page, Purpose, Rank};
use crate::conduct::scope;
use crate::extract::{Link, LinkKind};
use crate::policy::SiteName;
use crate::store::{Admission, Found};
use url::Url;

impl Job {
    /// Judges a URL in normal form by the settings of its own site.
    pub(super) fn admit(
        &self,
        url: Url,
        purpose: Purpose,
        admission: Admission,
        is_entrance: bool,
    ) -> Result<Found, Bar> {
        let elsewhere = (!self.site.has(&url)).then(|| SiteName::of(&url));
        let settings = elsewhere
            .as_ref()
            .map_or(&self.settings, |site| self.setup.policy.site(site));
        // Another site's trap is no news about this one.
        let leads_away = admission == Admission::Link && elsewhere.is_some();
        scope::check(settings, &url, purpose, is_entrance)
            .map_err(|bar| if leads_away { Bar::NotListed } else { bar })?;
        Ok(Found {
            elsewhere: elsewhere.map(|site| (site, admission)),
            ..Found::new(url.into(), purpose)
        })
    }

    /// Gives the links not seen before, and whether one led into a trap or too deep.
    pub(super) fn follow(
        &self,
        page: &Page,
        links: Vec<Link>,
        seen: &mut Seen,
    ) -> (Vec<Found>, Option<Bar>) {
        let policy = &self.setup.policy;
        let (mut found, mut met_bound) = (Vec::new(), None);
        for Link { url, kind, lastmod } in links {
            let purpose = match kind {
                LinkKind::Page => Purpose::Page,
                LinkKind::Sitemap => Purpose::Sitemap,
                LinkKind::Feed if policy.scope.feeds => Purpose::Feed,
                LinkKind::Calendar if policy.keep.facts.0.contains_key("event") => Purpose::Feed,
                LinkKind::Feed | LinkKind::Calendar => continue,
            };
            match self.admit(normalise(url), purpose, Admission::Link, false) {
                Err(Bar::Trap) => met_bound = Some(Bar::Trap),
                Err(_) => {}
                Ok(_) if page.depth >= policy.limits.max_depth => met_bound = Some(Bar::TooDeep),
                Ok(link)
                    if self.is_guest && link.elsewhere.is_none() && purpose != Purpose::Sitemap => {
                }
                Ok(link) if seen.check(link.key as u64) && lastmod.is_none() => {}
                Ok(link) => {
                    let parent = link.elsewhere.is_none().then_some(page.key);
                    let is_favour =
                        self.favours_only && [purpose, page.purpose] == [Purpose::Sitemap; 2];
                    found.push(Found {
                        rank: if is_favour { Rank::Next } else { link.rank },
                        depth: page.depth + 1,
                        is_promising: page.leads && parent.is_some(),
                        parent,
                        lastmod: lastmod.map(Into::into),
                        ..link
                    });
                }
            }
        }
        found.shrink_to_fit();
        (found, met_bound)
    }

    /// A redirect's target is a new request, through its own site's frontier. An error says why it is not made.
    pub(super) fn hop(&self, page: &Page, target: Url) -> Result<Found, String> {
        if target.as_str() == page.url {
            let sets_cookie = self
                .reply()
                .is_some_and(|reply| reply.headers.contains_key("set-cookie"));
            return Err(format!(
                "it redirects to itself{}",
                if sets_cookie {
                    ", so it needs cookies, which are never sent"
                } else {
                    ""
                }
            ));
        }
        if page.hops >= MAX_REDIRECTS {
            return Err(format!(
                "it is redirect number {} in a row",
                MAX_REDIRECTS + 1
            ));
        }
        let admission = match page.purpose {
            Purpose::Sitemap if page.depth == 0 => Admission::Guest,
            _ if page.is_entrance()
                && SiteName::of(&target).registrable_domain() == self.site.registrable_domain() =>
            {
                Admission::Bring
            }
            _ => Admission::Redirect,
        };
        let purpose = if matches!(
            page.purpose,
            Purpose::Sitemap | Purpose::Feed | Purpose::Terms
        ) {
            page.purpose
        } else {
            Purpose::Page
        };
        let found = self.admit(target, purpose, admission, page.is_entrance());
        let found =
            found.map_err(|bar| format!("its redirect is not followed: {}", bar.reason()))?;
        let parent = page.parent.filter(|_| found.elsewhere.is_none());
        Ok(Found {
            rank: Rank::Next,
            depth: page.depth,
            hops: page.hops + 1,
            parent,
            ..found
        })
    }
}
