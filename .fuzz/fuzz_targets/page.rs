//! An HTML page: its encoding, links, main text and facts.
#![no_main]

use houseguest::extract::html::entities::decode_attribute;
use houseguest::extract::html::scan::Scan;
use select::document::Document;
use select::predicate::Name;
use std::collections::HashSet;

/// With one of these, the links differ by design, or only a tree builder can tell them.
#[rustfmt::skip]
const NOT_COMPARED: &[&str] = &[
    "<svg", "<math", "<select", "<template", "frame", "<area", "<link", "nofollow", "\r", "\0",
];

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    houseguest_fuzz::read(body, Some("text/html"), &houseguest_fuzz::french());

    let html = format!("<body>{}", String::from_utf8_lossy(body));
    let lower_case = html.to_ascii_lowercase();
    if !NOT_COMPARED.iter().any(|word| lower_case.contains(word)) {
        let dom = Document::from(html.as_str());
        let anchors = dom.find(Name("a")).filter_map(|a| a.attr("href"));
        let scanned = Scan::of(&html, false).links.into_iter();
        let found: HashSet<_> = scanned.map(|(href, _)| decode_attribute(href)).collect();
        assert_eq!(found, anchors.map(Into::into).collect());
    }
});
