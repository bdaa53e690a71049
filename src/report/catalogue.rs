//! The rules, for `stepdrill explain` and for `docs/rules.md`.

use serde::Serialize;

use crate::check::Rule;
use crate::trace::{BAD, BOLD, GOOD, Palette};

const WIDTH: usize = 100;

const INTRODUCTION: &str = "\
# Rules

<!-- Made by: cargo run -q -- explain --format markdown > docs/rules.md -->

What [`stepdrill check`](check.md) finds. `stepdrill explain RULE` prints one entry.

| Rule | Finds |
|---|---|
";

#[derive(Serialize)]
pub struct Catalogue {
    rules: Vec<Entry>,
}

#[derive(Serialize)]
struct Entry {
    name: &'static str,
    summary: &'static str,
    why: &'static str,
    fix: &'static str,
    broken: &'static str,
    fixed: &'static str,
}

impl Catalogue {
    pub fn of(rules: &[&Rule]) -> Self {
        let entry = |rule: &&Rule| {
            let Rule { name, summary, why, fix, examples: [broken, fixed], .. } = **rule;
            Entry { name, summary, why, fix, broken, fixed }
        };
        let mut rules: Vec<_> = rules.iter().map(entry).collect();
        rules.sort_by_key(|rule| rule.name);
        Self { rules }
    }

    pub fn list(&self, palette: Palette) -> String {
        let width = self.rules.iter().map(|rule| rule.name.len()).max().unwrap_or(0);
        self.each(|Entry { name, summary, .. }| {
            format!("{}  {summary}\n", palette.paint(BOLD, format!("{name:width$}")))
        })
    }

    pub fn explanations(&self, palette: Palette) -> String {
        self.each(|rule| {
            format!(
                "{}: {}\n\n{}\n\n{}\n\n{}\n{}\n{}\n{}",
                palette.paint(BOLD, rule.name),
                rule.summary,
                textwrap::fill(rule.why, WIDTH),
                textwrap::fill(&format!("Fix: {}.", rule.fix), WIDTH),
                palette.paint(BAD.bold(), "Broken"),
                textwrap::indent(rule.broken, "    "),
                palette.paint(GOOD.bold(), "Fixed"),
                textwrap::indent(rule.fixed, "    "),
            )
        })
    }

    pub fn page(&self) -> String {
        let rows = self.each(|Entry { name, summary, .. }| {
            format!("| [`{name}`](#{name}) | {} |\n", summary.replace('|', r"\|"))
        });
        format!("{INTRODUCTION}{rows}\n{}", self.sections())
    }

    pub fn sections(&self) -> String {
        self.each(|Entry { name, summary, why, fix, broken, fixed }| {
            format!(
                "## {name}\n\n{summary}.\n\n{why}\n\nFix: {fix}.\n\n\
                 <details><summary>Broken, then fixed</summary>\n\n{}\n{}\n</details>\n\n",
                super::fenced("yaml", broken),
                super::fenced("yaml", fixed),
            )
        })
    }

    fn each(&self, write: impl Fn(&Entry) -> String) -> String {
        self.rules.iter().map(write).collect()
    }
}
