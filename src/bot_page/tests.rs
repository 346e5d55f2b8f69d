use super::*;
use crate::policy::{Overrides, PRESETS};
use std::collections::BTreeSet;

fn policy(settings: &str) -> Policy {
    let text =
        format!("identity.name = 'Bot'\nidentity.info_url = 'https://example.org/bot'\n{settings}");
    Policy::parse(&text, "test.toml".as_ref(), &Overrides::default()).unwrap()
}

#[test]
fn every_language_has_the_same_phrases_with_the_same_values_and_numbers() {
    let shape = |language: &Language| -> Vec<(String, BTreeSet<String>)> {
        let marks = |phrase: &str| {
            let names = phrase
                .split('{')
                .skip(1)
                .filter_map(|piece| piece.split('}').next());
            let numbers = phrase.split(|c: char| !c.is_ascii_digit());
            let code = phrase.split('`').skip(1).step_by(2);
            names
                .chain(numbers)
                .chain(code)
                .filter(|mark| !mark.is_empty())
                .map(String::from)
                .collect()
        };
        language
            .phrases
            .iter()
            .map(|(key, phrase)| (key.clone(), marks(phrase)))
            .collect()
    };
    for language in Language::all() {
        assert_eq!(
            language.phrases.len(),
            Language::english().phrases.len(),
            "{}",
            language.code
        );
        for (theirs, english) in shape(language).iter().zip(shape(Language::english())) {
            assert_eq!(*theirs, english, "{}", language.code);
        }
    }
}

#[test]
fn each_setting_changes_the_page_in_every_language() {
    let base = "public.listen = '127.0.0.1:1'\n";
    let site = |keys: &str| format!("[[site]]\nurl = 'shop.example'\n{keys}");
    let cases = [
        (
            "politeness.min_delay = '1700ms'",
            "at least 1,700 milliseconds",
        ),
        ("politeness.min_delay = '0ms'", "We do not pause"),
        ("politeness.max_crawl_delay = '7s'", "Crawl-delay: 7\n"),
        ("politeness.max_crawl_delay = '47s'", "more than 47 seconds"),
        ("politeness.daily_cap = 1234567", "1,234,567 requests"),
        ("politeness.robots_max_age = '1h'", "within 1 hour:"),
        ("politeness.reply_time_factor = 5", "answers slowly"),
        ("politeness.on_refusal = 'close'", "a single page"),
        ("politeness.on_429 = 'close'", "even once"),
        (
            "politeness.on_errors = 'back-off'",
            "each further suspension lasts 7 days",
        ),
        ("schedule.window = '22:15-04:45'", "between 22:15 and 04:45"),
        ("schedule.window = '22:15-04:45'", "outside our usual hours"),
        (
            "schedule.timezone = 'America/New_York'",
            "America/New_York time",
        ),
        ("schedule.revisit = '36h'", "after 36 hours"),
        ("schedule.revisit = 'adaptive'", "never within 1 hour"),
        ("schedule.revisit = 'never'", "We do not roam"),
        ("schedule.revisit_lists = '8h'", "interval: 8 hours"),
        (
            "schedule.revisit_past_events = false",
            "once the event is over",
        ),
        ("scope.discover = true", "that they lead to"),
        ("keep.content = 'facts'", "not its text"),
        ("keep.content = 'warc'", "archive files"),
        (
            "keep.facts = ['vehicle.year', 'vehicle.price']",
            "For a vehicle: price and year.",
        ),
        ("keep.for = '12d'", "erased 12 days after"),
        ("keep.for = '12d'", "each request, for 12 days"),
        ("keep.ledger = '45d'", "each request, for 45 days"),
        ("extract.command = 'cat'", "a program of our own"),
        ("public.keep_emails = '14d'", "message, for 14 days"),
        ("public.opt_out = 'stop-first'", "as soon as you send"),
        ("public.sources = true", "https://example.org/bot/sources"),
        (
            "public.addresses = ['192.0.2.0/28', '2001:db8::1']",
            "192.0.2.0/28 and 2001:db8::1/128",
        ),
        (
            "public.reverse_dns = 'crawl.example.org'",
            "is crawl.example.org,",
        ),
        (
            "identity.signing_key = 'bot.key'",
            "https://example.org/.well-known/",
        ),
        ("identity.also_obeys = ['Parent']", "Parent"),
        (
            "identity.user_agent = 'Bot/2 ({worker})'",
            "{worker} stands for",
        ),
        (
            "identity.operator = 'Example Ltd.'",
            "run by Example Ltd.\n",
        ),
        (
            "identity.contact = 'bot@example.org'",
            "reach us at bot@example.org.",
        ),
        ("callers.listen = '127.0.0.1:2'", "a listing's photos"),
        (&site("own = true"), "belong to us"),
        (&site("include = ['/docs/admin/*']"), "only look like"),
        (&site("terms_url = '/terms'"), "again after 7 days"),
        (
            &site("search_url = 'https://shop.example/?q={q}'"),
            "a user's search",
        ),
    ];
    for (setting, expected) in cases {
        let (before, after) = (policy(base), policy(&format!("{base}{setting}")));
        let [old, new] = [&before, &after].map(|policy| text(policy, Language::english()));
        assert!(
            new.contains(expected) && !old.contains(expected),
            "{setting}: {new}"
        );
        for language in Language::all() {
            assert_ne!(html(&before, language), html(&after, language), "{setting}");
        }
    }
}

