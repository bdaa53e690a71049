//! Hides secrets as the runner does: the value, each of its lines, and their common encodings.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Bound, Range};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::given::secrets_of;
use crate::trace::{JobTrace, Limit, Scenario, StepTrace};

#[derive(Debug, Clone, Default)]
pub struct Masker {
    /// By their first character. A script can add thousands, so a line is not searched for each.
    patterns: BTreeMap<char, BTreeSet<String>>,
}

impl Masker {
    /// For the secrets that the scenario gives.
    pub fn of(scenario: &Scenario) -> Self {
        let mut masker = Self::default();
        secrets_of(scenario).for_each(|secret| masker.add(secret));
        masker
    }

    pub fn add(&mut self, secret: &str) {
        let pieces = std::iter::once(secret).chain(secret.split(['\r', '\n']).map(str::trim));
        for pattern in pieces.filter(|piece| !piece.trim().is_empty()).flat_map(forms) {
            if let Some(first) = pattern.chars().next() {
                self.patterns.entry(first).or_default().insert(pattern);
            }
        }
    }

    pub fn finds(&self, text: &str) -> bool {
        !self.patterns.is_empty() && self.matches(text).next().is_some()
    }

    /// The longest match at each place where one starts.
    fn matches(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        text.char_indices().filter_map(|(at, first)| {
            Some(at..at + longest_prefix(self.patterns.get(&first)?, &text[at..])?)
        })
    }

    /// Secrets that overlap or touch become one `***`, so that no part of either is left.
    pub fn mask(&self, text: &mut String) {
        if !self.finds(text) {
            return;
        }
        let (mut masked, mut done) = (String::new(), 0);
        for found in self.matches(text) {
            if found.start > done || masked.is_empty() {
                masked.extend([&text[done..found.start], "***"]);
            }
            done = done.max(found.end);
        }
        *text = masked + &text[done..];
    }

    pub fn masked(&self, text: &str) -> String {
        let mut text = text.into();
        self.mask(&mut text);
        text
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
        self.mask_all(&mut job.skipped_because);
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
        self.mask_all(step.skipped_because.iter_mut().chain([&mut step.summary]));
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

/// The length of the longest pattern that `text` starts with.
fn longest_prefix(patterns: &BTreeSet<String>, mut text: &str) -> Option<usize> {
    loop {
        let up_to = (Bound::Unbounded, Bound::Included(text));
        let nearest = patterns.range::<str, _>(up_to).next_back()?;
        let shared = nearest.bytes().zip(text.bytes()).take_while(|(a, b)| a == b).count();
        if shared == nearest.len() {
            return Some(shared);
        }
        text = &text[..text.floor_char_boundary(shared)];
    }
}

/// The secret and its encodings.
fn forms(secret: &str) -> Vec<String> {
    let json = serde_json::Value::from(secret).to_string();
    let xml = [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&quot;"), ("'", "&apos;")];
    let mut forms = vec![
        secret.into(),
        json[1..json.len() - 1].to_owned(),
        xml.iter().fold(secret.to_owned(), |text, (plain, escaped)| text.replace(plain, escaped)),
        urlencoding::encode(secret).into(),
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
        masker.masked(text)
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

    #[test]
    fn exactly_the_characters_of_secrets_are_hidden() {
        crate::random::cases(500, |random| {
            let mut text = |most| random.text(&["x", "z", "-", "xz", "é", "è"], most);
            let (secrets, text) = ([text(3), text(4), text(6)], text(30));
            let is_hidden = |at: usize| {
                let starts = (0..=at).filter_map(|start| Some((start, text.get(start..)?)));
                starts.into_iter().any(|(start, rest)| {
                    secrets.iter().any(|it| rest.starts_with(it) && at < start + it.len())
                })
            };
            let mut expected: Vec<char> =
                text.char_indices().map(|(at, c)| if is_hidden(at) { '*' } else { c }).collect();
            expected.dedup_by(|a, b| (*a, *b) == ('*', '*'));
            assert_eq!(
                masked(&secrets.each_ref().map(String::as_str), &text),
                String::from_iter(expected).replace('*', "***"),
                "{secrets:?} in {text}"
            );
        });
    }
}
