//! What sites lately answered to callers. It is shared for 20 minutes, and never leaves this process's memory.

use super::call::{Answer, Fetched, Wish};
use crate::conduct::{MINUTE, Time};
use std::collections::{HashMap, VecDeque};
use std::time::Duration;

pub const LIFETIME: Duration = MINUTE.saturating_mul(20);
/// What an entry costs in the two collections, beside its text.
const OVERHEAD_BYTES: usize = 400;

#[derive(Default)]
pub struct Memory {
    entries: HashMap<Wish, Entry>,
    /// The keys of `entries`, oldest first.
    order: VecDeque<Wish>,
    bytes: usize,
}

struct Entry {
    answer: Answer,
    expires_at: Time,
    bytes: usize,
}

impl Memory {
    pub fn recall(&self, wish: &Wish, now: Time) -> Option<Answer> {
        let entry = self.entries.get(wish)?;
        (now < entry.expires_at).then(|| entry.answer.clone())
    }

    /// The oldest answers make room, if this one fits under `limit` at all.
    pub fn keep(&mut self, wish: Wish, answer: Answer, limit: usize, now: Time) {
        self.shrink(limit, now);
        let bytes = OVERHEAD_BYTES + 2 * wish.url.as_str().len() + bytes_of(&answer);
        if bytes > limit || self.entries.contains_key(&wish) {
            return;
        }
        self.shrink(limit - bytes, now);
        self.bytes += bytes;
        self.order.push_back(wish.clone());
        let entry = Entry {
            answer,
            expires_at: now + LIFETIME,
            bytes,
        };
        self.entries.insert(wish, entry);
    }

    /// Forgets what expires by `time`, and then the oldest until `limit` is kept to.
    pub fn shrink(&mut self, limit: usize, time: Time) {
        while let Some(oldest) = self.order.front()
            && (self.bytes > limit || self.entries[oldest].expires_at <= time)
        {
            self.bytes -= self.entries.remove(oldest).map_or(0, |entry| entry.bytes);
            self.order.pop_front();
        }
    }

    pub fn forget(&mut self, mut is_unwanted: impl FnMut(&Wish) -> bool) {
        for (_, entry) in self.entries.extract_if(|wish, _| is_unwanted(wish)) {
            self.bytes -= entry.bytes;
        }
        self.order.retain(|wish| self.entries.contains_key(wish));
    }

    pub fn wishes(&self) -> impl Iterator<Item = &Wish> {
        self.order.iter()
    }
}

fn bytes_of(answer: &Answer) -> usize {
    match answer {
        Ok(Fetched::Page(page)) => page.bytes(),
        Ok(Fetched::Redirect(target)) => target.as_str().len(),
        Err(decline) => decline.error.len(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::actors::call::FetchedPage;
    use crate::conduct::page::Purpose;

    fn wish(number: u8) -> Wish {
        Wish {
            url: format!("http://a.example/{number}").parse().unwrap(),
            purpose: Purpose::Caller,
        }
    }

    fn keep(memory: &mut Memory, number: u8, bytes: usize, now: Time) {
        let page = FetchedPage {
            body: vec![0; bytes],
            ..FetchedPage::default()
        };
        memory.keep(wish(number), Ok(Fetched::Page(page.into())), 25_000, now);
    }

    fn held(memory: &Memory, now: Time) -> Vec<u8> {
        let is_held = |number: &u8| memory.recall(&wish(*number), now).is_some();
        (0..10).filter(is_held).collect()
    }

    #[test]
    fn the_oldest_page_makes_room_and_a_huge_one_displaces_none() {
        let mut memory = Memory::default();
        (0..3).for_each(|number| keep(&mut memory, number, 10_000, Time::ZERO));
        keep(&mut memory, 3, 30_000, Time::ZERO);
        assert_eq!(held(&memory, Time::ZERO), [1, 2]);
        memory.forget(|known| *known == wish(2));
        keep(&mut memory, 4, 10_000, Time::ZERO);
        assert_eq!(held(&memory, Time::ZERO), [1, 4]);
    }

    #[test]
    fn a_page_lasts_twenty_minutes_and_can_then_be_kept_anew() {
        let (mut memory, end) = (Memory::default(), Time::ZERO + LIFETIME);
        keep(&mut memory, 0, 10, Time::ZERO);
        keep(&mut memory, 1, 10, Time::ZERO + MINUTE);
        assert_eq!(held(&memory, Time(end.0 - 1)), [0, 1]);
        assert_eq!(held(&memory, end), [1]);
        keep(&mut memory, 0, 10, end);
        assert_eq!(held(&memory, end), [0, 1]);
        memory.shrink(usize::MAX, end + LIFETIME);
        assert_eq!((memory.bytes, memory.entries.len()), (0, 0));
    }
}
