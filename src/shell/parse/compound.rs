//! Compound commands: groups, conditionals, loops and functions.

use std::ops::Range;

use tree_sitter::Node;

use super::{Walker, children, field};
use crate::shell::{Arm, Case, CommandKind, Frame, Function, Host, Ids, Keyword, Loop, LoopKind};

impl Walker<'_> {
    pub(super) fn compound(&mut self, node: Node) {
        match node.kind() {
            "if_statement" => self.conditional(node),
            "case_statement" => self.case(node),
            "for_statement" | "c_style_for_statement" | "while_statement" => self.repeat(node),
            "function_definition" => self.function(node),
            kind => {
                // Under an error there may be whole statements too.
                let ids = self.statements(&children(node));
                match kind {
                    "subshell" => self.enclose(&ids, &Frame::Subshell),
                    "compound_statement" => self.enclose(&ids, &Frame::Group),
                    _ => {}
                }
            }
        }
    }

    fn conditional(&mut self, node: Node) {
        let is_clause = |child: &Node| matches!(child.kind(), "elif_clause" | "else_clause");
        let (clauses, own): (Vec<_>, Vec<_>) = children(node).into_iter().partition(is_clause);
        let mut arms = Vec::new();
        for nodes in std::iter::once(own).chain(clauses.into_iter().map(children)) {
            let Some(then) = nodes.iter().position(|node| node.kind() == "then") else {
                self.statements(&nodes);
                continue;
            };
            let condition = self.statements(&nodes[..then]);
            let tested = self.previous.clone();
            arms.push((condition, self.statements(&nodes[then..])));
            self.previous = tested;
        }
        for (index, (condition, body)) in arms.into_iter().enumerate().rev() {
            let rest = self.since(body.end);
            for (ids, on_success) in [(&body, true), (&rest, false)] {
                self.enclose(ids, &Frame::Branch { condition: condition.clone(), on_success });
            }
            let keyword = if index == 0 { Keyword::If } else { Keyword::Elif };
            self.enclose(
                &condition,
                &Frame::Condition { keyword, on_success: body, on_failure: rest },
            );
        }
    }

    fn case(&mut self, node: Node) {
        let word = self.words(&field(node, "value"), &Host::CaseWord).pop().unwrap_or_default();
        let case = self.hints.cases.len();
        self.hints.cases.push(Case { word, arms: Vec::new() });
        let previous = self.previous.clone();
        let items = children(node).into_iter().filter(|child| child.kind() == "case_item");
        for (arm, item) in items.enumerate() {
            self.previous = previous.clone();
            let patterns = self.words(&field(item, "value"), &Host::CaseWord);
            let rest: Vec<_> =
                children(item).into_iter().skip_while(|it| it.kind() != ")").collect();
            let body = self.statements(&rest);
            self.enclose(&body, &Frame::CaseArm { case, arm });
            self.hints.cases[case].arms.push(Arm { patterns, body });
        }
    }

    fn function(&mut self, node: Node) {
        let name = node.child_by_field_name("name").map(|name| self.text(name).to_owned());
        let index = self.hints.functions.len();
        let span = self.span(node.byte_range());
        self.hints.functions.push(Function { name: name.unwrap_or_default(), span, body: 0..0 });
        self.previous = self.since(self.next_id());
        let mut nodes = field(node, "body");
        // The braces of a function are not a group of their own.
        if let [body] = nodes[..]
            && self.text(body).starts_with('{')
        {
            nodes = children(body);
        }
        let body = self.statements(&nodes);
        self.enclose(&body, &Frame::Function(index));
        self.hints.functions[index].body = body;
    }

    fn repeat(&mut self, node: Node) {
        let index = self.hints.loops.len();
        self.hints.loops.push(Loop::default());
        let nodes = children(node);
        let kind = match (node.kind(), nodes.first().map(Node::kind)) {
            ("c_style_for_statement", _) => LoopKind::Arithmetic,
            (_, Some("while")) => LoopKind::While,
            (_, Some("until")) => LoopKind::Until,
            (_, Some("select")) => LoopKind::Select,
            _ => LoopKind::For,
        };
        let [start, test, update] = self.clauses(&nodes);
        let header: Vec<_> = nodes.iter().copied().take_while(|it| it.kind() != "))").collect();
        let items = self.words(&field(node, "value"), &Host::ForList);
        self.clause(start, &header);
        let first = self.next_id();
        self.clause(test, &header);
        if kind != LoopKind::Arithmetic {
            self.statements(&field(node, "condition"));
        }
        let condition = self.since(first);
        let body_node = node.child_by_field_name("body");
        let body = self.statements(&body_node.map(children).unwrap_or_default());
        self.clause(update, &header);
        self.enclose(&body, &Frame::LoopBody(index));
        let (ids, none) = (body.clone(), body.end..body.end);
        self.enclose(
            &condition,
            &match kind {
                LoopKind::Until => {
                    Frame::Condition { keyword: Keyword::Until, on_success: none, on_failure: ids }
                }
                _ => {
                    Frame::Condition { keyword: Keyword::While, on_success: ids, on_failure: none }
                }
            },
        );
        let commands: Ids = self.since(first);
        let variable = match node.child_by_field_name("variable") {
            Some(name) => Some(self.text(name).to_owned()),
            None => self
                .hints
                .commands_in(&(body.end..commands.end))
                .iter()
                .flat_map(|it| it.written())
                .next(),
        };
        self.hints.loops[index] = Loop {
            index,
            kind,
            span: self.span(node.byte_range()),
            variable,
            items,
            condition,
            body,
            commands,
        };
    }

    /// The three clauses of `for (( ))`; none in another loop.
    fn clauses(&self, nodes: &[Node]) -> [Option<Range<usize>>; 3] {
        let find = |kind| nodes.iter().find(|node| node.kind() == kind);
        let (Some(open), Some(close)) = (find("(("), find("))")) else { return Default::default() };
        let mut start = open.end_byte();
        let mut clauses = self.source.slice(start..close.start_byte()).split(';').map(|clause| {
            let range = start..start + clause.len();
            start = range.end + 1;
            (!clause.trim().is_empty()).then_some(range)
        });
        std::array::from_fn(|_| clauses.next().flatten())
    }

    fn clause(&mut self, range: Option<Range<usize>>, header: &[Node]) {
        if let Some(range) = range {
            self.arithmetic_command(CommandKind::LoopClause, range.clone(), range, header);
        }
    }
}
