//! The functions that need nothing but their arguments.

use super::coerce::fold_case;
use super::{ExprError, Function, Value};

/// Applies a function that evaluates all its arguments. Its result may take `memory` bytes.
pub fn apply(function: Function, arguments: &[Value], memory: usize) -> Result<Value, ExprError> {
    let test = |text: &Value, part: &Value, test: fn(&str, &str) -> bool| {
        let comparable = text.is_primitive() && part.is_primitive();
        Value::Bool(comparable && test(&fold_case(&text.to_text()), &fold_case(&part.to_text())))
    };
    Ok(match (function, arguments) {
        (Function::Contains, [Value::Array(items), wanted]) => {
            items.iter().any(|item| item.loosely_equals(wanted)).into()
        }
        (Function::Contains, [text, part]) => test(text, part, |a, b| a.contains(b)),
        (Function::StartsWith, [text, part]) => test(text, part, |a, b| a.starts_with(b)),
        (Function::EndsWith, [text, part]) => test(text, part, |a, b| a.ends_with(b)),
        (Function::Join, [Value::Array(items), separator @ ..]) => {
            let separator = separator.first().filter(|value| value.is_primitive());
            let separator = separator.map_or(",".into(), Value::to_text);
            spend(memory, separator.len().saturating_mul(items.len()))?;
            items.iter().map(Value::to_text).collect::<Vec<_>>().join(&separator).into()
        }
        (Function::Join, [Value::Object(_), ..]) => "".into(),
        (Function::Join, [value, ..]) => value.to_text().into(),
        (Function::ToJson, [value]) => value.to_json_text().into(),
        _ => return Err(ExprError::new(format!("`{}` got the wrong arguments", function.name()))),
    })
}

/// The memory left after text of this length, which the runner holds as UTF-16.
pub fn spend(memory: usize, length: usize) -> Result<usize, ExprError> {
    memory
        .checked_sub(length.saturating_mul(2))
        .ok_or_else(|| ExprError::new("the expression needs more memory than GitHub allows"))
}

/// A part of the pattern of `format`.
pub enum Piece<'a> {
    Text(&'a str),
    Argument(usize),
}

pub fn format_pieces(pattern: &str) -> Result<Vec<Piece<'_>>, ExprError> {
    let mut pieces = Vec::new();
    let mut rest = pattern;
    while let Some(brace) = rest.find(['{', '}']) {
        let (text, tail) = rest.split_at(brace);
        pieces.push(Piece::Text(text));
        let (piece, after) = read_braces(tail).ok_or_else(|| {
            ExprError::new(format!("`format` found a stray brace in `{pattern}`; double it"))
        })?;
        pieces.push(piece);
        rest = after;
    }
    pieces.push(Piece::Text(rest));
    Ok(pieces)
}

fn read_braces(text: &str) -> Option<(Piece<'_>, &str)> {
    if let Some(after) = text.strip_prefix("{{").or_else(|| text.strip_prefix("}}")) {
        return Some((Piece::Text(&text[..1]), after));
    }
    let (digits, after) = text.strip_prefix('{')?.split_once('}')?;
    let index = digits.parse::<u8>().ok().filter(|_| !digits.starts_with('+'))?;
    Some((Piece::Argument(index.into()), after))
}
