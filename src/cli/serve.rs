//! `serve`.

use super::run::{self, Signals};
use super::{Context, Done};
use crate::actors::{Options, Service, Work};
use crate::control::Socket;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Serve {
    /// This process's name in the ledger, and in place of {worker} in the User-Agent
    #[arg(long, value_name = "NAME", default_value = "main", value_parser = worker_name)]
    worker: String,
    /// Where to listen [default: houseguest.sock, beside the policy]
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,
    /// Put this policy in force although the other workers run another
    #[arg(long)]
    replace_policy: bool,
}

fn worker_name(text: &str) -> Result<String, &'static str> {
    let is_plain = (1..=64).contains(&text.len())
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    is_plain
        .then(|| text.into())
        .ok_or("use up to 64 letters, digits, dots, - and _")
}

impl Serve {
    pub fn run(self, context: &Context) -> Done {
        let policy = context.policy()?;
        actix_rt::System::new().block_on(async {
            let (path, signals) = (
                self.socket.unwrap_or_else(|| policy.socket()),
                Signals::catch()?,
            );
            let socket = Socket::bind(&path)?;
            let address = policy.callers.listen.map_or(
                std::path::absolute(&path)?.display().to_string(),
                |listen| format!("http://{listen}"),
            );
            let options = Options {
                work: Work::Serve,
                worker: self.worker,
                address,
                replaces_policy: self.replace_policy,
            };
            let listeners = crate::web::Listeners::bind(&policy)?;
            let running = Service::start(policy, options)?;
            listeners.serve(&running.service)?;
            eprintln!(
                "Serving. `houseguest ctl` reaches this process at {}.",
                path.display()
            );
            run::to_the_end(running, Some(socket), signals, None)
                .await
                .map(|_| true)
        })
    }
}
