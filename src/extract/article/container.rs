//! Finds the element that holds the main text.

use super::outline::Outline;
use super::role::Role;
use super::weight::Weight;
use crate::extract::html::name::{ARTICLE, P};

/// With less prose than this a page has no article.
const MIN_PROSE: f32 = 150.0;
/// The same within boilerplate: a page of links may have its only prose in the footer.
const MIN_PROSE_IN_BOILERPLATE: f32 = 350.0;

/// The element with the best balance, if the page has enough prose to tell.
pub fn find(outline: &Outline, weights: &[Weight]) -> Option<usize> {
    let container = with_its_twins(outline, weights, best(outline, weights));
    let is_doubtful = weights[0].length > 0.0
        && outline
            .ancestry(container)
            .any(|index| outline.elements[index].role.is_boilerplate());
    let least = if is_doubtful {
        MIN_PROSE_IN_BOILERPLATE
    } else {
        MIN_PROSE
    };
    (weights[container].prose >= least).then_some(container)
}

/// Classes can mislead, so an element within boilerplate is not ruled out, only trusted less.
fn best(outline: &Outline, weights: &[Weight]) -> usize {
    let mut trust = vec![1.0; weights.len()];
    let (mut best, mut best_score) = (0, 0.0);
    for (index, element) in outline.elements.iter().enumerate() {
        let (inherited, own) = match element.role {
            Role::Plain => (1.0, 1.0),
            Role::Main => (1.0, 1.05),
            Role::Body => (1.0, 1.2),
            Role::Furniture => (0.4, 1.0),
            Role::Foreign => (0.1, 1.0),
        };
        trust[index] = trust[element.parent] * inherited;
        let score = weights[index].balance * trust[index] * own;
        if score >= best_score && element.name != P {
            (best, best_score) = (index, score);
        }
    }
    best
}

/// An article may be cut into like parts with advertisements between. Gives what holds them all.
fn with_its_twins(outline: &Outline, weights: &[Weight], best: usize) -> usize {
    const MAX_STEPS_UP: usize = 3;
    const MIN_SHARE: f32 = 0.1;
    let elements = &outline.elements;
    if elements[best].name == ARTICLE {
        return best;
    }
    let is_twin = |&index: &usize| {
        index != best
            && elements[index].tag == elements[best].tag
            && weights[index].balance > MIN_SHARE * weights[best].balance
    };
    let common_ancestor = |twin| {
        let pairs = outline.ancestry(best).zip(outline.ancestry(twin));
        pairs
            .take(1 + MAX_STEPS_UP)
            .find_map(|(ours, theirs)| (ours == theirs).then_some(ours))
    };
    (0..elements.len())
        .filter(is_twin)
        .filter_map(common_ancestor)
        .max()
        .unwrap_or(best)
}
