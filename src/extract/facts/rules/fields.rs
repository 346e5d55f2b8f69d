//! From the values that a rule found in one item to a fact.

use crate::extract::fact::{Event, Fact, Product, Source, Vehicle};
use crate::extract::facts::price::Price;
use crate::extract::facts::{MAX_VALUE, Setting, currency, event, tidy, vehicle};
use crate::policy::rules::locator::Locator;
use crate::policy::rules::{Hints, Kind, Rule};

pub enum Text {
    /// From JSON or an attribute: meant for machines.
    Data(String),
    /// An element's text: meant for people.
    Prose(String),
}

impl Text {
    pub fn data(text: &str) -> Text {
        Text::Data(text[..text.floor_char_boundary(MAX_VALUE)].to_owned())
    }
}

/// An element or a JSON value in which a rule's fields are looked for.
pub trait Item {
    fn values(&self, locator: &Locator, field: &str) -> impl Iterator<Item = Text>;
    fn pairs(&self, locator: &Locator) -> impl Iterator<Item = (String, String)>;
}

/// A clean fact, perhaps with nothing in it.
pub fn fact(rule: &Rule, kind: Kind, item: &impl Item, source: Source, setting: Setting) -> Fact {
    let fields = Fields {
        rule,
        item,
        setting,
    };
    match kind {
        Kind::Product => tidy::clean(
            Fact::Product(Product {
                source,
                ..fields.product()
            }),
            setting,
        ),
        Kind::Vehicle => tidy::clean(
            Fact::Vehicle(Vehicle {
                source,
                ..fields.vehicle()
            }),
            setting,
        ),
        Kind::Event => {
            let written = fields.text("timezone");
            let zone = written.as_ref().and_then(|name| name.trim().parse().ok());
            let unknown_zone = written.filter(|_| zone.is_none());
            let Hints {
                currency,
                country,
                language,
                timezone,
                ..
            } = setting.hints;
            let hints = &Hints {
                timezone: zone.or(*timezone),
                currency: currency.clone(),
                country: country.clone(),
                language: language.clone(),
                ..Hints::default()
            };
            let event = Event {
                source,
                unknown_zone,
                ..fields.event()
            };
            tidy::clean(Fact::Event(event), Setting { hints, ..setting })
        }
    }
}

pub fn has_any(fact: &Fact) -> bool {
    match fact {
        Fact::Product(own) => {
            *own != Product {
                source: own.source,
                ..Product::default()
            }
        }
        Fact::Vehicle(own) => {
            *own != Vehicle {
                source: own.source,
                ..Vehicle::default()
            }
        }
        Fact::Event(own) => {
            *own != Event {
                source: own.source,
                ..Event::default()
            }
        }
    }
}

struct Fields<'a, I> {
    rule: &'a Rule,
    item: &'a I,
    setting: Setting<'a>,
}

impl<I: Item> Fields<'_, I> {
    fn product(&self) -> Product {
        let price = self.prices("price").into_iter().next();
        let specs = self
            .rule
            .field("specs")
            .iter()
            .flat_map(|locator| self.item.pairs(locator));
        Product {
            url: self.text("url"),
            name: self.text("name"),
            currency: self.currency(price.as_ref()),
            price: price.map(|price| price.amount),
            list_price: self
                .prices("list_price")
                .into_iter()
                .next()
                .map(|price| price.amount),
            availability: self.text("availability"),
            sku: self.text("sku"),
            gtin: self.text("gtin"),
            brand: self.text("brand"),
            specs: tidy::specs(specs),
            ..Product::default()
        }
    }

    fn vehicle(&self) -> Vehicle {
        let price = self.prices("price").into_iter().next();
        let country = self
            .texts("country")
            .find_map(|text| vehicle::country(&text));
        let place = country.as_deref().or(self.setting.hints.country.as_deref());
        Vehicle {
            url: self.text("url"),
            currency: self.currency(price.as_ref()),
            price: price.map(|price| price.amount),
            mileage_km: self
                .texts("mileage_km")
                .find_map(|text| vehicle::kilometres(&text, place)),
            year: self.texts("year").find_map(|text| vehicle::year(&text)),
            country,
            ..Vehicle::default()
        }
    }

    fn event(&self) -> Event {
        let prices: Vec<Price> = ["price", "price_min", "price_max"]
            .iter()
            .flat_map(|field| self.prices(field))
            .collect();
        let (price_min, price_max) = event::range(prices.iter().map(|price| price.amount.clone()));
        let joined = |date: Option<String>, time| {
            Some(format!("{} {}", date?, self.text(time).unwrap_or_default()))
        };
        // As a range, an end after midnight falls on the next day.
        let until = self
            .text("end_time")
            .filter(|_| self.text("end_date").is_none() && self.text("time").is_some());
        let until = until.map(|time| format!(" - {time}")).unwrap_or_default();
        Event {
            url: self.text("url"),
            uid: self.text("uid"),
            title: self.text("title"),
            starts_at: self
                .text("starts_at")
                .or_else(|| Some(joined(self.text("date"), "time")? + &until)),
            ends_at: self
                .text("ends_at")
                .or_else(|| joined(self.text("end_date"), "end_time")),
            venue: self.text("venue"),
            currency: self.currency(prices.iter().find(|price| price.currency().is_some())),
            price_min,
            price_max,
            ticket_url: self.text("ticket_url"),
            status: self.text("status"),
            ..Event::default()
        }
    }

    fn values(&self, field: &'static str) -> impl Iterator<Item = Text> {
        self.rule
            .field(field)
            .iter()
            .flat_map(move |locator| self.item.values(locator, field))
    }

    fn texts(&self, field: &'static str) -> impl Iterator<Item = String> {
        let texts = self
            .values(field)
            .map(|(Text::Data(text) | Text::Prose(text))| text);
        texts.filter(|text| !text.trim().is_empty())
    }

    fn text(&self, field: &'static str) -> Option<String> {
        self.texts(field).next()
    }

    /// Every price in the matches of the first locator that gives any.
    fn prices(&self, field: &'static str) -> Vec<Price> {
        let currency = self.currency(None).or(self.setting.hints.currency.clone());
        let read = |value| match value {
            Text::Data(text) if text.trim().parse::<f64>().is_ok() => {
                Vec::from_iter(Price::from_data(&text, None))
            }
            Text::Data(text) | Text::Prose(text) => Price::all_in(&text, currency.as_deref()),
        };
        let mut found = (self.rule.field(field).iter())
            .map(|locator| Vec::from_iter(self.item.values(locator, field).flat_map(read)));
        found.find(|prices| !prices.is_empty()).unwrap_or_default()
    }

    fn currency(&self, price: Option<&Price>) -> Option<String> {
        let stated = self
            .texts("currency")
            .find_map(|text| currency::named_in(&text));
        stated.or_else(|| price?.currency()).map(str::to_owned)
    }
}
