//! Answers the commonest call of jq, a path to a plain value, without starting it.
//!
//! Only what every version of jq prints alike is answered. All else, errors included, is left to the real one.

use serde_json::Value;

use crate::fakes::Action;

/// jq holds numbers as doubles, and versions differ in how they print greater ones.
const LARGEST: u64 = 1 << 53;

/// What `jq [-r] [-c] [-e] '.a.b[0] // DEFAULT'` does with this one input.
pub fn answer(argv: &[String], input: &[u8]) -> Option<Vec<Action>> {
    let (mut is_raw, mut sets_status, mut filter) = (false, false, None);
    for word in argv.get(1..)? {
        match word.as_str() {
            "-r" | "--raw-output" => is_raw = true,
            "-e" | "--exit-status" => sets_status = true,
            "-er" | "-re" => (is_raw, sets_status) = (true, true),
            "-c" | "--compact-output" => {}
            option if option.starts_with('-') => return None,
            operand => _ = filter.get_or_insert(operand),
        }
    }
    let (path, default) = filter?.split_once("//").map_or((filter?, None), |it| (it.0, Some(it.1)));
    let default = match default.map(str::trim) {
        None => None,
        Some("empty") => Some(None),
        Some(literal) => Some(Some(serde_json::from_str::<Value>(literal).ok()?)),
    };
    let document = serde_json::from_slice(input).ok()?;
    let is_missing = |value: &Value| matches!(value, Value::Null | Value::Bool(false));
    let value = match (follow(&document, path.trim())?, &default) {
        (found, Some(default)) if is_missing(found) => default.as_ref(),
        (found, _) => Some(found),
    };
    let Some(value) = value else {
        return (!sets_status).then(|| vec![Action::Exit(0)]);
    };
    let status = u8::from(sets_status && is_missing(value));
    Some(vec![
        Action::Stdout(format!("{}\n", printed(value, is_raw)?).into()),
        Action::Exit(status),
    ])
}

fn follow<'v>(document: &'v Value, path: &str) -> Option<&'v Value> {
    path.strip_prefix('.')?.split('.').try_fold(document, |value, step| {
        let mut parts = step.split('[');
        let key = parts.next().filter(|key| is_name(key))?;
        let field = (value.is_object() || value.is_null()).then(|| &value[key])?;
        parts.try_fold(field, |value, index| {
            let digits = index.strip_suffix(']').filter(|it| !it.starts_with('+'))?;
            let index = usize::from(digits.parse::<u16>().ok()?);
            (value.is_array() || value.is_null()).then(|| &value[index])
        })
    })
}

fn is_name(key: &str) -> bool {
    key.starts_with(|first: char| !first.is_ascii_digit())
        && key.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

fn printed(value: &Value, is_raw: bool) -> Option<String> {
    match value {
        Value::String(text) if text.contains(char::is_control) => None,
        Value::String(text) if is_raw => Some(text.clone()),
        Value::Number(number) => {
            number.as_u64().filter(|&it| it < LARGEST).map(|it| it.to_string())
        }
        Value::Array(items) if !items.is_empty() => None,
        Value::Object(fields) if !fields.is_empty() => None,
        _ => Some(value.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    const INPUT: &str =
        r#"{"a":{"s":"é \"x\"","n":1000000000000000,"no":false,"list":[{"id":7}],"none":[]}}"#;

    fn ours(arguments: &[&str], input: &str) -> Option<(Vec<u8>, i32)> {
        let argv: Vec<String> = ["jq"].iter().chain(arguments).map(|it| (*it).into()).collect();
        match &answer(&argv, input.as_bytes())?[..] {
            [Action::Stdout(text), Action::Exit(status)] => Some((text.clone(), (*status).into())),
            [Action::Exit(status)] => Some((Vec::new(), (*status).into())),
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn a_lookup_gives_what_the_real_jq_gives() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, INPUT).unwrap();
        for arguments in [
            ["-r", ".a.s"],
            ["-c", ".a.s"],
            ["-r", ".a.n"],
            ["-r", ".a.list[0].id"],
            ["-r", ".a.list[3].id"],
            ["-r", ".b.c[1]"],
            ["-r", ".a.none"],
            ["-e", ".a.no"],
            ["-er", ".b"],
            ["-er", ".a.s // empty"],
            ["-r", ".a.no // empty"],
            ["-r", r#".b // "https://x""#],
            ["-e", ".b//0"],
            ["-c", ".b // []"],
        ] {
            let real = Command::new("jq").args(arguments).arg(file.path()).output().unwrap();
            let real = (real.stdout, real.status.code().unwrap());
            assert_eq!(ours(&arguments, INPUT), Some(real), "{arguments:?}");
        }
    }

    #[test]
    fn all_else_is_left_to_the_real_jq() {
        for filter in
            [".", ".a", ".a.s.t", ".a[0]", ".a.list[]", ".a-b", ".a.s // .b", ".1", ".a|.s"]
        {
            assert_eq!(ours(&[filter], INPUT), None, "{filter}");
        }
        for input in ["", "{} {}", "<html>", r#"{"a":1.0}"#, r#"{"a":9007199254740993}"#, "[]"] {
            assert_eq!(ours(&[".a"], input), None, "{input}");
        }
        assert_eq!(ours(&["-e", ".b // empty"], INPUT), None);
        assert_eq!(ours(&["-s", ".b"], INPUT), None);
    }
}
