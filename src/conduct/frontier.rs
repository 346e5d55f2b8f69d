//! The head of a site's queue. The rest of it stays in the database.

use super::page::{Page, Rank};
use super::{MINUTE, Time};
use std::collections::VecDeque;
use std::time::Duration;

/// Pages never read get at least one request in this many.
const UNREAD_SHARE: u32 = 5;
const LONGEST_HEAD: u32 = 256;

/// What to draw from the database.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Draw {
    pub count: u32,
    pub unread_first: bool,
    /// A page that was tried since then is left out, unless it is owed a retry.
    pub tried_before: Time,
    /// Only what the site holds for others: their robots.txt and sitemaps.
    pub favours_only: bool,
}

impl Draw {
    /// `left` is what the cap and the window still allow today.
    pub fn new(delay: Duration, (requests, first_reads): (u32, u32), left: u32) -> Self {
        let owed = requests
            .saturating_add(left)
            .div_ceil(UNREAD_SHARE)
            .saturating_sub(first_reads);
        let in_half_a_minute = ((MINUTE / 2).as_micros() / delay.as_micros().max(1)) as u32;
        // The head shrinks as the cap nears, so that a page found late can still go first.
        Self {
            count: in_half_a_minute.clamp(2, LONGEST_HEAD).min(left / 8).max(1),
            unread_first: left <= owed,
            tried_before: Time::NEVER,
            favours_only: false,
        }
    }

    pub fn ranks(self) -> [Rank; 6] {
        let [second, third] = if self.unread_first {
            [Rank::Unread, Rank::Fruitful]
        } else {
            [Rank::Fruitful, Rank::Unread]
        };
        [
            Rank::Next,
            second,
            third,
            Rank::Rest,
            Rank::Demoted,
            Rank::Barred,
        ]
    }
}

#[derive(Debug, Default)]
pub struct Head {
    pub pages: VecDeque<Page>,
    pub unread_first: bool,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_fifth_of_the_day_is_owed_to_unread_pages() {
        let unread_first = |today, left| Draw::new(Duration::ZERO, today, left).unread_first;
        assert!(!unread_first((79, 0), 21));
        assert!(unread_first((80, 0), 20));
        assert!(!unread_first((80, 5), 20));
    }
}
