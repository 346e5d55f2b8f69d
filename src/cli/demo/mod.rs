//! `demo`: a real crawl of sample sites on loopback, in a folder that is then thrown away.

mod sites;

use super::crawl::Crawl;
use super::{Context, Done};
use crate::actors::clock;
use crate::export::{Export, Table};
use crate::policy::{Overrides, Policy};
use crate::store::Store;
use crate::{audit, report};
use serde_json::{Value, json};
use std::fmt::Write;

pub fn run(context: &Context) -> Done {
    let folder = tempfile::tempdir()?;
    eprintln!(
        "Crawling four sample sites on this machine: a shop, a car dealer, a theatre, and one that turns bots away.\n"
    );
    let (policy, summary) = actix_rt::System::new().block_on(async {
        let text = include_str!("policy.toml").replace("{port}", &sites::start()?.to_string());
        let policy = Policy::parse(
            &text,
            &folder.path().join("houseguest.toml"),
            &Overrides::default(),
        )?;
        anyhow::Ok((policy.clone(), Crawl::default().pass(policy).await?))
    })?;
    let (mut store, now) = (Store::open(&policy.database)?, clock::now());
    let mut lines = Vec::new();
    Export::of(Table::Facts).write(&mut store, &policy, now, &mut lines)?;
    let facts = serde_json::Deserializer::from_slice(&lines)
        .into_iter()
        .collect::<Result<Vec<Value>, _>>()?;
    let hidden = policy
        .sites
        .values()
        .flat_map(|site| &site.seeds)
        .find(|url| url.host_str() == Some(sites::SHOP));
    let hidden = hidden
        .ok_or_else(|| anyhow::anyhow!("the demo's policy has no shop"))?
        .join("/trade/prices")?;
    let explanation = report::explain(&mut store, &policy, now, hidden)?;
    let audit = audit::run(&mut store, &audit::Scope::default())?;

    let mut text =
        format!("$ houseguest crawl\n{summary}\n$ houseguest export facts    (as a table)\n");
    for fact in &facts {
        let field = |names: &[&str]| {
            names
                .iter()
                .find_map(|name| fact[name].as_str())
                .unwrap_or_default()
        };
        let (name, price, more) = (
            field(&["name", "title"]),
            field(&["price", "price_min"]),
            field(&["availability", "starts_at"]),
        );
        let car = fact["mileage_km"]
            .as_u64()
            .map(|distance| format!("{}, {distance} km", fact["year"]));
        let name = car.as_deref().unwrap_or(name);
        writeln!(
            text,
            "{:8} {name:22} {price:>7} {:4} {more}",
            field(&["kind"]),
            field(&["currency"])
        )?;
    }
    write!(
        text,
        "\n$ houseguest explain {}\n{explanation}\n$ houseguest audit\n{audit}",
        explanation.url
    )?;
    text.push_str(
        "\nThe page that site owners would read: houseguest init --contact you@your.site && houseguest page",
    );
    text.push_str("\nNext: houseguest crawl https://your.site/ --contact you@your.site");
    context.answer(
        &json!({"crawl": summary, "facts": facts, "explain": explanation, "audit": audit}),
        text,
    )?;
    Ok(audit.is_clean())
}
