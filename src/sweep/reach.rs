//! Finds surroundings in which a step runs well, and others in which each of its calls is made.

use std::collections::BTreeSet;
use std::fs;
use std::rc::Rc;

use super::liveness::live_commands;
use super::mend::mended;
use super::script::Runs;
use super::site::{program_of, spot_of};
use super::steer::Steering;
use super::tweaks::{Spot, Tweaks};
use super::{Run, Script, Site, Study, Subject};
use crate::fakes::{self, Treatment};
use crate::shell::{Command, Frame};
use crate::trace::{Fault, Limit, Scenario};
use crate::{Error, Result};

/// How many times a run that stopped short is mended and tried again.
const MENDS_FOR_HEALTH: usize = 8;
const MENDS_FOR_TARGET: usize = 3;
const MAX_WORLDS: usize = 30;
/// Exploring ends after this much work, or when this many searches in a row of a repository's script have found no
/// new call.
const WORK_WHILE_EXPLORING: u64 = 25_000;
const MOST_VAIN_SEARCHES: usize = 4;
/// Exploring needs no loop to run its course. It makes this many calls, or this part of a limit that was raised.
const CALLS_WHILE_EXPLORING: u32 = 100;
const SHARE_WHILE_EXPLORING: u32 = 20;

/// How much of a step has been drilled.
#[derive(Debug, Clone, PartialEq)]
pub enum Coverage {
    Whole,
    /// Some call was never reached: in the step's own script, or in one that it starts.
    Partial {
        reason: String,
        in_step: bool,
    },
    /// No run came to an end.
    Inconclusive(String),
}

impl<'a> Study<'a> {
    /// `base` holds what the user has given for all steps.
    pub fn of(subject: Subject<'a>, base: &Scenario) -> Result<Self> {
        let mut study = Self::unexplored(subject, base);
        study.find_health()?;
        let mut tried = BTreeSet::new();
        let mut vain_searches = 0;
        while study.may_explore() && vain_searches < MOST_VAIN_SEARCHES {
            let Some(spot) = study.unreached().find(|spot| !tried.contains(spot)) else { break };
            tried.insert(spot);
            let (sites, worlds) = (study.sites.len(), study.worlds.len());
            study.seek(spot)?;
            vain_searches = match study.sites.len() > sites || spot.0 == 0 {
                true => 0,
                false => vain_searches + usize::from(study.worlds.len() > worlds),
            };
        }
        Ok(study)
    }

    fn may_explore(&self) -> bool {
        self.worlds.len() < MAX_WORLDS && self.work() < WORK_WHILE_EXPLORING
    }

    fn find_health(&mut self) -> Result<()> {
        let mut tweaks = first_guess(&self.scripts[0]);
        for _ in 0..=MENDS_FOR_HEALTH {
            let run = self.visit(&tweaks)?;
            let rank = |(tweaks, run): &(Tweaks, Rc<Run>)| {
                (run.is_green(), !tweaks.has_failures(), run.step().limit.is_none())
            };
            if self.worlds.last().map(rank) >= Some(rank(&self.worlds[self.healthiest])) {
                self.healthiest = self.worlds.len() - 1;
            }
            match mended(&self.scripts, &tweaks, &run)
                .filter(|next| !run.is_green() && self.is_new(next) && self.may_explore())
            {
                Some(next) => tweaks = next,
                None => break,
            }
        }
        Ok(())
    }

    fn seek(&mut self, spot: Spot) -> Result<()> {
        let steered = |study: &Self, mut tweaks: Tweaks| {
            let script = &study.scripts[spot.0];
            Steering::new(script, spot.0, &mut tweaks).reach(script.command(spot.1));
            tweaks
        };
        // The world of the nearest call before it has already got past what lies before that.
        let nearest = self
            .sites
            .iter()
            .filter(|site| site.spot() < spot && site.script == spot.0 && !self.is_handler(site))
            .max_by_key(|site| site.command);
        let mut tweaks = steered(
            self,
            self.worlds[nearest.map_or(self.healthiest, |site| site.world)].0.clone(),
        );
        for _ in 0..=MENDS_FOR_TARGET {
            let run = self.visit(&tweaks)?;
            let is_reached = !self.unreached().any(|other| other == spot);
            let is_handler = tweaks.has_failures()
                || self.scripts[spot.0].leads_to_failure(self.scripts[spot.0].command(spot.1));
            if is_reached && (run.is_green() || is_handler) {
                break;
            }
            match mended(&self.scripts, &tweaks, &run)
                .filter(|next| self.is_new(next) && self.may_explore())
            {
                Some(next) => tweaks = next,
                None => break,
            }
        }
        Ok(())
    }

