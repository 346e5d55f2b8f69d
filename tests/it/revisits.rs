//! Adaptive revisits, feeds and news sitemaps.

use crate::support::prose::*;
use crate::support::*;

fn xml(text: String) -> Reply {
    Reply::of("application/xml", text)
}

fn hours_later(world: &World, hours: u64) {
    world.skip(hours * HOUR);
    world.days_later(0);
}

#[test]
fn a_page_is_read_as_often_as_it_changes() {
    let world = searching("");
    let site = world.site();
    let old = httpdate::fmt_http_date((world.now() - chrono::Days::new(700)).into());
    site.on("/", page(&["/busy", "/quiet", "/old"]))
        .with("/busy", |_| article(&fastrand::u64(..).to_string(), ""))
        .in_turn(
            "/quiet",
            [article("owls", "").header("ETag", "1"), status(304)],
        )
        .on("/old", article("bats", "").header("Last-Modified", &old));
    world.crawl(&[&site]);
    (0..6).for_each(|_| hours_later(&world, 12));
    let [busy, quiet, old] = ["/busy", "/quiet", "/old"].map(|path| site.count(path));
    assert!(
        busy >= 6 && (2..=4).contains(&quiet) && old == 1,
        "{busy} {quiet} {old}"
    );
}

#[test]
fn lastmod_brings_a_visit_forward_until_it_proves_false() {
    let world = searching("");
    let (site, paths) = (world.site(), ["/a", "/b", "/c"]);
    let old = httpdate::fmt_http_date((world.now() - chrono::Days::new(700)).into());
    site.on("*", article("owls", "").header("Last-Modified", &old));
    world.ok(&["ctl", "add", &site.url]);
    let reads = [0; 3].map(|_| {
        let noon = (world.now() + chrono::TimeDelta::hours(12)).to_rfc3339();
        let entries = paths.map(|path| {
            format!(
                "<url><loc>{}</loc><lastmod>{noon}</lastmod></url>",
                site.at(path)
            )
        });
        site.on(
            "/sitemap.xml",
            xml(format!("<urlset>{}</urlset>", entries.concat())),
        );
        world.days_later(1);
        paths.map(|path| site.count(path))
    });
    assert_eq!(reads, [[1; 3], [2; 3], [2; 3]]);
}

#[test]
fn a_news_variant_follows_live_feeds_under_its_own_name() {
    let world = searching(
        "[identity]\nname = 'TestBot-news'\nalso_obeys = ['TestBot']\nuser_agent = 'TestBot-news/1.0 ({worker})'",
    );
    let site = world.site();
    let rss = |path: &str, days| {
        let date = (world.now() - chrono::Days::new(days)).to_rfc2822();
        xml(format!(
            "<rss><channel><item><link>{}</link><pubDate>{date}</pubDate></item></channel></rss>",
            site.at(path)
        ))
    };
    let news = |path: &str| {
        let entry = format!(
            "<news:news><news:publication_date>{}</news:publication_date></news:news>",
            world.now().to_rfc3339()
        );
        xml(format!(
            "<urlset><url><loc>{}</loc>{entry}</url></urlset>",
            site.at(path)
        ))
    };
    let feeds = ["/live", "/dead"]
        .map(|path| format!("<link rel=alternate type=application/rss+xml href={path}>"));
    site.on("/robots.txt", plain("User-agent: *\nDisallow: /\n\nUser-agent: TestBot\nDisallow: /private\nSitemap: /news.xml"))
        .on("/", article("today", &(feeds.concat() + "<a href=/private></a>")))
        .in_turn("/live", [rss("/first", 0), rss("/second", 0)])
        .on("/dead", rss("/ancient", 400))
        .in_turn("/news.xml", [news("/early"), news("/late")]);
    world.crawl(&[&site]);
    world.skip(HOUR + 60);
    let _service = world.serve_as("night", "houseguest.sock");
    until("the new stories", || {
        site.count("/second") + site.count("/late") == 2
    });
    assert_eq!(
        ["/first", "/early", "/ancient", "/dead", "/private"].map(|path| site.count(path)),
        [1, 1, 1, 1, 0]
    );
    assert_eq!(
        site.hits().pop().unwrap().headers["user-agent"],
        "TestBot-news/1.0 (night)"
    );
}
