//! Runs a rule's selector over a document, in one pass for each of its steps.

use super::dom::Dom;
use crate::policy::rules::selector::{Comparison, Relation, Selector, Step, Test};
use select::node::Node;
use select::predicate::Predicate;
use std::collections::HashMap;

/// The indexes of the elements that match, in the page's order.
pub fn select(dom: &Dom, selector: &Selector) -> Vec<usize> {
    let places = places(dom);
    let mut found = vec![false; dom.len()];
    for steps in &selector.0 {
        let matched = steps.iter().fold(None, |before, step| {
            Some(advance(dom, &places, step, before))
        });
        for (found, matched) in found.iter_mut().zip(matched.unwrap_or_default()) {
            *found |= matched;
        }
    }
    (0..dom.len()).filter(|index| found[*index]).collect()
}

/// Which nodes match `step`, given those that matched the step before.
fn advance(dom: &Dom, places: &[Place], step: &Step, before: Option<Vec<bool>>) -> Vec<bool> {
    let compound = Compound {
        dom,
        places,
        tests: &step.tests,
    };
    let mut related = vec![before.is_none(); dom.len()];
    let mut matched = vec![false; dom.len()];
    for node in dom.elements() {
        let index = node.index();
        let (neighbour, at_any_distance) = match step.relation {
            Relation::Child => (node.raw().parent, false),
            Relation::Descendant => (node.raw().parent, true),
            Relation::NextSibling => (places[index].previous, false),
            Relation::LaterSibling => (places[index].previous, true),
        };
        if let (Some(before), Some(neighbour)) = (&before, neighbour) {
            related[index] = before[neighbour] || (at_any_distance && related[neighbour]);
        }
        matched[index] = related[index] && node.is(compound);
    }
    matched
}

/// An element's place among its sibling elements.
#[derive(Clone, Copy, Default)]
struct Place {
    previous: Option<usize>,
    nth: usize,
    nth_of_type: usize,
    is_last: bool,
}

fn places(dom: &Dom) -> Vec<Place> {
    let mut places = vec![Place::default(); dom.len()];
    for parent in dom.elements() {
        let mut of_type = HashMap::new();
        let mut previous = None;
        for (nth, child) in (1..).zip(parent.children().filter(|child| child.name().is_some())) {
            let nth_of_type = *of_type
                .entry(child.name())
                .and_modify(|count| *count += 1)
                .or_insert(1);
            places[child.index()] = Place {
                previous,
                nth,
                nth_of_type,
                is_last: false,
            };
            previous = Some(child.index());
        }
        if let Some(last) = previous {
            places[last].is_last = true;
        }
    }
    places
}

#[derive(Clone, Copy)]
struct Compound<'a> {
    dom: &'a Dom,
    places: &'a [Place],
    tests: &'a [Test],
}

impl Predicate for Compound<'_> {
    fn matches(&self, node: &Node) -> bool {
        let place = self.places[node.index()];
        self.tests.iter().all(|test| match test {
            Test::Name(name) => node
                .name()
                .is_some_and(|own| own.eq_ignore_ascii_case(name)),
            Test::Attribute(name, comparison, wanted) => {
                node.attr(name).is_some_and(|value| match comparison {
                    Comparison::Equals => value == wanted,
                    Comparison::HasWord => {
                        value.split_ascii_whitespace().any(|word| word == wanted)
                    }
                    Comparison::StartsWith => value.starts_with(wanted),
                    Comparison::EndsWith => value.ends_with(wanted),
                    Comparison::Contains => value.contains(wanted),
                })
            }
            Test::NthChild(nth) => place.nth == *nth,
            Test::NthOfType(nth) => place.nth_of_type == *nth,
            Test::LastChild => place.is_last,
            Test::Contains(text) => self.dom.text(*node).contains(text),
            Test::Not(tests) => !node.is(Compound { tests, ..*self }),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_part_of_the_subset_selects_what_a_browser_would() {
        let dom = Dom::whole(
            "<div id=top class='a md:b'><p id=p1 lang=en-GB>Year</p> <b id=b1></b><p id=p2><b id=b2></b></p></div><p id=p3>",
        )
        .unwrap();
        for (selector, ids) in [
            ("P", "p1 p2 p3"),
            ("#top b", "b1 b2"),
            (r".a.md\:b > b", "b1"),
            ("p + *", "b1"),
            ("#p1 ~ p", "p2"),
            ("#p3, [lang], p[lang]", "p1 p3"),
            ("[lang^=en][lang$=GB][lang*='-'][lang='en-GB']", "p1"),
            ("[class~=md]", ""),
            ("div > :first-child, div > :last-child", "p1 p2"),
            ("div > :nth-child(2), p:nth-of-type(2)", "b1 p2"),
            ("p:not([lang]):not(#p3)", "p2"),
            ("p:contains('Year') + b", "b1"),
        ] {
            let found = select(&dom, &selector.parse().unwrap());
            let nodes = found.iter().flat_map(|index| dom.nodes(*index..index + 1));
            assert_eq!(
                Vec::from_iter(nodes.filter_map(|node| node.attr("id"))).join(" "),
                ids,
                "{selector}"
            );
        }
    }
}
