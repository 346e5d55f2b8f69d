//! The checks that come before a site's host is troubled, and again before a caller is handed anything.

use super::answers::{Listing, Read};
use super::requests::{self, Fetch, Part};
use crate::actors::Service;
use crate::actors::call::{Answer, Call, Decline, Fetched, FetchedPage, Wish};
use crate::actors::clock;
use crate::conduct::page::{Bar, MAX_REDIRECTS, Purpose};
use crate::conduct::site::{Hold, Listing as SiteListing};
use crate::conduct::{Time, scope};
use crate::policy::{Policy, Site, SiteName};
use crate::store::takedowns::Takedowns;
use crate::store::welcome::Welcome;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::{Semaphore, oneshot};
use url::Url;

/// However many callers come at once, they take this many connections to the database.
const READERS: usize = 2;
const TIDY_EVERY: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub struct Reception {
    pub(super) service: Service,
    readers: Arc<Semaphore>,
}

/// What a URL is wanted as, and so on which sites it may lie.
#[derive(Clone, Copy)]
pub(super) enum Errand<'a> {
    Listing,
    Results,
    /// Of a listing on this site.
    Photo(&'a SiteName),
}

impl Reception {
    pub fn new(service: Service) -> Self {
        Self {
            service,
            readers: Arc::new(Semaphore::new(READERS)),
        }
    }

    pub async fn fetch(&self, request: &Fetch) -> Result<Listing, Decline> {
        let deadline = requests::deadline(request.deadline, clock::now())?;
        let url = self.pasted(&request.url)?;
        self.listing(url, &request.with, deadline).await
    }

    pub(super) async fn listing(
        &self,
        url: Url,
        with: &[Part],
        deadline: Time,
    ) -> Result<Listing, Decline> {
        let read = self.read(url, Errand::Listing, deadline).await?;
        Ok(read.listing(with, &self.service.policy()))
    }

    /// A listing's URL as a user gave it.
    pub(super) fn pasted(&self, text: &str) -> Result<Url, Decline> {
        let url = requests::web_url(text)?;
        let site = SiteName::of(&url);
        match self.service.policy().sites.get(&site) {
            Some(settings) if !is_usual_door(&url, &site, settings) => Err(Decline::lasting(
                Bar::NotListed.word(),
                format!("{site} is not listed under that port or spelling"),
            )),
            _ => Ok(url),
        }
    }

    /// Follows redirects, each as a call of its own.
    pub(super) async fn read(
        &self,
        mut url: Url,
        errand: Errand<'_>,
        deadline: Time,
    ) -> Result<Read, Decline> {
        let (_attending, mut passed) = (self.service.attend_caller(), Vec::new());
        while passed.len() <= usize::from(MAX_REDIRECTS) && !passed.contains(&url) {
            let mut takedowns = self.vet(&url, errand).await?;
            let wish = Wish {
                url: url.clone(),
                purpose: errand.purpose(),
            };
            let recalled = self.service.memory().recall(&wish, clock::now());
            let fetched = match recalled {
                Some(answer) => answer?,
                None => {
                    let fetched = self.call(wish, deadline).await?;
                    // A person may have decided something during the wait.
                    takedowns = self.vet(&url, errand).await?;
                    fetched
                }
            };
            match fetched {
                Fetched::Redirect(target) => passed.push(std::mem::replace(&mut url, target)),
                Fetched::Page(page) => {
                    for site in other_sites(&page, &url) {
                        takedowns.extend(self.welcome(&site).await?.takedowns);
                    }
                    let read = Read {
                        url,
                        page,
                        takedowns,
                    };
                    return match errand {
                        Errand::Listing if read.is_taken_down() => {
                            Err(Decline::barred(Bar::TakenDown, Time::NEVER))
                        }
                        _ => Ok(read),
                    };
                }
            }
        }
        Err(Decline::lasting(
            "too-many-redirects",
            format!("it redirects in a circle, or over {MAX_REDIRECTS} times"),
        ))
    }

    /// Dropping this tells the host that the caller has left.
    async fn call(&self, wish: Wish, deadline: Time) -> Answer {
        let call = async {
            let mut pause = Duration::from_millis(1);
            loop {
                let (answer, receiver) = oneshot::channel();
                self.service.call(Call {
                    wish: wish.clone(),
                    deadline,
                    answer,
                });
                if let Ok(answer) = receiver.await {
                    return answer;
                }
                // The site's host was leaving.
                tokio::time::sleep(pause).await;
                pause = LONGEST_PAUSE.min(pause * 2);
            }
        };
        let late = || Decline::new("deadline", "no answer came in time", clock::now());
        if clock::now() >= deadline {
            return Err(late());
        }
        let answer = tokio::time::timeout(deadline - clock::now(), call).await;
        answer.unwrap_or_else(|_| Err(late()))
    }

