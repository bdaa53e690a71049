//! Reading runs and jobs from whatever GitHub and gh print.

mod cursor;
mod record;
mod store;
mod totals;

use std::io::Read;
use std::path::Path;

use serde::de::IgnoredAny;

use super::{History, Job, Run, Runner};
use crate::Result;
use cursor::Cursor;
use record::{Names, Record};
use store::Store;
use totals::Totals;

/// `gh api --slurp` puts pages in a list, and `jq -s` may put that in another.
const MOST_NESTING: usize = 8;
const UNKNOWN: &str = "this is not a workflow run, a job, a listing of them or a webhook payload";

/// Gathers a history from any number of files.
#[derive(Default)]
pub struct Reader {
    wanted: Vec<Vec<String>>,
    names: Names,
    store: Store,
    totals: Totals,
    runners: Option<Vec<Runner>>,
    missing: Vec<String>,
}

/// What one listing held.
#[derive(Default)]
pub(super) struct Page {
    pub total: Option<u64>,
    pub runs: Vec<u64>,
    /// Jobs and runners.
    pub others: usize,
}

/// The lists and payloads within one object.
#[derive(Default)]
struct Contents {
    runs: Option<Vec<u64>>,
    jobs: Option<Vec<Job>>,
    runners: Option<Vec<Runner>>,
    is_payload: bool,
}

impl Reader {
    /// `wanted` are the paths in a run to keep besides the model's: see [`super::Questions::fields`].
    pub fn keeping(wanted: Vec<Vec<String>>) -> Self {
        Self { wanted, ..Self::default() }
    }

    /// Reads JSON documents up to the end of `input`. `path` names it in errors.
    pub fn read(&mut self, input: &mut dyn Read, path: &Path) -> Result<()> {
        self.store.lookalikes.clear();
        let cursor = &mut Cursor::new(input, path)?;
        if !cursor.start_document()? {
            return Err(cursor.error("it is empty; a listing with no runs would be `[]`"));
        }
        while cursor.start_document()? {
            self.document(cursor, 0)?;
        }
        Ok(())
    }

    pub fn finish(self) -> History {
        let Store { runs, jobs, listed, .. } = self.store;
        let mut workflow_runs: Vec<Run> = runs.into_values().collect();
        for run in &mut workflow_runs {
            run.jobs_unknown = !listed.contains(&run.id);
            run.run_attempt = run.run_attempt.max(1);
        }
        let mut jobs: Vec<Job> = jobs.into_values().collect();
        let missing = [self.missing, self.totals.missing(&jobs)].concat();
        store::drop_carried_over(&mut jobs);
        History { workflow_runs, jobs, runners: self.runners, missing, since: None }
    }

    /// Reads one answer of the API. The caller checks that it gets every page.
    pub(super) fn page(&mut self, mut body: &[u8], path: &Path) -> Result<Page> {
        let cursor = &mut Cursor::new(&mut body, path)?;
        let (record, contents) = self.fields(cursor, 0)?;
        let (jobs, runners) = (contents.jobs.as_ref(), contents.runners.as_ref());
        let others = jobs.map(Vec::len).or(runners.map(Vec::len));
        if contents.runs.is_none() && others.is_none() {
            return Err(cursor.error(UNKNOWN));
        }
        contents.jobs.into_iter().flatten().for_each(|job| self.store.add_job(job));
        self.add_runners(contents.runners);
        let runs = contents.runs.unwrap_or_default();
        Ok(Page { total: record.total_count, runs, others: others.unwrap_or(0) })
    }

    pub(super) fn runs(&self) -> &indexmap::IndexMap<u64, Run> {
        &self.store.runs
    }

    pub(super) fn note_listed(&mut self, run: u64) {
        self.store.listed.insert(run);
    }

    pub(super) fn note_missing(&mut self, sentence: String) {
        self.missing.push(sentence);
    }

    pub(super) fn forget_runners(&mut self) {
        self.runners = None;
    }

    /// Gives the id of the run, if it is one.
    fn document(&mut self, cursor: &mut Cursor<'_>, depth: usize) -> Result<Option<u64>> {
        match cursor.peek()? {
            _ if depth > MOST_NESTING => Err(cursor.error("lists are nested too deeply")),
            Some(b'[') => cursor.list(|it| self.document(it, depth + 1).map(drop)).map(|()| None),
            Some(b'{') | None => self.object(cursor, depth),
            Some(b'`') => Err(cursor.error("this is a Markdown fence, not JSON; delete it")),
            Some(b'#' | b'/') => Err(cursor.error("JSON has no comments; delete this line")),
            Some(_) => Err(cursor.error("expected JSON that lists workflow runs or jobs")),
        }
    }

