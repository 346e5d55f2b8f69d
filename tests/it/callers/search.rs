//! Searches, and that nothing is kept of them.

use super::*;

const ENTRY: &str = "include = ['/ad/*']\nsearch_url = 'SITE/find?q={words}&max={price}'";

fn kinds(lines: &[Value]) -> Vec<&str> {
    lines
        .iter()
        .map(|line| line["type"].as_str().unwrap())
        .collect()
}

#[test]
fn a_search_reads_its_first_listings_and_leaves_no_trace() {
    let world = World::new();
    world.set_env("RUST_LOG", "trace");
    let (site, _service) = analyser(&world, "", ENTRY);
    site.on(
        "/find?q=zanzibar%20%26%20co",
        redirect(302, "/cars/zanzibar-co"),
    )
    .on(
        "/cars/zanzibar-co",
        page(&[
            "/about",
            "/ad/1?from=zanzibar+%26+co",
            "/ad/2",
            "/ad/3",
            "/ad/4",
        ]),
    )
    .on("/ad/2", status(404));
    let lines = ctl(
        &world,
        &["search", &site.name, "words=zanzibar & co", "--limit", "3"],
    );
    assert_eq!(
        kinds(&lines),
        ["results", "listing", "declined", "listing", "end"]
    );
    assert_eq!(lines[1]["facts"][0]["price"], "7400");
    assert_eq!(
        (code_of(&lines[2]), &lines[2]["url"]),
        ("gone", &site.at("/ad/2").into())
    );
    assert_eq!(site.pages()[2..], ["/ad/1", "/ad/2", "/ad/3"]);
    site.assert_spaced(20);
    until("the facts", || world.export("facts").len() == 2);
    assert!(!world.on_disk("zanzibar") && !world.said().contains("zanzibar"));
}

#[test]
fn a_refused_search_is_not_made_again_and_is_not_kept_either() {
    let world = World::new();
    let (site, mut service) = analyser(&world, "politeness.on_refusal = 'count'", ENTRY);
    site.on("/find?q=zanzibar", status(403));
    let search = || ctl(&world, &["search", &site.name, "words=zanzibar"]).remove(0);
    assert_eq!(code_of(&search()), "refused");
    service.signal("TERM");
    assert_eq!(service.wait(), Some(0));
    let _service = world.serve();
    assert_eq!(code_of(&search()), "refused");
    world.ok(&["ctl", "resume", &site.name]);
    assert_eq!(code(&world, &site.at("/ad/1")), "ok");
    site.assert_read(&["/find?q=zanzibar", "/ad/1"]);
    assert!(!world.on_disk("zanzibar"));
}

#[test]
fn a_slow_site_does_not_hold_the_others_up() {
    let world = World::new();
    let quick = world.site();
    quick.on("/find?q=van", page(&["/ad/1"]));
    let entries = format!(
        "{ENTRY}\n[[site]]\nurl = '{}'\n{}",
        quick.url,
        ENTRY.replace("SITE", &quick.url)
    );
    let (slow, _service) = analyser(&world, "", &entries);
    slow.on("/find?q=van", page(&["/ad/1"]).after_ms(1200));
    let sites = format!("{},{},unknown.test", slow.name, quick.name);
    let lines = ctl(&world, &["search", &sites, "words=van"]);
    assert_eq!(
        kinds(&lines),
        [
            "declined", "results", "listing", "results", "listing", "end"
        ]
    );
    assert_eq!(code_of(&lines[0]), "not-listed");
    assert_eq!(lines[2]["site"], quick.name);

    let (status, said) = world.run(&["ctl", "search", &quick.name, "colour=red"]);
    assert!(
        status == 1 && said.contains("it takes words, price"),
        "{said}"
    );
}
