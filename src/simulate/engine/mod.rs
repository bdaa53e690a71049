//! The event loop. Timers move the clock, and all that follows from one at once goes through a list of chores.

mod groups;
mod jobs;
mod runners;
mod runs;
mod state;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use foldhash::HashMap;
pub use runners::{Line, PoolState};
pub use state::{Cause, Leg, Phase, Run};
use state::{Graph, Job, Member};

use super::case::News;
use super::model::{Model, PoolSpec};
use super::planning::Planning;
use super::values::{Ms, NEVER, Random, ms, stream};
use crate::Result;
use crate::history::Name;
use crate::queue::Members;
use crate::runner::LONGEST_RUN;
use crate::trace::Conclusion;

/// How long a job may wait for a runner.
const LONGEST_WAIT: Ms = 24 * 3_600_000;

/// In the order in which those of one moment go off.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Timer {
    Offline(u32),
    End(u32),
    Online(u32),
    Booted(u32),
    Scale(u32),
    Due(u32),
    /// A schedule that was due earlier.
    Late(u32),
}

#[derive(Debug, Clone, Copy)]
enum Chore {
    /// It holds its group, or has none.
    Begin(Member),
    Cancel(Member, Cause),
    /// All that the job needs has ended.
    Decide(u32),
    /// One of the job's legs has ended.
    Advance(u32),
    /// The pool has an idle runner.
    Dispatch(u32),
    Announce(u32, News),
}

/// A world in play and, once it is over, all that happened in it.
pub struct Engine<'m> {
    pub model: &'m Model,
    pub planning: Planning<'m>,
    pub runs: Vec<Run>,
    pub graphs: Vec<Graph>,
    jobs: Vec<Job>,
    pub legs: Vec<Leg>,
    pub pools: Vec<PoolState>,
    /// One for each of the planning's needs that has been queued for.
    pub lines: Vec<Line>,
    /// The legs that sent one, in order.
    pub alerts: Vec<u32>,
    /// Runs that came too fast for GitHub to create them.
    pub uncreated: usize,
    pub deepest_queue: u32,
    depth: u32,
    now: Ms,
    timers: BinaryHeap<Reverse<(Ms, Timer)>>,
    chores: VecDeque<Chore>,
    groups: HashMap<Name, Members<Member>>,
    /// Queued legs, the oldest first. Those that have left the queue are dropped on sight.
    waiting: VecDeque<u32>,
    /// All runs before this one have ended or met the limit.
    oldest_run: usize,
    feeds: Vec<runs::Feed>,
    counters: runs::Counters,
    random: Random,
    known: Vec<Conclusion>,
}

impl<'m> Engine<'m> {
    /// Plays the whole world, with these pools in place of its own.
    pub fn play(model: &'m Model, pools: &[PoolSpec]) -> Result<Self> {
        let mut engine = Self {
            model,
            planning: Planning::new(model),
            runs: Vec::new(),
            graphs: Vec::new(),
            jobs: Vec::new(),
            legs: Vec::new(),
            pools: Vec::new(),
            lines: Vec::new(),
            alerts: Vec::new(),
            uncreated: 0,
            deepest_queue: 0,
            depth: 0,
            now: 0,
            timers: BinaryHeap::new(),
            chores: VecDeque::new(),
            groups: HashMap::default(),
            waiting: VecDeque::new(),
            oldest_run: 0,
            feeds: Vec::new(),
            counters: runs::Counters::new(model),
            random: stream(model.seed, 0),
            known: Vec::new(),
        };
        for spec in pools {
            engine.add_pool(spec.clone(), true);
        }
        engine.open_feeds()?;
        while engine.step()? {
            while let Some(chore) = engine.chores.pop_front() {
                engine.perform(chore)?;
            }
        }
        engine.pools.iter_mut().for_each(|pool| pool.account(model.clock.length));
        Ok(engine)
    }

    /// Moves on to the next thing that happens, unless the world is over.
    fn step(&mut self) -> Result<bool> {
        let timer = self.timers.peek().map_or(NEVER, |Reverse((at, _))| *at);
        let waiter = self.longest_waiting();
        let expiry = waiter.map_or(NEVER, |leg| self.legs[leg as usize].since + LONGEST_WAIT);
        while self.runs.get(self.oldest_run).is_some_and(|run| run.ended.is_some()) {
            self.oldest_run += 1;
        }
        let oldest = self.runs.get(self.oldest_run);
        let limit = oldest.map_or(NEVER, |run| run.created + ms(LONGEST_RUN));
        self.now = timer.min(expiry).min(limit);
        if self.now > self.model.clock.length {
            return Ok(false);
        }
        if let Some(Reverse((_, timer))) = (timer == self.now).then(|| self.timers.pop()).flatten()
        {
            self.go_off(timer)?;
        } else if let Some(leg) = waiter.filter(|_| expiry == self.now) {
            self.cancel_leg(leg, Cause::QueueLimit);
        } else if let Some(run) = oldest {
            self.oldest_run += 1;
            self.cancel_graph(run.graph, Cause::RunLimit);
        }
        Ok(true)
    }

    fn set_timer(&mut self, at: Ms, timer: Timer) {
        if at <= self.model.clock.length {
            self.timers.push(Reverse((at, timer)));
        }
    }

    fn go_off(&mut self, timer: Timer) -> Result<()> {
        match timer {
            Timer::Offline(pool) => self.go_offline(pool),
            Timer::End(leg) => self.end_work(leg),
            Timer::Online(pool) => self.go_online(pool),
            Timer::Booted(pool) => self.add_runner(pool),
            Timer::Scale(pool) => self.scale(pool),
            Timer::Due(feed) => self.fall_due(feed)?,
            Timer::Late(feed) => self.fire(feed)?,
        }
        Ok(())
    }

    fn perform(&mut self, chore: Chore) -> Result<()> {
        match chore {
            Chore::Begin(Member::Graph(graph)) => self.begin_graph(graph),
            Chore::Begin(Member::Leg(leg)) => self.begin_leg(leg)?,
            Chore::Cancel(Member::Graph(graph), cause) => self.cancel_graph(graph, cause),
            Chore::Cancel(Member::Leg(leg), cause) => self.cancel_leg(leg, cause),
            Chore::Decide(job) => self.decide(job)?,
            Chore::Advance(job) => self.advance(job),
            Chore::Dispatch(pool) => self.dispatch(pool),
            Chore::Announce(run, news) => self.announce(run, news)?,
        }
        Ok(())
    }
}
