use super::Promise::{
    BackOff, DailyCap, Decisions, Gap, NoActions, OneAtATime, Refusals, RetryAfter, Revisits,
    RobotsObeyed, RobotsRead, Suspensions, Window,
};
use super::*;
use crate::conduct::{DAY, HOUR};
use crate::store::inbox::{Letter, Verdict, Wish};
use serde_json::json;

const ONE_HOUR: f64 = 3600.0;
const ONE_DAY: f64 = 24.0 * ONE_HOUR;

/// The promise is kept when the last request waits `least` seconds, and broken when it waits a little less.
#[track_caller]
fn needs_a_wait(promise: Promise, least: f64, settings: &str, story: impl Fn(&mut Ledger, f64)) {
    for (wait, broken) in [(least, &[][..]), (least - 0.01, &[promise])] {
        let mut ledger = Ledger::open(settings);
        story(&mut ledger, wait);
        ledger.breaks(broken);
    }
}

#[test]
fn one_request_at_a_time() {
    let mut ledger = Ledger::open("politeness.min_delay = '0ms'");
    ledger.next(0.0, 200);
    ledger.is_clean();
    ledger.now = ledger.now - Duration::from_millis(1);
    ledger.next(0.0, 200);
    ledger.breaks(&[OneAtATime]);
}

#[test]
fn the_gap_is_the_longest_of_the_three_delays() {
    needs_a_wait(Gap, 3.0, "", |ledger, wait| _ = ledger.next(wait, 200));
    needs_a_wait(
        Gap,
        9.0,
        "[[site]]\nurl = 'a.shop.example'\nmin_delay = '9s'",
        |ledger, wait| {
            ledger.next(wait, 200);
        },
    );
    needs_a_wait(Gap, 7.5, "", |ledger, wait| {
        ledger.read_robots(3.0, "User-agent: *\nCrawl-delay: 7.5");
        ledger.next(wait, 200);
    });
    needs_a_wait(Gap, 20.0, "", |ledger, wait| {
        ledger.decide("slow", json!({"site": "a.shop.example", "delay": "20s"}));
        ledger.next(wait, 200);
    });
}

#[test]
fn a_delay_that_was_lifted_binds_no_more() {
    let mut ledger = Ledger::new("");
    ledger.read_robots(0.0, "User-agent: *\nCrawl-delay: 60");
    ledger.decide("slow", json!({"site": "a.shop.example", "delay": "90s"}));
    ledger.next(90.0, 200);
    ledger.decide("slow", json!({"site": "a.shop.example", "delay": "0s"}));
    ledger.read_robots(60.0, "# welcome");
    ledger.reload("politeness.min_delay = '1s'");
    ledger.next(1.0, 200);
    ledger.is_clean();
}

#[test]
fn a_request_cut_by_a_kill_bears_the_time_of_its_intent() {
    needs_a_wait(Gap, 2.9, "", |ledger, wait| {
        let row = ledger.next(wait, 200);
        (row.ended_at, row.status, row.outcome) = (None, None, None);
    });
}

#[test]
fn errors_double_the_delay_and_successes_halve_it() {
    needs_a_wait(BackOff, 6.0, "", |ledger, wait| {
        for (wait, status) in [(3.0, 500), (6.0, 503), (12.0, 200), (wait, 200)] {
            ledger.next(wait, status);
        }
    });
    needs_a_wait(
        BackOff,
        600.0,
        "politeness.min_delay = '400s'",
        |ledger, wait| {
            ledger.next(400.0, 500);
            ledger.next(wait, 200);
        },
    );
}

#[test]
fn a_429_makes_the_whole_site_wait() {
    needs_a_wait(RetryAfter, 600.0, "", |ledger, wait| {
        ledger.next(3.0, 429);
        ledger.next(wait, 200);
    });
    needs_a_wait(RetryAfter, 40.0, "", |ledger, wait| {
        ledger.next(3.0, 503).retry_after = Some(Duration::from_secs(40));
        ledger.order("resume");
        ledger.next(wait, 200);
    });
}

#[test]
fn the_cap_counts_every_request_until_local_midnight() {
    // The third request ends 6.6 seconds after 03:00 in Paris.
    let settings = "politeness.daily_cap = 3\nschedule.timezone = 'Europe/Paris'";
    needs_a_wait(DailyCap, 21.0 * ONE_HOUR - 6.6, settings, |ledger, wait| {
        ledger.next(3.0, 200);
        ledger.next(3.0, 200).outcome = Some(Outcome::Outage);
        ledger.next(wait, 200);
    });
}

