//! The values of options, as flags and as YAML.

use std::convert::Infallible;
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::trace::{Fault, format_duration, parse_duration};
use crate::{Error, Result};

/// A duration, written like `14m30s`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Time(pub Duration);

impl FromStr for Time {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse_duration(text).map(Self)
    }
}

impl TryFrom<String> for Time {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Time> for String {
    fn from(time: Time) -> Self {
        format_duration(time.0)
    }
}

/// One text, or a list of them.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Texts(#[serde(deserialize_with = "one_or_many")] pub Vec<String>);

impl FromStr for Texts {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(Self(vec![text.into()]))
    }
}

/// A sequence of faults, as a list or with commas.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "Texts")]
pub struct Faults(pub Vec<Fault>);

impl FromStr for Faults {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.split(',').map(str::parse).collect::<Result<_>>().map(Self)
    }
}

impl TryFrom<Texts> for Faults {
    type Error = Error;

    fn try_from(texts: Texts) -> Result<Self> {
        texts.0.join(",").parse()
    }
}

impl From<Faults> for String {
    fn from(faults: Faults) -> Self {
        faults.0.iter().map(Fault::to_string).collect::<Vec<_>>().join(",")
    }
}

/// An event's payload.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a file's name or an object")]
pub enum Payload {
    File(PathBuf),
    Inline(serde_json::Map<String, serde_json::Value>),
}

impl FromStr for Payload {
    type Err = serde_json::Error;

    fn from_str(text: &str) -> serde_json::Result<Self> {
        match text.trim_start().starts_with('{') {
            true => serde_json::from_str(text).map(Self::Inline),
            false => Ok(Self::File(text.into())),
        }
    }
}

pub fn one_or_many<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    input.deserialize_any(OneOrMany)
}

struct OneOrMany;

// A decimal is refused, since YAML has already turned `1.10` into `1.1`.
impl<'de> Visitor<'de> for OneOrMany {
    type Value = Vec<String>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a text or a [list]; quote a text that has a comma, is JSON or is a decimal")
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(vec![text.into()])
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Self::Value, E> {
        Ok(vec![flag.to_string()])
    }

    fn visit_u64<E>(self, number: u64) -> Result<Self::Value, E> {
        Ok(vec![number.to_string()])
    }

    fn visit_i64<E>(self, number: i64) -> Result<Self::Value, E> {
        Ok(vec![number.to_string()])
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(items))
    }
}

/// For `serde(with)`: pairs as a mapping that keeps its order.
pub mod pairs {
    use std::hash::Hash;

    use indexmap::IndexMap;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<K: Serialize, V: Serialize, S: Serializer>(
        pairs: &[(K, V)],
        out: S,
    ) -> Result<S::Ok, S::Error> {
        out.collect_map(pairs.iter().map(|(key, value)| (key, value)))
    }

    pub fn deserialize<'de, K, V, D>(input: D) -> Result<Vec<(K, V)>, D::Error>
    where
        K: Deserialize<'de> + Hash + Eq,
        V: Deserialize<'de>,
        D: Deserializer<'de>,
    {
        Ok(IndexMap::<K, V>::deserialize(input)?.into_iter().collect())
    }
}

/// Reads a flag's `KEY=VALUE`, split at the first `=`.
#[cfg(feature = "cli")]
pub fn pair<K, V>(text: &str) -> Result<(K, V), String>
where
    K: FromStr<Err: fmt::Display>,
    V: FromStr<Err: fmt::Display>,
{
    let (key, value) = text.split_once('=').ok_or("it has no `=`")?;
    Ok((key.parse().map_err(|e| format!("{e}"))?, value.parse().map_err(|e| format!("{e}"))?))
}

#[cfg(feature = "cli")]
pub fn fault_pair(text: &str) -> Result<(crate::trace::Match, Faults)> {
    text.parse().map(|rule: crate::trace::Rule<Fault>| (rule.target, Faults(rule.sequence)))
}

#[cfg(feature = "cli")]
pub fn file_pair(text: &str) -> Result<(String, Option<String>), Infallible> {
    Ok(text
        .split_once('=')
        .map_or((text.into(), None), |(path, text)| (path.into(), Some(text.into()))))
}
