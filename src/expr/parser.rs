//! Tokens to a syntax tree.

use std::iter::Peekable;
use std::vec::IntoIter;

use super::ast::FUNCTIONS;
use super::lexer::{Kind, Token, tokenize, unexpected};
use super::{Comparison, Expr, ExprError, Function, Value};

const MAX_LENGTH: usize = 21_000;
const MAX_DEPTH: usize = 50;
/// Parentheses add nothing to the tree's depth, so the parser's own recursion needs a bound too.
const MAX_NESTING: usize = 2 * MAX_DEPTH;

type Parsed = Result<Expr, ExprError>;

impl Expr {
    /// Reads an expression without its `${{ }}`. An empty one is null.
    pub fn parse(source: &str) -> Parsed {
        check_length(source)?;
        let tokens = tokenize(source)?;
        if tokens.is_empty() {
            return Ok(Self::Literal(Value::Null));
        }
        let mut parser =
            Parser { tokens: tokens.into_iter().peekable(), nesting: 0, end: source.len() };
        let expr = parser.or()?;
        match parser.tokens.next() {
            Some(extra) => Err(refuse(&extra)),
            None => Ok(expr),
        }
    }

    fn depth(&self) -> usize {
        1 + self.children().into_iter().map(Self::depth).max().unwrap_or(0)
    }
}

pub(super) fn check_length(source: &str) -> Result<(), ExprError> {
    match source.encode_utf16().nth(MAX_LENGTH) {
        Some(_) => Err(ExprError::at(
            0,
            format!("text with an expression in it is over the limit of {MAX_LENGTH} characters"),
        )),
        None => Ok(()),
    }
}

/// Builds a call, if the function exists and takes that many arguments.
pub(super) fn call(name: &str, arguments: Vec<Expr>) -> Parsed {
    let (name, function, arity) = FUNCTIONS
        .iter()
        .find(|(known, ..)| known.eq_ignore_ascii_case(name))
        .ok_or_else(|| ExprError::new(format!("there is no function `{name}`")))?;
    let count = arguments.len();
    let wanted = match (arity.start(), arity.end()) {
        (least, most) if least == most && count != *least => least.to_string(),
        (least, _) if count < *least => format!("at least {least}"),
        (_, most) if count > *most => format!("at most {most}"),
        _ if *function == Function::Case && count.is_multiple_of(2) => "an odd number of".into(),
        _ => return within_depth(Expr::Call(*function, arguments)),
    };
    Err(ExprError::new(format!("`{name}` takes {wanted} argument(s), not {count}")))
}

fn within_depth(expr: Expr) -> Parsed {
    if expr.depth() > MAX_DEPTH { Err(too_deep()) } else { Ok(expr) }
}

fn too_deep() -> ExprError {
    ExprError::new(format!("the expression is nested over the limit of {MAX_DEPTH} levels"))
}

fn refuse(token: &Token<'_>) -> ExprError {
    ExprError::at(token.offset, unexpected(token.text))
}

struct Parser<'a> {
    tokens: Peekable<IntoIter<Token<'a>>>,
    nesting: usize,
    end: usize,
}

impl<'a> Parser<'a> {
    fn or(&mut self) -> Parsed {
        self.logical("||", Self::and, Expr::Or)
    }

    fn and(&mut self) -> Parsed {
        self.logical("&&", Self::equality, Expr::And)
    }

    fn equality(&mut self) -> Parsed {
        self.comparisons(&[Comparison::Equal, Comparison::NotEqual], Self::order)
    }

    fn order(&mut self) -> Parsed {
        use Comparison::{Greater, GreaterOrEqual, Less, LessOrEqual};
        self.comparisons(&[Less, LessOrEqual, Greater, GreaterOrEqual], Self::unary)
    }

    /// A run of one operator is one node, however long it is and however it is parenthesised.
    fn logical(
        &mut self,
        symbol: &str,
        operand: fn(&mut Self) -> Parsed,
        build: fn(Vec<Expr>) -> Expr,
    ) -> Parsed {
        let first = operand(self)?;
        if self.tokens.peek().is_none_or(|token| token.text != symbol) {
            return Ok(first);
        }
        let mut operands = Vec::new();
        let mut next = Some(first);
        while let Some(expr) = next {
            match (expr, symbol) {
                (Expr::And(nested), "&&") | (Expr::Or(nested), "||") => operands.extend(nested),
                (expr, _) => operands.push(expr),
            }
            next = self.eat(symbol).then(|| operand(self)).transpose()?;
        }
        within_depth(build(operands))
    }

    fn comparisons(&mut self, kinds: &[Comparison], operand: fn(&mut Self) -> Parsed) -> Parsed {
        let mut left = operand(self)?;
        while let Some(kind) = kinds.iter().find(|kind| self.eat(kind.symbol())) {
            left = within_depth(Expr::Compare(left.into(), *kind, operand(self)?.into()))?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(too_deep());
        }
        let expr = match self.eat("!") {
            true => within_depth(Expr::Not(self.unary()?.into())),
            false => self.operand(),
        };
        self.nesting -= 1;
        expr
    }

    fn operand(&mut self) -> Parsed {
        let token = self.next()?;
        let base = match token.kind {
            Kind::Literal(value) => return Ok(Expr::Literal(value)),
            Kind::Name if self.eat("(") => call(token.text, self.arguments()?)
                .map_err(|error| ExprError::at(token.offset, error.message))?,
            Kind::Name => Expr::Context(token.text.to_ascii_lowercase()),
            Kind::Symbol if token.text == "(" => {
                let inner = self.or()?;
                self.expect(")")?;
                inner
            }
            Kind::Symbol => return Err(refuse(&token)),
        };
        self.indexes(base)
    }

    fn indexes(&mut self, mut base: Expr) -> Parsed {
        loop {
            let key = if self.eat(".") {
                match self.next()? {
                    Token { kind: Kind::Name, text, .. } => Some(Expr::Literal(text.into())),
                    Token { text: "*", .. } => None,
                    other => return Err(refuse(&other)),
                }
            } else if self.eat("[") {
                let key = if self.eat("*") { None } else { Some(self.or()?) };
                self.expect("]")?;
                key
            } else {
                return Ok(base);
            };
            base = within_depth(match key {
                Some(key) => Expr::Index(base.into(), key.into()),
                None => Expr::Star(base.into()),
            })?;
        }
    }

    fn arguments(&mut self) -> Result<Vec<Expr>, ExprError> {
        let mut arguments = Vec::new();
        while !self.eat(")") {
            if !arguments.is_empty() {
                self.expect(",")?;
            }
            arguments.push(self.or()?);
        }
        Ok(arguments)
    }

    fn eat(&mut self, symbol: &str) -> bool {
        self.tokens.next_if(|token| token.text == symbol).is_some()
    }

    fn expect(&mut self, symbol: &str) -> Result<(), ExprError> {
        let token = self.next()?;
        if token.text == symbol { Ok(()) } else { Err(refuse(&token)) }
    }

    fn next(&mut self) -> Result<Token<'a>, ExprError> {
        self.tokens.next().ok_or_else(|| ExprError::at(self.end, "the expression ends too soon"))
    }
}
