//! `ctl`: through the socket, or with no service straight to the database.

use super::{Context, Done};
use crate::actors::clock;
use crate::control::{self, Envelope, Reply, Request};
use crate::report::terminal;
use crate::store::Store;
use std::io::{self, ErrorKind};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Ctl {
    /// The service's socket [default: houseguest.sock, beside the policy]
    #[arg(long, global = true, value_name = "PATH")]
    socket: Option<PathBuf>,
    /// Why; it is recorded with the decision
    #[arg(long, global = true)]
    reason: Option<String>,
    #[command(subcommand)]
    request: Request,
}

impl Ctl {
    pub fn run(self, context: &Context) -> Done {
        // The policy is not read for this, so that a service can be reached while its file is broken.
        let path = self
            .socket
            .clone()
            .unwrap_or_else(|| context.path().with_file_name("houseguest.sock"));
        let who = ["SUDO_USER", "USER"]
            .into_iter()
            .find_map(|name| std::env::var(name).ok());
        let envelope = Envelope {
            request: self.request,
            who,
            reason: self.reason,
        };
        let show = |reply: &Reply| show(reply, context);
        let error = match UnixStream::connect(&path) {
            Ok(stream) => return control::client::ask(&stream, &envelope, show),
            Err(error) => error,
        };
        let is_absent = matches!(
            error.kind(),
            ErrorKind::NotFound | ErrorKind::ConnectionRefused | ErrorKind::InvalidInput
        );
        anyhow::ensure!(is_absent, "cannot use {}: {error}", path.display());
        let is_elsewhere =
            self.socket.is_some() && !context.has_file() && context.database.is_none();
        if is_elsewhere || matches!(envelope.request, Request::Command(_) | Request::Call(_)) {
            anyhow::bail!(
                "nothing is listening at {}; start `houseguest serve`, or pass --socket",
                path.display()
            );
        }
        let policy = context.policy_or_defaults()?;
        let is_decision = matches!(envelope.request, Request::Decision(_) | Request::Verdict(_));
        // An opt-out may come before the first crawl, but not in a folder that has nothing to do with one.
        let mut store = if is_decision && context.has_file() {
            Store::create(&policy.database)?
        } else {
            context.store(&policy)?
        };
        if is_decision && context.has_file() && store.policy_in_force()? == 0 {
            store.write(|store| store.adopt(&policy, clock::now()))?;
        }
        let reply = control::on_store(&envelope, &mut store, &policy, clock::now())
            .unwrap_or_else(Reply::from);
        if is_decision && reply.ok && !store.workers()?.is_empty() {
            // Workers that we could not reach look for decisions several times a second.
            std::thread::sleep(Duration::from_secs(1));
        }
        show(&reply)?;
        Ok(reply.ok)
    }
}

fn show(reply: &Reply, context: &Context) -> io::Result<()> {
    if !reply.ok {
        eprintln!("houseguest: {}", terminal::lines(&reply.message));
    }
    if reply.ok || context.json {
        context.answer(&reply.result, &reply.message)
    } else {
        Ok(())
    }
}
