//! Answers plain calls of jq without starting it. Version 1.6 takes 25 ms to start.
//!
//! Only what every version of jq prints alike is answered. All else, errors included, is left to the real one.

mod evaluate;
mod subset;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use serde_json::Value;

use self::evaluate::{Evaluator, is_true};
use crate::fakes::Action;
use crate::fakes::base_name;

/// What makes a filter depend on more than its input.
const IMPURE: [&str; 7] = ["env", "ENV", "now", "input_", "import", "include", "local"];
/// The switches that only say how to read and print, each with its letter. `--tab` has none.
const SWITCHES: [(&str, char); 10] = [
    ("--raw-output", 'r'),
    ("--compact-output", 'c'),
    ("--exit-status", 'e'),
    ("--null-input", 'n'),
    ("--monochrome-output", 'M'),
    ("--slurp", 's'),
    ("--raw-input", 'R'),
    ("--sort-keys", 'S'),
    ("--join-output", 'j'),
    ("--tab", '\t'),
];
const ANSWERED_SWITCHES: &str = "rcenM";
/// jq holds numbers as doubles, and versions differ in how they print greater ones.
const LARGEST: u64 = 1 << 53;

/// A call whose result follows from its arguments and its input alone.
pub struct Invocation<'a> {
    filter: &'a str,
    switches: String,
    /// `None` for an `--argjson` that is no JSON.
    variables: HashMap<&'a str, Option<Value>>,
    pub files: Vec<&'a str>,
}

impl<'a> Invocation<'a> {
    pub fn of(argv: &'a [String]) -> Option<Self> {
        let mut words = argv.iter().map(String::as_str);
        (base_name(words.next()?) == "jq").then_some(())?;
        let (mut files, mut switches, mut variables) = (Vec::new(), String::new(), HashMap::new());
        while let Some(word) = words.next() {
            let is_switch = |letter| SWITCHES.iter().any(|it| it.1 == letter);
            match word.strip_prefix('-') {
                Some(kind @ ("-arg" | "-argjson")) => {
                    let (name, text) = (words.next()?, words.next()?);
                    let value = if kind == "-arg" { Some(text.into()) } else { text.parse().ok() };
                    // Versions differ in which of two values wins.
                    variables.entry(name).and_modify(|it| *it = None).or_insert(value);
                }
                Some(letters) if !letters.is_empty() && letters.chars().all(is_switch) => {
                    switches += letters
                }
                Some(_) => switches.push(SWITCHES.iter().find(|it| it.0 == word)?.1),
                None => files.push(word),
            }
        }
        let filter = (!files.is_empty()).then(|| files.remove(0))?;
        let is_pure = !IMPURE.iter().any(|name| filter.contains(name))
            && !(switches.contains('n') && filter.contains("input"));
        is_pure.then_some(Self { filter, switches, variables, files })
    }

    pub fn reads_stdin(&self) -> bool {
        self.files.is_empty() && !self.switches.contains('n')
    }

    /// What it does with these inputs, where that is sure.
    pub fn answer(&self, inputs: &[Vec<u8>]) -> Option<Vec<Action>> {
        self.switches.chars().all(|letter| ANSWERED_SWITCHES.contains(letter)).then_some(())?;
        let variables = self.variables.iter().map(|(name, value)| Some((*name, value.as_ref()?)));
        let variables: HashMap<_, _> = variables.collect::<Option<_>>()?;
        let filter = subset::parse(self.filter, &|name| variables.contains_key(name))?;
        let documents = match (inputs, self.switches.contains('n')) {
            ([], true) => vec![Value::Null],
            ([input], false) => {
                let stream = serde_json::Deserializer::from_slice(input).into_iter();
                stream.collect::<Result<_, _>>().ok()?
            }
            _ => return None,
        };
        let mut evaluator = Evaluator::new(&variables);
        let (mut printed, mut status) = (String::new(), 0);
        for document in &documents {
            let results = evaluator.all(&filter, document)?;
            for result in &results {
                printed += &self.shown(result)?;
                printed.push('\n');
            }
            if self.switches.contains('e') {
                status = u8::from(!is_true(results.last()?));
            }
        }
        // Versions differ in the status for no result.
        let is_sure = !self.switches.contains('e') || documents.len() == 1;
        is_sure.then(|| vec![Action::Stdout(printed.into()), Action::Exit(status)])
    }

    fn shown(&self, value: &Value) -> Option<String> {
        is_portable(value).then(|| match value {
            Value::String(text) if self.switches.contains('r') => text.clone(),
            _ if self.switches.contains('c') => value.to_string(),
            _ => format!("{value:#}"),
        })
    }
}

/// Whether every version of jq reads and prints a value as serde_json does.
fn is_portable(value: &Value) -> bool {
    let is_plain = |text: &str| !text.contains(|it: char| it.is_control() && !"\n\t".contains(it));
    match value {
        Value::Null | Value::Bool(_) => true,
        Value::Number(number) => number.as_i64().is_some_and(|it| it.unsigned_abs() < LARGEST),
        Value::String(text) => is_plain(text),
        Value::Array(items) => items.iter().all(is_portable),
        Value::Object(fields) => fields.iter().all(|(key, it)| is_plain(key) && is_portable(it)),
    }
}
