//! Our own troubles, at random moments and under load. `trial` has what must hold after each.
//!
//! The long forms take some minutes each: `cargo test --test it faults -- --ignored`.

mod callers;
mod trial;

use crate::support::dns::Failure;
use crate::support::site::{Trouble, cut_off};
use crate::support::*;
use hickory_resolver::proto::op::ResponseCode;
use std::process::Command;
use trial::Trial;

const PRESETS: [&str; 4] = ["catalog", "on-demand", "events", "search"];

/// Makes a world, or says why there can be none.
type Setting = fn() -> Option<World>;

/// Once for a crawl, and once for callers.
fn a_few(setting: Setting, faults: &[fn(&mut Trial)]) {
    for (seed, preset) in (0..).zip(&PRESETS[..2]) {
        let Some(world) = setting() else { return };
        Trial::new(world, preset, seed).run(faults);
    }
}

/// 200 times, in a new world after each 25 so that the checks stay quick.
fn many(setting: Setting, faults: &[fn(&mut Trial)]) {
    let faults: Vec<_> = faults.iter().copied().cycle().take(25).collect();
    for (seed, preset) in (2..10).zip(PRESETS.iter().cycle()) {
        let Some(world) = setting() else { return };
        Trial::new(world, preset, seed).run(&faults);
    }
}

fn any_world() -> Option<World> {
    Some(World::new())
}

#[test]
fn a_few_kills() {
    a_few(any_world, &[Trial::kill, Trial::kill, Trial::kill]);
}

#[test]
#[ignore = "takes minutes"]
fn many_kills() {
    many(any_world, &[Trial::kill]);
}

#[cfg(target_os = "linux")]
mod disk {
    use super::*;
    use rlimit::{INFINITY, Resource, prlimit};

    fn on_sqlite() -> Option<World> {
        Some(World::on_sqlite())
    }

    fn limit_files(trial: &Trial, bytes: u64) {
        let limits = Some((bytes, INFINITY));
        prlimit(trial.pid() as i32, Resource::FSIZE, limits, None).unwrap();
    }

    /// The limit falls a little past the log's end, so that some write is cut in two.
    fn fill(trial: &mut Trial) {
        let log = trial.world.path("houseguest.db-wal").metadata().unwrap();
        let limit = (log.len() + trial.random.u64(..50_000)).min(trial.random.u64(1..8) << 20);
        limit_files(trial, limit);
        until("the status to say so", || {
            trial.status()["database_error"].is_string()
        });
        trial.decide();
        trial.linger();
    }

    fn fill_and_free(trial: &mut Trial) {
        fill(trial);
        limit_files(trial, INFINITY);
    }

    fn fill_and_kill(trial: &mut Trial) {
        fill(trial);
        trial.kill();
    }

    #[test]
    fn a_few_full_disks() {
        a_few(on_sqlite, &[fill_and_free, fill_and_kill]);
    }

    #[test]
    #[ignore = "takes minutes"]
    fn many_full_disks() {
        many(on_sqlite, &[fill_and_free, fill_and_free, fill_and_kill]);
    }
}

/// Its processes' wall clock is ahead by the seconds in the file `clock`.
fn with_a_false_clock() -> Option<World> {
    let show_library = ["-m", "-f", "+0", "printenv", "LD_PRELOAD"];
    let Ok(library) = Command::new("faketime").args(show_library).output() else {
        left_out("a clock that jumps, which needs faketime");
        return None;
    };
    let world = World::new();
    set_clock(&world, 0);
    world.set_env(
        "LD_PRELOAD",
        str::from_utf8(&library.stdout).unwrap().trim(),
    );
    world.set_env("FAKETIME_TIMESTAMP_FILE", world.path("clock").to_str()?);
    world.set_env("FAKETIME_NO_CACHE", "1");
    world.set_env("FAKETIME_DONT_FAKE_MONOTONIC", "1");
    Some(world)
}

fn set_clock(world: &World, seconds: i64) {
    world.write("new-clock", format!("{seconds:+}\n"));
    std::fs::rename(world.path("new-clock"), world.path("clock")).unwrap();
}

/// Either way by up to a year, to about the same time of day. The work goes on.
fn jump_within_the_window(trial: &mut Trial) {
    let days = trial.random.i64(-365..=365) * trial.random.i64(0..=1);
    let seconds = days * DAY as i64 + trial.random.i64(-3000..3000);
    set_clock(&trial.world, seconds);
    trial.await_work();
    assert!(trial.decide());
    set_clock(&trial.world, 0);
}

fn jump_out_of_the_window(trial: &mut Trial) {
    let hours = trial.random.i64(4..20) - 24 * trial.random.i64(0..=1);
    set_clock(&trial.world, hours * HOUR as i64);
    assert_eq!(trial.status()["window_open"], false);
    trial.sites[0].assert_silent();
    set_clock(&trial.world, 0);
}

#[test]
fn a_few_jumps_of_the_clock() {
    let (within, out) = (jump_within_the_window, jump_out_of_the_window);
    a_few(with_a_false_clock, &[within, out, within]);
}

#[test]
#[ignore = "takes minutes"]
fn many_jumps_of_the_clock() {
    let (within, out) = (jump_within_the_window, jump_out_of_the_window);
    many(with_a_false_clock, &[within, out, within]);
}

#[test]
fn a_clock_that_jumps_into_the_window_does_not_open_it() {
    let Some(world) = with_a_false_clock() else {
        return;
    };
    let site = world.site().endless();
    world.list("schedule.window = '10:00-12:00'", &[&site]);
    let _service = world.serve();
    set_clock(&world, 9 * HOUR as i64);
    until("the warning", || world.said().contains("has jumped"));
    site.assert_silent();
    assert!(site.hits().is_empty());
}

/// The sites that keep their connections open go on answering.
fn fail_names(trial: &mut Trial, failure: Failure) {
    let set = |trial: &Trial, failure| {
        for site in &trial.sites {
            trial.world.dns().fail(&site.name, failure);
        }
    };
    set(trial, Some(failure));
    trial.await_failures(4);
    trial.linger();
    set(trial, None);
}

const NAME_FAULTS: [fn(&mut Trial); 3] = [
    |trial| fail_names(trial, Failure::Code(ResponseCode::ServFail)),
    |trial| fail_names(trial, Failure::Silence),
    |trial| fail_names(trial, Failure::Code(ResponseCode::Refused)),
];

#[test]
fn a_few_failures_of_the_name_server() {
    a_few(any_world, &NAME_FAULTS[..2]);
}

#[test]
#[ignore = "takes minutes"]
fn many_failures_of_the_name_server() {
    many(any_world, &NAME_FAULTS);
}

fn drop_network(trial: &mut Trial, trouble: Trouble, closes_ports: bool) {
    cut_off(&trial.sites, Some(trouble));
    if closes_ports {
        trial.sites.iter().for_each(Site::go_down);
    }
    trial.await_failures(6);
    trial.linger();
    if closes_ports {
        trial.sites.iter().for_each(Site::come_back);
    }
    cut_off(&trial.sites, None);
}

const NETWORK_FAULTS: [fn(&mut Trial); 3] = [
    |trial| drop_network(trial, Trouble::Reset, true),
    |trial| drop_network(trial, Trouble::Reset, false),
    |trial| drop_network(trial, Trouble::Silence, false),
];

#[test]
fn a_few_drops_of_the_network() {
    a_few(any_world, &NETWORK_FAULTS);
}

#[test]
#[ignore = "takes minutes"]
fn many_drops_of_the_network() {
    many(any_world, &NETWORK_FAULTS);
}
