//! Where a rule finds a value: `selector`, `selector@attribute` or `/json/pointer`.

use super::selector::Selector;
use serde::{Deserialize, Deserializer, Serialize, de};
use std::fmt;

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Locator {
    written: String,
    pub target: Target,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    /// With no selector, the item itself. With no attribute, the element's text.
    Element {
        selector: Option<Selector>,
        attribute: Option<String>,
    },
    /// The steps of an RFC 6901 pointer, unescaped. `*` stands for every member.
    Pointer(Vec<String>),
}

impl Locator {
    pub fn is_pointer(&self) -> bool {
        matches!(self.target, Target::Pointer(_))
    }

    pub fn names_attribute(&self) -> bool {
        matches!(&self.target, Target::Element { attribute, .. } if attribute.is_some())
    }
}

impl TryFrom<String> for Locator {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        let written = written.trim().to_owned();
        let target = match written.strip_prefix('/') {
            _ if written.is_empty() => return Err("the selector or pointer is empty".into()),
            Some(path) => pointer(path).map_err(|why| format!("bad pointer `{written}`: {why}")),
            None => element(&written).map_err(|why| format!("bad selector `{written}`: {why}")),
        }?;
        Ok(Locator { written, target })
    }
}

fn pointer(path: &str) -> Result<Target, String> {
    if path.starts_with('/') {
        return Err("XPath is not supported; use a CSS selector or a JSON pointer".into());
    }
    if path
        .split('~')
        .skip(1)
        .any(|rest| !rest.starts_with(['0', '1']))
    {
        return Err("write `~` as `~0`, and a `/` inside a key as `~1`".into());
    }
    let unescape = |step: &str| step.replace("~1", "/").replace("~0", "~");
    Ok(Target::Pointer(
        path.split_terminator('/').map(unescape).collect(),
    ))
}

fn element(written: &str) -> Result<Target, String> {
    let is_name = |name: &str| {
        !name.is_empty()
            && name
                .chars()
                .all(|c| c.is_alphanumeric() || "-_:.".contains(c))
    };
    let (selector, attribute) = match written.rsplit_once('@') {
        Some((selector, name)) if is_name(name) && !selector.ends_with('\\') => {
            (selector.trim(), Some(name.to_ascii_lowercase()))
        }
        _ => (written, None),
    };
    let selector = match selector {
        "" | "." => None,
        selector => Some(selector.parse()?),
    };
    Ok(Target::Element {
        selector,
        attribute,
    })
}

impl From<Locator> for String {
    fn from(locator: Locator) -> String {
        locator.written
    }
}

impl fmt::Display for Locator {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.written)
    }
}

/// One locator, or a list to be tried in order.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Locators(pub Vec<Locator>);

impl<'de> Deserialize<'de> for Locators {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(
            untagged,
            expecting = "expected a selector or a JSON pointer, or a list of them"
        )]
        enum Written {
            One(String),
            Many(Vec<String>),
        }
        let list = match Written::deserialize(deserializer)? {
            Written::One(one) => vec![one],
            Written::Many(many) if many.is_empty() => {
                return Err(de::Error::custom(
                    "the list of selectors or pointers is empty",
                ));
            }
            Written::Many(many) => many,
        };
        let locators: Result<_, _> = list.into_iter().map(Locator::try_from).collect();
        locators.map(Locators).map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn target(written: &str) -> Target {
        Locator::try_from(written.to_owned()).unwrap().target
    }

    #[test]
    fn only_a_final_at_sign_names_an_attribute() {
        let element = |selector: Option<&str>, attribute: Option<&str>| Target::Element {
            selector: selector.map(|selector| selector.parse().unwrap()),
            attribute: attribute.map(str::to_owned),
        };
        assert_eq!(
            target("a.more @HREF"),
            element(Some("a.more"), Some("href"))
        );
        assert_eq!(target("@data-id"), element(None, Some("data-id")));
        assert_eq!(target("."), element(None, None));
        assert_eq!(
            target("a[href*='@b']"),
            element(Some("a[href*='@b']"), None)
        );
    }

    #[test]
    fn pointers_are_unescaped() {
        assert_eq!(
            target("/a~1b/~01"),
            Target::Pointer(vec!["a/b".into(), "~1".into()])
        );
        assert_eq!(target("/"), Target::Pointer(vec![]));
        assert!(
            Locator::try_from("//div".to_owned())
                .unwrap_err()
                .contains("XPath")
        );
    }
}
