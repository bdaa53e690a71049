//! Evaluates a filter as jq does. `None` stands for an error, and for all that is not known to be the same in jq.

use std::collections::HashMap;

use jaq_core::load::lex::StrPart;
use jaq_core::load::parse::{BinaryOp, Term};
use jaq_core::ops::Cmp;
use jaq_core::path::{Opt, Part};
use serde_json::{Value, json};

use super::is_portable;
use super::subset::Filter;

/// The size of all results together, past which the real jq is quicker and can be stopped.
const FUEL: usize = 200_000;

pub struct Evaluator<'a> {
    variables: &'a HashMap<&'a str, &'a Value>,
    fuel: usize,
}

pub fn is_true(value: &Value) -> bool {
    !matches!(value, Value::Null | Value::Bool(false))
}

impl<'a> Evaluator<'a> {
    pub fn new(variables: &'a HashMap<&'a str, &'a Value>) -> Self {
        Self { variables, fuel: FUEL }
    }

    pub fn all(&mut self, filter: &Filter, input: &Value) -> Option<Vec<Value>> {
        let results = self.unmetered(filter, input)?;
        self.fuel = self.fuel.checked_sub(1 + results.iter().map(size).sum::<usize>())?;
        Some(results)
    }

    /// Versions differ in the order in which they combine several results.
    fn one(&mut self, filter: &Filter, input: &Value) -> Option<Value> {
        <[Value; 1]>::try_from(self.all(filter, input)?).ok().map(|[only]| only)
    }

    fn each(&mut self, filter: &Filter, inputs: &[Value]) -> Option<Vec<Value>> {
        let results = inputs.iter().map(|input| self.all(filter, input));
        Some(results.collect::<Option<Vec<_>>>()?.concat())
    }

    fn unmetered(&mut self, filter: &Filter, input: &Value) -> Option<Vec<Value>> {
        let value = match filter {
            Term::Id => input.clone(),
            Term::Num(digits) => digits.parse().ok().filter(is_portable)?,
            Term::Var(name) => (*self.variables.get(&name[1..])?).clone(),
            Term::Arr(None) => json!([]),
            Term::Arr(Some(items)) => self.all(items, input)?.into(),
            Term::Str(_, parts) => {
                let texts = parts.iter().map(|part| self.text(part, input));
                texts.collect::<Option<String>>()?.into()
            }
            Term::Obj(fields) => {
                let fields = fields.iter().map(|(key, value)| {
                    let key = self.one(key, input)?.as_str()?.to_owned();
                    Some((key, self.one(value.as_ref()?, input)?))
                });
                Value::Object(fields.collect::<Option<_>>()?)
            }
            Term::IfThenElse(branches, otherwise) => {
                for (test, then) in branches {
                    if is_true(&self.one(test, input)?) {
                        return self.all(then, input);
                    }
                }
                return self.all(otherwise.as_ref()?, input);
            }
            Term::BinOp(left, operator, right) => {
                return self.combine(left, operator, right, input);
            }
            Term::Call(name, arguments) => return self.call(name, arguments, input),
            Term::Path(head, path) => {
                let start = self.all(head, input)?;
                return path.0.iter().try_fold(start, |values, (part, opt)| {
                    let key = match part {
                        Part::Index(index) => Some(self.one(index, input)?),
                        Part::Range(..) => None,
                    };
                    let found = values.iter().map(|value| follow(value, key.as_ref(), *opt));
                    Some(found.collect::<Option<Vec<_>>>()?.concat())
                });
            }
            _ => return None,
        };
        Some(vec![value])
    }

    fn text(&mut self, part: &StrPart<&str, Filter>, input: &Value) -> Option<String> {
        Some(match part {
            StrPart::Str(text) => (*text).into(),
            StrPart::Char(letter) => letter.to_string(),
            StrPart::Term(inner) => match self.one(inner, input).filter(is_portable)? {
                Value::String(text) => text,
                other => other.to_string(),
            },
        })
    }

