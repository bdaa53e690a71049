//! A step with what has been learnt about it, and the means to drill it further.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use super::site::spot_of;
use super::steer::Steering;
use super::tweaks::{Tweaks, Want};
use super::{Given, Run, Script, Site, Subject};
use crate::shell::Command;
use crate::trace::{Assumed, Call, Fault, Limits, Rule, Scenario};
use crate::{Error, Result, runner};

/// The work after which a step gets no more drills, for each call that one may make.
const WORK_PER_CALL: u64 = 50;

pub struct Study<'a> {
    pub subject: Subject<'a>,
    /// The step's own script, then those of the repository that it ran.
    pub scripts: Vec<Script>,
    /// The files of those scripts, and of any that could not be read.
    pub(super) files_seen: BTreeSet<String>,
    /// For each script, which of its commands can run.
    pub(super) live: Vec<Vec<bool>>,
    /// In the order in which they were first called.
    pub sites: Vec<Site>,
    /// The surroundings that were tried, each with its run.
    pub(super) worlds: Vec<(Tweaks, Rc<Run>)>,
    /// The index of the world in which the step got furthest with nothing wrong.
    pub(super) healthiest: usize,
    pub(super) base: Scenario,
    /// The step's working directory, with a final slash, or empty.
    pub(super) directory: String,
    /// The first failure of stepdrill's own in a later drill.
    pub(super) breakdown: RefCell<Option<Error>>,
    /// Whether a drill was left out, since those before it had taken too much.
    pub(super) was_refused: Cell<bool>,
    pub(super) runs: RefCell<Vec<Rc<Run>>>,
    pub(super) mode: Mode,
}

pub(super) enum Mode {
    Drills,
    /// It runs nothing, and only notes that it was asked to.
    Sketch {
        wants_run: Cell<bool>,
    },
}

impl<'a> Study<'a> {
    pub(super) fn unexplored(subject: Subject<'a>, base: &Scenario) -> Self {
        let directory = subject.directory().and_then(|text| text.template.as_literal());
        Self {
            scripts: vec![subject.parse()],
            files_seen: [subject.file()].into(),
            live: Vec::new(),
            sites: Vec::new(),
            worlds: Vec::new(),
            healthiest: 0,
            base: Scenario { assume_files: true, ..subject.aim(base) },
            directory: directory
                .map_or_else(String::new, |path| format!("{}/", path.trim_end_matches('/'))),
            breakdown: RefCell::new(None),
            was_refused: Cell::new(false),
            runs: RefCell::new(Vec::new()),
            mode: Mode::Drills,
            subject,
        }
    }

    /// Plays a scenario, or recalls it.
    pub(super) fn play(&self, scenario: Scenario) -> Result<Option<Rc<Run>>> {
        if let Mode::Sketch { wants_run } = &self.mode {
            wants_run.set(true);
            return Ok(None);
        }
        if let Some(known) = self.runs.borrow().iter().find(|run| run.scenario == scenario) {
            return Ok(Some(known.clone()));
        }
        // A run that kept within one limit on calls is the same run under a higher one.
        let is_same = |run: &&Rc<Run>| {
            let is_within =
                run.step().limit.is_none() && run.scenario.limits.calls <= scenario.limits.calls;
            is_within && Scenario { limits: scenario.limits, ..run.scenario.clone() } == scenario
        };
        if let Some(known) = self.runs.borrow().iter().find(is_same) {
            return Ok(Run::new(scenario.clone(), known.trace.clone()).map(Rc::new));
        }
        let calls = self.base.limits.calls.max(Limits::default().calls);
        if self.work() > u64::from(calls) * WORK_PER_CALL {
            self.was_refused.set(true);
            return Ok(None);
        }
        let trace = runner::play(self.subject.repository, self.subject.document, &scenario)?;
        let run = Run::new(scenario, trace).map(Rc::new);
        self.runs.borrow_mut().extend(run.clone());
        Ok(run)
    }

    /// What all runs so far have taken.
    pub(super) fn work(&self) -> u64 {
        self.runs.borrow().iter().map(|run| run.step().footprint.work.0).sum()
    }

    /// The run of a scenario. `None` if it could not be played.
    pub fn drill(&self, scenario: Scenario) -> Option<Rc<Run>> {
        self.play(scenario).unwrap_or_else(|error| {
            if !matches!(error, Error::Usage(_)) {
                self.breakdown.borrow_mut().get_or_insert(error);
            }
            None
        })
    }

    /// The run of a scenario, if it is conclusive and `holds` for it, also under a second set of invented values.
    pub fn prove(&self, scenario: Scenario, holds: impl Fn(&Run) -> bool) -> Option<Rc<Run>> {
        let proves = |run: &Rc<Run>| {
            run.step().limit.is_none() && run.step().footprint.absent_tools.is_empty() && holds(run)
        };
        let run = self.drill(scenario).filter(proves)?;
        let other = Scenario { variant: 1, ..run.scenario.clone() };
        if run.trace.assumed.iter().any(|value| value.invented)
            && self.differ(&run.scenario, &other)
        {
            self.drill(other).filter(proves)?;
        }
        // Steering may have aimed a fault at a call that this run never makes, and a replay would complain of it.
        let mut scenario = run.scenario.clone();
        scenario.fail.retain(|rule| !run.trace.unmatched.contains(&rule.to_string()));
        self.drill(scenario).filter(proves)
    }

