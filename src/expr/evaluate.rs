//! Working out an expression's value.

use std::cmp::Ordering;

use super::{Comparison, Expr, ExprError, Function, StatusFunction, Value, functions};

/// The bytes that the runner lets the values of one expression in a workflow take.
const MAX_MEMORY: usize = 10 << 20;

/// What an expression can see.
pub trait Scope {
    /// A context, by its name in lower case. Null if there is none.
    fn context(&mut self, name: &str) -> Value;

    fn status(&mut self, function: StatusFunction) -> bool;

    fn hash_files(&mut self, patterns: &[String]) -> Result<String, ExprError>;

    /// The value of a path, context first, that leads to nothing. A null that is there, or
    /// anything under one, is not missing.
    fn missing(&mut self, _path: &[String], _usage: Usage) -> Value {
        Value::Null
    }
}

/// What becomes of a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Usage {
    Plain,
    /// It goes straight into `fromJSON`.
    Json,
    /// It is on the left of `||`, so something else stands in if it is empty.
    Fallback,
}

type Evaluated = Result<Value, ExprError>;

impl Expr {
    pub fn evaluate(&self, scope: &mut dyn Scope) -> Evaluated {
        self.evaluate_within(scope, MAX_MEMORY)
    }

    pub(super) fn evaluate_within(&self, scope: &mut dyn Scope, memory: usize) -> Evaluated {
        Evaluator { scope, memory }.value(self, Usage::Plain)
    }
}

struct Evaluator<'a> {
    scope: &'a mut dyn Scope,
    /// The bytes left, after the arguments that are waiting for their calls.
    memory: usize,
}

