//! Hands events to `notify.command`, one at a time, each as a line of JSON on its standard input.

use crate::policy::Policy;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;
use tokio::io::AsyncWriteExt;
use tokio::sync::mpsc;

const LONGEST_RUN: Duration = Duration::from_secs(30);
const MOST_WAITING: usize = 1000;

pub struct Notifier {
    events: mpsc::Sender<(Arc<Policy>, String)>,
    task: actix_rt::task::JoinHandle<()>,
}

impl Notifier {
    pub fn start() -> Self {
        let (events, mut waiting) = mpsc::channel::<(Arc<Policy>, String)>(MOST_WAITING);
        let task = actix_rt::spawn(async move {
            while let Some((policy, line)) = waiting.recv().await {
                match tokio::time::timeout(LONGEST_RUN, run(&policy, &line)).await {
                    Ok(Ok(())) => {}
                    Ok(Err(error)) => log::error!("notify.command failed: {error}"),
                    Err(_) => log::error!("notify.command was stopped after {LONGEST_RUN:?}"),
                }
            }
        });
        Self { events, task }
    }

    pub fn send(&self, policy: &Arc<Policy>, mut event: serde_json::Value) {
        event["at"] = serde_json::json!(super::clock::now());
        if !policy.notify.command.is_empty()
            && self
                .events
                .try_send((policy.clone(), format!("{event}\n")))
                .is_err()
        {
            log::error!(
                "notify.command is {MOST_WAITING} events behind, so it will not hear of this {}",
                event["event"]
            );
        }
    }

    /// Lets the waiting events go out.
    pub async fn finish(self) {
        drop(self.events);
        let _ = tokio::time::timeout(LONGEST_RUN, self.task).await;
    }
}

async fn run(policy: &Policy, line: &str) -> std::io::Result<()> {
    let mut command = tokio::process::Command::from(policy.command(&policy.notify.command));
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .kill_on_drop(true)
        .spawn()?;
    if let Some(mut input) = child.stdin.take() {
        // A command need not read its event.
        let _ = input.write_all(line.as_bytes()).await;
    }
    let status = child.wait().await?;
    if status.success() {
        Ok(())
    } else {
        Err(std::io::Error::other(status.to_string()))
    }
}
