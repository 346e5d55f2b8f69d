//! One short text, read as a date, a price, an `X-Robots-Tag` and an address.
#![no_main]

use houseguest::conduct::normal_form::normalise;
use houseguest::extract::facts::Price;
use houseguest::extract::{Directives, dates};
use houseguest::policy::rules::Hints;
use houseguest::policy::{SiteName, parse_web_url};
use houseguest_fuzz::{TODAY, check_amount, check_times, french};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for hints in [Hints::default(), french()] {
        if let Some(when) = dates::parse(text, &hints, TODAY) {
            check_times(&when.starts_at, when.ends_at.as_deref());
            let again = dates::parse(&when.starts_at, &hints, TODAY);
            assert_eq!(again.map(|when| when.starts_at), Some(when.starts_at));
        }
    }

    let prices = Price::all_in(text, Some("KWD")).into_iter();
    for price in prices.chain(Price::from_data(text, None)) {
        check_amount(&price.amount);
    }

    // Nothing in one header takes back what another said.
    let headers = ["noindex".into(), text.into()];
    assert!(Directives::from_headers(&headers, &["Bot".into()]).noindex);

    if let Ok(url) = parse_web_url(text) {
        let normal = normalise(url.clone());
        assert_eq!(normalise(normal.as_str().parse().unwrap()), normal);
        assert_eq!(SiteName::of(&normal), SiteName::of(&url));
    }
});
