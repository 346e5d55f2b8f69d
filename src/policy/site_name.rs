//! What counts as one site: a host name with `www.` folded, on any scheme and port.

use serde::{Deserialize, Serialize};
use siphasher::sip::SipHasher13;
use std::fmt::{self, Display};
use std::str::FromStr;
use std::sync::Arc;
use url::{Host, Url};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct SiteName(Arc<str>);

/// A site's key in the database. It is computed from the name, so nobody has to look it up.
pub type SiteId = i64;

impl SiteName {
    pub fn of(url: &Url) -> Self {
        Self(fold(url.host_str().unwrap_or_default()).into())
    }

    /// For a name that was stored after it had been normalised.
    pub fn stored(name: &str) -> Self {
        Self(name.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn id(&self) -> SiteId {
        digest(self.0.as_bytes())
    }

    pub fn has(&self, url: &Url) -> bool {
        url.host_str()
            .is_some_and(|host| fold(host) == self.as_str())
    }

    fn is_address(&self) -> bool {
        self.0.starts_with('[') || self.0.parse::<std::net::Ipv4Addr>().is_ok()
    }

    /// The name itself, then each domain above it.
    pub fn and_parents(&self) -> impl Iterator<Item = &str> {
        let is_domain = !self.is_address();
        std::iter::successors(Some(self.as_str()), move |name| {
            Some(name.split_once('.').filter(|_| is_domain)?.1)
        })
    }

    pub fn is_within(&self, domain: &Self) -> bool {
        self.and_parents().any(|name| name == domain.as_str())
    }

    /// The domain that its owner registered; an address stands for itself.
    pub fn registrable_domain(&self) -> &str {
        psl::domain_str(&self.0)
            .filter(|_| !self.is_address())
            .unwrap_or(&self.0)
    }

    /// Whether this is a name under which anyone may register, such as `co.uk`.
    pub fn is_public_suffix(&self) -> bool {
        !self.is_address()
            && psl::suffix(self.0.as_bytes())
                .is_some_and(|suffix| suffix.is_known() && suffix == self.as_str())
    }
}

fn fold(host: &str) -> &str {
    let mut host = host.trim_end_matches('.');
    while let Some(rest) = host.strip_prefix("www.").filter(|rest| rest.contains('.')) {
        host = rest;
    }
    host
}

impl FromStr for SiteName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        parse_web_url(text).map(|url| Self::of(&url))
    }
}

impl TryFrom<String> for SiteName {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl Display for SiteName {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(&self.0)
    }
}

/// A URL as a person types it: a bare domain means its HTTPS home page.
pub fn parse_web_url(text: &str) -> Result<Url, String> {
    let text = text.trim();
    let has_scheme = text
        .split('/')
        .next()
        .is_some_and(|start| start.ends_with(':'));
    let parsed = if has_scheme {
        Url::parse(text)
    } else {
        Url::parse(&format!("https://{text}"))
    };
    let is_name = |host: &str| {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._[]:".contains(&byte);
        !host.starts_with('.') && !host.contains("..") && host.bytes().all(is_plain)
    };
    let fault = match parsed {
        _ if text.starts_with('/') && !text.starts_with("//") => "it is only a path".into(),
        Err(error) => error.to_string(),
        Ok(url) if !matches!(url.scheme(), "http" | "https") => {
            "only http and https are read".into()
        }
        Ok(url) if !url.username().is_empty() || url.password().is_some() => {
            // The text is not repeated, as it may hold a password.
            return Err(
                "a URL with a user name or password is not read: the crawler never logs in".into(),
            );
        }
        Ok(url) if !url.host_str().is_some_and(is_name) => "that is not a host name".into(),
        // As an address, a spreadsheet's `12.5` would be 12.0.0.5.
        Ok(url)
            if !has_scheme
                && matches!(url.host(), Some(Host::Ipv4(address)) if !text.starts_with(&address.to_string())) =>
        {
            "that is a number".into()
        }
        Ok(url) => return Ok(url),
    };
    Err(format!(
        "{text:?} is not a web address ({fault}); write it as in https://shop.example/"
    ))
}

/// The 64-bit hash behind stored keys. It must never change, and must be hard to collide on purpose.
pub fn digest(bytes: &[u8]) -> i64 {
    SipHasher13::new().hash(bytes) as i64
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(text: &str) -> SiteName {
        text.parse().unwrap()
    }

    #[test]
    fn spellings_of_a_host_are_one_site() {
        for text in [
            "shop.example",
            "WWW.Shop.Example.",
            "http://www.shop.example:8080/a",
            "shop.example:81",
        ] {
            assert_eq!(name(text).as_str(), "shop.example");
        }
        assert_eq!(name("www.com").as_str(), "www.com");
    }

    #[test]
    fn domains_match_at_a_dot_and_addresses_only_whole() {
        assert!(name("a.shop.example").is_within(&name("shop.example")));
        assert!(!name("myshop.example").is_within(&name("shop.example")));
        assert_eq!(name("127.0.0.1").and_parents().count(), 1);
        assert_eq!(name("a.b.shop.co.uk").registrable_domain(), "shop.co.uk");
        assert!(name("co.uk").is_public_suffix() && !name("shop.co.uk").is_public_suffix());
    }

    #[test]
    fn a_bare_number_is_no_address() {
        for text in ["12.5", "2027", "1.2.2027", "3/4", "22.."] {
            assert!(parse_web_url(text).is_err(), "{text}");
        }
        assert_eq!(name("192.0.2.1:8080/a").as_str(), "192.0.2.1");
    }

    #[test]
    fn stored_keys_never_change() {
        assert_eq!(digest(b""), 0xd1fb_a762_150c_532c_u64 as i64);
    }
}
