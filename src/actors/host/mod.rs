//! The HostActor: one for each site with work. It alone sends that site requests, one at a time.
//!
//! The actor only takes mail, so a pause gets through while a request hangs; the work is a task in its context.
//! If that panics, the SchedulerActor starts a new host from the site's stored state.

mod blame;
mod callers;
mod connect;
mod desk;
mod request;
mod serve;
mod settle;
mod tally;
mod work;

pub use tally::{Rest, Tally};

use super::call::Call;
use super::scheduler::Event;
use super::shared::{Shared, lock};
use crate::policy::SiteName;
use actix::prelude::*;
use callers::Callers;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use tokio::sync::Notify;

/// Lets its holder send a request. Only this module can make one.
pub struct Permit(());

impl crate::fetch::Sender for crate::fetch::Warrant {
    type Proof = Permit;
}

#[derive(Clone, Copy, Debug, PartialEq, Message)]
#[rtype(result = "()")]
pub enum Order {
    /// The site's stored state has changed. Once this is taken, no request leaves under the old state.
    Reread,
    /// Finish the request in flight, and leave the site to another worker.
    GiveUp,
    /// Finish the request in flight; the process is stopping.
    Stop,
}

#[derive(Default)]
struct Mail {
    is_stirred: Cell<bool>,
    leaving: Cell<Option<Order>>,
    callers: RefCell<Callers>,
    bell: Notify,
}

pub struct HostActor {
    name: SiteName,
    /// Tells this host from the site's earlier ones.
    life: u64,
    favours_only: bool,
    shared: Arc<Shared>,
    mail: Rc<Mail>,
    tally: Option<Box<Tally>>,
}

impl HostActor {
    pub(super) fn new(name: SiteName, life: u64, favours_only: bool, shared: Arc<Shared>) -> Self {
        Self {
            name,
            life,
            favours_only,
            shared,
            mail: Rc::default(),
            tally: None,
        }
    }
}

impl Actor for HostActor {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        let work = work::run(
            self.name.clone(),
            self.favours_only,
            self.shared.clone(),
            self.mail.clone(),
        );
        context.spawn(work.into_actor(self).map(|tally, host, context| {
            host.tally = Some(Box::new(tally));
            context.stop();
        }));
    }
}

/// This runs after a panic too, which leaves no tally.
impl Drop for HostActor {
    fn drop(&mut self) {
        self.shared.scheduler.do_send(Event::Stopped {
            site: self.name.clone(),
            life: self.life,
            tally: self.tally.take(),
        });
    }
}

impl Handler<Order> for HostActor {
    type Result = ();

    fn handle(&mut self, order: Order, _: &mut Context<Self>) {
        match order {
            Order::Reread => self.mail.is_stirred.set(true),
            _ if self.mail.leaving.get() == Some(Order::Stop) => {}
            leave => self.mail.leaving.set(Some(leave)),
        }
        self.mail.bell.notify_one();
    }
}

impl Handler<Call> for HostActor {
    type Result = ();

    fn handle(&mut self, call: Call, _: &mut Context<Self>) {
        // The answer may have come while this call was on its way here.
        let now = super::clock::now();
        if let Some(answer) = lock(&self.shared.memory).recall(&call.wish, now) {
            return drop(call.answer.send(answer));
        }
        self.mail.callers.borrow_mut().add(call, now);
        self.mail.bell.notify_one();
    }
}
