//! The control socket, and `ctl` through it.

use crate::support::*;
use serde_json::Value;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::time::Duration;

fn connect(world: &World) -> UnixStream {
    UnixStream::connect(world.path("houseguest.sock")).unwrap()
}

#[test]
fn each_decision_takes_effect_and_is_recorded() {
    let world = World::new();
    world.set_env("SUDO_USER", "operator");
    let site = world.site().endless();
    let mut service = world.serve();
    let (began, taken_down) = (world.now(), site.at("/p0"));
    let name = site.name.as_str();
    let steps = [
        (&["add", &site.url][..], true),
        (&["pause", name], false),
        (&["slow", name, "30ms"], false),
        (&["resume", name], true),
        (&["opt-out", name], false),
        (&["opt-in", name], true),
        (&["takedown", &taken_down], true),
        (&["reload"], true),
        (&["remove", name], false),
        (&["stop"], false),
    ];
    for (args, is_read) in steps {
        world.ok(&[&["ctl"], args, &["--reason", &format!("why {}", args[0])]].concat());
        match args[0] {
            _ if is_read => site.await_more(),
            "slow" => assert_eq!(world.standing(&site)["delay_seconds"], 0.03),
            "stop" => assert_eq!(service.wait(), Some(0)),
            _ => site.assert_silent(),
        }
    }
    assert!(!world.urls("facts").contains(&taken_down));
    let records = world.store().decisions().unwrap();
    assert_eq!(records.len(), steps.len());
    for (record, (args, _)) in records.iter().zip(steps) {
        assert_eq!(record.action, args[0]);
        assert_eq!(record.reason, Some(format!("why {}", args[0])));
        assert!(record.who.starts_with("operator (uid "), "{record:?}");
        assert!(
            (began..world.now()).contains(&record.at.utc()),
            "{record:?}"
        );
    }
}

#[test]
fn a_pause_is_answered_while_a_request_hangs_and_outlives_a_kill() {
    let world = World::new();
    let site = world.site();
    site.on("/", page(&["/hangs", "/b"]))
        .on("/hangs", status(200).after_ms(60_000));
    world.list("", &[&site]);
    let service = world.serve();
    until("the request", || site.count("/hangs") == 1);
    world.ok(&["ctl", "pause", &site.name]);
    assert_eq!(world.json(&["ctl", "status"])["sites_active"], 1);
    drop(service);
    let _service = world.serve();
    site.assert_silent();
    site.assert_read(&["/", "/hangs"]);
    assert!(world.ok(&["ctl", "sites"]).contains("paused"));
}

#[test]
fn resume_wakes_a_suspended_site() {
    let world = World::new();
    let site = world.site();
    site.on("/", page(&numbered("/p", 5))).on("*", status(403));
    world.list("", &[&site]);
    let _service = world.serve();
    until("the suspension", || {
        world.standing(&site)["standing"] == "suspended"
    });
    let row = world.standing(&site);
    assert!(
        row["until"].is_string() && row["why"].to_string().contains("refus"),
        "{row}"
    );
    site.on("*", page(&["/"]));
    world.ok(&["ctl", "resume", &site.name]);
    until("all pages", || world.urls("pages").len() == 6);
}

#[test]
fn a_crawl_listens_too_and_hears_of_decisions_when_it_cannot() {
    let world = World::new();
    let (first, second) = (world.site().endless(), world.site().endless());
    let mut listening = world.start(&["crawl", &first.url]);
    first.await_more();
    let mut deaf = world.start(&["crawl", &second.url]);
    second.await_more();
    world.ok(&["ctl", "opt-out", &second.name]);
    deaf.wait();
    world.ok(&["ctl", "stop"]);
    assert_eq!(listening.wait(), Some(0));
    assert!(second.hits().len() < 1000);
}

#[test]
fn a_bad_line_gets_an_error_and_the_connection_goes_on() {
    let world = World::new();
    let _service = world.serve();
    let stream = connect(&world);
    let mut replies = BufReader::new(&stream).lines();
    let mut ask = |line: &[u8]| -> Value {
        (&stream).write_all(&[line, b"\r\n"].concat()).unwrap();
        replies.next().unwrap().unwrap().parse().unwrap()
    };
    let nested = "[".repeat(50_000);
    let bad: [&[u8]; 7] = [
        b"status",
        b"\xff\xfe",
        b"[]",
        br#"{"command": "dance"}"#,
        br#"{"command": "pause"}"#,
        br#"{"command": "slow", "site": "shop.test", "delay": 5}"#,
        nested.as_bytes(),
    ];
    for line in bad {
        assert_eq!(ask(line)["result"]["code"], "bad-request");
    }
    assert_eq!(ask(br#"{"command": "status"}"#)["ok"], true);
    assert!(
        ask(&[b'x'; 66_000])["message"]
            .to_string()
            .contains("65536 bytes")
    );
    assert!(replies.next().is_none_or(|line| line.is_err()));
    world.ok(&["ctl", "status"]);
}

#[test]
fn clients_that_never_read_or_never_speak_hold_nobody_up() {
    let world = World::new();
    let site = world.site().endless();
    world.list("", &[&site]);
    let mut service = world.serve();
    let (_mute, mut deaf) = (connect(&world), connect(&world));
    deaf.set_write_timeout(Some(Duration::from_millis(300)))
        .unwrap();
    until("its replies to pile up", || {
        deaf.write_all(&b"{}\n".repeat(10_000)).is_err()
    });
    site.await_more();
    world.ok(&["ctl", "stop"]);
    assert_eq!(service.wait(), Some(0));
}

#[test]
fn a_stale_socket_is_replaced_and_a_live_one_or_another_file_never() {
    let world = World::new();
    drop(world.serve());
    assert!(world.path("houseguest.sock").exists());
    let _service = world.serve_as("second", "houseguest.sock");
    let mode = world
        .path("houseguest.sock")
        .metadata()
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o777, 0o600);
    for (socket, words) in [
        ("houseguest.sock", "another process"),
        ("houseguest.toml", "not a socket"),
    ] {
        let (code, said) = world.run(&["serve", "--socket", socket]);
        assert!(code == 1 && said.contains(words), "{said}");
    }
    assert_eq!(world.json(&["ctl", "status"])["worker"], "second");
}
