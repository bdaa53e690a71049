//! A command that fails on the left of a pipe, in a shell without `pipefail`.

use super::harm::Harm;
use super::swallowed::{Suspect, gravest, is_check, level_of, required};
use super::syntax::{
    Setting, is_tested, own_frames, readers_of, substitution_of, writes_for_later_steps,
};
use crate::check::finding::Level;
use crate::check::graph::has_word;
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::fakes::Effect;
use crate::shell::{Command, Frame, Hints, Host};
use crate::sweep::{Retry, Runs, Study};

pub const RULE: Rule = Rule {
    name: "pipe-hides-failure",
    summary: "A command fails on the left of a pipe, and the step succeeds",
    why: "A pipeline's status is that of its last command unless `pipefail` is on, and a step with no `shell:` does \
          not have it. It is a warning where the lost command is the step's purpose, or where its empty value reaches \
          an output or a write. It is a note otherwise, and where later work would fail for want of it.",
    fix: "add `shell: bash` to the step, which turns `pipefail` on, or `set -o pipefail` to the script",
    examples: examples!("pipe-hides-failure"),
    examine: Examine::Step(examine),
};

/// Faked programs that are as content with no input as the real ones.
const FORMATTERS: [&str; 8] = [
    "xcpretty",
    "xcbeautify",
    "ts",
    "go-junit-report",
    "tap-spec",
    "pino-pretty",
    "gotestfmt",
    "yq",
];
const INTERPRETERS: [&str; 5] = ["sh", "bash", "dash", "python", "python3"];

fn examine(study: &Study, retries: &[Retry]) -> Vec<Draft> {
    let suspects: Vec<_> = required(study, retries).collect();
    let behind_pipe = suspects.iter().filter_map(|&it| Some((it, piped_starter(&it)?)));
    let indirect = behind_pipe.take(1).filter_map(|(it, starter)| drill_through(it, starter));
    gravest(suspects.iter().copied().filter_map(drill).chain(indirect))
}

/// The step's command that runs the call's function or script into `tee`, with no `pipefail`.
fn piped_starter<'s>(it: &Suspect<'s>) -> Option<&'s Command> {
    let step = &it.study.scripts[0];
    let starters = match it.script.is_step() {
        true => step.callers_of(it.command),
        false => step.starters_of(it.script),
    };
    let is_hidden = |starter: &&Command| {
        readers_of(starter).is_some()
            && step.printer_of(starter).runs_any(&["tee"])
            && substitution_of(starter).is_none()
            && !is_tested(starter)
            && it.study.pipefail(step, starter) == Setting::NeverOn
    };
    starters
        .into_iter()
        .find(is_hidden)
        .filter(|_| it.does_work() && it.study.is_fatal(it.script, it.command))
}

fn drill_through(it: Suspect, starter: &Command) -> Option<(Level, Draft)> {
    let (run, step, level) = (it.lost()?, &it.study.scripts[0], level_of(it.study, true));
    let name = starter.program().or(it.script.file.rsplit('/').next())?;
    let message = format!("`{name}` fails, and the pipe into `tee` hides it");
    let draft = Draft::new(level, &step.file, step.line_of(starter), message)
        .injected_at(it.site, it.site.usual_failure())
        .promised(format!("the step fails if `{name}` does"))
        .happened("the step exited 0, and the job went on");
    Some((level, draft.proved_by(&run)))
}

