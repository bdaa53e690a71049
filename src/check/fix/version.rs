//! One file with some patches applied, checked and played without touching the disk.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs;
use std::rc::Rc;
use std::sync::Arc;

use super::edit::{Edit, apply, moved_lines};
use super::{Tried, require};
use crate::check::finding::{CheckReport, Finding, Level, Proof};
use crate::check::ignores::{self, Commented};
use crate::check::sources::{Lines, require_inside};
use crate::check::step::check_step;
use crate::check::{Settings, graph};
use crate::sweep::{Run, Subject};
use crate::trace::{Place, Scenario};
use crate::workflow::{self, Chosen, Document, Repository};
use crate::{Error, runner};

/// What one round of rules looks at.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Part {
    /// A file, and an index among its steps that have scripts.
    Step(String, usize),
    /// A file's job graph.
    Graph(String),
}

pub struct Version<'a> {
    pub chosen: &'a Chosen,
    pub file: &'a str,
    pub text: String,
    pub repository: Repository,
    pub settings: Settings,
    /// Whether the file is a shell script, and not a workflow or an action.
    pub is_script: bool,
    /// For each patch so far, where it moved the lines.
    moves: Vec<Rc<[u32]>>,
    findings: RefCell<HashMap<Part, Rc<[Finding]>>>,
}

impl<'a> Version<'a> {
    pub fn read(chosen: &'a Chosen, settings: &Settings, file: &'a str) -> Tried<Rc<Self>> {
        let (repository, path) = (&chosen.repository, chosen.repository.root().join(file));
        require_inside(repository.root(), &path)?;
        Ok(Rc::new(Self {
            chosen,
            file,
            text: fs::read_to_string(&path).map_err(Error::io(&path))?,
            repository: repository.with(None),
            settings: settings.clone(),
            is_script: repository.load(&path).is_err(),
            moves: Vec::new(),
            findings: RefCell::default(),
        }))
    }

    /// The next version. The edits are of the file's bytes.
    pub fn patched(&self, patch: &[Edit]) -> Option<Rc<Self>> {
        let (text, mut settings) = (apply(&self.text, patch)?, self.settings.clone());
        let mut document = None;
        if self.is_script {
            settings.base.file.insert(self.file.into(), text.clone());
        } else {
            document = Some(workflow::parse(&text, self.repository.root().join(self.file)).ok()?);
        }
        let moved = moved_lines(&self.text, patch, &text).into();
        let mut next = Self {
            text,
            repository: self.repository.with(document),
            settings,
            moves: self.moves.iter().cloned().chain([moved]).collect(),
            findings: RefCell::default(),
            ..*self
        };
        next.settings.base = next.carried(self, &next.settings.base);
        Some(Rc::new(next))
    }

    pub fn document(&self, file: &str) -> Tried<Arc<Document>> {
        Ok(self.repository.load(self.repository.root().join(file))?)
    }

    /// Where a line of an earlier version of `file` now is.
    pub fn line(&self, earlier: &Self, file: &str, line: u32) -> u32 {
        let moves = self.moves.iter().skip(earlier.moves.len()).filter(|_| file == self.file);
        moves.fold(line, |line, moved| *moved.get((line as usize).wrapping_sub(1)).unwrap_or(&line))
    }

    /// Whether a finding of this version is one that an earlier version had.
    pub fn is_same(&self, finding: &Finding, earlier: &Self, old: &Finding) -> bool {
        (finding.rule, &finding.file, finding.line)
            == (old.rule, &old.file, self.line(earlier, &old.file, old.line))
    }

    /// An earlier version's scenario, aimed at the same calls in this one.
    fn carried(&self, earlier: &Self, scenario: &Scenario) -> Scenario {
        let mut scenario = scenario.clone();
        let faults = scenario.fail.iter_mut().map(|rule| &mut rule.target);
        for target in faults.chain(scenario.reply.iter_mut().map(|rule| &mut rule.target)) {
            if let Some(Place::Line(line)) = target.place.as_mut().filter(|_| !self.is_script) {
                *line = self.line(earlier, self.file, *line);
            }
        }
        scenario.file.extend(self.settings.base.file.clone());
        scenario
    }

    /// Plays a scenario that was made for this or an earlier version.
    pub fn play(&self, earlier: &Self, file: &str, scenario: &Scenario) -> Tried<Run> {
        let scenario = self.carried(earlier, scenario);
        let trace = runner::play(&self.repository, &*self.document(file)?, &scenario)?;
        Ok(Run { scenario, trace })
    }

    pub fn replay(&self, earlier: &Self, proof: &Proof) -> Tried<Run> {
        self.play(earlier, &proof.trace.file, &proof.scenario)
    }

    pub fn subject<'s>(&'s self, document: &'s Document, index: usize) -> Tried<Subject<'s>> {
        let subject = Subject::all(&self.repository, document).into_iter().nth(index);
        Ok(subject.ok_or("the patch would lose a step")?)
    }

    /// The errors and warnings in a part that the user has not silenced, each at the rule's own level.
    pub fn findings(&self, part: &Part) -> Tried<Rc<[Finding]>> {
        if let Some(known) = self.findings.borrow().get(part) {
            return Ok(known.clone());
        }
        let (Part::Step(file, _) | Part::Graph(file)) = part;
        let document = self.document(file)?;
        let findings = match part {
            Part::Step(_, index) => {
                let checked = check_step(self.subject(&document, *index)?, &self.settings.base)?;
                require(checked.status.has_run(), "the step could not be drilled to its end")?;
                checked.findings
            }
            Part::Graph(_) => {
                let documents = [document.clone()];
                graph::Setting::new(&self.repository, &documents, &self.settings).check(&document)
            }
        };
        let mut report = CheckReport { findings, ..CheckReport::default() };
        let commented = |file, text, document| Commented {
            file,
            lines: Lines::of(text),
            document,
            is_fully_checked: false,
        };
        let mut files = vec![commented(file, &document.source().text, Some(&*document))];
        files.extend(self.is_script.then(|| commented(self.file, &self.text, None)));
        ignores::apply(&mut report, &files);
        let is_shown = |it: &Finding| {
            self.settings.present(it.clone()).is_some_and(|it| it.level > Level::Note)
        };
        let findings: Rc<[Finding]> = report.findings.into_iter().filter(is_shown).collect();
        self.findings.borrow_mut().insert(part.clone(), findings.clone());
        Ok(findings)
    }
}
