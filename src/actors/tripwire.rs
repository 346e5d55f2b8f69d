//! Panics on request, so that the end-to-end tests can see them contained. A release build has no such thing.

/// With `HOUSEGUEST_TEST_PANIC="parser /bad"`, the parser panics on each URL that holds `/bad`.
pub fn cross(place: &str, url: &str) {
    if cfg!(debug_assertions)
        && let Ok(wire) = std::env::var("HOUSEGUEST_TEST_PANIC")
        && let Some((wired, part)) = wire.split_once(' ')
    {
        assert!(
            wired != place || !url.contains(part),
            "a test asked for this"
        );
    }
}
