//! What is believed of how often a page changes, and how long it should then wait.
//!
//! Changes are taken to come at random, at an unknown rate. A request has a price: the hours of freshness that it
//! would buy on another page. `docs/revisits.md` gives the reasoning.

use super::{LONGEST_GAP, SHORTEST_GAP};
use crate::conduct::HOUR;
use std::array::from_fn;
use std::sync::LazyLock;
use std::time::Duration;

/// The rates that are weighed: a change an hour, one in two hours, and so on to one in four years.
pub const RATES: usize = 16;
/// The waits to choose from, in equal ratios from the shortest to the longest.
const GAPS: usize = 64;
/// The unit of a `Belief`'s bytes, as a logarithm. No rate gets less likely than a byte can say, so a page that
/// changes its habits is soon believed.
const STEP: f32 = 1.0 / 28.0;
/// A page is worth keeping fresh if a copy lasts this many times the price.
const MARGIN: f32 = 1.5;
/// With a smaller chance of that, it is given up.
const HOPE: f32 = 0.15;
/// A wait of many times a copy's life always finds a change, and teaches nothing.
const LONGEST_PROBE: f32 = 2.2;
/// The slowest rate also stands for all that are slower, and for never.
const SLOWEST_WEIGHT: f32 = 3.0;

/// The mean hours between changes.
fn life(rate: usize) -> f32 {
    (1 << rate) as f32
}

fn hours(gap: Duration) -> f32 {
    gap.div_duration_f32(HOUR)
}

/// In hours.
fn gap(step: usize) -> f32 {
    let ratio = LONGEST_GAP.div_duration_f32(SHORTEST_GAP);
    hours(SHORTEST_GAP) * ratio.powf(step.min(GAPS - 1) as f32 / (GAPS - 1) as f32)
}

/// For each wait and rate: the hours of freshness that one more request buys where a page is read at that wait.
static GAINS: LazyLock<[[f32; RATES]; GAPS]> = LazyLock::new(|| {
    from_fn(|step| {
        from_fn(|rate| {
            let changes = f64::from(gap(step) / life(rate));
            (1.0 - (-changes).exp() * (1.0 + changes)) as f32 * life(rate)
        })
    })
});

/// For each rate, how much less likely it is than the likeliest. At first none is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Belief(pub [u8; RATES]);

impl Belief {
    pub fn saw_no_change(&mut self, during: Duration) {
        self.update(|life| hours(during) / life);
    }

    /// One change or more.
    pub fn saw_change(&mut self, during: Duration) {
        self.update(|life| -(-(-hours(during.max(SHORTEST_GAP)) / life).exp_m1()).ln());
    }

    pub fn saw_last_change(&mut self, ago: Duration) {
        self.update(|life| hours(ago) / life + life.ln());
    }

    /// Bayes's rule. `surprise` gives the negative logarithm of what was seen's likelihood.
    fn update(&mut self, surprise: impl Fn(f32) -> f32) {
        let total: [f32; RATES] =
            from_fn(|rate| f32::from(self.0[rate]) + surprise(life(rate)) / STEP);
        let least = total.into_iter().fold(f32::MAX, f32::min);
        self.0 = total.map(|total| (total - least).round() as u8);
    }

    pub fn chances(self) -> [f32; RATES] {
        let mut weights = self.0.map(|surprise| (-f32::from(surprise) * STEP).exp());
        weights[RATES - 1] *= SLOWEST_WEIGHT;
        let total: f32 = weights.iter().sum();
        weights.map(|weight| weight / total)
    }

    pub fn is_too_fast(self, price: f32) -> bool {
        let slowest_lost = (price * MARGIN).log2();
        let is_worth_it = |rate| (rate as f32 + 0.5 - slowest_lost).clamp(0.0, 1.0);
        mean(&self.chances(), is_worth_it) < HOPE
    }

    /// The wait after which a request is worth its price.
    pub fn wait(self, price: f32) -> Duration {
        if self.is_too_fast(price) {
            return LONGEST_GAP;
        }
        let chances = self.chances();
        let worth = gap(GAINS.partition_point(|gains| mean(&chances, |rate| gains[rate]) < price));
        let likely_life = mean(&chances, |rate| rate as f32).exp2();
        HOUR.mul_f32(worth.min((likely_life * LONGEST_PROBE).max(price)))
    }
}

fn mean(chances: &[f32; RATES], value: impl Fn(usize) -> f32) -> f32 {
    (0..RATES).map(|rate| chances[rate] * value(rate)).sum()
}

/// The requests a day that pages deserve at this price, given how many change at each rate.
pub fn demand(pages: &[f32; RATES], price: f32) -> f32 {
    mean(pages, |rate| {
        24.0 / gap(GAINS.partition_point(|gains| gains[rate] < price))
    })
}
