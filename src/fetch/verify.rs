//! Whether an address is the bot's, checked as a site's owner would: the published ranges, then DNS both ways.

use super::resolver;
use crate::policy::Policy;
use anyhow::{Context, Result, anyhow, ensure};
use futures_util::{StreamExt, stream};
use hickory_resolver::TokioResolver;
use hickory_resolver::proto::rr::{Name, RData, RecordType};
use serde::Serialize;
use std::net::IpAddr;

/// Whoever holds an address writes its reverse zone, so only this many of its names are tried.
const MOST_NAMES: usize = 10;
/// Of a larger range, only the first addresses are tested.
const MOST_OF_A_RANGE: usize = 256;

#[derive(Debug, Serialize)]
pub struct Verification {
    pub address: IpAddr,
    pub ours: bool,
    pub reason: String,
}

impl std::fmt::Display for Verification {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let verdict = if self.ours { "ours" } else { "not ours" };
        write!(out, "{} is {verdict}: {}", self.address, self.reason)
    }
}

pub struct Verifier<'a> {
    policy: &'a Policy,
    dns: Option<(TokioResolver, Name)>,
}

impl<'a> Verifier<'a> {
    pub fn new(policy: &'a Policy) -> Result<Self> {
        let public = &policy.public;
        ensure!(
            !public.addresses.is_empty() || public.reverse_dns.is_some(),
            "there is nothing to check an address against; set public.addresses or public.reverse_dns"
        );
        let dns = public.reverse_dns.as_deref().map(|suffix| {
            let name = Name::from_utf8(suffix.trim().trim_matches('.'))
                .ok()
                .filter(|name| name.num_labels() > 1);
            let name = name.with_context(|| {
                format!("public.reverse_dns is {suffix:?}, which is not a domain")
            })?;
            anyhow::Ok((
                resolver::new(&policy.network.nameservers).map_err(|error| anyhow!(error))?,
                name,
            ))
        });
        Ok(Self {
            policy,
            dns: dns.transpose()?,
        })
    }

    /// An error means that DNS did not answer, which proves nothing either way.
    pub async fn verify(&self, address: IpAddr) -> Result<Verification> {
        let (address, ranges) = (address.to_canonical(), &self.policy.public.addresses);
        let verdict = |ours, reason| {
            Ok(Verification {
                address,
                ours,
                reason,
            })
        };
        let in_range = match ranges.iter().find(|range| range.contains(&address)) {
            Some(range) => format!("it is in {range}"),
            None if ranges.is_empty() => "no ranges are published".into(),
            None => return verdict(false, "it is outside the published ranges".into()),
        };
        let Some((resolver, suffix)) = &self.dns else {
            return verdict(true, in_range);
        };
        let mut fault = "it has no reverse DNS name".to_owned();
        for record in look_up(resolver, address.into(), RecordType::PTR)
            .await?
            .iter()
            .take(MOST_NAMES)
        {
            let RData::PTR(name) = record else { continue };
            let shown = name.to_ascii();
            let shown = shown.trim_end_matches('.');
            // Whole labels are compared, so `notbot.example` is not under `bot.example`.
            if !suffix.zone_of(name) {
                fault = format!("its name, {shown}, is not under {}", suffix.to_ascii());
                continue;
            }
            let kind = if address.is_ipv4() {
                RecordType::A
            } else {
                RecordType::AAAA
            };
            let forward = look_up(resolver, name.0.clone(), kind).await?;
            if forward
                .iter()
                .any(|record| record.ip_addr() == Some(address))
            {
                return verdict(
                    true,
                    format!("{in_range}, and its name, {shown}, resolves back to it"),
                );
            }
            fault = format!("its name, {shown}, does not resolve back to it");
        }
        verdict(false, format!("{in_range}, but {fault}"))
    }

    /// Verifies `network.bind`, and the published addresses, as far as they can be counted.
    pub async fn verify_own(&self) -> Result<Vec<Verification>> {
        let ranges = self.policy.public.addresses.iter();
        // Nobody names every address of an IPv6 network.
        let countable = ranges.filter(|range| range.addr().is_ipv4() || range.prefix_len() >= 120);
        let mut addresses: Vec<_> = countable
            .flat_map(|range| range.hosts().take(MOST_OF_A_RANGE))
            .collect();
        addresses.extend(self.policy.network.bind);
        addresses.sort();
        addresses.dedup();
        ensure!(
            !addresses.is_empty(),
            "there is no address to test; set network.bind, or list single addresses in public.addresses"
        );
        let checks = stream::iter(addresses).map(|address| self.verify(address));
        checks
            .buffered(16)
            .collect::<Vec<_>>()
            .await
            .into_iter()
            .collect()
    }
}

async fn look_up(resolver: &TokioResolver, name: Name, kind: RecordType) -> Result<Vec<RData>> {
    match resolver.lookup(name.clone(), kind).await {
        Ok(found) => Ok(found
            .answers()
            .iter()
            .map(|record| record.data.clone())
            .collect()),
        Err(error) if error.is_no_records_found() => Ok(Vec::new()),
        Err(error) => {
            Err(error).with_context(|| format!("DNS gave no answer for {}", name.to_ascii()))
        }
    }
}
