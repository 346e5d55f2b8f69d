//! Products, vehicles and events from a page or a JSON reply.

use super::Wanted;
use super::fact::Fact;
use url::Url;

/// What the streaming pass over an HTML page found.
#[derive(Clone, Copy)]
pub struct Page<'a> {
    pub url: &'a Url,
    /// What relative addresses resolve against.
    pub base: &'a Url,
    pub html: &'a str,
    /// The text of each `<script type="application/ld+json">`, as written.
    pub json_ld: &'a [&'a str],
    /// Each `<meta>`'s `name` or `property`, and its `content`, as written: entities not decoded.
    pub metas: &'a [(&'a str, &'a str)],
    /// An `itemscope` or `typeof` attribute was seen.
    pub has_markup: bool,
    // For a DOM call `html::dom::parse(page.html)`: it refuses the pages that would cost too much.
}

/// The page's facts, its main thing first, and why any were left unread.
pub fn from_html(_page: &Page, _wanted: Wanted) -> (Vec<Fact>, Option<String>) {
    (Vec::new(), None)
}

/// The facts of a JSON reply, and why any were left unread.
pub fn from_json(_text: &str, _url: &Url, _wanted: Wanted) -> (Vec<Fact>, Option<String>) {
    (Vec::new(), None)
}
