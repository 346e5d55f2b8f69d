//! Committing a group of visits, which one bad row must not sink.

use crate::actors::tripwire;
use crate::policy::Policy;
use crate::store::visits::{Kept, Visit};
use crate::store::{Error, Filing, Result, Store};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// A panic counts as a bad row. Tried again as it is, the same visit would stop all requests for good.
pub fn write(
    store: &mut Store,
    by_site: &[&[Visit]],
    filing: Filing,
    policy: &Policy,
) -> Result<()> {
    let write = |store: &mut Store| {
        if cfg!(debug_assertions) {
            let pages = by_site
                .iter()
                .copied()
                .flatten()
                .filter_map(|visit| visit.page.as_ref());
            pages
                .filter(|page| page.copy.is_some())
                .for_each(|page| tripwire::cross("store", &page.url));
        }
        store.write_visits(by_site, filing, policy)
    };
    catch_unwind(AssertUnwindSafe(|| store.write(write))).unwrap_or(Err(Error::Panicked))
}

/// For each visit of a group that had a bad row. If it is this one's, its page counts as visited, with nothing kept.
pub fn write_alone(store: &mut Store, visit: &mut Visit, policy: &Policy) -> Result<()> {
    let mut attempt = |visit: &Visit| {
        let alone = [std::slice::from_ref(visit)];
        rejection(write(store, &alone, Filing::AtOnce, policy))
    };
    let Some(error) = attempt(visit)? else {
        return Ok(());
    };
    log::error!("{}: a page could not be stored: {error}", visit.site);
    (visit.links, visit.kept) = (Vec::new(), Kept::AsBefore);
    if let Some(page) = &mut visit.page {
        (page.copy, page.note) = (None, Some("what it gave could not be stored".into()));
    }
    attempt(visit).map(drop)
}

/// Sets a row's own fault apart from the database's.
fn rejection(result: Result<()>) -> Result<Option<Error>> {
    match result {
        Err(error) if error.is_about_a_row() => Ok(Some(error)),
        other => other.map(|()| None),
    }
}
