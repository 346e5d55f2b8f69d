//! The ControlActor: carries requests out. It answers a decision once that is durable and the site's host knows.

use super::{Command, Envelope, Query, Reply, Request};
use crate::actors::Service;
use crate::callers::Reception;
use crate::conduct::Time;
use crate::policy::Policy;
use crate::report::{self, terminal};
use crate::store::decisions::Author;
use crate::store::{self, Store};
use actix::prelude::*;
use serde_json::json;
use std::fmt::Write;
use tokio::sync::mpsc;

pub struct ControlActor {
    pub service: Service,
    pub reception: Reception,
}

/// Once `replies` is closed, nobody is waiting any more.
#[derive(Message)]
#[rtype(result = "()")]
pub struct Ask {
    pub envelope: Envelope,
    pub replies: mpsc::Sender<Reply>,
}

impl Actor for ControlActor {
    type Context = Context<Self>;
}

impl Handler<Ask> for ControlActor {
    type Result = ();

    fn handle(&mut self, Ask { envelope, replies }: Ask, _: &mut Context<Self>) {
        let (service, reception) = (self.service.clone(), self.reception.clone());
        actix_rt::spawn(async move {
            let reply = carry_out(&service, &reception, envelope, &replies)
                .await
                .unwrap_or_else(Reply::from);
            let _ = replies.send(reply).await;
        });
    }
}

async fn carry_out(
    service: &Service,
    reception: &Reception,
    envelope: Envelope,
    replies: &mpsc::Sender<Reply>,
) -> store::Result<Reply> {
    let author = author(&envelope);
    let record = |action: &'static str| {
        service.command(move |store, _, now| {
            store.write(|store| store.record(action, "", None, &author, now))
        })
    };
    match &envelope.request {
        Request::Command(Command::Status) => status(service).await,
        Request::Command(Command::Reload) => match service.reload().await {
            Ok(()) => record("reload")
                .await
                .map(|()| Reply::said("the policy is reloaded".into())),
            Err(error) => Ok(Reply::failed(
                "policy",
                format!("nothing has changed: {error:#}"),
            )),
        },
        Request::Command(Command::Stop) => {
            // A service must be stoppable while its database is away.
            record("stop")
                .await
                .unwrap_or_else(|error| log::warn!("the stop is not on record: {error}"));
            service.drain();
            Ok(Reply::said(
                "stopping, once the requests in flight have ended".into(),
            ))
        }
        Request::Call(call) => Ok(super::calls::answer(reception, call, replies).await),
        Request::Query(_) => {
            service
                .report(move |store, policy, now| on_store(&envelope, store, policy, now))
                .await
        }
        Request::Decision(_) | Request::Verdict(_) => {
            service
                .command(move |store, policy, now| on_store(&envelope, store, policy, now))
                .await
        }
    }
}

fn author(envelope: &Envelope) -> Author {
    Author {
        who: envelope.who.clone().unwrap_or_default(),
        reason: envelope.reason.clone(),
    }
}

/// What needs only the database, and so works with no service too.
pub fn on_store(
    envelope: &Envelope,
    store: &mut Store,
    policy: &Policy,
    now: Time,
) -> store::Result<Reply> {
    match &envelope.request {
        Request::Command(_) | Request::Call(_) => {
            Ok(Reply::failed("no-service", "that needs a running service"))
        }
        Request::Decision(decision) => store
            .decide(decision, &author(envelope), policy, now)
            .map(Reply::said),
        Request::Verdict(verdict) => store
            .answer(*verdict, &author(envelope), policy, now)
            .map(Reply::said),
        Request::Query(Query::Inbox) => super::inbox::list(store),
        Request::Query(Query::Sites { site }) => {
            site.iter()
                .try_for_each(|site| report::require_known(store, policy, site))?;
            let (mut sites, mut table) = (Vec::new(), Vec::new());
            report::sites(store, policy, now, site.as_ref(), |site| {
                sites.push(site);
                Ok(())
            })?;
            report::print_sites(&sites, now, &mut table)?;
            Ok(Reply::done(String::from_utf8_lossy(&table), sites))
        }
    }
}

async fn status(service: &Service) -> store::Result<Reply> {
    let (status, now) = (service.status(), service.now());
    let workers = match status.database_error {
        None => service
            .report(|store, _, _| store.workers())
            .await
            .unwrap_or_default(),
        Some(_) => Vec::new(),
    };
    let state = match &status.database_error {
        Some(error) => format!("stopped by its database ({error})"),
        None if let Some(obstacle) = &status.standing_by => format!("standing by ({obstacle})"),
        None if status.window_open => "running".into(),
        None => "waiting for the window".into(),
    };
    let mut text = format!(
        "worker {} is {state}; it started {}\n",
        status.worker,
        terminal::relative(status.started_at, now)
    );
    let _ = writeln!(
        text,
        "{} active, {}, {} seen, {}",
        terminal::counted(status.sites_active as u64, "site"),
        terminal::counted(status.requests, "request"),
        terminal::counted(status.facts, "fact"),
        terminal::counted(status.suspensions, "suspension")
    );
    for worker in workers.iter().filter(|_| workers.len() > 1) {
        let _ = writeln!(
            text,
            "  worker {} at {}, since {}",
            worker.name, worker.address, worker.started_at
        );
    }
    let mut result = json!(status);
    result["workers"] = json!(workers);
    Ok(Reply::done(text, result))
}
