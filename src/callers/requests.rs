//! What a caller may ask for. The command line, the socket and HTTP all take these same fields.

use crate::actors::call::Decline;
use crate::conduct::Time;
use crate::conduct::normal_form::normalise;
use crate::policy::{SiteName, Span, parse_web_url};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value};
use url::Url;

const USUAL_DEADLINE: Span = Span::seconds(30);
const LONGEST_DEADLINE: Span = Span::seconds(600);

/// These need a running service, or a crawl.
#[derive(Clone, Debug, clap::Subcommand, Deserialize, Serialize)]
#[serde(tag = "command", rename_all = "kebab-case")]
pub enum Request {
    /// Read one listing now, and give its facts
    Fetch(Fetch),
    /// Read a photo that a listing shows; --json gives its bytes
    Photo(FetchPhoto),
    /// Search sites, and give the facts of the first listings as they come
    Search(Search),
}

#[derive(Clone, Debug, clap::Args, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Fetch {
    pub url: String,
    /// More of the page than its facts; none of it is stored
    #[arg(long, value_delimiter = ',', ignore_case = true, value_name = "PARTS")]
    #[serde(default)]
    pub with: Vec<Part>,
    /// How long you will wait [default: 30s]
    #[arg(long)]
    pub deadline: Option<Span>,
}

#[derive(Clone, Debug, clap::Args, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct FetchPhoto {
    /// The URL of the listing that shows it
    pub listing: String,
    /// The photo's URL
    pub url: String,
    /// How long you will wait [default: 30s]
    #[arg(long)]
    pub deadline: Option<Span>,
}

#[derive(Clone, Debug, clap::Args, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// One site, or several with commas between them
    #[arg(required = true, num_args = 1, action = clap::ArgAction::Set, value_delimiter = ',')]
    pub sites: Vec<SiteName>,
    /// A value for each {name} in the site's search_url
    #[arg(value_name = "NAME=VALUE", value_parser = pair)]
    #[serde(
        default,
        serialize_with = "to_object",
        deserialize_with = "from_object"
    )]
    pub values: Vec<(String, String)>,
    /// The listings to read on each site, up to 50 [default: 5]
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
    /// More of each listing than its facts; none of it is stored
    #[arg(long, value_delimiter = ',', ignore_case = true, value_name = "PARTS")]
    #[serde(default)]
    pub with: Vec<Part>,
    /// How long you will wait for all of it [default: 30s]
    #[arg(long)]
    pub deadline: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    Text,
    Links,
    Images,
    Body,
}

pub(super) fn web_url(text: &str) -> Result<Url, Decline> {
    parse_web_url(text)
        .map(normalise)
        .map_err(Decline::bad_request)
}

pub(super) fn deadline(wait: Option<Span>, now: Time) -> Result<Time, Decline> {
    match wait.unwrap_or(USUAL_DEADLINE) {
        wait if wait <= LONGEST_DEADLINE => Ok(now + wait.0),
        _ => Err(Decline::bad_request(format!(
            "a deadline may be {LONGEST_DEADLINE} at most"
        ))),
    }
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as in make=audi")?;
    Ok((name.into(), value.into()))
}

fn to_object<S: Serializer>(values: &[(String, String)], output: S) -> Result<S::Ok, S::Error> {
    output.collect_map(values.iter().map(|(name, value)| (name, value)))
}

fn from_object<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<(String, String)>, D::Error> {
    let as_text = |(name, value)| match value {
        Value::String(text) => Ok((name, text)),
        Value::Null => Ok((name, String::new())),
        Value::Number(_) | Value::Bool(_) => Ok((name, value.to_string())),
        _ => Err(serde::de::Error::custom(format!(
            "the value of {name:?} must be a string or a number"
        ))),
    };
    Map::deserialize(input)?.into_iter().map(as_text).collect()
}
