//! What starts runs, and when: the schedules in the files and the events of the world.

use std::ops::Range;
use std::sync::Arc;

use rand::RngExt;
use rand_distr::Exp1;

use super::case::{Case, is_about_pull_request};
use super::catalogue::{Catalogue, Shape};
use super::clock::Clock;
use super::values::{Moment, Ms, Random, ms};
use super::world::EventEntry;
use crate::budget::cron::Cron;
use crate::queue::takes_branch;
use crate::runner::fitting_name;
use crate::suggest::did_you_mean;
use crate::workflow::Event;

/// GitHub starts a schedule no more often than this.
const SHORTEST_GAP: Ms = 5 * 60_000;
const MINUTE: f64 = 60_000.0;

/// A series of events that are alike.
pub struct Source {
    /// One for each run that an event starts.
    pub cases: Vec<Case>,
    pub times: Times,
    pub commit: Commit,
    pub subjects: Option<u32>,
    pub line: Option<u32>,
}

/// The commit that an event is about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Commit {
    /// The newest of the default branch.
    Head,
    NewHead,
    NewElsewhere,
}

pub enum Times {
    Cron(Box<Cron>),
    /// In order.
    At(Vec<Ms>),
    Every(Ms, Range<Ms>),
    /// Stretches that follow one another, each with its mean number of events in a millisecond.
    Poisson(Vec<(Range<Ms>, f64)>),
}

/// How far a series has got.
#[derive(Default)]
pub struct Progress {
    index: usize,
    /// In milliseconds, unrounded.
    last: Option<f64>,
}

impl Times {
    pub fn next(&self, progress: &mut Progress, clock: Clock, random: &mut Random) -> Option<Ms> {
        let last = progress.last;
        let next = match self {
            Self::Cron(cron) => {
                let earliest = clock.time(last.map_or(0, |it| it as Ms + SHORTEST_GAP));
                let after = earliest.checked_sub(jiff::SignedDuration::from_secs(1)).ok()?;
                let due = cron.next_after(after)?;
                clock.since_start(Moment::At(due)).unwrap_or(0) as f64
            }
            Self::At(times) => {
                progress.index += 1;
                *times.get(progress.index - 1)? as f64
            }
            Self::Every(gap, window) => {
                let next = last.map_or(window.start, |it| it as Ms + gap);
                window.contains(&next).then_some(next)? as f64
            }
            // Gaps have no memory, so one that crosses into the next stretch is drawn again there.
            Self::Poisson(stretches) => loop {
                let (stretch, rate) = stretches.get(progress.index)?;
                let gap = random.sample::<f64, _>(Exp1) / rate;
                let next = last.unwrap_or(0.0).max(stretch.start as f64) + gap;
                if next < stretch.end as f64 {
                    break next;
                }
                progress.index += 1;
            },
        };
        progress.last = Some(next);
        Some(next as Ms).filter(|it| *it < clock.length)
    }

    /// About how many there are.
    pub fn count(&self, clock: Clock) -> f64 {
        let length = |it: &Range<Ms>| it.end.min(clock.length).saturating_sub(it.start) as f64;
        match self {
            Self::Cron(cron) => cron.runs_per_day() * clock.length as f64 / (1440.0 * MINUTE),
            Self::At(times) => times.len() as f64,
            Self::Every(gap, window) => length(window) / *gap as f64,
            Self::Poisson(stretches) => stretches.iter().map(|(it, rate)| length(it) * rate).sum(),
        }
    }

    fn of(entry: &EventEntry, clock: Clock) -> Result<Self, String> {
        let window = clock.window(entry.from, entry.to)?;
        if entry.rate.is_none() && !entry.surges.is_empty() {
            return Err("`surges` multiply a `rate`, and there is none".into());
        }
        match (&entry.at.0[..], entry.every, entry.rate) {
            ([_, ..], None, None) => {
                let read = |text: &String| {
                    let time = clock.since_start(text.parse().map_err(|it| format!("{it}"))?);
                    time.filter(|it| *it < clock.length).ok_or_else(|| clock.outside(text))
                };
                let mut times = entry.at.0.iter().map(read).collect::<Result<Vec<_>, _>>()?;
                times.retain(|it| window.contains(it));
                times.sort_unstable();
                Ok(Self::At(times))
            }
            ([], Some(gap), None) if ms(gap.0) == 0 => Err("`every` must be more than 0s".into()),
            ([], Some(gap), None) => Ok(Self::Every(ms(gap.0), window)),
            ([], None, Some(rate)) => {
                let (mut surges, mut cuts) = (Vec::new(), vec![window.start, window.end]);
                for surge in entry.surges.iter().map(|it| it.value) {
                    if !(surge.times >= 0.0 && surge.times.is_finite()) {
                        return Err("a surge's `times` must be 0 or more".into());
                    }
                    let stretch = clock.window(surge.from, surge.to)?;
                    cuts.extend(
                        [stretch.start, stretch.end].iter().filter(|it| window.contains(it)),
                    );
                    surges.push((stretch, surge.times));
                }
                cuts.sort_unstable();
                let stretch = |ends: &[Ms]| {
                    let factors = surges.iter().filter(|(it, _)| it.contains(&ends[0]));
                    let factor: f64 = factors.map(|(_, times)| times).product();
                    (ends[0]..ends[1], rate.per_minute * factor / MINUTE)
                };
                Ok(Self::Poisson(cuts.windows(2).map(stretch).collect()))
            }
            _ => Err("an event needs just one of `at`, `every` and `rate`".into()),
        }
    }
}

