//! `check`.

use super::{Context, Done};

#[derive(clap::Args)]
pub struct Check {}

impl Check {
    pub fn run(self, context: &Context) -> Done {
        let policy = context.policy()?;
        context.answer(
            &policy,
            format!(
                "{} is valid. Sites listed: {}.",
                context.path().display(),
                policy.sites.len()
            ),
        )?;
        Ok(true)
    }
}
