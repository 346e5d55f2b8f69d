//! What makes a seed, what ends one, and when a pass has declined them all.

use crate::support::*;

fn entry(world: &World, site: &Site, more: &str) {
    let more = more.replace("SITE", &site.url);
    world.configure(&format!("[[site]]\nurl = '{}/'\n{more}", site.url));
}

#[test]
fn a_url_that_is_deleted_from_its_entry_is_an_ordinary_page() {
    let world = World::new();
    let site = world.site();
    site.on("/old", redirect(301, "/old/"))
        .on("/shop/shut", status(403));
    let seeds = "seeds = ['SITE/old', 'SITE/shop/open', 'SITE/shop/shut']";
    let include = "include = ['/shop/*']";
    entry(
        &world,
        &site,
        &format!("{seeds}\nterms_url = 'SITE/terms'\n{include}"),
    );
    world.ok(&["crawl"]);
    entry(&world, &site, include);
    world.days_later(8);
    let paths = ["/", "/shop/open", "/shop/shut", "/old", "/old/", "/terms"];
    assert_eq!(paths.map(|path| site.count(path)), [2, 2, 1, 1, 1, 1]);
}

#[test]
fn a_page_to_which_another_seed_still_leads_is_read_as_before() {
    let world = World::new();
    let site = world.site();
    site.on("/", redirect(302, "/home"))
        .on("/old", redirect(301, "/home"));
    entry(&world, &site, "seeds = ['SITE/old']\ninclude = ['/shop/*']");
    world.ok(&["crawl"]);
    entry(&world, &site, "include = ['/shop/*']");
    world.days_later(1);
    assert_eq!(["/old", "/home"].map(|path| site.count(path)), [1, 2]);
}

#[test]
fn only_a_recorded_decision_lists_a_removed_site_again() {
    let world = World::new();
    let site = world.site();
    world.crawl(&[&site]);
    world.ok(&["ctl", "remove", &site.name]);
    world.skip(DAY);
    let (code, said) = world.run(&["crawl", &site.url]);
    assert!(code == 1 && said.contains("ctl add"), "{said}");
    assert_eq!(site.count("/"), 1);
    world.ok(&["ctl", "add", &site.url]);
    world.ok(&["crawl", &site.url]);
    assert_eq!(site.count("/"), 2);
    assert_eq!(world.shown("decisions", &["action"]), ["add", "remove"]);
}

#[test]
fn a_pass_with_no_urls_fails_if_every_site_is_declined() {
    let world = World::new();
    let [shut, paused, removed] = [(); 3].map(|()| world.site());
    shut.on("/robots.txt", plain("User-agent: *\nDisallow: /"));
    world.list("", &[&shut, &paused, &removed]);
    world.ok(&["ctl", "pause", &paused.name]);
    world.ok(&["ctl", "remove", &removed.name]);
    for _ in 0..2 {
        let (code, said) = world.run(&["crawl"]);
        assert!(code == 1 && said.contains("robots.txt disallows"), "{said}");
    }
    world.ok(&["ctl", "resume", &paused.name]);
    // The second time nothing is due, which is no failure.
    for _ in 0..2 {
        world.ok(&["crawl"]);
    }
    paused.assert_read(&["/"]);
}

#[test]
fn a_listed_site_is_asked_only_for_what_it_holds_for_the_seeds_site() {
    let world = World::new();
    let (named, holder) = (world.site(), world.site());
    let list = |tag: &str, of: &str, url: String| {
        let xml = format!("<{tag}><{of}><loc>{url}</loc></{of}></{tag}>");
        Reply::of("application/xml", xml)
    };
    named.on("/robots.txt", redirect(302, &holder.at("/theirs.txt")));
    holder
        .on(
            "/theirs.txt",
            plain(format!("Sitemap: {}", holder.at("/index"))),
        )
        .on(
            "/index",
            list("sitemapindex", "sitemap", holder.at("/part")),
        )
        .on("/part", list("urlset", "url", named.at("/deep")));
    world.list("", &[&named, &holder]);
    for day in 1..=2 {
        world.ok(&["crawl", &named.url]);
        holder.assert_read(&["/theirs.txt", "/index", "/part"].repeat(day));
        assert_eq!(
            (named.count("/deep"), holder.count("/sitemap.xml")),
            (day, 0)
        );
        world.skip(DAY + HOUR);
    }
    world.ok(&["crawl"]);
    assert_eq!((holder.count("/"), holder.count("/sitemap.xml")), (1, 1));
}
