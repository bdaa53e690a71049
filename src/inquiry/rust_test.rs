//! A pinned drill as a test that uses the library, whose methods have the names of a drill file's keys.

use serde_json::{Map, Value};

use super::Pin;
use crate::Result;

impl Pin<'_> {
    pub fn rust_test(&self) -> Result<String> {
        let name = self.name.to_lowercase();
        let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
        let mut function = words.collect::<Vec<_>>().join("_");
        // One word may be a keyword.
        if !function.starts_with(char::is_alphabetic) || !function.contains('_') {
            function.insert_str(0, "drill_");
        }
        let calls = self
            .options("")?
            .iter()
            .flat_map(|(key, value)| option(key, value))
            .collect::<Vec<_>>();
        let options: String = calls.iter().map(|call| format!("\n        {call}")).collect();
        let checks: String = assertions("trace.assert()", &self.expect)
            .iter()
            .map(|it| format!("    {it};\n"))
            .collect();
        Ok(format!(
            "#[test]\nfn {function}() -> stepdrill::Result<()> {{\n    \
             let trace = stepdrill::Drill::open({:?})?{options}\n        .run()?;\n{checks}    Ok(())\n}}",
            self.seen.trace.file
        ))
    }
}

fn literal(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text:?}"),
        Value::Null => "\"\"".into(),
        other => other.to_string(),
    }
}

fn each(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn option(key: &str, value: &Value) -> Vec<String> {
    let method = key.replace('-', "_");
    let arguments = match (key, value) {
        (_, Value::Bool(_)) => vec![String::new()],
        ("between", _) => vec![each(value).iter().map(literal).collect::<Vec<_>>().join(", ")],
        ("payload", _) => vec![format!("{:?}", value.to_string())],
        (_, Value::Object(pairs)) => {
            // The library's replies are always literal, so need no escape.
            let text = |value: &Value| match value.as_str().and_then(|it| it.strip_prefix('@')) {
                Some(rest) if key == "reply" => format!("{rest:?}"),
                _ => literal(value),
            };
            let pairs =
                pairs.iter().flat_map(|(name, all)| each(all).iter().map(move |it| (name, it)));
            pairs.map(|(name, value)| format!("{name:?}, {}", text(value))).collect()
        }
        _ => each(value).iter().map(literal).collect(),
    };
    arguments.iter().map(|arguments| format!(".{method}({arguments})")).collect()
}

/// One statement for `subject`, and one for each of its parts.
fn assertions(subject: &str, expect: &Map<String, Value>) -> Vec<String> {
    let (mut chain, mut of_parts) = (Vec::new(), Vec::new());
    for (key, value) in expect {
        match (key.as_str(), value) {
            (_, Value::Object(parts)) => {
                for (name, part) in
                    parts.iter().filter_map(|(name, it)| Some((name, it.as_object()?)))
                {
                    of_parts.extend(assertions(
                        &format!("{subject}.{}({name:?})", key.trim_end_matches('s')),
                        part,
                    ));
                }
            }
            ("conclusion", Value::String(ending)) if ending != "skipped" => {
                chain.push(format!(".{ending}()"))
            }
            ("conclusion" | "outcome", Value::String(ending)) => {
                let (first, rest) = ending.split_at(1);
                chain
                    .push(format!(".{key}(stepdrill::Conclusion::{}{rest})", first.to_uppercase()));
            }
            ("attempts", Value::String(_)) => chain.push(".makes_advertised_attempts()".into()),
            _ => chain.extend(option(key, value)),
        }
    }
    let gap = if chain.len() > 2 { "\n        " } else { "" };
    (!chain.is_empty())
        .then(|| format!("{subject}{gap}{}", chain.join(gap)))
        .into_iter()
        .chain(of_parts)
        .collect()
}
