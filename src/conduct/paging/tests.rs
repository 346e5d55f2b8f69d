use super::*;
use crate::policy::api::Key;
use serde_json::json;
use std::collections::HashSet;

const NOW: Time = Time(1_800_000_000_000_000);

fn api(paging: Value, split: Value) -> Api {
    Api {
        origin: "https://a.example".into(),
        key: Key {
            env: "KEY".into(),
            query: Some("key".into()),
            header: None,
            scheme: None,
        },
        paging: serde_json::from_value(paging).unwrap(),
        split: serde_json::from_value(split).unwrap(),
    }
}

fn page<'a>(api: &'a Api, url: &'a Url, reply: &'a Value, count: usize) -> ApiPage<'a> {
    ApiPage {
        api,
        url,
        reply,
        count,
        now: NOW,
        horizon: NOW + DAY * 365,
    }
}

fn url(query: &str) -> Url {
    format!("https://a.example/list?{query}").parse().unwrap()
}

fn sequel(paging: &Value, query: &str, reply: Value, count: usize) -> Sequel {
    page(
        &api(paging.clone(), Value::Null),
        &url(query),
        &reply,
        count,
    )
    .sequel()
}

#[test]
fn numbers_run_to_the_last_page_or_else_an_empty_one() {
    let counted = &json!({"by": "number", "query": "p", "first": 0, "pages": "/pages"});
    assert_eq!(
        sequel(counted, "x=a,b", json!({"pages": 2}), 5),
        Sequel::Next(url("x=a,b&p=1"))
    );
    assert_eq!(
        sequel(counted, "p=1", json!({"pages": "2"}), 5),
        Sequel::End
    );
    assert!(matches!(
        sequel(counted, "", json!({"error": 1}), 0),
        Sequel::Broken(_)
    ));
    let open = &json!({"by": "number", "query": "p", "first": 1});
    assert_eq!(
        sequel(open, "p=7", json!({}), 5),
        Sequel::NextIfNews(url("p=8"))
    );
    assert_eq!(sequel(open, "p=8", json!({}), 0), Sequel::End);
}

#[test]
fn a_token_is_escaped_and_outlasts_an_empty_page() {
    let paging = &json!({"by": "token", "query": "c", "token": "/next", "more": "/more"});
    let after = |reply| sequel(paging, "c=old&x=1", reply, 0);
    assert_eq!(
        after(json!({"more": true, "next": "a&b="})),
        Sequel::Next(url("x=1&c=a%26b%3D"))
    );
    assert_eq!(after(json!({"more": false, "next": "a"})), Sequel::End);
    for reply in [
        json!({"more": true}),
        json!({}),
        json!({"more": true, "next": "x".repeat(3000)}),
    ] {
        assert!(matches!(after(reply), Sequel::Broken(_)));
    }
}

#[test]
fn a_link_loses_the_key_and_stays_on_the_origin() {
    let paging = &json!({"by": "link", "link": "/next"});
    let after = |link: Value| sequel(paging, "", json!({"next": link}), 1);
    assert_eq!(after(json!("?key=1&after=9")), Sequel::Next(url("after=9")));
    assert_eq!(after(Value::Null), Sequel::End);
    for link in [
        "http://a.example/",
        "//a.example:8443/",
        "//www.a.example/",
        "//me@a.example/",
    ] {
        assert!(matches!(after(json!(link)), Sequel::Broken(_)), "{link}");
    }
}

/// Reads a list of events with these starts, 20 to a page and 100 at most to a query. Gives the events that were
/// seen, the requests made, and whether an overflow was noticed.
fn read_capped(starts: &[Time]) -> (usize, usize, bool) {
    let api = api(
        json!({"by": "number", "query": "p", "first": 0, "pages": "/pages"}),
        json!({"total": "/total", "cap": 100, "from": "from", "to": "to"}),
    );
    let (mut url, mut seen, mut asked, mut overflows) =
        (url("x=1"), HashSet::new(), HashSet::new(), false);
    loop {
        assert!(asked.insert(url.clone()), "{url} was asked for twice");
        let query = page(&api, &url, &Value::Null, 0);
        let window = query.window(api.split.as_ref().unwrap());
        let is_within =
            |at: &usize| window.is_none_or(|(from, to)| (from..=to).contains(&starts[*at]));
        let found: Vec<_> = (0..starts.len()).filter(is_within).collect();
        let skipped = (query.pages_so_far() as usize - 1) * 20;
        assert!(skipped < 100, "{url} is past the cap");
        let shown: Vec<_> = found.iter().skip(skipped).take(20).collect();
        seen.extend(shown.iter().map(|at| **at));
        let reply = json!({"total": found.len(), "pages": found.len().div_ceil(20)});
        let page = page(&api, &url, &reply, shown.len());
        overflows |= page.overflows();
        match page.sequel() {
            Sequel::Next(next) => url = next,
            Sequel::End => return (seen.len(), asked.len(), overflows),
            other => panic!("{other:?}"),
        }
    }
}

#[test]
fn splitting_by_date_finds_every_event_for_few_more_requests() {
    let mut random = fastrand::Rng::with_seed(5);
    for count in [0, 100, 101, 700, 3000] {
        // Most events are near.
        let starts: Vec<_> = (0..count)
            .map(|_| NOW + (DAY * 365).mul_f64(random.f64().powf(1.5)))
            .collect();
        let (seen, requests, overflows) = read_capped(&starts);
        assert_eq!((seen, overflows), (count, false));
        assert!(
            requests <= count / 10 + 5,
            "{requests} requests for {count} events"
        );
    }
}

#[test]
fn an_hour_over_the_cap_is_noticed_and_the_rest_is_still_read() {
    let mut starts = vec![NOW + DAY * 10 + HOUR / 7; 150];
    starts.push(NOW + DAY * 300);
    let (seen, _, overflows) = read_capped(&starts);
    assert_eq!((seen, overflows), (101, true));
}
