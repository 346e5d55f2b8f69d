//! Tests of `read` as its callers use it.

mod challenges;
mod conformance;
mod links;
mod lists;
mod text;
mod unpacking;

use super::*;
use std::collections::HashSet;
use std::io::Write;

/// One reply, read with every default unless a test sets otherwise.
struct Case<'a> {
    url: &'a str,
    content_type: Option<&'a str>,
    robots_tags: &'a [&'a str],
    text: bool,
}

const CASE: Case = Case {
    url: "http://site.test/dir/page?q=1",
    content_type: None,
    robots_tags: &[],
    text: false,
};

impl Case<'_> {
    fn read(&self, body: impl AsRef<[u8]>) -> Reading {
        self.read_after(body, &mut HashSet::new())
    }

    fn read_after(&self, body: impl AsRef<[u8]>, seen: &mut HashSet<u64>) -> Reading {
        let robots_tags: Vec<String> = self.robots_tags.iter().map(|tag| tag.to_string()).collect();
        let url = Url::parse(self.url).unwrap();
        let document = Document {
            url: &url,
            content_type: self.content_type,
            robots_tags: &robots_tags,
            body: body.as_ref(),
        };
        let today = NaiveDate::from_ymd_opt(2027, 1, 2).unwrap();
        let wanted = Wanted {
            agents: &["TestBot".into()],
            hints: &Hints::default(),
            facts: true,
            text: self.text,
            images: true,
            today,
            since: today,
            until: today,
        };
        read(document, wanted, &mut |hash| !seen.insert(hash))
    }

    fn links(&self, body: impl AsRef<[u8]>) -> Vec<String> {
        addresses(&self.read(body))
    }
}

/// Links within the test site are given by their paths.
fn addresses(reading: &Reading) -> Vec<String> {
    reading
        .links
        .iter()
        .map(|link| link.url.as_str().replace("http://site.test", ""))
        .collect()
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn instant(text: &str) -> Option<DateTime<Utc>> {
    Some(text.parse().unwrap())
}
