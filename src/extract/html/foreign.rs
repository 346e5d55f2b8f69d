//! The open SVG and MathML elements. Within them `<title>`, `<style>` and `<script>` hold markup,
//! and a tag can close itself.

use super::name::*;
use super::tokenizer::Tag;

/// Bounds the search for an end tag's element.
const MAX_DEPTH: usize = 64;

#[derive(Default)]
pub struct Foreign(Vec<Name>);

impl Foreign {
    pub fn is_open(&self) -> bool {
        !self.0.is_empty()
    }

    /// Takes a start tag, and says whether it is foreign.
    pub fn start(&mut self, tag: &Tag) -> bool {
        if breaks_out(tag) {
            self.leave();
            return false;
        }
        let foreign = self.is_current() || matches!(tag.name, SVG | MATH);
        if foreign && self.0.len() < MAX_DEPTH && !tag.closes_itself() {
            self.0.push(tag.name);
        }
        foreign
    }

    pub fn end(&mut self, name: Name) {
        match self.0.iter().rposition(|&open| open == name) {
            Some(index) => self.0.truncate(index),
            // Taken for the end of the HTML element around an unclosed `<svg>`.
            None if name == A || is_only_html(name) => self.leave(),
            None => {}
        }
    }

    /// Whether a start tag would be foreign here.
    fn is_current(&self) -> bool {
        match (self.0.first(), self.0.last()) {
            (Some(&SVG), Some(&(FOREIGNOBJECT | DESC | TITLE))) => false,
            (Some(&MATH), Some(&(MI | MO | MN | MS | MTEXT))) => false,
            _ => self.is_open(),
        }
    }

    fn leave(&mut self) {
        while self.is_current() {
            self.0.pop();
        }
    }
}

fn breaks_out(tag: &Tag) -> bool {
    is_only_html(tag.name)
        || tag.name == FONT
            && tag
                .values(["color", "face", "size"])
                .iter()
                .any(Option::is_some)
}

#[rustfmt::skip]
fn is_only_html(name: Name) -> bool {
    name.is_heading() || matches!(name,
        B | BIG | BLOCKQUOTE | BODY | BR | CENTER | CODE | DD | DIV | DL | DT | EM | EMBED | HEAD
        | HR | I | IMG | LI | LISTING | MENU | META | NOBR | OL | P | PRE | RUBY | S | SMALL | SPAN
        | STRIKE | STRONG | SUB | SUP | TABLE | TT | U | UL | VAR)
}
