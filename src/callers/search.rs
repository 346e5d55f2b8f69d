//! A search: on each site the results page and then its first listings, one after another; the sites side by side.

use super::answers::SearchLine;
use super::reception::{Errand, Reception};
use super::requests::{self, Search};
use super::results::Results;
use super::template;
use crate::actors::call::Decline;
use crate::actors::clock;
use crate::conduct::Time;
use crate::conduct::site::Hold;
use crate::policy::SiteName;
use futures_util::stream::{self, LocalBoxStream, StreamExt};
use std::collections::BTreeSet;
use std::rc::Rc;
use url::Url;

const USUAL_LIMIT: usize = 5;
const HIGHEST_LIMIT: usize = 50;
const MOST_SITES: usize = 100;

struct Searcher {
    reception: Reception,
    request: Search,
    limit: usize,
    deadline: Time,
}

impl Reception {
    /// Nothing is asked of a site but while the lines are awaited, so dropping them ends the search.
    pub fn search(&self, request: Search) -> Result<LocalBoxStream<'static, SearchLine>, Decline> {
        let sites: BTreeSet<_> = request.sites.iter().cloned().collect();
        let limit = request.limit.unwrap_or(USUAL_LIMIT);
        if limit > HIGHEST_LIMIT || !(1..=MOST_SITES).contains(&sites.len()) {
            return Err(Decline::bad_request(format!(
                "a search takes 1 to {MOST_SITES} sites, and a limit of {HIGHEST_LIMIT} at most"
            )));
        }
        let searcher = Rc::new(Searcher {
            deadline: requests::deadline(request.deadline, clock::now())?,
            reception: self.clone(),
            request,
            limit,
        });
        let lines = sites.into_iter().map(|site| searcher.clone().lines(site));
        Ok(with_end(stream::select_all(lines).boxed_local()))
    }
}

impl Searcher {
    fn lines(self: Rc<Self>, site: SiteName) -> LocalBoxStream<'static, SearchLine> {
        let lines = async move {
            let first = self.results(&site).await;
            let first = first.unwrap_or_else(|decline| SearchLine::Declined {
                site: site.clone(),
                url: None,
                decline,
            });
            let listings = match &first {
                SearchLine::Results { listings, .. } => listings.clone(),
                _ => Vec::new(),
            };
            let rest =
                stream::iter(listings).then(move |url| self.clone().listing(site.clone(), url));
            stream::iter([first]).chain(rest)
        };
        stream::once(lines).flatten().boxed_local()
    }

    async fn results(&self, site: &SiteName) -> Result<SearchLine, Decline> {
        let (policy, values) = (self.reception.service.policy(), &self.request.values);
        let settings = policy.sites.get(site);
        let settings = settings.ok_or_else(|| Decline::held(Hold::NotListed, Time::NEVER))?;
        let template = settings.search_url.as_deref();
        let template = template
            .ok_or_else(|| Decline::lasting("no-search", "the site's entry has no search_url"))?;
        let url = template::fill(template, values).map_err(Decline::bad_request)?;
        let url = requests::web_url(&url)?;
        let read = self.reception.read(url, Errand::Results, self.deadline);
        let read = read.await?;
        let facts = read.facts(&policy);
        let results = Results {
            settings: policy.site(&SiteName::of(&read.url)),
            url: &read.url,
            values,
        };
        let of_facts = facts.iter().flat_map(|fact| fact.url.parse()).collect();
        Ok(SearchLine::Results {
            site: site.clone(),
            listings: read.sift(&results.listings(
                of_facts,
                read.sift(&read.page.links),
                self.limit,
            )),
            facts,
        })
    }

    async fn listing(self: Rc<Self>, site: SiteName, url: Url) -> SearchLine {
        let (reception, with) = (&self.reception, &self.request.with);
        match reception.listing(url.clone(), with, self.deadline).await {
            Ok(listing) => SearchLine::Listing {
                site,
                listing: Box::new(listing),
            },
            Err(decline) => SearchLine::Declined {
                site,
                url: Some(url),
                decline,
            },
        }
    }
}

/// Adds the last line, by which a caller tells a whole answer from one that was cut.
fn with_end(lines: LocalBoxStream<'static, SearchLine>) -> LocalBoxStream<'static, SearchLine> {
    let (mut results, mut listings, mut declined) = (0, 0, 0);
    let count = move |line: Option<SearchLine>| {
        match line {
            Some(SearchLine::Results { .. }) => results += 1,
            Some(SearchLine::Listing { .. }) => listings += 1,
            Some(SearchLine::Declined { .. }) => declined += 1,
            _ => {}
        }
        line.unwrap_or(SearchLine::End {
            results,
            listings,
            declined,
        })
    };
    let lines = lines.map(Some).chain(stream::iter([None]));
    lines.map(count).boxed_local()
}
