//! Where html5ever's tree builder puts its nodes, which become a `select` document.

use html5ever::tendril::StrTendril;
use html5ever::tree_builder::{ElementFlags, NodeOrText, QuirksMode, TreeSink};
use html5ever::{Attribute, ExpandedName, QualName};
use select::document::Document;
use select::node::{Data, Raw};
use std::borrow::Cow;

/// Counts open elements, and unclosed formatting tags once more.
pub const MAX_DEPTH: usize = 1000;
pub const MAX_ATTRIBUTES: usize = 256;
/// An unclosed `<a>` or `<b>` is repeated in every later paragraph, so long values take room too.
const BYTES_IN_A_PART: usize = 64;

pub fn too_deep() -> String {
    format!("the page's tags are nested more than {MAX_DEPTH} deep")
}

/// The nodes in the order of their making. The first stands for the document.
pub struct Arena {
    nodes: Vec<Raw>,
    parts_left: usize,
}

impl Arena {
    /// With room for so many nodes and attributes.
    pub fn new(parts_left: usize) -> Self {
        let mut arena = Arena {
            nodes: Vec::new(),
            parts_left,
        };
        arena.add_root();
        arena
    }

    pub fn is_full(&self) -> bool {
        self.parts_left == 0
    }

    pub fn attribute_count(&self, node: usize) -> usize {
        match &self.nodes[node].data {
            Data::Element(_, attributes) => attributes.len(),
            _ => 0,
        }
    }

    fn add(&mut self, data: Data) -> usize {
        let index = self.nodes.len();
        self.parts_left = self.parts_left.saturating_sub(1);
        self.nodes.push(Raw {
            index,
            parent: None,
            prev: None,
            next: None,
            first_child: None,
            last_child: None,
            data,
        });
        index
    }

    fn add_root(&mut self) {
        self.add(Data::Comment(StrTendril::new()));
    }

    /// Puts `child` in `parent`, before `next` or at the end. Adjacent texts are joined.
    fn insert(&mut self, parent: usize, next: Option<usize>, child: NodeOrText<usize>) {
        if let NodeOrText::AppendNode(node) = &child {
            self.remove_from_parent(node);
        }
        let prev = next.map_or(self.nodes[parent].last_child, |next| self.nodes[next].prev);
        let child = match (child, prev.map(|prev| &mut self.nodes[prev].data)) {
            (NodeOrText::AppendText(text), Some(Data::Text(before))) => {
                return before.push_tendril(&text);
            }
            (NodeOrText::AppendText(text), _) => self.add(Data::Text(text)),
            (NodeOrText::AppendNode(node), _) => node,
        };
        self.nodes[child].parent = Some(parent);
        self.link(parent, prev, Some(child));
        self.link(parent, Some(child), next);
    }

    /// Makes neighbours of two children. `None` is the start or the end of `parent`.
    fn link(&mut self, parent: usize, prev: Option<usize>, next: Option<usize>) {
        match prev {
            Some(prev) => self.nodes[prev].next = next,
            None => self.nodes[parent].first_child = next,
        }
        match next {
            Some(next) => self.nodes[next].prev = prev,
            None => self.nodes[parent].last_child = prev,
        }
    }

    /// Each node's place in the document's order, if it is in the document.
    fn places(&self) -> Result<Vec<Option<usize>>, String> {
        let mut places = vec![None; self.nodes.len()];
        let mut waiting = Vec::from_iter(self.nodes[0].first_child.map(|first| (first, 1)));
        let mut count = 0;
        while let Some((index, depth)) = waiting.pop() {
            if depth > MAX_DEPTH {
                return Err(too_deep());
            }
            places[index] = Some(count);
            count += 1;
            waiting.extend(self.nodes[index].next.map(|next| (next, depth)));
            waiting.extend(
                self.nodes[index]
                    .first_child
                    .map(|child| (child, depth + 1)),
            );
        }
        Ok(places)
    }
}

