//! Writing a scenario down, so that it can be replayed.

use serde_json::{Map, Value};

use super::Options;
use crate::trace::Scenario;

/// The `stepdrill run` command that plays `scenario`.
///
/// A flag cannot spell a space inside a word of a match, nor an `=` in the match of a reply, so
/// the wildcard `?` stands for them.
pub fn replay_argv(workflow: &str, scenario: &Scenario) -> Vec<String> {
    let mut scenario = scenario.clone();
    for word in scenario.fail.iter_mut().flat_map(|rule| &mut rule.target.words) {
        *word = word.replace(char::is_whitespace, "?");
    }
    for word in scenario.reply.iter_mut().flat_map(|rule| &mut rule.target.words) {
        *word = word.replace(|c: char| c.is_whitespace() || c == '=', "?");
    }
    let mut argv = vec!["stepdrill".into(), "run".into(), workflow.into()];
    for (key, value) in given(&scenario) {
        let flag = format!("--{key}");
        match (key.as_str(), value) {
            (_, Value::Bool(_)) => argv.push(flag),
            ("between", markers) => argv.extend(std::iter::once(flag).chain(words(&markers))),
            ("payload", object) => argv.extend([flag, object.to_string()]),
            (_, value) => {
                argv.extend(words(&value).into_iter().flat_map(
                    |word| match word.starts_with('-') {
                        true => vec![format!("{flag}={word}")],
                        false => vec![flag.clone(), word],
                    },
                ))
            }
        }
    }
    argv
}

/// [`replay_argv`] for a report, which may show no secret.
pub fn masked_replay_argv(workflow: &str, scenario: &Scenario) -> Vec<String> {
    // A short secret also occurs in names and paths, which the command needs whole.
    let mask_value = |word: String| match word.split_once('=') {
        Some((key, value)) => format!("{key}={}", mask_secrets(value, scenario)),
        None => word,
    };
    replay_argv(workflow, scenario).into_iter().map(mask_value).collect()
}

/// `text`, without the secrets that the scenario sets.
pub fn mask_secrets(text: &str, scenario: &Scenario) -> String {
    secrets_of(scenario).fold(text.into(), |text, secret| text.replace(secret, "***"))
}

pub fn secrets_of(scenario: &Scenario) -> impl Iterator<Item = &str> {
    let is_secret = |path: String| path.starts_with("secrets.") || path == "github.token";
    let set = scenario.set.iter().filter(move |(path, _)| is_secret(path.to_lowercase()));
    set.map(|(_, value)| value.as_str()).filter(|value| !value.is_empty())
}

/// The text of a file for `--scenario`. It is JSON, which is also YAML.
pub fn scenario_file(scenario: &Scenario) -> String {
    format!("{:#}\n", Value::Object(given(scenario)))
}

/// The options that differ from their defaults.
fn given(scenario: &Scenario) -> Map<String, Value> {
    let object = |options: &Options| match serde_json::to_value(options) {
        Ok(Value::Object(object)) => object,
        _ => Map::new(),
    };
    let defaults = object(&Options::default());
    let mut options = object(&scenario.into());
    options.retain(|key, value| defaults.get(key) != Some(value));
    options
}

/// What follows each repeat of a flag.
fn words(value: &Value) -> Vec<String> {
    let entry = |(key, value): (&String, &Value)| match value {
        Value::Null => vec![key.clone()],
        value => words(value).iter().map(|word| format!("{key}={word}")).collect(),
    };
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(words).collect(),
        Value::Object(entries) => entries.iter().flat_map(entry).collect(),
        other => vec![other.to_string()],
    }
}