#[test]
fn the_window_holds_unless_a_request_is_forced() {
    let mut ledger =
        Ledger::open("schedule = { window = '22:00-04:00', timezone = 'Europe/Paris' }");
    ledger.next(ONE_HOUR - 1.0, 200);
    ledger.next(ONE_HOUR, 200).forced = true;
    assert_eq!(ledger.audit(&Scope::default()).exceptions.forced, 1);
    ledger.is_clean();
    ledger.next(3.0, 200);
    ledger.breaks(&[Window]);
}

#[test]
fn robots_txt_is_read_first_for_each_origin() {
    let mut ledger = Ledger::new("");
    ledger.get(0.0, "/robots.txt", 503);
    ledger.next(6.0, 200);
    ledger.breaks(&[RobotsRead]);

    let mut ledger = Ledger::open("");
    ledger.next(3.0, 200).url = "http://a.shop.example/".into();
    ledger.breaks(&[RobotsRead]);
}

#[test]
fn robots_txt_is_fresh() {
    let mut ledger = Ledger::open("politeness.robots_max_age = '20m'");
    ledger.next(1199.0, 200);
    ledger.is_clean();
    ledger.next(3.0, 200);
    ledger.breaks(&[RobotsRead]);
}

#[test]
fn a_request_must_name_the_copy_that_was_being_served() {
    let old = "User-agent: *\nAllow: /";
    for claimed in [Some(digest(old.as_bytes())), Some(0), Some(7), None] {
        let mut ledger = Ledger::new("");
        ledger.read_robots(0.0, old);
        ledger.read_robots(3.0, "User-agent: *\nDisallow: /");
        ledger.next(3.0, 200).robots = claimed;
        ledger.breaks(&[RobotsRead]);
    }
}

#[test]
fn a_redirected_robots_txt_counts_once_its_copy_is_kept() {
    for (arrives, broken) in [(true, &[][..]), (false, &[RobotsRead])] {
        let mut ledger = Ledger::new("");
        ledger.read_robots(0.0, "# elsewhere");
        ledger.get(2.0 * ONE_DAY, "/robots.txt", 301);
        if arrives {
            ledger.keep_robots("# elsewhere");
        }
        ledger.next(3.0, 200);
        ledger.breaks(broken);
    }
}

#[test]
fn robots_txt_is_obeyed_even_for_a_caller() {
    let mut ledger = Ledger::new("");
    ledger.read_robots(
        0.0,
        "User-agent: *\nDisallow: /\n\nUser-agent: bot\nDisallow: /*.pdf$",
    );
    ledger.get(3.0, "/a.pdf?x", 200);
    ledger.is_clean();
    ledger.get(3.0, "/a.pdf", 200).purpose = Purpose::Caller;
    ledger.breaks(&[RobotsObeyed]);
    assert!(
        ledger
            .audit(&Scope::default())
            .to_string()
            .contains("/a.pdf: line 5 of robots.txt")
    );
}

#[test]
fn a_refused_url_waits_for_a_person() {
    for (resumed, broken) in [(true, &[][..]), (false, &[Refusals])] {
        let mut ledger = Ledger::open("");
        ledger.get(3.0, "/private", 403);
        ledger.get(9.0 * ONE_DAY, "/robots.txt", 404);
        if resumed {
            ledger.order("resume");
        }
        ledger.get(3.0, "/private", 200).purpose = Purpose::Caller;
        ledger.breaks(broken);
    }
}

#[test]
fn a_refused_seed_waits_for_a_later_day() {
    needs_a_wait(Refusals, 22.0 * ONE_HOUR - 3.4, "", |ledger, wait| {
        ledger.get(3.0, "/", 403).purpose = Purpose::Seed;
        ledger.get(wait, "/", 200).purpose = Purpose::Seed;
    });
}

#[test]
fn refusals_climb_the_ladder() {
    let climb = |ledger: &mut Ledger, waits: &[f64]| {
        for wait in waits {
            (0..3).for_each(|_| _ = ledger.next(3.0, 403));
            ledger.get(*wait, "/robots.txt", 404);
        }
    };
    needs_a_wait(Suspensions, ONE_DAY, "", |ledger, wait| {
        climb(ledger, &[wait])
    });
    needs_a_wait(Suspensions, 3.0 * ONE_DAY, "", |ledger, wait| {
        climb(ledger, &[ONE_DAY, wait])
    });
    needs_a_wait(Suspensions, 7.0 * ONE_DAY, "", |ledger, wait| {
        climb(ledger, &[ONE_DAY, 3.0 * ONE_DAY, wait])
    });
    let mut ledger = Ledger::open("");
    climb(
        &mut ledger,
        &[1.0, 3.0, 7.0, 400.0].map(|days| days * ONE_DAY),
    );
    ledger.breaks(&[Suspensions]);
}

