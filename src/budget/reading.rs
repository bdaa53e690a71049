//! What a step's text says about where waits may be. It only steers the drills.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use crate::fakes;
use crate::shell::{Command, Environment, Hints, LoopKind, Word};
use crate::trace::StepTrace;
use crate::workflow::{Repository, Step, StepKind, Text};

/// The same step in different drills.
pub type StepKey = (String, u32);

pub fn key(step: &StepTrace) -> StepKey {
    (step.file.clone(), step.line)
}

/// One step, with the scripts and the local action that it runs.
#[derive(Debug, Clone, Default)]
pub struct Reading {
    /// Its name as written.
    pub title: String,
    pub condition: String,
    /// Its `if:` reads more than the job's status.
    pub depends_on_values: bool,
    pub continues_on_error: bool,
    /// It has a `sleep`, a retry or a time limit.
    pub waits: bool,
    /// Something in it may stop a call that takes too long.
    pub stops_calls: bool,
    /// The first and last file line of each `sleep` in its own script.
    pub sleeps: Vec<(u32, u32)>,
    /// The programs that it calls in loops that sleep.
    pub polled: BTreeSet<String>,
    /// The file lines of each loop that no counter or clock ends. For a loop in one of the
    /// repository's scripts, those of the whole step.
    pub open_loops: Vec<(u32, u32)>,
}

/// Reads each step once.
pub struct Reader<'a> {
    repository: &'a Repository,
    known: HashMap<(StepKey, Vec<String>), Rc<Reading>>,
}

impl<'a> Reader<'a> {
    pub fn new(repository: &'a Repository) -> Self {
        Self { repository, known: HashMap::new() }
    }

    pub fn read(&mut self, trace: &StepTrace) -> Rc<Reading> {
        let root = self.repository.root();
        let entry = self.known.entry((key(trace), trace.footprint.scripts.clone()));
        Rc::clone(entry.or_insert_with(|| {
            let mut reading = Reading::default();
            let Ok(document) = self.repository.load(root.join(&trace.file)) else {
                return reading.into();
            };
            let steps = document.steps();
            let is_it = |step: &Step| step.place.line == trace.line && step.number == trace.number;
            let Some((_, step)) = steps.iter().find(|(_, step)| is_it(step)) else {
                return reading.into();
            };
            reading.title = step.title();
            if let Some(condition) = &step.condition {
                reading.condition = condition.raw.split_whitespace().collect::<Vec<_>>().join(" ");
                reading.depends_on_values = !condition.condition.written().paths().is_empty()
                    || condition.raw.to_lowercase().contains("hashfiles");
            }
            reading.continues_on_error = step.continue_on_error.is_some();
            reading.add_step(step);
            if let StepKind::Uses { uses, .. } = &step.kind
                && let Ok(Some(action)) = self.repository.resolve(uses)
            {
                let mut inner = Reading::default();
                action.steps().iter().for_each(|(_, step)| inner.add_step(step));
                reading.waits |= inner.waits;
            }
            let scripts =
                trace.footprint.scripts.iter().filter_map(|it| root.join(it).canonicalize().ok());
            for path in scripts.filter(|path| path.starts_with(root) && path.is_file()) {
                reading.add_script(&std::fs::read_to_string(path).unwrap_or_default(), None);
            }
            reading.into()
        }))
    }
}

impl Reading {
    fn add_step(&mut self, step: &Step) {
        self.waits |= step.timeout_minutes.is_some();
        match &step.kind {
            StepKind::Run(run) => self.add_script(&run.script.raw, Some(&run.script)),
            StepKind::Uses { uses, with } if uses.is_retry() => {
                (self.waits, self.stops_calls) = (true, true);
                if let Some(command) = with.get("command").and_then(|it| it.as_text()) {
                    self.add_script(&command.raw, Some(command));
                }
            }
            _ => {}
        }
    }

    /// `text` is the script's place in the step's file, if it is there.
    fn add_script(&mut self, script: &str, text: Option<&Text>) {
        let hints = Hints::of(script);
        let in_file =
            |(first, last)| text.map(|text| (text.file_line(first), text.file_line(last)));
        for command in &hints.commands {
            let sleeps = command.runs_any(&["sleep"]);
            let mut words = command.literal_words().map(|word| word.rsplit('/').next());
            let stops_calls = words.any(|word| matches!(word, Some("timeout" | "kill")));
            self.sleeps.extend(in_file(command.span.lines).filter(|_| sleeps));
            self.stops_calls |= stops_calls;
            self.waits |= sleeps || declares_wait(command);
        }
        for repeat in &hints.loops {
            let facts = hints.loop_facts(repeat, &Environment::new());
            if facts.sleeps {
                let programs =
                    hints.reached_from(&repeat.commands).into_iter().filter_map(Command::program);
                self.polled.extend(programs.map(String::from));
            }
            let may_end = repeat.kind == LoopKind::For
                || facts.bound.is_some()
                || facts.is_bounded_by_clock
                || facts.is_under_timeout
                || facts.is_over_items
                || !facts.counters.is_disjoint(&facts.exit_reads);
            if !may_end {
                self.open_loops.push(in_file(repeat.span.lines).unwrap_or((0, u32::MAX)));
            }
        }
    }
}

fn declares_wait(command: &Command) -> bool {
    let guess = |word: &Word| word.literal.clone().unwrap_or_else(|| format!("{}1", word.prefix()));
    let argv: Vec<String> = command.argv().iter().map(guess).collect();
    command.words.iter().take(command.program_at).any(|word| word.is("timeout"))
        || retries_itself(&argv)
        || (!argv.is_empty() && fakes::profile(&argv).time_limit.is_some())
}

pub fn retries_itself(argv: &[String]) -> bool {
    argv.iter().any(|word| word == "--retry")
}
