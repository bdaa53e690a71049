//! The fields of one object, by the REST API's names or by gh's.

use std::collections::HashSet;

use jiff::Timestamp;
use serde::de::{DeserializeOwned, Error as _, IgnoredAny, IntoDeserializer};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::cursor::Cursor;
use crate::Result;
use crate::history::{Conclusion, Job, Name, Run, Status, Step};

/// Each text once.
#[derive(Default)]
pub struct Names(HashSet<Name>);

impl Names {
    /// `None` for an empty text, which is how gh writes null.
    pub fn of(&mut self, text: Option<&str>) -> Option<Name> {
        let text = text.filter(|text| !text.is_empty())?;
        if !self.0.contains(text) {
            self.0.insert(text.into());
        }
        self.0.get(text).cloned()
    }
}

#[derive(Default)]
pub struct Record {
    pub id: Option<u64>,
    pub run_id: Option<u64>,
    pub total_count: Option<u64>,
    pub message: Option<String>,
    attempt: Option<u32>,
    name: Option<String>,
    workflow_name: Option<String>,
    path: Option<String>,
    event: Option<String>,
    branch: Option<String>,
    url: Option<String>,
    status: Option<Status>,
    conclusion: Option<Conclusion>,
    /// Other things in GitHub's API have an id and times too.
    has_state: bool,
    created: Time,
    started: Time,
    updated: Time,
    completed: Time,
    labels: Option<Vec<String>>,
    runner: Option<String>,
    steps: Option<Vec<RawStep>>,
    extra: Value,
}

/// gh writes a time that is not set as the year 1.
#[derive(Default, Clone, Copy, Deserialize)]
#[serde(from = "Option<Timestamp>")]
struct Time(Option<Timestamp>);

impl From<Option<Timestamp>> for Time {
    fn from(time: Option<Timestamp>) -> Self {
        Self(time.filter(|time| time.as_second() > 0))
    }
}

/// A word from a fixed list, or nothing.
struct Word<T>(Option<T>);

impl<'de, T: DeserializeOwned> Deserialize<'de> for Word<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let word = Option::<String>::deserialize(input)?.filter(|word| !word.is_empty());
        word.map(|word| T::deserialize(word.into_deserializer())).transpose().map(Self)
    }
}

/// An id or a count, or nothing. Exports from databases and data frames write `"7"` or `7.0`.
struct Whole<T>(Option<T>);

impl<'de, T: TryFrom<u64>> Deserialize<'de> for Whole<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        /// Above this a float has lost digits.
        const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
        let value = Value::deserialize(input)?;
        let number = match &value {
            Value::Null => return Ok(Self(None)),
            Value::String(text) => text.parse().ok(),
            _ => value.as_u64().or_else(|| {
                let is_whole = |it: &f64| it.fract() == 0.0 && (0.0..EXACT).contains(it);
                value.as_f64().filter(is_whole).map(|it| it as u64)
            }),
        };
        match number.and_then(|number| number.try_into().ok()) {
            Some(number) => Ok(Self(Some(number))),
            None => Err(D::Error::custom(format!("expected a whole number, found {value}"))),
        }
    }
}

#[derive(Deserialize)]
struct RawStep {
    name: Option<String>,
    conclusion: Word<Conclusion>,
    #[serde(default, alias = "startedAt")]
    started_at: Time,
    #[serde(default, alias = "completedAt")]
    completed_at: Time,
}

impl Record {
    /// Reads the value of `key`. `wanted` are the paths to keep of fields that the model lacks.
    pub fn read(
        &mut self,
        key: &str,
        cursor: &mut Cursor<'_>,
        wanted: &[Vec<String>],
    ) -> Result<()> {
        self.has_state |= matches!(key, "status" | "conclusion");
        match key {
            "id" | "databaseId" => self.id = cursor.value::<Whole<_>>()?.0,
            "run_id" => self.run_id = cursor.value::<Whole<_>>()?.0,
            "total_count" => self.total_count = cursor.value::<Whole<_>>()?.0,
            "message" => self.message = cursor.value()?,
            "run_attempt" | "attempt" => self.attempt = cursor.value::<Whole<_>>()?.0,
            "name" => self.name = cursor.value()?,
            "workflow_name" | "workflowName" => self.workflow_name = cursor.value()?,
            "path" => self.path = cursor.value()?,
            "event" => self.event = cursor.value()?,
            "head_branch" | "headBranch" => self.branch = cursor.value()?,
            // GitHub's error messages have a `status` too, which is a number in quotes.
            "status" if self.message.is_none() => self.status = cursor.value::<Word<_>>()?.0,
            "conclusion" => self.conclusion = cursor.value::<Word<_>>()?.0,
            "created_at" | "createdAt" => self.created = cursor.value()?,
            "run_started_at" | "started_at" | "startedAt" => self.started = cursor.value()?,
            "updated_at" | "updatedAt" => self.updated = cursor.value()?,
            "completed_at" | "completedAt" => self.completed = cursor.value()?,
            "labels" => self.labels = cursor.value()?,
            "runner_name" => self.runner = cursor.value()?,
            "steps" => self.steps = cursor.value()?,
            _ => self.read_other(key, cursor, wanted)?,
        }
        Ok(())
    }

