//! Tries the patches for a finding until one is proved.

use std::rc::Rc;

use super::edit::{Edit, Patch, apply};
use super::statement::Statement;
use super::version::{Part, Version};
use super::{Tried, counter, exhaustion, gate, next_attempt, proof, require, status};
use crate::check::finding::{Finding, Proof};
use crate::check::rules;
use crate::shell::Hints;
use crate::sweep::{Run, Script, Study, Subject};
use crate::workflow::Job;

/// How many patches are tried for one finding, those for the faults behind it included.
const MOST_TRIALS: usize = 24;
const NO_PATCH: &str = "no mechanical repair fits the way this is written";
const NO_ROOM: &str = "the patch does not fit this style of YAML string; write it as a `|` block";

/// The kinds of repair, in the order in which they are made: a loop must be able to fail before it is made to go round.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Repair {
    Exhaustion,
    Counter,
    NextAttempt,
    Handler,
    GateForFailure,
    GateForCancellation,
}

impl Repair {
    pub fn of(finding: &Finding) -> Option<Self> {
        let by_rule = [
            (&rules::retry_ends_green::RULE, Self::Exhaustion),
            (&rules::harmless_status_fails_step::RULE, Self::Counter),
            (&rules::retry_dies_early::RULE, Self::NextAttempt),
            (&rules::handler_never_runs::RULE, Self::Handler),
            (&rules::alert_misses_failure::RULE, Self::GateForFailure),
            (&rules::alert_misses_timeout::RULE, Self::GateForCancellation),
            (&rules::listener_misses_cancelled::RULE, Self::GateForCancellation),
        ];
        by_rule.into_iter().find(|(rule, _)| rule.name == finding.rule).map(|(_, repair)| repair)
    }
}

/// The version after `current` in which a finding of `original` is repaired.
pub fn mend<'a>(
    original: &Version,
    current: &Rc<Version<'a>>,
    finding: &Finding,
) -> Tried<Rc<Version<'a>>> {
    let found = current.findings(&part_of(current, finding)?)?;
    match found.iter().find(|it| current.is_same(it, original, finding)) {
        Some(still) => Search { trials: 0 }.mend(current, still),
        None if current.text != original.text => Ok(current.clone()),
        None => Err("a second drill did not show it".into()),
    }
}

fn proof_of(finding: &Finding) -> Tried<&Proof> {
    Ok(finding.proof.as_ref().ok_or(NO_PATCH)?)
}

fn part_of(version: &Version, finding: &Finding) -> Tried<Part> {
    if Repair::of(finding) >= Some(Repair::GateForFailure) {
        return Ok(Part::Graph(finding.file.clone()));
    }
    let file = &proof_of(finding)?.trace.file;
    let is_it = |it: &Subject| {
        (it.job.map(|job| &job.id), Some(it.step.number)) == (finding.job.as_ref(), finding.step)
    };
    let index = Subject::all(&version.repository, &*version.document(file)?).iter().position(is_it);
    Ok(Part::Step(file.clone(), index.ok_or(NO_PATCH)?))
}

struct Search {
    trials: usize,
}

impl Search {
    fn mend<'a>(&mut self, version: &Rc<Version<'a>>, finding: &Finding) -> Tried<Rc<Version<'a>>> {
        let repair =
            Repair::of(finding).filter(|_| finding.file == version.file).ok_or(NO_PATCH)?;
        let (part, proof) = (part_of(version, finding)?, proof_of(finding)?);
        let Part::Step(file, index) = &part else {
            return self.first_proved(gate_patches(version, finding, repair)?, |search, patch| {
                let next = version.patched(patch).ok_or(NO_ROOM)?;
                proof::alert_fires(version, &next, finding, proof)?;
                search.settle(version, next, finding, std::slice::from_ref(&part))
            });
        };
        let document = version.document(file)?;
        let study = Study::of(version.subject(&document, *index)?, &version.settings.base)?;
        let script = study.scripts.iter().find(|it| it.file == finding.file).ok_or(NO_PATCH)?;
        let harmed = Run::new(proof.scenario.clone(), proof.trace.clone()).ok_or(NO_PATCH)?;
        let case = proof::Case { version, study: &study, script, finding, proof, harmed: &harmed };
        self.first_proved(script_patches(&case, repair).unwrap_or_default(), |search, patch| {
            let next = with_script_patched(version, &study.subject, *index, script, patch)?;
            let parts = touched(version, &next, &part)?;
            case.uses_no_bad_value(&next, repair)?;
            let next = search.settle(version, next, finding, &parts)?;
            case.keeps_promise(&next, repair)?;
            case.leaves_health_alone(&next)?;
            let mut others = parts.iter().filter(|other| **other != part);
            others.try_for_each(|other| case.leaves_other_alone(&next, other))?;
            Ok(next)
        })
    }

    /// If none is proved, the reason is that of the last.
    fn first_proved<T>(
        &mut self,
        patches: Vec<Patch>,
        mut prove: impl FnMut(&mut Self, &Patch) -> Tried<T>,
    ) -> Tried<T> {
        let mut result = Err(NO_PATCH.into());
        for patch in patches {
            self.trials += 1;
            require(self.trials <= MOST_TRIALS, "too many faults lie behind it")?;
            result = prove(self, &patch);
            if result.is_ok() {
                break;
            }
        }
        result
    }

    /// Requires that the finding is gone, and mends each that its going has uncovered.
    fn settle<'a>(
        &mut self,
        before: &Version,
        mut next: Rc<Version<'a>>,
        finding: &Finding,
        parts: &[Part],
    ) -> Tried<Rc<Version<'a>>> {
        for part in parts {
            let known = before.findings(part)?;
            loop {
                let found = next.findings(part)?;
                let remains = found.iter().any(|it| next.is_same(it, before, finding));
                require(!remains, "the patched text still has the fault")?;
                let is_new = |it: &&Finding| {
                    !known.iter().any(|old| next.is_same(it, before, old) && old.level >= it.level)
                };
                let Some(new) = found.iter().filter(is_new).min_by_key(|it| Repair::of(it)) else {
                    break;
                };
                let uncovers = format!("the patch would uncover {} ({})", new.rule, new.message);
                require(Repair::of(new).is_some(), &uncovers)?;
                next = self.mend(&next, new).map_err(|why| match new.rule == finding.rule {
                    true => why,
                    false => format!("{uncovers}, and {}", why.0).into(),
                })?;
            }
        }
        Ok(next)
    }
}

