//! A run of the binary, and what it costs. Linux only.

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub struct Process {
    pub child: Child,
    peak: u64,
}

impl Process {
    /// `HOUSEGUEST_BIN` names another build to measure.
    pub fn start(folder: &Path, args: &[&str]) -> Self {
        let binary =
            std::env::var("HOUSEGUEST_BIN").unwrap_or(env!("CARGO_BIN_EXE_houseguest").into());
        let child = Command::new(binary)
            .args(args)
            .current_dir(folder)
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        Self { child, peak: 0 }
    }

    /// Its CPU-seconds, and its peak megabytes.
    pub fn wait(&mut self) -> (f64, u64) {
        let (began, before) = (Instant::now(), children_cpu());
        while self.child.try_wait().unwrap().is_none() {
            self.watch();
            std::thread::sleep((began.elapsed() / 20).min(Duration::from_millis(20)));
        }
        (children_cpu() - before, self.peak)
    }

    pub fn stop(&mut self) -> (f64, u64) {
        self.watch();
        self.child.kill().unwrap();
        self.wait()
    }

    fn watch(&mut self) {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id()))
            .unwrap_or_default();
        let kilobytes = status.lines().find_map(|line| {
            line.strip_prefix("VmHWM:")?
                .split_whitespace()
                .next()?
                .parse::<u64>()
                .ok()
        });
        self.peak = kilobytes.map_or(self.peak, |kilobytes| kilobytes / 1024);
    }
}

/// User and system time of the children that have been waited for; /proc counts it in hundredths of a second.
fn children_cpu() -> f64 {
    let stat = std::fs::read_to_string("/proc/self/stat").unwrap();
    stat.rsplit(") ")
        .next()
        .unwrap()
        .split(' ')
        .skip(13)
        .take(2)
        .map(|ticks| ticks.parse::<f64>().unwrap() / 100.0)
        .sum()
}
