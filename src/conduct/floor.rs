//! The least gap between requests to one address, whichever of its sites they are for.

use super::Time;
use std::collections::HashMap;
use std::net::IpAddr;
use std::time::Duration;

#[derive(Clone, Copy, Debug, Default)]
struct Address {
    /// The floor after the latest start or end of a request.
    free_at: Time,
    /// The floor after the latest place given out.
    queue_end: Time,
}

/// A slow reply does not keep an address's other sites waiting, so that one site cannot block them all.
#[derive(Debug, Default)]
pub struct Floors {
    addresses: HashMap<IpAddr, Address>,
    sweep_at: usize,
}

impl Floors {
    /// A place in the queue, so that sites neither crowd in nor hold a socket while they wait.
    pub fn queue(&mut self, address: IpAddr, floor: Duration, now: Time) -> Time {
        if self.addresses.len() >= self.sweep_at {
            self.addresses
                .retain(|_, address| address.free_at.max(address.queue_end) > now);
            self.sweep_at = (self.addresses.len() * 2).max(1024);
        }
        let address = self.addresses.entry(address).or_default();
        let place = now.max(address.free_at).max(address.queue_end);
        address.queue_end = place + floor;
        place
    }

    /// Lets a request leave at `now`, or says when to ask again.
    pub fn leave(&mut self, address: IpAddr, floor: Duration, now: Time) -> Result<(), Time> {
        let free_at = self
            .addresses
            .get(&address)
            .map_or(now, |address| address.free_at);
        if now < free_at {
            return Err(free_at);
        }
        self.touch(address, floor, now);
        Ok(())
    }

    pub fn touch(&mut self, address: IpAddr, floor: Duration, now: Time) {
        let address = self.addresses.entry(address).or_default();
        address.free_at = address.free_at.max(now + floor);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_floor_counts_from_starts_and_from_ends() {
        let (mut floors, floor) = (Floors::default(), Duration::from_micros(100));
        let (shared, other) = ([192, 0, 2, 1].into(), [192, 0, 2, 2].into());
        assert_eq!(
            [0; 3].map(|_| floors.queue(shared, floor, Time(0))),
            [Time(0), Time(100), Time(200)]
        );
        assert_eq!(floors.leave(shared, floor, Time(0)), Ok(()));
        assert_eq!(floors.leave(other, floor, Time(1)), Ok(()));
        floors.touch(shared, floor, Time(30));
        assert_eq!(floors.leave(shared, floor, Time(100)), Err(Time(130)));
    }
}
