//! A throwaway repository, and the built command run inside it.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

pub const WORKFLOW: &str = ".github/workflows/test.yml";

pub struct Repo(tempfile::TempDir);

impl Repo {
    pub fn empty() -> Self {
        let repo = Self(tempfile::tempdir().unwrap());
        fs::create_dir(repo.path().join(".git")).unwrap();
        repo
    }

    /// A repository with `yaml` at [`WORKFLOW`].
    pub fn with_workflow(yaml: &str) -> Self {
        Self::empty().file(WORKFLOW, yaml)
    }

    /// A repository whose only step runs `script`. The script's first line is line 7 of the file.
    pub fn with_script(script: &str) -> Self {
        let body: String = script.lines().map(|line| format!("          {line}\n")).collect();
        Self::with_workflow(&format!(
            "on: push\njobs:\n  job:\n    runs-on: ubuntu-latest\n    steps:\n      - run: |\n{body}"
        ))
    }

    pub fn file(self, path: &str, text: &str) -> Self {
        let path = self.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    #[cfg(unix)]
    pub fn executable(self, path: &str, text: &str) -> Self {
        use std::os::unix::fs::PermissionsExt;
        let repo = self.file(path, text);
        fs::set_permissions(repo.path().join(path), fs::Permissions::from_mode(0o755)).unwrap();
        repo
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn workflow(&self) -> PathBuf {
        self.path().join(WORKFLOW)
    }

    /// The built command, to be run at the repository's root.
    pub fn command(&self) -> assert_cmd::Command {
        let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_stepdrill"));
        // On a runner, the tests' findings must not end up in the real job's summary.
        command.current_dir(self.path()).env_remove("GITHUB_STEP_SUMMARY");
        command
    }

    /// The status of `stepdrill ARGS`, and its stdout followed by its stderr.
    pub fn printed(&self, args: &[&str]) -> (i32, String) {
        let output = self.command().args(args).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        (output.status.code().unwrap(), text)
    }

    /// The JSON that `stepdrill ARGS --format json` prints.
    pub fn json(&self, args: &[&str]) -> Value {
        let output = self.command().args(args).args(["--format", "json"]).output().unwrap();
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| {
            panic!("no JSON; stderr: {}", String::from_utf8_lossy(&output.stderr))
        })
    }

    /// The trace of `stepdrill run WORKFLOW ARGS`.
    pub fn run(&self, args: &[&str]) -> Value {
        self.json(&[&["run", WORKFLOW], args].concat())
    }

    /// The trace of the first step, drilled alone.
    pub fn step(&self, args: &[&str]) -> Value {
        self.run(&[&["--step", "1"], args].concat())["jobs"][0]["steps"][0].clone()
    }
}

/// A step's log lines.
pub fn log(step: &Value) -> Vec<&str> {
    step["log"].as_array().unwrap().iter().map(|line| line.as_str().unwrap()).collect()
}
