//! Inputs that give a wanted result: text that a pattern matches, and JSON from which a jq filter picks a value.

use regex_syntax::hir::{Class, Hir, HirKind};
use serde_json::{Value, json};

/// The longest array that is made up to satisfy `length`.
const MAX_LENGTH: usize = 50;

/// A short text that an extended regular expression matches.
pub fn matching_regex(pattern: &str) -> Option<String> {
    let mut text = String::new();
    spell(&regex_syntax::ParserBuilder::new().build().parse(pattern).ok()?, &mut text)?;
    Some(text)
}

fn spell(hir: &Hir, text: &mut String) -> Option<()> {
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => text.push_str(std::str::from_utf8(&literal.0).ok()?),
        HirKind::Class(Class::Unicode(class)) => {
            let holds =
                |c: &char| class.iter().any(|range| (range.start()..=range.end()).contains(c));
            text.push(
                ['1', 'a', ' ']
                    .into_iter()
                    .find(holds)
                    .or(class.iter().next().map(|range| range.start()))?,
            );
        }
        HirKind::Class(Class::Bytes(_)) => return None,
        HirKind::Repetition(repetition) => {
            (0..repetition.min.min(100)).try_for_each(|_| spell(&repetition.sub, text))?
        }
        HirKind::Capture(group) => spell(&group.sub, text)?,
        HirKind::Concat(parts) => parts.iter().try_for_each(|part| spell(part, text))?,
        HirKind::Alternation(choices) => spell(choices.first()?, text)?,
    }
    Some(())
}

/// A line that `grep` finds, given the letters of its options.
pub fn matching_grep(pattern: &str, options: &str) -> Option<String> {
    if options.contains('F') || !pattern.contains(['\\', '[', '*', '^', '$', '|', '(', '+', '?']) {
        return Some(pattern.into());
    }
    if options.contains(['E', 'P']) {
        return matching_regex(&pattern.replace("\\K", ""));
    }
    // In a basic expression, these are special only after a backslash.
    let swapped = "|(){}+?".chars().fold(pattern.to_owned(), |pattern, c| {
        pattern
            .replace(&format!("\\{c}"), "\0")
            .replace(c, &format!("\\{c}"))
            .replace('\0', &c.to_string())
    });
    matching_regex(&swapped)
}

/// A text that a shell pattern matches.
pub fn matching_glob(pattern: &str) -> String {
    let mut text = String::new();
    let mut chars = pattern.chars();
    while let Some(c) = chars.next() {
        match c {
            '*' | '"' | '\'' | '\\' => {}
            '?' => text.push('0'),
            '[' => text.extend(
                chars.by_ref().take_while(|&c| c != ']').collect::<String>().chars().next(),
            ),
            _ => text.push(c),
        }
    }
    text
}

/// JSON from which `filter` gives `wanted`. Only paths, `length`, `select` and `==` are understood.
pub fn picked_by_jq(filter: &str, wanted: &str) -> Option<String> {
    let value = serde_json::from_str(wanted).unwrap_or_else(|_| Value::from(wanted));
    undo(filter, value).map(|input| input.to_string())
}

/// Splits at a separator that is outside quotes and brackets.
fn split_outside<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let (mut pieces, mut start, mut depth, mut is_quoted) = (Vec::new(), 0, 0, false);
    for (at, c) in text.char_indices() {
        match c {
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth -= 1,
            _ if depth == 0 && at >= start && text[at..].starts_with(separator) => {
                pieces.push(&text[start..at]);
                start = at + separator.len();
            }
            _ => {}
        }
    }
    pieces.push(&text[start..]);
    pieces
}

fn undo(filter: &str, value: Value) -> Option<Value> {
    split_outside(filter, "|")
        .into_iter()
        .rev()
        .try_fold(value, |value, stage| undo_stage(stage.trim(), value))
}

fn undo_stage(stage: &str, value: Value) -> Option<Value> {
    let stage = split_outside(stage, "//")[0].trim();
    if let [left, right] = split_outside(stage, "==")[..] {
        return undo(left, serde_json::from_str(right.trim()).ok().filter(|_| value != false)?);
    }
    if let [left, right] = split_outside(stage, ">")[..] {
        return undo(left, json!(right.trim_start_matches('=').trim().parse::<i64>().ok()? + 1));
    }
    if let Some(test) = stage.strip_prefix("select(").and_then(|rest| rest.strip_suffix(')')) {
        let Value::Object(mut fields) = value else { return None };
        for condition in split_outside(test, " and ") {
            fields.extend(undo(condition, true.into())?.as_object()?.clone());
        }
        return Some(fields.into());
    }
    let inside =
        |open, close| stage.strip_prefix(open).and_then(|rest: &str| rest.strip_suffix(close));
    match (stage, inside('[', ']'), inside('(', ')')) {
        ("length", ..) => Some(vec![json!({}); (value.as_u64()? as usize).min(MAX_LENGTH)].into()),
        ("first" | "last", ..) => Some(json!([value])),
        ("tostring" | "tonumber" | "ascii_downcase" | "sort" | "unique" | "reverse", ..) => {
            Some(value)
        }
        (_, Some(inner), _) => {
            value.as_array()?.first().map_or(Some(json!([])), |first| undo(inner, first.clone()))
        }
        (_, _, Some(inner)) => undo(inner, value),
        _ => undo_path(stage.strip_prefix('.')?, value),
    }
}

fn undo_path(path: &str, value: Value) -> Option<Value> {
    let keys =
        path.split(['.', '[']).map(|key| key.trim_end_matches('?')).filter(|key| !key.is_empty());
    keys.rev().try_fold(value, |value, key| match key.strip_suffix(']') {
        Some("" | "0" | "-1") => Some(json!([value])),
        _ => {
            let key = key.trim_end_matches(']').trim_matches('"');
            key.chars()
                .all(|c| c.is_alphanumeric() || "_-".contains(c))
                .then(|| json!({ key: value }))
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_get_a_text_that_they_match() {
        assert_eq!(matching_regex(r"^v[0-9]+\.\d+(-rc)?$").unwrap(), "v1.1");
        assert_eq!(matching_grep(r"ready (1)\|done", "q").unwrap(), "ready (1)");
        assert_eq!(matching_grep("Running|Completed", "qE").unwrap(), "Running");
        assert_eq!(matching_glob("[23]??*"), "200");
    }

    #[test]
    fn filters_get_a_document_that_gives_the_value() {
        let cases = [
            (".status // empty", "ok", r#"{"status":"ok"}"#),
            (".items[0].ready", "true", r#"{"items":[{"ready":true}]}"#),
            (
                r#"[.jobs[] | select(.state == "bad")] | length"#,
                "1",
                r#"{"jobs":[{"state":"bad"}]}"#,
            ),
            (r#".health == "up""#, "true", r#"{"health":"up"}"#),
        ];
        for (filter, wanted, document) in cases {
            assert_eq!(picked_by_jq(filter, wanted).unwrap(), document);
        }
        assert_eq!(picked_by_jq("to_entries | map(.key)", "a"), None);
    }
}
