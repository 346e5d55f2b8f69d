//! Taking a call to its site's host, which is started if need be.

use super::{Phase, SchedulerActor};
use crate::actors::call::{Call, Decline};
use crate::conduct::Time;
use crate::policy::SiteName;
use crate::store::Store;
use crate::store::workers::Worker;
use actix::prelude::*;

impl Handler<Call> for SchedulerActor {
    type Result = ();

    fn handle(&mut self, call: Call, context: &mut Context<Self>) {
        let id = SiteName::of(&call.wish.url).id();
        if self.phase != Phase::Running {
            return decline(call, unavailable("the service is stopping, or standing by"));
        }
        if let Some((_, host)) = self.hosts.get(&id) {
            return host.do_send(call);
        }
        let db = self.shared.db.clone();
        let claim =
            move |store: &mut Store| Ok((store.claim(&[id])?.pop(), store.other_holder(id)?));
        let claim = async move { db.command(move |store| store.write(claim)).await };
        self.errand(context, claim, move |scheduler, claimed, _| {
            let (name, holder) = match claimed {
                Ok(claimed) => claimed,
                Err(error) => return decline(call, unavailable(&error.to_string())),
            };
            name.into_iter().for_each(|name| scheduler.start_host(name));
            match (scheduler.hosts.get(&id), holder) {
                (Some((_, host)), _) => host.do_send(call),
                (None, Some(worker)) => decline(call, held_by(worker)),
                (None, None) => {}
            }
        });
    }
}

fn decline(call: Call, why: Decline) {
    let _ = call.answer.send(Err(why));
}

fn unavailable(reason: &str) -> Decline {
    Decline::new("unavailable", reason, Time::NEVER)
}

fn held_by(worker: Worker) -> Decline {
    let reason = format!("worker {} holds that site", worker.name);
    Decline {
        held_by: Some(worker.address),
        ..Decline::new("held_by", reason, Time::NEVER)
    }
}