/// A source for each entry of each `on.schedule`, or why GitHub would refuse the entry.
pub fn schedules(catalogue: &Catalogue, default_branch: &str) -> Vec<Result<Source, String>> {
    let mut sources = Vec::new();
    for (index, shape) in catalogue.shapes.iter().enumerate() {
        for schedule in shape.workflow().event("schedule").into_iter().flat_map(|it| &it.schedules)
        {
            let mut case = Case::new(index, "schedule", None, default_branch);
            case.put("event.schedule", &schedule.cron);
            let source = |cron| Source {
                cases: vec![case],
                times: Times::Cron(Box::new(cron)),
                commit: Commit::Head,
                subjects: None,
                line: None,
            };
            let place = |why| format!("{}:{}: {why}", shape.path, schedule.line);
            sources.push(Cron::parse(schedule).map(source).map_err(place));
        }
    }
    sources
}

impl Source {
    pub fn of(
        entry: &EventEntry,
        catalogue: &Catalogue,
        clock: Clock,
        default_branch: &str,
    ) -> Result<Self, String> {
        let event = entry.event.as_str();
        if event == "workflow_call" {
            return Err(
                "`workflow_call` is no event; start the workflow that makes the call".into()
            );
        }
        let named = entry.workflow.as_deref().map(|it| catalogue.find(it)).transpose()?;
        let shapes = catalogue.shapes.iter().enumerate();
        let shapes = shapes.filter(|(index, _)| named.is_none_or(|it| it == *index));
        let branch = entry.branch.as_deref().unwrap_or(default_branch);
        let case = |(index, shape): (usize, &Arc<Shape>)| {
            let trigger = shape.workflow().event(event)?;
            let is_tag = named.is_some() && entry.branch.is_none() && takes_only_tags(trigger);
            let is_free =
                named.is_some() && entry.branch.is_none() && !takes_branch(trigger, branch);
            let fitting =
                trigger.branches.first().filter(|_| is_free).map(|it| fitting_name(it, "1"));
            let branch = fitting.as_deref().unwrap_or(branch);
            let action = usual_action(trigger);
            let is_usual = action.is_some() || !is_about_pull_request(event);
            ((is_tag || takes_branch(trigger, branch)) && (is_usual || named.is_some())).then(
                || {
                    let mut case =
                        Case::new(index, event, (!is_tag).then_some(branch), default_branch);
                    action.into_iter().for_each(|action| case.put("event.action", action));
                    case.given.extend(entry.set.clone());
                    case
                },
            )
        };
        let cases: Vec<_> = shapes.clone().filter_map(case).collect();
        if cases.is_empty() {
            let heard = shapes.flat_map(|(_, it)| &it.workflow().on).map(|it| &*it.name);
            let who = entry
                .workflow
                .as_ref()
                .map_or("no workflow listens".into(), |it| format!("`{it}` does not listen"));
            return Err(match heard.clone().any(|it| it == event) {
                true => format!("{who} for `{event}` on `{branch}`; give the event a `branch`"),
                false => format!("{who} for `{event}`{}", did_you_mean(event, heard)),
            });
        }
        let commit = match event {
            "push" if cases[0].branch == default_branch => Commit::NewHead,
            "push" | "merge_group" | "release" => Commit::NewElsewhere,
            _ if is_about_pull_request(event) => Commit::NewElsewhere,
            _ => Commit::Head,
        };
        let subjects = entry.subjects.map(u32::from);
        Ok(Self { cases, times: Times::of(entry, clock)?, commit, subjects, line: None })
    }
}

fn takes_only_tags(trigger: &Event) -> bool {
    trigger.branches.is_empty() && trigger.tags.len() + trigger.tags_ignore.len() > 0
}

/// What a new commit on a pull request is to this trigger.
fn usual_action(trigger: &Event) -> Option<&'static str> {
    let is_heard =
        |it: &&str| trigger.types.is_empty() || trigger.types.iter().any(|own| own == it);
    let has_commits = matches!(&*trigger.name, "pull_request" | "pull_request_target");
    ["synchronize", "opened"].into_iter().find(is_heard).filter(|_| has_commits)
}
