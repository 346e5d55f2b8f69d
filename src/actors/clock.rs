//! The time, as the rules are told it.

use crate::conduct::{Time, day};
use crate::policy::Schedule;
use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

static START: LazyLock<(Time, Instant)> = LazyLock::new(|| {
    // A pause between the two readings would skew every stored time, and so the next process's first delay.
    let read_both = |_| {
        let (before, time) = (Instant::now(), wall());
        (before.elapsed(), time, before)
    };
    let (_, time, instant) = (0..5)
        .map(read_both)
        .min()
        .expect("there are five readings");
    (time, instant)
});

/// The wall clock at the process's start, plus the time since. No jump of the wall clock can shorten a wait.
pub fn now() -> Time {
    let (time, instant) = *START;
    time + instant.elapsed()
}

/// When this process began.
pub fn start() -> Time {
    START.0
}

/// The system's clock, which may jump.
pub fn wall() -> Time {
    Time::ZERO
        + SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default()
        + skipped()
}

/// Zero while the window is open. After a jump nobody knows which clock is right, so both must show it open.
pub fn wait_for_window(schedule: &Schedule) -> Duration {
    let wait = |time| day::opens_at(schedule, time) - time;
    wait(now()).max(wait(wall()))
}

/// The end-to-end tests let days pass with this. A release build has no such thing.
fn skipped() -> Duration {
    let seconds = || {
        std::env::var("HOUSEGUEST_TEST_SKIP_SECONDS")
            .ok()?
            .parse()
            .ok()
    };
    Duration::from_secs(cfg!(debug_assertions).then(seconds).flatten().unwrap_or(0))
}

pub async fn sleep_until(time: Time) {
    let wait = time - now();
    if !wait.is_zero() {
        tokio::time::sleep(wait).await;
    }
}