fn drill(it: Suspect) -> Option<(Level, Draft)> {
    let readers = it.script.hints.commands_in(readers_of(it.command)?);
    let waits_for_job = |it: &Command| it.runs_any(&["wait"]) && !it.arguments().is_empty();
    let is_asked = own_frames(it.command).any(|(frame, _)| match frame {
        Frame::Background => !it.script.hints.commands.iter().any(waits_for_job),
        _ => matches!(frame, Frame::Condition { .. } | Frame::Negation),
    });
    // Any other substitution drops the status too, so that `pipefail` would not help.
    let is_dropped_anyway =
        substitution_of(it.command).is_some_and(|host| !matches!(host, Host::Assignment { .. }));
    // Most real programs refuse empty input, so a fake's silence would prove nothing.
    let may_refuse = |reader: &Command| {
        matches!(it.script.runs(reader), Runs::Fake | Runs::Unknown)
            && !reader.runs_any(&FORMATTERS)
            && !reader.runs_any(&INTERPRETERS)
    };
    // `cmd | true` is a way to write `cmd || true`.
    let is_waived = matches!(readers, [only] if only.words.first().is_some_and(|it| it.is_any(&["true", ":", "echo"])));
    if is_asked
        || is_waived
        || is_dropped_anyway
        || it.study.pipefail(it.script, it.command) != Setting::NeverOn
        || readers.iter().any(may_refuse)
    {
        return None;
    }
    let is_captured = substitution_of(it.command).is_some()
        || readers
            .iter()
            .any(|reader| writes_for_later_steps(reader) && !reader.runs_any(&["tee"]));
    let is_installer =
        it.site.profile.network && readers.iter().any(|reader| reader.runs_any(&INTERPRETERS));
    let is_only_shown = readers.iter().any(|reader| reader.runs_any(&["jq", "head", "wc", "sort"]))
        && readers.iter().all(|reader| reader.redirects.is_empty() && !reader.runs_any(&["tee"]));
    let is_purpose = it.site.profile.effect == Effect::Deploys
        || !is_captured
            && (is_installer || it.does_work() && it.site.program() != "git" && !is_only_shown);
    if it.is_examined()
        || !(is_purpose || is_captured && (it.site.profile.network || it.runs_script()))
    {
        return None;
    }
    let run = it.lost()?;
    let harm = match is_purpose {
        true if is_installer => {
            Some(Harm { text: "nothing was installed".into(), is_silent: !is_used_later(&it) })
        }
        true => Some(Harm { text: "the job went on".into(), is_silent: true }),
        // A local helper that prints a value hardly ever fails.
        false => it.harm_in(&run).filter(|_| it.site.profile.network),
    };
    // What was to be fetched or installed is missed by the work that follows.
    let after = readers.last().map_or(it.command.id, |reader| reader.id) + 1;
    let only_saves = readers.last().is_some_and(|reader| {
        reader.runs_any(&["tee"]) && reader.redirects.iter().any(|it| it.target.is("/dev/null"))
    });
    let needs_output =
        |&id: &usize| id >= after && it.script.runs(it.script.command(id)) == Runs::Fake;
    let soon_shows = is_purpose
        && ((only_saves || it.site.profile.effect != Effect::LocalWork) && it.is_built_upon(after)
            || it.script.flow(it.command.id, false).commands.iter().any(needs_output));
    let level = level_of(
        it.study,
        Harm::goes_unseen(&harm) && !it.is_noticed_in(&run) && !soon_shows && !only_informs(&it),
    );
    let last = readers
        .iter()
        .rev()
        .find(|reader| substitution_of(reader) == substitution_of(it.command))
        .and_then(Command::program)
        .unwrap_or("the last command");
    let draft = it.draft(
        level,
        format!("`{}` fails, and the pipe into `{last}` hides it", it.site.name()),
        &run,
    );
    // The same line in several jobs was copied, and is mended in one go.
    let draft =
        draft.cause(if is_captured { it.site.name() } else { it.script.source(it.command).into() });
    Some((level, draft.happened(Harm::ending(harm))))
}

/// Whether the call is there to fill the job's summary. A check, a write or output that is also logged is not.
fn only_informs(it: &Suspect) -> bool {
    let printer = it.script.printer_of(it.command);
    printer.redirects.iter().any(|it| it.target.reads("GITHUB_STEP_SUMMARY"))
        && !printer.runs_any(&["tee"])
        && !is_check(&it.site.call.argv)
        && !it.site.profile.effect.is_write()
}

/// Whether the job goes on to run a program or a task that the installer's address names, and so would fail for want of it.
fn is_used_later(it: &Suspect) -> bool {
    let address = it
        .site
        .call
        .argv
        .iter()
        .find(|word| word.contains("://"))
        .map(|url| url.to_lowercase())
        .unwrap_or_default();
    let is_named = |program: &str| {
        !INTERPRETERS.contains(&program)
            && address.split(|c: char| !c.is_alphanumeric() && c != '-').any(|word| {
                word == program.trim_end_matches('x')
                    || word == program
                    || program.len() > 2 && word.starts_with(program)
            })
    };
    // `get.tool.io` belongs to the tool, as `raw.githubusercontent.com` does not.
    let maker = address
        .split('/')
        .nth(2)
        .and_then(|host| host.rsplit('.').nth(1))
        .filter(|it| !it.contains("github"));
    let needs_it = |command: &Command| {
        command.program().is_some_and(is_named)
            || command.is_work()
                && maker.is_some_and(|maker| {
                    command
                        .literal_words()
                        .any(|word| !word.contains("://") && has_word(word, maker))
                })
    };
    let runs_it = |hints: &Hints, from| hints.commands.iter().skip(from).any(needs_it);
    let mut later = it.study.subject.neighbours().1.iter().filter_map(|step| step.as_run());
    runs_it(&it.script.hints, it.command.id + 1)
        || later.any(|run| runs_it(&Hints::recalled(&run.script.raw), 0))
}
