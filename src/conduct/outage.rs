//! Tells our own network's failures from a site's, by how the other sites fare.

use super::Time;
use crate::policy::SiteId;
use std::ops::Range;
use std::time::Duration;

/// In a busy crawl two sites often fail together by chance, but the others are never silent for this long.
const SILENCE: Duration = Duration::from_millis(500);

/// A request to which nothing came back.
#[derive(Clone, Copy, Debug)]
pub struct Failure {
    pub site: SiteId,
    pub started: Time,
    pub ended: Time,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Blame {
    Site,
    Network,
    /// No other site has been heard from since.
    Unknown,
}

/// Two different sites, the latest first.
#[derive(Debug, Default)]
struct Pair([Option<SiteId>; 2]);

impl Pair {
    fn add(&mut self, site: SiteId) {
        if !self.0.contains(&Some(site)) {
            self.0 = [Some(site), self.0[0]];
        }
    }

    fn has_other_than(&self, site: SiteId) -> bool {
        self.0.iter().flatten().any(|other| *other != site)
    }

    fn is_full(&self) -> bool {
        self.0[1].is_some()
    }
}

/// One for all the sites of a process.
#[derive(Debug, Default)]
pub struct Outage {
    /// Sites that answered lately, and so can show whether the network works.
    witnesses: Pair,
    /// Those of them that have failed since the network was last shown to work.
    fallen: Pair,
    first_fall: Time,
    /// When the latest answered request left, and when the latest answer came.
    worked_at: Time,
    heard_at: Time,
    /// The last outage that has ended. A request that left during it may time out long after.
    last: Range<Time>,
}

impl Outage {
    pub fn add_witness(&mut self, site: SiteId) {
        self.witnesses.add(site);
    }

    pub fn answered(&mut self, site: SiteId, started: Time, ended: Time) {
        self.witnesses.add(site);
        // An answer that was already on its way shows nothing.
        if started >= self.first_fall {
            if self.is_on(ended) {
                self.last = self.worked_at..ended;
            }
            self.fallen = Pair::default();
        }
        self.worked_at = self.worked_at.max(started);
        self.heard_at = self.heard_at.max(ended);
    }

    /// A site that answered lately has failed.
    pub fn witness_failed(&mut self, failure: Failure) {
        if self.fallen.0[0].is_none() {
            self.first_fall = failure.ended;
        }
        self.fallen.add(failure.site);
    }

    fn is_on(&self, now: Time) -> bool {
        self.fallen.is_full() && now - self.heard_at >= SILENCE
    }

    pub fn blame(&self, failure: Failure, now: Time) -> Blame {
        let was_during_last = failure.started < self.last.end && failure.ended > self.last.start;
        if was_during_last || self.is_on(now) {
            Blame::Network
        } else if self.worked_at >= failure.ended || !self.witnesses.has_other_than(failure.site) {
            Blame::Site
        } else {
            Blame::Unknown
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ms(millis: i64) -> Time {
        Time(millis * 1000)
    }

    /// Sites 1, 2 and 3 have just answered.
    fn working() -> Outage {
        let mut outage = Outage::default();
        (1..=3).for_each(|site| outage.answered(site, ms(0), ms(1)));
        outage
    }

    fn fail(outage: &mut Outage, site: SiteId, started: i64, ended: i64) -> Failure {
        let failure = Failure {
            site,
            started: ms(started),
            ended: ms(ended),
        };
        outage.witness_failed(failure);
        failure
    }

    #[test]
    fn a_site_is_to_blame_once_a_later_request_to_another_is_answered() {
        let mut outage = working();
        let failure = fail(&mut outage, 1, 10, 20);
        outage.answered(2, ms(15), ms(25));
        assert_eq!(outage.blame(failure, ms(9000)), Blame::Unknown);
        outage.answered(2, ms(9000), ms(9001));
        assert_eq!(outage.blame(failure, ms(9002)), Blame::Site);
    }

    #[test]
    fn the_only_site_is_to_blame_at_once() {
        let mut outage = Outage::default();
        outage.add_witness(1);
        let failure = fail(&mut outage, 1, 10, 20);
        assert_eq!(outage.blame(failure, ms(20)), Blame::Site);
    }

    #[test]
    fn two_sites_that_fail_together_while_others_answer_are_to_blame() {
        let mut outage = working();
        let failures = [1, 2].map(|site| fail(&mut outage, site, 10, 20));
        assert_eq!(outage.blame(failures[1], ms(21)), Blame::Unknown);
        outage.answered(3, ms(30), ms(40));
        let blames = failures.map(|failure| outage.blame(failure, ms(9000)));
        assert_eq!(blames, [Blame::Site; 2]);
    }

    #[test]
    fn an_outage_covers_the_requests_that_time_out_after_it() {
        let mut outage = working();
        let failures = [1, 2].map(|site| fail(&mut outage, site, 10, 20));
        assert_eq!(outage.blame(failures[0], ms(600)), Blame::Network);
        outage.answered(1, ms(5000), ms(5001));
        let (straggler, later) = (
            fail(&mut outage, 3, 4000, 34_000),
            fail(&mut outage, 3, 35_000, 35_001),
        );
        outage.answered(1, ms(36_000), ms(36_001));
        let blames = [straggler, later].map(|failure| outage.blame(failure, ms(36_002)));
        assert_eq!(blames, [Blame::Network, Blame::Site]);
    }
}
