//! Settings that are well-formed but cannot be meant.

use super::{Identity, Policy, Politeness, Revisit, Size, Span};

/// A key, and what is wrong with it.
pub(super) type Fault = (&'static str, String);

fn require(holds: bool, key: &'static str, advice: &str) -> Result<(), Fault> {
    if holds {
        Ok(())
    } else {
        Err((key, advice.into()))
    }
}

pub(super) fn policy(policy: &Policy) -> Result<(), Fault> {
    let Policy {
        limits,
        keep,
        schedule,
        worker,
        extract,
        ..
    } = policy;
    identity(&policy.identity)?;
    politeness(&policy.politeness).map_err(|advice| ("politeness", advice))?;
    let zero = Span::default();
    require(
        limits.timeout > zero,
        "limits.timeout",
        "must be above zero",
    )?;
    require(
        extract.timeout > zero,
        "extract.timeout",
        "must be above zero",
    )?;
    require(
        limits.max_frontier > 0,
        "limits.max_frontier",
        "must be above zero",
    )?;
    let body_sizes = Size(1000)..=Size(100_000_000);
    require(
        body_sizes.contains(&limits.max_body),
        "limits.max_body",
        "must be from 1KB to 100MB; give its unit",
    )?;
    require(
        keep.lifetime.0 != Some(zero),
        "keep.for",
        "must be above zero, or \"always\"",
    )?;
    require(
        keep.ledger >= Span::days(1),
        "keep.ledger",
        "must be a day or more",
    )?;
    require(
        schedule.revisit != Revisit::Every(zero),
        "schedule.revisit",
        "must be above zero",
    )?;
    require(
        schedule.revisit_lists != Some(zero),
        "schedule.revisit_lists",
        "must be above zero",
    )?;
    require(
        worker.lease >= Span::seconds(1),
        "worker.lease",
        "must be a second or more",
    )
}

pub(super) fn politeness(politeness: &Politeness) -> Result<(), String> {
    let advice = if politeness.robots_max_age > Span::days(1) {
        "`robots_max_age` may be 24h at most (RFC 9309)"
    } else if politeness.robots_max_age <= politeness.min_delay {
        "`robots_max_age` must be longer than `min_delay`, or robots.txt would expire before each page"
    } else if politeness.daily_cap < 2 || politeness.daily_base.is_some_and(|base| base < 2) {
        "`daily_cap` and `daily_base` must be 2 or more, since robots.txt counts as a request"
    } else {
        return Ok(());
    };
    Err(advice.into())
}

fn identity(identity: &Identity) -> Result<(), Fault> {
    let is_token = |name: &String| {
        !name.is_empty()
            && name
                .bytes()
                .all(|byte| byte.is_ascii_alphabetic() || b"-_".contains(&byte))
    };
    let advice = "must be a robots.txt token, made of letters, - and _ only, as in \"ExampleBot\"";
    require(is_token(&identity.name), "identity.name", advice)?;
    require(
        identity.also_obeys.iter().all(is_token),
        "identity.also_obeys",
        advice,
    )?;
    require(
        identity.info_url.is_some()
            || identity
                .contact
                .as_ref()
                .is_some_and(|contact| !contact.trim().is_empty()),
        "identity",
        "needs `info_url` or `contact`, so that a site's owner can reach you",
    )?;
    require(
        identity
            .info_url
            .as_ref()
            .is_none_or(|url| matches!(url.scheme(), "http" | "https")),
        "identity.info_url",
        "must be an http or https URL",
    )?;
    require(
        identity.signing_key.is_none() || identity.info_url.is_some(),
        "identity.signing_key",
        "needs `info_url`, whose host publishes the key",
    )?;
    let agent = &identity.user_agent;
    require(
        agent.contains(&identity.name),
        "identity.user_agent",
        "must contain identity.name",
    )?;
    require(
        agent.bytes().all(|byte| (b' '..=b'~').contains(&byte)),
        "identity.user_agent",
        "must be one line of printable ASCII; by default it holds `info_url` or `contact`",
    )
}
