//! Reading on demand, for somebody who waits: one listing, its photos, or a search.
//!
//! The control socket and the callers' HTTP server both come here. `docs/callers.md` describes what they offer.

mod answers;
mod photo;
mod reception;
mod requests;
mod results;
mod search;
mod template;

pub use answers::{Listing, Photo, SearchLine};
pub use reception::Reception;
pub use requests::{Fetch, FetchPhoto, Request, Search};
