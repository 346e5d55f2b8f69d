//! Several workers on one PostgreSQL database.

use crate::support::site::assert_spaced;
use crate::support::world::{Process, psql};
use crate::support::*;
use std::collections::HashSet;
use std::io;
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

const DELAY_MS: u64 = 100;
const SETTINGS: &str =
    "identity.user_agent = 'TestBot/{worker}'\nlimits.timeout = '2s'\nworker.lease = '2s'\n";

/// `None`, and a word on why, without a server.
fn fleet_world() -> Option<World> {
    let world = Some(World::new()).filter(|world| world.postgres().is_some());
    if world.is_none() {
        left_out("several workers, which need HOUSEGUEST_TEST_POSTGRES");
    }
    world
}

/// Pages whose names have no counter, so that none is taken for a trap.
fn sites(world: &World, count: usize, pages: usize, delay_ms: u64) -> Vec<Site> {
    let paths: Vec<_> = (0..pages)
        .map(|number| {
            format!(
                "/{}{}",
                (b'a' + (number / 26) as u8) as char,
                (b'a' + (number % 26) as u8) as char
            )
        })
        .collect();
    let sites: Vec<_> = (0..count).map(|_| world.site()).collect();
    for site in &sites {
        site.on("/", page(&paths));
    }
    world.list(
        &format!("{SETTINGS}politeness.min_delay = '{delay_ms}ms'"),
        &sites.iter().collect::<Vec<_>>(),
    );
    sites
}

fn worker(world: &World, name: &str) -> Process {
    world.serve_as(name, &format!("{name}.sock"))
}

fn read_by<'a>(sites: &'a [Site], worker: &str) -> Vec<&'a Site> {
    sites
        .iter()
        .filter(|site| {
            site.hits()
                .last()
                .is_some_and(|hit| hit.headers["user-agent"].ends_with(worker))
        })
        .collect()
}

#[track_caller]
fn assert_no_page_twice(site: &Site) {
    assert_eq!(
        site.pages().len(),
        site.pages().iter().collect::<HashSet<_>>().len(),
        "{} read a page twice",
        site.name
    );
}

#[test]
fn sites_are_shared_and_handed_over() {
    let Some(world) = fleet_world() else { return };
    let sites = sites(&world, 6, 300, DELAY_MS);
    let (mut one, _two) = (worker(&world, "one"), worker(&world, "two"));
    until("an even share", || {
        read_by(&sites, "one").len() == 3 && read_by(&sites, "two").len() == 3
    });
    assert_eq!(
        world.json(&["ctl", "--socket", "one.sock", "status"])["workers"]
            .as_array()
            .unwrap()
            .len(),
        2
    );

    let theirs = read_by(&sites, "two")[0];
    let (code, said) = world.run(&[
        "ctl",
        "--socket",
        "one.sock",
        "fetch",
        &theirs.at("/x"),
        "--json",
    ]);
    assert!(
        code == 1 && said.contains("held_by") && said.contains("two.sock"),
        "{said}"
    );
    world.ok(&["ctl", "--socket", "one.sock", "opt-out", &theirs.name]);
    std::thread::sleep(Duration::from_secs(1));
    theirs.assert_silent();

    one.signal("TERM");
    assert_eq!(one.wait(), Some(0));
    until("the other to take over", || {
        read_by(&sites, "one").is_empty()
    });
    for site in &sites {
        site.assert_spaced(DELAY_MS);
        assert_no_page_twice(site);
    }
}

