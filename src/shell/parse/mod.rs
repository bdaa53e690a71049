//! From tree-sitter's tree to hints. No type of tree-sitter's leaves this module.
//!
//! Commands get their ids in the order written, so each construct holds a range of them. Once a
//! construct has been walked it adds its frame to all of those, which puts inner frames first.

mod compound;
mod mend;
mod quoting;
mod simple;
mod source;
mod statement;
mod words;

use std::ops::Range;

use tree_sitter::Node;

use super::{Feed, Frame, Hints, Ids, Span};
use crate::workflow::yaml::line_of;
use source::Source;

/// Keeps the walk well within a thread's stack.
const MOST_DEPTH: usize = 64;

pub fn hints(script: &str) -> Hints {
    let mut hints = Hints::default();
    let breaks = script.match_indices('\n').map(|(at, _)| at + 1);
    let lines: Vec<_> = std::iter::once(0).chain(breaks).collect();
    let source = Source::new(script.to_owned(), None);
    Walker { hints: &mut hints, lines: &lines, source: &source, previous: 0..0, depth: 0 }.script();
    hints
}

struct Walker<'a> {
    hints: &'a mut Hints,
    /// The offset at which each line of the outermost script starts.
    lines: &'a [usize],
    source: &'a Source,
    /// The commands whose status `$?` holds at this point.
    previous: Ids,
    depth: usize,
}

impl Walker<'_> {
    fn script(&mut self) -> Ids {
        let tree = self.source.parse();
        self.hints.has_errors |= tree.as_ref().is_none_or(|tree| tree.root_node().has_error());
        let Some(tree) = tree else { return self.since(self.next_id()) };
        self.statements(&[tree.root_node()])
    }

    /// Runs `walk` one level down, unless that is too deep.
    fn deeper<T: Default>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= MOST_DEPTH {
            self.hints.has_errors = true;
            return T::default();
        }
        self.depth += 1;
        let result = walk(self);
        self.depth -= 1;
        result
    }

    fn next_id(&self) -> usize {
        self.hints.commands.len()
    }

    fn since(&self, first: usize) -> Ids {
        first..self.next_id()
    }

    fn enclose(&mut self, ids: &Ids, frame: &Frame) {
        for command in &mut self.hints.commands[ids.clone()] {
            command.frames.push(frame.clone());
        }
    }

    /// Gives this input to each command that has none from a construct further in.
    fn feed(&mut self, ids: &Ids, feed: Option<Feed>) {
        for command in &mut self.hints.commands[ids.clone()] {
            command.feed = command.feed.or(feed);
        }
    }

    fn text(&self, node: Node) -> &str {
        self.source.slice(node.byte_range())
    }

    fn span(&self, range: Range<usize>) -> Span {
        let bytes = self.source.outermost(range);
        let last = bytes.end.saturating_sub(1).max(bytes.start);
        Span { lines: (line_of(self.lines, bytes.start), line_of(self.lines, last)), bytes }
    }
}

fn children(node: Node) -> Vec<Node> {
    node.children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

fn field<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

/// The nodes at or under `root` that pass the test, in order, without those inside them.
fn outermost<'t>(root: Node<'t>, mut test: impl FnMut(Node<'t>) -> bool) -> Vec<Node<'t>> {
    let mut found = Vec::new();
    let mut cursor = root.walk();
    loop {
        if test(cursor.node()) {
            found.push(cursor.node());
        } else if cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return found;
            }
        }
    }
}
