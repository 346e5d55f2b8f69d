//! The requests and replies. `ctl`'s subcommands are the requests themselves.

use crate::callers;
use crate::policy::SiteName;
use crate::store::decisions::Decision;
use crate::store::inbox::Verdict;
use clap::Subcommand;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, Subcommand, Serialize)]
#[serde(untagged)]
pub enum Request {
    #[command(flatten)]
    Command(Command),
    #[command(flatten)]
    Query(Query),
    #[command(flatten)]
    Decision(Decision),
    #[command(flatten)]
    Verdict(Verdict),
    #[command(flatten)]
    Call(callers::Request),
}

/// These need a running service.
#[derive(Clone, Debug, Subcommand, Deserialize, Serialize)]
#[serde(tag = "command", rename_all = "kebab-case")]
pub enum Command {
    /// What the service is doing, and who else works on its database
    Status,
    /// Read the policy file again; a bad one changes nothing
    Reload,
    /// Finish the requests in flight, and exit
    Stop,
}

/// These only read, with or without a service.
#[derive(Clone, Debug, Subcommand, Deserialize, Serialize)]
#[serde(tag = "command", rename_all = "kebab-case")]
pub enum Query {
    /// Each site's standing, pace, freshness, and the days that a full pass needs
    Sites { site: Option<SiteName> },
    /// The site owners' requests that wait for `accept` or `reject`
    Inbox,
}

#[derive(Clone, Debug, Serialize)]
pub struct Envelope {
    #[serde(flatten)]
    pub request: Request,
    /// Recorded with a decision.
    pub who: Option<String>,
    pub reason: Option<String>,
}

impl Envelope {
    pub fn parse(line: &[u8]) -> Result<Self, String> {
        let value: Value = serde_json::from_slice(line)
            .map_err(|error| format!("that line is not JSON: {error}"))?;
        let name = value["command"]
            .as_str()
            .ok_or("a request is an object with a \"command\"")?;
        let request = match name {
            _ if Command::has_subcommand(name) => {
                Command::deserialize(&value).map(Request::Command)
            }
            _ if Query::has_subcommand(name) => Query::deserialize(&value).map(Request::Query),
            _ if Verdict::has_subcommand(name) => {
                Verdict::deserialize(&value).map(Request::Verdict)
            }
            _ if Decision::has_subcommand(name) => {
                Decision::deserialize(&value).map(Request::Decision)
            }
            _ if callers::Request::has_subcommand(name) => {
                // These refuse keys that they do not know.
                let mut fields = value.as_object().cloned().unwrap_or_default();
                fields.retain(|key, _| key != "who" && key != "reason");
                callers::Request::deserialize(fields).map(Request::Call)
            }
            _ => {
                return Err(format!(
                    "there is no command {name:?}; `houseguest ctl --help` lists them"
                ));
            }
        };
        let text = |key: &str| value[key].as_str().map(|text| text.replace('\0', ""));
        Ok(Self {
            request: request.map_err(|error| format!("{name}: {error}"))?,
            who: text("who"),
            reason: text("reason"),
        })
    }
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Reply {
    pub ok: bool,
    /// For a person: the result in words, or what went wrong.
    pub message: String,
    /// For a program. When `ok` is false it has a `code` and an `error`.
    pub result: Value,
    /// Further lines follow for the same request.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub more: bool,
}

impl Reply {
    pub fn done(message: impl Into<String>, result: impl Serialize) -> Self {
        Self {
            ok: true,
            message: message.into(),
            result: serde_json::json!(result),
            more: false,
        }
    }

    /// For a command that has nothing more to tell than a sentence.
    pub fn said(message: String) -> Self {
        Self::done(message.clone(), serde_json::json!({"message": message}))
    }

    pub fn failed(code: &str, error: impl ToString) -> Self {
        let message = error.to_string();
        Self {
            ok: false,
            result: serde_json::json!({"code": code, "error": message}),
            message,
            more: false,
        }
    }
}

impl From<crate::store::Error> for Reply {
    fn from(error: crate::store::Error) -> Self {
        Self::failed(
            if matches!(error, crate::store::Error::Declined(_)) {
                "declined"
            } else {
                "database"
            },
            error,
        )
    }
}
