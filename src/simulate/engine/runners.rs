//! Queued legs meet runners. Pools go down, come back and are scaled.

use std::collections::VecDeque;

use rand::RngExt;

use super::state::{Cause, Member, Phase, Taken};
use super::{Chore, Engine, Timer};
use crate::queue::{Order, Pool, Reading, Scaler, serves};
use crate::simulate::case::News;
use crate::simulate::model::PoolSpec;
use crate::simulate::plan::Need;
use crate::simulate::values::{Ms, ms};
use crate::simulate::world::Unlisted;
use crate::trace::Conclusion;

/// How soon a job that needs a missing tool fails.
const MISSING_TOOL_SHOWS: Ms = 10_000;

pub struct PoolState {
    pub spec: PoolSpec,
    /// Otherwise it stands for the unlimited runners of one line.
    pub is_listed: bool,
    pub largest: u32,
    /// Its size, summed over time.
    pub runner_time: f64,
    accounted: Ms,
    pool: Pool,
    scaler: Option<Scaler>,
    lines: Vec<u32>,
    /// The legs that it has taken since its last outage, if it has outages.
    at_risk: Vec<u32>,
}

impl PoolState {
    /// Whether an outage of these labels takes it down, given the need of one of its lines.
    pub fn is_hit(&self, need: &Need, down: &[String]) -> bool {
        if self.is_listed { serves(&self.spec.labels, down) } else { is_hit(need, down) }
    }

    /// To be called before its size changes.
    pub(super) fn account(&mut self, now: Ms) {
        let size = self.pool.size().unwrap_or(0);
        self.runner_time += f64::from(size) * (now - self.accounted) as f64;
        (self.accounted, self.largest) = (now, self.largest.max(size));
    }
}

/// The legs that wait for one set of labels.
pub struct Line {
    pub pools: Vec<u32>,
    /// The oldest first. Those that have left the queue are dropped on sight.
    legs: VecDeque<u32>,
    depth: u32,
}

/// Whether an outage of these labels stops jobs for which no pool is listed.
fn is_hit(need: &Need, down: &[String]) -> bool {
    !need.labels.is_empty() && (serves(&need.labels, down) || serves(down, &need.labels))
}

