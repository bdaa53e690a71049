//! The world file, as it is written.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::Deserialize;
use serde_saphyr::Spanned;

use super::values::{Lasting, Moment, Placed, Rate, Share};
use crate::drill::{Texts, Time, yaml};
use crate::workflow::yaml::invalid;
use crate::{Error, Result};

/// Values by `FILE`, `FILE/JOB` or `default`.
pub type ByJob<T> = IndexMap<String, Placed<T>>;

/// What happens around the workflows. A variant has the same keys, and each replaces the world's.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct World {
    #[serde(skip)]
    pub file: Option<PathBuf>,
    pub format: Option<Spanned<u32>>,
    pub start: Option<Timestamp>,
    #[serde(rename = "for")]
    pub length: Option<Placed<Time>>,
    pub seed: Option<u64>,
    pub workflows: Option<Vec<PathBuf>>,
    pub default_branch: Option<String>,
    pub pools: Option<Vec<Placed<PoolEntry>>>,
    pub unlisted_runners: Option<Unlisted>,
    pub outages: Option<Vec<Placed<Outage>>>,
    pub schedules: Option<bool>,
    pub drift: Option<Lasting>,
    pub events: Option<Vec<Placed<EventEntry>>>,
    pub durations: Option<ByJob<Lasting>>,
    pub history: Option<Texts>,
    pub failures: Option<ByJob<Share>>,
    pub watchdogs: Option<ByJob<Time>>,
    pub alerts: Option<Vec<Placed<String>>>,
    pub thresholds: Option<Thresholds>,
    pub set: Option<IndexMap<String, String>>,
    #[serde(default)]
    pub variants: IndexMap<String, Placed<World>>,
}

/// What becomes of a job that no pool serves, and whose labels are not those of a hosted runner.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Unlisted {
    Absent,
    Unlimited,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PoolEntry {
    pub name: Option<String>,
    pub labels: Texts,
    pub group: Option<String>,
    /// With `autoscale`, the warm size.
    pub runners: u32,
    #[serde(default)]
    pub offline: Vec<Placed<Window>>,
    #[serde(default)]
    pub lacks: Texts,
    #[serde(default)]
    pub failures: Share,
    pub autoscale: Option<Autoscale>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Autoscale {
    pub max: Option<u32>,
    pub delay: Option<Time>,
    pub boot: Lasting,
    pub look_ahead: Option<Time>,
    pub rate: Option<Rate>,
    pub boost: Option<Boost>,
    pub idle: Option<Time>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Boost {
    pub queue_growth: Rate,
    pub rate: Rate,
}

/// An end that is left out is the world's own.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Window {
    pub from: Option<Moment>,
    pub to: Option<Moment>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Outage {
    pub labels: Texts,
    pub from: Option<Moment>,
    pub to: Option<Moment>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EventEntry {
    /// Without it, the event starts every workflow that listens for it.
    pub workflow: Option<String>,
    pub event: String,
    #[serde(default)]
    pub at: Texts,
    pub every: Option<Time>,
    pub rate: Option<Rate>,
    pub from: Option<Moment>,
    pub to: Option<Moment>,
    #[serde(default)]
    pub surges: Vec<Placed<Surge>>,
    pub branch: Option<String>,
    /// How many pull requests, issues or tags the events are spread over. Otherwise each has its own.
    pub subjects: Option<std::num::NonZeroU32>,
    #[serde(default)]
    pub set: IndexMap<String, String>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Surge {
    pub from: Option<Moment>,
    pub to: Option<Moment>,
    pub times: f64,
}

#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Thresholds {
    pub wait: Option<Time>,
    pub depth: Option<u32>,
}

impl World {
    pub fn read(path: &Path) -> Result<Self> {
        let mut world: Self = yaml::read(path)?;
        yaml::require_format_1(world.format.as_ref(), path)?;
        world.settle_in(path);
        for variant in world.variants.values_mut() {
            variant.value.settle_in(path);
            if !variant.value.variants.is_empty() {
                return Err(variant.value.refuse(variant.line, "a variant cannot have variants"));
            }
        }
        Ok(world)
    }

    /// Paths in a world file are relative to it.
    fn settle_in(&mut self, file: &Path) {
        let folder = file.parent().unwrap_or(file);
        for path in self.workflows.iter_mut().flatten() {
            *path = folder.join(&path);
        }
        for path in self.history.iter_mut().flat_map(|it| &mut it.0) {
            *path = folder.join(&path).to_string_lossy().into();
        }
        self.file = Some(file.into());
    }

    /// This world with the keys that the variant has.
    pub fn varied(&self, variant: &Self) -> Self {
        macro_rules! overlay {
            ($($key:ident),*) => {
                Self {
                    $($key: variant.$key.clone().or_else(|| self.$key.clone()),)*
                    variants: IndexMap::new(),
                }
            };
        }
        overlay! {
            file, format, start, length, seed, workflows, default_branch, pools, unlisted_runners, outages,
            schedules, drift, events, durations, history, failures, watchdogs, alerts, thresholds, set
        }
    }

    /// The error for a line of the file, or for a flag.
    pub fn refuse(&self, line: Option<u32>, message: impl Into<String>) -> Error {
        match (&self.file, line) {
            (Some(file), Some(line)) => invalid(file, line, message),
            _ => Error::Usage(message.into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{assert_located, cases};

    #[test]
    fn a_damaged_world_is_read_or_refused_with_a_line() {
        let sample = include_str!("../../examples/worlds/load-spike/world.yml");
        let pieces =
            [": ", "- ", "[", "{", "..", "/", "%", "0", "1e300", "NaN", "s", "exponential "];
        cases(500, |random| {
            let text = random.mutated(sample, &pieces);
            if let Err(error) = yaml::parse::<World>(&text, Path::new("world.yml")) {
                assert_located(&error, &text);
            }
        });
    }
}
