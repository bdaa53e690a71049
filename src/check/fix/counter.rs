//! `((n++))` as an assignment, whose status is always 0.

use regex::Regex;

use super::edit::{Edit, Patch};
use crate::shell::{Command, Frame};
use crate::sweep::Script;

/// The script's other counters go with it: the rules show only the first that a drill dies of.
pub fn patch(script: &Script, guilty: &Command) -> Option<Patch> {
    as_assignment(script.source(guilty))?;
    let is_a_test = |it: &Command| {
        let tests = |frame: &Frame| {
            matches!(
                frame,
                Frame::Condition { .. } | Frame::Negation | Frame::AndOr { after: Some(_), .. }
            )
        };
        it.frames.iter().any(tests) || script.is_status_read(it)
    };
    let is_alike = |it: &&Command| it.kind == guilty.kind && !it.is_nested() && !is_a_test(it);
    let rewrite = |it: &Command| {
        Some(Edit::replace(it.span.bytes.clone(), as_assignment(script.source(it))?))
    };
    let has_ignores = script.text.contains("stepdrill:");
    let commands = script.hints.commands.iter();
    Some(
        commands
            .filter(|it| it.id == guilty.id || !has_ignores && is_alike(it))
            .filter_map(rewrite)
            .collect(),
    )
}

/// `None` for anything but one variable that goes up or down.
pub fn as_assignment(command: &str) -> Option<String> {
    let sum = match command.strip_prefix("let ") {
        Some(sum) => sum.trim().trim_matches(['"', '\'']),
        None => command.strip_prefix("((")?.strip_suffix("))")?.trim(),
    };
    let form = Regex::new(r"^(?:(\w+) *(?:\+\+|--)|(?:\+\+|--) *(\w+)|(\w+) *[+-]= *(\$?\w+))$");
    let found = form.ok()?.captures(sum)?;
    let name = found.iter().skip(1).flatten().next()?.as_str();
    let sign = if sum.contains('+') { '+' } else { '-' };
    let step = found.get(4).map_or("1", |it| it.as_str());
    Some(format!("{name}=$(({name} {sign} {step}))"))
}

#[cfg(test)]
mod tests {
    use super::as_assignment;

    #[test]
    fn only_plain_counting_is_rewritten() {
        for (written, wanted) in [
            ("((n++))", Some("n=$((n + 1))")),
            ("(( --left ))", Some("left=$((left - 1))")),
            ("let \"sum += size\"", Some("sum=$((sum + size))")),
            ("((a++, b++))", None),
            ("((n -= a + b))", None),
            ("((seen[$key]++))", None),
        ] {
            assert_eq!(as_assignment(written).as_deref(), wanted);
        }
    }
}
