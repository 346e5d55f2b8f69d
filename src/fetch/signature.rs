//! Web Bot Auth: requests signed with Ed25519 (RFC 9421), and the directory that publishes the key.

use anyhow::{Context, Result, anyhow};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use ring::digest::{SHA256, digest};
use ring::signature::{Ed25519KeyPair, KeyPair};
use rustls::pki_types::{PrivatePkcs8KeyDer, pem::PemObject};
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use url::Url;

pub const DIRECTORY_PATH: &str = "/.well-known/http-message-signatures-directory";
pub const DIRECTORY_TYPE: &str = "application/http-message-signatures-directory+json";

const LABEL: &str = "sig1";
/// Short, since whoever sees a signature can replay it to the same site until it expires.
const REQUEST_SECONDS: i64 = 60;
const DIRECTORY_SECONDS: i64 = 86_400;
/// What precedes the seed in PKCS#8 version 1 (RFC 8410). ring itself writes version 2, which
/// OpenSSL 3.0 cannot read.
const PKCS8_PREFIX: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";

/// The two incompatible spellings of `Signature-Agent`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// `"https://bot.example"`, as Cloudflare documents it.
    Bare,
    /// `sig1="https://bot.example"`, as the IETF draft requires.
    Dictionary,
}

pub struct Key {
    pair: Ed25519KeyPair,
    /// The public key, as a JWK's `x`.
    public: String,
    id: String,
}

impl Key {
    /// Writes a new key that only its owner can read. An existing file is an error.
    pub fn generate(path: &Path) -> Result<Self> {
        let seed: [u8; 32] = ring::rand::generate(&ring::rand::SystemRandom::new())
            .map_err(|_| anyhow!("the system gives no random numbers"))?
            .expose();
        let der = STANDARD.encode([PKCS8_PREFIX, &seed].concat());
        let pem = format!("-----BEGIN PRIVATE KEY-----\n{der}\n-----END PRIVATE KEY-----\n");
        (File::options()
            .write(true)
            .create_new(true)
            .mode(0o600)
            .open(path))
        .and_then(|mut file| {
            file.write_all(pem.as_bytes())
                .and_then(|()| file.sync_all())
        })
        .with_context(|| format!("cannot create the signing key {}", path.display()))?;
        Self::load(path)
    }

