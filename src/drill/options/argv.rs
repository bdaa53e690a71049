//! Writing a scenario down, so that it can be replayed.

use serde_json::{Map, Value};

use super::Options;
use crate::runner::Masker;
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
    let here = if workflow.starts_with('-') { "./" } else { "" };
    let mut argv = vec!["stepdrill".into(), "run".into(), format!("{here}{workflow}")];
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
    let mut argv = replay_argv(workflow, scenario);
    mask_argv(&mut argv, &Masker::of(scenario));
    argv
}

/// `text`, without the secrets that the scenario sets.
pub fn mask_secrets(text: &str, scenario: &Scenario) -> String {
    Masker::of(scenario).masked(text)
}

/// Masks the free text of a replay. A short secret also occurs in names and paths, which stay whole.
fn mask_argv(argv: &mut [String], masker: &Masker) {
    let mut previous = String::new();
    for word in argv {
        let (flag, value) = match word.split_once('=') {
            Some(joined) if word.starts_with("--") => joined,
            _ => (previous.as_str(), word.as_str()),
        };
        let name_end = |ends: &[char]| value.find(ends).map_or(value.len(), |at| at + 1);
        let (name, rest) = value.split_at(match flag {
            "--payload" => 0,
            "--fail" | "--reply" => name_end(&[' ', '=']),
            "--set" | "--env" | "--file" | "--replace-step" | "--replace-job" => name_end(&['=']),
            _ => value.len(),
        });
        let faults_start = if flag == "--fail" { rest.rfind('=').unwrap_or(0) } else { rest.len() };
        let (text, faults) = rest.split_at(faults_start);
        let masked =
            [&word[..word.len() - value.len()], name, &masker.masked(text), faults].concat();
        previous = std::mem::replace(word, masked);
    }
}

/// The text of a file for `--scenario`. It is JSON, which is also YAML.
#[cfg(any(test, feature = "cli"))]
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
