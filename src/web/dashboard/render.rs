//! From a page's data to its HTML. The templates escape all that they are given.

use super::overview::{self, Listing};
use super::site::{self, Subject};
use crate::conduct::Time;
use crate::export::parse_time;
use crate::policy::Policy;
use crate::report::terminal;
use crate::store::{Result, Store};
use minijinja::value::Serde;
use minijinja::{Environment, State};
use serde_json::{Value, json};
use std::sync::LazyLock;

static TEMPLATES: LazyLock<Environment> = LazyLock::new(|| {
    let mut templates = Environment::new();
    for (name, source) in [
        ("layout.html", include_str!("templates/layout.html")),
        ("parts.html", include_str!("templates/parts.html")),
        ("overview.html", include_str!("templates/overview.html")),
        ("site.html", include_str!("templates/site.html")),
    ] {
        templates
            .add_template(name, source)
            .expect("the templates are valid");
    }
    templates.add_filter("relative", relative);
    templates.add_filter("delay", terminal::delay);
    templates.add_filter("grouped", grouped);
    templates.add_filter("minute", |time: &str| {
        time.replace('T', " ").chars().take(16).collect::<String>()
    });
    templates.add_filter("path", path);
    templates
});

pub fn overview_page(
    store: &mut Store,
    policy: &Policy,
    now: Time,
    listing: &Listing,
) -> Result<String> {
    let view = store.snapshot(|store| overview::view(store, policy, now, listing))?;
    render("overview.html", view, policy, now)
}

/// `None` for a site that is not known.
pub fn site_page(
    store: &mut Store,
    policy: &Policy,
    now: Time,
    subject: &Subject,
) -> Result<Option<String>> {
    let view = store.snapshot(|store| site::view(store, policy, now, subject))?;
    view.map(|view| render("site.html", view, policy, now))
        .transpose()
}

fn render(template: &str, mut view: Value, policy: &Policy, now: Time) -> Result<String> {
    let opens_at = crate::conduct::day::opens_at(&policy.schedule, now);
    view["now"] = json!(now);
    view["bot"] = json!(policy.identity.name);
    view["window_opens"] = json!((opens_at > now).then_some(opens_at));
    let page = TEMPLATES
        .get_template(template)
        .and_then(|template| template.render(Serde(view)));
    Ok(page.map_err(std::io::Error::other)?)
}

fn relative(state: &State, time: &str) -> Option<String> {
    let now = parse_time(state.lookup("now")?.as_str()?).ok()?;
    Some(terminal::relative(parse_time(time).ok()?, now))
}

/// With a comma between thousands.
fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// What follows a web URL's host. Anything else has none, and is not made a link.
fn path(text: &str) -> Option<String> {
    let url = url::Url::parse(text).ok()?;
    matches!(url.scheme(), "http" | "https").then(|| url[url::Position::BeforePath..].into())
}