    /// Gives the site's takedowns, by which the page's facts and links are then sifted.
    async fn vet(&self, url: &Url, errand: Errand<'_>) -> Result<Takedowns, Decline> {
        let (site, policy) = (SiteName::of(url), self.service.policy());
        if let Errand::Photo(owner) = errand
            && site != *owner
            && !policy.site(owner).image_hosts.contains(&site)
        {
            return Err(Decline::lasting(
                Bar::NotListed.word(),
                format!("{site} is not among the image_hosts of {owner}"),
            ));
        }
        let (mut welcome, purpose) = (self.welcome(&site).await?, errand.purpose());
        if purpose == Purpose::Image
            && matches!(welcome.listing, None | Some(SiteListing::Unlisted))
        {
            let guest = site.clone();
            let admit = self
                .service
                .command(move |store, _, now| store.write(|store| store.admit_guest(&guest, now)));
            admit.await?;
            welcome = self.welcome(&site).await?;
        }
        check_welcome(&welcome, url, purpose, &policy)?;
        scope::check(policy.site(&site), url, purpose, false)
            .map_err(|bar| Decline::barred(bar, Time::NEVER))?;
        Ok(welcome.takedowns)
    }

    async fn welcome(&self, site: &SiteName) -> Result<Welcome, Decline> {
        let (_reader, site) = (self.readers.acquire().await, site.clone());
        let welcome = self.service.report(move |store, _, _| store.welcome(&site));
        Ok(welcome.await?)
    }

    /// For ever: clears the memory of what has expired, and of what a person has since forbidden.
    pub async fn tidy(self) {
        loop {
            tokio::time::sleep(TIDY_EVERY).await;
            let policy = self.service.policy();
            let sites: HashSet<_> = {
                let mut memory = self.service.memory();
                memory.shrink(policy.callers.memory.0, clock::now() + TIDY_EVERY * 2);
                let wishes = memory.wishes();
                wishes.map(|wish| SiteName::of(&wish.url)).collect()
            };
            let mut welcomes = HashMap::new();
            for site in sites {
                if let Ok(welcome) = self.welcome(&site).await {
                    welcomes.insert(site, welcome);
                }
            }
            self.service.memory().forget(|Wish { url, purpose }| {
                let welcome = welcomes.get(&SiteName::of(url));
                welcome
                    .is_some_and(|welcome| check_welcome(welcome, url, *purpose, &policy).is_err())
            });
        }
    }
}

impl Errand<'_> {
    fn purpose(self) -> Purpose {
        match self {
            Self::Listing => Purpose::Caller,
            Self::Results => Purpose::Search,
            Self::Photo(_) => Purpose::Image,
        }
    }
}

/// The sites under whose URLs the page shows facts, besides its own.
fn other_sites(page: &FetchedPage, url: &Url) -> HashSet<SiteName> {
    let urls = page.facts.iter().flat_map(|fact| fact.url.parse());
    let mut sites: HashSet<_> = urls.map(|url| SiteName::of(&url)).collect();
    sites.remove(&SiteName::of(url));
    sites
}

fn check_welcome(
    welcome: &Welcome,
    url: &Url,
    purpose: Purpose,
    policy: &Policy,
) -> Result<(), Decline> {
    let is_listed = welcome.listing.is_some_and(|listing| {
        listing.is_listed() || (listing == SiteListing::Guest && purpose == Purpose::Image)
    });
    let hold = if welcome.opted_out {
        Hold::OptedOut
    } else if !is_listed || policy.site(&SiteName::of(url)).not_read.is_some() {
        Hold::NotListed
    } else if welcome.takedowns.covers(url.as_str()) {
        return Err(Decline::barred(Bar::TakenDown, Time::NEVER));
    } else if welcome.stopped {
        Hold::Paused
    } else {
        return Ok(());
    };
    Err(Decline::held(hold, Time::NEVER))
}

/// Another port or `www.www.` is the same site but another server, whose refusal would close the site for all.
fn is_usual_door(url: &Url, site: &SiteName, settings: &Site) -> bool {
    let host = url.host_str().unwrap_or_default();
    let is_plain = host.strip_prefix("www.").unwrap_or(host) == site.as_str();
    let is_a_seeds = |seed: &Url| seed.origin() == url.origin();
    (is_plain && url.port().is_none()) || settings.seeds.iter().any(is_a_seeds)
}
