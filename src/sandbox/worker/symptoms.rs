//! Failures that a log shows to be of the drill's making, and not the workflow's.

use std::process::{Command, Stdio};

use super::programs::on_this_machine;
use crate::sandbox::RawLine;

/// What programs say when they meet one of the limits that scripts inherit.
const LIMITS_MET: [&str; 4] =
    ["File too large", "annot allocate", "memory exhausted", "fork: retry"];

pub fn of_our_making(log: &[RawLine]) -> Option<String> {
    log.iter().filter(|line| line.stderr).find_map(|RawLine { text, .. }| {
        if LIMITS_MET.iter().any(|symptom| text.contains(symptom)) {
            return Some(format!("met a fixed limit on file size, memory or processes: {text}"));
        }
        let version =
            (text.starts_with("jq: ") && text.contains("compile error")).then(old_jq).flatten()?;
        Some(format!(
            "this machine's {version} cannot compile a filter that the runner's jq 1.7 may"
        ))
    })
}

fn old_jq() -> Option<String> {
    let output =
        Command::new(on_this_machine("jq")?).arg("--version").stdin(Stdio::null()).output().ok()?;
    let version = String::from_utf8_lossy(&output.stdout).trim().to_owned();
    ["jq-1.5", "jq-1.6"].iter().any(|old| version.starts_with(old)).then_some(version)
}
