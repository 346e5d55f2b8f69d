//! Which of a site's URLs may be asked for, judged by the URL alone.

use super::normal_form::LONGEST_URL;
use super::page::{Bar, Purpose};
use super::pattern;
use crate::policy::Site;
use foldhash::HashSet;
use serde::Deserialize;

use std::sync::LazyLock;
use url::Url;

/// A path that holds one segment this many times is a trap.
const REPEATS: usize = 3;

#[derive(Deserialize)]
pub struct Words {
    pub action_segments: HashSet<String>,
    pub action_keys: HashSet<String>,
    script_extensions: HashSet<String>,
    action_selectors: HashSet<String>,
    action_values: HashSet<String>,
    unread_extensions: HashSet<String>,
}

pub static WORDS: LazyLock<Words> =
    LazyLock::new(|| toml::from_str(include_str!("scope.toml")).expect("scope.toml is valid"));

/// `is_entrance` is for a seed and its redirects, which need not be within `include`.
pub fn check(site: &Site, url: &Url, purpose: Purpose, is_entrance: bool) -> Result<(), Bar> {
    if url.as_str().len() > LONGEST_URL {
        return Err(Bar::TooLong);
    }
    // An API's host is never crawled, and nothing else is read as an API.
    match (&site.api, purpose) {
        (Some(api), Purpose::Api) if api.serves(url) => return Ok(()),
        (Some(_), _) | (None, Purpose::Api) => return Err(Bar::NotListed),
        (None, _) => {}
    }
    if purpose == Purpose::Robots {
        return Ok(());
    }
    let target = pattern::target(url);
    let covers = |pattern: &&String| pattern::matches(&pattern::compile(pattern), &target);
    let lower = target.to_ascii_lowercase();
    let (path, query) = lower.split_once('?').unwrap_or((&lower, ""));
    let spelt_out = |word| {
        site.include
            .iter()
            .filter(covers)
            .any(|pattern| pattern.to_ascii_lowercase().contains(word))
    };
    if actions(path, query).any(|word| !spelt_out(word)) {
        return Err(Bar::Action);
    }
    if site.exclude.iter().any(|pattern| covers(&pattern)) {
        return Err(Bar::Excluded);
    }
    if is_entrance || !matches!(purpose, Purpose::Page | Purpose::Feed | Purpose::Caller) {
        return Ok(());
    }
    if !site.include.is_empty() && !site.include.iter().any(|pattern| covers(&pattern)) {
        return Err(Bar::NotIncluded);
    }
    let extension = path.rsplit_once('.').map(|(_, extension)| extension);
    if path == "/robots.txt"
        || extension.is_some_and(|extension| WORDS.unread_extensions.contains(extension))
    {
        return Err(Bar::FileType);
    }
    if repeats_itself(path) {
        Err(Bar::Trap)
    } else {
        Ok(())
    }
}

/// Whether the path is the home page's or a script's, where the query often says which of many pages is meant.
pub fn is_chosen_by_query(url: &Url) -> bool {
    let path = url.path().to_ascii_lowercase();
    let is_script = |(_, extension)| WORDS.script_extensions.contains(extension);
    path == "/" || path.rsplit_once('.').is_some_and(is_script)
}

/// The words that make a URL act.
fn actions<'a>(path: &'a str, query: &'a str) -> impl Iterator<Item = &'a str> {
    let segments = path.split(['/', ';']).filter(|segment| {
        let script = segment
            .rsplit_once('.')
            .filter(|(_, extension)| WORDS.script_extensions.contains(*extension));
        !segment.is_empty()
            && WORDS
                .action_segments
                .contains(script.map_or(*segment, |(name, _)| name))
    });
    let pairs = query
        .split(['&', ';'])
        .filter(|pair| !pair.is_empty())
        .filter_map(|pair| {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            let acts = |word: &str| {
                WORDS.action_values.contains(word) || WORDS.action_segments.contains(word)
            };
            let selects_action = WORDS.action_selectors.contains(key)
                && value.replace("%2f", "/").split('/').any(acts);
            (selects_action || WORDS.action_keys.contains(key)).then_some(key)
        });
    segments.chain(pairs)
}

fn repeats_itself(path: &str) -> bool {
    // Dates and sharded ids, as in /2011/11/11/11/, repeat short numbers honestly, though not for long.
    let allowed = |segment: &str| {
        if segment.len() <= 2 && segment.bytes().all(|byte| byte.is_ascii_digit()) {
            REPEATS + 1
        } else {
            REPEATS - 1
        }
    };
    let segments = path.split('/').skip(1);
    segments.clone().any(|segment| {
        segments.clone().filter(|other| *other == segment).count() > allowed(segment)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bar(site: &Site, path: &str) -> Option<Bar> {
        check(
            site,
            &Url::parse(&format!("http://a.example{path}")).unwrap(),
            Purpose::Page,
            false,
        )
        .err()
    }

    #[test]
    fn links_that_act() {
        let site = Site::default();
        for path in [
            "/?add-to-cart=7",
            "/Cart/add",
            "/wp-login.php",
            "/%6Cogin",
            "/fr/panier",
            "/index.php?route=checkout/cart",
            "/x?action=logout",
        ] {
            assert_eq!(bar(&site, path), Some(Bar::Action), "{path}");
        }
        for path in [
            "/garden-cart",
            "/cartography",
            "/blog/checkout-our-tables",
            "/admin.html",
            "/?q=cart",
            "/x?action=view",
        ] {
            assert_eq!(bar(&site, path), None, "{path}");
        }
    }

    #[test]
    fn only_an_include_that_spells_an_action_out_overrides_it() {
        let site = Site {
            include: vec!["/docs/admin/*".into(), "/shop/*".into()],
            ..Site::default()
        };
        assert_eq!(bar(&site, "/docs/admin/backup"), None);
        assert_eq!(bar(&site, "/docs/admin/logout"), Some(Bar::Action));
        assert_eq!(bar(&site, "/shop/cart"), Some(Bar::Action));
        assert_eq!(bar(&site, "/blog"), Some(Bar::NotIncluded));
    }

    #[test]
    fn traps_and_files() {
        let site = Site::default();
        assert_eq!(bar(&site, "/a/b/a/b/"), None);
        assert_eq!(bar(&site, "/a/b/a/b/a/"), Some(Bar::Trap));
        assert_eq!(bar(&site, "/2011/11/11/11/"), None);
        assert_eq!(bar(&site, "/photo.JPG?size=2"), Some(Bar::FileType));
        assert_eq!(bar(&site, &"/long".repeat(500)), Some(Bar::TooLong));
    }
}
