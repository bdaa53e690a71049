//! The inputs of the workflow or action that is drilled.

use super::contexts::Contexts;
use super::ledger::Ledger;
use super::plausible::{self, pick};
use crate::expr::{Usage, Value};
use crate::workflow::{Input, InputKind};

/// What the scenario gives; else the default; else nothing, unless it is required.
pub fn input_value(
    input: &Input,
    contexts: &Contexts,
    ledger: &mut Ledger<'_>,
    listed: bool,
) -> Value {
    let name = input.name.as_str();
    let places = [&["inputs", name][..], &["github", "event", "inputs", name]];
    if let Some(value) = places.iter().map(|it| contexts.get(it)).find(|it| **it != Value::Null) {
        return value.clone();
    }
    let default =
        input.default.as_ref().and_then(|it| it.evaluate(&mut contexts.view(ledger)).ok());
    let variant = ledger.variant;
    let (value, invented, why) = match (default, input.kind) {
        (Some(value), _) if value != Value::Null => (value, false, ", its default"),
        (_, InputKind::Choice) if !input.options.is_empty() => {
            let option = pick(variant, [input.options.first(), input.options.last()]);
            (option.cloned().unwrap_or_default().into(), true, ", one of its options")
        }
        _ if !input.required => {
            (convert(input.kind, &Value::Null), false, ", as it has no default")
        }
        (_, InputKind::Boolean) => (pick(variant, [false, true]).into(), true, ""),
        (_, InputKind::Number) => (plausible::number(name, variant).into(), true, ""),
        _ => (ledger.invent(name, Usage::Plain).into(), true, ""),
    };
    if listed {
        ledger.record(&format!("inputs.{name}"), &value.to_text(), invented, why);
    }
    value
}

/// A value as an input of that type holds it.
pub fn convert(kind: InputKind, value: &Value) -> Value {
    match kind {
        InputKind::Boolean => value.to_text().eq_ignore_ascii_case("true").into(),
        InputKind::Number => value.to_number().into(),
        _ => value.to_text().into(),
    }
}
