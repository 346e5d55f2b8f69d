//! `export` and `explain` as commands, and the example that keeps a search index in step.

use crate::support::*;
use std::path::Path;
use std::process::{Command, Stdio};

fn article(words: &str) -> Reply {
    Reply::html(format!(
        "<title>Notes</title><article><p>{words}</p></article>"
    ))
}

/// What the example prints, if it succeeds.
fn search_index(world: &World, words: &[&str]) -> Option<String> {
    let crawler = world.command(&[]);
    let folder = Path::new(crawler.get_program())
        .parent()
        .unwrap()
        .display()
        .to_string();
    let output = Command::new("python3")
        .arg(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/examples/search_index.py"
        ))
        .arg("index.db")
        .args(words)
        .current_dir(world.path(""))
        .envs(
            crawler
                .get_envs()
                .filter_map(|(name, value)| Some((name, value?))),
        )
        .env(
            "PATH",
            format!("{folder}:{}", std::env::var("PATH").unwrap()),
        )
        .output()
        .expect("python3 is installed");
    output
        .status
        .success()
        .then(|| String::from_utf8(output.stdout).unwrap())
}

#[test]
fn the_example_keeps_an_index_in_step_deletions_included() {
    if Command::new("python3").arg("--version").output().is_err() {
        return left_out("the search index example, which needs python3");
    }
    let world = World::new();
    let site = world.site();
    let hidden = article("Larches").header("X-Robots-Tag", "noindex");
    site.in_turn("/", [page(&["/a", "/b", "/c", "/d"]), page(&["/e"])])
        .in_turn("/a", [article("Oaks"), article("Beeches")])
        .in_turn("/b", [article("Elms"), status(404)])
        .in_turn("/c", [article("Larches"), hidden])
        .on("/d", article("Yews"))
        .on("/e", article("Limes"));
    let trees = ["oaks", "beeches", "elms", "larches", "yews", "limes"];
    let found = || {
        search_index(&world, &[]).unwrap();
        trees.map(|tree| {
            search_index(&world, &[tree])
                .unwrap()
                .trim()
                .replace(&site.url, "")
        })
    };
    world.crawl(&[&site]);
    assert_eq!(found(), ["/a", "", "/b", "/c", "/d", ""]);
    world.skip(DAY);
    world.crawl(&[&site]);
    world.ok(&["ctl", "takedown", &site.at("/d")]);
    assert_eq!(found(), ["", "/a", "", "", "", "/e"]);

    world.ok(&["ctl", "takedown", &site.at("/e")]);
    world.skip(31 * DAY);
    assert_eq!(
        search_index(&world, &[]),
        None,
        "an expired cursor went unnoticed"
    );
}

#[test]
fn exports_work_while_the_service_runs_and_end_with_the_right_status() {
    let world = World::new();
    let site = world.site();
    world.list("", &[&site]);
    let _service = world.serve();
    until("the page", || world.export("pages").len() == 1);
    assert!(
        world
            .ok(&["export", "Sites", "--format", "CSV", "--site", &site.url])
            .starts_with("site,")
    );
    for (arguments, code, advice) in [
        (["pages", "--format", "ics"], 2, "export facts"),
        (["facts", "--after", "1"], 2, "export changes"),
        (["facts", "--since", "yesterday"], 2, "2027-03-01"),
        (["changes", "--after", "999"], 1, "start afresh"),
        (
            ["facts", "--site", "unknown.example"],
            1,
            "not a known site",
        ),
    ] {
        let (status, said) = world.run(&[&["export"], &arguments[..]].concat());
        assert!(
            status == code && said.contains(advice),
            "{arguments:?}: {status} {said}"
        );
    }
    let (_, closed) = std::io::pipe().unwrap();
    let output = world
        .command(&["export", "requests"])
        .stdout(Stdio::from(closed))
        .output()
        .unwrap();
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{output:?}"
    );
}

#[test]
fn explain_tells_what_a_crawl_did_with_each_url() {
    let world = World::new();
    let site = world.site();
    site.on(
        "/robots.txt",
        plain("User-agent: Other\nDisallow: /\n\nUser-agent: TestBot\nDisallow: /private"),
    )
    .on(
        "/",
        page(&["/private/a", "/cart", "/loop", "/missing", "/hidden"]),
    )
    .on("/loop", redirect(302, "/loop").header("Set-Cookie", "id=1"))
    .on(
        "/hidden",
        article("Larches").header("X-Robots-Tag", "noindex"),
    )
    .on("/missing", status(404));
    world.crawl(&[&site]);
    let requests = site.hits().len();
    for (path, verdict, words) in [
        ("/", "read", "next due"),
        ("/private/a", "barred", "line 4: User-agent: TestBot"),
        ("/cart", "barred", "a link that acts"),
        ("/loop", "tried", "needs cookies"),
        ("/missing", "tried", "no such page"),
        ("/hidden", "read", "noindex"),
        ("/never-linked", "unknown", "ctl add"),
    ] {
        let url = site.at(path);
        let text = world.ok(&["explain", &url]);
        assert!(text.contains(words), "{text}");
        assert_eq!(world.json(&["explain", &url])["verdict"], verdict, "{text}");
    }
    assert_eq!(site.hits().len(), requests);
}
