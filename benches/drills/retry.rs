//! The retry loop that every tool drills, and the fakes that the other tools need for it.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use regex::Regex;
use serde_json::Value;
use tempfile::TempDir;

use crate::Result;
use crate::contender::{PATH, command, expect};

pub const STEP: &str = "trigger";
/// What the step prints when curl never gets an answer.
pub const ATTEMPTS: [&str; 2] = ["Attempt 1/2", "Attempt 2/2"];
/// The virtual time that this takes.
pub const TAKES: &str = "14m30s";

const CURL_TIMED_OUT: i32 = 28;

pub struct Retry {
    pub workflow: PathBuf,
    /// The shell harness that was written for this workflow, if there is one.
    pub harness: Option<PathBuf>,
    /// The step's script, cut out and with its expressions filled in.
    pub script: PathBuf,
    variables: BTreeMap<String, String>,
    folder: TempDir,
}

impl Retry {
    /// Takes the reference workflow from `STEPDRILL_SHARED`, or else the project's own version of it.
    pub fn prepare() -> Result<Self> {
        let project = Path::new(env!("CARGO_MANIFEST_DIR"));
        let shared = crate::shared();
        let reference = shared.join("incidents/b_retry_fixed.yml");
        let (workflow, harness) = match reference.is_file() {
            true => (reference, Some(shared.join("tools/plain-harness"))),
            false => (project.join("workflows-under-test/retry-dies-early/fixed.yml"), None),
        };
        println!("Workflow: {}\n", workflow.display());

        let folder = crate::scratch()?;
        let filled = Regex::new(r"\$\{\{.*?\}\}")?
            .replace_all(&fs::read_to_string(&workflow)?, "value")
            .into_owned();
        let document: Value = serde_saphyr::from_str(&filled)?;
        let step = &document["jobs"]["collect"]["steps"][0];
        let script = folder.path().join("step.sh");
        fs::write(&script, step["run"].as_str().ok_or("the first step has no script")?)?;
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        let variables = step["env"].as_object().into_iter().flatten();
        let variables = variables.map(|(name, value)| (name.clone(), text(value))).collect();

        fake(&folder.path().join("curl"), CURL_TIMED_OUT)?;
        fake(&folder.path().join("sleep"), 0)?;
        let harness = harness.filter(|harness| harness.is_file());
        Ok(Self { workflow, harness, script, variables, folder })
    }

    /// A command that finds the fakes first, and has the step's variables and an empty home.
    pub fn among_fakes(&self, program: impl AsRef<OsStr>) -> Command {
        let folder = self.folder.path();
        let mut command = command(program);
        command.current_dir(folder).envs(&self.variables).env("HOME", folder);
        command.env("PATH", format!("{}:{PATH}", folder.display()));
        command
    }
}

fn fake(path: &Path, status: i32) -> Result<()> {
    fs::write(path, format!("#!/bin/sh\nexit {status}\n"))?;
    #[cfg(unix)]
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    // A search of PATH would pass over a fake that cannot run, and find the real program.
    expect(&command(path).output()?, status, &[])
}
