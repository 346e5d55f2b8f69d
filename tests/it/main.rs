//! End-to-end tests: the real binary, a real database, and scripted sites on loopback that log what they are asked.

mod callers;
mod conduct;
mod dashboard;
mod fleet;
mod kills;
mod owners;
mod reports;
mod support;
