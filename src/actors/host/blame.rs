//! Whose fault it is when nothing comes back: the site's, or our own network's.

use super::work::Host;
use crate::actors::clock;
use crate::actors::parser::Task;
use crate::actors::shared::lock;
use crate::conduct::outage::{Blame, Failure};
use crate::conduct::outcome::Outcome;
use crate::conduct::{DAY, Time};
use crate::fetch::FetchError;
use std::time::Duration;

const LATELY: Duration = DAY.saturating_mul(2);
/// The other sites get this long to show whether the network works, after the time that their own delay needs.
const HEARING: Duration = Duration::from_secs(1);
const LONGEST_DELAY_AWAITED: Duration = Duration::from_secs(9);
const LOOK_EVERY: Duration = Duration::from_millis(50);

impl Host {
    pub fn answered_lately(&self, now: Time) -> bool {
        let (pace, standing) = (&self.conduct.pace, &self.conduct.standing);
        standing.recent > 0 && standing.errors & 1 == 0 && now - pace.last_end < LATELY
    }

    /// The site saw nothing of this, so one that answered lately gets the benefit of any doubt.
    pub async fn blame_for_no_connection(
        &self,
        task: &Task,
        failure: Failure,
        error: &FetchError,
    ) -> Outcome {
        let answered_lately = self.note(failure);
        // Other sites go on answering while a name server fails, over connections that they still have.
        let is_name_servers =
            matches!(error, FetchError::NameServer(_)) && self.gave_robots_lately(failure.ended);
        if answered_lately && (is_name_servers || self.is_first_failure().await) {
            return Outcome::Outage;
        }
        match self.hear_the_others(task, failure).await {
            Blame::Network => Outcome::Outage,
            Blame::Unknown if answered_lately => Outcome::Outage,
            Blame::Unknown | Blame::Site => Outcome::Unreachable,
        }
    }

    /// The site may be struggling with this request, so it is spared only in a plain outage.
    pub async fn blame_for_no_reply(&self, task: &Task, failure: Failure) -> Outcome {
        self.note(failure);
        match self.hear_the_others(task, failure).await {
            Blame::Network => Outcome::Lost,
            Blame::Unknown | Blame::Site => Outcome::Error,
        }
    }

    /// Returns true if the site answered lately.
    fn note(&self, failure: Failure) -> bool {
        let answered_lately = self.answered_lately(failure.started);
        if answered_lately {
            lock(&self.desk.shared.outage).witness_failed(failure);
        }
        answered_lately
    }

    /// Failures that were not charged keep `answered_lately` true, but not this.
    fn gave_robots_lately(&self, now: Time) -> bool {
        let max_age = self.conduct.settings.politeness.robots_max_age.0;
        let mut origins = self.conduct.origins.iter();
        origins.any(|origin| now < origin.read_at + max_age + LATELY)
    }

    async fn is_first_failure(&self) -> bool {
        let backs_off = self.conduct.pace.doublings > 0;
        let Some(last) = self.last_request.filter(|_| backs_off) else {
            return true;
        };
        let before = self.desk.ask(move |store, _, _| store.request(last)).await;
        let outcome = before.flatten().and_then(|request| request.outcome);
        !outcome.is_some_and(Outcome::made_no_connection)
    }

    /// This wait costs the crawl little, since the site's delay runs meanwhile.
    async fn hear_the_others(&self, task: &Task, failure: Failure) -> Blame {
        let mut deadline = failure.ended + HEARING;
        if !task.is_called() {
            deadline = deadline + self.conduct.delay().min(LONGEST_DELAY_AWAITED);
        }
        loop {
            let now = clock::now();
            let blame = lock(&self.desk.shared.outage).blame(failure, now);
            if blame != Blame::Unknown || now >= deadline {
                return blame;
            }
            tokio::time::sleep(LOOK_EVERY).await;
        }
    }
}
