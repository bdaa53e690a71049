//! Ends a launch: tells its own failure from one of the drill's making, and hands over its record.

use std::io;
use std::mem::take;
use std::time::Instant;

use super::agenda::Agenda;
use super::job::Job;
use super::{symptoms, tree};
use crate::sandbox::{End, Finished, LaunchId, Pause};
use crate::trace::{Limit, Sandbox};

impl Job<'_> {
    pub fn give_up(&mut self, limit: &Limit) {
        tree::kill_all();
        self.agenda = Agenda::default();
        self.last_progress = Instant::now();
        for running in self.launches.values_mut() {
            running.end = Some((End::Limit(limit.clone()), self.now));
        }
    }

    pub fn finish(&mut self, id: LaunchId) -> io::Result<Pause> {
        self.close_records_of(id);
        self.files.check_space();
        let was_full = self.files.noticed.was_full;
        self.note_findings(id);
        let running = self.launches.entry(id).or_default();
        running.flush(self.now);
        running.reported = true;
        let end = match running.end.clone().map_or(End::Exited(0), |(end, _)| end) {
            End::Exited(..128) if !running.shim_loaded => {
                return Err(io::Error::other(
                    "the shell did not load the shim; it must be linked dynamically with glibc",
                ));
            }
            // Whatever the status: the script may have handled an error that the runner would not give.
            End::Exited(_) if was_full => End::Limit(Limit::Sandbox(format!(
                "ran out of temporary space; {}",
                match self.machine.level {
                    Sandbox::Full => "this limit is fixed",
                    Sandbox::Basic | Sandbox::Off => "set TMPDIR to a folder with more",
                }
            ))),
            End::Exited(status @ 1..) => {
                let ours = || symptoms::of_our_making(&running.log).map(Limit::Sandbox);
                running.handicap.take().or_else(ours).map_or(End::Exited(status), End::Limit)
            }
            end => end,
        };
        let mut log = take(&mut running.log);
        log.iter_mut().for_each(|line| line.text = self.files.plain(&line.text));
        let collected = take(&mut running.launch.collect)
            .iter()
            .map(|path| self.files.collect(path.as_ref()))
            .collect();
        let finished = Finished {
            id,
            end,
            log,
            calls: take(&mut running.calls),
            sleeps: take(&mut running.sleeps),
            early_exit: running.early_exit.take(),
            footprint: take(&mut running.footprint),
            collected,
            matched: self.matched.iter().copied().collect(),
        };
        if !running.has_open_pipes() && self.agenda.is_empty() {
            self.launches.remove(&id);
        }
        Ok(Pause::Finished(Box::new(finished)))
    }

    /// Files are not traced to a process, so what was noticed goes to the launch that ends next.
    fn note_findings(&mut self, id: LaunchId) {
        let running = self.launches.entry(id).or_default();
        let noticed = take(&mut self.files.noticed);
        running.footprint.work.0 += noticed.operations;
        running.footprint.sourced = noticed.sourced.into_iter().collect();
        running.footprint.missing = noticed.missing.into_iter().collect();
        running.footprint.assumed = noticed.assumed.into_iter().collect();
        running.footprint.system_writes = noticed.system_writes.into_iter().collect();
        running.handicap = running.handicap.take().or(noticed.handicap);
    }
}
