//! A drill's `expect:`. Each key is one of the library's assertions.

use indexmap::IndexMap;
use serde::Deserialize;

use super::DrillStatus;
use super::expected::{Attempts, Count, LogTest, Patterns};
use crate::drill::Assert;
use crate::drill::options::{Texts, Time};
#[cfg(feature = "cli")]
use crate::drill::schema;
use crate::trace::{Conclusion, Match, Trace};

/// What must hold for the run, or under `jobs` and `steps` for a part of it.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(extend("minProperties" = 1)))]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Expect {
    /// How it ended. For a step, that is after `continue-on-error`
    #[cfg_attr(feature = "cli", schemars(with = "Option<schema::Conclusion>"))]
    conclusion: Option<Conclusion>,
    /// How a step ended, before `continue-on-error`
    #[cfg_attr(feature = "cli", schemars(with = "Option<schema::Conclusion>"))]
    outcome: Option<Conclusion>,
    /// The status of the first script that failed, or else of the last that ran
    exit_code: Option<i32>,
    /// How often the faulted command was tried: advertised, 3, 2+ or 2-4
    #[cfg_attr(feature = "cli", schemars(with = "Option<schema::Attempts>"))]
    attempts: Option<Attempts>,
    /// How many calls each match has: 3, 2+ or 2-4
    #[cfg_attr(feature = "cli", schemars(with = "schema::Map<schema::Count>"))]
    #[serde(default)]
    calls: IndexMap<Match, Count>,
    /// Texts that the log contains
    #[cfg_attr(feature = "cli", schemars(with = "Option<schema::Scalars>"))]
    log: Option<Texts>,
    /// Texts that the log does not contain
    #[cfg_attr(feature = "cli", schemars(with = "Option<schema::Scalars>"))]
    log_lacks: Option<Texts>,
    /// Regular expressions that the log matches. ^ and $ match at each line
    #[cfg_attr(feature = "cli", schemars(with = "Option<schema::Scalars>"))]
    log_matches: Option<Patterns>,
    /// The value of each output
    #[cfg_attr(feature = "cli", schemars(with = "schema::Map<schema::Scalar>"))]
    #[serde(default)]
    outputs: IndexMap<String, String>,
    /// Steps, or else jobs, that ran
    #[cfg_attr(feature = "cli", schemars(with = "Option<schema::Scalars>"))]
    ran: Option<Texts>,
    /// Steps, or else jobs, that were skipped
    #[cfg_attr(feature = "cli", schemars(with = "Option<schema::Scalars>"))]
    skipped: Option<Texts>,
    /// The most virtual time that it may take
    #[cfg_attr(feature = "cli", schemars(with = "Option<schema::Scalar>"))]
    within: Option<Time>,
    /// The least virtual time that it may take
    #[cfg_attr(feature = "cli", schemars(with = "Option<schema::Scalar>"))]
    at_least: Option<Time>,
    /// The exact virtual time that it takes
    #[cfg_attr(feature = "cli", schemars(with = "Option<schema::Scalar>"))]
    takes: Option<Time>,
    /// What must hold for the jobs with each id or name
    #[cfg_attr(feature = "cli", schemars(with = "schema::Map<Expect>"))]
    #[serde(default)]
    jobs: IndexMap<String, Expect>,
    /// What must hold for the steps with each id, name or number
    #[cfg_attr(feature = "cli", schemars(with = "schema::Map<Expect>"))]
    #[serde(default)]
    steps: IndexMap<String, Expect>,
}

impl Expect {
    /// The drill's status, and every problem.
    pub fn judge(&self, trace: &Trace) -> (DrillStatus, Vec<String>) {
        let problems = match trace.doubt() {
            Some(doubt) if trace.conclusion == Conclusion::Inconclusive => {
                return (DrillStatus::Inconclusive, vec![doubt]);
            }
            Some(doubt) => vec![doubt],
            None => self.problems(&trace.assert()),
        };
        (if problems.is_empty() { DrillStatus::Passed } else { DrillStatus::Failed }, problems)
    }

    fn problems(&self, it: &Assert<'_>) -> Vec<String> {
        fn each(texts: &Option<Texts>) -> impl Iterator<Item = &str> {
            texts.iter().flat_map(|texts| &texts.0).map(String::as_str)
        }
        let mut checks = Vec::new();
        checks.extend(self.conclusion.map(|expected| it.try_conclusion(expected)));
        checks.extend(self.outcome.map(|expected| it.try_outcome(expected)));
        checks.extend(self.exit_code.map(|expected| it.try_exit_code(expected)));
        checks.extend(self.attempts.as_ref().map(|attempts| match attempts {
            Attempts::Advertised => it.try_makes_advertised_attempts(),
            Attempts::Count(count) => it.try_attempts(count.clone()),
        }));
        checks.extend(
            self.calls.iter().map(|(calls, n)| it.try_calls(&calls.to_string(), n.clone())),
        );
        checks.extend(each(&self.log).map(|text| it.try_log(LogTest::Contains(text))));
        checks.extend(each(&self.log_lacks).map(|text| it.try_log(LogTest::Lacks(text))));
        let patterns = self.log_matches.iter().flat_map(|patterns| &patterns.0);
        checks.extend(patterns.map(|pattern| it.try_log(LogTest::Matches(pattern))));
        checks.extend(self.outputs.iter().map(|(name, value)| it.try_output(name, value.as_str())));
        checks.extend(each(&self.ran).map(|name| it.try_ran(name)));
        checks.extend(each(&self.skipped).map(|name| it.try_skipped(name)));
        checks.extend(self.within.map(|time| it.try_within(time.0)));
        checks.extend(self.at_least.map(|time| it.try_at_least(time.0)));
        checks.extend(self.takes.map(|time| it.try_takes(time.0)));
        if checks.is_empty() && self.jobs.is_empty() && self.steps.is_empty() {
            return vec!["an empty `expect` proves nothing; say what must hold".into()];
        }

        let jobs = self.jobs.iter().map(|(job, expect)| (it.try_job(job), expect));
        let steps = self.steps.iter().map(|(step, expect)| (it.try_step(step), expect));
        let of_parts = jobs.chain(steps).flat_map(|(part, expect)| {
            part.map_or_else(|error| vec![error.problem], |part| expect.problems(&part))
        });
        let own = checks.into_iter().filter_map(Result::err).map(|error| error.problem);
        own.chain(of_parts).collect()
    }
}
