//! Commands that are not compound, and redirections.

use std::ops::Range;

use tree_sitter::Node;

use super::quoting::Quoting;
use super::statement::{Unit, is_redirect};
use super::{Walker, children, field, outermost};
use crate::shell::{
    Assignment, Command, CommandId, CommandKind, Frame, Host, Redirect, Word, wrappers,
};

impl Walker<'_> {
    pub(super) fn is_simple(&self, node: Node) -> bool {
        match node.kind() {
            "command"
            | "test_command"
            | "declaration_command"
            | "unset_command"
            | "variable_assignment"
            | "variable_assignments" => true,
            _ => is_arithmetic(node),
        }
    }

    pub(super) fn simple(&mut self, unit: &Unit) {
        let id = self.next_id();
        let mut redirects = Vec::new();
        let mut word_nodes = Vec::new();
        match unit.node {
            Some(node) if is_arithmetic(node) => {
                let (start, end) = (node.start_byte(), node.end_byte());
                let inside = start + 2..end.saturating_sub(2).max(start + 2);
                self.arithmetic_command(CommandKind::Arithmetic, start..end, inside, &[node]);
            }
            node => {
                self.hints.commands.push(Command { id, ..Command::default() });
                (redirects, word_nodes) = pieces(node).into_iter().partition(|it| is_redirect(*it));
            }
        }
        redirects.extend(&unit.redirects);
        word_nodes.extend(redirects.iter().flat_map(|redirect| stray_arguments(*redirect)));
        let (subshells, mut word_nodes): (Vec<_>, Vec<_>) =
            word_nodes.into_iter().partition(|node| node.kind() == "subshell");
        let assignments: Vec<_> =
            word_nodes.extract_if(.., |it| it.kind() == "variable_assignment").collect();

        let mut command = std::mem::take(&mut self.hints.commands[id]);
        command.kind = match unit.node.map(|node| node.kind()) {
            Some("declaration_command") => CommandKind::Declaration,
            Some("variable_assignment" | "variable_assignments") => CommandKind::Assignment,
            _ => command.kind,
        };
        command.assignments = assignments.iter().map(|it| self.assignment(*it, &command)).collect();
        let groups = self.adjacent(&word_nodes);
        command.words.extend(self.words(&word_nodes, &Host::Argument(id)));
        command.redirects = redirects.iter().map(|redirect| self.redirect(*redirect)).collect();
        command.feed = command.redirects.iter().rev().find_map(Redirect::feed);
        command.program_at = wrappers::program_at(&command.words);
        command.kind = match command.program() {
            Some("[" | "test") => CommandKind::Test,
            Some("[[") => CommandKind::Conditional,
            Some("let") => CommandKind::Let,
            _ => command.kind,
        };
        let ranges = unit.node.map(|node| node.byte_range()).into_iter();
        let ranges = ranges.chain(redirects.iter().map(|redirect| head(*redirect)));
        let range = ranges.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        command.span = self.span(range.unwrap_or_default());
        if let Some(script) = wrappers::script_words(&command).and_then(|words| groups.get(words)) {
            command.script = self.nested(&script.concat());
            self.enclose(&command.script, &Frame::Nested(id));
            self.feed(&command.script, command.feed);
        }
        self.hints.commands[id] = command;
        // As in `time ( … )`.
        self.statements(&subshells);
    }

    pub(super) fn arithmetic_command(
        &mut self,
        kind: CommandKind,
        whole: Range<usize>,
        inside: Range<usize>,
        nodes: &[Node],
    ) {
        let id: CommandId = self.next_id();
        self.hints.commands.push(Command {
            id,
            kind,
            span: self.span(whole),
            ..Command::default()
        });
        let word = self.arithmetic_word(inside, nodes, &Host::Argument(id));
        self.hints.commands[id].words.push(word);
    }

    fn assignment(&mut self, node: Node, of: &Command) -> Assignment {
        let target = node.child_by_field_name("name").map_or("", |name| self.text(name));
        let name = target.split('[').next().unwrap_or_default().to_owned();
        let is_partial = name != target || children(node).iter().any(|it| it.kind() == "+=");
        let host = match of.kind {
            CommandKind::Assignment => Host::Assignment { command: of.id, name: name.clone() },
            CommandKind::Declaration => Host::Declaration { command: of.id, name: name.clone() },
            _ => Host::Argument(of.id),
        };
        let first = self.next_id();
        let (value, elements) = match node.child_by_field_name("value") {
            Some(array) if array.kind() == "array" => {
                let nodes: Vec<_> = children(array).into_iter().filter(Node::is_named).collect();
                let elements = self.words(&nodes, &host);
                let whole = Word {
                    text: self.text(array).to_owned(),
                    span: self.span(array.byte_range()),
                    variables: elements.iter().flat_map(|it| it.variables.clone()).collect(),
                    commands: self.since(first),
                    ..Word::default()
                };
                (whole, Some(elements))
            }
            Some(value) => (self.word(value.byte_range(), &[value], Quoting::Bare, &host), None),
            None => (self.word(node.end_byte()..node.end_byte(), &[], Quoting::Bare, &host), None),
        };
        Assignment { name, value, elements, is_partial }
    }

    pub(super) fn redirect(&mut self, node: Node) -> Redirect {
        let nodes = children(node);
        let find = |kind: &str| nodes.iter().copied().find(|child| child.kind() == kind);
        let at = nodes.iter().position(|child| !child.is_named()).unwrap_or(0);
        let operator = nodes.get(at).map_or("", |token| {
            // Mending shortens these two.
            let written = self.source.slice(token.start_byte()..usize::MAX);
            let mended = ["<<<", "<>"].into_iter().find(|long| written.starts_with(long));
            mended.unwrap_or(self.text(*token).trim())
        });
        let operator = operator.to_owned();
        let descriptor = find("file_descriptor").and_then(|it| self.text(it).trim().parse().ok());
        let target = if let Some(body) = find("heredoc_body") {
            let delimiter = find("heredoc_start").map_or("", |it| self.text(it));
            let is_quoted = delimiter.contains(['\'', '"', '\\']);
            let quoting = if is_quoted { Quoting::Verbatim } else { Quoting::HereDocument };
            self.word(body.byte_range(), &[body], quoting, &Host::HereDocument)
        } else {
            let host = if operator == "<<<" { Host::HereDocument } else { Host::Redirect };
            let after = nodes.get(at + 1..at + 2).unwrap_or_default();
            self.words(after, &host).pop().unwrap_or_default()
        };
        Redirect { descriptor, operator, target }
    }
}

