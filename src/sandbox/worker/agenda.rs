//! Who waits for what in virtual time, and who goes next.

use std::collections::BTreeMap;
use std::time::Duration;

use super::notify::{Caller, Question};
use super::programs::ImageId;

/// What happens when a waiter's turn comes. At one instant they go in this order.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Turn {
    /// It prints to the log. The start of the text decides between rivals.
    Print(Vec<u8>),
    /// Its faked call begins. Line, arguments and then age decide between rivals.
    Begin(Option<u32>, Vec<String>, Caller, ImageId),
    /// Its faked call goes on. The call that began first goes first.
    Resume(u32, ImageId),
    /// Its own sleep ends.
    Wake,
}

pub struct Waiter {
    pub question: Question,
    /// `None` is never.
    pub due: Option<Duration>,
    pub turn: Turn,
}

pub enum Due {
    Waiter(Waiter),
    Timer(Caller, i32),
}

/// Nothing here depends on the order of arrival, which is a race.
#[derive(Default)]
pub struct Agenda {
    waiters: BTreeMap<Caller, Waiter>,
    /// By process and signal.
    timers: BTreeMap<(Caller, i32), Duration>,
}

impl Agenda {
    /// A call that was interrupted and restarted replaces its earlier self.
    pub fn park(&mut self, question: Question, due: Option<Duration>, turn: Turn) {
        self.waiters.insert(question.caller, Waiter { question, due, turn });
    }

    pub fn set_timer(&mut self, caller: Caller, signal: i32, due: Option<Duration>) {
        match due {
            Some(due) => self.timers.insert((caller, signal), due),
            None => self.timers.remove(&(caller, signal)),
        };
    }

    pub fn question_of(&self, caller: Caller) -> Option<Question> {
        self.waiters.get(&caller).map(|waiter| waiter.question)
    }

    pub fn is_empty(&self) -> bool {
        self.waiters.is_empty() && self.timers.is_empty()
    }

    /// Removes and gives the waiters that `is_waiting` denies.
    pub fn take_departed(&mut self, is_waiting: impl Fn(u64) -> bool) -> Vec<Waiter> {
        self.waiters
            .extract_if(.., |_, waiter| !is_waiting(waiter.question.id))
            .map(|(_, waiter)| waiter)
            .collect()
    }

    pub fn next_time(&self) -> Option<Duration> {
        self.waiters
            .values()
            .filter_map(|waiter| waiter.due)
            .chain(self.timers.values().copied())
            .min()
    }

    /// The one thing to release at `now`. A `timeout` was set before its command began to wait, so it wins a tie.
    pub fn take_due(&mut self, now: Duration) -> Option<Due> {
        let due =
            self.waiters.iter().filter(|(_, waiter)| waiter.due.is_some_and(|due| due <= now));
        let first = due.min_by_key(|(_, waiter)| &waiter.turn);
        let is_instant = first
            .is_some_and(|(_, waiter)| matches!(waiter.turn, Turn::Print(_) | Turn::Begin(..)));
        let first = first.map(|(&caller, _)| caller);
        match self.timers.iter().find(|(_, due)| **due <= now).map(|(&timer, _)| timer) {
            Some(timer) if !is_instant => {
                self.timers.remove(&timer).map(|_| Due::Timer(timer.0, timer.1))
            }
            _ => self.waiters.remove(&first?).map(Due::Waiter),
        }
    }
}
