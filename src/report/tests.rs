use super::sample::{Sample, site_of, text};
use super::{Explanation, SiteFilter, SiteReport, SiteStanding, Verdict};
use crate::conduct::page::{Bar, Purpose};
use crate::conduct::site::Hold;
use crate::conduct::{DAY, HOUR};
use crate::policy::{SiteName, Span};
use crate::store::decisions::Decision;
use crate::store::visits::Visit;
use crate::store::{Admission, Found};
use serde_json::json;

const SHOP: &str = "https://shop.example";

fn reports(sample: &mut Sample, only: Option<&SiteName>) -> Vec<SiteReport> {
    let mut all = Vec::new();
    super::sites(
        &mut sample.store,
        &sample.policy,
        sample.now,
        only,
        |site| {
            all.push(site);
            Ok(())
        },
    )
    .unwrap();
    all
}

fn shop(sample: &mut Sample) -> SiteReport {
    reports(sample, Some(&site_of(SHOP))).remove(0)
}

fn explain(sample: &mut Sample, url: &str) -> Explanation {
    let url = url::Url::parse(SHOP).unwrap().join(url).unwrap();
    super::explain(&mut sample.store, &sample.policy, sample.now, url).unwrap()
}

#[test]
fn a_suspended_site_comes_first_with_why_and_until_when() {
    let mut sample = Sample::new("");
    (0..3).for_each(|_| sample.request(SHOP, 403));
    let all = reports(&mut sample, None);
    assert_eq!(
        (all[0].standing, all[0].until),
        (SiteStanding::Suspended, Some(sample.now + DAY))
    );
    assert_eq!(
        (all[0].requests_today, all[1].standing),
        (3, SiteStanding::Good)
    );
    let mut table = Vec::new();
    super::print_sites(&all, sample.now, &mut table).unwrap();
    let table = String::from_utf8(table).unwrap();
    assert!(
        table.contains("it refused us (suspension 1); until 2027-01-16 08:00:03 UTC"),
        "{table}"
    );
    sample.skip(DAY);
    assert_eq!(
        (shop(&mut sample).standing, shop(&mut sample).requests_today),
        (SiteStanding::Good, 0)
    );
}

#[test]
fn a_site_that_stopped_giving_facts_comes_before_the_other_good_ones() {
    let (mut sample, url) = (Sample::new(""), format!("{SHOP}/car"));
    sample.read(&url, None, &[json!({"kind": "vehicle"})]);
    sample.read(&url, None, &[]);
    let now = sample.now;
    sample
        .store
        .write(|store| store.judge_yield(&site_of(SHOP), now))
        .unwrap();
    assert_eq!(reports(&mut sample, None)[0].yield_dropped_at, Some(now));
}

#[test]
fn the_roll_and_the_reports_agree_on_standing() {
    let mut sample = Sample::new("[politeness]\non_refusal = 'close'");
    for url in [
        "a.hall.example",
        "paused.example",
        "removed.example",
        "good.example",
    ] {
        sample.decide(Decision::Add { url: url.into() });
    }
    sample.request(SHOP, 403);
    sample.decide(Decision::OptOut {
        site: site_of("hall.example"),
    });
    sample.decide(Decision::Pause {
        site: site_of("paused.example"),
    });
    sample.decide(Decision::Remove {
        site: site_of("removed.example"),
        erase: false,
    });
    let all = reports(&mut sample, None);
    let counts = SiteStanding::ALL.iter().map(|&standing| {
        let filter = SiteFilter {
            standing: Some(standing),
            ..SiteFilter::default()
        };
        let roll = super::roll(&mut sample.store, &sample.policy, sample.now, &filter).unwrap();
        let mut rolled: Vec<_> = roll.sites.iter().map(|entry| &entry.name).collect();
        rolled.sort();
        let reported = all.iter().filter(|site| site.standing == standing);
        assert_eq!(reported.map(|site| &site.site).collect::<Vec<_>>(), rolled);
        rolled.len()
    });
    assert_eq!(counts.collect::<Vec<_>>(), [1, 0, 1, 1, 2, 1]);
}

#[test]
fn sites_read_together_are_as_each_is_alone() {
    let mut sample = Sample::new("[scope]\ndiscover = true");
    let found = (0..250).map(|n| format!("https://s{n}.domain{}.example/", n % 90));
    let found = found.map(|url| Found {
        elsewhere: Some((site_of(&url), Admission::Link)),
        ..Found::new(url, Purpose::Page)
    });
    sample.visit(Visit {
        links: found.collect(),
        ..Visit::new(site_of(SHOP), None, sample.now)
    });
    sample.robots(SHOP, b"User-agent: *\nCrawl-delay: 7\n");
    sample.read(&format!("{SHOP}/car"), None, &[json!({"kind": "vehicle"})]);
    let all = reports(&mut sample, None);
    assert_eq!(all.len(), 252);
    let Sample { store, policy, .. } = &mut sample;
    for report in &all {
        let row = store.site(report.site.id()).unwrap().unwrap();
        let alone = store.conduct(&row, policy).unwrap();
        assert_eq!(
            (report.daily_cap, report.delay_seconds, report.pages_due),
            (alone.daily_cap(), Some(alone.delay().as_secs_f64()), 1),
            "{}",
            report.site
        );
    }
    assert!(all.is_sorted_by_key(|report| &report.site));
    assert_eq!((all[251].facts, all[251].delay_seconds), (1, Some(7.0)));
}

