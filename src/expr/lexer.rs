//! Source text to tokens.

use super::coerce::parse_number;
use super::{ExprError, Value};

/// Longest first, so that `<=` is not read as `<`.
const SYMBOLS: [&str; 16] =
    ["==", "!=", "<=", ">=", "&&", "||", "<", ">", "!", "(", ")", "[", "]", ",", ".", "*"];

#[derive(Debug, Clone, PartialEq)]
pub enum Kind {
    Symbol,
    Name,
    Literal(Value),
}

#[derive(Debug, Clone)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub offset: usize,
}

pub fn tokenize(source: &str) -> Result<Vec<Token<'_>>, ExprError> {
    let mut tokens: Vec<Token<'_>> = Vec::new();
    let mut rest = source.trim_start();
    while !rest.is_empty() {
        let offset = source.len() - rest.len();
        let (kind, text) = read(rest, tokens.last()).map_err(|why| ExprError::at(offset, why))?;
        rest = rest[text.len()..].trim_start();
        tokens.push(Token { kind, text, offset });
    }
    Ok(tokens)
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'))
}

fn read<'a>(rest: &'a str, previous: Option<&Token<'_>>) -> Result<(Kind, &'a str), String> {
    let follows_operand = previous
        .is_some_and(|token| token.kind != Kind::Symbol || matches!(token.text, ")" | "]" | "*"));
    if rest.starts_with('\'') {
        return read_string(rest).ok_or_else(|| "a string has no closing `'`".into());
    }
    if rest.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '+' | '-'))
        || (rest.starts_with('.') && !follows_operand)
    {
        let text = word(rest, |c| c != '.' && ends_word(c));
        let number = parse_number(text).ok_or_else(|| unexpected(text))?;
        return Ok((Kind::Literal(number.into()), text));
    }
    if let Some(symbol) = SYMBOLS.into_iter().find(|symbol| rest.starts_with(symbol)) {
        return Ok((Kind::Symbol, symbol));
    }
    let text = word(rest, ends_word);
    let kind = match text {
        _ if !is_name(text) => return Err(unexpected(text)),
        _ if previous.is_some_and(|token| token.text == ".") => Kind::Name,
        "null" => Kind::Literal(Value::Null),
        "true" => Kind::Literal(true.into()),
        "false" => Kind::Literal(false.into()),
        "NaN" => Kind::Literal(f64::NAN.into()),
        "Infinity" => Kind::Literal(f64::INFINITY.into()),
        _ => Kind::Name,
    };
    Ok((kind, text))
}

fn read_string(rest: &str) -> Option<(Kind, &str)> {
    let mut end = 0;
    // A doubled quote reads as one string's end and the next one's start.
    while rest[end..].starts_with('\'') {
        end += rest[end + 1..].find('\'')? + 2;
    }
    Some((Kind::Literal(rest[1..end - 1].replace("''", "'").into()), &rest[..end]))
}

/// The first character and all that follow it up to a boundary.
fn word(rest: &str, is_boundary: impl Fn(char) -> bool) -> &str {
    rest.char_indices().skip(1).find(|(_, c)| is_boundary(*c)).map_or(rest, |(end, _)| &rest[..end])
}

fn ends_word(c: char) -> bool {
    c.is_whitespace() || "()[],.!<>=&|".contains(c)
}

pub fn unexpected(text: &str) -> String {
    let hint = match text.chars().next() {
        Some('"') => "; strings take single quotes",
        Some('=') => "; compare with `==`",
        Some('$') if text.starts_with("${{") => "; `${{ }}` does not nest",
        Some('+' | '-' | '/') if text.len() == 1 => "; there is no arithmetic",
        _ => "",
    };
    format!("unexpected `{text}` in an expression{hint}")
}
