use super::{Listing, Subject, charts, overview_page, site_page};
use crate::conduct::{DAY, HOUR};
use crate::report::SiteStanding;
use crate::report::sample::{Sample, site_of};
use crate::store::decisions::Decision;
use crate::store::ledger::Request;
use select::document::Document;
use select::predicate::{Attr, Class, Name, Predicate};
use serde_json::json;
use std::time::Duration;

const SHOP: &str = "https://shop.example";

fn overview(sample: &mut Sample, listing: Listing) -> Document {
    let html = overview_page(&mut sample.store, &sample.policy, sample.now, &listing);
    html.unwrap().as_str().into()
}

fn shop(sample: &mut Sample, explain: &str) -> Document {
    let subject = Subject {
        name: site_of(SHOP),
        explain: explain.into(),
    };
    let html = site_page(&mut sample.store, &sample.policy, sample.now, &subject);
    html.unwrap().unwrap().as_str().into()
}

fn texts(page: &Document, wanted: impl Predicate) -> Vec<String> {
    page.find(wanted).map(|node| node.text()).collect()
}

fn names(page: &Document) -> Vec<String> {
    texts(page, Class("sites").descendant(Name("a")))
}

fn ledger(sample: &mut Sample) -> Vec<Request> {
    sample.store.requests_after(0, None, 1000).unwrap()
}

#[test]
fn the_pages_of_the_list_hold_each_site_once_with_trouble_first() {
    let mut sample = Sample::new("");
    let mut wanted = vec!["shop.example".to_string(), "hall.example".into()];
    for n in 0..110 {
        wanted.push(format!("site{n:03}.example"));
        sample.decide(Decision::Add {
            url: wanted[n + 2].clone(),
        });
    }
    (0..3).for_each(|_| sample.request(SHOP, 403));
    let pages = [0, 2, usize::MAX].map(|page| {
        overview(
            &mut sample,
            Listing {
                page,
                ..Listing::default()
            },
        )
    });
    assert_eq!(pages.iter().flat_map(names).collect::<Vec<_>>(), wanted);
    assert_eq!(
        texts(&pages[0], Class("why")),
        ["It refused us (suspension 1). That ends in 24h."]
    );
    assert!(texts(&pages[2], Attr("rel", "next")).is_empty());

    let mut found = |search: &str, standing| {
        names(&overview(
            &mut sample,
            Listing {
                search: search.into(),
                standing,
                page: 1,
            },
        ))
    };
    assert_eq!(found(" SITE10", None).len(), 10);
    assert_eq!(
        found("https://www.hall.example/agenda", None),
        ["hall.example"]
    );
    assert_eq!(found("", Some(SiteStanding::Suspended)), ["shop.example"]);
    assert!(found("%", None).is_empty());
}

#[test]
fn text_from_sites_and_visitors_stays_text() {
    let (mut sample, markup) = (Sample::new(""), "\"'></pre><script>alert(1)</script>");
    sample.robots(SHOP, format!("# {markup}").as_bytes());
    let fact = json!({"kind": "product", "name": markup, "price": markup, "currency": markup});
    sample.read(&format!("{SHOP}/a"), None, &[fact]);
    let searched = overview(
        &mut sample,
        Listing {
            search: markup.into(),
            ..Listing::default()
        },
    );
    assert_eq!(searched.find(Attr("value", markup)).count(), 1);
    let site = shop(&mut sample, markup);
    assert!(texts(&site, Name("a")).contains(&markup.into()));
    assert!(
        [searched, site]
            .iter()
            .all(|page| page.find(Name("script")).count() == 0)
    );
}

#[test]
fn a_sites_page_shows_what_is_kept_until_it_expires() {
    let mut sample = Sample::new("[keep]\nfor = '10d'");
    sample.robots(SHOP, b"User-agent: *\nCrawl-delay: 7\nDisallow: /private");
    for price in ["20", "15"] {
        sample.read(
            &format!("{SHOP}/table"),
            None,
            &[json!({"kind": "product", "price": price})],
        );
        sample.skip(HOUR);
    }
    let page = shop(&mut sample, "/private/a");
    assert!(texts(&page, Attr("id", "explanation"))[0].contains("line 3: Disallow: /private"));
    assert!(texts(&page, Name("main"))[0].contains("promise is 7s"));
    assert_eq!(texts(&page, Class("trend")), ["Between 15.0 and 20.0"]);
    sample.skip(DAY * 10);
    assert!(!texts(&shop(&mut sample, ""), Name("main"))[0].contains("/table"));
}

#[test]
fn gaps_count_from_the_end_of_the_last_reply() {
    let mut sample = Sample::new("");
    for seconds in [0, 3, 2, 4000] {
        sample.skip(Duration::from_secs(seconds));
        sample.request(SHOP, 200);
    }
    let gaps = charts::gaps(&ledger(&mut sample), Some(Duration::from_secs(3))).unwrap();
    let heights: Vec<_> = gaps.chart.marks.iter().map(|mark| mark.y).collect();
    assert_eq!(
        (heights, gaps.promise_y),
        (vec![66.67, 77.78, 0.0], Some(66.67))
    );
    assert_eq!((gaps.under, gaps.shortest.as_str()), (1, "2.000s"));
}

#[test]
fn bars_stack_requests_by_how_they_ended() {
    let mut sample = Sample::new("");
    [200, 304, 403, 500]
        .into_iter()
        .for_each(|status| sample.request(SHOP, status));
    sample.skip(DAY);
    sample.request(SHOP, 200);
    let volume = charts::volume(&ledger(&mut sample)).unwrap();
    let bars: Vec<_> = volume
        .chart
        .marks
        .iter()
        .map(|mark| (mark.x, mark.y, mark.height))
        .collect();
    assert_eq!(volume.bar.0, HOUR);
    assert_eq!(
        bars,
        [
            (0.0, 50.0, 50.0),
            (0.0, 25.0, 25.0),
            (0.0, 0.0, 25.0),
            (96.0, 75.0, 25.0)
        ]
    );
}
