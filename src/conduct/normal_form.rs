//! One spelling for each URL, so that no page is read twice under two.

use crate::policy::digest;
use url::{Position, Url};

pub const LONGEST_URL: usize = 2048;

/// Query keys that follow a visitor and do not choose the page, besides `utm_*`.
const TRACKING_KEYS: &[&str] = &[
    "phpsessid",
    "jsessionid",
    "aspsessionid",
    "sessionid",
    "session_id",
    "sessid",
    "oscsid",
    "zenid",
    "cfid",
    "cftoken",
    "gclid",
    "dclid",
    "gbraid",
    "wbraid",
    "fbclid",
    "msclkid",
    "yclid",
    "srsltid",
    "mc_cid",
    "mc_eid",
    "_ga",
    "_gl",
];

/// A page's key in the database.
pub type PageKey = i64;

/// The key of a URL that is already in normal form.
pub fn key(url: &str) -> PageKey {
    digest(url.as_bytes())
}

/// `Url` has already settled the host, the port and dot segments.
pub fn normalise(mut url: Url) -> Url {
    url.set_fragment(None);
    if let Some(name) = url.domain().and_then(|name| name.strip_suffix('.')) {
        let name = name.trim_end_matches('.').to_owned();
        let _ = url.set_host(Some(&name));
    }
    if !url.username().is_empty() || url.password().is_some() {
        let _ = (url.set_username(""), url.set_password(None));
    }
    if url.path().contains(['%', ';']) {
        url.set_path(&without_session(&unescape(url.path())));
    }
    if let Some(query) = url.query() {
        let query = unescape(query);
        let kept: Vec<_> = query
            .split('&')
            .filter(|pair| !pair.is_empty() && !is_tracking(pair))
            .collect();
        url.set_query(
            Some(kept.join("&"))
                .filter(|query| !query.is_empty())
                .as_deref(),
        );
    }
    url
}

/// Scheme, host and port: what one robots.txt governs.
pub fn origin(url: &Url) -> &str {
    &url[..Position::BeforePath]
}

fn is_tracking(pair: &str) -> bool {
    let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
    let key = key.to_ascii_lowercase();
    // `sid` as often names a story or a shop, so it must look like a session to count as one.
    let is_session =
        key == "sid" && value.len() >= 26 && value.bytes().all(|byte| byte.is_ascii_alphanumeric());
    is_session || key.starts_with("utm_") || TRACKING_KEYS.contains(&key.as_str())
}

fn without_session(path: &str) -> String {
    let segments = path.split('/').map(|segment| {
        let mut parts = segment.split(';');
        let name = parts.next().into_iter();
        Vec::from_iter(name.chain(parts.filter(|parameter| !is_tracking(parameter)))).join(";")
    });
    segments.collect::<Vec<_>>().join("/")
}

/// Decodes escapes of unreserved characters, and writes the others in upper case.
fn unescape(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut spelt = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match hex_pair(piece.as_bytes()) {
            Some(byte) if is_unreserved(byte) => {
                spelt.extend([char::from(byte)].into_iter().chain(piece[2..].chars()))
            }
            Some(byte) => spelt.extend([escape(byte), &piece[2..]]),
            // Left bare, a stray % could join what follows into a new escape.
            None => spelt.extend(["%25", piece]),
        }
    }
    spelt
}

pub(super) fn is_unreserved(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_' | b'~')
}

pub(super) use percent_encoding::percent_encode_byte as escape;

/// The byte that a leading `%XX` stands for.
pub(super) fn escaped_byte(text: &[u8]) -> Option<u8> {
    hex_pair(text.strip_prefix(b"%")?)
}

fn hex_pair(text: &[u8]) -> Option<u8> {
    let digit = |at: usize| char::from(*text.get(at)?).to_digit(16);
    Some((digit(0)? * 16 + digit(1)?) as u8)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn normal(path: &str) -> String {
        normalise(Url::parse(&format!("http://a.example{path}")).unwrap())[Position::BeforePath..]
            .to_owned()
    }

    #[test]
    fn spellings_fold() {
        for path in [
            "/a#top",
            "/x/../a",
            "/%61",
            "/a?",
            "/a?utm_source=x&UTM_MEDIUM=y",
            "/a;jsessionid=1F",
            "/a;%6Asessionid=1F;jsessionid=2E",
            "/a?PHPSESSID=9",
        ] {
            assert_eq!(normal(path), "/a");
        }
        assert_eq!(normal("/%c3%a9%2f?q=%7e%2b"), "/%C3%A9%2F?q=~%2B");
    }

    #[test]
    fn what_chooses_the_page_stays() {
        assert_eq!(normal("/a;v=2?sid=7&b=1&a"), "/a;v=2?sid=7&b=1&a");
    }

    #[test]
    fn a_normal_url_stays_as_it_is() {
        for path in ["/%%36%31", "/100%", "/a?%%41=1"] {
            assert_eq!(normal(&normal(path)), normal(path));
        }
    }
}
