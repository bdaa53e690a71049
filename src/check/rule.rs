//! What a rule is, and how it words a finding.

use super::finding::{Finding, Level, Proof, Related};
use super::graph::{Graph, Hearing, Spot};
use crate::drill::replay_argv;
use crate::sweep::{Retry, Run, Script, Site, Study};
use crate::trace::{Fault, Scenario};

#[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the command line explains"))]
pub struct Rule {
    pub name: &'static str,
    /// What it finds, in one line.
    pub summary: &'static str,
    /// Why that matters, and when it is an error, a warning or a note.
    pub why: &'static str,
    /// What fixes it in general.
    pub fix: &'static str,
    /// The workflows in `workflows-under-test/NAME`: the broken one and the fixed one.
    pub examples: [&'static str; 2],
    pub examine: Examine,
}

/// How a rule looks for its fault.
pub enum Examine {
    /// Once for each step that has a script.
    Step(fn(&Study, &[Retry]) -> Vec<Draft>),
    /// Once for each workflow.
    Workflow(fn(&Graph) -> Vec<Draft>),
    /// The check itself raises it.
    Raised,
}

/// The two example workflows of a rule.
macro_rules! examples {
    ($name:literal) => {
        [
            include_str!(concat!(
                env!("CARGO_MANIFEST_DIR"),
                "/workflows-under-test/",
                $name,
                "/broken.yml"
            )),
            include_str!(concat!(
                env!("CARGO_MANIFEST_DIR"),
                "/workflows-under-test/",
                $name,
                "/fixed.yml"
            )),
        ]
    };
}
pub(crate) use examples;

/// A finding that does not yet have its rule and step.
pub struct Draft(Finding);

impl Draft {
    pub fn new(level: Level, file: &str, line: u32, message: impl Into<String>) -> Self {
        Self(Finding {
            rule: "",
            level,
            file: file.into(),
            line,
            job: None,
            step: None,
            message: message.into(),
            injected: None,
            promised: String::new(),
            happened: String::new(),
            fix: String::new(),
            related: Vec::new(),
            endings: Vec::new(),
            replay: Vec::new(),
            proof: None,
            cause: None,
            repository: None,
            lines: Default::default(),
        })
    }

    /// About the command that makes a site's calls.
    pub fn at_site(level: Level, study: &Study, site: &Site, message: impl Into<String>) -> Self {
        let script: &Script = study.script_of(site);
        Self::new(level, &script.file, script.line_of(study.command_of(site)), message)
    }

    pub fn injected(mut self, text: impl Into<String>) -> Self {
        self.0.injected = Some(text.into());
        self
    }

    /// Says that every call of a site got this fault.
    pub fn injected_at(self, site: &Site, fault: Fault) -> Self {
        self.injected(format!("`{}` {}", site.name(), described(fault)))
    }

    pub fn promised(mut self, text: impl Into<String>) -> Self {
        self.0.promised = text.into();
        self
    }

    pub fn happened(mut self, text: impl Into<String>) -> Self {
        self.0.happened = text.into();
        self
    }

    /// In place of the rule's general advice.
    pub fn fix(mut self, text: impl Into<String>) -> Self {
        self.0.fix = text.into();
        self
    }

    pub fn related(mut self, line: u32, label: impl Into<String>) -> Self {
        if line != self.0.line {
            self.0.related.push(Related { line, label: label.into() });
        }
        self
    }

    /// Says which job and step it is about.
    pub fn within(mut self, spot: Spot<'_>) -> Self {
        (self.0.job, self.0.step) = (Some(spot.job.id.clone()), spot.number());
        self
    }

    pub fn endings(mut self, table: Vec<Hearing>) -> Self {
        self.0.endings = table;
        self
    }

    /// Merges it with the rule's other findings in the file that have the same cause.
    pub fn cause(mut self, key: impl Into<String>) -> Self {
        self.0.cause = Some(key.into());
        self
    }

    pub fn proved_by(mut self, run: &Run) -> Self {
        self.0.replay = replay_argv(&run.trace.file, &run.scenario);
        self.0.proof = Some(Proof { scenario: run.scenario.clone(), trace: run.trace.clone() });
        self
    }

    /// For what takes several runs to show: the replay plays these events of the file, each with its times.
    pub fn simulated(mut self, events: &[(&str, &str)], world: &Scenario, flags: &[&str]) -> Self {
        let file = &self.0.file;
        let start = ["stepdrill", "simulate", "--workflows", file, "--no-schedules"];
        let mut argv: Vec<String> = start.iter().chain(flags).map(|it| (*it).into()).collect();
        for (event, times) in events {
            argv.extend(["--event".into(), format!("{file}:{event}={times}")]);
        }
        for (path, value) in &world.set {
            argv.extend(["--set".into(), format!("{path}={value}")]);
        }
        self.0.replay = argv;
        self
    }

    pub fn finish(self, rule: &Rule, job: Option<&str>, step: Option<usize>) -> Finding {
        let fix = if self.0.fix.is_empty() { rule.fix.into() } else { self.0.fix };
        let (job, step) = (job.map(String::from).or(self.0.job), step.or(self.0.step));
        Finding { rule: rule.name, job, step, fix, ..self.0 }
    }
}

/// A fault as the end of a sentence about a call.
pub fn described(fault: Fault) -> String {
    match fault {
        Fault::Ok => "succeeds".into(),
        Fault::Exit(status) => format!("fails with status {status}"),
        Fault::Hang => "never gets an answer".into(),
        Fault::Slow(time) => format!("takes {}", crate::trace::format_duration(time)),
        Fault::Http(status) => format!("gets HTTP {status}"),
        Fault::Refused => "cannot connect".into(),
        Fault::Dns => "cannot resolve its host".into(),
        Fault::Lost => "takes effect, but its reply is lost".into(),
        Fault::Missing => "is not installed".into(),
        Fault::Flood => "prints more than a pipe holds".into(),
    }
}