#[test]
fn errors_in_over_a_fifth_suspend() {
    let mut ledger = Ledger::open("");
    for status in [500, 200, 500, 200, 200, 200, 200, 200, 200, 500] {
        ledger.next(60.0, status);
    }
    ledger.is_clean();
    ledger.next(60.0, 200);
    ledger.breaks(&[Suspensions]);
}

#[test]
fn one_refusal_closes_a_site_where_the_policy_says_so() {
    for (settings, status) in [
        ("politeness.on_refusal = 'close'", 403),
        ("politeness.on_429 = 'close'", 429),
    ] {
        let mut ledger = Ledger::open(settings);
        ledger.next(3.0, status);
        ledger.order("resume");
        ledger.next(600.0, status);
        ledger.is_clean();
        ledger.next(600.0, 200);
        ledger.breaks(&[Suspensions]);
    }
}

#[test]
fn a_decision_binds_after_a_second_and_until_it_is_undone() {
    for (stop, go, site) in [
        ("pause", "resume", "a.shop.example"),
        ("opt-out", "opt-in", "shop.example"),
    ] {
        let mut ledger = Ledger::open("politeness.min_delay = '0ms'");
        ledger.decide(stop, json!({ "site": site }));
        ledger.next(0.9, 200);
        ledger.now = ledger.now + HOUR;
        ledger.decide(go, json!({ "site": site }));
        ledger.next(0.0, 200);
        ledger.is_clean();
        ledger.decide(stop, json!({ "site": site }));
        ledger.next(1.0, 200);
        ledger.breaks(&[Decisions]);
    }
}

#[test]
fn a_removed_site_is_read_no_more_until_it_is_added() {
    let mut ledger = Ledger::open("");
    ledger.order("remove");
    ledger.now = ledger.now + HOUR;
    ledger.decide("add", json!({ "url": ledger.site }));
    ledger.next(0.0, 200);
    ledger.is_clean();
    ledger.order("remove");
    ledger.next(3.0, 200);
    ledger.breaks(&[Decisions]);

    let mut ledger = Ledger::open("");
    ledger.reload("[[site]]\nurl = 'a.shop.example'\nnot_read = 'its terms forbid it'");
    ledger.next(3.0, 200);
    ledger.breaks(&[Decisions]);
}

#[test]
fn a_licensed_api_is_held_to_its_own_rate_and_quota() {
    const API: &str = "[[site]]\nurl = 'other.example'
        [[api]]
        url = 'https://a.shop.example/events'
        key = { env = 'KEY', query = 'apikey' }
        rate = '2/s'
        daily_quota = 3
        event = { item = '/events', starts_at = '/start' }";
    let call = |ledger: &mut Ledger, wait| ledger.get(wait, "/events", 200).purpose = Purpose::Api;
    for (waits, broken) in [
        (&[0.5; 3][..], &[][..]),
        (&[0.5, 0.4], &[Gap]),
        (&[0.5; 4], &[DailyCap]),
    ] {
        let mut ledger = Ledger::new(API);
        waits.iter().for_each(|wait| call(&mut ledger, *wait));
        ledger.breaks(broken);
    }
}

#[test]
fn an_owners_stop_binds_until_the_verdict() {
    let mut ledger = Ledger::open("public.opt_out = 'stop-first'");
    let send = |ledger: &mut Ledger| {
        let (email, message) = Default::default();
        let letter = Letter {
            wish: Wish::OptOut,
            site: ledger.site.clone(),
            email,
            message,
        };
        ledger
            .store
            .receive(&letter, &ledger.policy, ledger.now)
            .unwrap()
            .id
    };
    let (id, _copy) = (send(&mut ledger), send(&mut ledger));
    let verdict_at = ledger.now + HOUR;
    ledger
        .store
        .answer(
            Verdict::Reject { id },
            &Author::default(),
            &ledger.policy,
            verdict_at,
        )
        .unwrap();
    ledger.next(ONE_HOUR, 200);
    ledger.is_clean();
    ledger.rows[1].started_at = verdict_at - Duration::from_secs(1);
    ledger.breaks(&[Decisions]);
}

