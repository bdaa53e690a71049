//! Alerts, and which endings each of them hears of.

use super::{Ending, Graph, Hearing, Spot};
use crate::expr::{Comparison, Expr, Function, StatusFunction, Value};
use crate::sweep::Run;
use crate::trace::Scenario;

/// The nearest jobs stand for the rest.
const MOST_WATCHED: usize = 16;
const MOST_WORLDS: usize = 8;

/// What an alert can tell of.
#[derive(Clone, Copy, PartialEq)]
pub enum Source<'a> {
    /// An earlier step of its job, or a job that its own waits for.
    Here(Spot<'a>),
    /// The run that started its workflow.
    Run,
}

impl<'a> Source<'a> {
    pub fn spot(self) -> Option<Spot<'a>> {
        match self {
            Self::Here(spot) => Some(spot),
            Self::Run => None,
        }
    }
}

/// A step or a called workflow that tells people.
pub struct Alert<'a> {
    pub spot: Spot<'a>,
    /// All that can end before it.
    pub sources: Vec<Source<'a>>,
    /// Those whose failure it hears of, each with a world in which it does.
    pub heard: Vec<(Source<'a>, Scenario)>,
    pub worlds: Vec<Scenario>,
}

impl<'a> Alert<'a> {
    /// The step or the job whose `if:` decides whether it hears of a source.
    pub fn decider(&self, source: Source<'_>) -> Spot<'a> {
        let is_own_job = source.spot().is_some_and(|it| it.step.is_some());
        let tests_status = self.spot.reads().iter().any(|path| super::is_status(path));
        if is_own_job || tests_status || self.spot.job.condition.is_none() {
            self.spot
        } else {
            Spot::job(self.spot.job)
        }
    }
}

impl<'a> Graph<'a> {
    pub fn alerts(&self) -> &[Alert<'a>] {
        self.alerts.get_or_init(|| {
            self.spots().filter(|it| self.notifies(*it)).map(|it| self.alert(it)).collect()
        })
    }

    fn alert(&self, spot: Spot<'a>) -> Alert<'a> {
        let named = spot.earlier().filter(|it| !spot.reads_of(*it).is_empty());
        let can_fail = |it: &Spot<'_>| {
            !it.may_fail() && it.uses().is_none_or(|(uses, _)| !uses.name.contains("checkout"))
        };
        let last_work = spot
            .earlier()
            .filter(can_fail)
            .min_by_key(|it| (!self.is_work(*it), it.condition().is_some()));
        let steps = last_work.into_iter().chain(named.filter(|it| Some(*it) != last_work));
        let jobs = self.ancestors(spot.job).into_iter().take(MOST_WATCHED).map(Spot::job);
        let sources: Vec<_> = steps
            .chain(jobs)
            .map(Source::Here)
            .chain(self.listens_to().map(|_| Source::Run))
            .collect();
        let mut worlds = self.worlds(&[spot]);
        worlds.truncate(MOST_WORLDS);
        let has_conditions = spot.condition().is_some() || spot.job.condition.is_some();
        let hears = |source: &Source<'a>| {
            let fires = |world: &&Scenario| {
                self.end(spot, *source, Ending::Failure, world).is_some_and(|run| spot.ran(&run))
            };
            // Plays are spared where the hidden `success()` is sure to skip it.
            let could = match source.spot() {
                Some(it) if it.step.is_none() && !it.may_fail() => {
                    Spot::job(spot.job).is_aftermath()
                }
                Some(_) => has_conditions,
                None => true,
            };
            Some((*source, worlds.iter().filter(|_| could).find(fires)?.clone()))
        };
        Alert { spot, heard: sources.iter().filter_map(hears).collect(), sources, worlds }
    }

    /// Plays up to `open`, with the source ending so. `None` if the source does not run in this world.
    pub fn end(
        &self,
        open: Spot<'_>,
        source: Source<'_>,
        ending: Ending,
        world: &Scenario,
    ) -> Option<Run> {
        let Source::Here(spot) = source else {
            return self.play(open, self.after_run(ending.conclusion(), world)?);
        };
        let world = if spot.step.is_some() { &spot.alone(world) } else { world };
        self.play(open, spot.ending(ending, world))
            .filter(|run| ending == Ending::Skipped || spot.ran(run))
    }

