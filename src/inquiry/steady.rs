//! Rewrites a scenario so that it names steps and calls by what they are, not by where they stand.
//!
//! Each change is kept only if the drill then plays exactly as before.

use super::seen::Seen;
use crate::trace::{Call, Match, Place, Scenario, StepTrace};
use crate::workflow::Document;

/// Enough to tell one call from its neighbours.
const MOST_CANDIDATES: usize = 12;
/// How much of an argument may stand for it.
const SHORTEST_PART: usize = 4;
const LONGEST_PART: usize = 80;

/// The id or the name of a step, where that finds it alone.
fn name_of(
    document: &Document,
    job: Option<&str>,
    wanted: &str,
) -> Option<(Option<String>, String)> {
    let found = document.select_step(job, wanted).ok()?;
    let job = found.job.map(|job| job.id.clone());
    let name = found.step.id.clone().unwrap_or_else(|| found.step.title());
    let again = document.select_step(job.as_deref(), &name).ok()?;
    (again.step.number == found.step.number).then_some((job, name))
}

/// The fault rules' matches, and then the reply rules'.
fn targets(scenario: &mut Scenario) -> impl Iterator<Item = &mut Match> {
    let faults = scenario.fail.iter_mut().map(|rule| &mut rule.target);
    faults.chain(scenario.reply.iter_mut().map(|rule| &mut rule.target))
}

impl Seen<'_> {
    /// Names steps by id or name, and calls by their step's id and their words.
    pub fn steadied(mut self) -> Self {
        let (document, Scenario { job, step, replace_step, .. }) =
            (self.document, self.scenario.clone());
        if let Some((job, name)) = step.and_then(|step| name_of(document, job.as_deref(), &step)) {
            self.attempt(|it| (it.job, it.step) = (job, Some(name)));
        }
        for (index, (wanted, ending)) in replace_step.into_iter().enumerate() {
            let (job, step) = wanted
                .split_once('/')
                .map_or((job.as_deref(), &*wanted), |(job, step)| (Some(job), step));
            if let Some((job, name)) =
                name_of(document, job, step).filter(|_| step.parse::<usize>().is_ok())
            {
                let name = job.map_or(name.clone(), |job| format!("{job}/{name}"));
                self.attempt(|it| drop(it.replace_step.splice(index..=index, [(name, ending)])));
            }
        }
        let all: Vec<Match> = targets(&mut self.scenario).map(|it| it.clone()).collect();
        for (index, target) in all.iter().enumerate() {
            self.candidates(target).into_iter().any(|new| {
                self.attempt(|it| {
                    targets(it).nth(index).into_iter().for_each(|old| *old = new.clone())
                })
            });
        }
        self
    }

    /// Leaves out each guess that makes no difference. What the user has `given` stays.
    pub fn trimmed(mut self, given: &Scenario) -> Self {
        self.attempt(|it| it.assume_files = given.assume_files);
        self.attempt(|it| it.event.clone_from(&given.event));
        let Scenario { reply, set, env, file, .. } = self.scenario.clone();
        for rule in reply.iter().filter(|it| !given.reply.contains(it)) {
            self.attempt(|it| it.reply.retain(|other| other != rule));
        }
        for pair in set.iter().filter(|it| !given.set.contains(it)) {
            self.attempt(|it| it.set.retain(|other| other != pair));
        }
        for name in env.keys().filter(|it| !given.env.contains_key(*it)) {
            self.attempt(|it| drop(it.env.remove(name)));
        }
        for path in file.keys().filter(|it| !given.file.contains_key(*it)) {
            self.attempt(|it| drop(it.file.remove(path)));
        }
        self
    }

    /// What still goes by a line or a number.
    pub(super) fn unsteady(&self) -> Vec<String> {
        let mut scenario = self.scenario.clone();
        let steps =
            self.scenario.step.iter().chain(self.scenario.replace_step.iter().map(|it| &it.0));
        let numbered =
            steps.filter(|it| it.rsplit('/').next().is_some_and(|it| it.parse::<usize>().is_ok()));
        let on_lines = targets(&mut scenario).filter(|it| matches!(it.place, Some(Place::Line(_))));
        on_lines
            .map(|it| format!("`{it}`"))
            .chain(numbered.map(|it| format!("step {it}")))
            .collect()
    }

    fn attempt(&mut self, change: impl FnOnce(&mut Scenario)) -> bool {
        let mut scenario = self.scenario.clone();
        change(&mut scenario);
        let is_same = |other: &Self| {
            other.trace.jobs == self.trace.jobs
                && other.trace.unmatched.len() == self.trace.unmatched.len()
        };
        let changed = (scenario != self.scenario).then(|| self.again(scenario).ok()).flatten();
        changed.filter(is_same).map(|seen| *self = seen).is_some()
    }

    /// Other ways to name the call on a line, the best first.
    fn candidates(&self, target: &Match) -> Vec<Match> {
        let Some(Place::Line(line)) = target.place else { return Vec::new() };
        let is_meant = |(_, call): &(&StepTrace, &Call)| {
            call.line <= Some(line) && call.argv.iter().take(2).any(|word| target.names(word))
        };
        let calls =
            self.steps().flat_map(|(_, step)| step.calls.iter().map(move |call| (step, call)));
        let Some((step, call)) = calls.filter(is_meant).max_by_key(|(_, call)| call.line) else {
            return Vec::new();
        };
        let marks = self.marks_of(call, target);
        let with = |mark: &String| [&target.words[..], std::slice::from_ref(mark)].concat();
        let mut lists: Vec<Vec<String>> = marks.iter().take(MOST_CANDIDATES).map(with).collect();
        // Without a place, only words keep the rule from the same program in a step that is added later.
        let is_narrow = step.id.is_some() || !target.words.is_empty();
        lists.insert(if is_narrow { 0 } else { lists.len() }, target.words.clone());
        let place = step.id.clone().map(Place::Step);
        lists
            .into_iter()
            .map(|words| Match { words, place: place.clone(), ..target.clone() })
            .collect()
    }

    /// The arguments, or either end of them, that the file spells out: addresses and paths first, options last.
    fn marks_of(&self, call: &Call, target: &Match) -> Vec<String> {
        let source = &self.document.source().text;
        let is_spelt = |text: &&str| text.len() >= SHORTEST_PART && source.contains(text);
        let glob = |text: &str| text.replace(|c: char| c.is_whitespace() || c == '=', "?");
        let marks_in = |word: &String| {
            if word.len() > 1 && word.len() <= LONGEST_PART && source.contains(word) {
                return vec![glob(word)];
            }
            let cuts = || word.char_indices().map(|(at, _)| at);
            let heads = cuts().take(LONGEST_PART).map(|at| &word[..at]);
            let tails = cuts().rev().take(LONGEST_PART).map(|at| &word[at..]);
            // A tail starts with a part of a path, and not within a value that was filled in.
            let tail = tails.filter(|it| it.starts_with('/')).filter(is_spelt).last();
            let head = heads.filter(is_spelt).last();
            let tail = tail.map(|it| format!("*{}", glob(it)));
            tail.into_iter().chain(head.map(|it| format!("{}*", glob(it)))).collect()
        };
        let is_new = |word: &&String| !target.words.contains(word) && !target.names(word);
        let mut marks: Vec<String> =
            call.argv.iter().skip(1).filter(is_new).flat_map(marks_in).collect();
        marks.sort_by_key(|mark| (!mark.contains('/'), !mark.starts_with(char::is_alphabetic)));
        marks
    }
}
