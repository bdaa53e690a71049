//! An ignore comment without a known rule or a reason.

use crate::check::finding::{Finding, Level};
use crate::check::rule::{Draft, Examine, Rule, examples};

pub const RULE: Rule = Rule {
    name: "invalid-ignore",
    summary: "An ignore comment lacks a known rule or a reason",
    why: "The next reader needs to know which fault was accepted, and why. Until it says both, the comment silences \
          nothing. This is a warning.",
    fix: "write `# stepdrill: ignore[RULE] why this is fine`",
    examples: examples!("invalid-ignore"),
    examine: Examine::Raised,
};

pub fn finding(file: &str, line: u32, problem: String) -> Finding {
    Draft::new(Level::Warning, file, line, problem)
        .promised("a finding that is accepted")
        .happened("the comment has no effect")
        .finish(&RULE, None, None)
}
