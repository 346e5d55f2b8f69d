//! `keep.content = "warc"`.

use crate::support::prose::*;
use crate::support::*;
use std::io::Read;
use std::path::PathBuf;

const WARC: &str = "keep.content = 'warc'\n";

fn files(world: &World) -> Vec<PathBuf> {
    let folder = std::fs::read_dir(world.path("warc")).unwrap();
    let mut files: Vec<_> = folder.map(|file| file.unwrap().path()).collect();
    files.sort();
    files
}

/// The response and revisit records, oldest first.
fn records(world: &World) -> Vec<String> {
    let mut all = Vec::new();
    for file in files(world) {
        flate2::read::MultiGzDecoder::new(std::fs::File::open(file).unwrap())
            .read_to_end(&mut all)
            .unwrap();
    }
    let all = String::from_utf8_lossy(&all);
    let records = all
        .split("WARC/1.1\r\n")
        .filter(|record| record.contains("msgtype=response"));
    records.map(String::from).collect()
}

fn field<'a>(record: &'a str, name: &str) -> &'a str {
    let value = record
        .lines()
        .find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
    value.unwrap_or_default()
}

#[test]
fn what_has_not_changed_refers_to_its_capture() {
    let world = searching(WARC);
    let site = world.site();
    let tagged = |subject| {
        article(subject, "")
            .header("ETag", subject)
            .header("Set-Cookie", "secret=1")
    };
    site.in_turn(
        "/",
        [
            tagged("owls"),
            status(304),
            tagged("owls"),
            tagged("bats"),
            status(304),
        ],
    );
    world.crawl(&[&site]);
    (0..4).for_each(|_| drop(world.days_later(1)));
    let records = records(&world);
    let kinds: Vec<_> = records
        .iter()
        .map(|record| field(record, "WARC-Profile").rsplit('/').next().unwrap())
        .collect();
    assert_eq!(
        kinds,
        [
            "",
            "server-not-modified",
            "identical-payload-digest",
            "",
            "server-not-modified"
        ]
    );
    for (revisit, capture) in [(1, 0), (2, 0), (4, 3)] {
        assert_eq!(
            field(&records[revisit], "WARC-Refers-To-Date"),
            field(&records[capture], "WARC-Date")
        );
    }
    assert!(records[3].contains("about bats") && !records.concat().contains("secret"));
    assert_eq!(field(&records[0], "WARC-IP-Address"), site.name);
    assert!(
        files(&world)
            .iter()
            .all(|file| file.extension().unwrap() == "gz")
    );
    assert!(world.shown("pages", &["text"])[0].contains("about bats"));
}

#[test]
fn only_crawled_pages_that_allow_it_are_archived() {
    let world = searching(WARC);
    let site = world.site();
    site.on(
        "/",
        page(&[
            "/noindex",
            "/noarchive",
            "/brief",
            "/challenge",
            "/missing",
            "/moved",
        ]),
    )
    .on(
        "/noindex",
        article("a", "<meta name=robots content=noindex>"),
    )
    .on(
        "/noarchive",
        article("b", "").header("X-Robots-Tag", "noarchive"),
    )
    .on(
        "/brief",
        article("c", "").header("X-Robots-Tag", "unavailable_after: 2999-01-01"),
    )
    .on(
        "/challenge",
        article("d", "").header("cf-mitigated", "challenge"),
    )
    .on("/missing", status(404))
    .on("/moved", redirect(301, "/"));
    world.crawl(&[&site]);
    let mut service = world.serve();
    world.ok(&["ctl", "fetch", &site.at("/asked")]);
    service.signal("TERM");
    service.wait();
    let records = records(&world);
    let urls: Vec<_> = records
        .iter()
        .map(|record| field(record, "WARC-Target-URI"))
        .collect();
    assert_eq!(urls, [site.at("/"), site.at("/moved")]);
}

#[test]
fn after_a_kill_every_stored_page_is_in_a_whole_file() {
    let world = World::new();
    world.configure(WARC);
    let site = world.site().endless();
    let mut crawl = world.start(&["crawl", &site.url]);
    until("some pages", || {
        site.hits().len() > 10 && world.export("pages").len() > 3
    });
    crawl.signal("KILL");
    crawl.wait();
    world.ok(&["ctl", "pause", &site.name]);
    world.days_later(0);
    assert!(
        files(&world)
            .iter()
            .all(|file| file.extension().unwrap() == "gz")
    );
    let records = records(&world);
    for url in world.urls("pages") {
        assert!(
            records
                .iter()
                .any(|record| field(record, "WARC-Target-URI") == url),
            "{url}"
        );
    }
}

#[test]
fn no_request_leaves_while_records_cannot_be_written() {
    let world = World::new();
    world.configure(&format!("{WARC}keep.warc_size = '1KB'"));
    let site = world.site().endless();
    let mut service = world.serve();
    world.ok(&["ctl", "add", &site.url]);
    site.await_hits(6);
    std::fs::rename(world.path("warc"), world.path("away")).unwrap();
    until("the complaint", || {
        world.said().contains("cannot write WARC files")
    });
    site.assert_silent();
    std::fs::rename(world.path("away"), world.path("warc")).unwrap();
    site.await_more();
    service.signal("TERM");
    assert_eq!(service.wait(), Some(0));
    assert_eq!(records(&world).len(), site.pages().len());
}

#[test]
fn a_folder_that_will_not_do_stops_the_start() {
    let world = searching(WARC);
    let site = world.site();
    world.write("warc", "a file");
    let (code, said) = world.run(&["crawl", &site.url]);
    assert!(
        code == 1 && said.contains("cannot write WARC files") && site.hits().is_empty(),
        "{said}"
    );
}