#[test]
fn a_takedown_covers_its_url_alone() {
    let mut ledger = Ledger::open("");
    ledger.decide("takedown", json!({"url": "http://www.a.shop.example/gone"}));
    ledger.get(3.0, "/gone/not", 200);
    ledger.is_clean();
    ledger.get(3.0, "/gone", 200);
    ledger.breaks(&[Decisions]);
}

#[test]
fn links_that_act() {
    for path in [
        "/Cart/add",
        "/wp-login.php",
        "/?add-to-cart=7",
        "/index.php?route=checkout%2Fcart",
    ] {
        let mut ledger =
            Ledger::open("[[site]]\nurl = 'a.shop.example'\ninclude = ['/', '/docs/admin/']");
        for harmless in ["/garden-cart", "/?q=cart", "/docs/admin/backup"] {
            ledger.get(3.0, harmless, 200);
        }
        ledger.is_clean();
        ledger.get(3.0, path, 200);
        ledger.breaks(&[NoActions]);
    }
}

#[test]
fn a_page_is_not_read_before_it_is_due() {
    let twice = |ledger: &mut Ledger, wait| {
        ledger.get(3.0, "/a", 200);
        ledger.get(wait, "/a", 304);
    };
    needs_a_wait(Revisits, 22.0 * ONE_HOUR - 3.4, "", twice);
    needs_a_wait(
        Revisits,
        12.0 * ONE_HOUR,
        "schedule.timezone = 'America/New_York'",
        twice,
    );
    needs_a_wait(
        Revisits,
        8.0 * ONE_HOUR,
        "schedule.revisit_lists = '8h'",
        twice,
    );
    needs_a_wait(Revisits, 5.0 * ONE_HOUR, "schedule.revisit = '5h'", twice);
    needs_a_wait(Revisits, ONE_HOUR, "schedule.revisit = 'adaptive'", twice);
}

#[test]
fn a_first_429_or_a_dropped_connection_is_retried_once() {
    for outcome in [Outcome::Busy, Outcome::Dropped] {
        let mut ledger = Ledger::open("");
        ledger.get(3.0, "/a", 429).outcome = Some(outcome);
        ledger.get(600.0, "/a", 429).outcome = Some(outcome);
        ledger.get(600.0, "/a", 200).purpose = Purpose::Caller;
        ledger.is_clean();
        ledger.get(3.0, "/a", 200);
        ledger.breaks(&[Revisits]);
    }
}

#[test]
fn a_missing_row_or_policy_is_noticed() {
    let mut ledger = Ledger::open("");
    (0..3).for_each(|_| _ = ledger.next(3.0, 200));
    ledger.rows.remove(2);
    ledger.breaks(&[Promise::Ledger]);

    let mut ledger = Ledger::open("");
    ledger.next(3.0, 200).policy = 1;
    ledger.breaks(&[Promise::Ledger]);
}

#[test]
fn expired_rows_raise_no_false_alarm() {
    let mut whole = Ledger::open("");
    for status in [
        [200; 30].as_slice(),
        &[500, 200, 500, 200, 500],
        &[200; 20],
        &[403; 3],
    ]
    .concat()
    {
        whole.next(60.0, status);
    }
    whole.get(ONE_DAY, "/robots.txt", 403);
    whole.get(ONE_DAY, "/robots.txt", 403);
    whole.get(ONE_DAY, "/robots.txt", 404);
    for expired in 0..whole.rows.len() {
        let mut ledger = Ledger::new("");
        ledger.rows = whole.rows[expired..].to_vec();
        ledger.is_clean();
    }
}

#[test]
fn a_report_on_one_site_and_period_shows_nothing_else() {
    let mut ledger = Ledger::open("");
    ledger.next(1.0, 200);
    ledger.get(ONE_HOUR, "/no", 403);
    ledger.next(4.5, 200);
    let site = std::mem::replace(&mut ledger.site, SiteName::stored("rival.example"));
    ledger.next(0.0, 403);
    let report = ledger.audit(&Scope {
        site: Some(site),
        from: Some(START + HOUR),
        to: Some(START + DAY),
    });
    let text = report.to_string();
    assert!(report.is_clean() && report.requests == 2, "{text}");
    for evidence in [
        "Shortest gap: 4.500s, where 3s was due",
        "Busiest day: 4 of 5000",
        "/no gave 403; the next request was at 2027-01-04 03:00:06 UTC",
    ] {
        assert!(text.contains(evidence), "{text}");
    }
    assert!(!format!("{text}{}", json!(report)).contains("rival"));
    assert_eq!(
        ledger
            .audit(&Scope {
                to: Some(START + HOUR),
                ..Scope::default()
            })
            .requests,
        2
    );
}
