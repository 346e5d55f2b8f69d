//! The callers who wait for a site. One whose turn cannot come in time is told so at once.

use crate::actors::call::{Answer, Call, Decline};
use crate::actors::clock;
use crate::conduct::Time;
use crate::conduct::site::Hold;
use std::collections::VecDeque;
use std::time::Duration;

/// When the site's next requests can leave.
#[derive(Clone, Copy, Debug)]
pub struct Forecast {
    pub hold: Option<(Hold, Time)>,
    pub delay: Duration,
    pub reply_time: Duration,
    /// What today's cap still allows, and when a new day starts.
    pub left: u32,
    pub day_end: Time,
}

/// Deadlines bound it: no more callers stay than can be served in time.
#[derive(Default)]
pub struct Callers {
    queue: VecDeque<Call>,
    forecast: Option<Box<Forecast>>,
}

impl Callers {
    pub fn add(&mut self, call: Call) {
        self.queue.push_back(call);
        self.vet();
    }

    pub fn foresee(&mut self, forecast: Forecast) {
        **self.forecast.get_or_insert_with(|| Box::new(forecast)) = forecast;
        self.vet();
    }

    pub fn first(&self) -> Option<&Call> {
        self.queue.front()
    }

    pub fn take_first(&mut self) -> Option<Call> {
        self.queue.pop_front()
    }

    /// Puts a caller back at the head, when its request did not leave.
    pub fn restore(&mut self, call: Call) {
        self.queue.push_front(call);
    }

    /// Declines those for whom `judge`, told their place, has a reason, and forgets those who have left.
    pub fn decline(&mut self, mut judge: impl FnMut(&Call, u32) -> Option<Decline>) {
        for call in std::mem::take(&mut self.queue)
            .into_iter()
            .filter(|call| !call.answer.is_closed())
        {
            match judge(&call, self.queue.len() as u32) {
                Some(decline) => drop(call.answer.send(Answer::Err(decline))),
                None => self.queue.push_back(call),
            }
        }
    }

    fn vet(&mut self) {
        let Some(Forecast {
            hold,
            delay,
            reply_time,
            left,
            day_end,
        }) = self.forecast.as_deref().copied()
        else {
            return;
        };
        let now = clock::now();
        self.decline(|call, place| {
            let (hold, free_at) = hold.unwrap_or((Hold::Delay, now));
            let turn = free_at.max(now) + delay.saturating_add(reply_time).saturating_mul(place);
            match hold {
                Hold::CrawlDelayTooLong => Some(Decline::held(hold, free_at)),
                _ if free_at > call.deadline => Some(Decline::held(hold, free_at)),
                _ if place >= left && day_end > call.deadline => {
                    Some(Decline::held(Hold::CapReached, day_end))
                }
                _ => (turn + reply_time > call.deadline).then(|| Decline::held(Hold::Delay, turn)),
            }
        });
    }
}
