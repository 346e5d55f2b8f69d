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
                if let Err(error) = run(&policy, &line).await {
                    log::error!("notify.command failed: {error}");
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

async fn run(policy: &Policy, line: &str) -> anyhow::Result<()> {
    let mut command = tokio::process::Command::from(policy.command(&policy.notify.command));
    let command = command.stdin(Stdio::piped()).stdout(Stdio::null());
    let mut running = Running(command.process_group(0).spawn()?);
    let run = async {
        if let Some(mut input) = running.0.stdin.take() {
            // A command need not read its event.
            let _ = input.write_all(line.as_bytes()).await;
        }
        running.0.wait().await
    };
    let status = tokio::time::timeout(LONGEST_RUN, run).await;
    let status = status.map_err(|_| anyhow::anyhow!("it was stopped after {LONGEST_RUN:?}"))??;
    anyhow::ensure!(status.success(), "{status}");
    Ok(())
}

/// Unless it has ended, it is killed when this is dropped.
struct Running(tokio::process::Child);

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(leader) = self.0.id() {
            super::process_group::kill(leader);
        }
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[actix_rt::test]
    async fn a_command_that_is_given_up_takes_its_children_with_it() {
        let (folder, mut policy) = (tempfile::tempdir().unwrap(), Policy::default());
        policy.folder = folder.path().into();
        let line = "sleep 600 & echo $! > new; mv new child; wait";
        policy.notify.command = ["sh", "-c", line].map(String::from).into();
        let read = |path| std::fs::read_to_string(path).unwrap_or_default();
        let until = async |holds: &dyn Fn() -> bool| {
            while !holds() {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        };
        let has_started = || folder.path().join("child").exists();
        tokio::select! {
            ended = run(&policy, "{}") => panic!("{ended:?}"),
            () = until(&has_started) => {}
        }
        let child = read(folder.path().join("child"));
        let is_dead = || read(format!("/proc/{}/cmdline", child.trim()).into()).is_empty();
        let death = tokio::time::timeout(Duration::from_secs(60), until(&is_dead));
        assert!(death.await.is_ok());
    }
}
