//! Page numbers, a cap on paging, and a key in the query.

use super::*;
use chrono::{DateTime, NaiveDateTime, TimeDelta, Utc};

const EXAMPLE: &str = include_str!("../../../examples/apis/ticketmaster.toml");
const DATE: &str = "%Y-%m-%dT%H:%M:%SZ";

/// Discovery v2, as its reference describes it.
fn discovery(site: &Site, events: Vec<(DateTime<Utc>, Value)>) {
    site.with("*", move |hit| {
        let query = query(hit);
        if query.get("apikey").is_none_or(|key| key != KEY) {
            return reply(401, json!({"fault": {"faultstring": "Invalid ApiKey"}}));
        }
        let number = |key, usual| query.get(key).map_or(usual, |text| text.parse().unwrap());
        let (size, page): (usize, usize) = (number("size", 20), number("page", 0));
        let time = |key| Some(NaiveDateTime::parse_from_str(query.get(key)?, DATE).unwrap().and_utc());
        let (from, to) = (time("startDateTime"), time("endDateTime"));
        if size > 200 || size * page >= 1000 {
            return reply(400, json!({"errors": [{"code": "DIS1035", "detail": "API Limits Exceeded"}]}));
        }
        let is_within = |start: &DateTime<Utc>| from.is_none_or(|from| from <= *start) && to.is_none_or(|to| *start <= to);
        let found: Vec<_> = events.iter().filter(|(start, _)| is_within(start)).collect();
        let shown: Vec<_> = found.iter().skip(size * page).take(size).map(|(_, event)| event).collect();
        let mut body = json!({
            "_links": {"self": {"href": hit.path}},
            "page": {"size": size, "totalElements": found.len(), "totalPages": found.len().div_ceil(size), "number": page},
        });
        if !shown.is_empty() {
            body["_embedded"] = json!({"events": shown});
        }
        reply(200, body)
    });
}

#[test]
fn the_example_reads_each_field_and_an_empty_list() {
    let world = World::new();
    let site = world.site();
    let priced = json!({"id": "G1", "name": "Night Owls", "url": "https://tickets.example/G1",
        "dates": {"start": {"localDate": "2031-03-06", "localTime": "20:00:00", "dateTime": "2031-03-06T19:00:00Z"},
            "timezone": "Europe/Paris", "status": {"code": "canceled"}},
        "priceRanges": [{"currency": "EUR", "min": 24.5, "max": 60.0}], "_embedded": {"venues": [{"name": "Le Hangar"}]}});
    let untimed = json!({"id": "G2", "name": "Fair", "dates": {"start": {"localDate": "2031-04-01"}, "status": {"code": "onsale"}}});
    discovery(&site, vec![(world.now(), priced), (world.now(), untimed)]);
    configure(&world, EXAMPLE, &site);
    crawl(&world);
    let mut facts = world.export("facts");
    facts.sort_by_key(|fact| fact["title"].to_string());
    assert_has(
        &facts[0],
        json!({"starts_at": "2031-04-01", "status": "scheduled", "price_min": null}),
    );
    assert_has(
        &facts[1],
        json!({"source": "api", "url": "https://tickets.example/G1", "venue": "Le Hangar",
        "status": "cancelled", "price_min": "24.50", "price_max": "60", "currency": "EUR"}),
    );
    let start = DateTime::parse_from_rfc3339(facts[1]["starts_at"].as_str().unwrap());
    assert_eq!(start, DateTime::parse_from_rfc3339("2031-03-06T19:00:00Z"));
    assert_eq!((site.hits().len(), site.count("/robots.txt")), (1, 0));
    assert!(world.ok(&["page"]).contains("licensed its API"));

    discovery(&site, Vec::new());
    world.skip(9 * HOUR);
    crawl(&world);
    assert_eq!(titles(&world), [""; 0]);
}

#[test]
fn over_a_thousand_events_are_read_by_splitting_the_dates() {
    let world = World::new();
    let site = world.site();
    let event = |number: i64| {
        let start = world.now() + TimeDelta::hours(3 * number);
        let dates = json!({"start": {"dateTime": start.format(DATE).to_string()}});
        (
            start,
            json!({"id": number, "name": format!("Show {number}"), "dates": dates}),
        )
    };
    discovery(&site, (0..1100).map(event).collect());
    configure(&world, EXAMPLE, &site);
    crawl(&world);
    assert_eq!(world.export("facts").len(), 1100);
    assert!(site.hits().len() <= 10 && site.hits().iter().all(|hit| hit.status == 200));
    site.assert_spaced(10);
}

#[test]
fn a_missing_key_stops_the_start_and_a_wrong_one_waits_for_resume() {
    let world = World::new();
    let site = world.site();
    let event = json!({"name": "Fair", "dates": {"start": {"localDate": "2031-04-01"}}});
    discovery(&site, vec![(world.now(), event)]);
    configure(&world, EXAMPLE, &site);
    world.set_env("TICKETMASTER_KEY", "");
    let (code, said) = world.run(&["crawl"]);
    assert!(
        code == 2 && said.contains("TICKETMASTER_KEY, which is not set"),
        "{said}"
    );

    world.set_env("TICKETMASTER_KEY", "another-key");
    assert!(crawl(&world).contains("check the key"));
    world.set_env("TICKETMASTER_KEY", KEY);
    crawl(&world);
    assert_eq!(site.hits().len(), 1);
    world.ok(&["ctl", "resume", &site.name]);
    crawl(&world);
    assert_eq!(titles(&world), ["Fair"]);
}
