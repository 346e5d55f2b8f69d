//! Whether a page gave anything new, which tells a useful shape of URL from a trap.

use super::{Job, Seen};
use crate::conduct::traps::{self, Shape};
use crate::extract::Reading;
use crate::policy::digest;
use crate::store::Found;

/// Hashes of the page's text as it is, and without its numbers.
pub(super) fn text_prints(reading: &Reading) -> Option<[u64; 2]> {
    let text = reading.article.as_ref()?.text.as_bytes();
    let mut words = text.to_vec();
    words.retain(|byte| !byte.is_ascii_digit() && *byte != b'-');
    Some([digest(text) as u64, !digest(&words) as u64])
}

pub(super) fn gives_something_new(
    job: &Job,
    shape: Shape,
    links: &[Found],
    facts: u32,
    text_prints: Option<[u64; 2]>,
    seen: &mut Seen,
) -> bool {
    let shapes = links
        .iter()
        .filter(|link| link.elsewhere.is_none())
        .map(|link| traps::shape(&link.url));
    let breeds = shapes.clone().any(|other| other == Some(shape));
    let leads_on = shapes
        .clone()
        .any(|other| other.is_none_or(|other| other != shape && !job.traps.is_demoted(other)));
    // A calendar's pages make more of their kind, and differ only in their numbers.
    let has_new_text = text_prints
        .map(|prints| prints.map(|print| seen.check(print)))
        .is_some_and(|known| !known[usize::from(breeds)]);
    facts > 0 || leads_on || has_new_text
}
