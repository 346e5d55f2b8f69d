//! Making up for what a site's last holder left undone when it was killed.

use super::ledger::Request;
use super::schema::paces;
use super::{Result, Store};
use crate::conduct::outcome::Outcome;
use crate::conduct::pace::Pace;
use crate::conduct::page::Purpose;
use crate::conduct::{MINUTE, Time, normal_form, revisit};
use crate::policy::Policy;
use diesel::prelude::*;

impl Store {
    /// `last` is the site's latest request.
    pub(super) fn recover(
        &mut self,
        pace: &mut Pace,
        last: i64,
        policy: &Policy,
        now: Time,
    ) -> Result<()> {
        let Some(latest) = self.request(last)? else {
            return Ok(());
        };
        self.mend_pace(pace, &latest, policy, now)?;
        self.put_off_unstored(latest, policy)
    }

    fn mend_pace(
        &mut self,
        pace: &mut Pace,
        latest: &Request,
        policy: &Policy,
        now: Time,
    ) -> Result<()> {
        let is_shared = !self.is_sqlite();
        if latest.ended_at.is_none() && pace.last_end <= latest.started_at {
            // On one machine a dead process has no request in flight. A silent worker may have.
            pace.last_end = (if is_shared {
                now + policy.limits.timeout.0
            } else {
                now
            })
            .max(Time(latest.started_at.0 + 1));
            run!(
                self,
                diesel::update(paces::table.find(latest.site))
                    .set(paces::last_end.eq(pace.last_end.0))
            )?;
        } else if is_shared && !self.is_own_request(latest.id) && now - pace.last_end < MINUTE {
            // Another machine's clock dated that end.
            pace.last_end = pace.last_end.max(now);
        }
        Ok(())
    }

    /// Pages that were read but not stored count as read, and wait for their next visit.
    fn put_off_unstored(&mut self, latest: Request, policy: &Policy) -> Result<()> {
        let mut next = Some(latest);
        while let Some(request) = next {
            // Anything but a success is committed together with all that came before it.
            if request
                .outcome
                .is_some_and(|outcome| !outcome.is_success() || request.purpose == Purpose::Robots)
            {
                break;
            }
            match self.page(request.site, normal_form::key(&request.url))? {
                Some(mut page) if page.tried_at < Some(request.started_at) => {
                    page.outcome = page.outcome.filter(|outcome| *outcome != Outcome::Busy);
                    revisit::put_off(
                        &mut page,
                        &policy.schedule,
                        request.ended_at.unwrap_or(request.started_at),
                    );
                    self.write_pages(vec![(request.site, &page)])?;
                }
                None if request.ended_at.is_none() => {}
                _ => break,
            }
            next = request
                .previous
                .map(|id| self.request(id))
                .transpose()?
                .flatten();
        }
        Ok(())
    }
}
