//! A web crawler that keeps its promises and can prove it. `docs/architecture.md` is the map.

pub mod actors;
pub mod audit;
pub mod bot_page;
pub mod callers;
pub mod cli;
pub mod conduct;
pub mod control;
pub mod export;
pub mod extract;
pub mod fetch;
pub mod policy;
pub mod report;
pub mod store;
pub mod web;
