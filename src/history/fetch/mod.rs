//! Fetching a repository's runs, jobs and runners.

mod api;

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;

pub use api::Api;
use api::Failure;

use super::read::{Page, Reader};
use super::{History, Status};
use crate::{Error, Result};

/// A filtered listing gives no more runs than this.
const CAP: u64 = 1000;
/// GitHub ends any run after 35 days, and one may be re-run for 30.
const LONGEST_LIFE_SECONDS: i64 = 65 * 86_400;

pub enum Progress {
    Runs(usize),
    /// Of how many runs the jobs have been fetched, and of how many they will be.
    Jobs(usize, usize),
    Waiting(Duration),
}

/// What to fetch.
pub struct Fetch<'a> {
    pub api: Api,
    /// `OWNER/NAME`.
    pub repository: &'a str,
    pub since: Timestamp,
    pub until: Timestamp,
    /// Of how many of the newest completed runs to fetch the jobs. Unfinished runs always get theirs.
    pub jobs_of: usize,
    /// Whether to add the unfinished runs from before `since`.
    pub with_older: bool,
    pub tell: &'a dyn Fn(Progress),
}

impl Fetch<'_> {
    /// If it has to stop half-way, the history says so. If it gets nothing, that is an error.
    pub fn run(mut self, mut reader: Reader) -> Result<History> {
        if let Err(Failure { message, .. }) = self.all(&mut reader) {
            if reader.runs().is_empty() {
                return Err(Error::Usage(format!("cannot fetch {}: {message}", self.repository)));
            }
            reader.note_missing(format!("fetching stopped early: {message}"));
        }
        Ok(History { since: Some(self.since), ..reader.finish() })
    }

    fn all(&mut self, reader: &mut Reader) -> Result<(), Failure> {
        let (since, until) = (self.since.as_second(), self.until.as_second());
        self.runs(reader, "", since, until)?;
        if self.with_older {
            for filter in ["&status=queued", "&status=pending", "&status=in_progress"] {
                self.runs(reader, filter, since - LONGEST_LIFE_SECONDS, since - 1)?;
            }
        }
        self.jobs(reader)?;
        match self.whole(reader, "runners?per_page=100", "runners") {
            Ok(()) => Ok(()),
            Err(failure) => {
                reader.forget_runners();
                if failure.is_denied { Ok(()) } else { Err(failure) }
            }
        }
    }

    /// The runs created from one second to another, both included.
    fn runs(
        &mut self,
        reader: &mut Reader,
        filter: &str,
        from: i64,
        to: i64,
    ) -> Result<(), Failure> {
        let [start, end] = [from, to].map(|it| Timestamp::from_second(it).unwrap_or_default());
        let address = self.address(&format!("runs?per_page=100&created={start}..{end}{filter}"));
        let (first, next) = self.page(reader, &address)?;
        let runs = first.runs.iter().filter_map(|id| reader.runs().get(id));
        // Splitting would never end with a server that ignores the filter.
        let is_filtered = runs.clone().next().is_some()
            && runs.clone().all(|run| (start..=end).contains(&run.created_at));
        if first.total.is_some_and(|total| total > CAP) && from < to && is_filtered {
            let middle = from.midpoint(to).min(to - 1);
            self.runs(reader, filter, middle + 1, to)?;
            return self.runs(reader, filter, from, middle);
        }
        self.rest(reader, first, next, &format!("runs from {start} to {end}"))
    }

    fn jobs(&mut self, reader: &mut Reader) -> Result<(), Failure> {
        let mut runs: Vec<_> = reader.runs().values().collect();
        runs.sort_by_key(|run| (run.status == Status::Completed, Reverse(run.created_at)));
        let unfinished = runs.partition_point(|run| run.status != Status::Completed);
        let ids: Vec<u64> =
            runs.iter().take(unfinished.saturating_add(self.jobs_of)).map(|run| run.id).collect();
        for (done, id) in ids.iter().enumerate() {
            (self.tell)(Progress::Jobs(done, ids.len()));
            let what = format!("jobs of run {id}");
            match self.whole(reader, &format!("runs/{id}/jobs?per_page=100&filter=all"), &what) {
                Ok(()) => reader.note_listed(*id),
                // The run may have been deleted since. The report counts runs without jobs.
                Err(failure) if failure.is_denied && done >= unfinished => {}
                Err(failure) => return Err(failure),
            }
        }
        Ok(())
    }

    fn whole(&mut self, reader: &mut Reader, path: &str, what: &str) -> Result<(), Failure> {
        let (first, next) = self.page(reader, &self.address(path))?;
        self.rest(reader, first, next, what)
    }

    /// Reads the pages after the first, and notes it if they hold less than the first promised.
    fn rest(
        &mut self,
        reader: &mut Reader,
        first: Page,
        mut next: Option<String>,
        what: &str,
    ) -> Result<(), Failure> {
        let (mut runs, mut others) = (HashSet::<u64>::from_iter(first.runs), first.others);
        let mut visited = HashSet::new();
        while let Some(address) = next.take().filter(|address| visited.insert(address.clone())) {
            let (page, after) = self.page(reader, &address)?;
            next = after.filter(|_| page.runs.len() + page.others > 0);
            runs.extend(page.runs);
            others += page.others;
        }
        let got = runs.len() + others;
        if let Some(total) = first.total.filter(|total| *total > got as u64) {
            reader.note_missing(format!("the API gave {got} of the {total} {what}"));
        }
        Ok(())
    }

    fn page(
        &mut self,
        reader: &mut Reader,
        address: &str,
    ) -> Result<(Page, Option<String>), Failure> {
        let answer = self.api.get(address, self.tell)?;
        let page = reader.page(answer.body.as_bytes(), Path::new("the API's answer"));
        let page = page.map_err(|error| error.to_string())?;
        if !page.runs.is_empty() {
            (self.tell)(Progress::Runs(reader.runs().len()));
        }
        Ok((page, answer.next))
    }

    fn address(&self, path: &str) -> String {
        self.api.address(&format!("repos/{}/actions/{path}", self.repository))
    }
}
