//! A reader that stops early, and a writer whose broken pipe `pipefail` then counts.

use super::swallowed::Suspect;
use super::syntax::Setting;
use crate::check::finding::Level;
use crate::check::graph::has_word;
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::shell::{Command, has_letter};
use crate::sweep::{Retry, Run, Study};
use crate::trace::{self, Fault};

pub const RULE: Rule = Rule {
    name: "closed-pipe-fails",
    summary: "A pipe into `grep -q` or `head` fails once the output is long",
    why: "`grep -q` and `head` stop reading when they have enough. A writer with more to say then fails on the closed \
          pipe, and under `pipefail` so does the pipeline: a match reads as no match, or the step dies. It is a \
          warning, for calls that print logs, diffs, files or the contents of archives and binaries.",
    fix: "save the output to a file first, or read all of it: `grep PATTERN >/dev/null`, `sed -n 1,20p`",
    examples: examples!("closed-pipe-fails"),
    examine: Examine::Step(examine),
};

fn examine(study: &Study, _: &[Retry]) -> Vec<Draft> {
    study
        .sites
        .iter()
        .map(|site| Suspect::of(study, site))
        .filter(|it| it.site.profile.is_long || prints_a_log(it) || prints_a_file(it))
        .find_map(drill)
        .into_iter()
        .collect()
}

fn prints_a_log(it: &Suspect) -> bool {
    let words = || it.site.words();
    let is_limit = |word: &str| {
        ["--tail", "--max-count", "--lines"].iter().any(|flag| word.starts_with(flag))
            || word.trim_start_matches("-n").parse::<i32>().is_ok()
            || word.contains("..")
    };
    words().any(|word| {
        ["logs", "log", "--log", "--log-failed", "journalctl", "dmesg", "logcat"].contains(&word)
    }) && !words().any(is_limit)
}

/// A file or a diff from history, the listing of an archive, or a download of which only the start is wanted.
fn prints_a_file(it: &Suspect) -> bool {
    let words = || it.site.words();
    let readers = it.script.readers(it.command);
    match it.site.program() {
        _ if words().any(|word| has_word(word, "version stable")) => false,
        "git" if it.site.name() == "git diff" => {
            let is_narrowed = words().any(|word| word == "--");
            !is_narrowed && (it.needs_history() || words().any(|word| word == "--name-only"))
        }
        "git" => {
            it.site.name() == "git show"
                && words().any(|word| word.contains(':') && !word.starts_with('-'))
        }
        "tar" => words().nth(1).is_some_and(|mode| !mode.starts_with("--") && mode.contains('t')),
        "curl" => {
            let wants_start =
                |it: &Command| it.runs_any(&["head"]) || has_letter(it.literal_words(), 'm');
            !it.site.is_local()
                && !has_letter(words(), 'I')
                && readers.first().is_some_and(wants_start)
        }
        _ => false,
    }
}

fn stops_early(reader: &&Command) -> bool {
    let quits = |text: &str| text.trim_end_matches(['}', ';', ' ']).ends_with('q');
    reader.runs_any(&["head"])
        || reader.runs_any(&["awk"]) && reader.literal_words().any(|word| word.contains("exit"))
        || reader.runs_any(&["sed"]) && reader.literal_words().any(quits)
        || reader.runs_any(&["grep"])
            && (has_letter(reader.literal_words(), 'q') || has_letter(reader.literal_words(), 'm'))
}

fn drill(it: Suspect) -> Option<Draft> {
    let Suspect { study, site, script, command } = it;
    let reader = script.readers(command).first().filter(stops_early)?;
    if study.pipefail(script, command) != Setting::On || study.subject.may_fail() {
        return None;
    }
    let mut scenario = if reader.runs_any(&["grep"]) {
        study.deciding(script, reader, true)
    } else {
        study.answering(site, "a line")
    };
    let short = study.drill(scenario.clone())?;
    scenario.fail.push(trace::Rule { target: site.target.clone(), sequence: vec![Fault::Flood] });
    let run = study.prove(scenario, |run: &Run| {
        it.has_failed_in(run)
            && !it.has_failed_in(&short)
            && (run.is_green() != short.is_green() || run.step().outputs != short.step().outputs)
            && !run.timed_out()
    })?;
    let verdict = |it: &Run| match it.is_green() {
        _ if run.is_green() == short.is_green() => {
            let outputs = it.step().outputs.iter().map(|(name, value)| format!("`{name}={value}`"));
            format!("sets [{}]", outputs.collect::<Vec<_>>().join(", "))
        }
        true => "passes".into(),
        false => "fails".into(),
    };
    let draft = Draft::at_site(
        Level::Warning,
        study,
        site,
        format!(
            "`{}` closes the pipe on a long `{}`, and `pipefail` counts that as a failure",
            reader.program()?,
            site.name()
        ),
    )
    .injected_at(site, Fault::Flood)
    .promised("the length of the output makes no difference")
    .happened(format!(
        "the step {} with short output, and {} when more follows it",
        verdict(&short),
        verdict(&run)
    ));
    Some(draft.proved_by(&run))
}
