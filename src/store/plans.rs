//! Each site's plan for adaptive revisits.

use super::pages::StoredPage;
use super::schema::{pages, sites};
use super::{Result, Store};
use crate::conduct::adaptive::{Plan, SAMPLE};
use crate::conduct::page::Page;
use crate::conduct::site::Conduct;
use crate::conduct::{Time, day};
use crate::policy::{Policy, Revisit, SiteId};
use diesel::prelude::*;

impl Store {
    pub(super) fn plan(&mut self, site: SiteId, policy: &Policy) -> Result<Plan> {
        if policy.schedule.revisit != Revisit::Adaptive {
            return Ok(Plan::default());
        }
        let json: Option<Option<String>> =
            find!(self, sites::table.find(site).select(sites::plan))?;
        let plan = json
            .flatten()
            .and_then(|json| serde_json::from_str(&json).ok());
        Ok(plan.unwrap_or_default())
    }

    /// The site's plan, made anew if it has run out.
    pub(super) fn todays_plan(
        &mut self,
        site: SiteId,
        conduct: &Conduct,
        policy: &Policy,
        now: Time,
    ) -> Result<Plan> {
        let (plan, known, schedule) = (
            self.plan(site, policy)?,
            conduct.orders.known,
            &policy.schedule,
        );
        if schedule.revisit != Revisit::Adaptive || plan.holds(known, now) {
            return Ok(plan);
        }
        // Keys are hashes, so the first ones are a random sample.
        let first = pages::table
            .filter(pages::site.eq(site))
            .order(pages::key)
            .limit(SAMPLE as i64);
        let rows: Vec<StoredPage> = load!(self, first.select(StoredPage::as_select()))?;
        let sample: Vec<Page> = rows.into_iter().map(Page::from).collect();
        let tomorrow = day::day_end(schedule, now);
        let plan = Plan::new(
            &sample,
            known,
            conduct.requests_in_day_from(schedule, tomorrow),
            tomorrow,
        );
        let json = serde_json::to_string(&plan).ok();
        run!(
            self,
            diesel::update(sites::table.find(site)).set(sites::plan.eq(&json))
        )?;
        Ok(plan)
    }
}
