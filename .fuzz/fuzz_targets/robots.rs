//! A path on the first line, then a robots.txt. The crawler and the audit must read it alike.
#![no_main]

use houseguest::audit::RobotsTxt;
use houseguest::conduct::normal_form::normalise;
use houseguest::conduct::robots::Robots;
use url::{Position, Url};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parts = bytes.splitn(2, |byte| *byte == b'\n');
    let path = String::from_utf8_lossy(parts.next().unwrap_or_default());
    let body = parts.next().unwrap_or_default();
    let agents = ["Bot-news".into(), "Bot".into()];
    let (crawler, audit) = (
        Robots::parse(body, &agents),
        RobotsTxt::parse(body, &agents),
    );
    assert_eq!(crawler.crawl_delay.unwrap_or_default(), audit.crawl_delay);
    for path in [&*path, "", "a", "a/b?c"] {
        let url = normalise(Url::parse(&format!("http://site.test/{path}")).unwrap());
        assert_eq!(normalise(url.as_str().parse().unwrap()), url);
        let forbidding = audit.forbidding_line(&url[Position::BeforePath..]);
        assert_eq!(crawler.allows(&url), forbidding.is_none(), "{url}");
    }
});