    pub fn load(path: &Path) -> Result<Self> {
        let name = path.display();
        let bytes =
            fs::read(path).with_context(|| format!("cannot read the signing key {name}"))?;
        let (pem, ..) = encoding_rs::UTF_8.decode(&bytes);
        let pair = PrivatePkcs8KeyDer::from_pem_slice(pem.as_bytes())
            .ok()
            .and_then(|der| Ed25519KeyPair::from_pkcs8_maybe_unchecked(der.secret_pkcs8_der()).ok())
            .with_context(|| {
                format!("{name} is not an unencrypted Ed25519 private key in PKCS#8 PEM")
            })?;
        let public = URL_SAFE_NO_PAD.encode(pair.public_key());
        let canonical = format!(r#"{{"crv":"Ed25519","kty":"OKP","x":"{public}"}}"#);
        let id = URL_SAFE_NO_PAD.encode(digest(&SHA256, canonical.as_bytes()));
        Ok(Self { pair, public, id })
    }

    /// The JWK thumbprint (RFC 7638) that signatures give as `keyid`.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The headers for one request. `authority` is its `Host`; `agent` is where the directory is.
    pub fn sign_request(
        &self,
        authority: &str,
        agent: &Url,
        form: Form,
        now_unix: i64,
    ) -> [(&'static str, String); 3] {
        // The directory's path is fixed, so the origin says all. A host may hold a quote mark.
        let origin = format!(
            "\"{}\"",
            agent.origin().ascii_serialization().replace('"', "\\\"")
        );
        let (component, header) = match form {
            Form::Bare => (r#""signature-agent""#.into(), origin.clone()),
            Form::Dictionary => (
                format!(r#""signature-agent";key="{LABEL}""#),
                format!("{LABEL}={origin}"),
            ),
        };
        let covered = [
            (r#""@authority""#, &*authority.to_ascii_lowercase()),
            (&component, &origin),
        ];
        let [input, signature] = self.sign(&covered, "web-bot-auth", now_unix, REQUEST_SECONDS);
        [("signature-agent", header), input, signature]
    }

    /// The body to serve at `DIRECTORY_PATH`.
    pub fn directory(&self) -> String {
        let key =
            serde_json::json!({"kty": "OKP", "crv": "Ed25519", "kid": self.id, "x": self.public});
        serde_json::json!({ "keys": [key] }).to_string()
    }

    /// The headers for the directory's response. `authority` is the `Host` that it was asked at.
    pub fn sign_directory(&self, authority: &str, now_unix: i64) -> [(&'static str, String); 2] {
        let covered = [(r#""@authority";req"#, &*authority.to_ascii_lowercase())];
        self.sign(
            &covered,
            "http-message-signatures-directory",
            now_unix,
            DIRECTORY_SECONDS,
        )
    }

    fn sign(
        &self,
        covered: &[(&str, &str)],
        tag: &str,
        created: i64,
        seconds: i64,
    ) -> [(&'static str, String); 2] {
        let names: Vec<_> = covered.iter().map(|(name, _)| *name).collect();
        let (names, id, expires) = (names.join(" "), &self.id, created + seconds);
        let parameters = format!(
            r#"({names});created={created};expires={expires};keyid="{id}";alg="ed25519";tag="{tag}""#
        );
        let mut base: String = covered
            .iter()
            .flat_map(|&(name, value)| [name, ": ", value, "\n"])
            .collect();
        base.extend([r#""@signature-params": "#, &parameters]);
        let signature = STANDARD.encode(self.pair.sign(base.as_bytes()));
        [
            ("signature-input", format!("{LABEL}={parameters}")),
            ("signature", format!("{LABEL}=:{signature}:")),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ring::signature::{ED25519, UnparsedPublicKey};
    use std::os::unix::fs::PermissionsExt;

    fn new_key() -> Key {
        Key::generate(&tempfile::tempdir().unwrap().path().join("bot.key")).unwrap()
    }

    /// Checks the last two headers with the published key, against these covered lines.
    fn verifies(key: &Key, headers: &[(&str, String)], covered: &str) -> bool {
        let directory: serde_json::Value = serde_json::from_str(&key.directory()).unwrap();
        let public = URL_SAFE_NO_PAD
            .decode(directory["keys"][0]["x"].as_str().unwrap())
            .unwrap();
        let [.., ("signature-input", input), ("signature", signature)] = headers else {
            return false;
        };
        let base = format!(
            "{covered}\n\"@signature-params\": {}",
            &input["sig1=".len()..]
        );
        let signature = STANDARD
            .decode(signature.split(':').nth(1).unwrap())
            .unwrap();
        UnparsedPublicKey::new(&ED25519, public)
            .verify(base.as_bytes(), &signature)
            .is_ok()
    }

    #[test]
    fn a_request_is_signed_for_its_authority_in_either_form() {
        let (key, agent) = (new_key(), "https://bot.example/about".parse().unwrap());
        for (form, header, component) in [
            (
                Form::Bare,
                r#""https://bot.example""#,
                r#""signature-agent""#,
            ),
            (
                Form::Dictionary,
                r#"sig1="https://bot.example""#,
                r#""signature-agent";key="sig1""#,
            ),
        ] {
            let headers = key.sign_request("Shop.example:8443", &agent, form, 1000);
            assert_eq!(headers[0], ("signature-agent", header.into()));
            let input = format!(
                r#"sig1=("@authority" {component});created=1000;expires=1060;keyid="{}""#,
                key.id()
            );
            assert_eq!(headers[1].1, input + r#";alg="ed25519";tag="web-bot-auth""#);
            let covered =
                |host| format!("\"@authority\": {host}\n{component}: \"https://bot.example\"");
            assert!(verifies(&key, &headers, &covered("shop.example:8443")));
            assert!(!verifies(&key, &headers, &covered("other.example")));
        }
    }

    #[test]
    fn the_directory_is_signed_and_holds_no_secret() {
        let key = new_key();
        let headers = key.sign_directory("bot.example", 1000);
        assert!(
            headers[0]
                .1
                .ends_with(r#"tag="http-message-signatures-directory""#)
        );
        assert!(verifies(&key, &headers, r#""@authority";req: bot.example"#));
        assert!(!key.directory().contains(r#""d""#));
    }

    #[test]
    fn a_key_file_is_private_and_never_overwritten() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("bot.key");
        let key = Key::generate(&path).unwrap();
        assert_eq!(
            fs::metadata(&path).unwrap().permissions().mode() & 0o777,
            0o600
        );
        assert!(Key::generate(&path).is_err());
        let resaved = format!(
            "\u{feff}{}",
            fs::read_to_string(&path).unwrap().replace('\n', "\r\n")
        );
        fs::write(&path, resaved).unwrap();
        assert_eq!(Key::load(&path).unwrap().id(), key.id());
        fs::write(&path, rcgen::KeyPair::generate().unwrap().serialize_pem()).unwrap();
        assert!(
            Key::load(&path)
                .err()
                .unwrap()
                .to_string()
                .contains("Ed25519")
        );
    }
}
