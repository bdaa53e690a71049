//! A `name<<DELIMITER` block that a failure keeps from being closed.

use super::swallowed::{Suspect, gravest, suspects};
use super::syntax::{substitution_of, writes_for_later_steps};
use crate::check::finding::Level;
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::shell::Command;
use crate::sweep::{Retry, Run, Script, Study};

pub const RULE: Rule = Rule {
    name: "output-left-open",
    summary: "A failure leaves a multi-line output without its closing delimiter",
    why: "When a command fails between `name<<END` and `END`, `-e` ends the script with the block open. The runner \
          throws the value away, and with it all that the command printed. It is a warning where the block was meant \
          to keep the command's errors or the step may fail, and otherwise a note. A block that no line of the script \
          closes is an error.",
    fix: "run the command first and keep its status, then write the whole block, then exit with that status",
    examples: examples!("output-left-open"),
    examine: Examine::Step(examine),
};

fn examine(study: &Study, retries: &[Retry]) -> Vec<Draft> {
    let script = &study.scripts[0];
    let unclosed = script.hints.commands.iter().filter_map(|it| never_closed(study, script, it));
    gravest(unclosed.chain(suspects(study, retries).filter_map(drill)))
}

/// The delimiter that a command opens a block with, as it is written.
fn delimiter_of(command: &Command) -> Option<&str> {
    let words = command.arguments().iter().filter(|_| writes_for_later_steps(command));
    let mut texts = words.map(|word| word.literal.as_deref().unwrap_or(&word.text));
    Some(texts.find_map(|text| text.split_once("<<"))?.1)
}

/// A delimiter that the rest of the script never spells, such as one with quotes of its own.
fn never_closed(study: &Study, script: &Script, opener: &Command) -> Option<(Level, Draft)> {
    let delimiter = delimiter_of(opener).filter(|it| !it.contains(['$', '%', '\\', '\n']))?;
    if script.text.get(opener.span.bytes.end..)?.contains(delimiter) {
        return None;
    }
    let is_rejected = |run: &Run| run.lacks_delimiter() && run.step().exit_code == Some(0);
    let run = study.prove(study.approaching(script, opener), is_rejected)?;
    let message = format!("no line closes the output that `<<{delimiter}` opens");
    let draft = Draft::new(Level::Error, &script.file, script.line_of(opener), message)
        .promised("later steps get the value")
        .happened("the runner found no closing delimiter, and failed the step")
        .fix("end the block with a line that is exactly the text after `<<`");
    Some((Level::Error, draft.proved_by(&run)))
}

fn drill(it: Suspect) -> Option<(Level, Draft)> {
    let Suspect { study, site, script, command } = it;
    if !writes_for_later_steps(command)
        || substitution_of(command).is_some()
        || !study.is_fatal(script, command)
    {
        return None;
    }
    let opener =
        script.hints.commands[..command.id].iter().rfind(|it| delimiter_of(it).is_some())?;
    let run = study.prove(study.failing(site), |run| {
        run.lacks_delimiter() && it.has_failed_in(run) && !study.baseline(site).lacks_delimiter()
    })?;
    let keeps_errors =
        command.redirects.iter().any(|it| it.descriptor == Some(2) && it.operator == ">&");
    let level = if keeps_errors || study.subject.may_fail() { Level::Warning } else { Level::Note };
    let draft = Draft::at_site(
        level,
        study,
        site,
        format!("`{}` fails, and the output around it is never closed", site.name()),
    )
    .related(script.line_of(opener), "this opens the block")
    .injected_at(site, site.usual_failure())
    .promised("later steps get what the command printed")
    .happened("the runner found no closing delimiter, and threw the value away");
    Some((level, draft.proved_by(&run)))
}
