//! What a thing costs, from its schema.org offers.

use super::currency;
use super::graph::{Thing, short_name};
use super::price::Price;

pub struct Offer<'a> {
    pub thing: Thing<'a>,
    pub price: Option<String>,
    /// The top of a range.
    pub high_price: Option<String>,
    pub list_price: Option<String>,
    pub currency: Option<&'a str>,
    pub availability: Option<&'a str>,
}

/// The offers of `item`, with aggregates opened. A price written on the item itself is one too.
pub fn of<'a>(item: Thing<'a>, site_currency: Option<&'a str>) -> Vec<Offer<'a>> {
    let mut offers = Vec::new();
    for outer in item
        .things("offers offer offerdetails")
        .take(super::MAX_FACTS)
    {
        let whole = read(outer, item, site_currency);
        let room = super::MAX_FACTS.saturating_sub(offers.len());
        let parts = outer.things("offers").take(room).map(|part| {
            let part = read(part, outer, site_currency);
            Offer {
                availability: part.availability.or(whole.availability),
                ..part
            }
        });
        let parts: Vec<Offer> = parts.filter(|part| part.price.is_some()).collect();
        if parts.is_empty() {
            offers.push(whole);
        }
        offers.extend(parts);
    }
    if offers.iter().all(|offer| offer.price.is_none()) {
        let own = read(item, item, site_currency);
        if own.price.is_some() || (offers.is_empty() && own.availability.is_some()) {
            let availability = offers.iter().find_map(|offer| offer.availability);
            return vec![Offer {
                availability: own.availability.or(availability),
                ..own
            }];
        }
    }
    offers
}

fn read<'a>(offer: Thing<'a>, around: Thing<'a>, site_currency: Option<&'a str>) -> Offer<'a> {
    let (list, current): (Vec<Thing>, Vec<Thing>) = (offer.things("pricespecification"))
        .take(16)
        .filter(|specification| is_for_everyone(*specification))
        .partition(|specification| is_list_price(*specification));
    let stated = [offer]
        .into_iter()
        .chain(current.clone())
        .chain(list.clone())
        .chain([around]);
    let stated = stated
        .into_iter()
        .find_map(|thing| thing.text("pricecurrency currency"));
    let (code, sign) = (
        stated.and_then(currency::code),
        stated.and_then(currency::named_in),
    );
    let likely = sign.or(site_currency);
    let first = |things: &[Thing<'a>], names| -> Option<Price> {
        things
            .iter()
            .find_map(|thing| thing.prices(names, likely).next())
    };
    // An aggregate's `price` is often a placeholder of 0 beside its real `lowPrice`.
    let mut prices: Vec<Price> = (offer.prices("price lowprice", likely).take(4))
        .chain(first(&current, "price minprice"))
        .collect();
    prices.sort_by_key(|price| price.amount == "0");
    let list_price = first(&list, "price");
    let price = prices.into_iter().next().or_else(|| list_price.clone());
    let high_price = first(&[offer], "highprice").or_else(|| first(&current, "maxprice"));
    Offer {
        thing: offer,
        currency: code.or(price.as_ref().and_then(Price::currency)).or(sign),
        price: price.map(|price| price.amount),
        high_price: high_price.map(|price| price.amount),
        list_price: list_price.map(|price| price.amount),
        availability: offer
            .text("availability")
            .or_else(|| around.text("availability")),
    }
}

fn is_list_price(specification: Thing) -> bool {
    let kind = specification.text("pricetype").map(short_name);
    matches!(
        kind.as_deref(),
        Some("listprice" | "strikethroughprice" | "regularprice" | "msrp" | "srp" | "rrp")
    )
}

/// Leaves out delivery charges, instalments and members' prices.
fn is_for_everyone(specification: Thing) -> bool {
    let conditions = "validformembertier billingduration pricecomponenttype";
    !specification
        .types()
        .any(|name| name.ends_with("chargespecification"))
        && specification.text(conditions).is_none()
        && specification.thing(conditions).is_none()
}
