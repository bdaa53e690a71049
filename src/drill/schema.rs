//! The JSON Schema of drill files, and the shapes that their values have in it.

#![expect(dead_code, reason = "these types are described, never built")]

use std::collections::BTreeMap;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;

pub fn drill_file_schema() -> String {
    // A default only says what leaving the key out means, and is not always a valid value.
    let no_defaults =
        RecursiveTransform(|schema: &mut schemars::Schema| drop(schema.remove("default")));
    let generator = SchemaSettings::draft07().with_transform(no_defaults).into_generator();
    format!("{:#}\n", generator.into_root_schema_for::<super::files::DrillFile>().as_value())
}

pub type Map<T> = BTreeMap<String, T>;

#[derive(JsonSchema)]
#[serde(untagged)]
pub enum Scalar {
    Text(String),
    Number(f64),
    Flag(bool),
}

#[derive(JsonSchema)]
#[serde(untagged)]
pub enum Scalars {
    One(Scalar),
    Many(Vec<Scalar>),
}

#[derive(JsonSchema)]
#[serde(untagged)]
pub enum Payload {
    File(String),
    Inline(Map<serde_json::Value>),
}

#[derive(JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Full,
    Basic,
}

#[derive(JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Conclusion {
    Success,
    Failure,
    Cancelled,
    Skipped,
}

#[derive(JsonSchema)]
#[serde(untagged)]
pub enum Count {
    Exactly(usize),
    Range(#[schemars(regex(pattern = r"^(\d+\+?|\d+-\d+)$"))] String),
}

#[derive(JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Attempts {
    Advertised,
    #[serde(untagged)]
    Count(Count),
}
