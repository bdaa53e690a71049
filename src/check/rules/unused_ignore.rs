//! An ignore comment that silences nothing.

use crate::check::finding::{Finding, Level};
use crate::check::rule::{Draft, Examine, Rule, examples};

pub const RULE: Rule = Rule {
    name: "unused-ignore",
    summary: "An ignore comment silences nothing",
    why: "The fault is gone, or the comment is in the wrong place. Left there, it would hide the next fault of that \
          kind. This is a warning, and is raised only where every step that the comment covers was drilled.",
    fix: "remove the comment, or move it to the line that the finding names",
    examples: examples!("unused-ignore"),
    examine: Examine::Raised,
};

pub fn finding(file: &str, line: u32, rule: &str) -> Finding {
    Draft::new(Level::Warning, file, line, format!("there is no `{rule}` to ignore here"))
        .promised("a finding that is accepted")
        .happened("the rule found nothing in the lines that the comment covers")
        .finish(&RULE, None, None)
}