    fn combine(
        &mut self,
        left: &Filter,
        operator: &BinaryOp<&str>,
        right: &Filter,
        input: &Value,
    ) -> Option<Vec<Value>> {
        let mut first = self.all(left, input)?;
        let holds = match (operator, &first[..]) {
            (BinaryOp::Pipe(_), _) => return self.each(right, &first),
            (BinaryOp::Comma, _) => return Some([first, self.all(right, input)?].concat()),
            (BinaryOp::Alt, _) => {
                first.retain(is_true);
                return if first.is_empty() { self.all(right, input) } else { Some(first) };
            }
            (BinaryOp::And, [one]) => is_true(one) && is_true(&self.one(right, input)?),
            (BinaryOp::Or, [one]) => is_true(one) || is_true(&self.one(right, input)?),
            (BinaryOp::Cmp(comparison), [one]) => {
                compare(one, *comparison, &self.one(right, input)?)?
            }
            _ => return None,
        };
        Some(vec![holds.into()])
    }

    fn call(&mut self, name: &str, arguments: &[Filter], input: &Value) -> Option<Vec<Value>> {
        let members = || follow(input, None, Opt::Essential);
        let value = match (name, arguments, input) {
            ("null" | "true" | "false", [], _) => name.parse().ok()?,
            ("empty", [], _) => return Some(Vec::new()),
            ("not", [], _) => (!is_true(input)).into(),
            ("length", [], Value::Null) => 0.into(),
            ("length", [], Value::String(text)) => text.chars().count().into(),
            ("length", [], _) => members()?.len().into(),
            ("first", [], Value::Array(items)) => items.first().cloned().into(),
            ("last", [], Value::Array(items)) => items.last().cloned().into(),
            ("to_entries", [], Value::Object(fields)) => {
                fields.iter().map(|(key, value)| json!({"key": key, "value": value})).collect()
            }
            ("select", [test], _) => {
                return Some(
                    is_true(&self.one(test, input)?).then(|| input.clone()).into_iter().collect(),
                );
            }
            ("map", [change], _) => self.each(change, &members()?)?.into(),
            ("any" | "all", [test], _) => {
                let verdicts =
                    members()?.into_iter().map(|it| Some(is_true(&self.one(test, &it)?)));
                let verdicts = verdicts.collect::<Option<Vec<_>>>()?;
                if name == "any" { verdicts.contains(&true) } else { !verdicts.contains(&false) }
                    .into()
            }
            ("join", [glue], Value::Array(items)) => {
                let texts = items.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?;
                texts.join(self.one(glue, input)?.as_str()?).into()
            }
            _ => return None,
        };
        Some(vec![value])
    }
}

/// `.[key]`, or with no key `.[]`.
fn follow(value: &Value, key: Option<&Value>, opt: Opt) -> Option<Vec<Value>> {
    match (value, key) {
        (Value::Array(items), None) => Some(items.clone()),
        (Value::Object(fields), None) => Some(fields.values().cloned().collect()),
        (_, None) => matches!(opt, Opt::Optional).then(Vec::new),
        (Value::Object(_) | Value::Null, Some(Value::String(name))) => {
            Some(vec![value[name].clone()])
        }
        (Value::Array(_) | Value::Null, Some(Value::Number(index))) => {
            Some(vec![value[usize::from(u16::try_from(index.as_u64()?).ok()?)].clone()])
        }
        _ => None,
    }
}

fn compare(left: &Value, comparison: Cmp, right: &Value) -> Option<bool> {
    Some(match (left, comparison, right) {
        _ if !is_portable(left) || !is_portable(right) => return None,
        (_, Cmp::Eq, _) => left == right,
        (_, Cmp::Ne, _) => left != right,
        (Value::String(left), _, Value::String(right)) => comparison.run(left, right),
        _ => comparison.run(&left.as_i64()?, &right.as_i64()?),
    })
}

fn size(value: &Value) -> usize {
    1 + match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(size).sum(),
        Value::Object(fields) => fields.iter().map(|(key, it)| key.len() + size(it)).sum(),
        _ => 0,
    }
}
