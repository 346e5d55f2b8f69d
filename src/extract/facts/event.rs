//! A schema.org event to a fact, and the reading of an event's status.

use super::graph::Thing;
use super::price::size;
use super::{Setting, offers};
use crate::extract::fact::Event;

/// Stems, in English, French and Italian.
const STATUSES: [(&str, &str); 5] = [
    ("cancelled", "cancel annul"),
    ("postponed", "postponed report rinviat rimandat"),
    ("rescheduled", "rescheduled reprogramm riprogramm"),
    ("tentative", "tentative draft provisoire provvisori"),
    (
        "scheduled",
        "scheduled confirm conferm movedonline onsale offsale live started",
    ),
];

/// The times are left as written, for `tidy` to read.
pub fn read(thing: Thing, setting: Setting) -> Event {
    let text = |names| thing.text(names).map(str::to_owned);
    let offers = offers::of(thing, setting.hints.currency.as_deref());
    let currency = offers
        .iter()
        .find_map(|offer| offer.price.as_ref().and(offer.currency));
    let comparable = offers
        .iter()
        .filter(|offer| offer.currency.is_none() || offer.currency == currency);
    let prices = comparable
        .flat_map(|offer| [&offer.price, &offer.high_price])
        .flatten();
    let (price_min, price_max) = range(prices.cloned());
    let is_free = thing
        .text("isaccessibleforfree")
        .is_some_and(|free| free.eq_ignore_ascii_case("true"));
    let free = || is_free.then(|| "0".to_owned());
    let ticket_url = offers.iter().find_map(|offer| offer.thing.text("url"));
    // One date of a series often has nothing of its own but its time.
    let series = thing
        .thing("superevent")
        .or(thing.parent().filter(|_| thing.role() == "subevent"));
    let inherited = |names| {
        thing
            .label(names)
            .or_else(|| series?.label(names))
            .map(str::to_owned)
    };
    Event {
        url: text("url"),
        title: inherited("name summary"),
        starts_at: text("startdate"),
        ends_at: text("enddate"),
        venue: inherited("location"),
        price_min: price_min.or_else(free),
        price_max: price_max.or_else(free),
        currency: currency.map(str::to_owned),
        ticket_url: ticket_url.map(str::to_owned),
        status: text("eventstatus"),
        source: thing.source(),
        ..Event::default()
    }
}

/// The lowest and the highest of some amounts.
pub fn range(amounts: impl Iterator<Item = String>) -> (Option<String>, Option<String>) {
    let mut amounts: Vec<String> = amounts.collect();
    amounts.sort_by(|a, b| size(a).total_cmp(&size(b)));
    (amounts.first().cloned(), amounts.pop())
}

pub fn status(text: &str) -> Option<&'static str> {
    let text = text.to_lowercase();
    let says = |stems: &str| stems.split(' ').any(|stem| text.contains(stem));
    STATUSES
        .into_iter()
        .find(|(_, stems)| says(stems))
        .map(|(status, _)| status)
}
