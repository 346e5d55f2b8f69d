//! When a 304 may stand for a page.

use super::{Target, Task};
use crate::conduct::Time;
use crate::conduct::page::Snapshot;
use crate::policy::{Keep, Site, digest};

impl Task {
    /// Changes with anything that would make the same bytes leave something else: the site's settings, and the
    /// usage signals of its robots.txt.
    pub(super) fn recipe(&self, site: &Site) -> i32 {
        let signals = self.robots.iter().flat_map(|(_, robots)| &robots.signals);
        signals.fold(site.recipe, |recipe, signal| {
            recipe ^ digest(signal.as_bytes()) as i32
        })
    }

    /// The page's snapshot, if what is kept of it is still what its bytes would give.
    pub fn sound_copy(&self, site: &Site, keep: &Keep, now: Time) -> Option<&Snapshot> {
        let Target::Page(page) = &self.target else {
            return None;
        };
        let copy = page.copy.as_ref()?;
        (copy.recipe == self.recipe(site) && !copy.may_have_expired(keep, now)).then_some(copy)
    }
}
