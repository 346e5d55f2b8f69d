//! Sitemaps in each form, and wherever they are.

use crate::support::*;

fn xml(text: String) -> Reply {
    Reply::of("application/xml", text)
}

fn urlset(url: &str) -> String {
    format!("<urlset><url><loc>{url}</loc></url></urlset>")
}

fn index(urls: &[String]) -> Reply {
    let entry = |url| format!("<sitemap><loc>{url}</loc></sitemap>");
    xml(format!(
        "<sitemapindex>{}</sitemapindex>",
        urls.iter().map(entry).collect::<String>()
    ))
}

#[test]
fn an_index_leads_to_each_form() {
    let world = World::new();
    let site = world.site();
    let maps = [
        "/index.xml",
        "/map.xml.gz",
        "/map.txt",
        "/rss",
        "/atom",
        "/loose.xml",
    ];
    let at = |path| site.at(path);
    site.on(
        "/robots.txt",
        plain(format!("Sitemap: {}", at("/index.xml"))),
    )
    .on("/index.xml", index(&maps.map(at)))
    .on(
        "/map.xml.gz",
        Reply::of("application/gzip", gzip(urlset(&at("/packed")))),
    )
    .on(
        "/map.txt",
        plain(format!("\u{feff}{}\r\n\r\n", at("/listed"))),
    )
    .on(
        "/rss",
        xml(format!(
            "<rss><channel><item><link>{}</link></item></channel></rss>",
            at("/item")
        )),
    )
    .on(
        "/atom",
        xml(format!(
            "<feed xmlns='http://www.w3.org/2005/Atom'><entry><link href='{}'/></entry></feed>",
            at("/entry")
        )),
    )
    .on(
        "/loose.xml",
        xml(format!(
            "\n<?xml version='1.0'?>\n{}",
            urlset(&format!("\n  {}\n", at("/spaced")))
        )),
    );
    world.crawl(&[&site]);
    let pages = ["/", "/entry", "/item", "/listed", "/packed", "/spaced"];
    site.assert_read(&[maps, pages].concat());
    assert_eq!(site.count("/sitemap.xml"), 0);
    assert_eq!(world.urls("pages"), pages.map(at));
}

#[test]
fn the_customary_one_is_tried_and_its_urls_obey_the_rules() {
    let world = World::new();
    let (site, unlisted) = (world.site(), world.site());
    let urls = [
        site.at("/a"),
        site.at("/shut"),
        site.at("/cart"),
        unlisted.at("/"),
    ];
    site.on("/robots.txt", plain("User-agent: *\nDisallow: /shut"))
        .on("/sitemap.xml", plain(urls.join("\n")));
    world.crawl(&[&site]);
    site.assert_read(&["/", "/a"]);
    assert!(unlisted.hits().is_empty());
}

#[test]
fn one_on_another_host_is_read_each_day_and_nothing_else_there() {
    let world = World::new();
    let (shop, store) = (world.site(), world.site());
    shop.on(
        "/robots.txt",
        plain(format!("Sitemap: {}", store.at("/index.xml"))),
    );
    store.on("/index.xml", index(&[store.at("/shop.txt")]));
    for path in ["/monday", "/tuesday"] {
        store.on(
            "/shop.txt",
            plain(format!("{}\n{}", shop.at(path), store.at("/own"))),
        );
        world.crawl(&[&shop]);
        assert_eq!(shop.count(path), 1);
        world.skip(DAY + 60);
    }
    store.assert_read(&["/index.xml", "/shop.txt"].repeat(2));
    assert_eq!(store.hits()[0].path, "/robots.txt");
}

#[test]
fn the_parts_of_an_unchanged_index_on_another_host_are_read_again() {
    let world = World::new();
    let (shop, store) = (world.site(), world.site());
    shop.on(
        "/robots.txt",
        plain(format!("Sitemap: {}", store.at("/index.xml"))),
    );
    let index = index(&[store.at("/part.xml")]).header("ETag", "\"1\"");
    store
        .on("/part.xml", xml(urlset(&shop.at("/a"))))
        .with("/index.xml", move |hit| {
            hit.headers
                .get("if-none-match")
                .map_or(index.clone(), |_| status(304))
        });
    world.crawl(&[&shop]);
    world.skip(DAY + 60);
    world.crawl(&[&shop]);
    assert_eq!(store.count("/part.xml"), 2);
}

#[test]
fn a_page_served_in_its_place_hides_no_links() {
    let world = World::new();
    let site = world.site();
    site.on("/", page(&["/a"]))
        .on("/sitemap.xml", page(&["/menu"]))
        .on("/a", page(&["/menu"]));
    world.crawl(&[&site]);
    site.assert_read(&["/", "/a", "/menu"]);
    assert_eq!(world.urls("pages").len(), 3);
}