impl TreeSink for Arena {
    type Handle = usize;
    type Output = Result<Document, String>;

    /// `select` takes the order of its nodes for the document's.
    fn finish(mut self) -> Self::Output {
        let places = self.places()?;
        self.nodes.retain_mut(|node| {
            for link in [
                &mut node.parent,
                &mut node.prev,
                &mut node.next,
                &mut node.first_child,
                &mut node.last_child,
            ] {
                *link = link.and_then(|index| places[index]);
            }
            places[node.index].map(|place| node.index = place).is_some()
        });
        self.nodes.sort_unstable_by_key(|node| node.index);
        Ok(Document { nodes: self.nodes })
    }

    fn get_document(&mut self) -> usize {
        0
    }

    fn elem_name<'a>(&'a self, target: &'a usize) -> ExpandedName<'a> {
        match &self.nodes[*target].data {
            Data::Element(name, _) => name.expanded(),
            _ => unreachable!("html5ever asks only for the names of elements"),
        }
    }

    fn create_element(
        &mut self,
        name: QualName,
        attributes: Vec<Attribute>,
        flags: ElementFlags,
    ) -> usize {
        let parts = attributes
            .iter()
            .map(|attribute| 1 + attribute.value.len() / BYTES_IN_A_PART);
        self.parts_left = self.parts_left.saturating_sub(parts.sum());
        let attributes = match self.parts_left {
            0 => Vec::new(),
            _ => attributes
                .into_iter()
                .map(|attribute| (attribute.name, attribute.value))
                .collect(),
        };
        let element = self.add(Data::Element(name, attributes));
        if flags.template {
            self.add_root();
        }
        element
    }

    fn get_template_contents(&mut self, template: &usize) -> usize {
        template + 1
    }

    fn create_comment(&mut self, text: StrTendril) -> usize {
        self.add(Data::Comment(text))
    }

    fn create_pi(&mut self, _target: StrTendril, text: StrTendril) -> usize {
        self.create_comment(text)
    }

    fn append(&mut self, parent: &usize, child: NodeOrText<usize>) {
        self.insert(*parent, None, child);
    }

    fn append_before_sibling(&mut self, sibling: &usize, child: NodeOrText<usize>) {
        if let Some(parent) = self.nodes[*sibling].parent {
            self.insert(parent, Some(*sibling), child);
        }
    }

    fn append_based_on_parent_node(
        &mut self,
        table: &usize,
        otherwise: &usize,
        child: NodeOrText<usize>,
    ) {
        match self.nodes[*table].parent {
            Some(_) => self.append_before_sibling(table, child),
            None => self.append(otherwise, child),
        }
    }

    fn add_attrs_if_missing(&mut self, target: &usize, added: Vec<Attribute>) {
        let Data::Element(_, attributes) = &mut self.nodes[*target].data else {
            return;
        };
        for Attribute { name, value } in added {
            if attributes.len() < MAX_ATTRIBUTES
                && attributes.iter().all(|(known, _)| *known != name)
            {
                attributes.push((name, value));
            }
        }
    }

    fn remove_from_parent(&mut self, target: &usize) {
        let node = &mut self.nodes[*target];
        if let (Some(parent), prev, next) = (node.parent.take(), node.prev.take(), node.next.take())
        {
            self.link(parent, prev, next);
        }
    }

    fn reparent_children(&mut self, from: &usize, to: &usize) {
        while let Some(child) = self.nodes[*from].first_child {
            self.append(to, NodeOrText::AppendNode(child));
        }
    }

    fn same_node(&self, one: &usize, other: &usize) -> bool {
        one == other
    }

    fn append_doctype_to_document(&mut self, _: StrTendril, _: StrTendril, _: StrTendril) {}

    fn parse_error(&mut self, _: Cow<'static, str>) {}

    fn set_quirks_mode(&mut self, _: QuirksMode) {}
}
