//! A file that an operator hands over, read as a policy, a list of seeds and an access log.
#![no_main]

use houseguest::audit::AccessLog;
use houseguest::cli::parse_seeds;
use houseguest::policy::{Overrides, Policy, Revisit, Size, Window};
use std::fmt::{Debug, Display};
use std::path::Path;
use std::str::FromStr;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(log) = AccessLog::read(bytes, &["Bot".into()]) {
        assert!(log.entries.is_sorted_by(|a, b| a.line < b.line));
    }

    let text = &*String::from_utf8_lossy(bytes);
    if let Ok(seeds) = parse_seeds(text) {
        let saved_on_windows = text.replace("\r\n", "\n").replace('\n', "\r\n");
        assert_eq!(parse_seeds(&saved_on_windows), Ok(seeds));
    }

    check_value::<Revisit>(text);
    check_value::<Size>(text);
    check_value::<Window>(text);
    let overrides = Overrides {
        contact: Some("bot@example.org".into()),
        ..Overrides::default()
    };
    let version = |text: &str| {
        let policy = Policy::parse(text, Path::new("houseguest.toml"), &overrides);
        policy.ok().map(|policy| policy.version)
    };
    // A comment changes no promise.
    if let Some(valid) = version(text) {
        assert_eq!(version(&format!("{text}\n# é")), Some(valid));
    }
});

/// A setting is shown in a form that can be pasted back.
fn check_value<T: FromStr<Err: Debug> + Display>(text: &str) {
    if let Ok(shown) = text.parse::<T>().map(|value| value.to_string()) {
        assert_eq!(shown.parse::<T>().unwrap().to_string(), shown);
    }
}
