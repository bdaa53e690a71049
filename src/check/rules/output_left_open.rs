//! A `name<<DELIMITER` block that a failure keeps from being closed.

use super::swallowed::{Suspect, gravest, suspects};
use super::syntax::{substitution_of, writes_for_later_steps};
use crate::check::finding::Level;
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::shell::Command;
use crate::sweep::{Retry, Study};

pub const RULE: Rule = Rule {
    name: "output-left-open",
    summary: "A failure leaves a multi-line output without its closing delimiter",
    why: "When a command fails between `name<<END` and `END`, `-e` ends the script with the block open. The runner \
          throws the value away, and with it all that the command printed. It is a warning where the block was meant \
          to keep the command's errors or the step may fail, and otherwise a note.",
    fix: "run the command first and keep its status, then write the whole block, then exit with that status",
    examples: examples!("output-left-open"),
    examine: Examine::Step(examine),
};

fn examine(study: &Study, retries: &[Retry]) -> Vec<Draft> {
    gravest(suspects(study, retries).filter_map(drill))
}

fn drill(it: Suspect) -> Option<(Level, Draft)> {
    let Suspect { study, site, script, command } = it;
    if !writes_for_later_steps(command)
        || substitution_of(command).is_some()
        || !study.is_fatal(script, command)
    {
        return None;
    }
    let opens = |it: &&Command| {
        writes_for_later_steps(it) && it.arguments().iter().any(|word| word.text.contains("<<"))
    };
    let opener = script.hints.commands[..command.id].iter().rfind(opens)?;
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
