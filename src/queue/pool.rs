//! The runners of one pool, each known by a number.

use std::collections::VecDeque;

/// Runners that are all alike. The one that has been idle longest takes the next job.
#[derive(Debug, Clone, Default)]
pub struct Pool {
    /// `None` if there is always one more.
    size: Option<u32>,
    busy: u32,
    /// The idle ones that have had a job.
    used: VecDeque<u32>,
    last_number: u32,
    /// How many outages cover this moment.
    outages: u32,
}

impl Pool {
    pub fn new(size: Option<u32>) -> Self {
        Self { size, ..Self::default() }
    }

    pub fn size(&self) -> Option<u32> {
        self.size
    }

    pub fn busy(&self) -> u32 {
        self.busy
    }

    pub fn is_online(&self) -> bool {
        self.outages == 0
    }

    /// How many could take a job now.
    pub fn idle(&self) -> u32 {
        if self.is_online() { self.size.unwrap_or(u32::MAX) - self.busy } else { 0 }
    }

    /// Occupies an idle runner.
    pub fn take(&mut self) -> u32 {
        let has_unused = self.size.is_some() && self.used.len() < self.idle() as usize;
        self.busy += 1;
        self.used.pop_front_if(|_| !has_unused).unwrap_or_else(|| {
            self.last_number += 1;
            self.last_number
        })
    }

    pub fn give_back(&mut self, runner: u32) {
        self.busy -= 1;
        self.used.push_back(runner);
    }

    pub fn add(&mut self) {
        self.size = self.size.map(|size| size.saturating_add(1));
    }

    /// Removes up to `count` idle runners.
    pub fn remove(&mut self, count: u32) {
        self.size = self.size.map(|size| size - count.min(self.idle()));
        self.used.truncate(self.idle() as usize);
    }

    pub fn begin_outage(&mut self) {
        self.outages += 1;
    }

    pub fn end_outage(&mut self) {
        self.outages -= 1;
    }
}
