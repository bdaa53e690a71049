//! The keys of a job that are evaluated before it starts.

use std::time::Duration;

use super::contexts::View;
use super::matrix::Leg;
use crate::expr::{ExprError, Scope, Value};
use crate::trace::format_duration;
use crate::workflow::{Concurrency, Job, Node, Queue};

const DEFAULT_TIMEOUT: Duration = Duration::from_mins(360);
const DEFAULT_GRACE: Duration = Duration::from_mins(5);
/// GitHub ends any run after this long.
pub const LONGEST_RUN: Duration = Duration::from_hours(35 * 24);

/// One leg's name, runner and limits.
#[derive(Debug, Clone)]
pub struct Settings {
    pub name: String,
    pub labels: Vec<String>,
    /// The runner group that `runs-on` names.
    pub group: Option<String>,
    /// Its `timeout-minutes` or the runner's limit, whichever is less.
    pub timeout: Duration,
    /// How long it may go on once it is cancelled.
    pub grace: Duration,
    pub continue_on_error: bool,
    /// The image of its `container`.
    pub container: Option<String>,
}

impl Settings {
    /// What holds where the job says nothing.
    pub(super) fn plain(name: String) -> Self {
        Self {
            name,
            labels: Vec::new(),
            group: None,
            timeout: DEFAULT_TIMEOUT,
            grace: DEFAULT_GRACE,
            continue_on_error: false,
            container: None,
        }
    }

    pub(super) fn evaluate(
        job: &Job,
        leg: &Leg,
        view: &mut View<'_, '_>,
    ) -> Result<Self, ExprError> {
        let mut settings = Self::plain(match &job.name {
            Some(name) if name.template.expr().is_some() => name.template.render(view)?,
            Some(name) => leg.name(&name.raw),
            None => leg.name(&job.id),
        });
        let Some(job) = job.as_steps() else { return Ok(settings) };
        let runs_on = job.runs_on.evaluate(view)?;
        settings.group = runs_on.get("group").map(Value::to_text);
        let labels = runs_on.get("labels").unwrap_or(&runs_on);
        let labels = labels.as_array().unwrap_or(std::slice::from_ref(labels)).iter();
        settings.labels = labels.filter_map(Value::as_str).map(String::from).collect();

        if let Some(container) = &job.container {
            let value = container.get("image").unwrap_or(container).evaluate(view)?;
            let image = value.get("image").unwrap_or(&value);
            settings.container = image.truthy().then(|| image.to_text());
        }
        settings.continue_on_error = flag(job.continue_on_error.as_ref(), view)?;
        if let Some(count) = minutes(job.timeout_minutes.as_ref(), view)? {
            if count.fract() != 0.0 || count <= 0.0 {
                view.ledger.note(
                    "a job's fractional `timeout-minutes` counts as written and 0 as the default; \
                     what GitHub does with them is not known",
                );
            }
            settings.timeout = duration(count).unwrap_or(DEFAULT_TIMEOUT);
        }
        let grace = minutes(job.cancel_timeout_minutes.as_ref(), view)?;
        settings.grace = grace.and_then(duration).unwrap_or(DEFAULT_GRACE);
        let limit = settings.runner_limit();
        if limit < settings.timeout {
            let (name, limit_text) = (&settings.name, format_duration(limit));
            view.ledger.note(format!("the runner of `{name}` ends a job after {limit_text}"));
            settings.timeout = limit;
        }
        Ok(settings)
    }

    fn has_label(&self, test: impl Fn(&str) -> bool) -> bool {
        self.labels.iter().any(|label| test(&label.to_ascii_lowercase()))
    }

    /// Whether its labels name one of GitHub's own images.
    pub fn is_hosted(&self) -> bool {
        let images = ["ubuntu-", "windows-", "macos-"];
        !self.has_label(|label| label == "self-hosted")
            && self.has_label(|label| images.iter().any(|image| label.starts_with(image)))
    }

    /// As `runner.os` has it.
    pub fn os(&self) -> &'static str {
        if self.has_label(|label| label.contains("windows") || label.starts_with("win")) {
            "Windows"
        } else if self.has_label(|label| label.contains("macos") || label == "mac") {
            "macOS"
        } else {
            "Linux"
        }
    }

    /// As `runner.arch` has it.
    pub fn arch(&self) -> &'static str {
        let is_intel_mac =
            |label: &str| ["-13", "intel", "-large"].iter().any(|it| label.ends_with(it));
        let is_arm = self.has_label(|label| {
            label.contains("arm")
                || label.contains("aarch64")
                || (label.starts_with("macos-") && !is_intel_mac(label))
        });
        if is_arm { "ARM64" } else { "X64" }
    }

    fn runner_limit(&self) -> Duration {
        if self.has_label(|label| label == "ubuntu-slim") {
            Duration::from_mins(15)
        } else if self.is_hosted() {
            Duration::from_hours(6)
        } else {
            Duration::from_hours(5 * 24)
        }
    }
}

/// An evaluated `concurrency`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Group {
    /// As written. GitHub compares names ignoring case.
    pub name: String,
    pub cancel_in_progress: bool,
    /// Whether up to 100 members may wait, and not only one.
    pub queue_max: bool,
}

impl Group {
    pub(super) fn evaluate(
        concurrency: &Concurrency,
        scope: &mut dyn Scope,
    ) -> Result<Self, ExprError> {
        Ok(Self {
            name: concurrency.group.template.render(scope)?,
            cancel_in_progress: flag(concurrency.cancel_in_progress.as_ref(), scope)?,
            queue_max: match &concurrency.queue {
                Queue::Single => false,
                Queue::Max => true,
                Queue::Expression(text) => text.template.render(scope)? == "max",
            },
        })
    }
}

pub fn flag(node: Option<&Node>, scope: &mut dyn Scope) -> Result<bool, ExprError> {
    let value = node.map(|node| node.evaluate(scope)).transpose()?;
    Ok(value.is_some_and(|value| value.to_text().eq_ignore_ascii_case("true")))
}

fn minutes(node: Option<&Node>, scope: &mut dyn Scope) -> Result<Option<f64>, ExprError> {
    let value = node.map(|node| node.evaluate(scope)).transpose()?;
    Ok(value.filter(|it| *it != Value::Null).map(|it| it.to_number()).filter(|it| !it.is_nan()))
}

fn duration(minutes: f64) -> Option<Duration> {
    (minutes > 0.0)
        .then(|| Duration::from_secs_f64((minutes * 60.0).min(LONGEST_RUN.as_secs_f64())))
}

/// A step's `timeout-minutes`, which the runner cuts to whole minutes.
pub fn step_timeout(
    node: Option<&Node>,
    scope: &mut dyn Scope,
) -> Result<Option<Duration>, ExprError> {
    Ok(minutes(node, scope)?.map(f64::trunc).and_then(duration))
}