#[test]
fn all_workers_run_one_policy() {
    let Some(world) = fleet_world() else { return };
    let sites = sites(&world, 2, 300, DELAY_MS);
    let _one = worker(&world, "one");
    world.list(
        &format!("{SETTINGS}politeness.min_delay = '300ms'"),
        &[&sites[0], &sites[1]],
    );
    let (code, said) = world.run(&["serve", "--worker", "two", "--socket", "two.sock"]);
    assert!(code == 1 && said.contains("--replace-policy"), "{said}");

    let _two = world.start(&[
        "serve",
        "--worker",
        "two",
        "--socket",
        "two.sock",
        "--replace-policy",
    ]);
    let policy = |socket| {
        world
            .run(&["ctl", "--socket", socket, "status", "--json"])
            .1
            .split("\"policy\"")
            .nth(1)
            .map(|rest| rest[..20].to_owned())
    };
    until("both to run the new policy", || {
        policy("two.sock").is_some() && policy("one.sock") == policy("two.sock")
    });
    for site in &sites {
        let before = site.hits().len();
        until("more requests", || site.hits().len() > before + 3);
        assert_spaced(&site.hits()[before..], 300);
    }
}

#[test]
fn a_sqlite_crawl_moves_whole() {
    let (Some(server), world) = (fleet_world(), World::on_sqlite()) else {
        return;
    };
    let (shop, refusing, target) = (world.site(), world.site(), server.postgres().unwrap());
    let table = |price| {
        Reply::html(format!(
            r#"<p>Teak é<script type="application/ld+json">{{"@type":"Product","name":"Table","offers":{{"price":{price}}}}}</script>"#
        ))
    };
    shop.on("/", page(&["/table", "/secret"]))
        .in_turn("/table", [table(10), table(12), table(14)]);
    refusing
        .on("/", page(&numbered("/p", 30)))
        .on("*", status(403));
    for skip in [0, DAY + HOUR] {
        world.skip(skip);
        world.crawl(&[&shop, &refusing]);
    }
    world.ok(&["ctl", "opt-out", "gone.example"]);
    world.ok(&["ctl", "takedown", &shop.at("/secret")]);
    let exports = || {
        [
            "pages",
            "facts",
            "prices",
            "changes",
            "requests",
            "evidence",
            "decisions",
        ]
        .map(|table| world.export(table))
    };
    let before = exports();
    world.ok(&["db", "copy", &target]);
    assert!(
        world
            .run(&["db", "copy", &target])
            .1
            .contains("already holds")
    );

    world.set_env("HOUSEGUEST_DATABASE", &target);
    assert!(before.iter().all(|rows| !rows.is_empty()));
    assert_eq!(exports(), before);
    world.skip(DAY + HOUR);
    assert_eq!(world.crawl(&[&refusing]), 0);
    world.crawl(&[&shop]);
    assert_eq!(
        (world.export("prices").len(), shop.count("/secret")),
        (3, 2)
    );
    assert!(
        world
            .run(&["ctl", "add", "gone.example"])
            .1
            .contains("opted out")
    );
}

#[test]
fn an_unmigrated_database_is_refused_by_name() {
    let Some(world) = fleet_world() else { return };
    psql(
        &world.postgres().unwrap(),
        "DELETE FROM __diesel_schema_migrations",
    );
    world.skips_audit.set(true);
    let (code, said) = world.run(&["serve"]);
    assert!(code == 1 && said.contains("db migrate"), "{said}");
}

/// Stands between the workers and the database, so that a test can cut them off without troubling the others.
struct Cable {
    port: u16,
    streams: Arc<Mutex<(Vec<TcpStream>, Instant)>>,
}

impl Cable {
    fn to(server: String) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let cable = Self {
            port: listener.local_addr().unwrap().port(),
            streams: Arc::new(Mutex::new((Vec::new(), Instant::now()))),
        };
        let streams = cable.streams.clone();
        std::thread::spawn(move || {
            for near in listener
                .incoming()
                .flatten()
                .filter(|_| Instant::now() >= streams.lock().unwrap().1)
            {
                let Ok(far) = TcpStream::connect(&server) else {
                    continue;
                };
                for (from, to) in [(&near, &far), (&far, &near)] {
                    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                    to.set_nodelay(true).unwrap();
                    std::thread::spawn(move || {
                        (io::copy(&mut from, &mut to), to.shutdown(Shutdown::Both))
                    });
                }
                streams.lock().unwrap().0.push(near);
            }
        });
        cable
    }

    fn cut(&self, lasting: Duration) {
        let (streams, mended_at) = &mut *self.streams.lock().unwrap();
        streams
            .drain(..)
            .for_each(|stream| drop(stream.shutdown(Shutdown::Both)));
        *mended_at = Instant::now() + lasting;
    }
}

