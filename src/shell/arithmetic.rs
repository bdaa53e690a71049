//! Shell arithmetic, evaluated as far as its variables are known.

use std::ops::Range;

const MOST_DEPTH: usize = 32;

/// Longer operators come before their prefixes. A higher number binds tighter.
const BINARY: &[(&str, u8)] = &[
    ("**", 9),
    ("<<", 6),
    (">>", 6),
    ("<=", 5),
    (">=", 5),
    ("==", 5),
    ("!=", 5),
    ("&&", 3),
    ("||", 3),
    ("+=", 2),
    ("-=", 2),
    ("*=", 2),
    ("/=", 2),
    ("%=", 2),
    ("*", 8),
    ("/", 8),
    ("%", 8),
    ("+", 7),
    ("-", 7),
    ("<", 5),
    (">", 5),
    ("&", 4),
    ("|", 4),
    ("^", 4),
    ("?", 3),
    (":", 3),
    ("=", 2),
    (",", 1),
];
const ASSIGNING: u8 = 2;

/// How two values are compared.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Operator {
    /// From either spelling: `-le` or `<=`.
    pub(super) fn parse(text: &str) -> Option<Self> {
        Some(match text {
            "=" | "==" | "-eq" => Self::Equal,
            "!=" | "-ne" => Self::NotEqual,
            "<" | "-lt" => Self::Less,
            "<=" | "-le" => Self::LessOrEqual,
            ">" | "-gt" => Self::Greater,
            ">=" | "-ge" => Self::GreaterOrEqual,
            _ => return None,
        })
    }

    /// Whether `left OPERATOR right` is true.
    pub fn holds(self, left: i64, right: i64) -> bool {
        match self {
            Self::Equal => left == right,
            Self::NotEqual => left != right,
            Self::Less => left < right,
            Self::LessOrEqual => left <= right,
            Self::Greater => left > right,
            Self::GreaterOrEqual => left >= right,
        }
    }

    /// The operator that means the same with the sides swapped.
    pub(super) fn mirrored(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::Greater => Self::Less,
            Self::GreaterOrEqual => Self::LessOrEqual,
            symmetric => symmetric,
        }
    }
}

/// What an expression does. An unknown value is `None`.
#[derive(Debug, Default)]
pub struct Outcome {
    pub value: Option<i64>,
    pub reads: Vec<String>,
    pub writes: Vec<(String, Option<i64>)>,
    /// With the bytes of each side.
    pub comparisons: Vec<(Range<usize>, Operator, Range<usize>)>,
}

