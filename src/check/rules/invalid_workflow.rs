//! A file that GitHub would reject.

use crate::check::finding::{Finding, Level};
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::workflow::Repository;
use crate::{Error, Result};

pub const RULE: Rule = Rule {
    name: "invalid-workflow",
    summary: "GitHub would reject the file",
    why: "No job of an invalid workflow starts, its alerts included, and no `workflow_run` listener hears of it. \
          This is always an error. The other files are still checked.",
    fix: "correct the line that the message names",
    examples: examples!("invalid-workflow"),
    examine: Examine::Raised,
};

/// Any other error is passed on: a file that cannot be read is not the workflow's fault.
pub fn finding(repository: &Repository, error: Error) -> Result<Finding> {
    let Error::Invalid { path, line, message } = error else { return Err(error) };
    let file = repository.relative(&path).to_string_lossy().into_owned();
    let draft = Draft::new(Level::Error, &file, line, message)
        .promised("the file's jobs run")
        .happened("the file does not load");
    Ok(Finding {
        replay: vec!["stepdrill".into(), "run".into(), file],
        ..draft.finish(&RULE, None, None)
    })
}