#[test]
fn no_markup_is_left_showing_under_any_preset() {
    for (preset, _) in PRESETS {
        for language in Language::all() {
            let page = text(
                &policy(&format!(
                    "preset = '{preset}'\npublic.listen = '127.0.0.1:1'"
                )),
                language,
            );
            assert!(
                !page.contains(['{', '`', '[', '\\']) && !page.contains("**"),
                "{page}"
            );
        }
    }
}

#[test]
fn the_robots_txt_lines_on_the_page_work_even_above_another_group() {
    let page = markdown(&policy(""), Language::english());
    let url = "https://shop.example/a".parse().unwrap();
    let effects = page.split("```").skip(1).step_by(2).take(2).map(|lines| {
        let body = format!("{lines}\nUser-agent: Rude\nDisallow: /");
        let robots = crate::conduct::robots::Robots::parse(body.as_bytes(), &["Bot".into()]);
        (
            robots.allows(&url),
            robots.crawl_delay.map(|delay| delay.as_secs()),
        )
    });
    assert_eq!(
        effects.collect::<Vec<_>>(),
        [(false, None), (true, Some(10))]
    );
}

#[test]
fn forms_that_are_not_served_are_not_offered() {
    assert!(!markdown(&policy(""), Language::english()).contains("opt-out"));
}

#[test]
fn an_operators_words_stay_text() {
    for words in [
        "1. <script>alert(1)</script> *a* [b](c) &amp; {name} `d`",
        "- a",
        "---",
        "# a",
    ] {
        let policy = policy(&format!(
            "identity.purpose = '{words}'\nidentity.contact = '{words}'\nidentity.user_agent = '``` Bot <i>'"
        ));
        let (text, html) = (
            text(&policy, Language::english()),
            html(&policy, Language::english()),
        );
        assert!(
            text.contains(&format!("\n\n{words}\n\n")) && text.contains("    ``` Bot <i>\n"),
            "{text}"
        );
        assert!(!html.contains("<script") && !html.contains("<i>"));
    }
}

#[test]
fn numbers_are_written_as_each_language_writes_them() {
    let numbers =
        ["en", "FR-ca", "it_IT.UTF-8"].map(|tag| Language::find(tag).unwrap().number(20_000u32));
    assert_eq!(numbers, ["20,000", "20\u{202f}000", "20.000"]);
}
