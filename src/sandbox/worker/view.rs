//! What a fake can ask of the job while it decides what to do.

use std::path::{Path, PathBuf};

use super::job::Job;
use super::notify::Caller;
use crate::fakes::Surroundings;
use crate::sandbox::RUN_START_EPOCH;
use crate::trace::Fault;

/// The job as one fake sees it.
pub struct View<'a, 'b> {
    pub job: &'a mut Job<'b>,
    pub caller: Caller,
    pub environment: u64,
    pub fault_rule: Option<usize>,
    pub reply_rule: Option<usize>,
    pub stdin: Option<Vec<u8>>,
    pub faults: Vec<Fault>,
}

impl View<'_, '_> {
    fn absolute(&self, path: &str) -> Option<PathBuf> {
        self.caller.absolute(libc::AT_FDCWD, Path::new(path)).ok()
    }
}

impl Surroundings for View<'_, '_> {
    fn next_fault(&mut self) -> Fault {
        let fault = self.fault_rule.map_or(Fault::Ok, |rule| self.job.take_fault(rule));
        self.faults.push(fault);
        if fault == Fault::Flood { Fault::Ok } else { fault }
    }

    fn next_reply(&mut self) -> Option<String> {
        self.job.replies.take(self.reply_rule?)
    }

    fn env(&mut self, name: &str) -> Option<String> {
        let entries = self.caller.strings(self.environment).ok()?;
        let value = entries
            .iter()
            .find_map(|entry| entry.strip_prefix(name.as_bytes())?.strip_prefix(b"="))?;
        Some(String::from_utf8_lossy(value).into())
    }

    fn stdin(&self) -> Option<&[u8]> {
        self.stdin.as_deref()
    }

    fn read(&mut self, path: &str) -> Option<Vec<u8>> {
        self.job.files.read_for_fake(&self.absolute(path)?)
    }

    fn exists(&mut self, path: &str) -> bool {
        self.absolute(path).is_some_and(|path| self.job.files.exists(&path))
    }

    fn has_entries(&mut self, path: &str) -> bool {
        self.absolute(path).is_some_and(|path| self.job.files.has_entries(&path))
    }

    fn unix_time(&mut self) -> i64 {
        (RUN_START_EPOCH + self.job.now.as_secs()) as i64
    }

    fn can_write(&mut self, path: &str) -> bool {
        self.absolute(path).is_some_and(|path| self.job.files.can_write(&path))
    }

    fn in_repository(&mut self) -> bool {
        self.absolute("").is_some_and(|folder| self.job.files.in_repository(&folder))
    }
}
