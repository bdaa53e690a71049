//! Hides secrets as the runner does: the value, each of its lines, and their common encodings.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use crate::trace::{JobTrace, Limit, StepTrace};

#[derive(Debug, Clone, Default)]
pub struct Masker {
    patterns: BTreeSet<String>,
}

impl Masker {
    pub fn add(&mut self, secret: &str) {
        let pieces = std::iter::once(secret).chain(secret.split(['\r', '\n']).map(str::trim));
        for piece in pieces.filter(|piece| !piece.trim().is_empty()) {
            if self.patterns.insert(piece.to_owned()) {
                self.patterns.extend(encodings(piece));
            }
        }
    }

    pub fn finds(&self, text: &str) -> bool {
        self.patterns.iter().any(|pattern| text.contains(pattern))
    }

    /// Secrets that overlap or touch become one `***`, so that no part of either is left.
    pub fn mask(&self, text: &mut String) {
        if !self.finds(text) {
            return;
        }
        let mut hidden = vec![false; text.len()];
        for pattern in &self.patterns {
            for (start, _) in text.match_indices(pattern) {
                hidden[start..start + pattern.len()].fill(true);
            }
        }
        let mut masked = String::with_capacity(text.len());
        for (at, character) in text.char_indices() {
            if !hidden[at] {
                masked.push(character);
            } else if at == 0 || !hidden[at - 1] {
                masked.push_str("***");
            }
        }
        *text = masked;
    }

    pub fn mask_all<'a>(&self, texts: impl IntoIterator<Item = &'a mut String>) {
        texts.into_iter().for_each(|text| self.mask(text));
    }

    /// Masks all but the logs, which are masked line by line as they are printed.
    ///
    /// Names that `source`, the file's text, spells out give nothing away. They are kept, so that a
    /// made-up secret such as `x` does not garble the steps and programs that assertions name.
    pub fn mask_job(&self, job: &mut JobTrace, source: &str) {
        if self.patterns.is_empty() {
            return;
        }
        self.mask_name(&mut job.name, source);
        self.mask_all(job.messages.iter_mut().chain(&mut job.runs_on));
        self.mask_pairs(&mut job.outputs, source);
        self.mask_json(&mut job.matrix);
        job.steps.iter_mut().for_each(|step| self.mask_step(step, source));
    }

    fn mask_name(&self, name: &mut String, source: &str) {
        if self.finds(name) && !source.contains(name.strip_prefix("Run ").unwrap_or(name)) {
            self.mask(name);
        }
    }

    fn mask_step(&self, step: &mut StepTrace, source: &str) {
        self.mask_name(&mut step.name, source);
        self.mask(&mut step.summary);
        self.mask_all(step.messages.iter_mut().chain(&mut step.script));
        self.mask_all(step.annotations.iter_mut().map(|annotation| &mut annotation.message));
        self.mask_all(step.early_exit.iter_mut().map(|exit| &mut exit.command));
        for call in &mut step.calls {
            let mut argv = call.argv.iter_mut();
            argv.next().into_iter().for_each(|program| self.mask_name(program, source));
            self.mask_all(argv.chain(&mut call.stdin));
        }
        for pairs in [&mut step.outputs, &mut step.env, &mut step.with] {
            self.mask_pairs(pairs, source);
        }
        let footprint = &mut step.footprint;
        self.mask_all(footprint.missing.iter_mut().chain(&mut footprint.assumed));
        self.mask_all(&mut footprint.system_writes);
        if let Some(Limit::Withheld(text) | Limit::Sandbox(text)) = &mut step.limit {
            self.mask(text);
        }
        step.steps.iter_mut().for_each(|inner| self.mask_step(inner, source));
    }

    fn mask_pairs(&self, pairs: &mut BTreeMap<String, String>, source: &str) {
        // A multi-line secret written as `name=value` spills into the next name.
        let masked = std::mem::take(pairs).into_iter().map(|(mut name, mut value)| {
            self.mask_name(&mut name, source);
            self.mask(&mut value);
            (name, value)
        });
        *pairs = masked.collect();
    }

    fn mask_json(&self, json: &mut serde_json::Value) {
        use serde_json::Value;
        match json {
            Value::String(text) => self.mask(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask_json(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.mask_json(field)),
            _ => {}
        }
    }
}

fn encodings(secret: &str) -> Vec<String> {
    let json = serde_json::Value::from(secret).to_string();
    let xml = [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&quot;"), ("'", "&apos;")];
    let uri = secret.bytes().map(|byte| match byte {
        b'-' | b'.' | b'_' | b'~' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    });
    let mut forms = vec![
        json[1..json.len() - 1].to_owned(),
        xml.iter().fold(secret.to_owned(), |text, (plain, escaped)| text.replace(plain, escaped)),
        uri.collect(),
        // As `set -x` and expressions quote it.
        secret.replace('\'', "'\\''"),
        secret.replace('\'', "''"),
        base64::engine::general_purpose::STANDARD.encode(secret),
    ];
    // Inside longer base64 text, the secret's whole three-byte groups appear at one of three shifts.
    for shifted in (0..3).filter_map(|shift| secret.as_bytes().get(shift..)) {
        if shifted.len() >= 6 {
            forms.push(STANDARD_NO_PAD.encode(&shifted[..shifted.len() / 3 * 3]));
        }
    }
    forms
}

#[cfg(test)]
mod tests {
    use super::*;

    fn masked(secrets: &[&str], text: &str) -> String {
        let mut masker = Masker::default();
        secrets.iter().for_each(|secret| masker.add(secret));
        let mut text = text.to_owned();
        masker.mask(&mut text);
        text
    }

    #[test]
    fn lines_and_encodings_are_masked() {
        assert_eq!(masked(&["one\n  two "], "two, one"), "***, ***");
        let text = r#"a%22%3Cb a\"<b a&quot;&lt;b YSI8Yg=="#;
        assert_eq!(masked(&["a\"<b"], text), "*** *** *** ***");
    }

    #[test]
    fn a_secret_inside_longer_base64_is_masked() {
        for user in ["a:", "ab:", "abc:"] {
            let header = STANDARD_NO_PAD.encode(format!("{user}correct-horse\n"));
            assert!(masked(&["correct-horse"], &header).contains("***"), "{user}");
        }
    }

    #[test]
    fn overlapping_secrets_leave_nothing_and_blank_ones_hide_nothing() {
        assert_eq!(masked(&["abcd", "cdéf", " "], "x abcdéf y"), "x *** y");
    }
}
