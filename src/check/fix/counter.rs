//! `((n++))` as an assignment, whose status is always 0.

use regex::Regex;

use super::edit::{Edit, Patch};
use crate::shell::Command;
use crate::sweep::Script;

pub fn patch(script: &Script, command: &Command) -> Option<Patch> {
    Some(vec![Edit::replace(command.span.bytes.clone(), as_assignment(script.source(command))?)])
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
