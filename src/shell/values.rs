//! The values of variables, where the script's text settles them.

use std::cell::Cell;
use std::collections::BTreeMap;

use super::arithmetic::{self, Operand, Outcome};
use super::{Command, CommandId, CommandKind, Expansion, Frame, Hints, Ids, Part, Word};

/// Values from outside the script: variables by name, and `${{ }}` by its inside (`inputs.tries`).
pub type Environment = BTreeMap<String, String>;

/// How many variables one question may look up. It also ends circular definitions.
const MOST_LOOKUPS: u32 = 200;
const LONGEST_VALUE: usize = 1 << 16;

impl Hints {
    /// What a word would be at this command, going by earlier assignments and `environment`.
    pub fn value_of(
        &self,
        word: &Word,
        at: CommandId,
        environment: &Environment,
    ) -> Option<String> {
        Values::new(self, environment).text(&word.parts, at)
    }
}

impl Command {
    /// The variables that it sets for later commands.
    pub fn written(&self) -> Vec<String> {
        let lasts = matches!(self.kind, CommandKind::Assignment | CommandKind::Declaration);
        let mut names: Vec<_> =
            self.assignments.iter().filter(|_| lasts).map(|it| it.name.clone()).collect();
        let writes = self.arithmetic().flat_map(|text| arithmetic::inspect(text).writes);
        names.extend(writes.map(|(name, _)| name));
        if self.runs_any(&["read", "mapfile", "readarray", "unset"]) {
            let operands = self.arguments().iter().filter_map(|word| word.literal.clone());
            names.extend(
                operands.filter(|name| name.starts_with(|c: char| c.is_alphabetic() || c == '_')),
            );
        }
        names
    }

    /// Each piece of arithmetic in it.
    pub(super) fn arithmetic(&self) -> impl Iterator<Item = &str> {
        let of_let = self.arguments().iter().filter(|_| self.kind == CommandKind::Let);
        let of_let = of_let.map(|word| word.literal.as_deref().unwrap_or(&word.text));
        self.all_words().flat_map(Word::arithmetic).chain(of_let)
    }
}

#[derive(Clone, PartialEq)]
enum Value {
    Unset,
    Unknown,
    Text(String),
    Array(Vec<String>),
}

pub(super) struct Values<'a> {
    hints: &'a Hints,
    environment: &'a Environment,
    lookups: Cell<u32>,
    /// A loop in which whatever it writes is unknown.
    pub changing: Ids,
    /// A variable of that loop, with the value to try for it.
    pub trial: Option<(&'a str, i64)>,
}

impl<'a> Values<'a> {
    pub fn new(hints: &'a Hints, environment: &'a Environment) -> Self {
        Self { hints, environment, lookups: Cell::new(0), changing: 0..0, trial: None }
    }

    pub fn text(&self, parts: &[Part], at: CommandId) -> Option<String> {
        let text: String = parts.iter().map(|part| self.part(part, at)).collect::<Option<_>>()?;
        (text.len() <= LONGEST_VALUE).then_some(text)
    }

    pub fn number(&self, word: &Word, at: CommandId) -> Option<i64> {
        self.text(&word.parts, at)?.trim().parse().ok()
    }

    pub fn arithmetic(&self, text: &str, at: CommandId) -> Outcome {
        arithmetic::evaluate(text, &|operand| match operand {
            Operand::Expression(inside) => self.expression(inside)?.parse().ok(),
            Operand::Count(name) => self.elements(name, at)?.len().try_into().ok(),
            Operand::Variable(name, default) => match self.variable(name, at) {
                Value::Text(text) if text.is_empty() => default.or(Some(0)),
                Value::Text(text) => text.trim().parse().ok(),
                Value::Unset => default,
                Value::Unknown | Value::Array(_) => None,
            },
        })
    }

    /// A counter's value. Arithmetic takes one that was never set as 0.
    pub fn counter(&self, name: &str, at: CommandId) -> Option<i64> {
        self.arithmetic(&format!("${{{name}:-0}}"), at).value
    }

    pub fn elements(&self, name: &str, at: CommandId) -> Option<Vec<String>> {
        match self.variable(name, at) {
            Value::Array(elements) => Some(elements),
            _ => None,
        }
    }

    /// The value that `command` leaves in a variable that it writes.
    pub fn assigned(&self, name: &str, command: &Command) -> Option<String> {
        if let Some(assignment) = command.assignments.iter().rfind(|it| it.name == name) {
            let is_whole = !assignment.is_partial && assignment.elements.is_none();
            return self.text(&assignment.value.parts, command.id).filter(|_| is_whole);
        }
        let writes = command.arithmetic().flat_map(|text| self.arithmetic(text, command.id).writes);
        writes.filter(|(written, _)| written == name).last()?.1.map(|value| value.to_string())
    }

