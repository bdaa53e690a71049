//! Failures that a log shows to be of the drill's making, and not the workflow's.

use std::process::{Command, Stdio};

use crate::sandbox::RawLine;
use crate::sandbox::local::{is_old_jq, on_this_machine};

/// What programs say when they meet one of the limits that scripts inherit.
const LIMITS_MET: [&str; 5] =
    ["File too large", "Disk quota exceeded", "annot allocate", "memory exhausted", "fork: retry"];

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
    is_old_jq(&version).then_some(version)
}
