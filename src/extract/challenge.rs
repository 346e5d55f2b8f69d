//! Challenge and block pages: a site's way of saying no, whatever the status.

use super::html::entities::decode_text;
use super::html::name::TITLE;
use super::html::tokenizer::{Token, Tokenizer};
use aho_corasick::AhoCorasick;
use std::sync::LazyLock;

/// The most bytes of visible text, for markers that ordinary pages of a protected site can hold too.
const NEARLY_NO_TEXT: usize = 100;

/// Where a marker counts.
enum Place {
    /// In a tag or a script. Prose that quotes it does not count.
    Markup,
    MarkupOfEmptyPage,
    Title,
    /// In the title, with one of these words in the text.
    TitleWith(&'static [&'static str]),
    Text,
}

const MARKERS: [(&str, &str, Place); 17] = [
    ("Cloudflare", "_cf_chl_opt", Place::Markup),
    ("Cloudflare", "cf-error-code", Place::Markup),
    ("DataDome", "captcha-delivery.com", Place::MarkupOfEmptyPage),
    ("Akamai", "sec-if-cpt-container", Place::Markup),
    ("Akamai", "/_sec/cp_challenge/", Place::MarkupOfEmptyPage),
    (
        "Akamai",
        "Access Denied",
        Place::TitleWith(&["Reference #", "errors.edgesuite.net"]),
    ),
    ("HUMAN", "px-captcha", Place::Markup),
    ("HUMAN", "captcha.px-cdn.net", Place::Markup),
    ("Imperva", "Incapsula incident ID", Place::Markup),
    ("Imperva", "Incapsula incident ID:", Place::Text),
    ("Imperva", "_Incapsula_Resource", Place::MarkupOfEmptyPage),
    ("Vercel", "Vercel Security Checkpoint", Place::Title),
    ("Anubis", "anubis_challenge", Place::Markup),
    ("Anubis", "/.within.website/x/cmd/anubis/", Place::Markup),
    ("Sucuri", "sucuri_cloudproxy_js", Place::Markup),
    (
        "Sucuri",
        "Sucuri WebSite Firewall",
        Place::TitleWith(&["Access Denied"]),
    ),
    ("SiteGround", "/.well-known/sgcaptcha/", Place::Markup),
];

static ANY_MARKER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    builder.match_kind(aho_corasick::MatchKind::LeftmostFirst);
    builder
        .build(MARKERS.iter().map(|(_, marker, _)| marker))
        .expect("a few short patterns")
});

/// The vendor, if this reply header alone marks a challenge. `name` is in lower case.
pub fn by_header(name: &str, value: &str) -> Option<&'static str> {
    let says = |word: &str| value.trim().eq_ignore_ascii_case(word);
    match name {
        "cf-mitigated" if says("challenge") => Some("Cloudflare"),
        "x-amzn-waf-action" if says("challenge") || says("captcha") => Some("AWS WAF"),
        "x-dd-b" => Some("DataDome"),
        "x-vercel-mitigated" if says("challenge") => Some("Vercel"),
        "x-sucuri-block" => Some("Sucuri"),
        "sg-captcha" if says("challenge") => Some("SiteGround"),
        _ => None,
    }
}

/// The vendor, if this page, which has little text, is a challenge.
pub(super) fn by_body(html: &str) -> Option<&'static str> {
    if !ANY_MARKER.is_match(html) {
        return None;
    }
    let (mut markup, mut title, mut text) = (String::new(), String::new(), String::new());
    for token in Tokenizer::new(html) {
        match token {
            Token::Text(words) => text += &decode_text(words),
            Token::Start(tag) if tag.name == TITLE => title += tag.raw_text.unwrap_or_default(),
            Token::Start(tag) => {
                markup.extend([tag.source(), " ", tag.raw_text.unwrap_or_default(), " "])
            }
            Token::End(_) => {}
        }
    }
    let text_length: usize = text.split_whitespace().map(str::len).sum();
    let found = MARKERS.iter().find(|(_, marker, place)| match place {
        // Cloudflare's three-digit codes report a broken server, and refuse nobody.
        Place::Markup if *marker == "cf-error-code" => {
            markup.contains(marker) && has_block_code(html, marker)
        }
        Place::Markup => markup.contains(marker),
        Place::MarkupOfEmptyPage => text_length <= NEARLY_NO_TEXT && markup.contains(marker),
        Place::Title => title.trim() == *marker,
        Place::TitleWith(words) => {
            title.contains(marker) && words.iter().any(|word| text.contains(word))
        }
        Place::Text => text.contains(marker),
    });
    found.map(|(vendor, ..)| *vendor)
}

/// Whether an element of this class starts with four digits.
fn has_block_code(html: &str, class: &str) -> bool {
    let mut contents = html
        .split(class)
        .skip(1)
        .filter_map(|rest| rest.split_once('>'));
    contents.any(|(_, content)| {
        content
            .trim_start()
            .bytes()
            .take_while(u8::is_ascii_digit)
            .count()
            == 4
    })
}
