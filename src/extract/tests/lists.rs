//! Formats, sitemaps and feeds.

use super::*;

#[test]
fn the_body_outranks_a_wrong_content_type() {
    for (content_type, body, format) in [
        (
            Some("text/html"),
            "\n<?xml version='1.0'?><!-- a > b --><s:urlset/>",
            Format::Sitemap,
        ),
        (
            Some("application/rss+xml"),
            "<!DOCTYPE html><html>Not found",
            Format::Html,
        ),
        (Some("text/plain"), "<title>Wait</title>", Format::Html),
        (Some("text/html"), "Warning: <a href=a>", Format::Html),
        (
            Some("text/html"),
            "\u{feff}begin:vcalendar\r\n",
            Format::Calendar,
        ),
        (
            Some("text/plain"),
            "User-agent: *\nDisallow: /</",
            Format::Text,
        ),
        (Some("text/css"), "a { top: 0 }", Format::Unreadable),
        (Some("image/svg+xml"), "<svg/>", Format::Unreadable),
        (None, "<?xml version='1.0'?><html>", Format::Html),
        (None, "<?xml version='1.0'?><other/>", Format::Unreadable),
        (None, "BEGIN:VCALENDAR\rVERSION:2.0", Format::Calendar),
        (None, "<feed>", Format::Feed),
        (None, " [1]\n", Format::Json),
        (None, "GIF89a\0", Format::Unreadable),
        (None, "", Format::Text),
    ] {
        assert_eq!(
            Case {
                content_type,
                ..CASE
            }
            .read(body)
            .format,
            format,
            "{body}"
        );
    }
}

#[test]
fn a_sitemap_as_sites_really_write_it() {
    let xml = "\u{feff}\r\n<?xml version=\"1.0\"?><urlset>
        <url><image:image><image:loc>/i</image:loc></image:image><loc>\n  http://site.test/a\n</loc>
        <lastmod>2026-03-04</lastmod></url>
        <url><loc>/b?x=1&amp;y=2&z=3</loc><lastmod>never</lastmod><xhtml:link href='/fr'/></url>
        <url><loc/></url><url><loc><![CDATA[/c?d&amp;]]></loc></url></urlset>";
    let mut seen = HashSet::new();
    let reading = CASE.read_after(gzip(xml), &mut seen);
    assert_eq!(addresses(&reading), ["/a", "/b?x=1&y=2&z=3", "/c?d&amp;"]);
    assert_eq!(
        (reading.links[0].lastmod, reading.problem),
        (instant("2026-03-04T00:00:00Z"), None)
    );
    assert_eq!(
        addresses(&CASE.read_after(xml, &mut seen)),
        ["/a"],
        "dated entries are always given"
    );
}

#[test]
fn an_index_lists_sitemaps() {
    let links = CASE
        .read("<sitemapindex><sitemap><loc>/s.xml</loc></sitemap></sitemapindex>")
        .links;
    assert_eq!(
        (links[0].url.path(), links[0].kind),
        ("/s.xml", LinkKind::Sitemap)
    );
}

#[test]
fn feeds_give_their_entries() {
    let rss = CASE.read(
        "<rss><channel><link>/home</link><item><link>/a</link><pubDate>Mon, 5 Jan 2027 10:00 +0100</pubDate></item>
        <item><guid>http://site.test/b</guid><description>a<br>b</description></item><item><link>/c</link></item><item><guid isPermaLink='false'>http://x/</guid></item></channel></rss>",
    );
    assert_eq!(addresses(&rss), ["/a", "/b", "/c"]);
    assert_eq!(rss.links[0].lastmod, instant("2027-01-05T09:00:00Z"));
    let atom = "<feed><link href='/self'/><entry><link rel='edit' href='/e'/><link href='/a?b&amp;c'/></entry></feed>";
    assert_eq!(CASE.links(atom), ["/a?b&c"]);
}

#[test]
fn a_broken_or_overlong_list_gives_what_came_before_and_says_so() {
    let cut = CASE.read("<urlset><url><loc>/a</loc></url><url><loc>/b");
    assert_eq!(addresses(&cut), ["/a"]);
    assert!(cut.problem.unwrap().contains("cut short"));
    assert!(
        CASE.read(format!("<urlset>{}", "<a>".repeat(100)))
            .problem
            .unwrap()
            .contains("nested")
    );

    let long = CASE.read(
        (0..50_001)
            .map(|n| format!("http://site.test/{n}\r\n\r\n"))
            .collect::<String>(),
    );
    assert_eq!((long.format, long.links.len()), (Format::Sitemap, 50_000));
    assert!(long.problem.unwrap().contains("50000"));
    assert!(
        CASE.read(gzip(vec![b' '; 1 << 20]).repeat(51))
            .problem
            .unwrap()
            .contains("once unpacked")
    );
}

#[test]
fn only_a_sitemap_may_unpack_to_more_than_a_page() {
    let padded = |start| CASE.read([gzip(start), gzip(vec![b' '; 1 << 20]).repeat(10)].concat());
    assert_eq!(
        addresses(&padded("<urlset><url><loc>/a</loc></url></urlset>")),
        ["/a"]
    );
    let page = padded("<html><a href=/a>");
    assert!(page.links.is_empty() && page.problem.unwrap().contains("no sitemap"));
}
