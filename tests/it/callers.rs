//! Reading on demand: through `ctl`, and over HTTP.

mod fetch;
mod http;
mod search;

use crate::support::world::Process;
use crate::support::*;
use serde_json::Value;

const SELLER: &str = "Odile Marchetti";

/// A car's listing, with things on it that must not be kept.
fn car(price: u32, more: &str) -> Reply {
    Reply::html(format!(
        r#"<title>Estate car</title><script type="application/ld+json">{{"@type": "Car", "name": "Estate car",
        "vehicleModelDate": "2018", "mileageFromOdometer": {{"value": 61000, "unitCode": "KMT"}},
        "offers": {{"@type": "Offer", "price": "{price}", "priceCurrency": "EUR", "seller": {{"name": "{SELLER}"}}}}}}
        </script><main><p>One careful owner, {SELLER}, who had it serviced every spring.</p>{more}</main>"#
    ))
}

/// A service for a site on which every page is a car. `entry` goes into the site's entry, where `SITE` is its URL.
fn analyser(world: &World, settings: &str, entry: &str) -> (Site, Process) {
    let site = world.site();
    site.on("*", car(7400, ""));
    world.configure(&format!(
        "preset = 'on-demand'\n{settings}\n[[site]]\nurl = '{}'\n{}",
        site.url,
        entry.replace("SITE", &site.url)
    ));
    (site, world.serve())
}

/// Each line that `ctl --json` prints, whatever its exit status.
fn ctl(world: &World, args: &[&str]) -> Vec<Value> {
    let output = world.command(&[&["ctl", "--json"], args].concat()).output();
    let lines = output
        .as_ref()
        .unwrap()
        .stdout
        .split_inclusive(|byte| *byte == b'\n');
    lines
        .map(|line| serde_json::from_slice(line).unwrap())
        .collect()
}

/// Why a fetch was declined, or `ok`.
fn code(world: &World, url: &str) -> String {
    code_of(&ctl(world, &["fetch", url])[0]).into()
}

fn code_of(answer: &Value) -> &str {
    answer["code"].as_str().unwrap_or("ok")
}
