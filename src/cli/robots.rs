//! `robots`.

use super::Done;
use super::context::read_file;
use crate::conduct::robots;
use crate::export::write_json_line;
use serde_json::json;
use std::io::{Read, Write};
use std::path::PathBuf;
use url::Url;

#[derive(clap::Args)]
pub struct Robots {
    /// A saved robots.txt
    file: PathBuf,
    /// The bot's name; more names are those whose group applies when none has the first
    #[arg(long, value_name = "NAME", required = true)]
    agent: Vec<String>,
}

impl Robots {
    pub fn run(self) -> Done {
        let agents: Vec<_> = self
            .agent
            .iter()
            .map(|agent| robots::token(agent).to_owned())
            .collect();
        let robots = robots::Robots::parse(&read_file(&self.file)?, &agents);
        let crawl_delay = robots.crawl_delay.map(|delay| delay.as_secs_f64());
        let mut input = Vec::new();
        std::io::stdin().read_to_end(&mut input)?;
        let (anywhere, mut all_read) = (Url::parse("http://site.invalid/")?, true);
        let mut out = std::io::BufWriter::new(std::io::stdout().lock());
        for text in encoding_rs::UTF_8
            .decode(&input)
            .0
            .lines()
            .map(str::trim)
            .filter(|text| !text.is_empty())
        {
            let url = if text.starts_with('/') {
                anywhere.join(text).map_err(|error| error.to_string())
            } else {
                crate::policy::parse_web_url(text)
            };
            all_read &= url.is_ok();
            let answer = match url {
                Ok(url) => {
                    json!({"url": text, "allowed": robots.allows(&url), "crawl_delay": crawl_delay, "line": robots.deciding_rule(&url).map(|rule| rule.line)})
                }
                Err(error) => {
                    json!({"url": text, "allowed": false, "crawl_delay": crawl_delay, "error": error})
                }
            };
            write_json_line(&mut out, &answer)?;
        }
        out.flush()?;
        Ok(all_read)
    }
}
