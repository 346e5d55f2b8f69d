//! Families of URLs that differ only by a query or a counter, and give nothing new: facets, endless calendars.

use crate::policy::digest;
use serde::{Deserialize, Serialize};

/// Fruitless first reads in a row after which a shape waits behind everything else, and is then dropped.
pub const DEMOTE_AFTER: u16 = 20;
pub const DROP_AFTER: u16 = 100;
const MOST_SHAPES: usize = 256;

/// A URL without its query, and with each number replaced. A URL with neither has no shape.
pub type Shape = i64;

pub fn shape(url: &str) -> Option<Shape> {
    let target = &url[url.match_indices('/').nth(2)?.0..];
    let (path, mark) = target
        .split_once('?')
        .map_or((target, ""), |(path, _)| (path, "?"));
    if mark.is_empty() && !path.bytes().any(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let mut outline: Vec<u8> = path
        .bytes()
        .map(|byte| if byte.is_ascii_digit() { b'0' } else { byte })
        .collect();
    outline.dedup_by(|a, b| *a == b'0' && *b == b'0');
    outline.extend(mark.bytes());
    Some(digest(&outline))
}

/// A site's shapes whose latest first reads gave nothing, with the length of that run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Traps(Vec<(Shape, u16)>);

impl Traps {
    fn run(&self, shape: Shape) -> u16 {
        self.0
            .iter()
            .find(|(known, _)| *known == shape)
            .map_or(0, |(_, run)| *run)
    }

    pub fn is_demoted(&self, shape: Shape) -> bool {
        self.run(shape) >= DEMOTE_AFTER
    }

    pub fn is_dropped(&self, shape: Shape) -> bool {
        self.run(shape) >= DROP_AFTER
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn fruitful(&mut self, shape: Shape) {
        self.0.retain(|(known, _)| *known != shape);
    }

    pub fn fruitless(&mut self, shape: Shape) {
        let run = self.run(shape).saturating_add(1);
        self.fruitful(shape);
        if self.0.len() == MOST_SHAPES {
            let shortest = (0..MOST_SHAPES).min_by_key(|at| self.0[*at].1);
            self.0.remove(shortest.unwrap_or_default());
        }
        self.0.push((shape, run));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counters_and_queries_make_one_shape() {
        let of = |path: &str| shape(&format!("http://127.0.0.1:81{path}"));
        assert_eq!(of("/cal/2027/9"), of("/cal/2031/12"));
        assert_eq!(of("/shop?colour=red"), of("/shop?size=2&colour=blue"));
        assert_ne!(of("/shop?a"), of("/blog?a"));
        assert_eq!(of("/about"), None);
    }

    #[test]
    fn one_fruitful_read_ends_a_run() {
        let mut traps = Traps::default();
        (1..DROP_AFTER).for_each(|_| traps.fruitless(7));
        assert!(traps.is_demoted(7) && !traps.is_dropped(7));
        traps.fruitful(7);
        assert!(!traps.is_demoted(7));
    }
}
