//! The filters that every version of jq is sure to compile. The parser is jaq's, which accepts more than jq does.

use jaq_core::load::lex::StrPart;
use jaq_core::load::parse::{BinaryOp, Term};
use jaq_core::path::Part;

use crate::fakes::listed;

pub type Filter<'a> = Term<&'a str>;

/// Parsing and evaluating recur as deep as a filter nests.
const LONGEST: usize = 2000;
/// By the number of their arguments. One that is not evaluated here may stand where no input reaches it.
const BUILTINS: [&str; 3] = [
    "null true false empty not length type keys to_entries from_entries first last add any all sort unique reverse \
     tostring tonumber tojson fromjson ascii_downcase",
    "select map any all join has test split contains startswith endswith sort_by unique_by group_by max_by index",
    "any all sub gsub test",
];
/// As the name of a variable, each is an error in 1.6 or has a value of its own.
const RESERVED: &str =
    "as def if then elif else end and or reduce foreach try catch label break module ARGS __loc__";

pub fn parse<'a>(text: &'a str, is_given: &dyn Fn(&str) -> bool) -> Option<Filter<'a>> {
    (text.len() <= LONGEST && !is_doubtful(text)).then_some(())?;
    jaq_core::load::parse(text, |parser| parser.term()).filter(|it| compiles(it, is_given))
}

/// Whether versions may cut the text into different tokens.
fn is_doubtful(text: &str) -> bool {
    let is_odd_space = |it: char| it.is_whitespace() && !" \n\t".contains(it);
    let ends_term = |it: char| it.is_alphanumeric() || "_.?\")]}".contains(it);
    // `.a.[0]` came with 1.7, and 1.6 takes `.e2` for a number.
    let is_odd_dot = |(at, _): (usize, &str)| {
        let (before, after) = (text[..at].trim_end(), &text[at + 1..]);
        after.trim_start().starts_with('[') && before.ends_with(ends_term)
            || matches!(after.as_bytes(), [b'e' | b'E', b'0'..=b'9' | b'+' | b'-', ..])
    };
    text.contains(is_odd_space)
        || text.contains('#')
        || text.contains("?//")
        || text.match_indices('.').any(is_odd_dot)
}

fn compiles(filter: &Filter, is_given: &dyn Fn(&str) -> bool) -> bool {
    let all = |parts: &[&Filter]| parts.iter().all(|part| compiles(part, is_given));
    let compares = |it: &Filter| matches!(it, Term::BinOp(_, BinaryOp::Cmp(_), _));
    // jq wants brackets around these in some places, and the tree does not show whether they had any.
    let is_compound = |it: &Filter| matches!(it, Term::BinOp(..) | Term::IfThenElse(..));
    match filter {
        Term::Id | Term::Arr(None) => true,
        Term::Num(digits) => digits.parse::<u64>().is_ok_and(|it| it.to_string() == *digits),
        Term::Var(name) => is_given(&name[1..]) && !listed(RESERVED, &name[1..]),
        Term::Arr(Some(items)) => all(&[items]),
        Term::Str(None, parts) => parts.iter().all(|part| match part {
            StrPart::Term(inner) => all(&[inner]),
            StrPart::Str(text) => !text.contains(char::is_control),
            StrPart::Char(_) => true,
        }),
        Term::Obj(fields) => fields.iter().all(|(key, value)| {
            let is_name =
                matches!(key, Term::Str(None, parts) if matches!(parts[..], [StrPart::Str(_)]));
            is_name && value.as_ref().is_some_and(|it| !is_compound(it) && all(&[it]))
        }),
        Term::BinOp(left, BinaryOp::Cmp(_), right) if compares(left) || compares(right) => false,
        Term::BinOp(
            left,
            BinaryOp::Pipe(None)
            | BinaryOp::Comma
            | BinaryOp::Alt
            | BinaryOp::Or
            | BinaryOp::And
            | BinaryOp::Cmp(_),
            right,
        ) => all(&[left, right]),
        Term::IfThenElse(branches, Some(otherwise)) => {
            branches.iter().all(|(test, then)| all(&[test, then])) && all(&[otherwise])
        }
        Term::Call(name, arguments) => {
            let names = BUILTINS.get(arguments.len()).copied().unwrap_or_default();
            listed(names, name) && arguments.iter().all(|it| all(&[it]))
        }
        Term::Path(head, path) => {
            let is_plain = |part: &Part<Filter>| match part {
                Part::Index(index) => all(&[index]),
                Part::Range(from, to) => from.is_none() && to.is_none(),
            };
            !matches!(**head, Term::IfThenElse(..) | Term::Num(_))
                && all(&[head])
                && path.0.iter().all(|(part, _)| is_plain(part))
        }
        _ => false,
    }
}
