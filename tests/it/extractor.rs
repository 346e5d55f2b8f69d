//! `extract.command`.

use crate::support::shop::*;
use crate::support::*;
use serde_json::Value;

/// A page's first word says how to fail, or else is a name; the rest is a price.
const SCRIPT: &str = r#"
import json, os, subprocess, sys
open("starts", "a").write("x")
for line in sys.stdin:
    page = json.loads(line)
    word, _, price = page["body"].partition(" ")
    fact = {"kind": "product", "name": word, "price": price, "sku": 7 if word == "lamp" else None,
            "brand": "Secret-brand", "notes": "Secret-notes"}
    answer = {"id": page["id"], "facts": page["facts"] if word[0] == "<" else [fact]}
    if word == "crash": os._exit(3)
    if word == "hang": subprocess.run("echo $$ > child; exec sleep 600", shell=True)
    if word == "quote": print(json.dumps({"id": price}), flush=True)
    if word == "raise": raise ValueError(price)
    if word == "garbage": print("Traceback")
    if word == "flood": print("x" * 11_000_000)
    if word == "mixup": answer["id"] += 1
    print(json.dumps(answer), flush=True)
"#;

fn world(more: &str) -> World {
    let world = World::new();
    world.write("extract.py", SCRIPT);
    world.configure(&format!(
        "{CATALOG}extract.command = ['python3', 'extract.py']\n{more}"
    ));
    world
}

fn starts(world: &World) -> usize {
    std::fs::read(world.path("starts")).unwrap().len()
}

#[test]
fn its_facts_are_tidied_and_filtered_like_any_others() {
    let world = world("keep.facts = ['product.name', 'product.price', 'product.sku']");
    let site = world.shop(&["lamp", "desk", "sofa", "none"]);
    site.on(
        "/lamp",
        Reply::of("text/html; charset=latin1", b"lamp 1\xa0299,5"),
    )
    .on("/none", Reply::html("none ask us"));
    world.crawl(&[&site]);
    assert_eq!(
        world.shown("facts", &["name", "price", "sku", "source"]),
        [
            "desk 10 null json-ld",
            "lamp 1299.50 7 command",
            "sofa 10 null json-ld"
        ]
    );
    assert!(!world.on_disk("\"brand\":\"Secret") && !world.on_disk("\"notes\":\"Secret"));

    world.write("saved.html", "vase 4,90 €");
    let offline: Value =
        serde_json::from_str(&world.ok(&["extract", "saved.html", "--url", &site.url])).unwrap();
    assert_eq!(
        listed(offline["facts"].as_array().unwrap(), &["price", "currency"]),
        ["4.90 EUR"]
    );
}

#[test]
fn each_fault_costs_one_page_and_erases_nothing() {
    let faults = ["crash", "garbage", "flood", "mixup", "hang"];
    let world = world("extract.timeout = '3s'");
    let site = world.shop(&["crash", "garbage", "a", "flood", "mixup", "b", "hang", "c"]);
    world.crawl(&[&site]);
    for name in faults.iter().chain(&["a", "b", "c"]) {
        site.on(&format!("/{name}"), Reply::html(format!("{name} 8")));
    }
    assert!(world.days_later(1).contains("extract.command failed"));
    let facts = world.export("facts");
    assert_eq!(facts.len(), 8);
    for fact in facts {
        let has_failed = faults.contains(&fact["name"].as_str().unwrap());
        assert_eq!(
            (fact["price"] == "10", &fact["stale"]),
            (has_failed, &false.into()),
            "{fact}"
        );
    }
    assert!(
        world
            .ok(&["explain", &site.at("/hang")])
            .contains("extract.timeout")
    );
    assert_eq!(world.shown("sites", &["standing"]), ["good"]);
    let child = std::fs::read_to_string(world.path("child")).unwrap();
    until("the hung program's child to end", || {
        let words = std::fs::read(format!("/proc/{}/cmdline", child.trim()));
        words.unwrap_or_default().is_empty()
    });
}

#[test]
fn its_errors_do_not_bring_a_search_into_the_log() {
    let world = world("");
    world.set_env("RUST_LOG", "houseguest=trace");
    let site = world.site();
    site.in_turn("*", ["quote zanzibar", "raise zanzibar"].map(Reply::html));
    world.configure(&format!(
        "preset = 'on-demand'\nextract.command = ['python3', 'extract.py']
         [[site]]\nurl = '{0}'\nsearch_url = '{0}/find?q={{words}}'",
        site.url
    ));
    let _service = world.serve();
    for words in ["words=zanzibar", "words=zanzibar+2"] {
        let (code, said) = world.run(&["ctl", "search", &site.name, words]);
        assert!(
            code == 1 && said.contains("extract.command failed"),
            "{said}"
        );
    }
    let log = world.said();
    assert!(log.matches("extract.command failed").count() == 2 && !log.contains("zanzibar"));
}

#[test]
fn it_lives_on_until_a_reload() {
    let world = world("");
    let (site, parsers) = (
        world.site(),
        std::thread::available_parallelism().unwrap().get().max(2),
    );
    site.on("/", page(&numbered("/p", parsers * 2)))
        .on("*", Reply::html("vase 1"));
    let _service = world.serve();
    world.ok(&["ctl", "add", &site.url]);
    until("the facts", || world.export("facts").len() == parsers * 2);
    assert!(starts(&world) <= parsers);

    world.write(
        "extract.py",
        SCRIPT.replace("\"name\": word", "\"name\": word.upper()"),
    );
    world.ok(&["ctl", "reload"]);
    world.ok(&["ctl", "add", &site.at("/new")]);
    until("the new script's fact", || {
        world.shown("facts", &["name"])[0] == "VASE"
    });
}

#[test]
fn a_missing_program_is_named() {
    let world = World::on_sqlite();
    world.configure("extract.command = ['./absent']");
    world.write("saved.html", "<p>Hello");
    let (code, said) = world.run(&["extract", "saved.html", "--url", "https://shop.example/"]);
    assert!(
        code == 1 && said.contains("./absent could not be started"),
        "{said}"
    );
}