    fn is_new(&self, tweaks: &Tweaks) -> bool {
        self.worlds.iter().all(|(known, _)| known != tweaks)
    }

    /// Runs the step in a world, and takes note of the scripts and sites that it shows.
    fn visit(&mut self, tweaks: &Tweaks) -> Result<Rc<Run>> {
        if let Some((_, run)) = self.worlds.iter().find(|(known, _)| known == tweaks) {
            return Ok(run.clone());
        }
        let run = match (self.play(briefly(self.scenario(tweaks))), self.worlds.last()) {
            // A guess can be one that no scenario may hold, such as a file where a folder is.
            (Err(Error::Usage(_)), Some((_, last))) => return Ok(last.clone()),
            (run, _) => run?.ok_or_else(|| Error::Unsupported("the step does not start".into()))?,
        };
        // Replays are shorter without a limit that was never met.
        let run = if run.step().limit.is_none() {
            self.play(self.scenario(tweaks))?.unwrap_or(run)
        } else {
            run
        };
        let known = (self.scripts.len(), self.sites.len());
        let started = &run.step().footprint.scripts;
        let callers = run.step().calls.iter().filter_map(|call| Some(&call.script.as_ref()?.file));
        for file in started.iter().chain(&run.step().footprint.sourced).chain(callers) {
            if !file.starts_with('/')
                && self.files_seen.insert(file.clone())
                && let Some(text) = (self.base.file.get(file).cloned())
                    .or_else(|| fs::read_to_string(self.subject.repository.root().join(file)).ok())
            {
                let mut script = Script::new(file.clone(), text, None, self.subject.environment());
                script.is_sourced = !started.contains(file);
                self.scripts.push(script);
            }
        }
        let world = self.worlds.len();
        self.worlds.push((tweaks.clone(), run.clone()));
        let rank =
            |world: usize| (!self.worlds[world].0.has_failures(), self.worlds[world].1.is_green());
        for call in run
            .step()
            .calls
            .iter()
            .filter(|call| fakes::treatment(program_of(call)) != Treatment::Real)
        {
            let Some(spot) = spot_of(&self.scripts, call) else { continue };
            let site = || Site::new(&self.scripts[spot.0], spot, call, world);
            match self
                .sites
                .iter_mut()
                .find(|known| known.spot() == spot && known.program() == program_of(call))
            {
                Some(known) if rank(world) > rank(known.world) => *known = site(),
                Some(_) => {}
                None => self.sites.push(site()),
            }
        }
        if self.live.is_empty() || known != (self.scripts.len(), self.sites.len()) {
            self.live = live_commands(&self.scripts, &self.sites);
        }
        Ok(run)
    }

    /// False for a command that only other subcommands of its script lead to, or in a function that none names.
    pub fn can_run(&self, script: &Script, command: &Command) -> bool {
        let index = self.scripts.iter().position(|it| it.file == script.file);
        index.and_then(|index| self.live.get(index)).is_none_or(|live| live[command.id])
    }

    /// The commands that would start a faked program, and that no world has reached.
    fn unreached(&self) -> impl Iterator<Item = Spot> {
        let commands = self.scripts.iter().enumerate().flat_map(|(index, script)| {
            script.hints.commands.iter().map(move |it| (index, script, it))
        });
        let is_open = |&(index, script, command): &(usize, &Script, &Command)| {
            let is_dead = || {
                command.function().is_some()
                    && script.is_step()
                    && script.callers_of(command).is_empty()
            };
            let is_script = |file: &Script| {
                command
                    .program()
                    .is_some_and(|program| file.file.rsplit('/').next() == Some(program))
            };
            let is_function = |file: &Script| {
                (file.is_sourced || script.is_sourced)
                    && file.hints.function_called(command).is_some()
            };
            self.live.get(index).is_none_or(|live| live[command.id])
                && script.runs(command) == Runs::Fake
                && !self.scripts.iter().any(is_function)
                && !is_dead()
                && !self.scripts.iter().any(is_script)
                && !self.sites.iter().any(|site| site.spot() == (index, command.id))
        };
        commands.filter(is_open).map(|(index, _, command)| (index, command.id))
    }

