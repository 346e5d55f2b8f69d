//! From the file's text to a checked policy.

use super::{Policy, Site, Span, check, digest};
use ipnet::IpNet;
use std::collections::btree_map::Entry;
use std::path::Path;
use std::sync::Arc;
use toml::{Table, Value};

/// A preset is only a set of defaults. No code asks which one is on.
pub const PRESETS: [(&str, &str); 4] = [
    ("catalog", include_str!("presets/catalog.toml")),
    ("on-demand", include_str!("presets/on-demand.toml")),
    ("events", include_str!("presets/events.toml")),
    ("search", include_str!("presets/search.toml")),
];

/// Says where the fault is, and how to mend it.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct PolicyError(pub String);

/// What the command line and the environment put in place of the file's settings.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub database: Option<String>,
    pub contact: Option<String>,
    pub delay: Option<Span>,
    pub allow: Vec<IpNet>,
}

impl Policy {
    pub fn load(path: &Path, overrides: &Overrides) -> Result<Self, PolicyError> {
        let bytes = std::fs::read(path)
            .map_err(|error| PolicyError(format!("cannot read {}: {error}", path.display())))?;
        let (text, _, damaged) = encoding_rs::UTF_8.decode(&bytes);
        if damaged {
            return Err(PolicyError(format!(
                "{} is not UTF-8; save it again as UTF-8",
                path.display()
            )));
        }
        Ok(Self {
            source: Some((path.into(), overrides.clone())),
            ..Self::parse(&text, path, overrides)?
        })
    }

    /// Reads the same file again.
    pub fn reread(&self) -> Result<Self, PolicyError> {
        let (path, overrides) = self
            .source
            .as_ref()
            .ok_or_else(|| PolicyError("this crawl has no policy file to read again".into()))?;
        Self::load(path, overrides)
    }

    /// `path` names the text in errors, and its folder is where relative paths start.
    pub fn parse(text: &str, path: &Path, overrides: &Overrides) -> Result<Self, PolicyError> {
        let source = Source { text, path };
        // The file is first read alone, so that a fault has a place in it.
        let written: Self = toml::from_str(text).map_err(|error| source.misread(&error))?;
        let mut settings =
            preset(written.preset.as_deref()).map_err(|advice| source.at_key("preset", &advice))?;
        let mut table: Table = text.parse().map_err(|error| source.misread(&error))?;
        table.remove("site");
        table.remove("api");
        merge(&mut settings, table);
        let mut policy: Self = settings
            .try_into()
            .map_err(|error| source.misread(&error))?;

        policy.folder = path.parent().unwrap_or(Path::new("")).to_owned();
        policy.fill_in(overrides);
        check::policy(&policy).map_err(|(key, advice)| source.at_key(key, &advice))?;
        policy.any_site = Arc::new(Site::without_entry(&policy));
        let mut sites = std::collections::BTreeMap::new();
        for entry in written.entries {
            let place = entry.url.span().start;
            let at_entry =
                |advice: String| source.at(Some(place), &format!("in this site's entry, {advice}"));
            let (name, site) = entry.resolve(&policy).map_err(at_entry)?;
            match sites.entry(name) {
                Entry::Vacant(free) => drop(free.insert(Arc::new(site))),
                Entry::Occupied(taken) => Arc::make_mut(taken.into_mut())
                    .absorb(site, &policy)
                    .map_err(at_entry)?,
            }
        }
        for entry in written.apis {
            let place = entry.span().start;
            let at_entry =
                |advice: &str| source.at(Some(place), &format!("in this API's entry, {advice}"));
            let (name, api) = entry
                .into_inner()
                .resolve(&policy)
                .map_err(|advice| at_entry(&advice))?;
            if sites.insert(name, Arc::new(api)).is_some() {
                return Err(at_entry(
                    "the host has another entry; an API's further lists go in its `seeds`",
                ));
            }
        }
        policy.sites = sites;
        policy.version = digest(policy.to_json().as_bytes());
        Ok(policy)
    }

    fn fill_in(&mut self, overrides: &Overrides) {
        if self.database.is_empty() {
            self.database = "houseguest.db".into();
        }
        if !self.database.contains("://") {
            self.database = self
                .folder
                .join(&self.database)
                .to_string_lossy()
                .into_owned();
        }
        self.database = overrides.database.clone().unwrap_or(self.database.clone());
        self.politeness.min_delay = overrides.delay.unwrap_or(self.politeness.min_delay);
        self.network.allow.extend(&overrides.allow);
        let identity = &mut self.identity;
        identity.contact = overrides.contact.clone().or(identity.contact.take());
        if identity.user_agent.is_empty() {
            let reach = identity
                .info_url
                .as_ref()
                .map(|url| url.as_str())
                .or(identity.contact.as_deref());
            identity.user_agent = format!("{}/1.0 (+{})", identity.name, reach.unwrap_or_default());
        }
    }
}

