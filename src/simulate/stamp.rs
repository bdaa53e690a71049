//! The values that tell one run from the next.
//!
//! Expressions are evaluated once for many runs, with a mark in place of each such value. A mark that ends up in a
//! group's name is filled in for each run. Where an expression tests one, each run is evaluated by itself.

use std::fmt::Write;

use crate::expr::{Expr, Function, Part, Value};
use crate::workflow::{Concurrency, JobKind, Node, Queue, Text, Workflow};

/// A mark is this and one more digit, so that it can pass for a number.
const MARK: &str = "73910000246";

/// The last keys of the paths that hold a mark.
const MARKED: [&str; 8] =
    ["run_id", "run_number", "sha", "head_sha", "workflow_sha", "after", "number", "id"];

#[derive(Debug, Clone, Copy)]
pub enum Field {
    Id,
    Number,
    Commit,
    /// The number of the pull request, issue or tag.
    Subject,
    ParentId,
    ParentNumber,
    ParentCommit,
}

impl Field {
    const ALL: [(Self, &str); 7] = [
        (Self::Id, "run_id"),
        (Self::Number, "run_number"),
        (Self::Commit, "sha"),
        (Self::Subject, "number"),
        (Self::ParentId, "workflow_run.id"),
        (Self::ParentNumber, "workflow_run.run_number"),
        (Self::ParentCommit, "workflow_run.head_sha"),
    ];

    pub fn mark(self) -> String {
        format!("{MARK}{}", self as u8)
    }
}

/// A run's value of each [`Field`].
#[derive(Debug, Clone, Copy)]
pub struct Stamp(pub [u32; 7]);

/// A text that may hold marks.
#[derive(Debug, Clone)]
pub struct Form {
    /// Each mark with the text before it.
    marks: Vec<(String, Field)>,
    rest: String,
}

impl Form {
    pub fn new(mut text: &str) -> Self {
        let mut marks = Vec::new();
        while let Some((before, after)) = text.split_once(MARK) {
            let digit = after.chars().next().and_then(|it| it.to_digit(10));
            let Some((field, _)) = digit.and_then(|it| Field::ALL.get(it as usize)) else { break };
            marks.push((before.into(), *field));
            text = &after[1..];
        }
        Self { marks, rest: text.into() }
    }

    pub fn is_plain(&self) -> bool {
        self.marks.is_empty()
    }

    pub fn fill(&self, stamp: &Stamp) -> String {
        let mut text = String::with_capacity(self.rest.len() + 64 * self.marks.len());
        for (before, field) in &self.marks {
            let value = stamp.0[*field as usize];
            text.push_str(before);
            // Ids and commits are as long as real ones, so that neither passes for a small number.
            let _ = match field {
                Field::Id | Field::ParentId => write!(text, "{}", run_id(value)),
                Field::Commit | Field::ParentCommit => {
                    write!(text, "{:08x}c0ffee00c0ffee00c0ffee00c0ffee00", scatter(value))
                }
                _ => write!(text, "{value}"),
            };
        }
        text + &self.rest
    }

    /// With each mark's name in its place.
    pub fn describe(&self) -> String {
        let named = |(before, field): &(String, Field)| {
            format!("{before}<{}>", Field::ALL[*field as usize].1)
        };
        self.marks.iter().map(named).collect::<String>() + &self.rest
    }
}

pub fn run_id(index: u32) -> u64 {
    9_000_000_001 + u64::from(index)
}

/// One to one, as the factor is odd.
fn scatter(commit: u32) -> u32 {
    commit.wrapping_mul(0x9e37_79b1)
}

/// Whether a key that is evaluated before a job starts looks inside a marked value. The first workflow calls the rest.
pub fn is_tested(workflows: &[&Workflow]) -> bool {
    let (mut exprs, mut passed) = (Vec::new(), Vec::new());
    for workflow in workflows {
        let mut texts: Vec<&Text> = workflow.concurrency.iter().flat_map(lock_texts).collect();
        for job in &workflow.jobs {
            exprs.extend(job.condition.iter().map(|it| it.condition.written()));
            texts.extend(job.concurrency.iter().flat_map(lock_texts));
            texts.extend(job.strategy.iter().flat_map(Node::texts));
            match &job.kind {
                JobKind::Steps(job) => {
                    let limits = job.timeout_minutes.iter().chain(&job.continue_on_error);
                    texts.extend(limits.chain([&job.runs_on]).flat_map(Node::texts));
                }
                JobKind::Call(call) => {
                    texts.extend(call.with.texts());
                    passed.extend(call.with.entries());
                }
            }
        }
        exprs.extend(texts.into_iter().flat_map(expressions));
    }
    // An input holds a mark if a caller passes it one, perhaps from an input of its own.
    let mut inputs: Vec<&str> = Vec::new();
    while let Some(found) = passed.iter().position(|(_, value)| {
        value.texts().into_iter().flat_map(expressions).any(|it| reads_mark(it, &inputs))
    }) {
        inputs.push(&passed.swap_remove(found).0.raw);
    }
    let is_test = |expr: &&Expr| match expr {
        Expr::Compare(left, _, right) => !is_blank(left) && !is_blank(right),
        Expr::Call(Function::Contains | Function::StartsWith | Function::EndsWith, _) => true,
        _ => false,
    };
    exprs.into_iter().flat_map(Expr::walk).filter(is_test).any(|it| reads_mark(it, &inputs))
}

fn is_blank(expr: &Expr) -> bool {
    matches!(expr, Expr::Literal(value) if *value == Value::Null || value.as_str() == Some(""))
}

fn reads_mark(expr: &Expr, inputs: &[&str]) -> bool {
    let is_among = |key: &str, keys: &[&str]| keys.iter().any(|it| it.eq_ignore_ascii_case(key));
    expr.paths().iter().any(|path| match &path[..] {
        [context, .., key] if context == "github" => is_among(key, &MARKED),
        [context, key] => context == "inputs" && is_among(key, inputs),
        _ => false,
    })
}

fn lock_texts(concurrency: &Concurrency) -> Vec<&Text> {
    let mut texts = vec![&concurrency.group];
    texts.extend(concurrency.cancel_in_progress.iter().flat_map(Node::texts));
    if let Queue::Expression(text) = &concurrency.queue {
        texts.push(text);
    }
    texts
}

fn expressions(text: &Text) -> impl Iterator<Item = &Expr> {
    text.template.parts().iter().filter_map(|part| match part {
        Part::Expr { expr, .. } => Some(expr),
        Part::Literal { .. } => None,
    })
}
