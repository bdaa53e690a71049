//! Valid scripts that the grammar gets wrong, rewritten in a copy with every offset kept.
//!
//! Words and operators are read from the original, so a repair only has to get the structure right.

use std::ops::Range;

use tree_sitter::{Node, Tree};

use super::outermost;

const MOST_ROUNDS: usize = 4;

/// Forms that the grammar takes only in some places, each with one that it takes anywhere.
const AFTER_AN_ERROR: &[(&str, &str)] =
    &[("<<<", "<  "), ("<>", "< "), ("10#$", "10+$"), ("[ \\(", "_ \\("), ("[ ! \\(", "_ ! \\(")];

const COMPOUND_STARTS: &[&str] = &["{ ", "{\n", "((", "if ", "for ", "while ", "until ", "case "];

/// Parses `bytes`, and again after each round of repairs.
pub fn mend(mut bytes: Vec<u8>, mut parse: impl FnMut(&[u8]) -> Option<Tree>) -> Option<Tree> {
    unescape_line_starts(&mut bytes);
    let mut tree = parse(&bytes)?;
    for _ in 0..MOST_ROUNDS {
        let mut mended = bytes.clone();
        if tree.root_node().has_error() {
            blank_pattern_operands(&mut mended);
            blank_loop_clauses(&mut mended);
            replace_all(&mut mended, AFTER_AN_ERROR);
        }
        outermost(tree.root_node(), |node| {
            mend_node(node, &mut mended);
            false
        });
        if mended == bytes {
            break;
        }
        bytes = mended;
        tree = parse(&bytes)?;
    }
    Some(tree)
}

fn mend_node(node: Node, bytes: &mut [u8]) {
    let (start, end) = (node.start_byte(), node.end_byte());
    match node.kind() {
        // `!` and `time` are known only before a simple command.
        "!" | "command_name" if matches!(&bytes[start..end], b"!" | b"time") => {
            let next = bytes[end..].trim_ascii_start();
            let is_in_test = node.kind() == "!"
                && node.parent().is_some_and(|it| it.kind() == "unary_expression");
            if !is_in_test && COMPOUND_STARTS.iter().any(|it| next.starts_with(it.as_bytes())) {
                bytes[start..end].fill(b' ');
            }
        }
        // A closing word may follow these without a `;`.
        "subshell" | "compound_statement" => {
            let closes = |word: &&str| bytes[end..].starts_with(word.as_bytes());
            if [" }", " fi", " done", " then", " do", " else"].iter().any(closes) {
                bytes[end] = b';';
            }
        }
        // In `a=$b/$c/d` the assignment is taken to end at the second `$`.
        "variable_assignment"
            if bytes[..end].ends_with(b"$") && bytes[end].is_ascii_alphabetic() =>
        {
            bytes[end - 1] = b'_'
        }
        "heredoc_body" => show_indented_expansions(bytes, start..end),
        "command" | "file_redirect" | "redirected_statement" | "declaration_command" => {
            mend_line_breaks(node, bytes)
        }
        _ => {}
    }
}

/// A line that starts with a backslash, as in `\cp a b`, is read as part of the line before.
fn unescape_line_starts(bytes: &mut [u8]) {
    for at in 0..bytes.len() {
        if let [b'\n', backslash @ b'\\', b'a'..=b'z', ..] = &mut bytes[at..] {
            *backslash = b'_';
        }
    }
}

/// In a here-document, a `$(` after nothing but indentation is passed over.
fn show_indented_expansions(bytes: &mut [u8], body: Range<usize>) {
    let line_start = bytes[..body.start].iter().rposition(|byte| *byte == b'\n').unwrap_or(0);
    for line in bytes[line_start..body.end].split_mut(|byte| *byte == b'\n') {
        let text = line.trim_ascii_start();
        if text.len() < line.len() && (text.starts_with(b"$(") || text.starts_with(b"${")) {
            line[0] = b'_';
        }
    }
}

fn replace_all(bytes: &mut [u8], pairs: &[(&str, &str)]) {
    for at in 0..bytes.len() {
        if let Some((_, new)) =
            pairs.iter().find(|(old, _)| bytes[at..].starts_with(old.as_bytes()))
        {
            bytes[at..at + new.len()].copy_from_slice(new.as_bytes());
        }
    }
}

/// The grammar knows only some arithmetic in `for (( ))`.
fn blank_loop_clauses(bytes: &mut [u8]) {
    for line in bytes.split_mut(|byte| *byte == b'\n') {
        let Some(rest) = line.trim_ascii_start().strip_prefix(b"for") else { continue };
        let Some(inside) = rest.trim_ascii_start().strip_prefix(b"((") else { continue };
        let mut depth = 1;
        let end = inside.iter().position(|byte| {
            depth += i32::from(*byte == b'(') - i32::from(*byte == b')');
            depth == 0
        });
        let start = line.len() - inside.len();
        let clauses = &mut line[start..start + end.unwrap_or(0)];
        clauses.iter_mut().filter(|byte| **byte != b';').for_each(|byte| *byte = b' ');
    }
}

/// After a long pipeline, the next line is sometimes read as more words of the last command. And a word that goes on
/// after a backslash is read as two.
fn mend_line_breaks(node: Node, bytes: &mut [u8]) {
    if node.start_position().row == node.end_position().row {
        return;
    }
    let parts = super::children(node);
    for pair in parts.windows(2) {
        let gap = &mut bytes[pair[0].end_byte()..pair[1].start_byte()];
        let first = gap.iter().position(|byte| !b" \t".contains(byte));
        if first.is_some_and(|at| b"\n#".contains(&gap[at])) {
            gap[0] = b';';
        } else if gap == b"\\\n"
            && pair.iter().all(|it| it.is_named() && !it.kind().ends_with("redirect"))
        {
            gap.copy_from_slice(b"''");
        }
    }
}

/// The operands of `${x//a/b}` and its kin trip the grammar, and hold nothing that hints need,
/// unless they run a command.
fn blank_pattern_operands(bytes: &mut [u8]) {
    for open in 0..bytes.len() {
        let Some(inside) = bytes[open..].strip_prefix(b"${") else { continue };
        let name =
            inside.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
        let rest = &inside[name..];
        let Some(length) = rest.iter().position(|byte| b"{}`\n".contains(byte)) else { break };
        let is_pattern = name > 0 && rest[length] == b'}' && b"/#%".contains(&rest[0]);
        if is_pattern
            && !rest[..length].ends_with(b"\\")
            && !rest[..length].windows(2).any(|it| it == b"$(")
        {
            bytes[open + 2 + name..][..length].fill(b'_');
        }
    }
}
