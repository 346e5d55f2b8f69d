//! One spelling and a bounded size for every field, wherever the fact came from.

use super::price::{self, Price};
use super::things::Found;
use super::{MAX_FACTS, Setting, availability, currency, event, vehicle};
use crate::extract::dates::{self, moment::Moment};
use crate::extract::fact::{Event, Fact, Product, Vehicle, is_hidden};
use crate::extract::html::entities::decode_attribute;
use crate::policy::rules::Hints;
use std::collections::BTreeMap;

pub const MAX_SPECS: usize = 100;
const MAX_SPECS_BYTES: usize = 8_000;
const MAX_TEXT: usize = 500;
const MAX_CODE: usize = 100;
const MAX_UID: usize = 300;
const MAX_URL: usize = 2_048;

/// Cleans a fact and adds what the site's entry says. Nothing, if what is left is no fact.
pub fn tidy(fact: Fact, setting: Setting) -> Option<Fact> {
    finish(clean(fact, setting), setting.hints)
}

pub(super) fn clean(fact: Fact, setting: Setting) -> Fact {
    match fact {
        Fact::Product(product) => Fact::Product(clean_product(product, setting)),
        Fact::Vehicle(vehicle) => Fact::Vehicle(clean_vehicle(vehicle, setting)),
        Fact::Event(event) => Fact::Event(clean_event(event, setting)),
    }
}

/// The last step, once every source on the page has had its say.
pub(super) fn finish_all(found: Vec<Found>, hints: &Hints) -> Vec<Fact> {
    let facts = found
        .into_iter()
        .filter_map(|found| finish(found.fact, hints));
    facts.take(MAX_FACTS).collect()
}

pub(super) fn finish(mut fact: Fact, hints: &Hints) -> Option<Fact> {
    let (currency, priced, is_fact) = match &mut fact {
        Fact::Product(product) => {
            let price = product.price.as_deref().map(price::size);
            product
                .list_price
                .take_if(|list| price.is_none_or(|price| price::size(list) <= price));
            let known = [
                &product.price,
                &product.sku,
                &product.gtin,
                &product.availability,
            ];
            let is_fact = known.iter().any(|field| field.is_some());
            (&mut product.currency, price.is_some(), is_fact)
        }
        Fact::Vehicle(car) => {
            car.country = car
                .country
                .take()
                .or_else(|| vehicle::country(hints.country.as_ref()?));
            let is_fact = car.price.is_some() || car.mileage_km.is_some() || car.year.is_some();
            (&mut car.currency, car.price.is_some(), is_fact)
        }
        Fact::Event(event) => {
            let start = event.starts_at.as_deref().and_then(Moment::read);
            event.ends_at.take_if(|end| {
                Moment::read(end)
                    .zip(start)
                    .is_some_and(|(end, start)| end.is_before(start))
            });
            let priced = event.price_min.is_some() || event.price_max.is_some();
            (&mut event.currency, priced, event.starts_at.is_some())
        }
    };
    if priced && currency.is_none() {
        *currency = hints.currency.as_deref().map(str::to_uppercase);
    }
    is_fact.then_some(fact)
}

fn clean_product(product: Product, setting: Setting) -> Product {
    let ([price, list_price], currency) = money(
        [product.price, product.list_price],
        product.currency,
        setting,
    );
    let availability = product
        .availability
        .as_deref()
        .and_then(availability::short_name);
    Product {
        url: address(product.url, setting),
        name: line(product.name),
        price,
        list_price,
        currency,
        availability: availability.map(str::to_owned),
        sku: product.sku.as_deref().and_then(sku),
        gtin: product.gtin.as_deref().and_then(gtin),
        brand: line(product.brand),
        specs: specs(product.specs.into_iter()),
        source: product.source,
    }
}

fn clean_vehicle(car: Vehicle, setting: Setting) -> Vehicle {
    let ([price], currency) = money([car.price], car.currency, setting);
    Vehicle {
        url: address(car.url, setting),
        price,
        currency,
        country: car.country.as_deref().and_then(vehicle::country),
        ..car
    }
}