fn preset(name: Option<&str>) -> Result<Table, String> {
    let Some(name) = name else {
        return Ok(Table::new());
    };
    let found = PRESETS
        .iter()
        .find(|(known, _)| known.eq_ignore_ascii_case(name.trim()));
    let (_, text) = found.ok_or_else(|| {
        format!(
            "is {name:?}; choose from {}",
            PRESETS.map(|(name, _)| name).join(", ")
        )
    })?;
    Ok(text.parse().expect("presets are valid TOML"))
}

fn merge(defaults: &mut Table, chosen: Table) {
    for (key, value) in chosen {
        match (defaults.get_mut(&key), value) {
            (Some(Value::Table(inner)), Value::Table(value)) => merge(inner, value),
            (_, value) => drop(defaults.insert(key, value)),
        }
    }
}

struct Source<'a> {
    text: &'a str,
    path: &'a Path,
}

impl Source<'_> {
    fn line_at(&self, offset: usize) -> Option<(usize, &str)> {
        let before = self.text.get(..offset)?.matches('\n').count();
        Some((
            before + 1,
            self.text.lines().nth(before).unwrap_or_default(),
        ))
    }

    /// What a word processor or a web page leaves in a line that then is no TOML.
    fn has_typography(&self, error: &toml::de::Error) -> bool {
        let line = error.span().and_then(|span| self.line_at(span.start));
        line.is_some_and(|(_, line)| {
            line.contains(['\u{a0}', '“', '”', '‘', '’']) && line.parse::<Table>().is_err()
        })
    }

    fn at(&self, offset: Option<usize>, message: &str) -> PolicyError {
        let path = self.path.display();
        let Some((number, line)) = offset.and_then(|offset| self.line_at(offset)) else {
            return PolicyError(format!("{path}: {message}"));
        };
        // The line is left out if it may hold the database's password.
        let shown = if line.contains("postgres") {
            ""
        } else {
            line.trim()
        };
        PolicyError(
            format!("{path}, line {number}: {message}\n    {shown}")
                .trim_end()
                .into(),
        )
    }

    fn at_key(&self, key: &str, advice: &str) -> PolicyError {
        let root = toml::de::DeTable::parse(self.text).ok();
        let mut steps = key.split('.');
        let top = root
            .as_ref()
            .zip(steps.next())
            .and_then(|(root, step)| root.get_ref().get(step));
        let value = steps.fold(top, |value, step| value?.get_ref().get(step));
        self.at(
            value.map(|value| value.span().start),
            &format!("{key} {advice}"),
        )
    }

    fn misread(&self, error: &toml::de::Error) -> PolicyError {
        let message = error.message();
        // serde words it as: unknown field `x`, expected one of `a`, `b`
        let mut quoted = message.split('`').skip(1).step_by(2);
        let nearest = quoted
            .next()
            .filter(|_| message.starts_with("unknown"))
            .and_then(|unknown| {
                let distances = quoted.map(|known| {
                    (
                        strsim::damerau_levenshtein(&unknown.to_lowercase(), known),
                        known,
                    )
                });
                distances.min().filter(|(distance, _)| *distance <= 2)
            });
        let message = match (nearest, message.split_once(", expected")) {
            (Some((_, known)), Some((fault, _))) => format!("{fault}; did you mean `{known}`?"),
            _ if message.starts_with("failed to parse timezone") => {
                format!("{message}; write its name as in \"Europe/Paris\"")
            }
            _ if self.has_typography(error) => {
                format!(
                    "{message}; the line has a curly quote or a no-break space, so type it again"
                )
            }
            _ => message.to_owned(),
        };
        self.at(
            error.span().map(|span| span.start),
            &message.replacen("unknown field", "unknown key", 1),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_pasted_from_a_document_is_explained() {
        for line in ["preset = “events”", "preset =\u{a0}'events'"] {
            let error = Policy::parse(
                &format!("\n{line}"),
                "policy".as_ref(),
                &Overrides::default(),
            );
            let error = error.unwrap_err().0;
            assert!(
                error.contains("line 2") && error.contains("type it again"),
                "{error}"
            );
        }
    }
}
