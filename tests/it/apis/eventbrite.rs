//! Continuation tokens, several lists, and a key in a header.

use super::*;

const EXAMPLE: &str = include_str!("../../../examples/apis/eventbrite.toml");

fn event(title: &str) -> Value {
    let price = |amount| json!({"major_value": amount, "currency": "EUR"});
    json!({"id": title, "name": {"text": title}, "url": format!("https://tickets.example/{title}"), "status": "live",
        "start": {"local": "2031-07-10T20:00:00", "utc": "2031-07-10T18:00:00Z", "timezone": "Europe/Rome"},
        "end": {"local": "2031-07-10T23:00:00"}, "venue": {"name": "Cortile"},
        "ticket_availability": {"minimum_ticket_price": price("12.00"), "maximum_ticket_price": price("18.50")}})
}

/// The organisation has these pages of events, and the venue one event. Its tokens are good for this `day` only.
/// The page `!` fails, and the page `429` is busy once.
fn api(site: &Site, day: u8, pages: &'static [&'static str]) {
    let mut is_busy = true;
    site.with("*", move |hit| {
        if hit.headers.get("authorization") != Some(&format!("Bearer {KEY}")) {
            return reply(401, json!({"error": "INVALID_AUTH"}));
        }
        let pages = if hit.path.starts_with("/v3/venues/") { &["V"] } else { pages };
        let token = |page: usize| format!("day {day}, page {page}==");
        let page = match query(hit).get("continuation") {
            None => Some(0),
            Some(given) => (1..pages.len()).find(|page| token(*page) == *given),
        };
        let Some(page) = page else {
            return reply(400, json!({"error": "BAD_CONTINUATION_TOKEN"}));
        };
        match pages[page] {
            "!" => reply(500, json!({"error": "INTERNAL_ERROR"})),
            "429" if std::mem::take(&mut is_busy) => reply(429, json!({"error": "HIT_RATE_LIMIT"})),
            titles => reply(200, json!({
                "events": titles.split_whitespace().map(event).collect::<Vec<_>>(),
                "pagination": {"has_more_items": page + 1 < pages.len(), "continuation": token(page + 1)},
            })),
        }
    });
}

fn started(pages: &'static [&'static str], example: &str) -> (World, Site) {
    let world = World::new();
    let site = world.site();
    api(&site, 0, pages);
    configure(&world, example, &site);
    crawl(&world);
    (world, site)
}

fn next_day(world: &World, site: &Site, day: u8, pages: &'static [&'static str]) {
    api(site, day, pages);
    world.skip(DAY);
    crawl(world);
}

#[test]
fn an_event_that_moves_between_pages_stays_and_one_that_vanishes_is_gone() {
    let (world, site) = started(&["A B", "", "C D"], EXAMPLE);
    assert_eq!(titles(&world), ["A", "B", "C", "D", "V"]);
    assert_has(
        &world.export("facts")[0],
        json!({"starts_at": "2031-07-10T20:00:00+02:00",
        "ends_at": "2031-07-10T23:00:00+02:00", "venue": "Cortile", "status": "scheduled",
        "price_min": "12", "price_max": "18.50", "currency": "EUR"}),
    );
    next_day(&world, &site, 1, &["E A", "B D"]);
    assert_eq!(titles(&world), ["A", "B", "D", "E", "V"]);
    let changes = world.export("changes");
    let changes = changes[5..]
        .iter()
        .map(|row| format!("{} {}", row["change"], row["url"]));
    assert_eq!(
        changes.collect::<Vec<_>>(),
        [
            r#""new" "https://tickets.example/E""#,
            r#""gone" "https://tickets.example/C""#
        ]
    );
    assert_eq!(site.hits().len(), 4 + 3);
    assert!(site.hits().iter().all(|hit| hit.status == 200));
}

#[test]
fn a_round_that_breaks_off_leaves_the_rest_stale_until_a_whole_one() {
    let (world, site) = started(&["A", "B", "C"], EXAMPLE);
    next_day(&world, &site, 1, &["A", "!", "C"]);
    assert_eq!(
        site.hits().iter().filter(|hit| hit.status == 500).count(),
        2
    );
    assert_eq!(titles(&world), ["A", "B?", "C?", "V"]);
    next_day(&world, &site, 2, &["A", "B"]);
    assert_eq!(titles(&world), ["A", "B", "V"]);
}

#[test]
fn the_rate_limit_holds_the_round_for_ten_minutes() {
    let (world, site) = started(&["A", "429", "C"], EXAMPLE);
    crawl(&world);
    assert_eq!(site.hits().last().unwrap().status, 429);
    world.skip(11 * 60);
    crawl(&world);
    assert_eq!(titles(&world), ["429", "A", "C", "V"]);
}

#[test]
fn the_quota_outlasts_a_restart_and_a_stale_token_only_starts_the_round_again() {
    let example = EXAMPLE
        .replace("48000", "4")
        .replace("seeds =", "# seeds =");
    let (world, site) = started(&["A", "B", "C", "D", "E"], &example);
    crawl(&world);
    assert_eq!((site.hits().len(), titles(&world).len()), (4, 4));
    next_day(&world, &site, 1, &["A B", "C E"]);
    assert_eq!(
        site.hits()[4..]
            .iter()
            .map(|hit| hit.status)
            .collect::<Vec<_>>(),
        [400, 200, 200]
    );
    assert_eq!(titles(&world), ["A", "B", "C", "E"]);
}

#[test]
fn a_list_that_leaves_the_policy_and_an_event_taken_down_are_gone() {
    let (world, site) = started(&["A B"], EXAMPLE);
    world.ok(&["ctl", "takedown", "https://tickets.example/B"]);
    assert_eq!(titles(&world), ["A", "V"]);
    configure(&world, &EXAMPLE.replace("seeds =", "# seeds ="), &site);
    next_day(&world, &site, 1, &["A B"]);
    assert_eq!(
        (titles(&world), site.hits().len()),
        (vec!["A".to_owned()], 3)
    );
    assert!(!world.on_disk("tickets.example/B"));
}