/// Random kills, freezes, cut connections and restarts, judged by the sites' own logs. A restart is the command in
/// `HOUSEGUEST_TEST_RESTART`, or else the database is only out of reach for a while.
fn through_faults(site_count: usize, pages: usize, delay_ms: u64, faults: usize) {
    let Some(world) = fleet_world() else { return };
    let (sites, database) = (
        sites(&world, site_count, pages, delay_ms),
        url::Url::parse(&world.postgres().unwrap()).unwrap(),
    );
    let cable = Cable::to(format!(
        "{}:{}",
        database.host_str().unwrap(),
        database.port().unwrap_or(5432)
    ));
    let by_cable = format!(
        "postgres://{}127.0.0.1:{}{}",
        &database[url::Position::BeforeUsername..url::Position::BeforeHost],
        cable.port,
        database.path()
    );
    let start = |number: usize| {
        world.start(&[
            "serve",
            "--worker",
            &format!("w{number}"),
            "--socket",
            &format!("w{number}.sock"),
            "--database",
            &by_cable,
        ])
    };
    let (mut workers, mut random, mut freezes) =
        ([0, 1, 2, 3].map(start), fastrand::Rng::with_seed(9), 0);
    let pause = |millis| std::thread::sleep(Duration::from_millis(millis));
    for fault in 0..faults {
        pause(random.u64(500..1500));
        let victim = random.usize(..4);
        match (fault % 4, std::env::var("HOUSEGUEST_TEST_RESTART")) {
            (0, _) => workers[victim].signal("KILL"),
            (1, _) => {
                workers[victim].signal("STOP");
                pause(random.u64(1000..3500));
                workers[victim].signal("CONT");
                freezes += 1;
            }
            (2, _) => cable.cut(Duration::ZERO),
            (_, Ok(restart)) => assert!(
                std::process::Command::new("sh")
                    .args(["-c", &restart])
                    .status()
                    .unwrap()
                    .success()
            ),
            _ => cable.cut(Duration::from_millis(random.u64(500..3000))),
        }
        pause(100);
        for (number, worker) in workers.iter_mut().enumerate() {
            if worker.0.try_wait().unwrap().is_some() {
                *worker = start(number);
            }
        }
    }
    drop(workers);
    for site in &sites {
        let is_early = |[before, after]: &&[Hit; 2]| {
            before
                .end
                .is_none_or(|end| after.start < end + Duration::from_millis(delay_ms))
        };
        let early = site.hits().array_windows().filter(is_early).count();
        // A worker frozen in the act of sending may land one stray, which spoils the gaps on both its sides.
        assert!(
            early <= 2 * freezes.min(1),
            "{} got {early} early requests",
            site.name
        );
        assert_no_page_twice(site);
    }
    println!(
        "{} requests came through {faults} faults",
        sites.iter().map(|site| site.hits().len()).sum::<usize>()
    );
    world.skip(DAY);
    world.list(
        &format!("{SETTINGS}politeness.min_delay = '0ms'"),
        &sites.iter().collect::<Vec<_>>(),
    );
    let _next_day = world.start(&["serve", "--replace-policy"]);
    until("every page", || {
        sites
            .iter()
            .all(|site| site.pages().iter().collect::<HashSet<_>>().len() == pages + 1)
    });
}

#[test]
fn promises_hold_through_a_few_faults() {
    through_faults(12, 60, DELAY_MS, 4);
}

#[test]
#[ignore = "takes minutes"]
fn promises_hold_through_many_faults() {
    through_faults(200, 100, 1000, 52);
}
