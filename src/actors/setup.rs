//! All that follows from a policy. A reload replaces it whole.

use super::api_key::ApiKey;
use crate::fetch::Network;
use crate::fetch::signature::{Form, Key};
use crate::policy::{Policy, PolicyError, SignatureForm, SiteName};
use awc::http::header::{self, HeaderName, HeaderValue};
use std::collections::HashMap;
use std::sync::Arc;
use url::{Position, Url};

const ACCEPT: &str = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8";

pub struct Setup {
    pub policy: Arc<Policy>,
    pub network: Network,
    pub agents: Vec<String>,
    key: Option<Key>,
    api_keys: HashMap<SiteName, ApiKey>,
    headers: Vec<(HeaderName, HeaderValue)>,
}

impl Setup {
    /// The setup for the policy file as it now is.
    pub fn reread(&self, worker: &str) -> Result<Self, PolicyError> {
        let policy = self.policy.reread()?;
        match policy.needs_restart(&self.policy) {
            Some(key) => Err(PolicyError(format!("{key} changes only at a restart"))),
            None => Self::new(policy, worker, Some(self)),
        }
    }

    pub fn new(policy: Policy, worker: &str, earlier: Option<&Self>) -> Result<Self, PolicyError> {
        if let Some(source) = policy.network.bind {
            let bound = std::net::UdpSocket::bind((source, 0));
            bound.map_err(|error| {
                PolicyError(format!(
                    "network.bind: {source} is not an address of this machine ({error})"
                ))
            })?;
        }
        let agent = HeaderValue::from_str(&policy.identity.user_agent.replace("{worker}", worker));
        let headers = vec![
            (
                header::USER_AGENT,
                agent.map_err(|_| {
                    PolicyError("the worker's name cannot stand in a User-Agent".into())
                })?,
            ),
            (header::ACCEPT, HeaderValue::from_static(ACCEPT)),
            (header::ACCEPT_ENCODING, HeaderValue::from_static("gzip")),
        ];
        let network = Network::new(&policy, earlier.map(|earlier| &earlier.network));
        let key = policy
            .identity
            .signing_key
            .as_ref()
            .map(|path| Key::load(&policy.folder.join(path)))
            .transpose();
        let key = key.map_err(|error| PolicyError(format!("identity.signing_key: {error:#}")))?;
        let api_keys = policy.sites.iter().filter_map(|(name, site)| {
            let key = ApiKey::from_environment(site.api.as_ref()?);
            Some(key.map(|key| (name.clone(), key)).map_err(PolicyError))
        });
        Ok(Self {
            api_keys: api_keys.collect::<Result<_, _>>()?,
            network,
            agents: policy.identity.agents(),
            key,
            headers,
            policy: Arc::new(policy),
        })
    }

    pub(super) fn api_key(&self, site: &SiteName) -> Option<&ApiKey> {
        self.api_keys.get(site)
    }

    /// What every request carries.
    pub fn headers(&self, url: &Url) -> Vec<(HeaderName, HeaderValue)> {
        let (identity, mut headers) = (&self.policy.identity, self.headers.clone());
        if let Some((key, agent)) = self.key.as_ref().zip(identity.info_url.as_ref()) {
            let form = if identity.signature_form == SignatureForm::Draft {
                Form::Dictionary
            } else {
                Form::Bare
            };
            let signed = key.sign_request(
                &url[Position::BeforeHost..Position::AfterPort],
                agent,
                form,
                super::clock::wall().utc().timestamp(),
            );
            headers.extend(
                signed
                    .into_iter()
                    .filter_map(|(name, value)| Some((name.parse().ok()?, value.parse().ok()?))),
            );
        }
        headers
    }
}
