//! What a site's entry tells the extractor: its locale, and rules for pages without structured data.

pub mod locator;
pub mod selector;

use chrono_tz::Tz;
use locator::{Locator, Locators};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// What a site's pages leave unsaid.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Hints {
    pub currency: Option<String>,
    pub country: Option<String>,
    pub language: Option<String>,
    pub timezone: Option<Tz>,
    pub product: Option<Rule>,
    pub vehicle: Option<Rule>,
    pub event: Option<Rule>,
}

impl Hints {
    /// Refuses a rule that names a field its kind does not have, or that could never give a fact.
    pub fn check(&self) -> Result<(), String> {
        self.rules().try_for_each(|(kind, rule)| {
            rule.check(kind)
                .map_err(|why| format!("[site.{}]: {why}", kind.name()))
        })
    }

    pub fn rules(&self) -> impl Iterator<Item = (Kind, &Rule)> {
        [
            (Kind::Product, &self.product),
            (Kind::Vehicle, &self.vehicle),
            (Kind::Event, &self.event),
        ]
        .into_iter()
        .filter_map(|(kind, rule)| Some((kind, rule.as_ref()?)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Product,
    Vehicle,
    Event,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Kind::Product => "product",
            Kind::Vehicle => "vehicle",
            Kind::Event => "event",
        }
    }

    /// The fields of which a rule must have one, then the others.
    fn fields(self) -> (&'static str, &'static str) {
        match self {
            Kind::Product => (
                "price",
                "name list_price currency availability sku gtin brand specs url",
            ),
            Kind::Vehicle => ("price mileage_km year", "currency country url"),
            Kind::Event => (
                "starts_at date",
                "title time ends_at end_date end_time timezone venue price price_min price_max \
                 currency ticket_url status uid url",
            ),
        }
    }
}

/// One `[site.product]`, `[site.vehicle]` or `[site.event]` table, parsed as it is read.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Rule {
    /// The elements whose text or attribute holds the JSON that the pointers refer to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub json: Option<Locator>,
    /// The text after which that JSON starts, such as `window.state =`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub json_after: Option<String>,
    /// What repeats: each match gives one fact, and its fields are looked for inside it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub item: Option<Locator>,
    #[serde(flatten)]
    fields: BTreeMap<String, Locators>,
}

impl Rule {
    /// Where to look for a field, in order.
    pub fn field(&self, name: &str) -> &[Locator] {
        self.fields.get(name).map_or(&[], |field| &field.0)
    }

    /// Whether the fields are JSON pointers and not selectors.
    pub fn reads_json(&self) -> bool {
        self.locators().any(Locator::is_pointer)
    }

    fn locators(&self) -> impl Iterator<Item = &Locator> {
        let fields = self.fields.values().flat_map(|field| &field.0);
        self.item.iter().chain(fields)
    }

    /// Says why this cannot be a rule for `kind`.
    pub fn check(&self, kind: Kind) -> Result<(), String> {
        let (main, others) = kind.fields();
        let known: Vec<&str> = main.split(' ').chain(others.split(' ')).collect();
        if let Some(name) = self
            .fields
            .keys()
            .find(|name| !known.contains(&name.as_str()))
        {
            let known = known.join(", ");
            return Err(format!(
                "unknown field `{name}`; expected item, json, json_after, {known}"
            ));
        }
        if self.fields.is_empty() {
            return Err("the rule has no fields".into());
        }
        // Without `item` a rule may just correct one field of what the page's markup gives.
        if self.item.is_some() && main.split(' ').all(|name| self.field(name).is_empty()) {
            let main = main.replace(' ', "` or `");
            return Err(format!("a rule with `item` needs `{main}`"));
        }
        if self.json.as_ref().is_some_and(Locator::is_pointer) {
            return Err("`json` is the selector of the element that holds the JSON".into());
        }
        if self
            .json_after
            .as_ref()
            .is_some_and(|text| text.trim().is_empty())
        {
            return Err("`json_after` is empty".into());
        }
        if self.item.as_ref().is_some_and(Locator::names_attribute) {
            return Err("`item` selects elements, not an attribute".into());
        }
        let json = self.reads_json() || self.json.is_some() || self.json_after.is_some();
        match self.locators().find(|locator| locator.is_pointer() != json) {
            Some(selector) => Err(format!(
                "`{selector}` is a selector, but the rule reads JSON; a JSON pointer starts with `/`"
            )),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn product(table: &str) -> Result<Rule, String> {
        let rule: Rule = toml::from_str(table).map_err(|error| error.to_string())?;
        let hints = Hints {
            product: Some(rule.clone()),
            ..Hints::default()
        };
        hints.check().map(|()| rule)
    }

    #[test]
    fn a_bad_rule_is_refused_with_its_cause() {
        for (table, cause) in [
            ("prize = '.a'", "[site.product]: unknown field `prize`"),
            ("venue = '.a'", "unknown field `venue`"),
            ("", "no fields"),
            ("price = ''", "is empty"),
            ("price = []", "is empty"),
            ("price = 3", "a selector or a JSON pointer"),
            ("price = 'a:hover'", "`:hover` is not supported"),
            ("price = '/a~2'", "`~0`"),
            ("price = '/a'\nname = 'h1'", "`h1` is a selector"),
            ("price = '.a'\njson = 'script'", "`.a` is a selector"),
            ("price = '/a'\njson = '/b'", "`json` is the selector"),
            ("price = '/a'\njson_after = ' '", "`json_after` is empty"),
            ("item = 'li'\nname = 'b'", "needs `price`"),
            ("item = 'a@href'\nprice = 'b'", "not an attribute"),
        ] {
            let error = product(table).unwrap_err();
            assert!(error.contains(cause), "{table}: {error}");
        }
    }

    #[test]
    fn the_serialized_form_follows_the_rule_and_not_its_layout() {
        let json = |table| serde_json::to_string(&product(table).unwrap()).unwrap();
        let rule = json("price = '.now'\nname = 'h1'");
        assert_eq!(rule, json("name = ['h1']\nprice = ' .now '"));
        assert_ne!(rule, json("price = '.then'\nname = 'h1'"));
        assert_ne!(rule, json("price = '.now'\nname = 'h1'\nitem = 'li'"));
        let again: Rule = serde_json::from_str(&rule).unwrap();
        assert_eq!(again, product("price = '.now'\nname = 'h1'").unwrap());
    }
}