fn is_arithmetic(node: Node) -> bool {
    node.kind() == "compound_statement" && node.child(0).is_some_and(|it| it.kind() == "((")
}

/// A command's words, assignments and redirections. The operators of a test are words too.
fn pieces(node: Option<Node>) -> Vec<Node> {
    let Some(node) = node else { return Vec::new() };
    match node.kind() {
        "variable_assignment" => vec![node],
        "test_command" => outermost(node, |part| {
            !matches!(
                part.kind(),
                "test_command"
                    | "unary_expression"
                    | "binary_expression"
                    | "postfix_expression"
                    | "ternary_expression"
                    | "parenthesized_expression"
                    | "redirected_statement"
                    | "command"
                    | "ERROR"
            )
        }),
        _ => children(node),
    }
}

/// The grammar puts the `b` of `a > file b` under the redirection.
fn stray_arguments(redirect: Node) -> Vec<Node> {
    let targets = field(redirect, "destination").into_iter().skip(1);
    targets.chain(field(redirect, "argument")).collect()
}

/// A redirection without the body of a here-document.
fn head(redirect: Node) -> Range<usize> {
    let start = children(redirect).into_iter().find(|child| child.kind() == "heredoc_start");
    redirect.start_byte()..start.unwrap_or(redirect).end_byte()
}
