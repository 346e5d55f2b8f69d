//! Text for a terminal: nothing in it that the terminal would obey, and durations as people say them.

use crate::conduct::Time;
use crate::policy::Span;
use std::time::Duration;

fn is_obeyed(c: char) -> bool {
    // The ranges reorder what is shown around them.
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text that stays on its line.
pub fn line(text: &str) -> String {
    text.replace('\t', " ").replace(is_obeyed, "\u{fffd}")
}

/// Text that keeps its tabs and line ends.
pub fn lines(text: &str) -> String {
    text.replace(
        |c| is_obeyed(c) && !matches!(c, '\t' | '\n' | '\r'),
        "\u{fffd}",
    )
}

/// In its largest unit, rounded down.
pub fn roughly(duration: Duration) -> String {
    match duration.as_secs() {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m", seconds / 60),
        seconds @ ..172_800 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

/// Such as `3h ago` or `in 2d`.
pub fn relative(time: Time, now: Time) -> String {
    if time > now {
        format!("in {}", roughly(time - now))
    } else {
        format!("{} ago", roughly(now - time))
    }
}

/// A delay as the policy would write it. One too large to hold has no seconds.
pub fn delay(seconds: Option<f64>) -> String {
    let delay = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    delay.map_or("for ever".into(), |delay| Span(delay).to_string())
}

pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
