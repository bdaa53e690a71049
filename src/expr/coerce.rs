//! Converting and comparing values of different types.

use std::cmp::Ordering;
use std::sync::Arc;

use super::Value;

impl Value {
    pub fn truthy(&self) -> bool {
        match self {
            Self::Null => false,
            Self::Bool(flag) => *flag,
            Self::Number(number) => *number != 0.0 && !number.is_nan(),
            Self::String(text) => !text.is_empty(),
            Self::Array(_) | Self::Object(_) => true,
        }
    }

    pub fn to_number(&self) -> f64 {
        match self {
            Self::Null => 0.0,
            Self::Bool(flag) => f64::from(*flag),
            Self::Number(number) => *number,
            Self::String(text) => parse_number(text).unwrap_or(f64::NAN),
            Self::Array(_) | Self::Object(_) => f64::NAN,
        }
    }

    /// The text that stands for it in a string.
    pub fn to_text(&self) -> String {
        match self {
            Self::Null => String::new(),
            Self::Bool(flag) => flag.to_string(),
            Self::Number(number) => format_number(*number),
            Self::String(text) => text.to_string(),
            Self::Array(_) => "Array".into(),
            Self::Object(_) => "Object".into(),
        }
    }

    /// The language's `==`.
    pub fn loosely_equals(&self, other: &Self) -> bool {
        self.compare(other) == Some(Ordering::Equal)
    }

    pub(super) fn compare(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::String(a), Self::String(b)) => {
                Some(fold_case(a).encode_utf16().cmp(fold_case(b).encode_utf16()))
            }
            (Self::Array(a), Self::Array(b)) => Arc::ptr_eq(a, b).then_some(Ordering::Equal),
            (Self::Object(a), Self::Object(b)) => Arc::ptr_eq(a, b).then_some(Ordering::Equal),
            _ => self.to_number().partial_cmp(&other.to_number()),
        }
    }
}

/// Upper-cases as .NET does for an ordinal comparison: one character for one, and never into ASCII.
pub(super) fn folded(text: &str) -> impl Iterator<Item = char> {
    text.chars().map(|letter| {
        if letter.is_ascii() {
            return letter.to_ascii_uppercase();
        }
        let mut upper = letter.to_uppercase();
        match (upper.next(), upper.next()) {
            (Some(upper), None) if !upper.is_ascii() => upper,
            _ => letter,
        }
    })
}

pub(super) fn fold_case(text: &str) -> String {
    folded(text).collect()
}

pub(super) fn parse_number(text: &str) -> Option<f64> {
    let text = text.trim();
    let in_radix = |digits: &str, radix| {
        let bits = u32::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?;
        Some(f64::from(bits.cast_signed()))
    };
    match (text, text.split_at_checked(2)) {
        ("", _) => Some(0.0),
        ("Infinity" | "+Infinity", _) => Some(f64::INFINITY),
        ("-Infinity", _) => Some(f64::NEG_INFINITY),
        (_, Some(("0x", digits))) => in_radix(digits, 16),
        (_, Some(("0o", digits))) => in_radix(digits, 8),
        // Rust would also read `inf` and `nan`.
        _ => text.parse().ok().filter(|_| text.contains(|c: char| c.is_ascii_digit())),
    }
}

/// Like C's `%.15G`.
fn format_number(number: f64) -> String {
    if number == 0.0 {
        return "0".into();
    }
    let scientific = format!("{number:.14e}");
    let Some((mantissa, exponent)) = scientific.split_once('e') else {
        return scientific.replace("inf", "Infinity");
    };
    match exponent.parse::<i32>().unwrap_or_default() {
        -4..15 => scientific.parse().unwrap_or(number).to_string(),
        exponent => {
            format!("{}E{exponent:+03}", mantissa.trim_end_matches('0').trim_end_matches('.'))
        }
    }
}
