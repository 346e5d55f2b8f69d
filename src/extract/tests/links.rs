//! Links, encodings and robots directives of HTML pages.

use super::*;

#[test]
fn links_of_every_kind() {
    let reading = CASE.read(
        r##"<link rel=next href=2><link rel=stylesheet href=s.css><link rel=alternate hreflang=fr href=fr>
        <link rel="Alternate" type="application/rss+xml" href="/feed"><link rel=alternate type=text/calendar href=/cal>
        <A HREF=" a#top "></A><area href=b><iframe src=c></iframe><frame src=d><a href="#top"><a href="">
        <a href=e rel="ugc NoFollow"><a href="mailto:a@site.test"><a href="http://["><a href="/e.ICS?x">
        <a href="webcal://site.test/w"><a href="f?x=1&amp;y=2&copy=3&#38;z">"##,
    );
    let pages = [
        "/dir/2",
        "/feed",
        "/cal",
        "/dir/a",
        "/dir/b",
        "/dir/c",
        "/dir/d",
        "/e.ICS?x",
        "/w",
        "/dir/f?x=1&y=2&copy=3&z",
    ];
    assert_eq!(addresses(&reading), pages);
    let kinds: Vec<_> = reading
        .links
        .iter()
        .map(|link| link.kind)
        .filter(|&kind| kind != LinkKind::Page)
        .collect();
    assert_eq!(
        kinds,
        [
            LinkKind::Feed,
            LinkKind::Calendar,
            LinkKind::Calendar,
            LinkKind::Calendar
        ]
    );
}

#[test]
fn the_first_base_counts_wherever_it_stands() {
    assert_eq!(
        CASE.links("<a href=a><base target=_top><base href=/one/><base href=/two/>"),
        ["/one/a"]
    );
    assert_eq!(
        CASE.links("<base href='javascript:x'><a href=a>"),
        ["/dir/a"]
    );
}

