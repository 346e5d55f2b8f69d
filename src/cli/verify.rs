//! `verify`, and `check --addresses`.

use super::{Context, Done};
use crate::fetch::verify::Verifier;
use crate::policy::{Policy, PolicyError};
use std::net::IpAddr;

#[derive(clap::Args)]
pub struct Verify {
    /// The address that a request came from
    address: IpAddr,
}

impl Verify {
    pub fn run(self, context: &Context) -> Done {
        let policy = context.policy()?;
        let found = actix_rt::System::new()
            .block_on(async { verifier(&policy)?.verify(self.address).await })?;
        context.answer(&found, &found)?;
        Ok(found.ours)
    }
}

pub fn own_addresses(policy: &Policy, context: &Context) -> Done {
    let found = actix_rt::System::new().block_on(async { verifier(policy)?.verify_own().await })?;
    let mut lines: Vec<_> = found
        .iter()
        .filter(|address| !address.ours)
        .map(ToString::to_string)
        .collect();
    let (passed, all) = (found.len() - lines.len(), found.len());
    lines.push(format!(
        "{passed} of {all} addresses would pass a site owner's check."
    ));
    context.answer(&found, lines.join("\n"))?;
    Ok(passed == all)
}

fn verifier(policy: &Policy) -> Result<Verifier<'_>, PolicyError> {
    Verifier::new(policy).map_err(|error| PolicyError(error.to_string()))
}
