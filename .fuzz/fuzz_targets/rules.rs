//! A rule as a policy writes it, a line of `---`, and the page or JSON that it is applied to.
#![no_main]

use houseguest::extract::facts::first_json;
use houseguest::policy::rules::{Hints, Kind, Rule};
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (rule, body) = text.split_once("\n---\n").unwrap_or(("", text));
    let rule = toml::from_str::<Rule>(rule).ok();
    if let Some(rule) = &rule {
        let stored = serde_json::to_string(rule).unwrap();
        assert_eq!(&serde_json::from_str::<Rule>(&stored).unwrap(), rule);
    }
    let of_kind = |kind| rule.clone().filter(|rule| rule.check(kind).is_ok());
    let hints = Hints {
        product: of_kind(Kind::Product),
        vehicle: of_kind(Kind::Vehicle),
        event: of_kind(Kind::Event),
        ..Hints::default()
    };
    houseguest_fuzz::read(body.as_bytes(), None, &hints);

    // Whatever the loose parser makes of a text, it reads sound JSON as that is meant.
    if let Ok(Some(mended)) = first_json(body) {
        let sound = mended.to_string();
        if let Ok(meant) = serde_json::from_str::<Value>(&sound) {
            assert_eq!(first_json(&sound), Ok(Some(meant)));
        }
    }
});
