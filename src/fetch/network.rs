//! What all of a process's connections share: the resolver, TLS, the guard, and a count of sockets.

use super::wire::Socket;
use super::{FetchError, guard, resolver, tls};
use crate::policy::Policy;
use hickory_resolver::TokioResolver;
use std::io::ErrorKind;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use tokio::net::{TcpSocket, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;
use tokio_rustls::TlsConnector;
use url::{Host, Url};

/// Idle connections cost memory, 9 KB each with TLS, so only this many are kept.
const MOST_KEPT_OPEN: usize = 10_500;
const MOST_SOCKETS: usize = 16_000;
const MOST_LOOKUPS: usize = 64;
/// Files for the database, the listeners and the look-ups.
const OTHER_FILES: usize = 200;
const ADDRESSES_TRIED: usize = 4;

pub struct Network {
    settings: crate::policy::Network,
    timeout: Duration,
    resolver: OnceLock<Result<TokioResolver, String>>,
    tls: OnceLock<TlsConnector>,
    lookups: Semaphore,
    sockets: Arc<Semaphore>,
    /// With no more than this many sockets free, none is left idle.
    reserve: usize,
}

/// The addresses of an origin that have passed the guard.
pub struct Route(Vec<SocketAddr>);

impl Route {
    pub fn address(&self) -> IpAddr {
        self.0[0].ip()
    }
}

impl Network {
    /// A network made for a reloaded policy goes on with the `earlier` one's count of sockets.
    pub fn new(policy: &Policy, earlier: Option<&Self>) -> Self {
        let files = rlimit::increase_nofile_limit((MOST_SOCKETS + OTHER_FILES) as u64)
            .unwrap_or(256) as usize;
        let most = files
            .saturating_sub(OTHER_FILES)
            .max(files / 4)
            .min(MOST_SOCKETS);
        Self {
            settings: policy.network.clone(),
            timeout: policy.limits.timeout.0,
            resolver: OnceLock::new(),
            tls: OnceLock::new(),
            lookups: Semaphore::new(MOST_LOOKUPS),
            sockets: earlier.map_or_else(
                || Arc::new(Semaphore::new(most)),
                |earlier| earlier.sockets.clone(),
            ),
            reserve: most - (most * 2 / 3).min(MOST_KEPT_OPEN),
        }
    }

    pub fn has_sockets_to_spare(&self) -> bool {
        self.sockets.available_permits() >= self.reserve
    }

    pub(super) fn permits(&self, address: IpAddr) -> bool {
        guard::permits(&self.settings.allow, address)
    }

    pub async fn route(&self, url: &Url) -> Result<Route, FetchError> {
        let mut found: Vec<IpAddr> = match url.host() {
            Some(Host::Ipv4(address)) => vec![address.into()],
            Some(Host::Ipv6(address)) => vec![address.into()],
            _ => self.look_up(url.host_str().unwrap_or_default()).await?,
        };
        // One order, so that sites with the same addresses meet at the same floor.
        found.sort_unstable();
        found.retain(|address| {
            self.settings
                .bind
                .is_none_or(|source| source.is_ipv4() == address.is_ipv4())
        });
        let first = *found.first().ok_or_else(|| {
            FetchError::Dns("it has no address that network.bind can reach".into())
        })?;
        let port = url.port_or_known_default().unwrap_or(80);
        let permitted = found
            .into_iter()
            .filter(|address| self.permits(*address))
            .map(|address| SocketAddr::new(address, port));
        let (mut addresses, later): (Vec<_>, Vec<_>) = permitted.partition(SocketAddr::is_ipv4);
        addresses.truncate(ADDRESSES_TRIED - later.len().min(1));
        addresses.extend(later.into_iter().take(ADDRESSES_TRIED - addresses.len()));
        if addresses.is_empty() {
            Err(FetchError::NotPublic(first))
        } else {
            Ok(Route(addresses))
        }
    }

    async fn look_up(&self, name: &str) -> Result<Vec<IpAddr>, FetchError> {
        let resolver = self
            .resolver
            .get_or_init(|| resolver::new(&self.settings.nameservers))
            .as_ref()
            .map_err(|error| FetchError::NameServer(error.clone()))?;
        let _turn = self.lookups.acquire().await;
        // The final dot keeps this machine's search domains off a site's name.
        let name = if name.contains('.') {
            format!("{}.", name.trim_end_matches('.'))
        } else {
            name.into()
        };
        // Boxed, so that the thousands who may be waiting for a turn take little room.
        match timeout(self.timeout, Box::pin(resolver.lookup_ip(name))).await {
            Ok(Ok(found)) => Ok(found.iter().collect()),
            Ok(Err(error)) if error.is_no_records_found() => {
                Err(FetchError::Dns("no such host".into()))
            }
            Ok(Err(error)) => Err(FetchError::NameServer(error.to_string())),
            Err(_) => Err(FetchError::NameServer("it did not answer".into())),
        }
    }

    /// The wait for a free socket is not part of any time limit.
    pub(super) async fn dial(
        &self,
        url: &Url,
        route: &Route,
    ) -> Result<(Socket, IpAddr, OwnedSemaphorePermit), FetchError> {
        let permit = self
            .sockets
            .clone()
            .acquire_owned()
            .await
            .expect("the semaphore is never closed");
        let mut failure = FetchError::TimedOut;
        for address in &route.0 {
            match self
                .connect(*address, self.timeout / route.0.len() as u32)
                .await
            {
                Ok(stream) => return Ok((self.secure(url, stream).await?, address.ip(), permit)),
                // The first address's fault says most: a later one may only lack IPv6.
                Err(error) if matches!(failure, FetchError::TimedOut) => failure = error,
                Err(_) => {}
            }
        }
        Err(failure)
    }

    async fn connect(&self, address: SocketAddr, limit: Duration) -> Result<TcpStream, FetchError> {
        let socket = if address.is_ipv4() {
            TcpSocket::new_v4()
        } else {
            TcpSocket::new_v6()
        };
        let socket = match socket {
            // A system without IPv6 is not short of sockets, so waiting would not help.
            Err(error) if address.is_ipv6() && TcpSocket::new_v4().is_ok() => {
                return Err(FetchError::Connect(error));
            }
            socket => socket.map_err(FetchError::Local)?,
        };
        if let Some(source) = self.settings.bind {
            socket
                .bind(SocketAddr::new(source, 0))
                .map_err(FetchError::Local)?;
        }
        socket.set_nodelay(true).map_err(FetchError::Local)?;
        match timeout(limit, socket.connect(address))
            .await
            .unwrap_or_else(|_| Err(ErrorKind::TimedOut.into()))
        {
            Err(error) if error.kind() == ErrorKind::AddrNotAvailable && address.is_ipv4() => {
                Err(FetchError::Local(error))
            }
            connected => connected.map_err(FetchError::Connect),
        }
    }

    async fn secure(&self, url: &Url, stream: TcpStream) -> Result<Socket, FetchError> {
        if url.scheme() != "https" {
            return Ok(Box::new(stream));
        }
        let connector = self.tls.get_or_init(tls::connector);
        // Boxed, so that those who wait for a socket take little room.
        Box::pin(tls::shake_hands(connector, url, stream, self.timeout)).await
    }
}
