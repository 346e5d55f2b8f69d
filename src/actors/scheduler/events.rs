//! What the SchedulerActor hears from hosts and from the database.

use super::{Phase, SchedulerActor};
use crate::actors::clock;
use crate::actors::host::Tally;
use crate::conduct::standing::Standing;
use crate::policy::SiteName;
use crate::store::Notice;
use crate::store::decisions::{Author, Decision};
use actix::prelude::*;
use serde_json::{Value, json};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// A site whose host panics this many times in a row is paused.
const MOST_PANICS: u8 = 3;
const AFTER_A_PANIC: Duration = Duration::from_millis(200);

#[derive(Message)]
#[rtype(result = "()")]
pub enum Event {
    Notice(Notice),
    LeaseLost,
    /// With no tally, the host panicked.
    Stopped {
        site: SiteName,
        life: u64,
        tally: Option<Box<Tally>>,
    },
    Suspended {
        site: SiteName,
        standing: Standing,
    },
    /// For `notify.command`.
    Notify(Value),
}

impl Handler<Event> for SchedulerActor {
    type Result = ();

    fn handle(&mut self, event: Event, context: &mut Context<Self>) {
        match event {
            Event::Notice(notice) => self.hear(notice),
            Event::LeaseLost if self.phase == Phase::Running => {
                log::warn!("this worker's lease ran out; it gives up its sites, and joins again");
                self.stop_hosts(Phase::Rejoining, context);
            }
            Event::LeaseLost => {}
            Event::Stopped { site, life, tally } => self.part_with(site, life, tally, context),
            Event::Suspended { site, standing } => {
                let (cause, until) = (
                    standing.cause.map(|cause| cause.word()).unwrap_or_default(),
                    standing.until.unless_never(),
                );
                match until {
                    Some(until) => log::warn!("{site} is suspended until {until}, for {cause}"),
                    None => log::warn!(
                        "{site} is closed, for {cause}, until `houseguest ctl resume {site}`"
                    ),
                }
                self.shared.counters.suspensions.fetch_add(1, Relaxed);
                let event = if until.is_some() {
                    "suspended"
                } else {
                    "closed"
                };
                self.notify(json!({"event": event, "site": site, "cause": cause, "until": until}));
            }
            Event::Notify(event) => self.notify(event),
        }
        self.go_on(context);
    }
}

impl SchedulerActor {
    fn notify(&self, event: Value) {
        self.notifier
            .iter()
            .for_each(|notifier| notifier.send(&self.shared.setup().policy, event.clone()));
    }

    fn hear(&mut self, notice: Notice) {
        let (site, remark) = match notice {
            Notice::Woken { site, by } => {
                self.upkeep.has_free_sites = true;
                return self
                    .pass
                    .iter_mut()
                    .for_each(|pass| pass.wake(site.id(), by));
            }
            Notice::Unfollowed { site, target } => (
                site,
                format!(
                    "a redirect leads to {target}, whose site is not listed; add it as a seed to follow it"
                ),
            ),
            Notice::FrontierFull { site } => (
                site,
                "it has as many known URLs as limits.max_frontier allows, so new links are dropped"
                    .into(),
            ),
            Notice::TermsChanged { site, url } => {
                self.notify(json!({"event": "terms-changed", "site": site, "url": url}));
                (
                    site,
                    format!("its terms have changed: {url}; `export evidence` has each version"),
                )
            }
            Notice::YieldDropped { site, pages, of } => {
                self.notify(
                    json!({"event": "yield-dropped", "site": site, "pages": pages, "of": of}),
                );
                (
                    site,
                    format!(
                        "{pages} of {of} pages have stopped giving facts, which are now stale; try one with `houseguest extract`"
                    ),
                )
            }
        };
        log::info!("{site}: {remark}");
        self.pass
            .iter_mut()
            .for_each(|pass| pass.remark(&site, &remark));
    }

    fn part_with(
        &mut self,
        site: SiteName,
        life: u64,
        tally: Option<Box<Tally>>,
        context: &mut Context<Self>,
    ) {
        let id = site.id();
        self.alive -= 1;
        self.shared.counters.sites.store(self.alive, Relaxed);
        if self
            .hosts
            .get(&id)
            .is_some_and(|(latest, _)| *latest == life)
        {
            self.hosts.remove(&id);
        }
        let Some(tally) = tally else {
            return self.restart(site, context);
        };
        self.panics.remove(&id);
        if let Some(pass) = &mut self.pass {
            pass.again(tally.has_more.then_some(id));
            pass.record(site, *tally);
        }
    }

    /// The site is still ours, and comes back with its stored state.
    fn restart(&mut self, site: SiteName, context: &mut Context<Self>) {
        self.shared.counters.panics.fetch_add(1, Relaxed);
        let panics = self.panics.entry(site.id()).or_default();
        *panics += 1;
        log::error!("{site}: its host panicked, which is a bug");
        if *panics < MOST_PANICS {
            return self.errand(
                context,
                tokio::time::sleep(AFTER_A_PANIC),
                |scheduler, (), _| scheduler.start_host(site),
            );
        }
        self.panics.remove(&site.id());
        let reason = format!("set aside after {MOST_PANICS} panics in a row");
        log::error!("{site} is {reason}; `houseguest ctl resume {site}` tries it again");
        self.notify(json!({"event": "set-aside", "site": site}));
        self.pass.iter_mut().for_each(|pass| {
            pass.remark(
                &site,
                &format!("it is {reason}; `ctl resume` tries it again"),
            )
        });
        let (db, policy) = (self.shared.db.clone(), self.shared.setup().policy.clone());
        let set_aside = async move {
            let author = Author {
                who: "houseguest".into(),
                reason: Some(reason),
            };
            let pause = db.command(move |store| {
                store.decide(
                    &Decision::Pause { site: site.clone() },
                    &author,
                    &policy,
                    clock::now(),
                )?;
                store.write(|store| {
                    store
                        .retire(&site, crate::conduct::Time::NEVER, clock::now())
                        .map(drop)
                })
            });
            pause.await.unwrap_or_else(|error| log::error!("{error}"));
        };
        self.errand(context, set_aside, |_, (), _| {});
    }
}
