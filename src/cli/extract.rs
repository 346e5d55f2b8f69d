//! `extract`.

use super::context::read_file;
use super::{Context, Done};
use crate::actors::parser::extractor;
use crate::actors::{STACK_BYTES, clock};
use crate::conduct::DAY;
use crate::extract::{self, Document, Wanted};
use crate::policy::{SiteName, parse_web_url};
use chrono::NaiveDate;
use serde_json::json;
use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use url::Url;

#[derive(clap::Args)]
pub struct Extract {
    /// A saved page, calendar, feed, sitemap or JSON reply
    file: PathBuf,
    /// Where it came from; this also picks the site's rules from the policy
    #[arg(long, value_parser = parse_web_url)]
    url: Url,
    /// The first day of recurring events [default: yesterday]
    #[arg(long, value_name = "DATE")]
    since: Option<NaiveDate>,
    /// Their last day [default: extract.events_ahead from now]
    #[arg(long, value_name = "DATE")]
    until: Option<NaiveDate>,
}

impl Extract {
    pub fn run(self, context: &Context) -> Done {
        let (policy, body, now) = (
            Arc::new(context.policy_or_defaults()?),
            read_file(&self.file)?,
            clock::now(),
        );
        let document = Document {
            url: &self.url,
            content_type: None,
            robots_tags: &[],
            body: &body,
        };
        let wanted = Wanted {
            agents: &policy.identity.agents(),
            hints: &policy.site(&SiteName::of(&self.url)).hints,
            facts: true,
            text: true,
            images: false,
            today: now.utc().date_naive(),
            since: self.since.unwrap_or((now - DAY).utc().date_naive()),
            until: self
                .until
                .unwrap_or((now + policy.extract.events_ahead.0).utc().date_naive()),
        };
        let read = || {
            let mut seen = HashSet::new();
            let reading = extract::read(document, wanted, &mut |hash| !seen.insert(hash));
            extractor::revise(reading, document, wanted, &policy, false)
        };
        let reading = std::thread::scope(|scope| {
            std::thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, read)
                .map(|thread| thread.join())
        })?;
        let reading = reading
            .map_err(|_| anyhow::anyhow!("reading that file caused a panic, which is a bug"))?;
        let (article, mut listed) = (reading.article.unwrap_or_default(), HashSet::new());
        let links: Vec<_> = reading
            .links
            .iter()
            .map(|link| &link.url)
            .filter(|url| listed.insert(*url))
            .collect();
        let answer = json!({
            "links": links,
            "facts": reading.facts,
            "title": article.title,
            "language": article.language,
            "published": article.published,
            "canonical": article.canonical,
            "text": article.text,
            "noindex": reading.directives.noindex,
            "nofollow": reading.directives.nofollow,
            "refresh": reading.refresh,
            "challenge": reading.challenge,
            "problem": reading.problem,
        });
        crate::export::write_json_line(&mut std::io::stdout().lock(), &answer)?;
        Ok(!reading.facts_unknown)
    }
}
