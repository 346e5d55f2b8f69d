//! `check`.

use super::{Context, Done};
use crate::bot_page::{self, Language};

#[derive(clap::Args)]
pub struct Check {
    /// Test the bot's own addresses instead, as a site's owner would: the ranges, then DNS both ways
    #[arg(long)]
    addresses: bool,
}

impl Check {
    pub fn run(self, context: &Context) -> Done {
        let policy = context.policy()?;
        if self.addresses {
            return super::verify::own_addresses(&policy, context);
        }
        context.answer(
            &policy,
            format!(
                "{} is valid. Sites listed: {}. Its public page says:\n\n{}",
                context.path().display(),
                policy.sites.len(),
                bot_page::text(&policy, Language::english())
            ),
        )?;
        Ok(true)
    }
}
