//! Thin actix shells that join the rules, the fetcher, the extractor and the store.

pub mod host;
