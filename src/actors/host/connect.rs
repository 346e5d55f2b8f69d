//! Getting a connection: the wait at a shared address, and whose fault it is when none is made.

use super::Permit;
use super::work::{Host, RETRY};
use crate::actors::clock;
use crate::actors::shared::lock;
use crate::conduct::outcome::Outcome;
use crate::conduct::{DAY, Time};
use crate::fetch::{FetchError, Line};
use std::time::Duration;
use url::Url;

impl Host {
    pub fn floor(&self) -> Duration {
        let rules = &self.conduct.settings.politeness;
        rules.address_delay.min(rules.min_delay).0
    }

    pub async fn connect(&mut self, url: &Url) -> Result<(), FetchError> {
        self.line = None;
        let (setup, mail) = (self.desk.setup.clone(), self.desk.mail.clone());
        let connect = async {
            let route = setup.network.route(url).await?;
            self.queue_at_address(Some(route.address())).await?;
            if self.is_interrupted() {
                Ok(None)
            } else {
                Line::open(&setup.network, url, &route, &Permit(()))
                    .await
                    .map(Some)
            }
        };
        let interrupted = async {
            while !self.is_interrupted() {
                mail.bell.notified().await;
            }
        };
        let line = tokio::select! {
            biased;
            line = connect => line?,
            () = interrupted => None,
        };
        self.line = line.map(Box::new);
        Ok(())
    }

    /// Waits for this site's place among those that share its address.
    pub async fn queue_at_address(
        &self,
        address: Option<std::net::IpAddr>,
    ) -> Result<(), FetchError> {
        let address = address.or(self.line.as_ref().map(|line| line.address));
        if let Some(address) = address.filter(|_| !self.floor().is_zero()) {
            let place = lock(&self.desk.shared.floors).queue(address, self.floor(), clock::now());
            while clock::now() < place && !self.is_interrupted() {
                tokio::select! {
                    () = clock::sleep_until(place) => {}
                    () = tokio::time::sleep(RETRY) => {}
                }
            }
        }
        Ok(())
    }

    /// Whose fault it is that no connection was made.
    pub fn blame(&self, now: Time) -> Outcome {
        let (pace, standing) = (&self.conduct.pace, &self.conduct.standing);
        let answered_lately =
            standing.recent > 0 && standing.errors & 1 == 0 && now - pace.last_end < DAY * 2;
        lock(&self.desk.shared.outage).failed(self.desk.id, answered_lately, pace.doublings.into())
    }
}
