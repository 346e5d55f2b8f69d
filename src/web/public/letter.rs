//! The three forms' fields, and what makes each one valid.

use crate::conduct::normal_form::{LONGEST_URL, normalise};
use crate::policy::{SiteName, parse_web_url};
use crate::store::inbox::{Letter, Wish};
use std::collections::HashMap;

const LONGEST_DOMAIN: usize = 253;

#[derive(Clone, Copy, Debug, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    OptOut,
    Takedown,
    Complaint,
}

pub struct Field {
    pub name: &'static str,
    /// Characters.
    pub most: usize,
    pub required: bool,
}

const SITE: Field = Field {
    name: "site",
    most: LONGEST_URL,
    required: true,
};
const URL: Field = Field {
    name: "url",
    most: LONGEST_URL,
    required: true,
};
const EMAIL: Field = Field {
    name: "email",
    most: 254,
    required: true,
};
const PERIOD: Field = Field {
    name: "period",
    most: 200,
    required: false,
};
const LOG: Field = Field {
    name: "log",
    most: 20_000,
    required: false,
};
const MESSAGE: Field = Field {
    name: "message",
    most: 5000,
    required: false,
};

/// Each faulty field, with the key of the phrase that says what is wrong.
pub type Faults = HashMap<&'static str, &'static str>;

/// What was typed, by field.
#[derive(Default)]
pub struct Typed(HashMap<String, String>);

impl Typed {
    pub fn parse(body: &[u8]) -> Self {
        // A browser counts a line break as one character, and sends two.
        let tidy = |value: &str| value.trim().replace("\r\n", "\n").replace('\0', "\u{fffd}");
        Self(
            url::form_urlencoded::parse(body)
                .map(|(name, value)| (name.into_owned(), tidy(&value)))
                .collect(),
        )
    }

    pub fn get(&self, field: &Field) -> &str {
        self.0.get(field.name).map_or("", String::as_str)
    }
}

impl Form {
    pub fn fields(self) -> &'static [Field] {
        match self {
            Self::OptOut => &[SITE, EMAIL, MESSAGE],
            Self::Takedown => &[URL, EMAIL, MESSAGE],
            Self::Complaint => &[SITE, PERIOD, LOG, EMAIL, MESSAGE],
        }
    }

    pub fn read(self, typed: &Typed) -> Result<Letter, Faults> {
        let mut faults = Faults::new();
        let place = &self.fields()[0];
        let url = parse_web_url(typed.get(place))
            .ok()
            .map(normalise)
            .filter(|url| url.as_str().len() <= LONGEST_URL);
        let site = url.as_ref().map(SiteName::of);
        match &site {
            Some(site) if site.is_public_suffix() => {
                faults.insert(place.name, "form_public_suffix")
            }
            Some(site) if is_one_owners(site.as_str()) => None,
            _ if place.name == URL.name => faults.insert(place.name, "form_bad_url"),
            _ => faults.insert(place.name, "form_bad_site"),
        };
        if !is_email(typed.get(&EMAIL)) {
            faults.insert(EMAIL.name, "form_bad_email");
        }
        let too_long = self
            .fields()
            .iter()
            .filter(|field| typed.get(field).chars().count() > field.most);
        faults.extend(too_long.map(|field| (field.name, "form_too_long")));
        let Some((url, site)) = url.zip(site).filter(|_| faults.is_empty()) else {
            return Err(faults);
        };
        let mut message = typed.get(&MESSAGE).to_owned();
        let wish = match self {
            Self::OptOut => Wish::OptOut,
            Self::Takedown => Wish::Takedown(url.into()),
            Self::Complaint => {
                for (title, field) in [("Period: ", PERIOD), ("Log:\n", LOG)] {
                    if !typed.get(&field).is_empty() {
                        message.extend(["\n", title, typed.get(&field)]);
                    }
                }
                Wish::Complaint
            }
        };
        Ok(Letter {
            wish,
            site,
            email: typed.get(&EMAIL).into(),
            message: message.trim().into(),
        })
    }
}

/// A name of one label would cover a whole top-level domain, listed as a suffix or not.
fn is_one_owners(site: &str) -> bool {
    site.len() <= LONGEST_DOMAIN && site.contains(['.', ':']) && !site.split('.').any(str::is_empty)
}

/// Loose about the address, but strict about what a mail header or a command's option could act on.
fn is_email(text: &str) -> bool {
    let is_plain = |c: char| c.is_alphanumeric() || ".-_+='".contains(c);
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_alphanumeric() || c == '_') && part.chars().all(is_plain)
    };
    text.split_once('@')
        .is_some_and(|(name, domain)| is_part(name) && is_part(domain) && domain.contains('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(form: Form, body: &str) -> Result<Letter, Faults> {
        form.read(&Typed::parse(body.as_bytes()))
    }

    #[test]
    fn a_domain_is_taken_as_people_type_it() {
        for typed in [
            "shop.example",
            "+WWW.Shop.Example.+",
            "https://www.shop.example/a?b",
            "shop.example:8080/",
        ] {
            let letter = read(
                Form::OptOut,
                &format!("site={typed}&email=o'neil%2Bbot@shop.example"),
            )
            .unwrap();
            assert_eq!(letter.site.as_str(), "shop.example");
        }
    }

    #[test]
    fn each_fault_is_named() {
        for (body, field, fault) in [
            ("site=co.uk", "site", "form_public_suffix"),
            ("site=www.github.io", "site", "form_public_suffix"),
            ("site=example", "site", "form_bad_site"),
            ("site=.example", "site", "form_bad_site"),
            ("site=javascript:alert(1)", "site", "form_bad_site"),
            ("site=", "site", "form_bad_site"),
            ("email=a@b.example%0ABcc:c", "email", "form_bad_email"),
            ("email=-oQ@b.example", "email", "form_bad_email"),
            (
                &format!("message={}", "é".repeat(5001)),
                "message",
                "form_too_long",
            ),
        ] {
            let faults = read(
                Form::OptOut,
                &format!("site=shop.example&email=a@b.example&{body}"),
            )
            .unwrap_err();
            assert_eq!(faults, Faults::from([(field, fault)]), "{body}");
        }
    }

    #[test]
    fn a_complaint_keeps_its_period_and_log() {
        let letter = read(
            Form::Complaint,
            "site=shop.example&email=a@b.example&period=Monday&log=a%0D%0Ab",
        )
        .unwrap();
        assert_eq!(letter.message, "Period: Monday\nLog:\na\nb");
    }
}
