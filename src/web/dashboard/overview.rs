//! The first page: the sites by standing, a page at a time, and the workers.

use crate::conduct::Time;
use crate::policy::{Policy, SiteName};
use crate::report::{self, SiteFilter, SiteStanding};
use crate::store::{Result, Store};
use serde::Deserialize;
use serde_json::{Value, json};

const PAGE_SIZE: usize = 50;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Listing {
    pub standing: Option<SiteStanding>,
    /// A part of a name, or a URL.
    pub search: String,
    pub page: usize,
}

impl Listing {
    fn filter(&self) -> SiteFilter {
        let typed = self.search.trim().to_lowercase();
        // A pasted URL, or a name with `www.` or accents, is stored in another spelling.
        let is_whole = typed.contains('/') || typed.starts_with("www.") || !typed.is_ascii();
        let name = typed.parse::<SiteName>().ok().filter(|_| is_whole);
        SiteFilter {
            standing: self.standing,
            containing: Some(name.map_or(typed, |name| name.to_string())),
        }
    }

    fn link(&self, standing: Option<SiteStanding>, page: usize) -> String {
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        query.extend_pairs(standing.map(|standing| ("standing", standing.word())));
        query.extend_pairs((!self.search.is_empty()).then_some(("search", &self.search)));
        query.extend_pairs((page > 1).then(|| ("page", page.to_string())));
        format!("./?{}", query.finish())
    }
}

pub(super) fn view(
    store: &mut Store,
    policy: &Policy,
    now: Time,
    listing: &Listing,
) -> Result<Value> {
    let mut roll = report::roll(store, policy, now, &listing.filter())?;
    let pages = roll.sites.len().div_ceil(PAGE_SIZE).max(1);
    let page = listing.page.clamp(1, pages);
    let shown = sorted_part(&mut roll.sites, (page - 1) * PAGE_SIZE, PAGE_SIZE);
    let ids: Vec<_> = shown.iter().map(|entry| entry.name.id()).collect();
    let sites = report::few_sites(store, policy, now, &ids)?;
    let tile = |standing: Option<SiteStanding>, count: usize| {
        json!({
            "word": standing.map_or("all", SiteStanding::word),
            "count": count,
            "link": listing.link(standing, 1),
            "is_chosen": standing == listing.standing,
        })
    };
    let tiles: Vec<_> = std::iter::once(tile(None, roll.counts.values().sum()))
        .chain(
            roll.counts
                .iter()
                .map(|(standing, count)| tile(Some(*standing), *count)),
        )
        .collect();
    let mut workers = Vec::new();
    for worker in store.workers()? {
        workers.push(json!({ "sites": store.sites_held(worker.id)?, "worker": worker }));
    }
    Ok(json!({
        "tiles": tiles,
        "sites": sites,
        "workers": workers,
        "search": listing.search,
        "standing": listing.standing,
        "page": page,
        "pages": pages,
        "previous": (page > 1).then(|| listing.link(listing.standing, page - 1)),
        "next": (page < pages).then(|| listing.link(listing.standing, page + 1)),
    }))
}

/// What sorting would put at `start`, found in linear time.
fn sorted_part<T: Ord>(all: &mut [T], start: usize, length: usize) -> &[T] {
    if start < all.len() {
        all.select_nth_unstable(start);
    }
    let rest = &mut all[start..];
    let length = length.min(rest.len());
    if length < rest.len() {
        rest.select_nth_unstable(length);
    }
    rest[..length].sort_unstable();
    &rest[..length]
}
