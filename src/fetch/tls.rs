//! Securing a connection, with certificates checked against the system's roots.

use super::FetchError;
use super::wire::Socket;
use rustls::pki_types::ServerName;
use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::Duration;
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;
use url::Url;

pub async fn shake_hands(
    connector: &TlsConnector,
    url: &Url,
    stream: TcpStream,
    limit: Duration,
) -> Result<Socket, FetchError> {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let name = ServerName::try_from(host.to_owned())
        .map_err(|error| FetchError::Tls(error.to_string()))?;
    let handshake = timeout(limit, connector.connect(name, stream)).await;
    match handshake.unwrap_or_else(|_| Err(io::Error::from(ErrorKind::TimedOut))) {
        Ok(stream) => Ok(Box::new(stream)),
        Err(error) => Err(FetchError::Tls(format!("{error}{}", advice(&error)))),
    }
}

fn advice(error: &io::Error) -> &'static str {
    use rustls::{CertificateError::UnknownIssuer, Error};
    match error.get_ref().and_then(|cause| cause.downcast_ref()) {
        Some(Error::InvalidMessage(_)) => "; if the site has no HTTPS, write its URL with http://",
        Some(Error::InvalidCertificate(UnknownIssuer)) => {
            "; to trust an authority of your own, name its file in SSL_CERT_FILE"
        }
        _ => "",
    }
}

pub fn connector() -> TlsConnector {
    let found = rustls_native_certs::load_native_certs();
    found
        .errors
        .iter()
        .for_each(|error| log::warn!("could not read some root certificates: {error}"));
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(found.certs);
    #[allow(
        deprecated,
        reason = "ring has no post-quantum key exchange, but builds with only a C compiler"
    )]
    let provider = rustls::crypto::ring::default_provider();
    let mut config = rustls::ClientConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .expect("ring supports the default versions")
        .with_root_certificates(roots)
        .with_no_client_auth();
    config.alpn_protocols = vec![b"http/1.1".to_vec()];
    config.resumption = rustls::client::Resumption::in_memory_sessions(32_768);
    Arc::new(config).into()
}
