//! The context values that a scenario sets.

use super::contexts::Contexts;
use crate::expr::Value;
use crate::suggest::did_you_mean;
use crate::trace::Scenario;
use crate::{Error, Result};

const SETTABLE: [&str; 11] = [
    "github", "inputs", "vars", "secrets", "env", "matrix", "strategy", "needs", "steps", "job",
    "runner",
];
const MOST_KEYS: usize = 32;

/// The scenario's values under `prefix`, each with the rest of its path.
pub fn given<'s>(scenario: &'s Scenario, prefix: &[&str]) -> Vec<(Vec<&'s str>, &'s str)> {
    let under = scenario.set.iter().filter_map(|(path, value)| {
        let mut keys = path.split(['.', '[', ']']).filter(|key| !key.is_empty());
        let fits = |wanted: &&str| keys.next().is_some_and(|key| key.eq_ignore_ascii_case(wanted));
        prefix.iter().all(fits).then(|| (keys.collect(), value.as_str()))
    });
    under.collect()
}

/// The last value that the scenario gives at exactly this path.
pub fn given_at<'s>(scenario: &'s Scenario, path: &[&str]) -> Option<&'s str> {
    given(scenario, path).into_iter().rfind(|(rest, _)| rest.is_empty()).map(|(_, value)| value)
}

/// Reads text for a place that holds any type. `3.10` stays text, since a number would lose a digit.
pub fn typed(text: &str) -> Value {
    match serde_json::from_str::<serde_json::Value>(text).map(Value::from) {
        Ok(number @ Value::Number(_)) if number.to_text() != text => text.into(),
        Ok(Value::String(_)) | Err(_) => text.into(),
        Ok(value) => value,
    }
}

/// Puts the scenario's values for one context into it, as text.
pub fn apply_given(scenario: &Scenario, context: &str, contexts: &mut Contexts) {
    for (rest, value) in given(scenario, &[context]) {
        contexts.set(&[&[context], &*rest].concat(), value);
    }
}

/// Refuses a path that no value can be set at.
pub fn check_path(path: &str) -> Result<()> {
    let (context, rest) = path.split_once('.').unwrap_or((path, ""));
    if !SETTABLE.iter().any(|known| known.eq_ignore_ascii_case(context)) {
        let near = did_you_mean(context, SETTABLE);
        return Err(Error::Usage(format!("cannot set `{path}`: no context `{context}`{near}")));
    }
    if rest.is_empty() || path.split(['.', '[', ']']).count() > MOST_KEYS {
        let message = format!("cannot set `{path}`: give a path such as `{context}.NAME`");
        return Err(Error::Usage(message));
    }
    Ok(())
}

/// The values that the scenario gives as secrets.
pub fn secrets_of(scenario: &Scenario) -> impl Iterator<Item = &str> {
    let all = [&["secrets"][..], &["github", "token"]].map(|prefix| given(scenario, prefix));
    all.into_iter().flatten().map(|(_, value)| value).filter(|value| !value.is_empty())
}
