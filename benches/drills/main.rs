//! Times drills beside the other ways to test a workflow. `cargo bench -- NAME` picks subjects.
//!
//! docs/performance.md describes the method.

#![allow(clippy::print_stdout, reason = "the tables are what a benchmark is for")]

mod checkout;
mod commands;
mod contender;
mod corpus;
mod history;
mod library;
mod memory;
mod process;
mod race;
mod retry;
mod scaling;
mod simulation;

use std::path::{Path, PathBuf};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
type Subject = fn() -> Result<()>;

const SUBJECTS: &[(&str, Subject)] = &[
    ("corpus", corpus::run),
    ("commands", commands::run),
    ("checkout", checkout::run),
    ("process", process::run),
    ("history", history::run),
    ("library", library::run),
    ("matrix", scaling::matrix),
    ("steps", scaling::steps),
    ("calls", scaling::calls),
    ("simulation", simulation::run),
];

fn main() -> Result<()> {
    let (flags, filters): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|argument| argument.starts_with('-'));
    // `cargo test --all-targets` starts this too, unoptimised and without the flag.
    if !flags.iter().any(|flag| flag == "--bench") {
        return Ok(());
    }
    let names = SUBJECTS.iter().map(|(name, _)| *name).collect::<Vec<_>>();
    if let Some(unknown) = filters.iter().find(|f| !names.iter().any(|name| name.contains(*f))) {
        return Err(format!("no subject matches {unknown}; they are {}", names.join(", ")).into());
    }
    for (name, run) in SUBJECTS {
        if filters.is_empty() || filters.iter().any(|filter| name.contains(filter)) {
            println!("\n## {name}\n");
            run()?;
        }
    }
    Ok(())
}

/// A folder for generated files. It is in the build folder, where programs are allowed to run.
fn scratch() -> Result<tempfile::TempDir> {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    // Makes it a repository of its own, apart from the project's.
    std::fs::create_dir(folder.path().join(".github"))?;
    Ok(folder)
}

/// The folder with the peers' inputs, which are not in the repository.
fn shared() -> PathBuf {
    let folder = std::env::var_os("STEPDRILL_SHARED").unwrap_or("../shared".into());
    Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)
}

fn installed(program: &str) -> Result<PathBuf> {
    Ok(which::which(program).map_err(|_| format!("{program} is not on PATH"))?)
}
