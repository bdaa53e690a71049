//! An autoscaler, which looks at its pool at a fixed interval.

use std::collections::VecDeque;
use std::time::Duration;

/// Rates are measured over the last minute.
const READINGS_A_MINUTE: usize = 12;

/// How a pool grows and shrinks. Rates are per minute.
#[derive(Debug, Clone, Copy)]
pub struct Policy {
    pub warm: u32,
    pub most: u32,
    /// How long a shortage must last before runners are asked for.
    pub delay: Duration,
    /// It asks now for what arrivals, less completions, will add in this time.
    pub look_ahead: Duration,
    /// How many runners it may ask for.
    pub cap: f64,
    /// A growth of the queue, and the cap that holds above it.
    pub boost: Option<(f64, f64)>,
    /// How long a surplus must last before it is removed.
    pub idle: Duration,
}

/// What a scaler sees.
#[derive(Debug, Clone, Copy)]
pub struct Reading {
    pub size: u32,
    pub busy: u32,
    pub queued: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Boot(u32),
    Remove(u32),
}

#[derive(Debug, Clone)]
pub struct Scaler {
    policy: Policy,
    booting: u32,
    /// The part of a runner that the cap has allowed so far.
    credit: f64,
    short_for: Option<Duration>,
    spare_for: Option<Duration>,
    recent: VecDeque<Reading>,
}

impl Scaler {
    pub const INTERVAL: Duration = Duration::from_secs(60 / READINGS_A_MINUTE as u64);

    pub fn new(policy: Policy) -> Self {
        let recent = VecDeque::new();
        Self { policy, booting: 0, credit: 0.0, short_for: None, spare_for: None, recent }
    }

    /// One of the runners that it asked for has come up.
    pub fn booted(&mut self) {
        self.booting -= 1;
    }

    /// To be called once in every interval.
    pub fn decide(&mut self, now: Reading) -> Option<Order> {
        let policy = self.policy;
        self.recent.push_back(now);
        let is_full = self.recent.len() > READINGS_A_MINUTE;
        let before = if is_full { self.recent.pop_front() } else { self.recent.front().copied() }?;
        let demand = |it: Reading| f64::from(it.busy) + f64::from(it.queued);
        let ahead =
            (demand(now) - demand(before)).max(0.0) * policy.look_ahead.as_secs_f64() / 60.0;
        let wanted = ((demand(now) + ahead).ceil() as u32).min(policy.most).max(policy.warm);
        let shortage = wanted.saturating_sub(now.size + self.booting);
        let surplus = now.size.saturating_sub(wanted);
        let lasted = |so_far: Option<Duration>, count: u32| {
            (count > 0).then(|| so_far.map_or(Duration::ZERO, |it| it + Self::INTERVAL))
        };
        self.short_for = lasted(self.short_for, shortage);
        self.spare_for = lasted(self.spare_for, surplus);

        if self.short_for.is_some_and(|it| it >= policy.delay) {
            let growth = f64::from(now.queued) - f64::from(before.queued);
            let boost = policy.boost.filter(|(above, _)| growth > *above);
            let cap = boost.map_or(policy.cap, |(_, cap)| cap);
            self.credit += cap.min(u32::MAX.into()) / READINGS_A_MINUTE as f64;
            let count = shortage.min(self.credit as u32);
            self.credit = self.credit.fract();
            self.booting += count;
            return Some(Order::Boot(count));
        }
        self.spare_for.take_if(|it| *it >= policy.idle).map(|_| Order::Remove(surplus))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const POLICY: Policy = Policy {
        warm: 10,
        most: 1000,
        delay: Duration::ZERO,
        look_ahead: Duration::ZERO,
        cap: 24.0,
        boost: None,
        idle: Duration::from_secs(10),
    };

    /// How many it asks for at each look at a busy pool with these queues.
    fn asked<const N: usize>(policy: Policy, queues: [u32; N]) -> [u32; N] {
        let mut scaler = Scaler::new(policy);
        queues.map(|queued| match scaler.decide(Reading { size: 10, busy: 10, queued }) {
            Some(Order::Boot(count)) => count,
            _ => 0,
        })
    }

    #[test]
    fn it_waits_and_then_asks_at_its_cap_until_enough_are_booting() {
        let policy = Policy { delay: Duration::from_secs(10), ..POLICY };
        assert_eq!(asked(policy, [5; 6]), [0, 0, 2, 2, 1, 0]);
        assert_eq!(asked(Policy { most: 13, ..POLICY }, [5; 3]), [2, 1, 0]);
    }

    #[test]
    fn a_growing_queue_raises_the_cap() {
        let policy = Policy { boost: Some((50.0, 120.0)), ..POLICY };
        assert_eq!(asked(policy, [0, 40, 80]), [0, 2, 10]);
    }

    #[test]
    fn looking_ahead_asks_for_more_than_is_queued() {
        let policy = Policy { cap: f64::INFINITY, look_ahead: Duration::from_mins(3), ..POLICY };
        assert_eq!(asked(policy, [0, 4]), [0, 16]);
    }

    #[test]
    fn a_lasting_surplus_goes_down_to_the_warm_size() {
        let mut scaler = Scaler::new(POLICY);
        let orders = [(); 3].map(|()| scaler.decide(Reading { size: 30, busy: 2, queued: 0 }));
        assert_eq!(orders, [None, None, Some(Order::Remove(20))]);
    }
}
