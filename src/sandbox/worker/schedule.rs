//! The loop that serves a job's processes, gives them their turns and moves the clock.

use std::io;
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use nix::poll::{PollFd, PollFlags, ppoll};

use super::agenda::{Due, Turn};
use super::job::Job;
use super::launch::{PIPE_GRACE, Running};
use super::notify::{Answer, Caller};
use super::tree;
use crate::sandbox::{End, LaunchId, Pause};
use crate::trace::Limit;

/// How long to let busy processes work before looking at them again.
const FIRST_PATIENCE: Duration = Duration::from_micros(15);
const MAX_PATIENCE: Duration = Duration::from_millis(2);
/// With nobody waiting, a look can only find a deadlock. A timer beyond the kernel's next tick is cheaper to set.
const IDLE_PATIENCE: Duration = Duration::from_millis(5);
/// A step may work for this many times the real-time limit in all, however many calls it makes in between.
const STRETCHES: u32 = 12;

/// What one look at the descriptors found.
#[derive(PartialEq, PartialOrd)]
pub enum Stir {
    Nothing,
    /// Processes are getting on with their work.
    Work,
    /// One has stopped, so all may have.
    Halt,
}

/// What came of giving one turn.
#[derive(PartialEq)]
pub enum Release {
    Nobody,
    WaitingAgain,
    Running,
}

