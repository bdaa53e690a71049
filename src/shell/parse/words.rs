//! Words, their expansions, and scripts that are given as words.

use std::ops::Range;

use tree_sitter::Node;

use super::quoting::{Piece, Quoting, name_length, pieces};
use super::source::Source;
use super::{Walker, children, outermost};
use crate::shell::{Expansion, Frame, Host, Ids, Part, StatusRead, Word, arithmetic};

/// Stands in a nested script for a value that the outer shell works out.
const UNKNOWN_VALUE: &str = "${_}";

impl Walker<'_> {
    /// Groups the nodes that touch, which the grammar sometimes splits though they are one word.
    pub(super) fn adjacent<'t>(&self, nodes: &[Node<'t>]) -> Vec<Vec<Node<'t>>> {
        let is_bracket = |node: &Node| !node.is_named() && matches!(node.kind(), "(" | ")");
        let touch = |a: &Node, b: &Node| {
            a.end_byte() == self.range(*b).start && !is_bracket(a) && !is_bracket(b)
        };
        let real: Vec<_> =
            nodes.iter().copied().filter(|node| !self.range(*node).is_empty()).collect();
        real.chunk_by(touch).map(<[Node]>::to_vec).collect()
    }

    pub(super) fn words(&mut self, nodes: &[Node], host: &Host) -> Vec<Word> {
        let groups = self.adjacent(nodes);
        groups.iter().map(|it| self.word(self.cover(it), it, Quoting::Bare, host)).collect()
    }

    /// The word at `range`, whose expansions are under `nodes`.
    pub(super) fn word(
        &mut self,
        range: Range<usize>,
        nodes: &[Node],
        quoting: Quoting,
        host: &Host,
    ) -> Word {
        let (first, mut variables) = (self.next_id(), Vec::new());
        let parts = self.parts(range.clone(), nodes, quoting, host, &mut variables);
        self.finish(range, parts, variables, first)
    }

    pub(super) fn arithmetic_word(
        &mut self,
        range: Range<usize>,
        nodes: &[Node],
        host: &Host,
    ) -> Word {
        let (first, mut variables) = (self.next_id(), Vec::new());
        let part = self.arithmetic(range.clone(), nodes, host, &mut variables);
        self.finish(range, vec![part], variables, first)
    }

    fn finish(
        &mut self,
        range: Range<usize>,
        parts: Vec<Part>,
        mut variables: Vec<String>,
        first: usize,
    ) -> Word {
        variables.sort();
        variables.dedup();
        let span = self.span(range.clone());
        for name in variables.iter().filter(|name| *name == "?" || *name == "PIPESTATUS") {
            let (span, follows) = (span.clone(), self.previous.clone());
            self.hints.status_reads.push(StatusRead { span, is_pipestatus: name != "?", follows });
        }
        let literal = match parts.as_slice() {
            [] => Some(String::new()),
            [Part::Text(text)] => Some(text.clone()),
            _ => None,
        };
        let text = self.source.slice(range).to_owned();
        Word { text, span, literal, parts, variables, commands: self.since(first) }
    }

    fn parts(
        &mut self,
        range: Range<usize>,
        nodes: &[Node],
        quoting: Quoting,
        host: &Host,
        variables: &mut Vec<String>,
    ) -> Vec<Part> {
        let (expansions, ranges) = self.expansions(nodes);
        let mut parts = Vec::new();
        for piece in pieces(self.source, range, quoting, &ranges) {
            match (piece, parts.last_mut()) {
                (Piece::Char(next, _), Some(Part::Text(text))) => text.push(next),
                (Piece::Char(next, _), _) => parts.push(Part::Text(next.into())),
                (Piece::Variable(range), _) => {
                    let name = self.source.slice(range.start + 1..range.end).to_owned();
                    variables.push(name.clone());
                    parts.push(Part::Variable { name, expansion: Expansion::Plain });
                }
                (Piece::Expression(range), _) => {
                    let inside = self.source.slice(range.start + 3..range.end - 2);
                    parts.push(Part::Expression(inside.trim().into()));
                }
                (Piece::Expansion(index), _) => {
                    let part =
                        self.deeper(|it| Some(it.expansion(expansions[index], host, variables)));
                    parts.push(part.unwrap_or(Part::Commands(0..0)));
                }
            }
        }
        parts
    }

    fn expansion(&mut self, node: Node, host: &Host, variables: &mut Vec<String>) -> Part {
        let (range, nodes) = (self.range(node), children(node));
        let text = self.source.slice(range.clone());
        let is_sum = text.starts_with("$((") && text.ends_with("))");
        let frame = match node.kind() {
            "expansion" => return self.parameter(range, &nodes, host, variables),
            "process_substitution" => Frame::ProcessSubstitution(host.clone()),
            // In some places the grammar takes `$((` for a substituted subshell.
            "command_substitution" if !is_sum => Frame::Substitution(host.clone()),
            _ => {
                let (open, close) = if text.starts_with("$[") { (2, 1) } else { (3, 2) };
                let inside = range.start + open..range.end.saturating_sub(close);
                return self.arithmetic(inside, &nodes, host, variables);
            }
        };
        let previous = self.previous.clone();
        let ids = self.statements(&nodes);
        self.previous = previous;
        self.enclose(&ids, &frame);
        Part::Commands(ids)
    }

    /// `${…}`.
    fn parameter(
        &mut self,
        range: Range<usize>,
        nodes: &[Node],
        host: &Host,
        variables: &mut Vec<String>,
    ) -> Part {
        let end = range.end.saturating_sub(1);
        let inside = self.source.slice(range.start + 2..end);
        let named = inside.strip_prefix(['#', '!']).filter(|it| !it.is_empty()).unwrap_or(inside);
        let digits = named.bytes().take_while(u8::is_ascii_digit).count();
        let (name, rest) = named.split_at(name_length(named).max(digits));
        variables.push(name.to_owned());
        let default = rest.strip_prefix(':').unwrap_or(rest).strip_prefix(['-', '=']);
        let operand = end - default.unwrap_or(rest).len()..end;
        let parts = self.parts(operand, nodes, Quoting::Bare, host, variables);
        let expansion = match (&inside[..inside.len() - named.len()], rest) {
            ("", _) if default.is_some() => Expansion::Default(parts),
            ("", _) if rest.is_empty() || rest.starts_with(":?") => Expansion::Plain,
            ("", "[@]" | "[*]") => Expansion::Elements,
            ("#", "[@]" | "[*]") => Expansion::Count,
            _ => Expansion::Changed,
        };
        Part::Variable { name: name.to_owned(), expansion }
    }

    fn arithmetic(
        &mut self,
        range: Range<usize>,
        nodes: &[Node],
        host: &Host,
        variables: &mut Vec<String>,
    ) -> Part {
        self.parts(range.clone(), nodes, Quoting::HereDocument, host, variables);
        let text = self.source.slice(range);
        variables.extend(arithmetic::inspect(text).reads);
        Part::Arithmetic(text.to_owned())
    }

    /// Walks the script that these words hold.
    pub(super) fn nested(&mut self, nodes: &[Node]) -> Ids {
        let (expansions, ranges) = self.expansions(nodes);
        let (mut text, mut offsets) = (String::new(), Vec::new());
        for piece in pieces(self.source, self.cover(nodes), Quoting::Bare, &ranges) {
            let mut buffer = [0; 4];
            let (written, from) = match piece {
                Piece::Char(next, at) => {
                    (&*next.encode_utf8(&mut buffer), at..at + next.len_utf8())
                }
                Piece::Variable(range) | Piece::Expression(range) => {
                    (self.source.slice(range.clone()), range)
                }
                Piece::Expansion(index) => {
                    let runs = |node: Node| node.kind().ends_with("_substitution");
                    let is_known = outermost(expansions[index], runs).is_empty();
                    let range = ranges[index].clone();
                    (if is_known { self.source.slice(range.clone()) } else { UNKNOWN_VALUE }, range)
                }
            };
            text.push_str(written);
            let from = self.source.outermost(from);
            let last = from.end.saturating_sub(1);
            let inner = (from.start..).map(|offset| offset.min(last));
            offsets.extend(inner.take(written.len().saturating_sub(1)).chain([last]));
        }
        let source = Source::new(text, Some(offsets));
        let (first, depth) = (self.next_id(), self.depth);
        Walker {
            hints: self.hints,
            lines: self.lines,
            source: &source,
            previous: first..first,
            depth,
        }
        .script()
    }

    fn expansions<'t>(&self, nodes: &[Node<'t>]) -> (Vec<Node<'t>>, Vec<Range<usize>>) {
        let is_expansion = |node: Node| {
            matches!(
                node.kind(),
                "expansion"
                    | "command_substitution"
                    | "process_substitution"
                    | "arithmetic_expansion"
            )
        };
        let found = nodes.iter().flat_map(|node| outermost(*node, is_expansion));
        found.map(|node| (node, self.range(node))).unzip()
    }

    /// A node's bytes, without the white space that the grammar sometimes puts first.
    fn range(&self, node: Node) -> Range<usize> {
        let text = self.text(node);
        node.start_byte() + text.len() - text.trim_ascii_start().len()
            ..node.start_byte() + text.len()
    }

    fn cover(&self, nodes: &[Node]) -> Range<usize> {
        let ranges = nodes.iter().map(|node| self.range(*node));
        ranges.reduce(|first, last| first.start..last.end).unwrap_or_default()
    }
}
