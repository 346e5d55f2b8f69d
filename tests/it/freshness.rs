//! Ninety days of a site under three schedules that make the same number of requests.
//!
//! A fifth of the pages never change. The others change at random, with mean gaps spread log-uniformly from an hour
//! to a year. The budget is one request a page a week, by the day. Times here are hours from the start; each page was
//! first read in the week before it. `cargo test --test it freshness -- --nocapture` prints the figures.

use houseguest::conduct::adaptive::{Check, Plan, SAMPLE};
use houseguest::conduct::outcome::Outcome;
use houseguest::conduct::page::{Page, Purpose, Snapshot};
use houseguest::conduct::{DAY, HOUR, Time, revisit};
use houseguest::policy::{Revisit, Schedule};

const PAGES: usize = 2100;
const BUDGET: usize = PAGES / 7;
const DAYS: i32 = 90;
const END: f64 = DAYS as f64 * 24.0;
const WEEK: f64 = 168.0;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Help {
    None,
    LastModified,
    TrueSitemap,
    /// It dates every page now.
    LyingSitemap,
}

struct Truth {
    life: f64,
    /// In order, from one that came before the first read.
    changes: Vec<f64>,
    first_read: f64,
}

impl Truth {
    fn new(index: usize, days_before: i32, random: &mut fastrand::Rng) -> Self {
        let start = -WEEK - f64::from(days_before) * 24.0;
        let first_read = start + WEEK * index as f64 / PAGES as f64;
        if random.f64() < 0.2 {
            let changes = vec![start - random.f64() * 3.0 * 8760.0];
            return Self {
                life: f64::INFINITY,
                changes,
                first_read,
            };
        }
        let life = 8760_f64.powf(random.f64());
        let mut wait = || -life * (1.0 - random.f64()).ln();
        let (mut changes, mut next) = (vec![start - wait()], start + wait());
        while next < END {
            changes.push(next);
            next += wait();
        }
        Self {
            life,
            changes,
            first_read,
        }
    }

    fn changes_by(&self, hour: f64) -> usize {
        self.changes.partition_point(|change| *change <= hour)
    }

    fn last_change(&self, hour: f64) -> Time {
        time(self.changes[self.changes_by(hour) - 1])
    }

    fn fresh_hours(&self, revisits: &[f64]) -> f64 {
        let starts = std::iter::once(&self.first_read).chain(revisits);
        let lasts = |(start, end): (&f64, &f64)| {
            let change = self.changes.get(self.changes_by(*start)).unwrap_or(&END);
            (end.min(*change) - start.max(0.0)).max(0.0)
        };
        starts.zip(revisits.iter().chain(&[END])).map(lasts).sum()
    }
}

fn time(hour: f64) -> Time {
    Time(((20_000.0 * 24.0 + hour) * 3.6e9) as i64)
}

fn freshness(site: &[Truth], revisits: &[Vec<f64>]) -> f64 {
    let hours = site
        .iter()
        .zip(revisits)
        .map(|(page, visits)| page.fresh_hours(visits));
    hours.sum::<f64>() / END / PAGES as f64
}

/// Gives each page's revisits, and the requests that went on sitemaps.
fn adaptive(site: &[Truth], help: Help, days_before: i32) -> (Vec<Vec<f64>>, usize) {
    let schedule = Schedule {
        revisit: Revisit::Adaptive,
        ..Schedule::default()
    };
    let new_page = |index| {
        Page::new(
            format!("https://a.example/{index}"),
            Purpose::Page,
            Time::ZERO,
        )
    };
    let mut pages: Vec<_> = (0..PAGES).map(new_page).collect();
    let plan_for =
        |pages: &[Page]| Plan::new(&pages[..SAMPLE], PAGES as u32, BUDGET as u32, Time::NEVER);
    let read = |page: &mut Page, truth: &Truth, hour: f64, plan: &Plan| {
        let (at, version) = (time(hour), truth.last_change(hour));
        let copy = Snapshot {
            checked_at: at,
            digest: version.0,
            ..Snapshot::default()
        };
        let since = page
            .copy
            .replace(copy)
            .map(|copy| (copy.checked_at, copy.digest != version.0));
        let last_modified = (help == Help::LastModified).then_some(version);
        page.history.learn(
            &Check {
                at,
                since,
                last_modified,
            },
            plan,
        );
        revisit::after(page, Outcome::Read, &schedule, at);
    };
    let first_plan = plan_for(&pages);
    for (page, truth) in pages.iter_mut().zip(site) {
        read(page, truth, truth.first_read, &first_plan);
    }
    let sitemaps = usize::from(matches!(help, Help::TrueSitemap | Help::LyingSitemap));
    let mut revisits = vec![Vec::new(); PAGES];
    for midnight in (-days_before..DAYS).map(|day| f64::from(day) * 24.0) {
        let (plan, mut hour) = (plan_for(&pages), midnight);
        for (page, truth) in pages.iter_mut().zip(site).filter(|_| sitemaps > 0) {
            let lastmod = if help == Help::TrueSitemap {
                truth.last_change(hour)
            } else {
                time(hour)
            };
            revisit::promote(page, lastmod, &schedule, &plan, time(hour));
        }
        let tomorrow = time(midnight) + DAY;
        let mut due: Vec<_> = (0..PAGES)
            .filter(|index| pages[*index].due < tomorrow)
            .collect();
        for _ in sitemaps..BUDGET {
            // As the frontier does: of the pages that are due, by rank and oldest first.
            let now = time(hour);
            let place = |page: &Page| (page.due.max(now), page.rank, page.due);
            let Some(next) = (0..due.len()).min_by_key(|at| place(&pages[due[*at]])) else {
                break;
            };
            let index = due[next];
            hour += (pages[index].due - now).div_duration_f64(HOUR) + 1.0 / 3600.0;
            read(&mut pages[index], &site[index], hour, &plan);
            revisits[index].push(hour);
            if pages[index].due >= tomorrow {
                due.swap_remove(next);
            }
        }
    }
    (revisits, sitemaps * DAYS as usize)
}

