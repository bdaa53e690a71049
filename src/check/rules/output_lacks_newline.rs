//! A file with no final newline, printed just before the delimiter of a multi-line output.

use super::syntax::{is_output_read, writes_for_later_steps};
use crate::check::finding::Level;
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::shell::Command;
use crate::sweep::{Retry, Run, Script, Study, Subject};

pub const RULE: Rule = Rule {
    name: "output-lacks-newline",
    summary: "A file without a final newline swallows the delimiter of an output",
    why: "The closing delimiter of `name<<END` must have a line of its own. After `cat` of a file that ends without a \
          newline it has none, and the runner fails the step. It is a warning, for a file that a tool or an action \
          writes. One that the repository has, or that the shell ends with a newline, is not reported.",
    fix: "print a newline before the delimiter, as in `printf '\\nEND\\n'`",
    examples: examples!("output-lacks-newline"),
    examine: Examine::Step(examine),
};

fn examine(study: &Study, _: &[Retry]) -> Vec<Draft> {
    if !may_print_file_in_block(&study.subject) {
        return Vec::new();
    }
    let script = &study.scripts[0];
    let pairs = script.hints.commands.windows(2);
    pairs.filter_map(|pair| drill(study, script, &pair[0], &pair[1])).take(1).collect()
}

/// Whether a step may be one for this rule, whose verdict depends on the rest of the workflow's text.
pub fn may_print_file_in_block(subject: &Subject) -> bool {
    ["cat", "<<"].iter().all(|word| subject.script.raw.contains(word))
}

fn drill(study: &Study, script: &Script, cat: &Command, closer: &Command) -> Option<Draft> {
    let ([file], [delimiter]) = (cat.arguments(), closer.arguments()) else { return None };
    let opening = format!("<<{}", delimiter.text.trim_matches(['"', '\'']));
    let is_in_block = cat.runs_any(&["cat"])
        && closer.runs_any(&["echo"])
        && script.text.contains(&opening)
        && writes_for_later_steps(cat)
        && !is_output_read(cat);
    let written = file.literal.as_deref().unwrap_or(file.text.trim_matches('"'));
    if !is_in_block || !is_from_a_tool(study, written) {
        return None;
    }
    let mut scenario = study.approaching(script, cat);
    // A run shows which file a variable names, if it is the only one that had to be made up.
    let assumed = || match &study.drill(scenario.clone())?.step().footprint.assumed[..] {
        [only] => Some(only.clone()),
        _ => None,
    };
    let path = file.literal.clone().or_else(assumed);
    scenario.file.extend(path.map(|path| (path, "text".into())));
    let run = study.prove(scenario, Run::lacks_delimiter)?;
    let message = format!("if `{written}` ends without a newline, the runner finds no delimiter");
    let draft = Draft::new(Level::Warning, &script.file, script.line_of(cat), message)
        .related(script.line_of(closer), "this joins the file's last line")
        .injected(format!("`{written}` has no final newline"))
        .promised("later steps get the file's text")
        .happened("the runner threw the value away, and failed the step");
    Some(draft.proved_by(&run))
}

/// What a shell redirects or pipes into a file nearly always ends its last line.
fn is_from_a_tool(study: &Study, path: &str) -> bool {
    let text = &study.subject.document.source().text;
    let is_redirected = text.match_indices(path).any(|(at, _)| {
        let before = text[..at].trim_end_matches(['"', '\'', ' ']);
        let line = before.rsplit('\n').next().unwrap_or_default();
        [">", "tee", "tee -a"].iter().any(|sign| before.ends_with(sign))
            && !["printf '%s' ", "printf \"%s\" ", "echo -n "].iter().any(|it| line.contains(it))
    });
    !is_redirected && !study.subject.repository.root().join(path).exists()
}
