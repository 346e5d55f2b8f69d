//! The dashboard of a running service: over a socket, and in a browser.

use crate::support::browser::Browser;
use crate::support::world::Process;
use crate::support::*;
use diesel::connection::{Connection, SimpleConnection};
use serde_json::json;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;

const LISTEN: &str = "dashboard.listen = '127.0.0.1:0'\n";
const GOODS: [&str; 6] = [
    "Oak table",
    "Teak bench",
    "Parasol",
    "Deck chair",
    "Hammock",
    "Fire bowl",
];

/// The service, and its dashboard's address.
fn serve(world: &World) -> (Process, String) {
    let (service, said) = (world.serve(), world.said());
    let (_, rest) = said.split_once("dashboard pages are at http://").unwrap();
    (service, rest.split('/').next().unwrap().into())
}

/// The whole reply, head and all.
fn ask(address: &str, request: &str, host: &str) -> String {
    let (mut stream, mut reply) = (TcpStream::connect(address).unwrap(), String::new());
    write!(
        stream,
        "{request} HTTP/1.1\r\nHost: {host}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
    )
    .unwrap();
    stream.read_to_string(&mut reply).unwrap();
    reply
}

fn status_of(address: &str, request: &str, host: &str) -> u16 {
    ask(address, request, host)[9..12].parse().unwrap()
}

/// A shop whose prices move with each visit.
fn shop(world: &World) -> Site {
    let site = world.named_site("garden-shop.test");
    let paths = numbered("/furniture/", GOODS.len());
    site.on("/robots.txt", plain("User-agent: *\nDisallow: /private\n"));
    site.on("/", page(&[&paths[..], &["/sale".into()]].concat()));
    site.in_turn("/sale", [page(&["/"]), status(500), page(&["/"])]);
    for (number, (path, name)) in paths.iter().zip(GOODS).enumerate() {
        let mut visits = 0;
        site.with(path, move |_| {
            visits += 1;
            let price = 40 * number + 49 + (visits * (number + 1)) % 4 * 5;
            let offer = json!({"price": price, "priceCurrency": "EUR", "availability": "InStock"});
            let product = json!({"@type": "Product", "name": name, "offers": offer});
            Reply::html(format!(
                "<script type='application/ld+json'>{product}</script>"
            ))
        });
    }
    site
}

#[test]
fn it_only_reads_and_only_for_its_own_names() {
    let world = World::new();
    world.configure(LISTEN);
    let (_service, address) = serve(&world);
    for (request, host, wanted) in [
        ("GET /", address.as_str(), 200),
        ("HEAD /healthz", "LOCALHOST:9090", 200),
        ("GET /style.css", "[::1]:9090", 200),
        ("GET /", "rebound.example", 421),
        ("GET /metrics", "localhost.rebound.example:9090", 421),
        ("POST /", "localhost", 405),
        ("GET /elsewhere", "localhost", 404),
        ("GET /site?name=unknown.example", "localhost", 404),
        ("GET /site?name=%3C%3E", "localhost", 400),
        ("GET /?standing=splendid", "localhost", 400),
    ] {
        assert_eq!(
            status_of(&address, request, host),
            wanted,
            "{request} for {host}"
        );
    }
    assert!(
        ask(&address, "GET /", "localhost").contains("content-security-policy: default-src 'none'")
    );
}