impl Evaluator<'_> {
    fn value(&mut self, expr: &Expr, usage: Usage) -> Evaluated {
        match expr {
            Expr::Literal(value) => Ok(value.clone()),
            Expr::Context(name) => Ok(self.scope.context(name)),
            Expr::Index(..) | Expr::Star(_) => self.index(expr, usage),
            Expr::Not(inner) => Ok((!self.value(inner, Usage::Plain)?.truthy()).into()),
            Expr::Compare(left, comparison, right) => {
                let order =
                    self.value(left, Usage::Plain)?.compare(&self.value(right, Usage::Plain)?);
                Ok(comparison.holds(order).into())
            }
            Expr::And(operands) => self.first_that_is(false, operands, usage),
            Expr::Or(operands) => self.first_that_is(true, operands, usage),
            Expr::Call(function, arguments) => self.call(*function, arguments, usage),
        }
    }

    /// The first operand that is as truthy as `wanted`, or else the last.
    fn first_that_is(&mut self, wanted: bool, operands: &[Expr], usage: Usage) -> Evaluated {
        let Some((last, others)) = operands.split_last() else { return Ok(Value::Null) };
        for operand in others {
            let value = self.value(operand, if wanted { Usage::Fallback } else { Usage::Plain })?;
            if value.truthy() == wanted {
                return Ok(value);
            }
        }
        self.value(last, usage)
    }

    fn index(&mut self, expr: &Expr, usage: Usage) -> Evaluated {
        let (root, keys) = expr.chain();
        let base = self.value(root, Usage::Plain)?;
        let keys: Vec<Option<Value>> = keys
            .into_iter()
            .map(|key| key.map(|key| self.value(key, Usage::Plain)).transpose())
            .collect::<Result<_, _>>()?;
        if keys.contains(&None) {
            return Ok(filter(&base, &keys));
        }

        let mut found = &base;
        for (depth, key) in keys.iter().flatten().enumerate() {
            found = match (member(found, key), root) {
                (Some(next), _) => next,
                (None, Expr::Context(name)) if depth == 0 || !found.is_primitive() => {
                    let keys = keys.iter().flatten().map(Value::to_text);
                    let path: Vec<String> = std::iter::once(name.clone()).chain(keys).collect();
                    return Ok(self.scope.missing(&path, usage));
                }
                (None, _) => return Ok(Value::Null),
            };
        }
        Ok(found.clone())
    }

    fn call(&mut self, function: Function, arguments: &[Expr], usage: Usage) -> Evaluated {
        let memory = self.memory;
        let result = match function {
            Function::Case => self.case(arguments, usage),
            Function::Status(status) => Ok(self.scope.status(status).into()),
            Function::Format => self.format(arguments),
            Function::FromJson => {
                Value::from_json_text(&self.texts(arguments, Usage::Json)?.concat())
            }
            Function::HashFiles => {
                let patterns = self.texts(arguments, Usage::Plain)?;
                self.scope.hash_files(&patterns).map(Value::from)
            }
            _ => {
                let values = self.hold_all(arguments, Usage::Plain)?;
                functions::apply(function, &values, self.memory)
            }
        };
        self.memory = memory;
        result
    }

    fn case(&mut self, arguments: &[Expr], usage: Usage) -> Evaluated {
        let (branches, default) = arguments.as_chunks();
        for [predicate, result] in branches {
            match self.value(predicate, Usage::Plain)? {
                Value::Bool(true) => return self.value(result, usage),
                Value::Bool(false) => {}
                _ => {
                    return Err(ExprError::new(format!(
                        "`case` needs `{predicate}` to be a boolean"
                    )));
                }
            }
        }
        default.first().map_or(Ok(Value::Null), |default| self.value(default, usage))
    }

    /// An argument that the pattern does not name is never evaluated.
    fn format(&mut self, arguments: &[Expr]) -> Evaluated {
        let Some((pattern, arguments)) = arguments.split_first() else { return Ok("".into()) };
        let pattern = self.hold(pattern, Usage::Plain)?.to_text();
        let mut texts: Vec<Option<String>> = vec![None; arguments.len()];
        let mut result = String::new();
        for piece in functions::format_pieces(&pattern)? {
            match piece {
                functions::Piece::Text(text) => result.push_str(text),
                functions::Piece::Argument(index) => {
                    let (argument, text) =
                        arguments.get(index).zip(texts.get_mut(index)).ok_or_else(|| {
                            ExprError::new(format!("`format` has no argument for {{{index}}}"))
                        })?;
                    if text.is_none() {
                        *text = Some(self.hold(argument, Usage::Plain)?.to_text());
                    }
                    result.extend(text.as_deref());
                }
            }
            functions::spend(self.memory, result.len())?;
        }
        Ok(result.into())
    }

    /// Evaluates an argument, whose memory stays in use until its call returns.
    fn hold(&mut self, argument: &Expr, usage: Usage) -> Evaluated {
        let value = self.value(argument, usage)?;
        self.memory = functions::spend(self.memory, value.as_str().map_or(0, str::len))?;
        Ok(value)
    }

    fn hold_all(&mut self, arguments: &[Expr], usage: Usage) -> Result<Vec<Value>, ExprError> {
        arguments.iter().map(|argument| self.hold(argument, usage)).collect()
    }

    fn texts(&mut self, arguments: &[Expr], usage: Usage) -> Result<Vec<String>, ExprError> {
        Ok(self.hold_all(arguments, usage)?.iter().map(Value::to_text).collect())
    }
}

impl Comparison {
    fn holds(self, order: Option<Ordering>) -> bool {
        let Some(order) = order else { return self == Self::NotEqual };
        match self {
            Self::Equal => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::LessOrEqual => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::GreaterOrEqual => order.is_ge(),
        }
    }
}

fn member<'a>(collection: &'a Value, key: &Value) -> Option<&'a Value> {
    match collection {
        Value::Array(items) => {
            let index = key.to_number();
            if index >= 0.0 { items.get(index as usize) } else { None }
        }
        Value::Object(object) if key.is_primitive() => object.get(&key.to_text()),
        _ => None,
    }
}

/// Follows a path with stars in it: a star takes every member, and a key drops those that lack it.
fn filter<'a>(base: &'a Value, keys: &[Option<Value>]) -> Value {
    let mut found = vec![base];
    for key in keys {
        let step = |value: &'a Value| match (key, value) {
            (Some(key), value) => member(value, key).into_iter().collect(),
            (None, Value::Array(items)) => items.iter().collect(),
            (None, Value::Object(object)) => object.iter().map(|(_, value)| value).collect(),
            (None, _) => Vec::new(),
        };
        found = found.into_iter().flat_map(step).collect();
    }
    Value::array(found.into_iter().cloned())
}
