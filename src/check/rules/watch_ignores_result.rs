//! A command that waits for other work, and exits 0 however that ends.

use super::swallowed::{Suspect, level_of, required};
use super::syntax::is_plain;
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::sweep::{Retry, Study, Subject};
use crate::workflow::Step;

pub const RULE: Rule = Rule {
    name: "watch-ignores-result",
    summary: "The step waits for a run that fails, and succeeds",
    why: "`gh run watch` and `docker wait` exit 0 once the work has ended, whatever its result. It is a warning, \
          unless the job goes on to ask for the result.",
    fix: "make the result the command's status",
    examples: examples!("watch-ignores-result"),
    examine: Examine::Step(examine),
};

struct Watcher {
    name: &'static str,
    /// Its reply when the work has failed.
    failure: &'static str,
    /// What a script says when it asks for the result.
    askings: &'static [&'static str],
    fix: &'static str,
}

const WATCHERS: [Watcher; 2] = [
    Watcher {
        name: "gh run watch",
        failure: r#"{"status":"completed","conclusion":"failure"}"#,
        askings: &["--exit-status", "conclusion", "gh run rerun"],
        fix: "add `--exit-status`",
    },
    Watcher {
        name: "docker wait",
        failure: "1",
        askings: &["ExitCode", "$(docker wait"],
        fix: "exit with the status that it prints: `exit \"$(docker wait NAME)\"`",
    },
];

impl Watcher {
    fn is_asked_in(&self, script: &str) -> bool {
        self.askings.iter().any(|word| script.contains(word))
    }

    fn is_asked_after(&self, subject: &Subject) -> bool {
        let mut later = subject.neighbours().1.iter().filter_map(Step::as_run);
        later.any(|run| self.is_asked_in(&run.script.raw))
    }
}

/// For each command that watches, whether a later step asks for its result.
pub fn results_asked_for(subject: &Subject) -> [bool; WATCHERS.len()] {
    WATCHERS.map(|watcher| watcher.is_asked_after(subject))
}

fn examine(study: &Study, retries: &[Retry]) -> Vec<Draft> {
    required(study, retries).filter_map(drill).collect()
}

fn drill(it: Suspect) -> Option<Draft> {
    let watcher = WATCHERS.iter().find(|watcher| it.site.name().starts_with(watcher.name))?;
    let rest = it.script.text.get(it.command.span.bytes.start..).unwrap_or_default();
    if !is_plain(it.command)
        || watcher.is_asked_in(rest)
        || watcher.is_asked_after(&it.study.subject)
    {
        return None;
    }
    let run = it.study.prove(it.study.answering(it.site, watcher.failure), |run| {
        run.is_green() && !it.study.calls_of(it.site, run).is_empty()
    })?;
    let draft = Draft::at_site(
        level_of(it.study, true),
        it.study,
        it.site,
        format!("`{}` exits 0 when the work that it waits for fails", watcher.name),
    )
    .injected("the work that it waits for ends in failure")
    .promised("the step fails if that work does")
    .happened("the step exited 0")
    .fix(watcher.fix);
    Some(draft.proved_by(&run))
}