impl Job<'_> {
    /// The one scheduling rule: when everything is blocked, release exactly one waiter, or else move the clock.
    pub fn advance(&mut self, until: Duration) -> io::Result<Pause> {
        self.last_progress = Instant::now();
        let (started, mut patience) = (self.last_progress, Duration::ZERO);
        loop {
            if self.last_progress.elapsed().max(started.elapsed() / STRETCHES)
                > self.limits.real_time
            {
                self.limit.get_or_insert(Limit::RealTime(self.limits.real_time));
            }
            if let Some(pinning) = self.pinning.take_if(|pinning| pinning.is_overdue()) {
                pinning.release_scripts();
            }
            if let Some(limit) = self.limit.take() {
                self.give_up(&limit);
            }
            if let Some(id) = self.find_launch(|running| {
                matches!(running.end, Some((End::Limit(_) | End::NotStarted(_), _)))
            }) {
                return self.finish(id);
            }
            match self.pump(patience)? {
                Stir::Halt => patience = Duration::ZERO,
                Stir::Work => patience = self.patience_with_work(),
                Stir::Nothing if !self.is_still() => {
                    patience = (patience * 2).clamp(FIRST_PATIENCE, MAX_PATIENCE)
                }
                // A process can be blocked on a question or a write that has arrived since.
                Stir::Nothing if self.pump(Duration::ZERO)? != Stir::Nothing => {
                    patience = Duration::ZERO
                }
                Stir::Nothing => match self.wake_one(until)? {
                    Some(pause) => return Ok(pause),
                    None => patience = self.patience_with_work(),
                },
            }
        }
    }

    fn patience_with_work(&self) -> Duration {
        let is_awaited =
            !self.agenda.is_empty() || self.find_launch(|running| running.end.is_some()).is_some();
        if is_awaited { 8 * FIRST_PATIENCE } else { IDLE_PATIENCE }
    }

    pub fn is_still(&mut self) -> bool {
        let (agenda, listener) = (&self.agenda, &self.machine.listener);
        self.tree.is_still(|process| {
            agenda.question_of(Caller(process)).filter(|it| listener.is_waiting(it.id))
        })
    }

    /// With everything blocked: gives turns and moves the clock, until a process runs or there is news for the session.
    fn wake_one(&mut self, until: Duration) -> io::Result<Option<Pause>> {
        while self.limit.is_none() {
            match self.release_one() {
                Release::Running => break,
                // A call that begins by waiting has not run, so everything is still blocked.
                Release::WaitingAgain => {}
                Release::Nobody => {
                    if let Some(pause) = self.move_clock(until)? {
                        return Ok(Some(pause));
                    }
                }
            }
        }
        Ok(None)
    }

    fn find_launch(&self, wanted: impl Fn(&Running) -> bool) -> Option<LaunchId> {
        self.launches
            .iter()
            .find(|(_, running)| !running.reported && wanted(running))
            .map(|(&id, _)| id)
    }

    /// Serves whatever is ready within `patience`.
    pub fn pump(&mut self, patience: Duration) -> io::Result<Stir> {
        let machine = self.machine;
        let mut streams = Vec::new();
        let mut watched =
            vec![machine.parent.input.as_fd(), machine.signals.as_fd(), machine.listener.as_fd()];
        for (&id, running) in &self.launches {
            for (index, stream) in running.streams.iter().enumerate() {
                watched.extend(
                    stream.pipe.as_ref().map(AsFd::as_fd).inspect(|_| streams.push((id, index))),
                );
            }
        }
        let mut watched: Vec<PollFd> =
            watched.into_iter().map(|fd| PollFd::new(fd, PollFlags::POLLIN)).collect();
        if ppoll(&mut watched, Some(patience.into()), None)? == 0 {
            return Ok(Stir::Nothing);
        }
        let ready: Vec<bool> = watched.iter().map(|fd| fd.any() == Some(true)).collect();
        if ready[0] {
            return Err(io::Error::other("the session has gone"));
        }
        // Output first: it was written before the question that is waiting was asked.
        let mut halted = false;
        for (&(id, stream), _) in streams.iter().zip(&ready[3..]).filter(|(_, ready)| **ready) {
            let running = self.launches.entry(id).or_default();
            if running.drain(stream, &mut self.buffer, self.now) > self.limits.output {
                self.limit = Some(Limit::Output(self.limits.output));
            }
            halted |= running.end.is_some();
        }
        if ready[1] {
            machine.take_signals()?;
            self.reap();
            halted = true;
        }
        if ready[2]
            && let Some(question) = machine.listener.receive()
        {
            let answer = self.dispatch(question);
            halted |= matches!(answer, Ok(Answer::Later));
            machine.listener.answer(question.id, answer);
        }
        Ok(if halted { Stir::Halt } else { Stir::Work })
    }

    pub fn reap(&mut self) {
        while let Some((pid, status)) = tree::reap_one() {
            if let Some(id) =
                self.find_launch(|running| running.pid == Some(pid) && running.end.is_none())
            {
                self.launches.entry(id).or_default().end = Some((End::Exited(status), self.now));
            }
        }
    }

    pub fn release_one(&mut self) -> Release {
        let listener = &self.machine.listener;
        for waiter in self.agenda.take_departed(|id| listener.is_waiting(id)) {
            if let Turn::Resume(_, image) = waiter.turn {
                self.close_record(image, None);
            }
        }
        match self.agenda.take_due(self.now) {
            None => return Release::Nobody,
            Some(Due::Timer(Caller(pid), signal)) if tree::owns(pid) => {
                self.tree.has_signals = true;
                // SAFETY: takes no pointer. nix has no name for the real-time signal that the shim uses.
                unsafe { libc::kill(pid.as_raw(), signal) };
            }
            Some(Due::Timer(..)) => {}
            Some(Due::Waiter(waiter)) => {
                self.speaker = Some(waiter.question.caller);
                let answer = match waiter.turn {
                    Turn::Print(_) => Ok(Answer::Proceed),
                    Turn::Wake => Ok(self.time_of_day()),
                    Turn::Begin(.., image) => self.begin_call(image, waiter.question),
                    Turn::Resume(_, image) => self.resume_call(image, waiter.question),
                };
                if let Ok(Answer::Later) = answer {
                    return Release::WaitingAgain;
                }
                listener.answer(waiter.question.id, answer);
            }
        }
        Release::Running
    }

    /// With nothing left to do at this instant: reports a launch that is over, or moves on to the next event.
    fn move_clock(&mut self, until: Duration) -> io::Result<Option<Pause>> {
        let grace_end = |running: &Running| running.end.as_ref().map(|(_, at)| *at + PIPE_GRACE);
        let is_over = |running: &Running| {
            grace_end(running).is_some_and(|end| end <= self.now || !running.has_open_pipes())
        };
        if let Some(id) = self.find_launch(is_over) {
            return self.finish(id).map(Some);
        }
        if let Some(id) = self.find_launch(|running| running.end.is_some() && !running.announced) {
            self.launches.entry(id).or_default().announced = true;
            return Ok(Some(Pause::Exited(id)));
        }
        let graces =
            self.launches.values().filter(|running| !running.reported).filter_map(grace_end);
        match graces.chain(self.agenda.next_time()).min().filter(|&next| next < until) {
            Some(next) => self.now = next,
            None => {
                self.now = self.now.max(until);
                return Ok(Some(Pause::Deadline));
            }
        }
        Ok(None)
    }
}
