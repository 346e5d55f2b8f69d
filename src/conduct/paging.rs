//! Which page of an API's list comes next. A round reads the list as one chain: each page's URL and reply
//! decide the next, so a restart needs nothing but the page that is due.

use super::normal_form::LONGEST_URL;
use super::{DAY, HOUR, Time};
use crate::policy::api::{Api, Paging, Pointer, Split};
use chrono::{DateTime, SecondsFormat};
use serde_json::Value;
use std::time::Duration;
use url::{Url, form_urlencoded};

/// Dates are split no finer than this.
const SHORTEST_WINDOW: Duration = HOUR;

/// What follows a page.
#[derive(Clone, Debug, PartialEq)]
pub enum Sequel {
    Next(Url),
    /// The API does not say where its list ends, so this follows unless the page only repeated earlier events.
    NextIfNews(Url),
    /// The whole list has been read.
    End,
    /// The round ends unfinished, for this reason.
    Broken(String),
}

pub struct ApiPage<'a> {
    pub api: &'a Api,
    pub url: &'a Url,
    pub reply: &'a Value,
    /// The items on this page.
    pub count: usize,
    pub now: Time,
    /// Events that start later are not looked for, when dates must be split.
    pub horizon: Time,
}

impl ApiPage<'_> {
    pub fn sequel(&self) -> Sequel {
        match self.next() {
            Ok(Sequel::Next(url) | Sequel::NextIfNews(url)) if url.as_str().len() > LONGEST_URL => {
                Sequel::Broken(format!(
                    "the next page's URL is over {LONGEST_URL} bytes long"
                ))
            }
            sequel => sequel.unwrap_or_else(Sequel::Broken),
        }
    }

    /// Whether the API says in so many words that it has no items. A wrong pointer finds none too.
    pub fn is_plainly_empty(&self) -> bool {
        let pages = match &self.api.paging {
            Some(Paging::Number { pages, .. }) => pages.as_ref(),
            _ => None,
        };
        let mut totals = self.api.split.iter().map(|split| &split.total).chain(pages);
        totals.any(|total| self.number(total) == Ok(0))
    }

    /// Whether this query has more items than the API gives, and its dates can be split no further.
    pub fn overflows(&self) -> bool {
        let overflows =
            |split: &Split| self.is_over(split) == Ok(true) && self.narrower(split).is_none();
        self.api.split.as_ref().is_some_and(overflows)
    }

    fn next(&self) -> Result<Sequel, String> {
        let Some(split) = &self.api.split else {
            return self.turn_page();
        };
        let is_over = self.is_over(split)?;
        let sequel = match self.narrower(split).filter(|_| is_over) {
            Some(window) => self.ask_for(split, window),
            None if is_over && self.is_at_cap(split) => Sequel::End,
            None => self.turn_page()?,
        };
        Ok(match (sequel, self.window(split)) {
            // Twice as wide, since what lies further ahead is sparser.
            (Sequel::End, Some((from, to))) if to < self.last_day() => {
                self.ask_for(split, (to, self.last_day().min(to + (to - from) * 2)))
            }
            (sequel, _) => sequel,
        })
    }

    fn turn_page(&self) -> Result<Sequel, String> {
        Ok(match &self.api.paging {
            None => Sequel::End,
            Some(Paging::Number {
                query,
                first,
                pages,
            }) => {
                let read = self.pages_so_far();
                let next = with_pair(
                    self.url,
                    query,
                    Some(&(u64::from(*first) + read).to_string()),
                );
                match pages.as_ref().map(|pages| self.number(pages)).transpose()? {
                    Some(pages) if read < pages => Sequel::Next(next),
                    None if self.count > 0 => Sequel::NextIfNews(next),
                    _ => Sequel::End,
                }
            }
            Some(Paging::Token { query, token, more }) => {
                let flag = |more: &Pointer| {
                    more.find(self.reply)
                        .and_then(Value::as_bool)
                        .ok_or_else(|| missing(more))
                };
                match (more.as_ref().map(flag).transpose()?, self.text(token)) {
                    (Some(false), _) | (None, None) => Sequel::End,
                    (_, Some(token)) => Sequel::Next(with_pair(self.url, query, Some(&token))),
                    (Some(true), None) => return Err(missing(token)),
                }
            }
            Some(Paging::Link { link }) => match self.text(link).map(|link| self.url.join(&link)) {
                None => Sequel::End,
                Some(Ok(url)) if self.api.serves(&url) => Sequel::Next(match &self.api.key.query {
                    Some(key) => with_pair(&url, key, None),
                    None => url,
                }),
                Some(_) => {
                    return Err(
                        "its next link leads off the API's origin, where the key is not sent"
                            .into(),
                    );
                }
            },
        })
    }

    /// This query's, this page included. It is 1 unless paging is by number.
    fn pages_so_far(&self) -> u64 {
        let Some(Paging::Number { query, first, .. }) = &self.api.paging else {
            return 1;
        };
        let number = self
            .asked(query)
            .and_then(|number| number.parse::<u32>().ok());
        u64::from(number.map_or(0, |number| number.saturating_sub(*first))) + 1
    }

    fn is_at_cap(&self, split: &Split) -> bool {
        self.pages_so_far() * self.count as u64 >= split.cap
    }

    fn is_over(&self, split: &Split) -> Result<bool, String> {
        Ok(self.number(&split.total)? > split.cap)
    }

    /// The dates that this page's query is for, if it is for any.
    fn window(&self, split: &Split) -> Option<(Time, Time)> {
        let time = |key| Some(DateTime::parse_from_rfc3339(&self.asked(key)?).ok()?.into());
        time(&split.from).zip(time(&split.to))
    }

    fn narrower(&self, split: &Split) -> Option<(Time, Time)> {
        // From yesterday, so that today is whole in every time zone.
        let all = (midnight(self.now - DAY), self.last_day());
        let (from, to) = self.window(split).unwrap_or(all);
        let half = Duration::from_secs((to - from).as_secs() / 2);
        (to - from > SHORTEST_WINDOW).then(|| (from, from + half))
    }

    fn last_day(&self) -> Time {
        midnight(self.horizon + DAY)
    }

    /// The first page of the same query, for other dates.
    fn ask_for(&self, split: &Split, (from, to): (Time, Time)) -> Sequel {
        let written = |time: Time| time.utc().to_rfc3339_opts(SecondsFormat::Secs, true);
        let url = with_pair(self.url, &split.from, Some(&written(from)));
        let url = with_pair(&url, &split.to, Some(&written(to)));
        Sequel::Next(match &self.api.paging {
            Some(Paging::Number { query, .. } | Paging::Token { query, .. }) => {
                with_pair(&url, query, None)
            }
            _ => url,
        })
    }

    fn asked(&self, key: &str) -> Option<String> {
        let (_, value) = self.url.query_pairs().find(|(name, _)| name == key)?;
        Some(value.into())
    }

    fn text(&self, pointer: &Pointer) -> Option<String> {
        match pointer.find(self.reply)? {
            Value::String(text) if !text.is_empty() => Some(text.clone()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        }
    }

    fn number(&self, pointer: &Pointer) -> Result<u64, String> {
        let number = self.text(pointer).and_then(|text| text.parse().ok());
        number.ok_or_else(|| missing(pointer))
    }
}

fn missing(Pointer(pointer): &Pointer) -> String {
    format!("the reply has nothing of use at {pointer}")
}

fn midnight(time: Time) -> Time {
    Time(time.0 - time.0 % DAY.as_micros() as i64)
}

/// The URL with this value for a query key, or without the key. The other pairs stay as they are spelt.
pub fn with_pair(url: &Url, key: &str, value: Option<&str>) -> Url {
    let is_other =
        |pair: &&str| form_urlencoded::parse(pair.as_bytes()).any(|(name, _)| name != key);
    let others: Vec<_> = url
        .query()
        .unwrap_or_default()
        .split('&')
        .filter(is_other)
        .collect();
    let mut url = url.clone();
    url.set_fragment(None);
    url.set_query((!others.is_empty()).then(|| others.join("&")).as_deref());
    if let Some(value) = value {
        url.query_pairs_mut().append_pair(key, value);
    }
    url
}

#[cfg(test)]
mod tests;
