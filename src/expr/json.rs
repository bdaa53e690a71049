//! Values to and from JSON.

use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_json::Value as Json;

use super::{ExprError, Value};

/// The depth at which the runner's JSON reader gives up.
const MAX_DEPTH: usize = 64;

impl From<&Json> for Value {
    fn from(json: &Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(flag) => Self::Bool(*flag),
            Json::Number(number) => Self::Number(number.as_f64().unwrap_or(f64::NAN)),
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => Self::array(items.iter().map(Self::from)),
            Json::Object(map) => Self::object(map.iter().map(|(key, value)| (key, value.into()))),
        }
    }
}

impl From<Json> for Value {
    fn from(json: Json) -> Self {
        Self::from(&json)
    }
}

impl From<&Value> for Json {
    fn from(value: &Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(flag) => Self::Bool(*flag),
            Value::Number(number) if *number == (*number as i64) as f64 => (*number as i64).into(),
            Value::Number(number) => (*number).into(),
            Value::String(text) => Self::String(text.to_string()),
            Value::Array(items) => items.iter().map(Self::from).collect(),
            Value::Object(object) => {
                object.iter().map(|(key, value)| (key, Self::from(value))).collect()
            }
        }
    }
}

impl From<Value> for Json {
    fn from(value: Value) -> Self {
        Self::from(&value)
    }
}

impl Value {
    /// As `fromJSON`, which allows single quotes, bare keys, comments and trailing commas, and
    /// stops reading after the first value.
    pub fn from_json_text(text: &str) -> Result<Self, ExprError> {
        if text.trim().is_empty() {
            return Err(ExprError::new("fromJSON was given an empty string"));
        }
        Reader { depth: 0 }
            .deserialize(&mut json5::Deserializer::from_str(text))
            .map_err(|error| ExprError::new(format!("fromJSON was not given JSON: {error}")))
    }

    /// As `toJSON`.
    pub fn to_json_text(&self) -> String {
        self.json_at("\n")
    }

    fn json_at(&self, newline: &str) -> String {
        let inner = format!("{newline}  ");
        let (open, members, close): (_, Vec<String>, _) = match self {
            Self::Null => return "null".into(),
            Self::Bool(_) | Self::Number(_) => return self.to_text(),
            Self::String(text) => return Json::from(&**text).to_string(),
            Self::Array(items) => ('[', items.iter().map(|it| it.json_at(&inner)).collect(), ']'),
            Self::Object(object) => {
                let member = |(key, value): (&str, &Self)| {
                    format!("{}: {}", Json::from(key), value.json_at(&inner))
                };
                ('{', object.iter().map(member).collect(), '}')
            }
        };
        match members.is_empty() {
            true => format!("{open}{close}"),
            false => format!("{open}{inner}{}{newline}{close}", members.join(&format!(",{inner}"))),
        }
    }
}

#[derive(Clone, Copy)]
struct Reader {
    depth: usize,
}

impl<'de> DeserializeSeed<'de> for Reader {
    type Value = Value;

    fn deserialize<D: de::Deserializer<'de>>(self, input: D) -> Result<Value, D::Error> {
        if self.depth > MAX_DEPTH {
            return Err(de::Error::custom(format!("it is nested over {MAX_DEPTH} deep")));
        }
        input.deserialize_any(Self { depth: self.depth + 1 })
    }
}

impl<'de> Visitor<'de> for Reader {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(flag.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(Value::Number(number as f64))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(Value::Number(number as f64))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        let items = std::iter::from_fn(|| input.next_element_seed(self).transpose());
        Ok(Value::array(items.collect::<Result<Vec<_>, _>>()?))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        let mut entries = Vec::new();
        while let Some(key) = input.next_key::<String>()? {
            entries.push((key, input.next_value_seed(self)?));
        }
        Ok(Value::object(entries))
    }
}