/// Where an operand's value comes from.
#[derive(Clone, Copy)]
pub enum Operand<'a> {
    /// With the default of `${NAME:-3}`.
    Variable(&'a str, Option<i64>),
    /// `${#NAME[@]}`.
    Count(&'a str),
    /// The inside of `${{ }}`.
    Expression(&'a str),
}

/// The reads, writes and comparisons of an expression.
pub fn inspect(text: &str) -> Outcome {
    evaluate(text, &|_| None)
}

pub fn evaluate(text: &str, lookup: &dyn Fn(Operand) -> Option<i64>) -> Outcome {
    let mut evaluator = Evaluator { text, at: 0, depth: 0, lookup, outcome: Outcome::default() };
    let value = evaluator.expression(0);
    Outcome { value: value.filter(|_| evaluator.rest().is_empty()), ..evaluator.outcome }
}

struct Evaluator<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
    lookup: &'a dyn Fn(Operand) -> Option<i64>,
    outcome: Outcome,
}

impl<'a> Evaluator<'a> {
    fn expression(&mut self, looser: u8) -> Option<i64> {
        if self.depth >= MOST_DEPTH {
            self.at = self.text.len();
            return None;
        }
        self.depth += 1;
        let start = self.at;
        let (mut value, name) = self.operand();
        while let Some(&(operator, power)) =
            BINARY.iter().find(|(it, _)| self.rest().starts_with(it)).filter(|it| it.1 > looser)
        {
            let left = start..self.at;
            self.eat(operator);
            let right_start = self.at;
            let right = self.expression(power - u8::from(power == ASSIGNING));
            if power == ASSIGNING {
                value = apply(value, operator.trim_end_matches('='), right);
                self.outcome.writes.extend(name.map(|name| (name.to_owned(), value)));
            } else if let Some(comparison) = Operator::parse(operator) {
                self.outcome.comparisons.push((left, comparison, right_start..self.at));
                value = value.zip(right).map(|(a, b)| comparison.holds(a, b).into());
            } else {
                value = apply(value, operator, right);
            }
        }
        self.depth -= 1;
        value
    }

    /// The value, and the name if it is a variable that can be assigned to.
    fn operand(&mut self) -> (Option<i64>, Option<&'a str>) {
        const TIGHTEST: u8 = u8::MAX;
        if let Some(step) = self.step() {
            let name = self.name();
            let value = self.read(name, None).and_then(|value| value.checked_add(step));
            self.outcome.writes.push((name.into(), value));
            return (value, None);
        }
        let value = if self.eat("-") {
            self.expression(TIGHTEST).and_then(i64::checked_neg)
        } else if self.eat("!") {
            self.expression(TIGHTEST).map(|value| (value == 0).into())
        } else if self.eat("(") || self.eat("$(") && self.rest().starts_with('(') {
            let value = self.expression(0);
            self.eat(")");
            value
        } else if self.text[..self.at].ends_with("$(") {
            self.until_closed('(', ')');
            None
        } else if self.eat("${") {
            let inside = self.until_closed('{', '}');
            self.braced(inside)
        } else {
            return self.plain();
        };
        (value, None)
    }

    fn plain(&mut self) -> (Option<i64>, Option<&'a str>) {
        let is_parameter = self.eat("$");
        let name = if is_parameter && self.eat("?") { "?" } else { self.name() };
        if name.is_empty() || !is_parameter && name.starts_with(|c: char| c.is_ascii_digit()) {
            return (name.parse().ok(), None);
        }
        if self.eat("[") {
            self.until_closed('[', ']');
            self.outcome.reads.push(name.into());
            return (None, None);
        }
        let value = self.read(name, None);
        if let Some(step) = self.step() {
            self.outcome.writes.push((name.into(), value.and_then(|it| it.checked_add(step))));
        }
        (value, Some(name))
    }

    fn braced(&mut self, inside: &str) -> Option<i64> {
        if let Some(expression) = inside.strip_prefix('{').and_then(|it| it.strip_suffix('}')) {
            return (self.lookup)(Operand::Expression(expression.trim()));
        }
        if let Some(array) = inside.strip_prefix('#').and_then(|it| it.strip_suffix("[@]")) {
            return (self.lookup)(Operand::Count(array));
        }
        let (name, rest) = inside.split_at(inside.find(|c| !is_name(c)).unwrap_or(inside.len()));
        let default = rest.strip_prefix(":-").and_then(|default| default.parse().ok());
        self.read(name, default).filter(|_| rest.is_empty() || default.is_some())
    }

    fn read(&mut self, name: &str, default: Option<i64>) -> Option<i64> {
        if name.is_empty() {
            return None;
        }
        self.outcome.reads.push(name.into());
        (self.lookup)(Operand::Variable(name, default))
    }

    fn step(&mut self) -> Option<i64> {
        [("++", 1), ("--", -1)].into_iter().find(|(sign, _)| self.eat(sign)).map(|(_, step)| step)
    }

    fn name(&mut self) -> &'a str {
        let rest = self.rest();
        let name = &rest[..rest.find(|c| !is_name(c)).unwrap_or(rest.len())];
        self.eat(name);
        name
    }

    /// Moves past the bracket that closes one already passed, and gives what is between them.
    fn until_closed(&mut self, open: char, close: char) -> &'a str {
        let rest = &self.text[self.at..];
        let mut depth = 1;
        let end = rest.find(|c| {
            depth += i32::from(c == open) - i32::from(c == close);
            depth == 0
        });
        self.at += end.map_or(rest.len(), |end| end + 1);
        &rest[..end.unwrap_or(rest.len())]
    }

    fn rest(&self) -> &'a str {
        self.text[self.at..].trim_start_matches([' ', '\t', '\n', '\\', '"'])
    }

    fn eat(&mut self, token: &str) -> bool {
        let rest = self.rest().strip_prefix(token);
        self.at = rest.map_or(self.at, |rest| self.text.len() - rest.len());
        rest.is_some()
    }
}

fn is_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn apply(left: Option<i64>, operator: &str, right: Option<i64>) -> Option<i64> {
    match operator {
        "" | "," => right,
        "+" => left?.checked_add(right?),
        "-" => left?.checked_sub(right?),
        "*" => left?.checked_mul(right?),
        "/" => left?.checked_div(right?),
        "%" => left?.checked_rem(right?),
        "**" => left?.checked_pow(right?.try_into().ok()?),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_n_as_4(text: &str) -> Outcome {
        evaluate(text, &|operand| match operand {
            Operand::Variable("n", _) => Some(4),
            Operand::Variable(_, default) => default,
            _ => None,
        })
    }

    #[test]
    fn evaluates_what_is_known() {
        for (text, value) in [
            ("1 + 2 * (n - 1)", Some(7)),
            ("\"$n\" ** 2 / ${m:-8}", Some(2)),
            ("$((n + 1)) - -1", Some(6)),
            ("n++", Some(4)),
            ("--n", Some(3)),
            ("n + $(date +%s)", None),
            ("n / 0", None),
            ("m + 1", None),
        ] {
            assert_eq!(with_n_as_4(text).value, value, "{text}");
        }
    }

    #[test]
    fn reports_writes_with_their_values() {
        let writes = with_n_as_4("a = 1, n += 2, n--, b = m").writes;
        let writes: Vec<_> = writes.iter().map(|(name, value)| (name.as_str(), *value)).collect();
        assert_eq!(writes, [("a", Some(1)), ("n", Some(6)), ("n", Some(3)), ("b", None)]);
    }

    #[test]
    fn deep_brackets_give_up() {
        assert_eq!(inspect(&"(".repeat(100_000)).value, None);
    }
}