    fn read_other(
        &mut self,
        key: &str,
        cursor: &mut Cursor<'_>,
        wanted: &[Vec<String>],
    ) -> Result<()> {
        let key = match key {
            "displayTitle" => "display_title",
            "headSha" => "head_sha",
            "number" => "run_number",
            "workflowDatabaseId" => "workflow_id",
            key => key,
        };
        let paths = wanted.iter().filter(|path| path.first().is_some_and(|it| it == key));
        if key != "url" && paths.clone().next().is_none() {
            return cursor.value::<IgnoredAny>().map(drop);
        }
        let value: Value = cursor.value()?;
        if key == "url" {
            self.url = value.as_str().map(String::from);
        }
        paths.for_each(|path| copy(&value, &path[1..], &mut self.extra[key]));
        Ok(())
    }

    pub fn looks_like_job(&self) -> bool {
        self.run_id.is_some() || self.steps.is_some()
    }

    /// The id of the run that its address names.
    pub fn run_in_url(&self) -> Option<u64> {
        self.url.as_ref()?.rsplit_once("/actions/runs/")?.1.split('/').next()?.parse().ok()
    }

    pub fn is_run(&self) -> bool {
        self.has_state && self.created.0.is_some()
    }

    pub fn has_state(&self) -> bool {
        self.has_state
    }

    fn status(&self) -> Status {
        match self.conclusion {
            Some(_) => Status::Completed,
            None => self.status.unwrap_or(Status::InProgress),
        }
    }

    /// An id or an attempt that is not given is 0.
    pub fn into_run(self, names: &mut Names) -> Run {
        let mut name = |text: &Option<String>| names.of(text.as_deref());
        Run {
            id: self.id.or(self.run_in_url()).unwrap_or(0),
            run_attempt: self.attempt.unwrap_or(0),
            name: name(&self.workflow_name).or_else(|| name(&self.name)),
            path: name(&self.path),
            event: name(&self.event),
            head_branch: name(&self.branch),
            status: self.status(),
            conclusion: self.conclusion,
            created_at: self.created.0.unwrap_or_default(),
            run_started_at: self.started.0,
            updated_at: self.updated.0,
            jobs_unknown: true,
            extra: name(&self.extra.is_object().then(|| self.extra.to_string())),
        }
    }

    pub fn into_job(self, names: &mut Names) -> Job {
        let mut name = |text: Option<&String>| names.of(text.map(String::as_str));
        let steps = self.steps.iter().flatten().map(|step| Step {
            name: name(step.name.as_ref()).unwrap_or_default(),
            conclusion: step.conclusion.0,
            started_at: step.started_at.0,
            completed_at: step.completed_at.0,
        });
        Job {
            steps: steps.collect(),
            id: self.id.unwrap_or(0),
            run_id: self.run_id.or(self.run_in_url()).unwrap_or(0),
            run_attempt: self.attempt.unwrap_or(0),
            name: name(self.name.as_ref()).unwrap_or_default(),
            workflow_name: name(self.workflow_name.as_ref()),
            status: self.status(),
            conclusion: self.conclusion,
            created_at: self.created.0,
            started_at: self.started.0,
            completed_at: self.completed.0,
            labels: self.labels.iter().flatten().filter_map(|label| name(Some(label))).collect(),
            runner_name: name(self.runner.as_ref()),
        }
    }
}

/// Copies what lies at `path`. Anything but an object on the way is copied whole.
fn copy(from: &Value, path: &[String], to: &mut Value) {
    match (from, path.split_first()) {
        (Value::Object(fields), Some((key, rest))) if key != "*" => {
            if to.is_null() {
                *to = Value::Object(serde_json::Map::new());
            }
            if let Some(inner) = fields.get(key) {
                copy(inner, rest, &mut to[key]);
            }
        }
        _ => *to = from.clone(),
    }
}
