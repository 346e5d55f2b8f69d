//! Runs the actors to their end, with the socket and the signals that steer them.

use crate::actors::{PassReport, Running, Service};
use crate::callers::Reception;
use crate::control::{ControlActor, Socket};
use actix::Actor;
use anyhow::Context;
use std::future::pending;
use std::time::Duration;
use tokio::signal::unix::{Signal, SignalKind, signal};

const SIGXFSZ: i32 = 25;

/// Made before any work starts, so that no signal finds the process unprepared.
pub struct Signals([Signal; 3]);

impl Signals {
    pub fn catch() -> std::io::Result<Self> {
        // Once it has a handler, a write past `ulimit -f` fails as on a full disk, and does not kill the process.
        drop(signal(SignalKind::from_raw(SIGXFSZ))?);
        Ok(Self([
            signal(SignalKind::interrupt())?,
            signal(SignalKind::terminate())?,
            signal(SignalKind::hangup())?,
        ]))
    }
}

/// `every_tick` is called a few times a second.
pub async fn to_the_end(
    running: Running,
    socket: Option<Socket>,
    signals: Signals,
    mut every_tick: Option<&mut dyn FnMut(&Service)>,
) -> anyhow::Result<PassReport> {
    let (Running { service, mut done }, Signals([mut interrupt, mut terminate, mut hang_up])) =
        (running, signals);
    let reception = Reception::new(service.clone());
    actix_rt::spawn(reception.clone().tidy());
    let control = ControlActor {
        service: service.clone(),
        reception,
    }
    .start();
    let mut listen = std::pin::pin!(async {
        match &socket {
            Some(socket) => socket.serve(control).await,
            None => pending::<()>().await,
        }
    });
    let (mut ticks, mut is_draining) = (tokio::time::interval(Duration::from_millis(200)), false);
    loop {
        tokio::select! {
            report = &mut done => {
                service.see_callers_off().await;
                return report.context("the scheduler stopped unexpectedly")?;
            }
            () = &mut listen => {}
            _ = ticks.tick(), if every_tick.is_some() => every_tick.iter_mut().for_each(|tick| tick(&service)),
            _ = hang_up.recv() => match service.reload().await {
                Ok(()) => log::warn!("the policy is reloaded"),
                Err(error) => log::error!("nothing has changed: {error:#}"),
            },
            _ = terminate.recv() => service.drain(),
            _ = interrupt.recv() => {
                anyhow::ensure!(!std::mem::replace(&mut is_draining, true), "interrupted; the pages in flight wait for their next visit");
                eprintln!("\nFinishing the requests in flight. Interrupt again to stop at once.");
                service.drain();
            }
        }
    }
}
