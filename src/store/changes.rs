//! The feed of new, changed and gone facts and pages.

use super::schema::{changes, crawl};
use super::{Result, Store};
use crate::conduct::{Time, coded};
use crate::policy::SiteId;
use diesel::prelude::*;

coded!(Subject {
    Fact = 0 "fact",
    Page = 1 "page",
});

coded!(Kind {
    New = 0 "new",
    Changed = 1 "changed",
    Gone = 2 "gone",
});

batch_row!(#[derive(Queryable)] Change for changes key "id" updates [] {
    id: i64,
    at: i64,
    site: i64,
    subject: i16,
    key: i64,
    change: i16,
    url: Option<String>,
});

impl Store {
    pub(super) fn note_change(
        &mut self,
        site: SiteId,
        (subject, key): (Subject, i64),
        kind: Kind,
        url: Option<&str>,
        now: Time,
    ) {
        let (subject, change) = (subject as i16, kind as i16);
        self.changes.push(Change {
            id: 0,
            at: now.0,
            site,
            subject,
            key,
            change,
            url: url.map(String::from),
        });
    }

    /// The last step of a transaction. The counter's row stays locked until the commit, so changes become
    /// visible in the order of their numbers, and a reader who goes by them skips none.
    pub(super) fn number_changes(&mut self) -> Result<()> {
        let mut changes = std::mem::take(&mut self.changes);
        if changes.is_empty() {
            return Ok(());
        }
        let count = changes.len() as i64;
        let advance =
            diesel::update(crawl::table).set(crawl::last_change.eq(crawl::last_change + count));
        let last: i64 = on!(self, |connection| advance
            .returning(crawl::last_change)
            .get_result(connection))?;
        changes
            .iter_mut()
            .zip(last - count + 1..)
            .for_each(|(change, id)| change.id = id);
        self.insert_all(&changes).map(drop)
    }
}
