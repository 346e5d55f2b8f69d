//! The database: diesel's schema, and each query written once for SQLite and PostgreSQL.

#[macro_use]
mod connection;
#[macro_use]
mod batch;

mod aliases;
mod archiving;
pub mod changes;
mod claims;
pub mod cleanup;
mod copy;
pub mod decisions;
mod deferred;
mod discovery;
mod erase;
mod erase_url;
mod error;
pub mod facts;
mod favours;
mod fresh_again;
pub mod inbox;
pub mod ledger;
mod links;
mod listing;
pub mod log;
pub mod migrate;
mod packed;
mod pages;
mod plans;
pub mod proof;
mod recovery;
pub mod reports;
mod robots;
pub mod rounds;
pub mod schema;
mod scrub;
mod seeds;
pub mod sites;
mod sqlite;
pub mod takedowns;
pub mod texts;
pub mod visits;
pub mod warc;
pub mod welcome;
pub mod workers;
mod yields;

pub use connection::Store;
pub use deferred::Filing;
pub use error::{Error, Result};
pub use links::{Admission, Found};
pub use listing::SITES_EXPLAINED;

use crate::policy::SiteName;

/// What a write found that somebody should hear of. It is handed out only once the write is committed.
#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    /// An idle site has work.
    Woken {
        site: SiteName,
        by: Waker,
    },
    /// A redirect led to a site that is not listed.
    Unfollowed {
        site: SiteName,
        target: String,
    },
    FrontierFull {
        site: SiteName,
    },
    TermsChanged {
        site: SiteName,
        url: String,
    },
    YieldDropped {
        site: SiteName,
        pages: i64,
        of: i64,
    },
}

/// What gave a site work, and so whether a pass that keeps to other sites takes it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Waker {
    /// A link, or news of its own robots.txt.
    Ordinary,
    /// It is listed, and holds another site's robots.txt or sitemap.
    Favour,
    /// Another site has brought it in.
    Newcomer,
}
