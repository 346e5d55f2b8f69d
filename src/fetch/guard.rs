//! Which addresses may be connected to.

use ipnet::IpNet;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::LazyLock;

/// IANA's special-purpose ranges that are not reachable from the whole Internet. In IPv6 only 2000::/3 is.
static NOT_PUBLIC: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    let ranges = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 \
                  192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3 \
                  ::/3 4000::/2 8000::/1 2001::/23 2001:db8::/32 2002::/16 3fff::/20";
    ranges
        .split_whitespace()
        .map(|range| range.parse().expect("a valid range"))
        .collect()
});

pub fn permits(allow: &[IpNet], address: IpAddr) -> bool {
    let address = match address.to_canonical() {
        IpAddr::V6(address) => behind_nat64(address).map_or(address.into(), IpAddr::from),
        address => address,
    };
    let holds = |range: &IpNet| range.contains(&address);
    allow.iter().any(holds) || !NOT_PUBLIC.iter().any(holds)
}

/// 64:ff9b::/96 leads to the IPv4 address in its last bits.
fn behind_nat64(address: Ipv6Addr) -> Option<Ipv4Addr> {
    let bits = address.to_bits();
    (bits >> 32 == 0x0064_ff9b << 64).then(|| Ipv4Addr::from_bits(bits as u32))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_public_addresses_pass_unless_listed() {
        let passes = |allow: &[IpNet], text: &str| permits(allow, text.parse().unwrap());
        let inner = "127.0.0.1 0.0.0.0 10.1.2.3 169.254.0.9 100.64.0.1 255.255.255.255 :: ::1 fe80::1 fd00::1 ff02::1 \
                     ::ffff:127.0.0.1 64:ff9b::10.0.0.1 2002:7f00:1::";
        for address in inner.split_whitespace() {
            assert!(!passes(&[], address), "{address}");
        }
        for address in ["93.184.216.34", "2a01:4f8::1", "64:ff9b::93.184.216.34"] {
            assert!(passes(&[], address), "{address}");
        }
        let allow = ["127.0.0.0/24".parse().unwrap()];
        assert!(passes(&allow, "::ffff:127.0.0.9") && !passes(&allow, "127.0.1.1"));
    }
}
