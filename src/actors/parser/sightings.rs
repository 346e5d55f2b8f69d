//! From a page's facts to what is stored of them: an id that lasts, and only the fields that are kept.

use crate::conduct::normal_form::normalise;
use crate::conduct::{DAY, Time};
use crate::extract::fact::{Fact, Product};
use crate::policy::{KeptFacts, SiteName, digest};
use crate::store::facts::Sighting;
use serde_json::Value;
use std::collections::{HashMap, HashSet};
use url::Url;

pub fn of(site: &SiteName, page: &Url, facts: Vec<Fact>, kept: &KeptFacts) -> Vec<Sighting> {
    let located = facts.iter().filter_map(|fact| {
        let url = fact
            .url()
            .and_then(|url| Url::parse(url).ok())
            .map_or_else(|| page.clone(), normalise);
        Some((fact, filter(fact, kept)?, identity(fact, &url), url))
    });
    let located: Vec<_> = located.collect();
    let mut kinds_of: HashMap<&str, HashSet<&str>> = HashMap::new();
    for (_, _, (name, detail), _) in &located {
        kinds_of.entry(name).or_default().insert(detail);
    }
    let id = |name: &str, detail: &str| digest(format!("{site}\n{name}\n{detail}").as_bytes());
    let id_of = |product| id(&identity(&Fact::Product(product), page).0, "");
    let (mut taken, mut sightings) = (HashSet::new(), Vec::new());
    for (fact, data, (name, detail), url) in &located {
        let is_alone = kinds_of[name.as_str()].len() == 1;
        let mut sighting = Sighting {
            id: id(name, if is_alone { "" } else { detail }),
            url: url.to_string(),
            data: data.clone(),
            ..Sighting::default()
        };
        if let Fact::Product(product) = fact
            && url.path() == page.path()
        {
            let is_vaguer = |alias: &i64| *alias != sighting.id;
            let with_sku = |sku: &String| Product {
                sku: Some(sku.clone()),
                ..Product::default()
            };
            let main = sightings.is_empty().then(Product::default);
            sighting.by_url = main.map(id_of).filter(is_vaguer);
            sighting.by_sku = (product.sku.as_ref().map(with_sku).map(id_of)).filter(is_vaguer);
        }
        sightings.extend(taken.insert(sighting.id).then_some(sighting));
    }
    sightings
}

/// What names the thing on any page, and what tells it from others of that name on one page. Never a price,
/// which changes, unless nothing else differs.
fn identity(fact: &Fact, url: &Url) -> (String, String) {
    let text = |field: &Option<String>| field.as_deref().unwrap_or_default().to_lowercase();
    let place = format!("{}{}", SiteName::of(url), &url[url::Position::BeforePath..]);
    match fact {
        Fact::Product(product) if product.gtin.is_some() => {
            (format!("gtin {}", text(&product.gtin)), text(&product.sku))
        }
        Fact::Product(product) if product.sku.is_some() => {
            (format!("sku {}", text(&product.sku)), text(&product.name))
        }
        Fact::Product(product) => (format!("product {place}"), text(&product.name)),
        Fact::Vehicle(vehicle) => (
            format!("vehicle {place}"),
            format!("{:?}", (vehicle.year, vehicle.mileage_km, &vehicle.price)),
        ),
        Fact::Event(event) if event.uid.is_some() => (
            format!("uid {}", event.uid.as_deref().unwrap_or_default()),
            text(&event.starts_at),
        ),
        Fact::Event(event) => {
            // One instant has many spellings.
            let start = event.starts_at.as_deref().unwrap_or_default();
            let start = chrono::DateTime::parse_from_rfc3339(start)
                .map_or_else(|_| start.into(), |time| time.timestamp().to_string());
            (
                format!("event {start} {}", text(&event.title)),
                text(&event.venue),
            )
        }
    }
}

/// The fact as JSON, or `None` if its kind is not kept.
fn filter(fact: &Fact, kept: &KeptFacts) -> Option<String> {
    let Ok(Value::Object(mut fields)) = serde_json::to_value(fact) else {
        return None;
    };
    let wanted = kept.0.get(fields.get("kind")?.as_str()?)?;
    fields.retain(|name, value| match name.as_str() {
        "kind" | "source" => true,
        "url" | "uid" => false,
        _ => {
            !value.is_null()
                && value.as_object().is_none_or(|specs| !specs.is_empty())
                && (wanted.is_empty() || wanted.contains(name))
        }
    });
    Some(Value::Object(fields).to_string())
}

/// If the page shows one event and nothing else, a time by which that is over in every zone.
pub(super) fn only_event_ends(facts: &[Sighting]) -> Option<Time> {
    let [only] = facts else { return None };
    let Fact::Event(event) = serde_json::from_str(&only.data).ok()? else {
        return None;
    };
    let last = event.ends_at.or(event.starts_at)?;
    let day = || {
        Some(
            Time::from(
                last.get(..10)?
                    .parse::<chrono::NaiveDate>()
                    .ok()?
                    .and_time(chrono::NaiveTime::MIN)
                    .and_utc(),
            ) + DAY * 3 / 2,
        )
    };
    chrono::DateTime::parse_from_rfc3339(&last)
        .ok()
        .map(Time::from)
        .or_else(day)
}