    fn fields(&mut self, cursor: &mut Cursor<'_>, depth: usize) -> Result<(Record, Contents)> {
        let (mut record, mut contents) = (Record::default(), Contents::default());
        cursor.object(|cursor, key| match key {
            "workflow_runs" => {
                let ids = contents.runs.get_or_insert_default();
                cursor.list(|it| self.document(it, depth + 1).map(|id| ids.extend(id)))
            }
            "jobs" => {
                let jobs = contents.jobs.get_or_insert_default();
                cursor.list(|it| self.job(it).map(|job| jobs.push(job)))
            }
            "runners" => cursor.value().map(|runners| contents.runners = runners),
            "workflow_run" | "workflow_job" => {
                contents.is_payload = true;
                self.document(cursor, depth + 1).map(drop)
            }
            // Beside a listing there may be anything.
            _ if contents.runs.is_some() && key != "total_count" => {
                cursor.value::<IgnoredAny>().map(drop)
            }
            _ => record.read(key, cursor, &self.wanted),
        })?;
        Ok((record, contents))
    }

    fn job(&mut self, cursor: &mut Cursor<'_>) -> Result<Job> {
        let mut record = Record::default();
        cursor.object(|cursor, key| record.read(key, cursor, &[]))?;
        match record.has_state() {
            true => Ok(record.into_job(&mut self.names)),
            false => Err(cursor.error("this job has neither a `status` nor a `conclusion`")),
        }
    }

    fn object(&mut self, cursor: &mut Cursor<'_>, depth: usize) -> Result<Option<u64>> {
        let (record, Contents { runs, jobs, runners, is_payload }) = self.fields(cursor, depth)?;
        let is_wrapper = is_payload || runs.is_some() || jobs.is_some() || runners.is_some();
        let (total, own_id) = (record.total_count, record.id.or(record.run_in_url()));
        let mut run = None;
        if record.has_state() && record.looks_like_job() {
            self.store.add_job(record.into_job(&mut self.names));
        } else if record.is_run() {
            run = Some(self.store.add_run(record.into_run(&mut self.names)));
        } else if !is_wrapper {
            return Err(cursor.error(&match &record.message {
                Some(message) => format!("this is an error from GitHub, not data: {message}"),
                None if record.has_state() || own_id.is_some() => format!(
                    "{UNKNOWN}; a run needs `created_at` and `conclusion`, or gh's `createdAt`"
                ),
                None => UNKNOWN.into(),
            }));
        }
        if let Some(jobs) = jobs {
            // gh's view of a run holds its jobs, and a simulation holds those of all its runs.
            let parent = run.or(own_id);
            self.store.listed.extend(runs.iter().flatten().chain(&parent));
            if let (Some(total), Some(job), None) = (total, jobs.first(), &runs) {
                let known = self.totals.jobs.entry(job.run_id).or_default();
                *known = total.max(*known);
            }
            for job in jobs {
                self.store.add_job(Job { run_id: parent.unwrap_or(job.run_id), ..job });
            }
        }
        if let Some((total, runs)) = total.zip(runs) {
            self.totals.runs.entry(total).or_default().extend(runs);
        }
        self.add_runners(runners);
        Ok(run)
    }

    fn add_runners(&mut self, runners: Option<Vec<Runner>>) {
        let Some(runners) = runners else { return };
        let known = self.runners.get_or_insert_default();
        known.retain(|old| runners.iter().all(|new| new.name != old.name));
        known.extend(runners);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::history::{Questions, analyse};
    use crate::random::{assert_located, cases};

    #[test]
    fn a_damaged_listing_is_refused_with_a_line_unless_it_is_still_json() {
        let sample = include_str!("../../../examples/watchdog/outage.json");
        let pieces = ["{", "}", "[", "]", ",", ":", "null", "9", "0", "\"jobs\":", "\\u", "e9"];
        cases(1000, |random| {
            let (text, mut reader) = (random.mutated(sample, &pieces), Reader::default());
            if let Err(error) = reader.read(&mut text.as_bytes(), Path::new("h.json")) {
                return assert_located(&error, &text);
            }
            let mut documents = serde_json::Deserializer::from_str(&text).into_iter::<IgnoredAny>();
            assert!(documents.all(|it| it.is_ok()), "{text}");
            assert!(analyse(&reader.finish(), &Questions::default()).is_ok(), "{text}");
        });
    }
}
