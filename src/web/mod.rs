//! The pages that the service serves over HTTP, each set on a listener of its own.

/// Starts an `HttpServer` on one thread, and leaves signals to the service. A function could not name its type.
macro_rules! run_on {
    ($listener:expr, $server:expr) => {{
        let server = $server.workers(1).disable_signals().shutdown_timeout(1);
        Ok(server.listen($listener)?.run())
    }};
}

pub mod callers;
pub mod dashboard;
pub mod public;

use crate::actors::Service;
use crate::policy::Policy;
use actix_web::dev::Server;
use anyhow::Context;
use std::net::TcpListener;

type Start = fn(Service, TcpListener) -> std::io::Result<Server>;

/// They are bound before the crawl starts, so that an address in use stops `serve` before any request.
pub struct Listeners(Vec<(&'static str, TcpListener, Start)>);

impl Listeners {
    pub fn bind(policy: &Policy) -> anyhow::Result<Self> {
        if policy.callers.listen.is_some() {
            callers::Token::from_environment(policy)?;
        }
        let wanted = [
            ("callers", policy.callers.listen, callers::start as Start),
            ("public", policy.public.listen, public::start as Start),
            (
                "dashboard",
                policy.dashboard.listen,
                dashboard::start as Start,
            ),
        ];
        let mut bound = Vec::new();
        for (table, address, start) in wanted {
            if let Some(address) = address {
                let listener = TcpListener::bind(address).with_context(|| {
                    format!("cannot listen at {address}, which is {table}.listen")
                })?;
                bound.push((table, listener, start));
            }
        }
        Ok(Self(bound))
    }

    pub fn serve(self, service: &Service) -> std::io::Result<()> {
        for (table, listener, start) in self.0 {
            eprintln!(
                "The {table} pages are at http://{}/",
                listener.local_addr()?
            );
            actix_rt::spawn(start(service.clone(), listener)?);
        }
        Ok(())
    }
}
