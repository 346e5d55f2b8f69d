//! Taking on new sites, and what each may be asked in a day.

use crate::support::prose::*;
use crate::support::*;

fn linking_to(sites: &[Site]) -> Reply {
    page(&sites.iter().map(|site| site.at("/")).collect::<Vec<_>>())
}

fn wide(site: Site) -> Site {
    site.on("/", page(&numbered("/p", 100))).with("*", |hit| {
        article(&hit.path.replace(char::is_numeric, "x"), "")
    });
    site
}

#[test]
fn discovery_stops_at_its_limit_and_spends_no_place_on_an_opt_out() {
    let world = searching("scope = { discover = true, max_sites = 2 }");
    let (hub, shy, others) = (world.site(), [world.site()], [(); 3].map(|()| world.site()));
    hub.on("/", page(&[shy[0].at("/"), hub.at("/more")]))
        .on("/more", linking_to(&others));
    world.ok(&["ctl", "opt-out", &shy[0].name]);
    world.crawl(&[&hub]);
    world.days_later(1);
    assert_eq!(others.iter().filter(|site| site.count("/") > 0).count(), 2);
    assert!(shy[0].hits().is_empty());
}

#[test]
fn a_site_deleted_from_the_policy_is_not_discovered_again() {
    let world = World::new();
    let (hub, dropped) = (world.site(), world.site());
    let settings = format!("{SEARCH}scope.discover = true");
    world.list(&settings, &[&hub, &dropped]);
    world.days_later(0);
    hub.on("/", page(&[dropped.at("/new")]));
    world.list(&settings, &[&hub]);
    world.days_later(1);
    dropped.assert_read(&["/"]);
}

#[test]
fn subdomains_share_one_budget_also_when_they_are_found_late() {
    let world = World::new();
    let farm: Vec<_> = (0..6)
        .map(|number| wide(world.named_site(&format!("s{number}.farm.test"))))
        .collect();
    let hub = world.site();
    world.configure("preset = 'search'\npoliteness = { min_delay = '0ms', reply_time_factor = 0, daily_cap = 40 }\nscope = { discover = true, max_sites_per_domain = 4 }");
    hub.on("/", linking_to(&farm[..1]))
        .on("/more", linking_to(&farm));
    let asked = || farm.iter().map(|site| site.hits().len()).sum::<usize>();
    world.crawl(&[&hub]);
    assert_eq!(asked(), 40);
    world.ok(&["crawl", &hub.at("/more")]);
    let first_day = asked();
    assert!(first_day <= 50, "{first_day}");
    world.days_later(1);
    assert_eq!(asked() - first_day, 40);
    assert_eq!(
        farm.iter().filter(|site| !site.hits().is_empty()).count(),
        4
    );
}

#[test]
fn a_budget_grows_with_a_site_s_size_and_the_links_to_it() {
    let world = World::new();
    world.configure("preset = 'search'\npoliteness = { min_delay = '0ms', reply_time_factor = 0, daily_base = 10 }");
    let (small, large, loved, fan) = (world.site(), wide(world.site()), world.site(), world.site());
    fan.on("/", page(&[loved.at("/")]));
    world.crawl(&[&small, &large, &loved, &fan]);
    let caps =
        [&small, &large, &loved].map(|site| world.standing(site)["daily_cap"].as_u64().unwrap());
    assert_eq!(caps, [10, 24, 17]);
    let first_day = large.hits().len();
    world.days_later(1);
    assert!(first_day <= 24 && large.hits().len() - first_day == 24);
}

#[test]
fn a_slow_server_gets_a_longer_delay() {
    let world = World::new();
    world.configure("preset = 'search'");
    let site = world.site();
    site.on("/", page(&["/a"]).after_ms(200));
    world.crawl(&[&site]);
    // The mean reply time has risen by a quarter of that, and the delay is five times the mean.
    assert!(site.pause_after("/").as_millis() >= 250);
}
