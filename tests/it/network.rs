//! Names, addresses, certificates, and trouble on the wire.

use crate::support::*;
use hickory_resolver::proto::rr::RData;

#[test]
fn a_private_address_needs_leave_however_it_is_spelt() {
    let world = World::new();
    let (literal, named) = (world.site(), world.named_site("inner.test"));
    world.configure("network.allow = []");
    let std::net::SocketAddr::V4(address) = literal.address else {
        unreachable!()
    };
    let (ip, port) = (address.ip(), address.port());
    let as_number = format!("http://{}:{port}/", ip.to_bits());
    for seed in [
        &literal.url,
        &named.url,
        &as_number,
        &format!("http://[::ffff:{ip}]:{port}/"),
    ] {
        let (code, said) = world.run(&["crawl", seed]);
        assert!(
            code == 1 && said.contains("network.allow"),
            "{seed}: {said}"
        );
    }
    assert_eq!(literal.hits().len() + named.hits().len(), 0);
    world.ok(&["crawl", &literal.url, "--allow-network", &ip.to_string()]);
    literal.assert_read(&["/"]);
}

#[test]
fn no_link_redirect_or_sitemap_leads_past_the_guard() {
    let world = World::new();
    let (outer, second, inner) = (world.site(), world.site(), world.named_site("inner.test"));
    let allow = format!("network.allow = ['{}', '{}']", outer.name, second.name);
    world.configure(&format!("scope.discover = true\n{allow}"));
    outer
        .on(
            "/robots.txt",
            plain(format!("Sitemap: {}", inner.at("/map"))),
        )
        .on("/", page(&[inner.at("/link"), "/go".into()]))
        .on("/go", redirect(302, &inner.at("/hop")));
    second.on("/robots.txt", redirect(302, &inner.at("/robots.txt")));
    world.crawl(&[&outer, &second]);
    outer.assert_read(&["/", "/go"]);
    assert!(inner.hits().is_empty());
}

#[test]
fn a_name_that_turns_private_stops_the_site_and_loses_no_page() {
    let world = World::new();
    let site = world.named_site("shop.test");
    let inner = Site::start(
        (world.new_address().ip(), site.address.port()).into(),
        None,
        None,
    );
    world.configure(&format!("network.allow = ['{}']", site.address.ip()));
    site.on("/", page(&numbered("/p", 20)));
    world.ok(&["crawl", &site.url, "--max-pages", "1"]);
    let point_at = |target: &Site| {
        world.dns().clear();
        world
            .dns()
            .add("shop.test", RData::from(target.address.ip()));
    };
    point_at(&inner);
    let (code, said) = world.run(&["crawl", &site.url]);
    assert!(
        code == 1 && said.contains("network.allow") && inner.hits().is_empty(),
        "{said}"
    );
    point_at(&site);
    world.crawl(&[&site]);
    assert!(
        site.pages().len() >= 20,
        "only the page that was tried is put off"
    );
}

#[test]
fn www_is_the_same_site_with_its_own_robots_txt_and_a_subdomain_is_not() {
    let world = World::new();
    let bare = world.named_site("shop.test");
    let www = world.secure_site("www.shop.test", "www.shop.test");
    let blog = world.named_site("blog.shop.test");
    bare.on(
        "/",
        page(&[www.at("/a"), www.at("/b"), bare.at("/b"), blog.at("/")]),
    );
    www.on("/robots.txt", plain("User-agent: *\nDisallow: /b"));
    world.crawl(&[&bare]);
    bare.assert_read(&["/", "/b"]);
    www.assert_read(&["/a"]);
    site::assert_spaced(&[bare.hits(), www.hits()].concat(), 20);
    assert!(blog.hits().is_empty());
    assert_eq!(www.hits()[0].headers["host"], www.url["https://".len()..]);
}

#[test]
fn a_wrong_certificate_or_an_unknown_name_costs_only_its_own_site() {
    let world = World::new();
    let (wrong, sound) = (world.secure_site("shop.test", "other.test"), world.site());
    let said = world.ok(&["crawl", &wrong.url, &sound.url, "http://nowhere.test/"]);
    assert!(
        said.contains("TLS failed") && said.contains("no such host"),
        "{said}"
    );
    assert!(wrong.hits().is_empty());
    sound.assert_read(&["/"]);
}

#[test]
fn replies_that_browsers_show_are_read_for_the_right_url() {
    let world = World::new();
    let site = world.site();
    let heads = [
        "HTTP/1.1 200 OK\r\nOops here: x\r\n",
        "HTTP/1.1 200 OK\r\nX-Long: a\r\n b\r\n",
        "HTTP/1.1 200 OK\r\nContent-Length: 16\r\nContent-Length: 16\r\n",
        "HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\nHTTP/1.1 200 OK\r\n",
        "HTTP/1.0 200\n",
    ];
    site.on("/", page(&numbered("/p", heads.len())));
    for (number, head) in heads.iter().enumerate() {
        let reply = format!("{head}Content-Type: text/html\r\n\r\n<title>{number}</title>");
        site.on(&format!("/p{number}"), Reply::raw(reply));
    }
    world.crawl(&[&site]);
    let pages = world.export("pages");
    for (number, head) in heads.iter().enumerate() {
        let row = pages
            .iter()
            .find(|row| row["url"] == site.at(&format!("/p{number}")));
        assert_eq!(row.expect(head)["title"], number.to_string());
    }
}