impl Engine<'_> {
    pub(super) fn add_pool(&mut self, spec: PoolSpec, is_listed: bool) -> u32 {
        let (index, now) = (self.pools.len() as u32, self.now);
        let mut pool = Pool::new(spec.runners);
        for window in spec.offline.iter().filter(|it| it.end > now) {
            match window.start <= now {
                true => pool.begin_outage(),
                false => self.set_timer(window.start, Timer::Offline(index)),
            }
            self.set_timer(window.end, Timer::Online(index));
        }
        let scaler = spec.autoscale.as_ref().map(|(policy, _)| Scaler::new(*policy));
        if scaler.is_some() {
            self.set_timer(now, Timer::Scale(index));
        }
        let (largest, runner_time, accounted, lines, at_risk) = Default::default();
        self.pools.push(PoolState {
            spec,
            is_listed,
            largest,
            runner_time,
            accounted,
            pool,
            scaler,
            lines,
            at_risk,
        });
        index
    }

    fn add_line(&mut self) {
        let index = self.lines.len();
        let need = self.planning.needs[index].clone();
        let fits = |it: &PoolState| {
            it.is_listed && !need.labels.is_empty() && serves(&it.spec.labels, &need.labels)
        };
        let mut pools: Vec<_> =
            (0..).zip(&self.pools).filter(|(_, it)| fits(it)).map(|(pool, _)| pool).collect();
        if pools.is_empty() && (need.is_hosted || self.model.unlisted == Unlisted::Unlimited) {
            let outages = self.model.outages.iter().filter(|(down, _)| is_hit(&need, down));
            let offline = outages.map(|(_, window)| window.clone()).collect();
            let name = if need.is_hosted { "GitHub Actions".into() } else { need.title().into() };
            pools.push(self.add_pool(
                PoolSpec { name, offline, labels: need.labels, ..PoolSpec::default() },
                false,
            ));
        }
        pools.iter().for_each(|pool| self.pools[*pool as usize].lines.push(index as u32));
        self.lines.push(Line { pools, legs: VecDeque::new(), depth: 0 });
    }

    pub(super) fn enqueue(&mut self, index: u32, need: u32) {
        while self.lines.len() <= need as usize {
            self.add_line();
        }
        let leg = &mut self.legs[index as usize];
        (leg.since, leg.was_queued) = (self.now, true);
        let line = &mut self.lines[need as usize];
        if line.depth == 0
            && let Some(pool) = pick(&line.pools, &self.pools, &mut self.random)
        {
            return self.start(index, pool);
        }
        leg.phase = Phase::Queued;
        line.legs.push_back(index);
        self.waiting.push_back(index);
        (line.depth, self.depth) = (line.depth + 1, self.depth + 1);
        self.deepest_queue = self.deepest_queue.max(self.depth);
    }

    pub(super) fn longest_waiting(&mut self) -> Option<u32> {
        first_queued(&mut self.waiting, &self.legs)
    }

    /// Gives the pool's idle runners the legs that have waited longest.
    pub(super) fn dispatch(&mut self, pool: u32) {
        while self.pools[pool as usize].pool.idle() > 0 {
            let lines = self.pools[pool as usize].lines.iter();
            let firsts =
                lines.filter_map(|it| first_queued(&mut self.lines[*it as usize].legs, &self.legs));
            let Some(leg) = firsts.min_by_key(|leg| (self.legs[*leg as usize].since, *leg)) else {
                break;
            };
            self.vacate(leg, Phase::Queued);
            self.start(leg, pool);
        }
    }

    fn start(&mut self, index: u32, pool: u32) {
        self.legs[index as usize].phase = Phase::Running;
        let oldest = self.longest_waiting().map(|it| self.now - self.legs[it as usize].since);
        let mut luck = self.luck_of(index);
        let (leg, own) = (&mut self.legs[index as usize], &mut self.pools[pool as usize]);
        leg.taken = Some(Taken { at: self.now, pool, runner: own.pool.take() });
        own.at_risk.extend((!own.spec.offline.is_empty()).then_some(index));
        let Some(steps) = leg.steps() else { return };
        let takes = steps.lasting.draw(&mut luck);
        let success_rate = (1.0 - steps.failures) * (1.0 - own.spec.failures);
        let (takes, cause) = if steps.scarce_tools.iter().any(|it| own.spec.lacks.contains(it)) {
            (takes.min(MISSING_TOOL_SHOWS), Some(Cause::MissingTool))
        } else if takes > steps.timeout {
            (steps.timeout, Some(Cause::Timeout))
        } else if luck.random::<f64>() >= success_rate {
            (takes, Some(Cause::Chance))
        } else {
            let has_found = steps.watchdog.zip(oldest).is_some_and(|(limit, wait)| wait > limit);
            (takes, has_found.then_some(Cause::Watchdog))
        };
        leg.cause = cause;
        let run = leg.run;
        self.set_timer(self.now + takes, Timer::End(index));
        if self.runs[run as usize].started.is_none() {
            self.runs[run as usize].started = Some(self.now);
            self.spread(run, News::InProgress);
        }
    }

    pub(super) fn end_work(&mut self, index: u32) {
        let leg = &self.legs[index as usize];
        if leg.phase == Phase::Running {
            self.close_leg(
                index,
                leg.cause.map_or(Conclusion::Success, Cause::conclusion),
                leg.cause,
            );
        }
    }

    /// Frees the place in the queue, or the runner, that the leg had in this phase.
    pub(super) fn vacate(&mut self, index: u32, phase: Phase) {
        let leg = &self.legs[index as usize];
        if let Some(taken) = leg.taken {
            self.pools[taken.pool as usize].pool.give_back(taken.runner);
            self.chores.extend((self.depth > 0).then_some(Chore::Dispatch(taken.pool)));
        } else if let (Some(steps), Phase::Queued) = (leg.steps(), phase) {
            self.lines[steps.need as usize].depth -= 1;
            self.depth -= 1;
        }
    }

    pub(super) fn go_offline(&mut self, pool: u32) {
        let own = &mut self.pools[pool as usize];
        own.pool.begin_outage();
        self.chores.extend(
            own.at_risk.drain(..).map(|it| Chore::Cancel(Member::Leg(it), Cause::RunnerLost)),
        );
    }

    pub(super) fn go_online(&mut self, pool: u32) {
        self.pools[pool as usize].pool.end_outage();
        self.dispatch(pool);
    }

    pub(super) fn add_runner(&mut self, pool: u32) {
        let own = &mut self.pools[pool as usize];
        own.account(self.now);
        own.pool.add();
        own.scaler.iter_mut().for_each(Scaler::booted);
        self.dispatch(pool);
    }

    pub(super) fn scale(&mut self, pool: u32) {
        self.set_timer(self.now + ms(Scaler::INTERVAL), Timer::Scale(pool));
        let own = &mut self.pools[pool as usize];
        let queued = own.lines.iter().map(|it| self.lines[*it as usize].depth).sum();
        let reading = Reading { size: own.pool.size().unwrap_or(0), busy: own.pool.busy(), queued };
        let scaler = own.scaler.as_mut().filter(|_| own.pool.is_online());
        match (scaler.and_then(|it| it.decide(reading)), own.spec.autoscale.clone()) {
            (Some(Order::Boot(count)), Some((_, boot))) => {
                for _ in 0..count {
                    let ready = self.now + boot.draw(&mut self.random);
                    self.set_timer(ready, Timer::Booted(pool));
                }
            }
            (Some(Order::Remove(count)), _) => {
                own.account(self.now);
                own.pool.remove(count);
            }
            _ => {}
        }
    }
}

/// The pool of an idle runner, each runner being as likely as the next.
fn pick(among: &[u32], pools: &[PoolState], random: &mut impl rand::Rng) -> Option<u32> {
    let idle = |pool: &u32| u64::from(pools[*pool as usize].pool.idle());
    let total: u64 = among.iter().map(idle).sum();
    let mut chosen = if among.len() > 1 && total > 0 { random.random_range(0..total) } else { 0 };
    among
        .iter()
        .copied()
        .find(|pool| chosen.checked_sub(idle(pool)).map(|rest| chosen = rest).is_none())
}

fn first_queued(queue: &mut VecDeque<u32>, legs: &[super::Leg]) -> Option<u32> {
    while queue.pop_front_if(|leg| legs[*leg as usize].phase != Phase::Queued).is_some() {}
    queue.front().copied()
}
