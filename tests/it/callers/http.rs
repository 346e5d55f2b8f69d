//! The same over HTTP, behind a token.

use super::*;
use serde_json::json;
use std::io::{Read, Write};
use std::net::TcpStream;

const TOKEN: &str = "a-token-for-the-back-end";

fn listening(world: &World, entry: &str) -> (Site, Process) {
    world.set_env("HOUSEGUEST_CALLER_TOKEN", TOKEN);
    analyser(world, "callers.listen = '127.0.0.1:0'", entry)
}

fn send(world: &World, path: &str, token: &str, body: &Value) -> TcpStream {
    let (said, body) = (world.said(), body.to_string());
    let address = said.split("http://").nth(1).unwrap().split('/').next();
    let mut stream = TcpStream::connect(address.unwrap()).unwrap();
    let head = format!(
        "POST {path} HTTP/1.0\r\nAuthorization: Bearer {token}\r\nContent-Length: {}",
        body.len()
    );
    stream
        .write_all(format!("{head}\r\n\r\n{body}").as_bytes())
        .unwrap();
    stream
}

/// The status, and the whole reply.
fn post(world: &World, path: &str, token: &str, body: Value) -> (u16, String) {
    let mut reply = String::new();
    send(world, path, token, &body)
        .read_to_string(&mut reply)
        .unwrap();
    (reply[9..12].parse().unwrap(), reply)
}

#[test]
fn the_token_opens_reading_and_nothing_else() {
    let world = World::new();
    let (site, _service) = listening(
        &world,
        "search_url = 'SITE/find?max={price}'\ninclude = ['/ad*']",
    );
    site.on("/find?max=9000", page(&["/ad2"]))
        .on("/ad", car(7400, "<img src=/1.png>"))
        .on("/1.png", Reply::of("image/png", "pixels"));
    let url = site.at("/ad");
    assert_eq!(post(&world, "/fetch", "guess", json!({"url": url})).0, 401);
    assert!(site.hits().is_empty());
    for (path, body, status, text) in [
        (
            "/fetch",
            json!({"url": url, "with": ["text"]}),
            200,
            "careful owner",
        ),
        (
            "/photo",
            json!({"listing": url, "url": site.at("/1.png")}),
            200,
            "\r\n\r\npixels",
        ),
        (
            "/search",
            json!({"sites": [site.name], "values": {"price": 9000}}),
            200,
            r#""listings":1,"#,
        ),
        (
            "/fetch",
            json!({"url": site.at("/cart")}),
            422,
            r#""code":"action""#,
        ),
        (
            "/fetch",
            json!({"url": url, "dedline": "1s"}),
            400,
            "dedline",
        ),
        (
            "/fetch",
            json!({"url": url, "deadline": "1h"}),
            400,
            "10m at most",
        ),
        ("/fetch", json!({"url": "x".repeat(70_000)}), 400, "limit"),
        ("/takedown", json!({"url": url}), 404, "no-route"),
    ] {
        let reply = post(&world, path, TOKEN, body);
        assert!(reply.0 == status && reply.1.contains(text), "{reply:?}");
    }
    assert!(!world.on_disk(TOKEN) && !world.said().contains(TOKEN));
}

#[test]
fn a_closed_connection_costs_no_request_and_a_decline_says_when_to_retry() {
    let world = World::new();
    let (site, _service) = listening(&world, "min_delay = '2s'\nsearch_url = 'SITE/find'");
    let leavers = [
        send(&world, "/fetch", TOKEN, &json!({"url": site.at("/left")})),
        send(&world, "/search", TOKEN, &json!({"sites": [site.name]})),
    ];
    until("robots.txt", || site.count("/robots.txt") == 1);
    let (status, reply) = post(
        &world,
        "/fetch",
        TOKEN,
        json!({"url": site.at("/1"), "deadline": "100ms"}),
    );
    assert!(status == 503 && reply.contains("retry-after: "), "{reply}");
    drop(leavers);
    assert_eq!(
        post(&world, "/fetch", TOKEN, json!({"url": site.at("/2")})).0,
        200
    );
    site.assert_read(&["/2"]);
}

#[test]
fn there_is_no_listening_without_a_token() {
    let world = World::new();
    world.configure("callers = { listen = '127.0.0.1:0', token_env = 'UNSET_TOKEN' }");
    let (status, said) = world.run(&["serve"]);
    assert!(status == 2 && said.contains("UNSET_TOKEN"), "{said}");
}