#[test]
fn an_endless_or_oversized_body_is_an_error_and_the_crawl_goes_on() {
    let world = World::new();
    world.configure("limits = { timeout = '2s', max_body = '20KB' }");
    let (site, other) = (world.site(), world.site());
    let head = Reply::raw(
        "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nTransfer-Encoding: chunked\r\n\r\n",
    );
    let large = "<p>word ".repeat(5000);
    site.on("/", page(&["/drip", "/large", "/bomb", "/last"]))
        .on(
            "/drip",
            Reply {
                drip: Some(b"4\r\nmore\r\n"),
                ..head
            },
        )
        .on("/large", Reply::html(&large))
        .on(
            "/bomb",
            Reply::html(gzip(&large)).header("Content-Encoding", "gzip"),
        );
    let summary = world.json(&["crawl", &site.url, &other.url]);
    assert_eq!(
        (&summary["errors"], &summary["pages"]),
        (&3.into(), &3.into())
    );
}

#[test]
fn a_site_is_not_charged_for_closing_a_kept_alive_connection() {
    let world = World::new();
    let site = world.site();
    site.on("/", page(&numbered("/p", 8)));
    let mut connections = std::collections::HashSet::new();
    site.with("*", move |hit| {
        if connections.insert(hit.peer) {
            page(&["/"])
        } else {
            Reply::raw("")
        }
    });
    let summary = world.json(&["crawl", &site.url]);
    assert_eq!(
        (&summary["errors"], &summary["pages"]),
        (&0.into(), &9.into())
    );
    site.assert_spaced(20);
}

#[test]
fn nobody_is_charged_for_an_outage() {
    let world = World::new();
    world.configure("politeness.min_delay = '0ms'");
    let sites = [(); 3].map(|()| world.site());
    for site in &sites {
        site.on("/", page(&numbered("/p", 12)));
    }
    world.crawl(&sites.each_ref());
    sites.iter().for_each(Site::go_down);
    world.configure("politeness.min_delay = '40ms'");
    world.skip(DAY - HOUR);
    world.crawl(&sites.each_ref());
    assert!(
        world.said().contains("this machine's network"),
        "{}",
        world.said()
    );
    sites.iter().for_each(Site::come_back);
    world.configure("politeness.min_delay = '0ms'");
    world.skip(HOUR / 2);
    world.crawl(&sites.each_ref());
    for site in &sites {
        assert_eq!(
            (site.pages().len(), &world.standing(site)["suspensions"]),
            (26, &0.into())
        );
    }
}

#[test]
fn a_site_that_is_down_alone_is_charged() {
    let world = World::new();
    world.configure("politeness.min_delay = '0ms'");
    let site = world.site();
    site.on("/", page(&numbered("/p", 12)));
    world.crawl(&[&site]);
    site.go_down();
    world.skip(DAY - HOUR);
    world.crawl(&[&site]);
    assert_eq!(world.standing(&site)["standing"], "suspended");
}

#[test]
fn a_site_is_not_charged_before_any_other_has_been_tried() {
    let world = World::new();
    let (quick, slow) = (world.site().endless(), world.site());
    slow.on("/robots.txt", plain("User-agent: *\nCrawl-delay: 50"));
    world.list("", &[&quick, &slow]);
    let _service = world.serve();
    slow.await_hits(1);
    quick.await_hits(15);
    slow.go_down();
    quick.go_down();
    let outcomes = || world.json(&["ctl", "status"])["outcomes"].take();
    let count = |word| outcomes()[word].as_u64().unwrap();
    until("failures", || count("outage") + count("unreachable") >= 4);
    assert_eq!(count("unreachable"), 0);
}

#[test]
fn sites_that_fail_while_another_answers_are_charged() {
    let world = World::new();
    let [down, cutting, sound] = [(); 3].map(|()| world.site().endless());
    world.list("", &[&down, &cutting, &sound]);
    let _service = world.serve();
    down.await_hits(3);
    down.go_down();
    cutting.on("*", Reply::raw(""));
    let is_charged = |site| {
        let mut requests = world.export("requests").into_iter();
        requests.any(|row| {
            row["url"].as_str().unwrap().starts_with(site)
                && matches!(row["outcome"].as_str(), Some("unreachable" | "error"))
        })
    };
    until("charges", || {
        is_charged(&down.url) && is_charged(&cutting.url)
    });
}

#[test]
fn a_site_is_not_charged_for_a_body_that_breaks_off_while_we_read_others() {
    let world = World::new();
    let start = |words| {
        let head = "HTTP/1.1 200 OK\r\nContent-Length: 9900000\r\n\r\n";
        Reply::raw(format!("{head}{}", "<p>word ".repeat(words)))
    };
    let sites = [(); 7].map(|()| world.site().endless());
    let [small, impatient, slow @ ..] = &sites;
    let drip = Some(&b" "[..]);
    for site in slow {
        site.on(
            "*",
            Reply {
                drip,
                ..start(1_100_000)
            },
        );
    }
    impatient.on("*", start(30_000).after_ms(500));
    world.list("limits.timeout = '3s'", &sites.each_ref());
    let _service = world.serve();
    until("a body that breaks off while it waits", || {
        world.json(&["ctl", "status"])["outcomes"]["dropped"] != 0
    });
    small.await_more();
}