fn script_patches(case: &proof::Case, repair: Repair) -> Option<Vec<Patch>> {
    let script = case.script;
    if repair == Repair::Exhaustion {
        let mut loops = script.hints.loops.iter();
        let repeated = loops.find(|it| script.file_line(it.span.lines.0) == case.finding.line)?;
        let name =
            case.site()?.name().replace(|c: char| !c.is_alphanumeric() && !" ._-".contains(c), "");
        return Some(exhaustion::patches(script, repeated, &name));
    }
    let killer = case.harmed.stop_in(script)?.command;
    if let Some(patch) = counter::patch(script, killer) {
        return Some(vec![patch]);
    }
    let statement = Statement::around(script, killer).filter(|_| repair != Repair::Counter)?;
    status::patches(&statement).or_else(|| match repair {
        Repair::NextAttempt => Some(next_attempt::patches(&statement)),
        _ => Some(vec![vec![statement.or_else(&next_attempt::no_answer(&statement)?)]]),
    })
}

fn gate_patches(version: &Version, finding: &Finding, repair: Repair) -> Tried<Vec<Patch>> {
    let document = version.document(&finding.file)?;
    let job: Option<&Job> = document.as_workflow().and_then(|it| it.job(finding.job.as_ref()?));
    let condition = job.and_then(|job| match finding.step {
        Some(number) => job
            .steps()
            .iter()
            .flat_map(|it| it.members())
            .find(|it| it.number == number)?
            .condition
            .as_ref(),
        None => job.condition.as_ref(),
    });
    let condition = condition.ok_or(NO_PATCH)?;
    Ok(match repair {
        Repair::GateForFailure => {
            gate::despite_failure(&version.text, condition).into_iter().collect()
        }
        _ => gate::hearing_cancellation(&version.text, condition, finding.step.is_none()),
    })
}

fn with_script_patched<'a>(
    version: &Version<'a>,
    subject: &Subject,
    index: usize,
    script: &Script,
    patch: &[Edit],
) -> Tried<Rc<Version<'a>>> {
    let wanted = apply(&script.text, patch).ok_or(NO_PATCH)?;
    require(script.hints.has_errors || !Hints::of(&wanted).has_errors, NO_PATCH)?;
    if version.is_script {
        return Ok(version.patched(patch).ok_or(NO_PATCH)?);
    }
    let in_file: Option<Patch> =
        patch.iter().map(|it| it.in_file(subject.script, &version.text)).collect();
    let next = in_file.and_then(|patch| version.patched(&patch)).ok_or(NO_ROOM)?;
    require(next.subject(&*next.document(next.file)?, index)?.script.raw == wanted, NO_ROOM)?;
    Ok(next)
}

/// The finding's step, each other that shares its text through an alias or names its script, and then their graphs.
fn touched(before: &Version, after: &Version, own: &Part) -> Tried<Vec<Part>> {
    let name = before.file.rsplit('/').next().unwrap_or_default();
    let relative =
        |path: &std::path::PathBuf| before.repository.relative(path).to_string_lossy().into_owned();
    let files: Vec<String> = match before.is_script {
        true => before.chosen.files.iter().map(relative).collect(),
        false => vec![before.file.into()],
    };
    let (mut parts, mut graphs) = (vec![own.clone()], Vec::new());
    for file in files {
        let (Ok(old), Ok(new)) = (before.document(&file), after.document(&file)) else { continue };
        let pairs = Subject::all(&before.repository, &old)
            .into_iter()
            .zip(Subject::all(&after.repository, &new));
        for (index, (old, new)) in pairs.enumerate() {
            let part = Part::Step(file.clone(), index);
            if old.script.raw != new.script.raw || before.is_script && old.script.raw.contains(name)
            {
                parts.extend((part != *own).then_some(part));
                graphs.push(Part::Graph(file.clone()));
            }
        }
    }
    graphs.dedup();
    Ok([parts, graphs].concat())
}