#[test]
fn an_address_in_use_stops_the_service_before_any_request() {
    let (world, taken) = (World::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let site = world.site();
    world.list(
        &format!("dashboard.listen = '{}'", taken.local_addr().unwrap()),
        &[&site],
    );
    let (code, said) = world.run(&["serve"]);
    assert!(
        code == 1 && said.contains("dashboard.listen") && site.hits().is_empty(),
        "{said}"
    );
}

#[test]
fn metrics_count_requests_and_name_no_site() {
    let world = World::new();
    let site = world.site();
    world.list(LISTEN, &[&site]);
    let (_service, address) = serve(&world);
    let metrics = || ask(&address, "GET /metrics", "localhost");
    until("two reads", || {
        metrics().contains("\nhouseguest_requests_total{outcome=\"read\"} 2\n")
    });
    assert!(metrics().contains("\nhouseguest_sites{standing=\"good\"} 1\n"));
    assert!(!metrics().contains(&site.name));
}

#[test]
fn health_fails_while_the_database_takes_no_writes() {
    let world = World::on_sqlite();
    let site = world.site();
    site.on("/", page(&numbered("/", 3000)));
    world.list(LISTEN, &[&site]);
    let (_service, address) = serve(&world);
    let health = || status_of(&address, "GET /healthz", "localhost");
    assert_eq!(health(), 200);
    let mut database =
        diesel::SqliteConnection::establish(world.path("houseguest.db").to_str().unwrap()).unwrap();
    database
        .batch_execute("PRAGMA busy_timeout = 60000; BEGIN IMMEDIATE")
        .unwrap();
    until("the failure", || health() == 503);
    assert!(
        ask(&address, "GET /metrics", "localhost").contains("\nhouseguest_database_writable 0\n")
    );
    drop(database);
    until("the recovery", || health() == 200);
}

/// The screenshots are left in `target/tmp`.
#[test]
fn a_person_finds_their_way_in_a_browser() {
    let Some(mut browser) = Browser::start() else {
        return left_out("the dashboard in a browser, which needs chromium");
    };
    let world = World::new();
    let (shop, shut) = (shop(&world), world.named_site("members-only.test"));
    let long = world
        .named_site("a-very-long-name-that-no-phone-has-room-for-on-one-line.concert-hall.test");
    shut.on("/", page(&numbered("/", 9))).on("*", status(403));
    world.list(LISTEN, &[&shop, &shut, &long]);
    for _ in 0..4 {
        world.skip(DAY);
        world.crawl(&[&shop]);
    }
    world.crawl(&[&shut, &long]);
    world.ok(&["ctl", "pause", &long.name]);
    world.skip(HOUR);
    let (_service, address) = serve(&world);

    browser.go(&format!("location = 'http://{address}/'"));
    look_at(&mut browser, "sites");
    browser.go("document.querySelector('.tiles .suspended').click()");
    let text = browser.text();
    assert!(
        text.contains("members-only.test")
            && text.contains("It refused us")
            && !text.contains("garden"),
        "{text}"
    );
    browser.go("document.querySelector('.tiles a').click()");
    browser
        .go("document.forms[0].search.value = 'Garden'; document.querySelector('button').click()");
    browser.go("document.querySelector('.sites a').click()");
    look_at(&mut browser, "site");
    assert_eq!(
        browser.evaluate("document.querySelectorAll('circle').length"),
        shop.hits().len() - 1
    );
    let text = browser.text();
    for wanted in [
        "Oak table",
        "Disallow: /private",
        "promise is 20ms",
        "Price history",
    ] {
        assert!(text.contains(wanted), "{wanted} is not in {text}");
    }
    browser.go(
        "document.forms[0].explain.value = '/private'; document.querySelector('button').click()",
    );
    assert!(browser.text().contains("line 2: Disallow: /private"));
    assert_eq!(browser.complaints, [""; 0]);
}

/// The page fits a desk's screen and a phone's, and follows the reader's choice of light or dark.
fn look_at(browser: &mut Browser, name: &str) {
    let backgrounds = [(1200, "light"), (360, "dark")].map(|(width, scheme)| {
        browser.emulate(width, scheme);
        let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-{width}.png"));
        std::fs::write(file, browser.screenshot()).unwrap();
        assert_eq!(
            browser.evaluate("document.documentElement.scrollWidth"),
            width,
            "{name}"
        );
        browser.evaluate("getComputedStyle(document.body).backgroundColor")
    });
    assert_ne!(backgrounds[0], backgrounds[1]);
}