    fn part(&self, part: &Part, at: CommandId) -> Option<String> {
        match part {
            Part::Text(text) => Some(text.clone()),
            Part::Expression(inside) => self.expression(inside).cloned(),
            Part::Arithmetic(text) => Some(self.arithmetic(text, at).value?.to_string()),
            Part::Commands(ids) => {
                let [command] = self.hints.commands_in(ids) else { return None };
                command.runs_any(&["expr"]).then_some(())?;
                let words = command.arguments().iter().map(|word| self.text(&word.parts, at));
                let text = words.collect::<Option<Vec<_>>>()?.join(" ");
                Some(arithmetic::inspect(&text).value?.to_string())
            }
            Part::Variable { name, expansion } => match (self.variable(name, at), expansion) {
                (Value::Unset, Expansion::Default(parts)) => self.text(parts, at),
                (Value::Text(text), Expansion::Default(parts)) if text.is_empty() => {
                    self.text(parts, at)
                }
                (Value::Text(text), Expansion::Plain | Expansion::Default(_)) => Some(text),
                (Value::Array(all), Expansion::Elements) => Some(all.join(" ")),
                (Value::Array(all), Expansion::Count) => Some(all.len().to_string()),
                _ => None,
            },
        }
    }

    fn expression(&self, inside: &str) -> Option<&String> {
        let variable = || self.environment.get(inside.strip_prefix("env.")?);
        self.environment.get(inside).or_else(variable)
    }

    fn variable(&self, name: &str, at: CommandId) -> Value {
        if self.lookups.replace(self.lookups.get() + 1) >= MOST_LOOKUPS {
            return Value::Unknown;
        }
        let writes = |command: &Command| command.written().iter().any(|written| written == name);
        if self.changing.contains(&at) {
            match self.trial {
                Some((tried, value)) if tried == name => return Value::Text(value.to_string()),
                _ if self.hints.commands_in(&self.changing).iter().any(writes) => {
                    return Value::Unknown;
                }
                _ => {}
            }
        }
        let Some(here) = self.hints.commands.get(at) else { return Value::Unknown };
        let function = here.function();
        let earlier = self.hints.commands[..at].iter().rev();
        let writer = earlier.filter(|it| it.function() == function).find(|it| writes(it));
        let set_by_loop = self.hints.loops.iter().any(|it| {
            it.body.contains(&at)
                && it.variable.as_deref() == Some(name)
                && writer.is_none_or(|writer| !it.body.contains(&writer.id))
        });
        match (writer, function) {
            _ if set_by_loop || ["SECONDS", "RANDOM", "?", "#"].contains(&name) => Value::Unknown,
            (Some(writer), _) if always_precedes(writer, here) => self.left_by(writer, name),
            (Some(_), _) => Value::Unknown,
            (None, Some(function)) => self.at_calls(function, name),
            (None, None) => self.environment.get(name).cloned().map_or(Value::Unset, Value::Text),
        }
    }

    fn left_by(&self, writer: &Command, name: &str) -> Value {
        let whole =
            writer.assignments.iter().rfind(|it| it.name == name).filter(|it| !it.is_partial);
        let value = match whole.and_then(|assignment| assignment.elements.as_ref()) {
            Some(elements) => {
                let texts = elements.iter().map(|word| self.text(&word.parts, writer.id));
                texts.collect::<Option<_>>().map(Value::Array)
            }
            None => self.assigned(name, writer).map(Value::Text),
        };
        value.unwrap_or(Value::Unknown)
    }

    /// The value on entry to a function, if all its calls agree on it.
    fn at_calls(&self, function: usize, name: &str) -> Value {
        let function = &self.hints.functions[function].name;
        let is_call = |command: &&Command| command.words.first().is_some_and(|it| it.is(function));
        let mut values = self.hints.commands.iter().filter(is_call).map(|call| {
            let given = match name.parse::<usize>() {
                Ok(position) if position >= call.words.len() => return Value::Unset,
                Ok(position) => call.words.get(position),
                Err(_) => call.assignments.iter().rfind(|it| it.name == name).map(|it| &it.value),
            };
            match given {
                Some(word) => self.text(&word.parts, call.id).map_or(Value::Unknown, Value::Text),
                None => self.variable(name, call.id),
            }
        });
        let first = values.next().unwrap_or(Value::Unknown);
        if values.all(|value| value == first) { first } else { Value::Unknown }
    }
}

/// Whether `earlier` has run, in the same shell, whenever `later` runs.
fn always_precedes(earlier: &Command, later: &Command) -> bool {
    earlier.frames.iter().all(|frame| match frame {
        Frame::Group | Frame::Redirected(_) | Frame::AndOr { before: None, .. } => true,
        _ => later.frames.contains(frame),
    })
}
