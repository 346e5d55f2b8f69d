//! What people decided: opt-outs, pauses, removals, takedowns and `slow`.

use super::{Case, GRACE, Promise, Report};
use crate::conduct::Time;
use crate::policy::SiteName;
use crate::store::decisions::Record;
use crate::store::takedowns::HashKey;
use foldhash::HashMap;
use std::collections::VecDeque;
use std::time::Duration;
use url::Url;

/// By the site or domain that they name, oldest first.
pub struct Decisions(HashMap<String, Vec<Record>>);

#[derive(Clone, PartialEq)]
enum Order {
    OptOut,
    Pause,
    Remove,
    /// An owner's request, by its number, that waits for a person.
    Stop(Option<String>),
    Slow,
}

/// An order, for as long as it held.
struct Spell {
    order: Order,
    delay: Duration,
    from: Time,
    until: Time,
}

pub enum FreshStart {
    Resume,
    Erase,
}

/// The decisions that bear on one site.
#[derive(Default)]
pub struct Orders {
    spells: Vec<Spell>,
    takedowns: HashMap<String, Time>,
    fresh_starts: VecDeque<(Time, FreshStart)>,
}

impl Decisions {
    pub fn new(records: Vec<Record>) -> Self {
        let mut by_site = HashMap::<_, Vec<_>>::default();
        for record in records {
            by_site.entry(record.site.clone()).or_default().push(record);
        }
        Self(by_site)
    }

    /// `first_request` is the start of the site's first row.
    pub fn about(&self, site: &SiteName, first_request: Time) -> Orders {
        let mut orders = Orders::default();
        for domain in site.and_parents() {
            let mut spells: Vec<Spell> = Vec::new();
            for Record {
                at, action, detail, ..
            } in self.0.get(domain).into_iter().flatten()
            {
                let is_own = domain == site.as_str();
                let (order, begins) = match action.as_str() {
                    "opt-out" => (Order::OptOut, true),
                    "opt-in" => (Order::OptOut, false),
                    "stop-first" => (Order::Stop(detail.clone()), true),
                    "accept" | "reject" | "lift" => (Order::Stop(detail.clone()), false),
                    _ if !is_own => continue,
                    "pause" => (Order::Pause, true),
                    "slow" => (Order::Slow, true),
                    "resume" => {
                        orders.fresh_starts.push_back((*at, FreshStart::Resume));
                        (Order::Pause, false)
                    }
                    "remove" => {
                        let erased = detail.as_ref().map(|_| (*at, FreshStart::Erase));
                        orders.fresh_starts.extend(erased);
                        (Order::Remove, true)
                    }
                    "add" => (Order::Remove, false),
                    "takedown" => {
                        orders
                            .takedowns
                            .entry(detail.clone().unwrap_or_default())
                            .or_insert(*at + GRACE);
                        continue;
                    }
                    _ => continue,
                };
                if !begins || order == Order::Slow {
                    for spell in spells.iter_mut().filter(|spell| spell.order == order) {
                        spell.until = spell.until.min(*at);
                    }
                }
                if begins {
                    let micros = detail.as_deref().and_then(|micros| micros.parse().ok());
                    let delay = Duration::from_micros(micros.unwrap_or_default());
                    spells.push(Spell {
                        order,
                        delay,
                        from: *at + GRACE,
                        until: Time::NEVER,
                    });
                }
            }
            orders.spells.extend(spells);
        }
        orders.spells.retain(|spell| spell.until > first_request);
        orders.fresh_starts.retain(|(at, _)| *at > first_request);
        orders
    }
}

impl Orders {
    fn in_force(&self, time: Time) -> impl Iterator<Item = &Spell> {
        self.spells
            .iter()
            .filter(move |spell| (spell.from..spell.until).contains(&time))
    }

    pub fn slow(&self, time: Time) -> Duration {
        let slow = self.in_force(time).find(|spell| spell.order == Order::Slow);
        slow.map_or(Duration::ZERO, |spell| spell.delay)
    }

    pub fn next_fresh_start(&mut self, by: Time) -> Option<FreshStart> {
        self.fresh_starts
            .pop_front_if(|(at, _)| *at <= by)
            .map(|(_, order)| order)
    }

    pub fn judge(&self, case: &Case, key: HashKey, report: &mut Report) {
        let started = case.row.started_at;
        let stop = self
            .in_force(started)
            .find(|spell| spell.order != Order::Slow);
        let broken = match stop.map(|spell| &spell.order) {
            Some(Order::OptOut) => Some("the site had opted out"),
            Some(Order::Pause) => Some("the site was paused"),
            Some(Order::Remove) => Some("the site had been removed"),
            Some(_) => Some("its owner had asked for a stop"),
            None if case.terms.is_not_read => Some("the policy says that the site is not read"),
            None if self.takedowns.is_empty() => None,
            None => {
                let url = Url::parse(&case.row.url).ok().filter(Url::has_host);
                let hidden = url.map_or_else(|| case.row.url.to_string(), |url| key.hide(&url));
                let since = self
                    .takedowns
                    .get(&hidden)
                    .filter(|since| started >= **since);
                since.map(|_| "the URL had been taken down")
            }
        };
        report.check(Promise::Decisions, case, broken.is_none(), || {
            broken.unwrap_or_default().into()
        });
    }
}
