//! Tells our own network's failures from a site's.

use super::outcome::Outcome;
use crate::policy::SiteId;

/// One for all the sites of a process.
#[derive(Debug, Default)]
pub struct Outage {
    /// Two of the sites that answered lately and have failed to connect since anyone last answered.
    fallen: [Option<SiteId>; 2],
}

impl Outage {
    pub fn answered(&mut self) {
        self.fallen = [None; 2];
    }

    /// A site that was answering is spared its first failure, which may be the first sign of an outage.
    /// After that it is spared only while others fail too, and nobody answers.
    pub fn failed(
        &mut self,
        site: SiteId,
        answered_lately: bool,
        failures_in_a_row: u32,
    ) -> Outcome {
        if answered_lately && !self.fallen.contains(&Some(site)) {
            self.fallen = [Some(site), self.fallen[0]];
        }
        let others_fail_too = self.fallen.iter().flatten().any(|other| *other != site);
        let is_outage = others_fail_too && (answered_lately || self.fallen[1].is_some());
        if is_outage || (answered_lately && failures_in_a_row == 0) {
            Outcome::Outage
        } else {
            Outcome::Unreachable
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_site_that_fails_alone_is_charged() {
        let mut outage = Outage::default();
        assert_eq!(outage.failed(1, true, 0), Outcome::Outage);
        assert_eq!(outage.failed(1, true, 1), Outcome::Unreachable);
        assert_eq!(outage.failed(2, false, 0), Outcome::Unreachable);
    }

    #[test]
    fn nobody_is_charged_while_all_fail() {
        let mut outage = Outage::default();
        for (site, lately, failures) in [
            (1, true, 0),
            (2, true, 0),
            (1, true, 1),
            (3, false, 0),
            (2, true, 9),
        ] {
            assert_eq!(outage.failed(site, lately, failures), Outcome::Outage);
        }
        outage.answered();
        assert_eq!(outage.failed(1, true, 2), Outcome::Unreachable);
    }
}
