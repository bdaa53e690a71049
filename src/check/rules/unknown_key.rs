//! Something in a file that stepdrill does not know.

use crate::check::finding::{Finding, Level};
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::workflow::{Document, Repository};

pub const RULE: Rule = Rule {
    name: "unknown-key",
    summary: "A key or a value is not one that stepdrill knows",
    why: "It may be a slip that makes GitHub reject the file, or something that GitHub has added since. Drills leave \
          it out, so they may differ from a real run. This is always a note.",
    fix: "correct it, if it is a slip",
    examples: examples!("unknown-key"),
    examine: Examine::Raised,
};

pub fn findings(repository: &Repository, document: &Document) -> Vec<Finding> {
    let file = repository.relative(document.path()).to_string_lossy().into_owned();
    let drafts = document.source().warnings.iter().map(|it| {
        Draft::new(Level::Note, &file, it.line, &it.message)
            .cause(format!("{} {}", it.line, it.message))
    });
    drafts
        .map(|draft| {
            draft
                .promised("GitHub acts on it")
                .happened("the drills left it out")
                .finish(&RULE, None, None)
        })
        .collect()
}
