//! The bearer token that the operator's back end shows.

use crate::policy::{Policy, PolicyError};
use actix_web::http::header::{AUTHORIZATION, HeaderMap};
use ring::digest::{Digest, SHA256, digest};

const SHORTEST: usize = 16;

/// Only its hash is held and compared, so the time that a comparison takes tells nothing of it.
#[derive(Clone, Copy)]
pub struct Token(Digest);

impl Token {
    pub fn from_environment(policy: &Policy) -> Result<Self, PolicyError> {
        let name = &policy.callers.token_env;
        let token = std::env::var(name).unwrap_or_default();
        if token.trim().len() < SHORTEST {
            return Err(PolicyError(format!(
                "callers.listen needs a secret of {SHORTEST} characters or more in the environment variable {name}; \
                 make one with `openssl rand -hex 24`"
            )));
        }
        Ok(Self(digest(&SHA256, token.trim().as_bytes())))
    }

    pub fn is_in(&self, headers: &HeaderMap) -> bool {
        let shown = headers.get(AUTHORIZATION);
        let shown = shown.and_then(|value| value.to_str().ok()?.split_once(' '));
        shown.is_some_and(|(scheme, token)| {
            scheme.eq_ignore_ascii_case("bearer")
                && digest(&SHA256, token.trim().as_bytes()).as_ref() == self.0.as_ref()
        })
    }
}
