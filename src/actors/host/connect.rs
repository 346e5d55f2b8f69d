//! Getting a connection, after the wait at a shared address.

use super::Permit;
use super::desk::RETRY;
use super::work::Host;
use crate::actors::clock;
use crate::actors::shared::lock;
use crate::fetch::{FetchError, Line};
use std::net::IpAddr;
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
            self.queue_at_address(route.address()).await;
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
    pub async fn queue_at_address(&self, address: IpAddr) {
        if self.floor().is_zero() {
            return;
        }
        let place = lock(&self.desk.shared.floors).queue(address, self.floor(), clock::now());
        while clock::now() < place && !self.is_interrupted() {
            clock::sleep_until(place.min(clock::now() + RETRY)).await;
        }
    }
}
