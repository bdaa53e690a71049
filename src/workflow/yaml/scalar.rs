//! The types of scalars, by the YAML 1.2 core schema.

use granit_parser::Tag;

use super::{Style, YamlKind};

/// What a scalar means. Only plain ones can be anything but text.
pub fn resolve(text: &str, style: Style, tag: Option<&Tag>) -> Result<YamlKind, String> {
    let string = || YamlKind::String(text.to_owned(), style);
    let typed = (style == Style::Plain).then(|| plain(text)).flatten();
    let Some(tag) = tag else { return Ok(typed.unwrap_or_else(string)) };
    match (tag.core_suffix(), typed) {
        (Some("str"), _) => Ok(string()),
        (Some("null"), Some(kind @ YamlKind::Null))
        | (Some("bool"), Some(kind @ YamlKind::Bool(_)))
        | (Some("int" | "float"), Some(kind @ YamlKind::Number(_))) => Ok(kind),
        (Some("null" | "bool" | "int" | "float"), _) => {
            Err(format!("the value does not fit its tag `{}`", tag.original()))
        }
        _ => Err(format!(
            "the tag `{}` is not supported; quote a value that starts with `!`",
            tag.original()
        )),
    }
}

fn plain(text: &str) -> Option<YamlKind> {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Some(YamlKind::Null),
        "true" | "True" | "TRUE" => Some(YamlKind::Bool(true)),
        "false" | "False" | "FALSE" => Some(YamlKind::Bool(false)),
        ".nan" | ".NaN" | ".NAN" => Some(YamlKind::Number(f64::NAN)),
        _ => number(text).map(YamlKind::Number),
    }
}

fn number(text: &str) -> Option<f64> {
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        if let Some(digits) = text.strip_prefix(prefix).filter(|digits| !digits.starts_with('+')) {
            // GitHub reads these as 32 bits with a sign.
            return u32::from_str_radix(digits, radix).ok().map(|bits| bits.cast_signed().into());
        }
    }
    match text.strip_prefix(['+', '-']).unwrap_or(text) {
        ".inf" | ".Inf" | ".INF" if text.starts_with('-') => Some(f64::NEG_INFINITY),
        ".inf" | ".Inf" | ".INF" => Some(f64::INFINITY),
        // Rust would also take `inf` and `nan`.
        digits if digits.starts_with(|c: char| c.is_ascii_digit() || c == '.') => text.parse().ok(),
        _ => None,
    }
}