    /// Counts every run so far, so ask when the rules have had theirs.
    pub fn coverage(&self) -> Coverage {
        let runs = self.runs.borrow();
        if let Some(error) = &*self.breakdown.borrow() {
            return Coverage::Inconclusive(error.to_string());
        }
        if self.was_refused.get() {
            let why =
                "its scripts do too much to be drilled further; --max-calls raises this limit";
            return Coverage::Inconclusive(why.into());
        }
        if let (Some(limit), true) =
            (&self.unharmed().step().limit, runs.iter().all(|run| run.step().limit.is_some()))
        {
            return Coverage::Inconclusive(match limit {
                Limit::Calls(made) if *made < self.base.limits.calls => format!(
                    "still going after {made} calls and sleeps; --max-calls {} would allow five times as many",
                    made.saturating_mul(5 * SHARE_WHILE_EXPLORING)
                ),
                _ => limit.to_string(),
            });
        }
        if let Some(tool) = runs.iter().flat_map(|run| &run.step().footprint.absent_tools).next() {
            return Coverage::Inconclusive(format!("`{tool}` is not installed on this machine"));
        }
        let was_made = |&(index, id): &Spot| {
            let (script, command) = (&self.scripts[index], self.scripts[index].command(id));
            let ran = |run: &Rc<Run>| {
                run.step()
                    .footprint
                    .scripts
                    .iter()
                    .any(|file| file.rsplit('/').next() == command.program())
            };
            let mut calls = runs.iter().flat_map(|run| &run.step().calls);
            runs.iter().any(ran)
                || calls.any(|call| {
                    Some(program_of(call)) == command.program()
                        && script.line_of_call(call) == Some(script.line_of(command))
                })
        };
        let Some((index, id)) = self.unreached().find(|spot| !was_made(spot)) else {
            return Coverage::Whole;
        };
        let (script, command) = (&self.scripts[index], self.scripts[index].command(id));
        let place = if script.is_step() {
            format!("line {}", script.line_of(command))
        } else {
            format!("{}:{}", script.file, script.line_of(command))
        };
        let program = command.program().unwrap_or_default();
        let reason = format!("`{program}` at {place} was never reached");
        Coverage::Partial { reason, in_step: script.is_step() }
    }
}

/// The scenario, stopped after as many calls as exploring may make.
pub fn briefly(mut scenario: Scenario) -> Scenario {
    let calls = scenario.limits.calls;
    scenario.limits.calls = calls.min(CALLS_WHILE_EXPLORING.max(calls / SHARE_WHILE_EXPLORING));
    scenario
}

/// Waits end at once, and a server that the script will stop stays up until then.
fn first_guess(script: &Script) -> Tweaks {
    let (hints, mut tweaks) = (&script.hints, Tweaks::default());
    for repeated in
        hints.loops.iter().filter(|repeated| hints.loop_facts(repeated, &script.environment).sleeps)
    {
        Steering::new(script, 0, &mut tweaks).leave(repeated);
    }
    // Only a `while` loop can be waiting for a call to fail.
    if tweaks.has_failures() && hints.loops.iter().all(|repeated| repeated.condition.is_empty()) {
        tweaks = Tweaks::default();
    }
    if hints
        .commands
        .iter()
        .find(|it| it.runs_any(&["kill", "wait"]))
        .is_some_and(|first| first.runs_any(&["kill"]))
    {
        for server in hints
            .commands
            .iter()
            .filter(|it| script.runs(it) == Runs::Fake && it.frames.contains(&Frame::Background))
        {
            tweaks.arrange(
                (0, server.id),
                script.target(server, server.program().unwrap_or_default()),
                vec![Fault::Hang],
            );
        }
    }
    tweaks
}

impl Script {
    /// Whether the block that holds a command goes on to end the script with a failure.
    pub fn leads_to_failure(&self, command: &Command) -> bool {
        let block = |it: &Command| {
            it.frames
                .iter()
                .find(|frame| {
                    matches!(frame, Frame::Branch { .. } | Frame::CaseArm { .. } | Frame::Group)
                })
                .cloned()
        };
        self.hints.commands[command.id..]
            .iter()
            .any(|later| super::script::is_failing_exit(later) && block(later) == block(command))
    }
}
