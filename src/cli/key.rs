//! `key`.

use super::{Context, Done};
use crate::fetch::signature::{DIRECTORY_PATH, DIRECTORY_TYPE, Key};
use crate::policy::PolicyError;
use std::path::PathBuf;

#[derive(clap::Subcommand)]
pub enum KeyCommand {
    /// Make a key that only you can read; an existing file is never replaced
    New {
        /// Where to write it
        #[arg(default_value = "bot.key")]
        file: PathBuf,
    },
    /// Print the key directory: the public half of identity.signing_key
    Show,
}

impl KeyCommand {
    pub fn run(self, context: &Context) -> Done {
        match self {
            Self::New { file } => {
                let key = Key::generate(&file)?;
                let advice = format!(
                    "Wrote the key {} to {file:?}. To sign requests, name that file in identity.signing_key.",
                    key.id()
                );
                context.answer(&serde_json::json!({"id": key.id(), "file": file}), advice)?;
            }
            Self::Show => {
                let policy = context.policy()?;
                let unset = || {
                    PolicyError(
                        "identity.signing_key is not set; `houseguest key new` makes a key".into(),
                    )
                };
                let file = policy.identity.signing_key.as_ref().ok_or_else(unset)?;
                let directory = Key::load(&policy.folder.join(file))?.directory();
                context.answer(
                    &serde_json::from_str::<serde_json::Value>(&directory)?,
                    &directory,
                )?;
                eprintln!(
                    "Publish this at {DIRECTORY_PATH} on the host of identity.info_url, as {DIRECTORY_TYPE}."
                );
            }
        }
        Ok(true)
    }
}
