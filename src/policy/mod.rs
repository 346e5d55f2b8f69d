//! The policy file: what the bot promises, and what it keeps.

pub mod rules;
