//! What a host has lately seen on its site. Most links repeat, and are dropped here before they are even parsed.
//! Forgetting is safe: the database drops them too.

use std::collections::HashSet;
use std::hash::{BuildHasherDefault, Hasher};

/// The hashes that all of a process's hosts may hold together.
const MOST_IN_ALL: usize = 2_240_000;
/// Enough to tell what is new from page to page, while a shape may be a trap.
const ENOUGH_TO_COMPARE: usize = 3000;
const FEWEST_THAT_PAY: usize = 200;

#[derive(Default)]
pub struct Seen(HashSet<u64, BuildHasherDefault<AsItIs>>);

impl Seen {
    /// Notes a hash, and returns true if it was there already.
    pub fn check(&mut self, hash: u64) -> bool {
        !self.0.insert(hash)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn trim(&mut self, hosts: usize, is_comparing: bool) {
        let share =
            (MOST_IN_ALL / hosts.max(1)).max(if is_comparing { ENOUGH_TO_COMPARE } else { 0 });
        // With less room than one page's links, it would never pay.
        if self.0.len() > share || share < FEWEST_THAT_PAY {
            *self = Self::default();
        }
    }
}

#[derive(Default)]
struct AsItIs(u64);

impl Hasher for AsItIs {
    fn write(&mut self, _: &[u8]) {
        unreachable!("only u64 is hashed");
    }

    fn write_u64(&mut self, hash: u64) {
        self.0 = hash;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
