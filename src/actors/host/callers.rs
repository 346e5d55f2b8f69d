//! The callers who wait for a site. Those who want one URL share a place in the queue, and so a request.
//! One whose turn cannot come in time is told so at once.

use crate::actors::call::{Answer, Call, Decline, Wish};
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

impl Forecast {
    /// Why a caller with `place` requests before its own cannot be answered in time.
    fn objection(&self, place: u32, deadline: Time, now: Time) -> Option<Decline> {
        let (hold, free_at) = self.hold.unwrap_or((Hold::Delay, now));
        let each = self.delay.saturating_add(self.reply_time);
        let turn = free_at.max(now) + each.saturating_mul(place);
        // An idle site is asked however slow it was, or its reply time could never be seen to mend.
        let is_late = turn > now && turn + self.reply_time > deadline;
        match hold {
            Hold::CrawlDelayTooLong => Some(Decline::held(hold, free_at)),
            _ if hold != Hold::Delay && free_at > deadline => Some(Decline::held(hold, free_at)),
            _ if place >= self.left && self.day_end > deadline => {
                Some(Decline::held(Hold::CapReached, self.day_end))
            }
            _ => (is_late || now > deadline).then(|| Decline::held(Hold::Delay, turn)),
        }
    }
}

/// The calls for one URL. There is always one at least.
struct Party(Vec<Call>);

impl Party {
    fn wish(&self) -> &Wish {
        &self.0[0].wish
    }

    fn answer(self, answer: &Answer) {
        for call in self.0 {
            let _ = call.answer.send(answer.clone());
        }
    }
}

/// Deadlines bound it: no more callers stay than can be served in time.
#[derive(Default)]
pub struct Callers {
    /// Those whose request is being made.
    served: Option<Party>,
    queue: VecDeque<Party>,
    /// For `queue`, while anybody waits.
    forecast: Option<Box<Forecast>>,
}

impl Callers {
    pub fn add(&mut self, call: Call, now: Time) {
        let mut parties = self.served.iter_mut().chain(&mut self.queue);
        match parties.find(|party| *party.wish() == call.wish) {
            Some(party) => party.0.push(call),
            None => self.queue.push_back(Party(vec![call])),
        }
        self.vet(now);
    }

    pub fn foresee(&mut self, forecast: Forecast, now: Time) {
        self.forecast = Some(Box::new(forecast));
        self.vet(now);
    }

    pub fn first(&self) -> Option<&Wish> {
        self.queue.front().map(Party::wish)
    }

    /// Takes the first callers out of the queue, until `answer` or `restore`.
    pub fn serve_first(&mut self) -> Option<Wish> {
        self.served = self.queue.pop_front();
        Some(self.served.as_ref()?.wish().clone())
    }

    /// Whether any of those being served is still there.
    pub fn is_awaited(&self) -> bool {
        let mut calls = self.served.iter().flat_map(|party| &party.0);
        calls.any(|call| !call.answer.is_closed())
    }

    /// Answers those being served, and gives what they wished for.
    pub fn answer(&mut self, answer: &Answer) -> Option<Wish> {
        let party = self.served.take()?;
        let wish = party.wish().clone();
        party.answer(answer);
        Some(wish)
    }

    /// Puts those being served back at the head, if they got no answer.
    pub fn restore(&mut self) {
        self.forecast = None;
        if let Some(party) = self.served.take() {
            self.queue.push_front(party);
        }
    }

    /// Declines those for whom `judge`, told their place, has a reason, and forgets those who have left.
    pub fn decline(&mut self, mut judge: impl FnMut(&Call, u32) -> Option<Decline>) {
        let mut place = 0;
        self.queue.retain_mut(|Party(calls)| {
            for call in std::mem::take(calls) {
                match judge(&call, place) {
                    _ if call.answer.is_closed() => {}
                    Some(decline) => drop(call.answer.send(Err(decline))),
                    None => calls.push(call),
                }
            }
            place += u32::from(!calls.is_empty());
            !calls.is_empty()
        });
        if self.queue.is_empty() && self.served.is_none() {
            self.forecast = None;
        }
    }

    fn vet(&mut self, now: Time) {
        if let Some(forecast) = self.forecast.as_deref().copied() {
            self.decline(|call, place| forecast.objection(place, call.deadline, now));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::conduct::page::Purpose;
    use tokio::sync::oneshot;

    const SECOND: Duration = Duration::from_secs(1);
    /// The site is free in 2 seconds, and then every 4.
    const BUSY: Forecast = Forecast {
        hold: Some((Hold::Delay, Time(2_000_000))),
        delay: Duration::from_secs(3),
        reply_time: SECOND,
        left: 3,
        day_end: Time(1_000_000_000),
    };

    fn call(callers: &mut Callers, path: &str, seconds: u32) -> oneshot::Receiver<Answer> {
        let (answer, receiver) = oneshot::channel();
        let call = Call {
            wish: Wish {
                url: format!("http://a.example/{path}").parse().unwrap(),
                purpose: Purpose::Caller,
            },
            deadline: Time::ZERO + SECOND * seconds,
            answer,
        };
        callers.add(call, Time::ZERO);
        callers.foresee(BUSY, Time::ZERO);
        receiver
    }

    /// The code, and the seconds after which to try again.
    fn decline(receiver: &mut oneshot::Receiver<Answer>) -> Option<(&'static str, i64)> {
        let decline = receiver.try_recv().ok()?.err()?;
        Some((decline.code, decline.retry_at?.0 / 1_000_000))
    }

    #[test]
    fn each_caller_is_judged_by_its_own_deadline_and_its_urls_place() {
        let callers = &mut Callers::default();
        let mut calls = [
            ("a", 3),
            ("b", 6),
            ("b", 7),
            ("a", 3),
            ("b", 4),
            ("c", 99),
            ("d", 99),
        ]
        .map(|(path, seconds)| call(callers, path, seconds));
        let (late, capped) = (Some(("deadline", 6)), Some(("cap-reached", 1000)));
        assert_eq!(
            calls.each_mut().map(decline),
            [None, late, None, None, late, None, capped]
        );
    }

    #[test]
    fn callers_who_leave_give_up_their_place() {
        let callers = &mut Callers::default();
        drop(call(callers, "a", 9));
        let mut second = call(callers, "b", 3);
        assert_eq!(decline(&mut second), None);
        assert_eq!(callers.serve_first().unwrap().url.path(), "/b");
        let joiner = call(callers, "b", 1);
        drop(second);
        assert!(callers.is_awaited() && callers.first().is_none());
        drop(joiner);
        assert!(!callers.is_awaited());
    }
}
