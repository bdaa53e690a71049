//! Lists, pipelines and redirections.
//!
//! The grammar nests these wrongly: it hangs the `> f` of `a && b > f` on the whole list, and the
//! rest of a line under its `<<EOF`. So a statement is flattened, then grouped as bash groups it.

use tree_sitter::Node;

use super::{Walker, children};
use crate::shell::{Feed, Frame, Ids, Link};

/// A simple or compound command, with what stands around it.
#[derive(Default)]
pub struct Unit<'t> {
    /// Absent for redirections alone.
    pub node: Option<Node<'t>>,
    pub redirects: Vec<Node<'t>>,
    is_piped: bool,
    link: Option<Link>,
    is_negated: bool,
}

impl Walker<'_> {
    /// Walks the statements among these nodes, and passes over the rest.
    pub(super) fn statements(&mut self, nodes: &[Node]) -> Ids {
        let first = self.next_id();
        let mut last = self.since(first);
        for node in nodes {
            match node.kind() {
                "&" => self.enclose(&last, &Frame::Background),
                _ if node.is_named() => {
                    let start = self.next_id();
                    self.deeper(|walker| walker.list(&flatten(*node)));
                    last = self.since(start);
                }
                _ => {}
            }
        }
        self.since(first)
    }

    fn list(&mut self, units: &[Unit]) {
        let first = self.next_id();
        let members: Vec<_> = units
            .chunk_by(|_, next| next.is_piped)
            .map(|pipeline| (pipeline[0].link, self.pipeline(pipeline)))
            .collect();
        if members.len() < 2 {
            return;
        }
        for (index, (before, ids)) in members.iter().enumerate() {
            let after = members.get(index + 1).and_then(|(link, _)| *link);
            let (left, right) = (first..ids.start, self.since(ids.end));
            self.enclose(ids, &Frame::AndOr { before: *before, after, left, right });
        }
    }

    fn pipeline(&mut self, units: &[Unit]) -> Ids {
        let first = self.next_id();
        let previous = self.previous.clone();
        let mut members = Vec::new();
        for unit in units {
            self.previous = previous.clone();
            let start = self.next_id();
            self.unit(unit);
            members.push(self.since(start));
        }
        let length = members.len();
        for (position, ids) in members.iter().enumerate().filter(|_| length > 1) {
            let (left, right) = (first..ids.start, self.since(ids.end));
            self.enclose(ids, &Frame::Pipeline { position, length, left, right });
            self.feed(ids, (position > 0).then_some(Feed::Pipe));
        }
        let all = self.since(first);
        // Mending hides the `!` before a compound command from the grammar.
        let follows_bang = |node: Node| {
            self.source.slice(0..node.start_byte()).trim_end_matches(' ').ends_with('!')
        };
        let is_negated = |unit: &Unit| unit.is_negated || unit.node.is_some_and(follows_bang);
        if units.first().is_some_and(is_negated) {
            self.enclose(&all, &Frame::Negation);
        }
        self.previous = if all.is_empty() { previous } else { all.clone() };
        all
    }

    fn unit(&mut self, unit: &Unit) {
        let Some(node) = unit.node.filter(|node| !self.is_simple(*node)) else {
            return self.simple(unit);
        };
        let (first, previous) = (self.next_id(), self.previous.clone());
        self.compound(node);
        let ids = self.since(first);
        if !unit.redirects.is_empty() {
            self.previous = previous;
            let redirects: Vec<_> = unit.redirects.iter().map(|it| self.redirect(*it)).collect();
            self.feed(&ids, redirects.iter().rev().find_map(|redirect| redirect.feed()));
            self.enclose(&ids, &Frame::Redirected(redirects.into()));
        }
    }
}

pub fn is_redirect(node: Node) -> bool {
    node.kind().ends_with("_redirect")
}

/// It does not recurse, because a long list is as deep as it is long.
fn flatten(statement: Node) -> Vec<Unit> {
    let mut units: Vec<Unit> = Vec::new();
    let mut next = Some(Unit::default());
    let mut pending = vec![statement];
    while let Some(node) = pending.pop() {
        match node.kind() {
            "list" | "pipeline" | "negated_command" | "redirected_statement" => {
                pending.extend(children(node).into_iter().rev());
            }
            "|" | "|&" => next = Some(Unit { is_piped: true, ..Unit::default() }),
            "&&" => next = Some(Unit { link: Some(Link::And), ..Unit::default() }),
            "||" => next = Some(Unit { link: Some(Link::Or), ..Unit::default() }),
            "!" => next.get_or_insert_default().is_negated ^= true,
            _ if is_redirect(node) => {
                units.extend(next.take());
                if let Some(unit) = units.last_mut() {
                    unit.redirects.push(node);
                }
                if node.kind() == "heredoc_redirect" {
                    let right = node.child_by_field_name("right");
                    let continues = |child: &Node| {
                        matches!(child.kind(), "pipeline" | "&&" | "||")
                            || is_redirect(*child)
                            || Some(*child) == right
                    };
                    pending.extend(children(node).into_iter().filter(continues).rev());
                }
            }
            _ if node.is_named() => {
                units.push(Unit { node: Some(node), ..next.take().unwrap_or_default() });
            }
            _ => {}
        }
    }
    units
}
