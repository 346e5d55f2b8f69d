//! Next links, lists with no marked end, and where a key never goes.

use super::*;

const BY_LINK: &str = "{ by = 'link', link = '/next' }";

fn entry(paging: &str) -> String {
    format!(
        "[[api]]\nurl = 'https://api.example/list'\nkey = {{ env = 'KEY', query = 'key' }}\nrate = '1/s'
        daily_quota = 50\npaging = {paging}\nevent = {{ item = '/all', title = '/name', starts_at = '/on', url = '/url' }}"
    )
}

fn list(title: &str, next: Option<&str>) -> Reply {
    reply(
        200,
        json!({"all": [{"name": title, "on": "2031-05-01"}], "next": next}),
    )
}

#[test]
fn a_key_that_is_echoed_is_not_kept() {
    let world = World::new();
    let site = world.site();
    site.with("*", |hit| {
        assert_eq!(query(hit)["key"], KEY);
        let next = (!hit.path.contains("after")).then(|| format!("{}&after=1", hit.path));
        let event = json!({"name": if next.is_some() { "A" } else { KEY }, "on": "2031-05-01", "url": hit.path});
        reply(200, json!({"all": [event], "next": next})).header("ETag", KEY)
    });
    configure(&world, &entry(BY_LINK), &site);
    crawl(&world);
    assert_eq!(titles(&world), ["A", "withheld:"]);
    let asked: Vec<_> = world
        .export("requests")
        .iter()
        .map(|row| row["url"].clone())
        .collect();
    assert_eq!(asked, [site.at("/list"), site.at("/list?after=1")]);
}

#[test]
fn no_redirect_or_link_takes_the_key_elsewhere() {
    let world = World::new();
    let (site, stranger) = (world.site(), world.site());
    let (elsewhere, here) = (
        stranger.at(&format!("/?key={KEY}")),
        format!("/moved?key={KEY}"),
    );
    site.in_turn(
        "*",
        [
            list("A", Some(&elsewhere)),
            redirect(302, &elsewhere),
            redirect(301, &here),
        ],
    );
    configure(&world, &entry(BY_LINK), &site);
    for advice in [
        "off the API's origin",
        "never sent along a redirect",
        "never sent along a redirect",
    ] {
        let said = crawl(&world);
        assert!(said.contains(advice), "{said}");
        world.skip(DAY);
    }
    assert_eq!((site.hits().len(), stranger.hits().len()), (3, 0));
}

#[test]
fn a_crawl_never_reaches_an_apis_host() {
    let world = World::new();
    let (site, hall) = (world.site(), world.site());
    site.on("*", list("A", None));
    hall.on("/", page(&[site.at("/list?x=1"), "/go".into()]))
        .on("/go", redirect(302, &site.at("/other")));
    configure(
        &world,
        &format!("{}\n[[site]]\nurl = '{}'", entry(BY_LINK), hall.url),
        &site,
    );
    crawl(&world);
    world.run(&["crawl", &site.at("/seeded")]);
    hall.assert_read(&["/", "/go"]);
    assert_eq!(site.hits().len(), 1);
}

#[test]
fn paging_that_goes_nowhere_ends() {
    for (paging, requests) in [
        (BY_LINK, 2),
        ("{ by = 'number', query = 'ignored', first = 1 }", 2),
    ] {
        let world = World::new();
        let site = world.site();
        site.on("*", list("A", Some("/list?again")));
        configure(&world, &entry(paging), &site);
        crawl(&world);
        assert_eq!(
            (site.hits().len(), titles(&world)),
            (requests, vec!["A".to_owned()])
        );
    }
}

#[test]
fn a_reply_of_another_shape_makes_events_stale_and_an_empty_list_makes_them_gone() {
    let world = World::new();
    let site = world.site();
    configure(&world, &entry(BY_LINK), &site);
    for (answer, problem, left) in [
        (list("A", None), "", &["A"][..]),
        (Reply::html("<p>Back soon"), "not JSON", &["A?"]),
        (plain("[".repeat(100_000)), "recursion limit", &["A?"]),
        (reply(200, json!({"renamed": []})), "finds no list", &["A?"]),
        (
            reply(200, json!({"all": [{"name": "A"}]})),
            "has a start",
            &["A?"],
        ),
        (reply(200, json!({"all": []})), "", &[]),
    ] {
        site.on("*", answer);
        let said = crawl(&world);
        assert!(said.contains(problem), "{said}");
        assert_eq!(titles(&world), left);
        world.skip(DAY);
    }
}
