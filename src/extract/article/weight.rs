//! How much prose each element holds, and how much else.

use super::outline::{Outline, Paragraph};
use crate::extract::html::name::*;

/// So many bytes of each paragraph are not counted as prose, which leaves labels with none.
const LABEL: f32 = 30.0;
/// A paragraph with a larger share in links holds no prose.
const MAX_LINKED: f32 = 0.6;
/// What a byte of such links, and a byte of boilerplate, takes from the balance.
const LINK_COST: f32 = 0.5;
const BOILERPLATE_COST: f32 = 0.05;
/// What a wrapper's balance is worth to its parent, so that the tightest fit wins.
const FADE: f32 = 0.9;
const MIN_TEASER_LINK: f32 = 20.0;
const MAX_TEASER_PROSE: f32 = 600.0;

/// Bytes of text within an element, boilerplate left out.
#[derive(Clone, Copy, Default)]
pub struct Weight {
    pub length: f32,
    pub linked: f32,
    pub prose: f32,
    /// The prose of teasers, which `prose` leaves out.
    pub teasers: f32,
    /// Prose less noise.
    pub balance: f32,
    /// The headline of another page with a few lines about it.
    pub is_teaser: bool,
    paragraphs: u32,
    prose_paragraphs: u32,
    linked_headlines: u32,
}

/// One weight for each element.
pub fn weigh(outline: &Outline) -> Vec<Weight> {
    let mut weights = vec![Weight::default(); outline.elements.len()];
    for paragraph in &outline.paragraphs {
        weights[paragraph.element].add_paragraph(paragraph, outline.name_of(paragraph));
    }
    for (index, element) in outline.elements.iter().enumerate().skip(1).rev() {
        let child = &mut weights[index];
        child.is_teaser = matches!(element.name, DIV | LI | ARTICLE)
            && child.linked_headlines > 0
            && child.prose_paragraphs == 1
            && child.prose < MAX_TEASER_PROSE;
        let (child, parent) = (*child, &mut weights[element.parent]);
        if element.role.is_boilerplate() {
            parent.balance -= BOILERPLATE_COST * child.length;
        } else {
            parent.add_child(child, element.name);
        }
    }
    weights
}

impl Weight {
    fn add_paragraph(&mut self, paragraph: &Paragraph, name: Name) {
        let (length, linked) = (paragraph.range.len() as f32, paragraph.linked as f32);
        let is_link = linked > MAX_LINKED * length;
        let prose = match name {
            _ if is_link => 0.0,
            TD | PRE => length - linked,
            _ => (length - linked - LABEL).max(0.0),
        };
        self.length += length;
        self.linked += linked;
        self.prose += prose;
        self.balance += if prose > 0.0 {
            prose
        } else {
            -LINK_COST * linked
        };
        self.paragraphs += 1;
        self.prose_paragraphs += u32::from(prose > LABEL);
        self.linked_headlines += u32::from(is_link && linked > MIN_TEASER_LINK);
    }

    fn add_child(&mut self, child: Self, name: Name) {
        self.length += child.length;
        self.linked += child.linked;
        self.paragraphs += child.paragraphs;
        self.teasers += child.teasers;
        if child.is_teaser {
            self.teasers += child.prose;
            return;
        }
        self.prose += child.prose;
        self.prose_paragraphs += child.prose_paragraphs;
        self.linked_headlines += child.linked_headlines;
        let is_wrapper = child.paragraphs > 1 && matches!(name, DIV | ARTICLE | MAIN);
        self.balance += if is_wrapper && child.balance > 0.0 {
            FADE * child.balance
        } else {
            child.balance
        };
    }
}
