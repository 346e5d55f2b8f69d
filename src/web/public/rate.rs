//! How many requests the forms take in an hour, from one client and from all.

use crate::conduct::{HOUR, Time};
use ipnet::IpNet;
use std::collections::VecDeque;
use std::net::IpAddr;
use std::time::Duration;

const FROM_ONE: usize = 10;
/// This also bounds what is remembered.
const FROM_ALL: usize = 200;

#[derive(Default)]
pub struct Rate {
    taken: VecDeque<(Time, IpAddr)>,
}

impl Rate {
    /// Counts a request, or says how long until there is room for it.
    pub fn admit(&mut self, client: IpAddr, now: Time) -> Result<(), Duration> {
        // One subscriber has a whole /64.
        let client = if client.is_ipv6() {
            IpNet::new_assert(client, 64).network()
        } else {
            client
        };
        self.taken.retain(|(at, _)| *at + HOUR > now);
        let theirs: Vec<_> = self
            .taken
            .iter()
            .filter(|(_, from)| *from == client)
            .collect();
        if theirs.len() >= FROM_ONE {
            return Err(theirs[0].0 + HOUR - now);
        }
        if self.taken.len() >= FROM_ALL {
            return Err(self.taken[0].0 + HOUR - now);
        }
        self.taken.push_back((now, client));
        Ok(())
    }
}

/// The operator's web server, on a private address, puts its client last in `X-Forwarded-For`. What comes
/// before that is the client's own claim.
pub fn client(peer: IpAddr, forwarded_for: Option<&str>) -> IpAddr {
    let is_proxy = match peer.to_canonical() {
        IpAddr::V4(peer) => peer.is_loopback() || peer.is_private(),
        IpAddr::V6(peer) => peer.is_loopback() || peer.is_unique_local(),
    };
    let last = forwarded_for
        .filter(|_| is_proxy)
        .and_then(|list| list.rsplit(',').next()?.trim().parse().ok());
    last.unwrap_or(peer).to_canonical()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::conduct::MINUTE;

    fn address(text: &str) -> IpAddr {
        text.parse().unwrap()
    }

    #[test]
    fn one_client_is_limited_for_an_hour_and_leaves_room_for_others() {
        let mut rate = Rate::default();
        for host in 0..FROM_ONE {
            assert_eq!(
                rate.admit(address(&format!("2001:db8::{host}")), Time::ZERO),
                Ok(())
            );
        }
        assert_eq!(
            rate.admit(address("2001:db8::ff"), Time::ZERO + MINUTE),
            Err(MINUTE * 59)
        );
        assert_eq!(
            rate.admit(address("2001:db8:1::1"), Time::ZERO + MINUTE),
            Ok(())
        );
        assert_eq!(
            rate.admit(address("2001:db8::ff"), Time::ZERO + HOUR),
            Ok(())
        );
    }

    #[test]
    fn all_clients_together_are_limited() {
        let mut rate = Rate::default();
        let taken =
            (0..=255).filter(|host| rate.admit([192, 0, 2, *host].into(), Time::ZERO).is_ok());
        assert_eq!(taken.count(), FROM_ALL);
    }

    #[test]
    fn only_a_local_proxy_is_believed() {
        let forwarded = Some("198.51.100.1, 192.0.2.7");
        assert_eq!(
            client(address("127.0.0.1"), forwarded),
            address("192.0.2.7")
        );
        assert_eq!(
            client(address("203.0.113.5"), forwarded),
            address("203.0.113.5")
        );
    }
}
