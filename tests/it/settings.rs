//! `docs/settings.md` keeps up with the policy.

use houseguest::policy::{Overrides, PRESETS, Policy};
use std::collections::BTreeSet;

const PAGE: &str = include_str!("../../docs/settings.md");

fn quoted(text: &str) -> impl Iterator<Item = &str> {
    text.split('`').skip(1).step_by(2)
}

/// The keys of a table, as the error for an unknown one lists them.
fn keys(header: &str) -> BTreeSet<String> {
    let text = format!("{header}\nno_such_setting = 1");
    let error = Policy::parse(&text, "policy".as_ref(), &Overrides::default()).unwrap_err();
    quoted(&error.0).skip(1).map(String::from).collect()
}

/// The first cell of each row under a heading.
fn documented(heading: &str) -> BTreeSet<String> {
    let mut sections = PAGE.split("\n## ");
    let section = sections.find(|section| section.lines().next() == Some(heading));
    let rows = section
        .into_iter()
        .flat_map(str::lines)
        .filter(|line| line.starts_with("| `"));
    rows.filter_map(|row| quoted(row).next())
        .map(String::from)
        .collect()
}

#[test]
fn it_lists_every_key_and_no_other() {
    for table in keys("").difference(&documented("Top level")) {
        let header = if table == "site" {
            "[[site]]".into()
        } else {
            format!("[{table}]")
        };
        assert_eq!(documented(&header), keys(&header), "under {header}");
    }
}

#[test]
fn it_lists_every_key_that_a_preset_sets() {
    let mut set = BTreeSet::new();
    for (_, text) in PRESETS {
        for (table, keys) in text.parse::<toml::Table>().unwrap() {
            set.extend(
                keys.as_table()
                    .unwrap()
                    .keys()
                    .map(|key| format!("{table}.{key}")),
            );
        }
    }
    assert_eq!(documented("Presets"), set);
}
