//! The layout of a drill file.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{DeserializeSeed, Error as _, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_saphyr::Spanned;

use super::expect::Expect;
use crate::Result;
use crate::drill::{Options, yaml};
use crate::suggest::near_matches;
use crate::workflow::yaml::invalid;

/// Drills of a workflow, each with what it is expected to show.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(title = "stepdrill drill file"))]
#[serde(deny_unknown_fields)]
pub struct DrillFile {
    /// The version of this format
    #[cfg_attr(feature = "cli", schemars(with = "Option<u32>", range(equal = 1)))]
    format: Option<Spanned<u32>>,
    /// The workflow or action: its name in .github/workflows, or its path
    pub workflow: Option<PathBuf>,
    /// Options for every drill of this file. A drill's own are laid over them
    #[serde(default)]
    pub defaults: Options,
    /// The drills
    #[cfg_attr(feature = "cli", schemars(with = "Vec<Entry>", length(min = 1)))]
    pub drills: Vec<Spanned<Entry>>,
}

/// One drill: the options of `stepdrill run`, and what to expect.
#[derive(Debug, Default)]
#[cfg_attr(
    feature = "cli",
    derive(schemars::JsonSchema),
    schemars(rename = "Drill", deny_unknown_fields)
)]
pub struct Entry {
    /// The promise that this drill pins
    pub name: String,
    /// Another workflow than the file's
    pub workflow: Option<PathBuf>,
    /// What must hold
    pub expect: Expect,
    #[cfg_attr(feature = "cli", schemars(flatten))]
    pub options: Options,
}

impl DrillFile {
    pub fn read(path: &Path) -> Result<Self> {
        let file: Self = yaml::read(path)?;
        yaml::require_format_1(file.format.as_ref(), path)?;
        if file.drills.is_empty() {
            return Err(invalid(path, 1, "`drills` is empty"));
        }
        Ok(file)
    }
}

// `serde(flatten)` would lose the line of an error, let unknown keys through and read `3.10` as `3.1`.
impl<'de> Deserialize<'de> for Entry {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Entry {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a drill, with `name` and `expect`")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, map: A) -> Result<Self, A::Error> {
        self.options =
            Options::deserialize(MapAccessDeserializer::new(OptionKeys { map, entry: &mut self }))?;
        if self.name.is_empty() { Err(A::Error::missing_field("name")) } else { Ok(self) }
    }
}

/// A drill's mapping, with its own keys moved to `entry` as they go by.
struct OptionKeys<'a, A> {
    map: A,
    entry: &'a mut Entry,
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for OptionKeys<'_, A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, A::Error> {
        const OWN: &[&str] = &["name", "workflow", "expect"];
        while let Some(key) = self.map.next_key::<String>()? {
            match key.as_str() {
                "name" => self.entry.name = self.map.next_value()?,
                "workflow" => self.entry.workflow = self.map.next_value()?,
                "expect" => {
                    self.entry.expect = self.map.next_value::<Option<_>>()?.unwrap_or_default()
                }
                key => {
                    return seed.deserialize(StrDeserializer::new(key)).map(Some).map_err(
                        |error| match near_matches(key, OWN.iter().copied()).is_empty() {
                            true => error,
                            false => A::Error::unknown_field(key, OWN),
                        },
                    );
                }
            }
        }
        Ok(None)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.map.next_value_seed(seed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{assert_located, cases};

    #[test]
    fn a_damaged_drill_file_is_read_or_refused_with_a_line() {
        let sample = include_str!("../../../workflows-under-test/drills/retry.yml");
        let pieces = [": ", "- ", "&a ", "*a", "[", "]", "{", "}", ", ", "~", "+", "-", "@", "1e9"];
        cases(500, |random| {
            let text = random.mutated(sample, &pieces);
            match yaml::parse::<DrillFile>(&text, Path::new("d.yml")) {
                Ok(file) => assert!(file.drills.iter().all(|it| !it.value.name.is_empty())),
                Err(error) => assert_located(&error, &text),
            }
        });
    }
}
