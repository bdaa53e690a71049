//! Follows a call's value through a step, by having it print a marker, and then through the steps that read it.

use std::cell::LazyCell;
use std::ops::Range;

use super::swallowed::Suspect;
use crate::check::graph::has_word;
use crate::fakes;
use crate::shell::{Command, Frame, Part, Word};
use crate::sweep::{Run, Script};
use crate::trace::Call;
use crate::workflow::{Job, Step, StepKind};

/// It passes for a number, a name, a version and JSON.
const MARKER: &str = "73519";
/// Actions with these words in their names keep whatever text they are given.
const RECORDING_ACTIONS: &str = "commit release pull tag";
/// So do the lines of a script with these, or they take a branch on it.
const RECORDING_LINES: [&str; 7] = ["sed ", "yq ", "git ", "gh ", "[ ", "case ", "test "];

/// What came of a failure that a step hid.
pub struct Harm {
    pub text: String,
    /// Whether it can go unnoticed. A program that needs what was lost would fail the run.
    pub is_silent: bool,
}

impl Harm {
    pub fn goes_unseen(harm: &Option<Self>) -> bool {
        harm.as_ref().is_some_and(|harm| harm.is_silent)
    }

    /// What happened to a step that stayed green.
    pub fn ending(harm: Option<Self>) -> String {
        harm.map_or("the step exited 0".into(), |harm| {
            format!("the step exited 0, and {}", harm.text)
        })
    }
}

impl Suspect<'_> {
    /// Where the call's value goes when it works, and what `harmed` put there instead. `None` if nowhere that lasts.
    pub fn harm_in(&self, harmed: &Run) -> Option<Harm> {
        let marked = self.study.drill(self.study.printing(
            self.site,
            self.script.printer_of(self.command),
            MARKER,
        ))?;
        let (good, bad) = (marked.step(), harmed.step());
        for (kind, good, bad) in
            [("output", &good.outputs, &bad.outputs), ("variable", &good.env, &bad.env)]
        {
            let mut carriers = good.iter().filter(|(_, value)| value.contains(MARKER));
            if let Some((name, value)) = carriers.find_map(|(name, _)| Some((name, bad.get(name)?)))
            {
                let text = match value.lines().next() {
                    None => format!("later steps got an empty {kind} `{name}`"),
                    Some(line) => format!("later steps got `{line}` as the {kind} `{name}`"),
                };
                return Some(Harm { text, is_silent: !self.is_refused_later(name) });
            }
        }
        let writers = self.study.sites.iter().filter(|site| site.profile.effect.is_write());
        writers.into_iter().find_map(|writer| {
            let calls = self.study.calls_of(writer, &marked);
            let carrier =
                calls.iter().find(|call| call.argv.iter().any(|word| word.contains(MARKER)))?;
            // The real tool would most likely refuse an argument that is wholly missing, which the fake does not.
            let is_whole = |call: &Call| {
                call.argv.iter().any(|word| {
                    word.strip_suffix(MARKER)
                        .is_some_and(|start| start.is_empty() || start.ends_with([':', '@']))
                })
            };
            if self.study.calls_of(writer, harmed).is_empty() {
                let text = format!("`{}` was never called", writer.name());
                return Some(Harm { text, is_silent: true });
            }
            // Whoever reads a comment sees the gap in it.
            let is_silent = !carrier.argv.iter().any(|word| word == "comment");
            let text = format!("`{}` was called without the value", writer.name());
            (!is_whole(carrier)).then_some(Harm { text, is_silent })
        })
    }

    /// Whether work follows that may need the value of this name, and nothing that records it or branches on it.
    fn is_refused_later(&self, name: &str) -> bool {
        let subject = self.study.subject;
        let source = &subject.document.source().text;
        let reads = |text: &str| {
            let in_name = |it: char| it.is_alphanumeric() || it == '_' || it == '-';
            text.match_indices(name).any(|(at, _)| {
                text[..at].ends_with(['.', '$', '{'])
                    && !text[at + name.len()..].starts_with(in_name)
            })
        };
        let keeps = |step: &Step| match &step.kind {
            StepKind::Uses { uses, .. } => has_word(&uses.name, RECORDING_ACTIONS),
            StepKind::Run(run) => {
                let script = LazyCell::new(|| {
                    Script::new(String::new(), run.script.raw.clone(), None, [].into())
                });
                let mut readers = (1..).zip(run.script.raw.lines()).filter(|(_, line)| reads(line));
                readers.any(|(number, line)| {
                    let mut commands = script.commands_at(number);
                    RECORDING_LINES.iter().any(|word| line.contains(word))
                        && !commands.clone().any(|it| is_assertion(&script, it))
                        || commands.any(|it| writes_without(it, reads))
                })
            }
            _ => false,
        };
        let is_read_in = |span: &Range<usize>| source.get(span.clone()).is_some_and(reads);
        let mut later_jobs = subject.later_jobs();
        let steps = subject.neighbours().1.iter().chain(later_jobs.clone().flat_map(Job::steps));
        let mut steps = steps.peekable();
        let goes_on = steps.peek().is_some() || later_jobs.next().is_some();
        let decides = source
            .lines()
            .any(|line| line.trim_start_matches([' ', '-']).starts_with("if:") && reads(line));
        goes_on && !decides && !steps.filter(|step| is_read_in(&step.place.span)).any(keeps)
    }
}

/// `if [ "$a" != "$b" ]; then exit 1`, which a lost value trips.
fn is_assertion(script: &Script, test: &Command) -> bool {
    let fails_if_true = |frame: &Frame| matches!(frame, Frame::Condition { on_success, .. } if script.fails_in(on_success));
    test.literal_words().any(|word| word == "!=" || word == "-z")
        && test.frames.iter().any(fails_if_true)
}

/// Whether a write has the value as a part of an argument, which is then still valid without it.
fn writes_without(command: &Command, reads: impl Fn(&str) -> bool) -> bool {
    let is_whole = |word: &Word| match &word.parts[..] {
        [.., Part::Text(_)] => false,
        [.., Part::Text(start), _] => start.ends_with([':', '@', '=']),
        parts => parts.len() == 1,
    };
    // An API would refuse a request with a gap in its address or its headers.
    let argv = command.known_argv();
    command.arguments().iter().any(|word| reads(&word.text) && !is_whole(word))
        && fakes::profile(&argv).effect.is_write()
        && fakes::request(&argv, None).is_none()
}