    /// Whether the scripts could tell the invented values of one scenario from those of another.
    fn differ(&self, one: &Scenario, other: &Scenario) -> bool {
        let scripts: Vec<&str> = self.scripts.iter().map(|it| it.text.as_str()).collect();
        let given = |scenario: &Scenario| {
            self.subject.rehearse(scenario.clone()).map(|run| Given::in_rehearsal(&run, &scripts))
        };
        let reads_event = scripts.iter().any(|text| text.contains("GITHUB_EVENT_PATH"));
        reads_event || given(one).is_none_or(|one| Some(one) != given(other))
    }

    /// The run that got furthest with nothing wrong. It need not be green.
    pub fn unharmed(&self) -> &Rc<Run> {
        &self.worlds[self.healthiest].1
    }

    /// Every run of the exploration in which no call was made to fail.
    pub fn runs_without_failures(&self) -> impl Iterator<Item = &Rc<Run>> {
        self.worlds.iter().filter(|(tweaks, _)| !tweaks.has_failures()).map(|(_, run)| run)
    }

    /// The run in which a site is reached and is not harmed.
    pub fn baseline(&self, site: &Site) -> &Rc<Run> {
        &self.worlds[site.world].1
    }

    /// Whether a site is only reached after some other call has failed.
    pub fn is_handler(&self, site: &Site) -> bool {
        self.worlds[site.world].0.has_failures()
    }

    pub fn script_of(&self, site: &Site) -> &Script {
        &self.scripts[site.script]
    }

    pub fn command_of(&self, site: &Site) -> &Command {
        self.script_of(site).command(site.command)
    }

    /// The sites in one of its scripts.
    pub fn sites_in(&self, script: &Script) -> impl Iterator<Item = &Site> {
        self.sites.iter().filter(move |site| std::ptr::eq(self.script_of(site), script))
    }

    /// The calls that a run made from a site.
    pub fn calls_of<'r>(&self, site: &Site, run: &'r Run) -> Vec<&'r Call> {
        let is_its = |call: &&Call| {
            super::site::program_of(call) == site.program()
                && spot_of(&self.scripts, call) == Some(site.spot())
        };
        run.step().calls.iter().filter(is_its).collect()
    }

    pub(super) fn scenario(&self, tweaks: &Tweaks) -> Scenario {
        tweaks.applied_to(&self.base, &self.directory)
    }

    /// A site's world, changed by `steer`. The real tools that depend on the site look at their input again.
    fn steered(&self, site: &Site, steer: impl FnOnce(&mut Steering)) -> Scenario {
        let (script, mut tweaks) = (self.script_of(site), self.worlds[site.world].0.clone());
        let flow = script.flow(site.command, false);
        tweaks.unforce(|(index, id)| index == site.script && flow.commands.contains(&id));
        tweaks.heal(site.spot());
        // Where an invented value names the program, a second opinion must keep that name.
        let names_it = |value: &&Assumed| {
            value.invented
                && value
                    .value
                    .split(' ')
                    .any(|word| word.rsplit('/').next() == Some(site.program()))
        };
        for value in self
            .baseline(site)
            .trace
            .assumed
            .iter()
            .filter(names_it)
            .filter(|value| !value.path.starts_with("secrets."))
        {
            tweaks.set(value.path.clone(), Want::exactly(&value.value));
        }
        steer(&mut Steering::new(script, site.script, &mut tweaks));
        self.scenario(&tweaks)
    }

    /// A site's world, with these faults for its calls.
    pub fn harmed(&self, site: &Site, faults: &[Fault]) -> Scenario {
        let mut scenario = self.steered(site, |_| {});
        scenario.fail.push(Rule { target: site.target.clone(), sequence: faults.into() });
        scenario
    }

    /// A site's world, in which its calls fail as that tool usually does.
    pub fn failing(&self, site: &Site) -> Scenario {
        self.harmed(site, &[site.usual_failure()])
    }

    /// Gives a fault to a site's calls, and to the later ones for the same address, as a real outage would.
    pub fn with_outage(&self, mut scenario: Scenario, site: &Site, fault: Fault) -> Scenario {
        let address = site.words().find(|word| word.contains("://"));
        let asks_again = |later: &&Site| {
            later.spot() > site.spot() && later.words().any(|word| Some(word) == address)
        };
        for asker in std::iter::once(site).chain(self.sites.iter().filter(asks_again)) {
            scenario.fail.retain(|rule| rule.target != asker.target);
            scenario.fail.push(Rule { target: asker.target.clone(), sequence: vec![fault] });
        }
        scenario
    }

    /// A site's world, in which its calls succeed and print `text`.
    pub fn answering(&self, site: &Site, text: &str) -> Scenario {
        self.steered(site, |steering| {
            steering.tweaks.replace_reply(site.spot(), site.target.clone(), text)
        })
    }

    /// A site's world, in which `printer`, a command that depends on it, should print `text`.
    pub fn printing(&self, site: &Site, printer: &Command, text: &str) -> Scenario {
        self.steered(site, |steering| steering.output_of(printer, &Want::exactly(text)))
    }

    /// A site's world, steered towards a command of the same script.
    pub fn reaching(&self, site: &Site, command: &Command) -> Scenario {
        self.steered(site, |steering| steering.reach(command))
    }

    /// A site's world, steered to the condition of a command of the same script, and then past the command.
    pub fn sparing(&self, site: &Site, command: &Command) -> Scenario {
        self.steered(site, |steering| {
            steering.reach(command);
            steering.avoid(command);
        })
    }

    /// The healthiest world, steered past a command of the step's script: its conditions hold, but for the innermost.
    pub fn avoiding(&self, command: &Command) -> Scenario {
        let mut tweaks = self.worlds[self.healthiest].0.clone();
        let mut steering = Steering::new(&self.scripts[0], 0, &mut tweaks);
        steering.reach(command);
        steering.avoid(command);
        self.scenario(&tweaks)
    }
}