#[test]
fn a_pass_is_bound_by_the_cap_or_by_the_window() {
    let mut sample =
        Sample::new("[politeness]\ndaily_cap = 11\n[schedule]\nwindow = '23:30-00:30'");
    (1..30).for_each(|n| sample.link(&format!("{SHOP}/{n}")));
    let report = shop(&mut sample);
    assert_eq!(
        (report.pages_known, report.pages_due, report.days_for_pass),
        (30, 30, Some(3))
    );
    sample.decide(Decision::Slow {
        site: site_of(SHOP),
        delay: Span(HOUR / 2),
    });
    assert_eq!(shop(&mut sample).days_for_pass, Some(15));
    sample.robots(SHOP, b"User-agent: *\nCrawl-delay: 1e99");
    let report = shop(&mut sample);
    assert_eq!((report.delay_seconds, report.days_for_pass), (None, None));
}

#[test]
fn freshness_counts_only_pages_with_facts() {
    let mut sample = Sample::new("");
    let fact = json!({"kind": "vehicle"});
    sample.read(&format!("{SHOP}/about"), text("us"), &[]);
    sample.read(&format!("{SHOP}/cars"), None, &[fact.clone(), fact]);
    let report = shop(&mut sample);
    assert_eq!(
        (report.pages_live, report.pages_with_facts, report.facts),
        (2, 1, 2)
    );
    assert_eq!(report.facts_oldest_at, Some(sample.now));
}

#[test]
fn the_lines_of_robots_txt_are_shown_however_it_was_saved() {
    let body = "\u{feff}# hello\nUser-agent: *\nCrawl-delay: 4\n\nUser-agent: RudeBot\nAllow: /b\nDisallow: / # \u{1b}[2J";
    for ending in ["\n", "\r\n", "\r"] {
        let mut sample = Sample::new("");
        sample.robots(SHOP, body.replace('\n', ending).as_bytes());
        // An old copy still explains.
        sample.skip(DAY * 2);
        let answer = explain(&mut sample, "/a");
        let text = answer.to_string();
        assert_eq!(answer.bar, Some(Bar::Robots));
        for line in [
            "line 2: User-agent: *\n",
            "line 5: User-agent: RudeBot\n",
            "line 7: Disallow: / #",
        ] {
            assert!(text.contains(line), "{text}");
        }
        assert!(!text.contains('\u{1b}'));
        assert!(
            explain(&mut sample, "/b")
                .to_string()
                .contains("line 6: Allow: /b")
        );
    }
}

#[test]
fn urls_outside_the_frontier_are_explained() {
    let mut sample = Sample::new(
        "[[site]]\nurl = 'shop.example'\ninclude = ['/p/*']\nexclude = ['/x', '/*?sort=']",
    );
    sample.decide(Decision::Takedown {
        url: format!("{SHOP}/p/gone"),
    });
    for (url, bar) in [
        ("https://other.example/", Some(Bar::NotListed)),
        ("/blog", Some(Bar::NotIncluded)),
        ("/p/?sort=up", Some(Bar::Excluded)),
        ("/p/cart", Some(Bar::Action)),
        ("/p/a/a/a", Some(Bar::Trap)),
        ("http://www.shop.example/p/gone", Some(Bar::TakenDown)),
        ("/p/new", None),
    ] {
        let answer = explain(&mut sample, url);
        let verdict = bar.map_or(Verdict::Unknown, |_| Verdict::Barred);
        assert_eq!(
            (answer.bar, answer.verdict, answer.next_due),
            (bar, verdict, None),
            "{url}"
        );
    }
    assert_eq!(explain(&mut sample, "/p/?sort=up").patterns, ["/*?sort="]);
    assert_eq!(
        explain(&mut sample, "http://shop.example/").known_as,
        Some(format!("{SHOP}/"))
    );
}

#[test]
fn the_next_visit_waits_for_the_site_and_the_window() {
    let mut sample = Sample::new("[schedule]\nwindow = '10:00-12:00'");
    sample.link(&format!("{SHOP}/a"));
    let queued = explain(&mut sample, "/a#top");
    assert_eq!(
        (queued.verdict, queued.next_due),
        (Verdict::Queued, Some(sample.now + HOUR * 2))
    );
    assert_eq!(queued.found_on, Some(format!("{SHOP}/")));
    sample.read(&format!("{SHOP}/b"), None, &[]);
    assert_eq!(explain(&mut sample, "/b").verdict, Verdict::Read);
    (0..3).for_each(|n| sample.fail(&format!("{SHOP}/{n}"), 403));
    let (refused, waiting) = (explain(&mut sample, "/0"), explain(&mut sample, "/a"));
    assert_eq!((refused.bar, refused.next_due), (Some(Bar::Refused), None));
    assert_eq!(waiting.site_hold.unwrap().hold, Hold::Suspended);
    assert_eq!(waiting.next_due, queued.next_due.map(|due| due + DAY));
}
