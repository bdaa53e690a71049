//! `check` over a folder of real repositories, beside actionlint with shellcheck.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use crate::contender::command;
use crate::race::skip;
use crate::{Result, installed, memory, shared};

/// Memory is sampled in the repositories that took longest.
const HEAVIEST: usize = 3;

pub fn run() -> Result<()> {
    let (Ok(entries), Ok(actionlint), Ok(shellcheck)) = (
        shared().join("corpus/repos").read_dir(),
        installed("actionlint"),
        installed("shellcheck"),
    ) else {
        skip(
            "corpus",
            "it needs corpus/repos in STEPDRILL_SHARED, and actionlint and shellcheck on PATH",
        );
        return Ok(());
    };
    // A name with `@` holds single files from a repository's history.
    let is_whole = |path: &PathBuf| !path.to_string_lossy().contains('@');
    let mut timed = Vec::new();
    for repository in entries.flatten().map(|entry| entry.path()).filter(is_whole) {
        let mut lint = command(&actionlint);
        lint.arg("-shellcheck").arg(&shellcheck).arg("-pyflakes=").args(workflows(&repository)?);
        timed.push((
            time(&mut check(&repository))?,
            time(lint.current_dir(&repository))?,
            repository,
        ));
    }
    let ours: Duration = timed.iter().map(|(ours, ..)| ours).sum();
    let theirs: Duration = timed.iter().map(|(_, theirs, _)| theirs).sum();
    println!("| {} repositories | Total (s) | Ratio |\n|---|--:|--:|", timed.len());
    for (name, total) in [("stepdrill check", ours), ("actionlint with shellcheck", theirs)] {
        println!("| {name} | {:.1} | {:.2} |", total.as_secs_f64(), total.div_duration_f64(ours));
    }
    timed.sort_by_key(|(ours, ..)| std::cmp::Reverse(*ours));
    println!("\n| Slowest repositories | Seconds | Peak, all RSS (MB) |\n|---|--:|--:|");
    for (took, _, repository) in timed.iter().take(HEAVIEST) {
        let peak = memory::once(&mut check(repository))?;
        let name = repository.file_name().unwrap_or_default().display();
        println!("| {name} | {:.1} | {:.0} |", took.as_secs_f64(), peak.all as f64 / 1e6);
    }
    Ok(())
}

fn check(repository: &Path) -> Command {
    let mut check = command(env!("CARGO_BIN_EXE_stepdrill"));
    check.args(["check", "--format", "json"]).current_dir(repository);
    check
}

fn workflows(repository: &Path) -> Result<Vec<PathBuf>> {
    let files =
        repository.join(".github/workflows").read_dir()?.flatten().map(|entry| entry.path());
    Ok(files
        .filter(|path| path.extension().is_some_and(|it| it == "yml" || it == "yaml"))
        .collect())
}

/// Both tools exit 1 for findings, and with more when they could not do the job.
fn time(command: &mut Command) -> Result<Duration> {
    let start = Instant::now();
    let output = command.output()?;
    match output.status.code() {
        Some(0 | 1) => Ok(start.elapsed()),
        _ => Err(format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr)).into()),
    }
}