/// Each page at its own steady gap, the first visits spread out.
fn steadily(gaps: impl Iterator<Item = f64>) -> Vec<Vec<f64>> {
    let visits = |(index, gap): (usize, f64)| {
        let phase = (index as f64 + 0.5) / PAGES as f64;
        (0..)
            .map(|turn| (f64::from(turn) + phase) * gap)
            .take_while(|hour| *hour < END)
            .collect()
    };
    gaps.enumerate().map(visits).collect()
}

/// The point from which `is_past` holds.
fn bisect(mut low: f64, mut high: f64, is_past: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..16 {
        let middle = (low * high).sqrt();
        *(if is_past(middle) { &mut high } else { &mut low }) = middle;
    }
    high
}

/// With the true rates, the best schedule makes one more request worth the same on each page that it reads at all.
fn optimum(site: &[Truth], requests: f64) -> Vec<Vec<f64>> {
    let gap = |life: f64, price: f64| {
        if life <= price || life.is_infinite() {
            return f64::INFINITY;
        }
        life * bisect(0.001, 50.0, |changes| {
            (1.0 - (-changes).exp() * (1.0 + changes)) * life > price
        })
    };
    let fits = |price| {
        site.iter()
            .map(|page| END / gap(page.life, price))
            .sum::<f64>()
            <= requests
    };
    let price = bisect(1.0, 100.0, fits);
    steadily(site.iter().map(|page| gap(page.life, price)))
}

/// The part of the distance from even revisits to the optimum that adaptive ones cover, once they have run for
/// `days_before`.
fn distance_closed(help: Help, days_before: i32) -> f64 {
    let mut random = fastrand::Rng::with_seed(1);
    let site: Vec<_> = (0..PAGES)
        .map(|index| Truth::new(index, days_before, &mut random))
        .collect();
    let (revisits, sitemaps) = adaptive(&site, help, days_before);
    let counted = revisits.iter().flatten().filter(|hour| **hour >= 0.0);
    let requests = (counted.count() + sitemaps) as f64;
    // The other two start from the same copies.
    let before = |visits: &Vec<f64>| {
        visits
            .iter()
            .copied()
            .take_while(|hour| *hour < 0.0)
            .collect::<Vec<_>>()
    };
    let starts: Vec<_> = revisits.iter().map(before).collect();
    let from_start = |visits: Vec<Vec<f64>>| {
        starts
            .iter()
            .zip(visits)
            .map(|(start, visits)| [&start[..], &visits].concat())
            .collect()
    };
    let even = steadily(std::iter::repeat_n(END * PAGES as f64 / requests, PAGES));
    let [even, adaptive, best] = [
        from_start(even),
        revisits,
        from_start(optimum(&site, requests)),
    ]
    .map(|visits| freshness(&site, &visits));
    let closed = (adaptive - even) / (best - even);
    println!(
        "{help:?}, after {days_before} days: {requests} requests; even {even:.3}, adaptive {adaptive:.3}, optimum {best:.3}; closed {closed:.2}"
    );
    closed
}

#[test]
fn history_alone_beats_even_revisits() {
    assert!(distance_closed(Help::None, 0) >= 0.4);
}

#[test]
fn last_modified_brings_it_near_the_optimum() {
    assert!(distance_closed(Help::LastModified, 0) >= 0.7);
}

#[test]
fn a_true_sitemap_beats_any_schedule() {
    assert!(distance_closed(Help::TrueSitemap, 0) >= 1.0);
}

#[test]
fn a_lying_sitemap_is_found_out() {
    assert!(distance_closed(Help::LyingSitemap, 0) >= 0.35);
}

#[test]
fn history_alone_comes_near_the_optimum_in_the_next_ninety_days() {
    assert!(distance_closed(Help::None, 90) >= 0.7);
}
