//! Links that act. The words are the crawler's own data; the reading of them is not.

use super::{Case, Promise, Report, split_url};
use crate::conduct::page::Purpose;
use foldhash::HashSet;
use std::sync::LazyLock;

#[derive(serde::Deserialize)]
struct Words {
    action_segments: HashSet<String>,
    script_extensions: HashSet<String>,
    action_keys: HashSet<String>,
    action_selectors: HashSet<String>,
    action_values: HashSet<String>,
}

static WORDS: LazyLock<Words> = LazyLock::new(|| {
    toml::from_str(include_str!("../conduct/scope.toml")).expect("scope.toml is valid")
});

pub fn judge(case: &Case, report: &mut Report) {
    // robots.txt is followed wherever the site sends it.
    let Some((_, target)) =
        split_url(&case.row.url).filter(|_| case.row.purpose != Purpose::Robots)
    else {
        return;
    };
    let target = target.to_ascii_lowercase();
    let (path, query) = target.split_once('?').unwrap_or((&target, ""));
    let in_path = path
        .split(['/', ';'])
        .filter(|segment| match segment.rsplit_once('.') {
            Some((name, extension)) => {
                WORDS.script_extensions.contains(extension) && WORDS.action_segments.contains(name)
            }
            None => WORDS.action_segments.contains(*segment),
        });
    let in_query = query.split(['&', ';']).filter_map(|pair| {
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        let mut named = value.split("%2f").flat_map(|part| part.split('/'));
        let selects = WORDS.action_selectors.contains(key)
            && named.any(|word| {
                WORDS.action_values.contains(word) || WORDS.action_segments.contains(word)
            });
        (selects || WORDS.action_keys.contains(key)).then_some(key)
    });
    let is_included = |word: &str| {
        case.terms
            .include
            .iter()
            .any(|pattern| pattern.to_lowercase().contains(word))
    };
    let action = in_path.chain(in_query).find(|word| !is_included(word));
    report.check(Promise::NoActions, case, action.is_none(), || {
        format!("{:?} makes it a link that acts", action.unwrap_or_default())
    });
}
