//! Lists of addresses: XML and text sitemaps, RSS and Atom feeds.

use super::html::attributes::Attributes;
use super::html::entities::decode_attribute;
use super::links::{MAX_LINKS, Resolver};
use super::{Link, LinkKind, Seen, timestamp};
use chrono::{DateTime, Utc};
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use url::Url;

/// The sitemap protocol's limit.
pub const MAX_BYTES: usize = 50 * 1024 * 1024;
const MAX_DEPTH: usize = 64;

/// The links, and why the rest of the list was left unread.
pub fn links(text: &str, url: &Url, seen: Seen) -> (Vec<Link>, Option<String>) {
    let mut list = List {
        resolver: Resolver::new(url, encoding_rs::UTF_8),
        seen,
        links: Vec::new(),
        entries: 0,
    };
    let text = text.trim_ascii();
    let outcome = if text.starts_with('<') {
        list.read_xml(text)
    } else {
        list.read_lines(text)
    };
    (list.links, outcome.err())
}

struct List<'a> {
    resolver: Resolver<'a>,
    seen: Seen<'a>,
    links: Vec<Link>,
    entries: usize,
}

/// A `<url>`, `<sitemap>`, `<item>` or `<entry>`.
struct Entry {
    name: String,
    depth: usize,
    kind: LinkKind,
    address: String,
    permalink: String,
    modified: String,
    published: String,
}

#[derive(Clone, Copy)]
enum Field {
    Address,
    Permalink,
    Modified,
    Published,
}

impl List<'_> {
    fn read_lines(&mut self, text: &str) -> Result<(), String> {
        let lines = text.split(['\n', '\r']).map(str::trim);
        lines
            .filter(|line| line.starts_with("http") && line.contains("://"))
            .try_for_each(|line| self.add(line, LinkKind::Page, None))
    }

    fn read_xml(&mut self, text: &str) -> Result<(), String> {
        let mut reader = Reader::from_str(text);
        let config = reader.config_mut();
        (config.allow_dangling_amp, config.allow_unmatched_ends) = (true, true);
        (config.check_end_names, config.expand_empty_elements) = (false, true);
        let (mut depth, mut entry, mut field) = (0, None::<Entry>, None);
        loop {
            let event = reader.read_event().map_err(|error| {
                format!(
                    "the XML is broken at byte {}: {error}",
                    reader.error_position()
                )
            })?;
            match (event, &mut entry, field) {
                (Event::Start(_), ..) if depth == MAX_DEPTH => {
                    return Err(format!("the XML is nested more than {MAX_DEPTH} deep"));
                }
                (Event::Start(tag), ..) => {
                    depth += 1;
                    match Entry::starting(&tag, depth) {
                        Some(new) if entry.is_none() => entry = Some(new),
                        _ => field = entry.as_mut().and_then(|entry| entry.open(&tag, depth)),
                    }
                }
                (Event::End(tag), ..) => {
                    // By name, so that stray HTML in one entry does not spoil the next.
                    if let Some(entry) =
                        entry.take_if(|entry| entry.name == tag.name().into_inner())
                    {
                        depth = entry.depth;
                        self.add(entry.address(), entry.kind, entry.lastmod())?;
                    }
                    (depth, field) = (depth.saturating_sub(1), None);
                }
                (Event::Text(text), Some(entry), Some(field)) => entry.field(field).push_str(&text),
                (Event::CData(text), Some(entry), Some(field)) => {
                    entry.field(field).push_str(&text)
                }
                (Event::GeneralRef(name), Some(entry), Some(field)) => {
                    entry
                        .field(field)
                        .push_str(&decode_attribute(&format!("&{};", &*name)));
                }
                (Event::Eof, ..) if depth > 0 => return Err("the XML is cut short".into()),
                (Event::Eof, ..) => return Ok(()),
                _ => {}
            }
        }
    }

    fn add(
        &mut self,
        address: &str,
        kind: LinkKind,
        lastmod: Option<DateTime<Utc>>,
    ) -> Result<(), String> {
        self.entries += 1;
        if self.entries > MAX_LINKS {
            return Err(format!(
                "only the first {MAX_LINKS} addresses of a sitemap or feed are read"
            ));
        }
        self.links.extend(match lastmod {
            _ if address.is_empty() => None,
            // A known page may have a new date.
            Some(_) => self
                .resolver
                .any_link(address, kind)
                .map(|link| Link { lastmod, ..link }),
            None => self.resolver.link(address, kind, self.seen),
        });
        Ok(())
    }
}

impl Entry {
    fn starting(tag: &BytesStart, depth: usize) -> Option<Self> {
        let name = tag.name().into_inner();
        let kind = match (split_name(name).1, depth) {
            ("url" | "entry", 2) | ("item", 2 | 3) => LinkKind::Page,
            ("sitemap", 2) => LinkKind::Sitemap,
            _ => return None,
        };
        let [address, permalink, modified, published] = Default::default();
        Some(Self {
            depth,
            kind,
            name: name.into(),
            address,
            permalink,
            modified,
            published,
        })
    }

    /// The field that this child's text fills. The first of each counts.
    fn open(&mut self, tag: &BytesStart, depth: usize) -> Option<Field> {
        let (prefix, name) = split_name(tag.name().into_inner());
        // Children in another namespace, such as `<image:loc>`, are about something else.
        let own = prefix == split_name(&self.name).0 && depth == self.depth + 1;
        let attributes = Attributes::new(tag.attributes_raw());
        let field = match name {
            "loc" | "link" if own => match attributes.values(["href", "rel"]) {
                [None, _] => Field::Address,
                [Some(href), None | Some("alternate")] if self.address.is_empty() => {
                    self.address = decode_attribute(href).into();
                    return None;
                }
                _ => return None,
            },
            "guid" if own && attributes.values(["ispermalink"]) != [Some("false")] => {
                Field::Permalink
            }
            "lastmod" | "updated" | "modified" if depth == self.depth + 1 => Field::Modified,
            "pubDate" | "published" | "issued" | "date" if depth == self.depth + 1 => {
                Field::Published
            }
            "publication_date" if prefix == "news" => Field::Published,
            _ => return None,
        };
        self.field(field).is_empty().then_some(field)
    }

    fn field(&mut self, field: Field) -> &mut String {
        match field {
            Field::Address => &mut self.address,
            Field::Permalink => &mut self.permalink,
            Field::Modified => &mut self.modified,
            Field::Published => &mut self.published,
        }
    }

    fn address(&self) -> &str {
        match (self.address.trim(), self.permalink.trim()) {
            ("", permalink) if permalink.starts_with("http") => permalink,
            (address, _) => address,
        }
    }

    fn lastmod(&self) -> Option<DateTime<Utc>> {
        [&self.modified, &self.published]
            .into_iter()
            .filter(|date| !date.is_empty())
            .find_map(|date| timestamp::parse(date))
    }
}

/// The namespace prefix and the local name.
fn split_name(name: &str) -> (&str, &str) {
    name.split_once(':').unwrap_or(("", name))
}