fn clean_event(event: Event, setting: Setting) -> Event {
    // Times in a zone that could not be resolved are not in the site's zone either.
    let zoneless = Hints::default();
    let hints = if event.unknown_zone.is_some() {
        &zoneless
    } else {
        setting.hints
    };
    let when = |text: Option<String>| dates::parse(&line(text)?, hints, setting.today);
    let start = when(event.starts_at);
    let end = when(event.ends_at).map(|end| end.ends_at.unwrap_or(end.starts_at));
    let (starts_at, range_end) = start.map(|start| (start.starts_at, start.ends_at)).unzip();
    let ([price_min, price_max], currency) =
        money([event.price_min, event.price_max], event.currency, setting);
    Event {
        url: address(event.url, setting),
        uid: event.uid.and_then(|uid| text(&uid, MAX_UID)),
        title: line(event.title),
        starts_at,
        ends_at: end.or(range_end.flatten()),
        unknown_zone: event.unknown_zone.and_then(|zone| text(&zone, MAX_CODE)),
        venue: line(event.venue),
        price_min,
        price_max,
        currency,
        ticket_url: address(event.ticket_url, setting),
        status: event
            .status
            .as_deref()
            .and_then(event::status)
            .map(str::to_owned),
        source: event.source,
    }
}

fn money<const N: usize>(
    amounts: [Option<String>; N],
    currency: Option<String>,
    setting: Setting,
) -> ([Option<String>; N], Option<String>) {
    let stated = line(currency).as_deref().and_then(currency::named_in);
    let likely = stated.or(setting.hints.currency.as_deref());
    let prices = amounts.map(|amount| Price::from_data(&line(amount)?, likely));
    let currency = stated.or_else(|| prices.iter().flatten().find_map(Price::currency));
    (
        prices.map(|price| Some(price?.amount)),
        currency.map(str::to_owned),
    )
}

/// Placeholders are dropped, or all of a shop's products would be taken for one.
pub fn sku(written: &str) -> Option<String> {
    const PLACEHOLDERS: [&str; 9] = [
        "n/a",
        "na",
        "n/d",
        "n.d.",
        "none",
        "null",
        "undefined",
        "false",
        "sku",
    ];
    text(without_label(written), MAX_CODE).filter(|sku| {
        sku.contains(|c: char| c.is_alphanumeric() && c != '0')
            && !sku.contains("{{")
            && !PLACEHOLDERS.contains(&sku.to_lowercase().as_str())
    })
}

pub fn gtin(written: &str) -> Option<String> {
    let digits: String = without_label(written)
        .chars()
        .filter(|c| !matches!(c, ' ' | '-'))
        .take(15)
        .collect();
    let is_gtin =
        matches!(digits.len(), 8 | 12..=14) && digits.bytes().all(|byte| byte.is_ascii_digit());
    (is_gtin && digits.contains(|c| c != '0')).then_some(digits)
}

/// An element that shows a code often holds its label too, as in `SKU: A12`.
fn without_label(written: &str) -> &str {
    let code = written
        .split_once(": ")
        .map_or(written, |(_label, code)| code);
    code.trim().trim_start_matches('#')
}

pub fn specs(pairs: impl Iterator<Item = (impl AsRef<str>, String)>) -> BTreeMap<String, String> {
    let clean = pairs.filter_map(|(name, value)| {
        let name = text(name.as_ref().trim().trim_end_matches(':'), MAX_CODE)?;
        Some((name, text(&value, MAX_TEXT)?))
    });
    let mut bytes = 0;
    let fits = |(name, value): &(String, String)| {
        bytes += name.len() + value.len();
        bytes <= MAX_SPECS_BYTES
    };
    clean.take(MAX_SPECS).take_while(fits).collect()
}

fn address(written: Option<String>, setting: Setting) -> Option<String> {
    let url = setting.resolve(&written?)?;
    (url.as_str().len() <= MAX_URL).then(|| url.into())
}

fn line(written: Option<String>) -> Option<String> {
    text(&written?, MAX_TEXT)
}

/// One line of at most `limit` characters, with no control or direction-changing characters.
fn text(written: &str, limit: usize) -> Option<String> {
    // Sites escape text for HTML even inside JSON.
    let written = decode_attribute(written);
    let words = written
        .split_whitespace()
        .filter(|word| !word.chars().all(is_hidden));
    let chars =
        words.flat_map(|word| std::iter::once(' ').chain(word.chars().filter(|c| !is_hidden(*c))));
    let line: String = chars.skip(1).take(limit).collect();
    (!line.is_empty()).then(|| line.trim_end().to_owned())
}
