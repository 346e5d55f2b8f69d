//! Names to addresses, through the system's name servers or the policy's.

use hickory_resolver::TokioResolver;
use hickory_resolver::config::{NameServerConfig, ResolverConfig};
use hickory_resolver::net::runtime::TokioRuntimeProvider;
use std::net::SocketAddr;
use std::time::Duration;

pub fn new(nameservers: &[SocketAddr]) -> Result<TokioResolver, String> {
    let servers = nameservers.iter().map(|address| {
        let mut server = NameServerConfig::udp_and_tcp(address.ip());
        server
            .connections
            .iter_mut()
            .for_each(|connection| connection.port = address.port());
        server
    });
    let mut builder = match nameservers {
        [] => TokioResolver::builder_tokio()
            .map_err(|error| format!("{error}; set network.nameservers"))?,
        _ => TokioResolver::builder_with_config(
            ResolverConfig::from_name_servers(servers.collect()),
            TokioRuntimeProvider::default(),
        ),
    };
    let options = builder.options_mut();
    // An answer takes some 2 KB.
    options.cache_size = 8000;
    options.negative_max_ttl = Some(Duration::from_secs(60));
    builder.build().map_err(|error| error.to_string())
}
