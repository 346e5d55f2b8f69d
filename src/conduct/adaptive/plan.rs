//! A site's plan for a day, made from a sample of its pages: what a request must buy, and whether to believe `lastmod`.

use super::belief::{self, RATES};
use crate::conduct::Time;
use crate::conduct::page::{Page, Purpose};
use serde::{Deserialize, Serialize};

pub const SAMPLE: usize = 256;
/// In hours of freshness. However large the budget, no request is made for less.
const LOWEST_PRICE: f32 = 0.5;
const HIGHEST_PRICE: f32 = 1000.0;
/// A due page can wait for tomorrow, but a request that was not used is lost.
const OVERBOOKING: f32 = 1.2;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
pub enum Lastmod {
    #[default]
    Untested,
    True,
    False,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub struct Plan {
    pub price: f32,
    pub lastmod: Lastmod,
    known: u32,
    until: i64,
}

impl Default for Plan {
    fn default() -> Self {
        Self {
            price: LOWEST_PRICE,
            lastmod: Lastmod::Untested,
            known: 0,
            until: 0,
        }
    }
}

impl Plan {
    /// `sample` is a random part of the `known` pages, and `budget` is a day's requests.
    pub fn new(sample: &[Page], known: u32, budget: u32, until: Time) -> Self {
        let weight = known as f32 / sample.len().max(1) as f32;
        let (mut pages, mut left) = ([0.0; RATES], budget as f32 * OVERBOOKING);
        let is_wanted =
            |page: &&Page| page.bar.is_none() && (page.copy.is_some() || page.outcome.is_none());
        for page in sample.iter().filter(is_wanted) {
            if page.purpose == Purpose::Sitemap || page.purpose == Purpose::Seed {
                left -= weight;
            } else {
                let chances = page.history.belief.chances();
                (0..RATES).for_each(|rate| pages[rate] += weight * chances[rate]);
            }
        }
        let (mut price, mut too_high) = (LOWEST_PRICE, HIGHEST_PRICE);
        for _ in 0..12 {
            let middle = (price * too_high).sqrt();
            if belief::demand(&pages, middle) > left {
                price = middle;
            } else {
                too_high = middle;
            }
        }
        Self {
            price,
            lastmod: judge_lastmod(sample),
            known,
            until: until.0,
        }
    }

    /// A site that is still being discovered outgrows its plan within the day.
    pub fn holds(&self, known: u32, now: Time) -> bool {
        now.0 < self.until && known / 2 <= self.known
    }

    pub(super) fn has_requests_to_spare(&self) -> bool {
        self.price <= LOWEST_PRICE
    }
}

fn judge_lastmod(sample: &[Page]) -> Lastmod {
    let (mut right, mut wrong) = (0, 0);
    for page in sample {
        right += u32::from(page.history.right_dates);
        wrong += u32::from(page.history.wrong_dates);
    }
    if wrong >= 3 && wrong * 2 > right {
        Lastmod::False
    } else if right >= 8 && wrong * 5 <= right {
        Lastmod::True
    } else {
        Lastmod::Untested
    }
}