    /// Whether the alert runs after that ending, in any world.
    pub fn hears(&self, alert: &Alert<'_>, source: Source<'_>, ending: Ending) -> bool {
        if ending == Ending::Failure && alert.sources.contains(&source) {
            return alert.heard.iter().any(|(heard, _)| *heard == source);
        }
        alert.worlds.iter().any(|world| {
            self.end(alert.spot, source, ending, world).is_some_and(|run| alert.spot.ran(&run))
        })
    }

    fn hears_here(&self, source: Source<'_>, ending: Ending) -> bool {
        let job = |source: &Source<'_>| source.spot().map(|it| it.job.id.clone());
        let here = |alert: &Alert<'_>| {
            let own = alert.sources.iter().find(|it| **it == source);
            own.or_else(|| alert.sources.iter().find(|it| job(it) == job(&source)))
                .is_some_and(|it| self.hears(alert, *it, ending))
        };
        self.alerts().iter().any(here)
    }

    /// Whether any alert, here, in a caller or in a listener, runs when the source's job ends so.
    pub fn anyone_hears(&self, source: Source<'_>, ending: Ending) -> bool {
        self.hears_here(source, ending) || source != Source::Run && self.is_heard_outside(ending)
    }

    /// Whether an alert in a caller or in a listener runs when this workflow ends so.
    pub fn is_heard_outside(&self, ending: Ending) -> bool {
        let listens = |other: Graph<'_>| {
            let calls = |it: &Spot<'_>| {
                it.step.is_none()
                    && it.uses().is_some_and(|(uses, _)| uses.name.ends_with(&self.file))
            };
            other.watches(self) && other.anyone_hears(Source::Run, ending)
                || other
                    .spots()
                    .filter(calls)
                    .any(|caller| other.hears_here(Source::Here(caller), ending))
        };
        self.others().any(listens)
    }

    /// What a message calls a source.
    pub fn title(&self, source: Source<'_>) -> String {
        let watched = || {
            self.listens_to()
                .unwrap_or_default()
                .iter()
                .map(|(name, _)| &**name)
                .collect::<Vec<_>>()
                .join(", ")
        };
        source.spot().map_or_else(watched, Spot::title)
    }

    /// A row for each job or run that the alert watches. A message that hears of no failure has none.
    pub fn table(&self, alert: &Alert<'_>) -> Vec<Hearing> {
        let row = |source: &Source<'_>| {
            let (hears, misses) =
                Ending::ALL.into_iter().partition(|it| self.hears(alert, *source, *it));
            let step =
                alert.spot.step.map(|_| format!(" / {}", alert.spot.title())).unwrap_or_default();
            Hearing {
                repository: None,
                file: self.file.clone(),
                line: alert.spot.first_line(),
                alert: format!("{}{step}", alert.spot.job.id),
                watches: self.title(*source),
                hears,
                misses,
            }
        };
        let is_meant = |source: &&Source<'_>| {
            let is_needed =
                source.spot().is_some_and(|it| alert.spot.job.needs.contains(&it.job.id));
            let is_alert = !alert.heard.is_empty() || alert.decider(**source).awaits_failure();
            is_alert
                && (is_needed
                    || alert.heard.is_empty()
                    || alert.heard.iter().any(|(heard, _)| heard == *source))
        };
        alert.sources.iter().filter(is_meant).map(row).collect()
    }
}

impl Spot<'_> {
    /// Whether its `if:` is written with a failure in mind. That is a hint of intent, and says nothing of when it runs.
    pub fn awaits_failure(self) -> bool {
        self.condition().is_some_and(|it| speaks_of_failure(it.condition.written(), true))
    }
}

fn speaks_of_failure(expr: &Expr, wanted: bool) -> bool {
    let is = |operand: &Expr, word: &str| matches!(operand, Expr::Literal(Value::String(text)) if &**text == word);
    match expr {
        Expr::Not(inner) => speaks_of_failure(inner, !wanted),
        Expr::And(all) | Expr::Or(all) => all.iter().any(|it| speaks_of_failure(it, wanted)),
        Expr::Call(Function::Status(StatusFunction::Failure), _) => wanted,
        Expr::Call(Function::Contains, operands) => {
            wanted && operands.iter().any(|it| is(it, "failure"))
        }
        Expr::Compare(left, comparison, right) => {
            let words: &[&str] = if (*comparison == Comparison::Equal) == wanted {
                &["failure", "failed"]
            } else {
                &["success"]
            };
            words.iter().any(|word| is(left, word) || is(right, word))
        }
        _ => false,
    }
}
