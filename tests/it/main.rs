//! End-to-end tests: the real binary, a real database, and scripted sites on loopback that log what they are asked.

mod callers;
mod commands;
mod conduct;
mod control;
mod dashboard;
mod database;
mod decisions;
mod fleet;
mod kills;
mod months;
mod network;
mod order;
mod owners;
mod redirects;
mod refusals;
mod reports;
mod restarts;
mod robots;
mod scope;
mod service;
mod settings;
mod sitemaps;
mod supervision;
mod support;