#[test]
fn a_link_is_dropped_only_if_its_url_was_given_before() {
    let mut random = fastrand::Rng::with_seed(4);
    let parts = [
        "/",
        "//",
        "../",
        "./",
        "a",
        "b/",
        "?",
        "?q",
        "#f",
        " ",
        "\t",
        "\\",
        "http:",
        "https://h/",
        "..",
    ];
    let (mut seen, mut given, mut dropped) = (HashSet::new(), HashSet::new(), 0);
    for _ in 0..20_000 {
        let mut pick = |items: &[&'static str]| items[random.usize(..items.len())];
        let url = [
            pick(&["http://h/", "https://h/", "http://i/"]),
            pick(&["", "b/", "b/b/", "b//"]),
            pick(&["", "a", "a?q"]),
        ]
        .concat();
        let html = format!(
            "<a href=\"{}{}{}\">",
            pick(&parts),
            pick(&parts),
            pick(&["", "a", "?q"])
        );
        let case = Case { url: &url, ..CASE };
        let is_dropped = case.read_after(&html, &mut seen).links.is_empty();
        for link in case.links(&html) {
            assert!(!(given.insert(link) && is_dropped), "{html} on {url}");
            dropped += usize::from(is_dropped);
        }
    }
    assert!(dropped > 8000, "{dropped}");
}

#[test]
fn links_that_are_not_given_are_not_marked_as_seen() {
    let mut seen = HashSet::new();
    assert!(
        CASE.read_after("<a href=a><meta name=robots content=nofollow>", &mut seen)
            .links
            .is_empty()
    );
    assert!(seen.is_empty());
}

#[test]
fn a_page_cannot_give_links_without_bound() {
    assert_eq!(
        CASE.links(format!("<base href=/{}/><a href=a>", "b".repeat(3000))),
        ["/dir/a"]
    );
    let html: String = (0..50_010).map(|n| format!("<a href={n}>")).collect();
    let mut seen = HashSet::new();
    assert!(
        CASE.read_after(&html, &mut seen)
            .problem
            .unwrap()
            .contains("50000")
    );
    assert_eq!(CASE.read_after(&html, &mut seen).links.len(), 10);
}

#[test]
fn paths_are_utf8_and_queries_keep_the_pages_encoding() {
    let latin = ["/dir/%C3%A9?%E9%26%2320320%3B"];
    let link = b"<a href='\xe9?\xe9&#20320;'>";
    assert_eq!(CASE.links(link), latin);
    let declared = [
        b"<meta http-equiv=Content-Type content='text/html; charset=koi8-r'>",
        &link[..],
    ]
    .concat();
    assert!(CASE.links(&declared)[0].starts_with("/dir/%D0%98?%E9"));
    assert_eq!(
        Case {
            content_type: Some("text/html; Charset=\"ISO-8859-1\""),
            ..CASE
        }
        .links(&declared),
        latin
    );

    let utf8 = ["/dir/%C3%A9?%C3%A9"];
    assert_eq!(CASE.links("<!-- <meta charset=gbk> --><a href=é?é>"), utf8);
    assert_eq!(CASE.links("<meta charset=utf-16><a href=é?é>"), utf8);
    assert_eq!(
        Case {
            content_type: Some("text/html;charset=gbk"),
            ..CASE
        }
        .links("\u{feff}<a href=é?é>"),
        utf8
    );
    assert_eq!(
        CASE.links(
            "\u{feff}<a href=é?é>"
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect::<Vec<_>>()
        ),
        utf8
    );
}

#[test]
fn a_refresh_leads_elsewhere_or_is_none() {
    for (content, target) in [
        ("0;url=/a", Some("/a")),
        ("5 , URL = '/a' x", Some("/a")),
        ("0.5; /a?url=b&amp;c", Some("/a")),
        ("30", None),
        ("30; url=page?q=1#top", None),
        ("url=/a", None),
        ("0; url=javascript:go()", None),
    ] {
        let reading = CASE.read(format!("<meta http-equiv=REFRESH content=\"{content}\">"));
        assert_eq!(reading.refresh.as_ref().map(Url::path), target, "{content}");
    }
}

#[test]
fn directives_apply_when_general_or_in_our_name() {
    let flags = |reading: Reading| {
        let Directives {
            noindex,
            nofollow,
            noarchive,
            ..
        } = reading.directives;
        [noindex, nofollow, noarchive].map(u8::from)
    };
    for (header, expected) in [
        ("None", [1, 1, 0]),
        ("noindex nofollow", [1, 1, 0]),
        ("all, max-image-preview:none, noarchive", [0, 0, 1]),
        ("other: noindex, nofollow, testbot: noarchive", [0, 0, 1]),
        ("noindex, other: max-snippet: 3, nofollow", [1, 0, 0]),
        (
            "unavailable_after: 1 Jan 2030 10:00:00 GMT, nofollow",
            [0, 1, 0],
        ),
    ] {
        assert_eq!(
            flags(
                Case {
                    robots_tags: &[header],
                    ..CASE
                }
                .read("<p>")
            ),
            expected,
            "{header}"
        );
    }
    let metas = "<meta name=ROBOTS content=NoIndex><meta name=other content=nofollow><meta name=testbot content=noarchive>";
    assert_eq!(flags(CASE.read(metas)), [1, 0, 1]);
}

#[test]
fn unavailable_after_takes_three_kinds_of_date() {
    for date in [
        "Friday, 25-Jun-27 15:00:00 GMT",
        "Fri, 25 Jun 2027 07:00:00 PST",
        "2027-06-25T17:00+02:00",
    ] {
        let header = format!("TestBot: unavailable_after: {date}, noarchive");
        let directives = Case {
            robots_tags: &[&header, "unavailable_after: soon"],
            ..CASE
        }
        .read("<p>")
        .directives;
        assert_eq!(
            directives.unavailable_after,
            instant("2027-06-25T15:00:00Z"),
            "{date}"
        );
        assert!(directives.noarchive);
    }
}

#[test]
fn images_are_listed_once_with_the_pages_own_first() {
    let html = r#"<img src=a srcset="a 1x,b,c 2x, d, e 9w"><img src="data:,x"><img src=""><meta property=og:image content=/o>"#;
    let images = CASE.read(html).images;
    assert_eq!(
        images.iter().map(Url::path).collect::<Vec<_>>(),
        ["/o", "/dir/a", "/dir/b,c", "/dir/d", "/dir/e"]
    );
}

#[test]
fn images_and_outward_links_are_bounded() {
    let html =
        String::from_iter((0..10_010).map(|n| format!("<img src={n}><a href=//b.test/{n}>")));
    let reading = Case { text: true, ..CASE }.read(html);
    assert_eq!(
        (reading.images.len(), reading.outward.len()),
        (10_000, 1_000)
    );
}
