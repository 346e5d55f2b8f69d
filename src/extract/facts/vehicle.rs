//! A schema.org vehicle to a fact, and the reading of mileages, years and countries.

use super::graph::Thing;
use super::price::{self, Price};
use super::{Setting, offers};
use crate::extract::fact::Vehicle;

const KM_PER_MILE: f64 = 1.609_344;
const MAX_KM: f64 = 10_000_000.0;
/// Where a mileage with no unit is in miles.
const MILE_COUNTRIES: [&str; 2] = ["GB", "US"];
const COUNTRY_NAMES: [(&str, &str); 16] = [
    ("AT", "aut|austria|österreich|autriche"),
    ("AU", "aus|australia"),
    ("BE", "bel|belgium|belgique|belgië|belgien|belgio"),
    ("CA", "can|canada"),
    ("CH", "che|switzerland|suisse|schweiz|svizzera"),
    ("DE", "deu|germany|deutschland|allemagne|germania"),
    ("ES", "esp|spain|españa|espagne|spagna"),
    ("FR", "fra|france|francia|frankreich"),
    ("GB", "uk|gbr|united kingdom|great britain"),
    ("IE", "irl|ireland"),
    ("IT", "ita|italy|italia|italie|italien"),
    ("LU", "lux|luxembourg"),
    ("NL", "nld|netherlands|the netherlands|nederland|pays-bas"),
    ("PL", "pol|poland|polska"),
    ("PT", "prt|portugal"),
    ("US", "usa|united states|united states of america"),
];

pub fn read(thing: Thing, setting: Setting) -> Vehicle {
    let offers = offers::of(thing, setting.hints.currency.as_deref());
    let offer = offers
        .iter()
        .find(|offer| offer.price.is_some())
        .or(offers.first());
    let country = offer.and_then(|offer| {
        let places = offer
            .thing
            .things("availableatorfrom seller offeredby areaserved");
        let mut addresses = places.map(|place| place.thing("address").unwrap_or(place));
        addresses.find_map(|address| country(address.label("addresscountry")?))
    });
    let odometer = match thing.thing("mileagefromodometer") {
        Some(quantity) => quantity.text("value").map(|value| {
            format!(
                "{value} {}",
                quantity.text("unitcode unittext").unwrap_or_default()
            )
        }),
        None => thing.text("mileagefromodometer").map(str::to_owned),
    };
    let place = country.as_deref().or(setting.hints.country.as_deref());
    let dates = "vehiclemodeldate modeldate datevehiclefirstregistered productiondate releasedate";
    let offer_url = || {
        offer?
            .thing
            .text("url")
            .filter(|url| setting.is_on_site(url))
    };
    Vehicle {
        url: thing.text("url").or_else(offer_url).map(str::to_owned),
        price: offer.and_then(|offer| offer.price.clone()),
        currency: offer.and_then(|offer| offer.currency).map(str::to_owned),
        mileage_km: odometer.and_then(|text| kilometres(&text, place)),
        year: dates.split(' ').find_map(|name| year(thing.text(name)?)),
        country,
        source: thing.source(),
    }
}

/// Reads `84 000 km`, `52,000 miles` or `52k mi`. `SMI` and `KMT` are UN/CEFACT's codes.
pub fn kilometres(text: &str, country: Option<&str>) -> Option<u32> {
    let number = price::size(&Price::from_prose(text, None)?.amount);
    let after = text
        .trim_start_matches(|c: char| !c.is_numeric())
        .to_lowercase();
    let mut words = after
        .split(|c: char| !c.is_alphabetic())
        .filter(|word| !word.is_empty());
    let thousands = if words.clone().next() == Some("k") {
        1_000.0
    } else {
        1.0
    };
    let in_miles = words.find_map(|word| match word {
        "smi" | "mi" | "mile" | "miles" | "miglia" | "meilen" => Some(true),
        _ if word.starts_with("km") || word.starts_with("kilom") || word == "км" => Some(false),
        _ => None,
    });
    let by_custom = || {
        country
            .and_then(self::country)
            .is_some_and(|code| MILE_COUNTRIES.contains(&&*code))
    };
    let unit = if in_miles.unwrap_or_else(by_custom) {
        KM_PER_MILE
    } else {
        1.0
    };
    let kilometres = (number * thousands * unit).round();
    (kilometres <= MAX_KM).then_some(kilometres as u32)
}

/// The first number of four digits in which a car could have been made.
pub fn year(text: &str) -> Option<u16> {
    (text.split(|c: char| !c.is_ascii_digit()))
        .filter_map(|digits| digits.parse().ok())
        .find(|year| (1885..=2100).contains(year))
}

/// An ISO 3166 code of two letters. Other text is dropped: it may be a seller's address.
pub fn country(text: &str) -> Option<String> {
    let text = text.trim().to_lowercase();
    let named = COUNTRY_NAMES
        .iter()
        .find(|(_, names)| names.split('|').any(|name| name == text));
    let is_code = text.len() == 2 && text.bytes().all(|byte| byte.is_ascii_alphabetic());
    named
        .map(|(code, _)| (*code).to_owned())
        .or_else(|| is_code.then(|| text.to_uppercase()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn miles_become_kilometres() {
        for (text, country, expected) in [
            ("84.000 km", Some("US"), Some(84_000)),
            ("10,000 miles", None, Some(16_093)),
            ("10000 SMI", None, Some(16_093)),
            ("Mileage: 10k mi", None, Some(16_093)),
            ("10000", Some("uk"), Some(16_093)),
            ("10000", Some("FR"), Some(10_000)),
            ("99999999999 km", None, None),
            ("unknown", None, None),
        ] {
            assert_eq!(kilometres(text, country), expected, "{text}");
        }
    }

    #[test]
    fn years_and_countries_are_picked_out_or_dropped() {
        assert_eq!(year("03/2019"), Some(2019));
        assert_eq!(year("1600 cc"), None);
        assert_eq!(country(" Italia ").as_deref(), Some("IT"));
        assert_eq!(country("se").as_deref(), Some("SE"));
        assert_eq!(country("4 Elm Road"), None);
    }
}
