//! Events become runs, and the news of runs starts others.

use std::collections::VecDeque;

use rand::RngExt;

use super::state::{Cause, Run};
use super::{Chore, Engine, Timer};
use crate::Result;
use crate::simulate::case::News;
use crate::simulate::model::Model;
use crate::simulate::stamp::{Field, Stamp};
use crate::simulate::traffic::{Commit, Progress, Times};
use crate::simulate::values::{Ms, Random, stream};
use crate::trace::Conclusion;

const MOST_LISTENER_LEVELS: u8 = 3;
/// GitHub creates at most so many runs in so long, and drops the rest.
const BURST: (usize, Ms) = (500, 10_000);

/// A source in play.
pub struct Feed {
    frames: Vec<u32>,
    progress: Progress,
    random: Random,
    /// The number of its first subject, if it has a fixed set.
    first_subject: u32,
}

pub struct Counters {
    /// Of each workflow.
    runs: Vec<u32>,
    commit: u32,
    head: u32,
    subject: u32,
    /// When the latest runs were created.
    recent: VecDeque<Ms>,
    has_listeners: bool,
}

impl Counters {
    pub fn new(model: &Model) -> Self {
        let shapes = &model.catalogue.shapes;
        let has_listeners = shapes.iter().any(|it| it.workflow().event("workflow_run").is_some());
        let (runs, recent) = (vec![0; shapes.len()], VecDeque::new());
        Self { runs, commit: 0, head: 0, subject: 0, recent, has_listeners }
    }

    /// The first of `count` new numbers.
    fn subjects(&mut self, count: u32) -> u32 {
        let first = self.subject.wrapping_add(1);
        self.subject = self.subject.wrapping_add(count);
        first
    }
}

/// What the runs of one event share.
#[derive(Clone, Copy)]
struct Origin {
    commit: u32,
    subject: u32,
    seed: u64,
    parent: Option<u32>,
}

impl Engine<'_> {
    pub(super) fn open_feeds(&mut self) -> Result<()> {
        for (index, source) in self.model.sources.iter().enumerate() {
            let frames = source.cases.iter().map(|case| self.planning.frame(case.clone()));
            self.feeds.push(Feed {
                frames: frames.collect::<Result<_>>()?,
                progress: Progress::default(),
                random: stream(self.model.seed, index as u64 + 1),
                first_subject: self.counters.subjects(source.subjects.unwrap_or(0)),
            });
            self.await_next(index as u32);
        }
        Ok(())
    }

    fn await_next(&mut self, index: u32) {
        let (source, feed) = (&self.model.sources[index as usize], &mut self.feeds[index as usize]);
        if let Some(at) = source.times.next(&mut feed.progress, self.model.clock, &mut feed.random)
        {
            self.set_timer(at.max(self.now), Timer::Due(index));
        }
    }

    pub(super) fn fall_due(&mut self, index: u32) -> Result<()> {
        self.await_next(index);
        match (&self.model.sources[index as usize].times, &self.model.drift) {
            (Times::Cron(_), Some(drift)) => {
                let late = drift.draw(&mut self.feeds[index as usize].random);
                self.set_timer(self.now + late, Timer::Late(index));
                Ok(())
            }
            _ => self.fire(index),
        }
    }

    pub(super) fn fire(&mut self, index: u32) -> Result<()> {
        let (source, feed) = (&self.model.sources[index as usize], &mut self.feeds[index as usize]);
        let counters = &mut self.counters;
        counters.commit += u32::from(source.commit != Commit::Head);
        if source.commit == Commit::NewHead {
            counters.head = counters.commit;
        }
        let origin = Origin {
            commit: if source.commit == Commit::Head { counters.head } else { counters.commit },
            subject: match source.subjects {
                Some(count) => feed.first_subject.wrapping_add(feed.random.random_range(0..count)),
                None => counters.subjects(1),
            },
            seed: feed.random.random(),
            parent: None,
        };
        (0..source.cases.len())
            .try_for_each(|it| self.create_run(self.feeds[index as usize].frames[it], origin))
    }

    /// Tells the listeners, after the chores that are already listed.
    pub(super) fn spread(&mut self, run: u32, news: News) {
        if self.counters.has_listeners && self.runs[run as usize].level < MOST_LISTENER_LEVELS {
            self.chores.push_back(Chore::Announce(run, news));
        }
    }

    pub(super) fn announce(&mut self, index: u32, news: News) -> Result<()> {
        let run = &self.runs[index as usize];
        let origin = Origin {
            commit: self.counters.head,
            subject: run.stamp.0[Field::Subject as usize],
            seed: self.graphs[run.graph as usize].seed,
            parent: Some(index),
        };
        let listeners = self.planning.listeners(run.frame, news)?;
        listeners.iter().try_for_each(|frame| self.create_run(*frame, origin))
    }

    fn create_run(&mut self, frame: u32, origin: Origin) -> Result<()> {
        let (now, recent) = (self.now, &mut self.counters.recent);
        if recent.len() == BURST.0 && recent.pop_front_if(|at| *at + BURST.1 <= now).is_none() {
            self.uncreated += 1;
            return Ok(());
        }
        recent.push_back(now);

        let (index, own) = (self.runs.len() as u32, &self.planning.frames[frame as usize]);
        let workflow = own.case.workflow;
        self.counters.runs[workflow] += 1;
        let parent = origin.parent.map(|it| &self.runs[it as usize]);
        let [id, number, commit, ..] = parent.map_or([0; 7], |it| it.stamp.0);
        let own_number = self.counters.runs[workflow];
        let stamp = Stamp([index, own_number, origin.commit, origin.subject, id, number, commit]);
        let run = Run {
            frame,
            workflow: workflow as u32,
            graph: self.graphs.len() as u32,
            stamp,
            parent: origin.parent,
            level: parent.map_or(0, |it| it.level + 1),
            created: now,
            started: None,
            ended: None,
            failure: None,
            cancellation: None,
            follows_trouble: parent.is_some_and(|it| it.went_wrong() || it.follows_trouble),
            is_heard: false,
        };
        let stamped = own.shape.tests_stamp.then(|| own.case.stamped(&stamp));
        let frame = stamped.map_or(Ok(frame), |case| self.planning.frame(case))?;
        self.runs.push(run);
        self.spread(index, News::Requested);
        self.open_graph(index, frame, None, stream(origin.seed, workflow as u64).random())
    }

    pub(super) fn blame(&mut self, run: u32, cause: Cause) {
        let run = &mut self.runs[run as usize];
        let is_failure = cause.conclusion() == Conclusion::Failure;
        if is_failure { &mut run.failure } else { &mut run.cancellation }.get_or_insert(cause);
    }

    /// The leg has told people of something that went wrong.
    pub(super) fn alert(&mut self, leg: u32) {
        self.alerts.push(leg);
        let mut next = Some(self.legs[leg as usize].run);
        while let Some(run) = next.map(|it| &mut self.runs[it as usize]) {
            run.is_heard = true;
            next = run.parent;
        }
    }
}
