//! A drill's `expect:`. Each key is one of the library's assertions.

use std::fmt;
use std::ops::RangeInclusive;

use indexmap::IndexMap;
use predicates::Predicate;
use predicates::prelude::{PredicateBooleanExt, predicate};
use predicates::reflection::PredicateReflection;
use serde::Deserialize;

use super::DrillStatus;
use crate::drill::options::{Texts, Time};
#[cfg(feature = "cli")]
use crate::drill::schema;
use crate::drill::{Assert, AssertError};
use crate::trace::{Conclusion, Match, Trace};

/// What must hold for the run, or under `jobs` and `steps` for a part of it.
#[derive(Debug, Default, PartialEq, Deserialize)]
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
    log_matches: Option<Texts>,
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
        let contains = |text| predicate::str::contains(text);
        checks.extend(each(&self.log).map(|text| it.try_log(contains(text))));
        checks.extend(each(&self.log_lacks).map(|text| it.try_log(contains(text).not())));
        checks.extend(each(&self.log_matches).map(|pattern| {
            let matches = predicate::str::is_match(format!("(?m){pattern}"));
            it.try_log(matches.map_err(|error| it.error(error))?)
        }));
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
        let own =
            checks.into_iter().filter_map(Result::err).map(|error: AssertError| error.problem);
        own.chain(of_parts).collect()
    }
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
enum Attempts {
    Advertised,
    Count(Count),
}

impl TryFrom<String> for Attempts {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.as_str() {
            "advertised" => Ok(Self::Advertised),
            _ => text.try_into().map(Self::Count).map_err(|error| error + ", or `advertised`"),
        }
    }
}

/// `3`, `2+` or `2-4`.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(try_from = "String")]
struct Count {
    text: String,
    range: RangeInclusive<usize>,
}

impl TryFrom<String> for Count {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (least, most) = match (text.strip_suffix('+'), text.split_once('-')) {
            (Some(least), _) => (least.parse(), Ok(usize::MAX)),
            (_, Some((least, most))) => (least.parse(), most.parse()),
            _ => (text.parse(), text.parse()),
        };
        match (least, most) {
            (Ok(least), Ok(most)) if least <= most => Ok(Self { text, range: least..=most }),
            _ => Err(format!("`{text}` is not a count; write it like 3, 2+ or 2-4")),
        }
    }
}

impl Predicate<usize> for Count {
    fn eval(&self, count: &usize) -> bool {
        self.range.contains(count)
    }
}

impl PredicateReflection for Count {}

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
