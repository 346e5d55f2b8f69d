//! `export` and `explain`.

use super::{Context, Done, Usage};
use crate::actors::clock;
use crate::export::Export;
use crate::policy::parse_web_url;
use crate::report;
use url::Url;

pub fn export(export: &Export, context: &Context) -> Done {
    export.check().map_err(|advice| Usage(advice.into()))?;
    let policy = context.policy_or_defaults()?;
    export.write(
        &mut context.store(&policy)?,
        &policy,
        clock::now(),
        std::io::stdout().lock(),
    )?;
    Ok(true)
}

#[derive(clap::Args)]
pub struct Explain {
    /// Any URL, known or not; no request is sent
    #[arg(value_parser = parse_web_url)]
    url: Url,
}

impl Explain {
    pub fn run(self, context: &Context) -> Done {
        let policy = context.policy_or_defaults()?;
        let explanation = report::explain(
            &mut context.store(&policy)?,
            &policy,
            clock::now(),
            self.url,
        )?;
        context.answer(&explanation, &explanation)?;
        Ok(true)
    }
}
