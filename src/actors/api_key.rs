//! An API's key. It is put into a request as that leaves, and taken out of the reply before anything reads it.

use crate::conduct::paging::with_pair;
use crate::policy::api::Api;
use awc::http::header::{self, HeaderName, HeaderValue};
use percent_encoding::percent_decode_str;
use serde_json::Value;
use url::Url;

/// A shorter one would be found in ordinary text.
const SHORTEST: usize = 8;

/// It has no `Debug`, so that it cannot be logged.
pub struct ApiKey {
    api: Api,
    secret: String,
    header: Option<(HeaderName, HeaderValue)>,
}

impl ApiKey {
    pub fn from_environment(api: &Api) -> Result<Self, String> {
        let name = &api.key.env;
        let secret = std::env::var(name).unwrap_or_default();
        Self::new(api, secret.trim()).map_err(|fault| {
            format!(
                "the API at {} takes its key from the environment variable {name}, {fault}",
                api.origin
            )
        })
    }

    fn new(api: &Api, secret: &str) -> Result<Self, String> {
        if secret.is_empty() {
            return Err("which is not set".into());
        } else if secret.len() < SHORTEST || !secret.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(format!(
                "which must hold just the key: {SHORTEST} or more ASCII characters, with no space"
            ));
        }
        let header = |name: &String| {
            let scheme = api.key.scheme.as_deref().unwrap_or_default();
            let mut value =
                HeaderValue::from_str(format!("{} {secret}", scheme.trim()).trim()).ok()?;
            value.set_sensitive(true);
            Some((name.parse().ok()?, value))
        };
        let header = api
            .key
            .header
            .as_ref()
            .map(|name| header(name).ok_or("but `key` does not make a valid header"));
        Ok(Self {
            api: api.clone(),
            secret: secret.into(),
            header: header.transpose()?,
        })
    }

    /// Gives the URL to send. Off the API's own origin, nothing is added.
    pub fn attach(&self, url: &Url, headers: &mut Vec<(HeaderName, HeaderValue)>) -> Url {
        if !self.api.serves(url) {
            return url.clone();
        }
        // A later header replaces an earlier one of its name.
        headers.push((header::ACCEPT, HeaderValue::from_static("application/json")));
        headers.extend(self.header.clone());
        let query = self.api.key.query.as_ref();
        query.map_or_else(
            || url.clone(),
            |name| with_pair(url, name, Some(&self.secret)),
        )
    }

    /// A reply may echo the key, in a next link or anywhere else. The JSON reader has bounded its depth.
    pub fn redact(&self, value: &mut Value) {
        match value {
            Value::Array(all) => all.iter_mut().for_each(|value| self.redact(value)),
            Value::Object(all) => all.values_mut().for_each(|value| self.redact(value)),
            Value::String(text) if self.is_in(text) => *text = self.without_key(text),
            Value::Number(number) if self.is_in(&number.to_string()) => *value = Value::Null,
            _ => {}
        }
    }

    /// As it is, or escaped once or twice.
    fn is_in(&self, text: &str) -> bool {
        let once = percent_decode_str(text).decode_utf8_lossy();
        let twice = percent_decode_str(&once).decode_utf8_lossy();
        [text, &once, &twice]
            .iter()
            .any(|text| text.contains(&self.secret))
    }

    /// A URL loses the query pairs that hold the key. Any other text is replaced whole, by what is no URL.
    fn without_key(&self, text: &str) -> String {
        let (start, query) = text.split_once('?').unwrap_or((text, ""));
        let pairs: Vec<_> = query.split('&').filter(|pair| !self.is_in(pair)).collect();
        let rest = format!("{start}?{}", pairs.join("&"));
        if self.is_in(&rest) {
            "withheld:".into()
        } else {
            rest.trim_end_matches('?').into()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn key(place: Value, secret: &str) -> Result<ApiKey, String> {
        let api = Api {
            origin: "https://a.example".into(),
            key: serde_json::from_value(place).unwrap(),
            paging: None,
            split: None,
        };
        ApiKey::new(&api, secret)
    }

    #[test]
    fn it_goes_only_to_its_own_origin() {
        let in_query = key(json!({"env": "K", "query": "k"}), "s3cret/+key").unwrap();
        let in_header = key(
            json!({"env": "K", "header": "Authorization", "scheme": "Bearer"}),
            "s3cret/+key",
        )
        .unwrap();
        let attach = |key: &ApiKey, url: &str| {
            let mut headers = Vec::new();
            let url = key.attach(&url.parse().unwrap(), &mut headers).to_string();
            (
                url,
                headers
                    .pop()
                    .map(|(_, value)| value.to_str().unwrap().to_owned()),
            )
        };
        assert_eq!(
            attach(&in_query, "https://a.example/?x=1").0,
            "https://a.example/?x=1&k=s3cret%2F%2Bkey"
        );
        assert_eq!(
            attach(&in_header, "https://a.example/").1.unwrap(),
            "Bearer s3cret/+key"
        );
        for url in [
            "http://a.example/",
            "https://a.example:444/",
            "https://www.a.example/",
        ] {
            assert_eq!(
                [attach(&in_query, url), attach(&in_header, url)],
                [(url.into(), None), (url.into(), None)]
            );
        }
        assert!(key(json!({"env": "K", "header": "X-Key"}), "s3cret\r\nHost: b").is_err());
    }

    #[test]
    fn each_echo_is_taken_out() {
        let mut reply = json!({"next": "/l?k=s3cret%2f%2bkey&p=2", "all": [
            {"url": "https://a.example/e?back=%2Fl%3Fk%3Ds3cret%252F%252Bkey"}, "bad key s3cret/+key", "Who? Me"]});
        key(json!({"env": "K", "query": "k"}), "s3cret/+key")
            .unwrap()
            .redact(&mut reply);
        assert_eq!(
            reply,
            json!({"next": "/l?p=2", "all": [{"url": "https://a.example/e"}, "withheld:", "Who? Me"]})
        );
    }
}
