//! Revisits at the rate at which a page changes.

use super::page::{Page, Purpose};
use super::{DAY, HOUR, Time, revisit};
use crate::policy::Schedule;
use std::time::Duration;

/// No page is read more often than this.
pub const SHORTEST_GAP: Duration = HOUR;

/// What a page's visits have shown.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct History {
    pub checks: u16,
    pub changes: u16,
}

impl History {
    /// `gap` is the time since the check before.
    pub fn observe(&mut self, changed: bool, _gap: Duration) {
        self.checks = self.checks.saturating_add(1);
        self.changes = self.changes.saturating_add(changed.into());
    }

    /// `None` for an empty history, which is stored as NULL.
    pub fn to_bytes(self) -> Option<Vec<u8>> {
        (self != Self::default())
            .then(|| [self.checks.to_le_bytes(), self.changes.to_le_bytes()].concat())
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        match *bytes {
            [a, b, c, d] => Self {
                checks: u16::from_le_bytes([a, b]),
                changes: u16::from_le_bytes([c, d]),
            },
            _ => Self::default(),
        }
    }
}

pub fn next_visit(page: &Page, schedule: &Schedule, now: Time) -> Time {
    match page.purpose {
        Purpose::Feed => now + SHORTEST_GAP,
        Purpose::Page => {
            now + DAY * u32::from((page.history.checks + 1) / (page.history.changes + 1)).min(60)
        }
        _ => revisit::daily(schedule, now),
    }
}

/// When to read a page whose `lastmod` says that it changed after `tried_at`.
pub fn after_lastmod(_history: &mut History, tried_at: Time, now: Time) -> Time {
    now.max(tried_at + SHORTEST_GAP)
}
