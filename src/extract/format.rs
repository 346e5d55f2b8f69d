//! What kind of document a body is. Servers often name the wrong type, so the body speaks first.

use super::Format;
use encoding_rs::Encoding;

/// A media type without its parameters.
pub fn essence(content_type: &str) -> &str {
    content_type
        .split(';')
        .next()
        .unwrap_or_default()
        .trim_ascii()
}

/// Whether a body is not worth decoding as text.
pub fn is_binary(body: &[u8], content_type: Option<&str>) -> bool {
    let has_nul = || memchr::memchr(0, &body[..body.len().min(1024)]).is_some();
    let is_markup = || body.starts_with(b"<") || stated(content_type) == Some(Format::Html);
    body.starts_with(b"%PDF-") || has_nul() && Encoding::for_bom(body).is_none() && !is_markup()
}

pub fn of(text: &str, content_type: Option<&str>) -> Format {
    let text = text.trim_ascii();
    let stated = stated(content_type);
    if text.starts_with('<') {
        let (root, declares_xml) = (root_name(text), text.starts_with("<?xml"));
        return match root {
            "urlset" | "sitemapindex" => Format::Sitemap,
            "rss" | "RDF" | "feed" => Format::Feed,
            _ if stated == Some(Format::Html) || root.eq_ignore_ascii_case("html") => Format::Html,
            _ if declares_xml || stated == Some(Format::Unreadable) => Format::Unreadable,
            _ => Format::Html,
        };
    }
    let first_line = text
        .split(['\n', '\r'])
        .next()
        .unwrap_or_default()
        .trim_ascii_end();
    let is_address = |line: &str| {
        (line.starts_with("http://") || line.starts_with("https://")) && !line.contains([' ', '<'])
    };
    match (text.as_bytes(), stated) {
        _ if first_line.eq_ignore_ascii_case("BEGIN:VCALENDAR") => Format::Calendar,
        (_, Some(Format::Unreadable)) => Format::Unreadable,
        _ if is_address(first_line) => Format::Sitemap,
        ([b'{', .., b'}'] | [b'[', .., b']'], _) => Format::Json,
        (_, Some(format)) => format,
        _ if text.contains("</") => Format::Html,
        _ => Format::Text,
    }
}

/// `None` for the types that servers give to anything.
fn stated(content_type: Option<&str>) -> Option<Format> {
    let essence = essence(content_type?);
    if essence == "text/html" {
        return Some(Format::Html);
    }
    match essence.to_ascii_lowercase().split_once('/')? {
        (_, "html" | "xhtml+xml") => Some(Format::Html),
        (_, "calendar") => Some(Format::Calendar),
        (_, "plain" | "markdown") => Some(Format::Text),
        (_, subtype) if subtype.ends_with("json") => Some(Format::Json),
        (_, "octet-stream" | "xml" | "unknown" | "*") => None,
        _ => Some(Format::Unreadable),
    }
}

/// The name of the first element, without its namespace prefix.
fn root_name(mut markup: &str) -> &str {
    while let Some(rest) = markup.trim_ascii_start().strip_prefix('<') {
        let after = match rest.as_bytes() {
            [b'!', b'-', b'-', ..] => rest.split_once("-->"),
            [b'!' | b'?', ..] => rest.split_once('>'),
            _ => {
                let name = rest
                    .split(|c: char| c.is_ascii_whitespace() || c == '>' || c == '/')
                    .next();
                return name
                    .and_then(|name| name.rsplit(':').next())
                    .unwrap_or_default();
            }
        };
        markup = after.unwrap_or_default().1;
    }
    ""
}
