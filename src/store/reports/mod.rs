//! Read-only queries, for exports and reports. Call them inside `Store::snapshot`.

/// Hands each row of one query to `$each` as the database yields it, so that memory stays flat.
macro_rules! stream {
    ($store:expr, $query:expr, $each:expr) => {
        match &mut $store.backend {
            $crate::store::connection::Backend::Sqlite(connection) => $query
                .load_iter::<_, diesel::connection::DefaultLoadingMode>(connection)?
                .try_for_each(|row| $each(row?)),
            #[cfg(feature = "postgres")]
            $crate::store::connection::Backend::Postgres(connection) => $query
                .load_iter::<_, diesel::pg::PgRowByRowLoadingMode>(connection)?
                .try_for_each(|row| $each(row?)),
        }
    };
}

mod feed;
mod kept;
mod records;
mod sites;

pub use feed::{ChangeRow, Cursors};
pub use kept::{FactRow, PageRow, PriceRow};
pub use records::{EvidenceRow, RequestRow, TotalRow};
pub use sites::{PageCounts, SiteLine, Wishes};

use super::{Result, Store};
use crate::conduct::Time;
use crate::policy::{Keep, SiteName, Span};
use diesel::dsl::sql;
use diesel::expression::SqlLiteral;
use diesel::sql_types::Bool;

/// Which rows are wanted. What has expired never is, whether or not the clean-up has erased it yet.
#[derive(Clone, Copy, Debug)]
pub struct Wanted<'a> {
    pub site: Option<&'a SiteName>,
    pub since: Time,
    pub keep: &'a Keep,
    pub now: Time,
}

impl<'a> Wanted<'a> {
    pub fn all(keep: &'a Keep, now: Time) -> Self {
        Self {
            site: None,
            since: Time::ZERO,
            keep,
            now,
        }
    }

    /// The earliest time of a wanted page, fact or price.
    pub fn earliest(&self) -> Time {
        let lifetime = self.keep.lifetime.0;
        lifetime.map_or(self.since, |span| self.earliest_within(span))
    }

    /// The same for rows that are kept for `span`.
    pub fn earliest_within(&self, span: Span) -> Time {
        self.since.max(self.now - self.keep.at_most(span).0)
    }

    /// A condition on a table's `site`. It is spelt out so that the planner sees whether an index helps.
    fn site_in(&self, table: &str) -> String {
        self.site.map_or("TRUE".into(), |site| {
            format!("{table}.site = {}", site.id())
        })
    }

    fn site_filter(&self, table: &str) -> SqlLiteral<Bool> {
        sql(&self.site_in(table))
    }
}

impl Store {
    /// Lets a large sort spill into a temporary file, as PostgreSQL's does unasked.
    pub fn sort_on_disk(&mut self) -> Result<()> {
        if self.is_sqlite() {
            self.execute("PRAGMA temp_store = FILE")?;
        }
        Ok(())
    }
}
