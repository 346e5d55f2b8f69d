//! What a visit teaches adaptive revisits.

use super::Job;
use crate::conduct::adaptive::{Check, LIST_EAGERNESS};
use crate::conduct::outcome::Outcome;
use crate::conduct::page::{Page, Purpose};
use crate::conduct::{DAY, Time};
use crate::extract::{Format, Reading};
use crate::policy::Revisit;
use std::time::Duration;

/// A news sitemap has no more. A longer list is too costly to read within the day.
const MOST_NEWS: usize = 1000;
const AGE_FOR_DAILY: Duration = DAY.saturating_mul(LIST_EAGERNESS);

pub(super) enum Lesson {
    Page,
    /// A feed or a sitemap, and the age of its newest entry if it shows one.
    List(Option<Duration>),
}

impl Lesson {
    pub fn of(job: &Job, page: &Page, reading: &Reading, outcome: Outcome) -> Option<Self> {
        let is_list = match outcome {
            _ if job.setup.policy.schedule.revisit != Revisit::Adaptive => return None,
            Outcome::Read => matches!(reading.format, Format::Feed | Format::Sitemap),
            Outcome::Unchanged => page.is_list_of_links(),
            _ => return None,
        };
        if !is_list {
            return (page.purpose != Purpose::Sitemap).then_some(Self::Page);
        }
        let dates = reading
            .links
            .iter()
            .filter_map(|link| link.lastmod)
            .map(Time::from);
        let newest = dates.filter(|date| *date <= job.ended + DAY).max();
        let age = newest.map(|date| job.ended - date);
        // Of entries with no date, only those not seen before are here.
        let age = age.or((!reading.links.is_empty()).then_some(AGE_FOR_DAILY));
        let least = if reading.links.len() > MOST_NEWS {
            AGE_FOR_DAILY
        } else {
            Duration::ZERO
        };
        Some(Self::List(age.map(|age| age.max(least))))
    }

    /// `page` is `before` after the visit.
    pub fn teach(self, job: &Job, before: &Page, page: &mut Page) {
        let Some(copy) = page
            .copy
            .as_ref()
            .filter(|copy| copy.checked_at == job.ended)
        else {
            return;
        };
        if let Self::List(newest_entry) = self {
            return page.history.learn_of_list(newest_entry);
        }
        // Under another recipe the same page gives something else.
        let changed = |digest, recipe| digest != copy.digest && recipe == copy.recipe;
        let header = job.reply().and_then(|reply| reply.header("last-modified"));
        let modified = header.and_then(|date| httpdate::parse_http_date(date).ok());
        let check = Check {
            at: job.ended,
            since: before
                .copy
                .as_ref()
                .map(|old| (old.checked_at, changed(old.digest, old.recipe))),
            last_modified: modified.map(|time| chrono::DateTime::<chrono::Utc>::from(time).into()),
        };
        page.history.learn(&check, &job.plan);
    }
}
