//! A SQLite file that fails, is copied, or is not ours to use.

use crate::support::*;
use diesel::connection::SimpleConnection;
use diesel::{Connection, SqliteConnection};

fn run_sql(world: &World, sql: &str) -> SqliteConnection {
    let mut connection =
        SqliteConnection::establish(world.path("houseguest.db").to_str().unwrap()).unwrap();
    connection
        .batch_execute(&format!("PRAGMA busy_timeout = 60000; {sql}"))
        .unwrap();
    connection
}

#[track_caller]
fn assert_nothing_lost(world: &World, site: &Site) {
    let mut asked: Vec<_> = site.hits().iter().map(|hit| site.at(&hit.path)).collect();
    asked.sort();
    assert_eq!(world.urls("requests"), asked);
    assert_eq!(world.urls("pages").len(), site.pages().len());
}

#[test]
fn no_request_leaves_while_another_holds_the_write_lock() {
    let world = World::on_sqlite();
    let site = world.site().endless();
    world.list("", &[&site]);
    let mut service = world.serve();
    site.await_more();
    let lock = run_sql(&world, "BEGIN IMMEDIATE");
    site.assert_silent();
    world.ok(&["ctl", "status"]);
    drop(lock);
    site.await_more();
    service.signal("TERM");
    assert_eq!(service.wait(), Some(0));
    assert_nothing_lost(&world, &site);
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_that_cannot_grow_stops_all_requests_until_it_can() {
    use rlimit::{INFINITY, Resource, prlimit};
    let world = World::on_sqlite();
    let site = world.site().endless();
    world.list("", &[&site]);
    let mut service = world.serve();
    site.await_more();
    let limit = |bytes| {
        prlimit(
            service.0.id() as i32,
            Resource::FSIZE,
            Some((bytes, INFINITY)),
            None,
        )
        .unwrap()
    };
    limit(4096);
    until("the status to say so", || {
        world.json(&["ctl", "status"])["database_error"].is_string()
    });
    site.assert_silent();
    assert_eq!(
        world.run(&["ctl", "pause", &site.name]).0,
        1,
        "what is not durable is not done"
    );
    limit(INFINITY);
    site.await_more();
    service.signal("TERM");
    assert_eq!(service.wait(), Some(0));
    assert_nothing_lost(&world, &site);
}

#[test]
fn a_backup_of_a_running_service_restores_its_data_and_its_promises() {
    let world = World::on_sqlite();
    let (busy, gone) = (world.site().endless(), world.site());
    world.ok(&["ctl", "opt-out", &gone.name]);
    world.list("", &[&busy, &gone]);
    let mut service = world.serve();
    until("facts", || world.export("facts").len() >= 3);
    world.ok(&["db", "backup", "copy.db"]);
    assert_eq!(world.run(&["db", "backup", "copy.db"]).0, 1);
    busy.await_more();
    service.signal("TERM");
    service.wait();
    for suffix in ["-wal", "-shm"] {
        let _ = std::fs::remove_file(world.path(&format!("houseguest.db{suffix}")));
    }
    std::fs::rename(world.path("copy.db"), world.path("houseguest.db")).unwrap();
    assert!(world.export("facts").len() >= 3);
    let _service = world.serve();
    busy.await_more();
    assert_eq!(
        (busy.count("/"), busy.count("/p0"), gone.hits().len()),
        (1, 1, 0)
    );
}

#[test]
fn a_newer_database_or_another_file_is_refused_untouched() {
    let world = World::on_sqlite();
    world.skips_audit.set(true);
    let site = world.site();
    world.ok(&["db", "migrate"]);
    run_sql(
        &world,
        "INSERT INTO __diesel_schema_migrations (version) VALUES ('29990101000000')",
    );
    let newer = std::fs::read(world.path("houseguest.db")).unwrap();
    for (bytes, words) in [
        (newer, "newer Houseguest"),
        (b"name,price\n".repeat(99), "not a database"),
    ] {
        world.write("houseguest.db", &bytes);
        let commands = [
            &["crawl", &site.url][..],
            &["serve"],
            &["db", "migrate"],
            &["db", "status"],
            &["export", "pages"],
            &["ctl", "opt-out", "shop.test"],
        ];
        for args in commands {
            let (code, said) = world.run(args);
            assert!(code == 1 && said.contains(words), "{args:?}: {said}");
        }
        assert!(std::fs::read(world.path("houseguest.db")).unwrap() == bytes);
    }
    assert!(site.hits().is_empty());
}

#[test]
fn a_database_of_the_first_schema_is_migrated_whole() {
    let world = World::on_sqlite();
    let site = world.site();
    site.on("/", product("Chair", &["/about"]));
    world.crawl(&[&site]);
    let exports = || ["facts", "pages", "requests"].map(|table| world.export(table));
    let before = exports();
    let down = include_str!("../../migrations/sqlite/2027-01-02-130000_deferred_links/down.sql");
    let forget = "DELETE FROM __diesel_schema_migrations WHERE version > '20270102000000'";
    run_sql(&world, &format!("{down} {forget}"));
    assert_eq!(exports(), before);
    world.skip(DAY);
    world.crawl(&[&site]);
    assert_eq!(site.count("/about"), 2);
}

#[test]
fn after_a_crawl_the_file_alone_holds_everything() {
    let world = World::on_sqlite();
    let site = world.site();
    site.on("/", page(&numbered("/p", 5)));
    world.crawl(&[&site]);
    let _ = std::fs::remove_file(world.path("houseguest.db-wal"));
    assert_nothing_lost(&world, &site);
}
