//! Joins the descriptions that a page gives of one thing in several places or syntaxes.

use super::things::Found;
use crate::extract::fact::{Fact, Product};

/// Earlier descriptions win; later ones fill their gaps. Quadratic, in at most `MAX_FACTS`.
pub fn duplicates(mut all: Vec<Found>) -> Vec<Found> {
    // One offer that names nothing is the page's. Of several, none can be placed.
    let is_unplaced = |found: &Found| matches!(&found.fact, Fact::Product(product) if product.price.is_some() && is_anonymous(product));
    let mut prices = all
        .iter()
        .filter(|found| is_unplaced(found))
        .map(|found| &found.fact);
    if prices
        .next()
        .is_some_and(|first| prices.any(|other| other != first))
    {
        all.retain(|found| !is_unplaced(found));
    }
    let mut kept: Vec<Found> = Vec::new();
    for found in all {
        match kept
            .iter_mut()
            .find(|earlier| is_same(&earlier.fact, &found.fact))
        {
            Some(earlier) => {
                earlier.declared_main |= found.declared_main;
                earlier.listed &= found.listed;
                fill(&mut earlier.fact, found.fact);
            }
            None => kept.push(found),
        }
    }
    kept
}

fn agree<T: PartialEq>(a: &Option<T>, b: &Option<T>) -> bool {
    a.is_some() && a == b
}

fn differ<T: PartialEq>(a: &Option<T>, b: &Option<T>) -> bool {
    a.is_some() && b.is_some() && a != b
}

fn is_anonymous(product: &Product) -> bool {
    [&product.name, &product.url, &product.sku, &product.gtin]
        .iter()
        .all(|field| field.is_none())
}

fn is_same(a: &Fact, b: &Fact) -> bool {
    match (a, b) {
        (Fact::Product(a), Fact::Product(b)) => {
            let by_code = (agree(&a.sku, &b.sku) || agree(&a.gtin, &b.gtin))
                && !(differ(&a.name, &b.name) && differ(&a.url, &b.url));
            let by_default = (is_anonymous(a) || is_anonymous(b)) && !differ(&a.price, &b.price);
            let by_name = a
                .name
                .as_ref()
                .zip(b.name.as_ref())
                .is_some_and(|(a, b)| a.eq_ignore_ascii_case(b))
                && !differ(&a.url, &b.url)
                && (a.source != b.source || !differ(&a.price, &b.price));
            let by_address = agree(&a.url, &b.url) && a.source != b.source;
            (by_code || by_name || by_address || by_default)
                && !differ(&a.sku, &b.sku)
                && !differ(&a.gtin, &b.gtin)
        }
        (Fact::Vehicle(a), Fact::Vehicle(b)) => {
            (agree(&a.url, &b.url)
                || (a.url.is_none() || b.url.is_none()) && agree(&a.price, &b.price))
                && !differ(&a.mileage_km, &b.mileage_km)
                && !differ(&a.year, &b.year)
        }
        (Fact::Event(a), Fact::Event(b)) => {
            agree(&a.starts_at, &b.starts_at)
                && a.title == b.title
                && !differ(&a.venue, &b.venue)
                && !differ(&a.uid, &b.uid)
        }
        _ => false,
    }
}

macro_rules! fill_fields {
    ($into:ident, $from:ident: $($field:ident)*) => {
        $($into.$field = $into.$field.take().or($from.$field);)*
    };
}

/// Gives `fact` the fields that only `other` has. A fact's source is that of its price.
pub fn fill(fact: &mut Fact, other: Fact) {
    match (fact, other) {
        (Fact::Product(a), Fact::Product(mut b)) => {
            if a.price.is_none() && b.price.is_some() {
                a.source = b.source;
                a.currency = b.currency.take().or(a.currency.take());
            } else if differ(&a.price, &b.price) {
                b.list_price = None;
            }
            b.specs.append(&mut a.specs);
            a.specs = super::tidy::specs(b.specs.into_iter());
            fill_fields!(a, b: url name price list_price currency availability sku gtin brand);
        }
        (Fact::Vehicle(a), Fact::Vehicle(b)) => {
            if a.price.is_none() && b.price.is_some() {
                a.source = b.source;
            }
            fill_fields!(a, b: url price currency mileage_km year country);
        }
        (Fact::Vehicle(a), Fact::Product(b)) if a.price.is_none() && b.price.is_some() => {
            (a.price, a.currency, a.source) = (b.price, b.currency, b.source);
        }
        (Fact::Event(a), Fact::Event(b)) => {
            fill_fields!(a, b: url uid title starts_at ends_at venue price_min price_max currency ticket_url status);
        }
        _ => {}
    }
}
