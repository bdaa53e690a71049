//! Quote removal.

use std::ops::Range;

use super::source::Source;

/// Which characters are special.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    Bare,
    Single,
    Double,
    /// `$'…'`.
    Escapes,
    HereDocument,
    /// A here-document with a quoted delimiter.
    Verbatim,
}

/// What is left of a word once its quotes are gone.
pub enum Piece {
    /// A character, and its offset.
    Char(char, usize),
    /// `$NAME`, `$1` or `$?`.
    Variable(Range<usize>),
    /// `${{ }}`.
    Expression(Range<usize>),
    /// An index into the given expansions.
    Expansion(usize),
}

/// Splits `range` of the source. `expansions` are the `${}`, `$()` and kin in it, in order.
pub fn pieces(
    source: &Source,
    range: Range<usize>,
    mut quoting: Quoting,
    expansions: &[Range<usize>],
) -> Vec<Piece> {
    use Quoting::{Bare, Double, Escapes, HereDocument, Single};
    let mut pieces = Vec::new();
    let mut at = range.start;
    loop {
        let rest = source.slice(at..range.end);
        let mut chars = rest.chars();
        let Some(first) = chars.next() else { return pieces };
        if let Some(expression) = source.expression_at(at) {
            at = expression.end;
            pieces.push(Piece::Expression(expression));
            continue;
        }
        if let Ok(index) = expansions.binary_search_by_key(&at, |expansion| expansion.start) {
            at = expansions[index].end.max(at + 1);
            pieces.push(Piece::Expansion(index));
            continue;
        }
        let second = chars.next().filter(|_| source.expression_at(at + 1).is_none());
        let mut length = first.len_utf8();
        match (quoting, first, second) {
            (Bare, '\'', _) => quoting = Single,
            (Bare, '"', _) => quoting = Double,
            (Single | Escapes, '\'', _) | (Double, '"', _) => quoting = Bare,
            (Bare, '$', Some('\'')) => (quoting, length) = (Escapes, 2),
            (Bare, '$', Some('"')) => {}
            (Bare | Double | HereDocument, '\\', Some('\n')) => length = 2,
            (_, '\\', Some(next)) if let Some(meant) = escaped(quoting, next) => {
                pieces.push(Piece::Char(meant, at + 1));
                length += next.len_utf8();
            }
            (Bare | Double | HereDocument, '$', _) if name_length(&rest[1..]) > 0 => {
                length += name_length(&rest[1..]);
                pieces.push(Piece::Variable(at..at + length));
            }
            _ => pieces.push(Piece::Char(first, at)),
        }
        at += length;
    }
}

/// What a backslash before `next` gives, unless both stay.
fn escaped(quoting: Quoting, next: char) -> Option<char> {
    match (quoting, next) {
        (Quoting::Escapes, 'n') => Some('\n'),
        (Quoting::Escapes, 'r') => Some('\r'),
        (Quoting::Escapes, 't') => Some('\t'),
        (Quoting::Bare, _)
        | (Quoting::Escapes, '\\' | '\'' | '"')
        | (Quoting::Double, '"')
        | (Quoting::Double | Quoting::HereDocument, '$' | '`' | '\\') => Some(next),
        _ => None,
    }
}

/// The length of the parameter's name that `text` starts with.
pub fn name_length(text: &str) -> usize {
    if text.starts_with(|c: char| c.is_ascii_digit() || "?@*#!$-".contains(c)) {
        return 1;
    }
    text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()
}
