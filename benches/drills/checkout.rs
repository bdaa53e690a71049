//! One drill in a checkout of 100 files and in one of 100,000, at both sandbox levels.

use std::fs;
use std::process::Output;

use crate::Result;
use crate::contender::{Contender, command, expect};
use crate::race::race;

const FILES_IN_A_FOLDER: usize = 100;
const WORKFLOW: &str = "on: push
jobs:
  job:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: cat src/0/0 && deploy
";

pub fn run() -> Result<()> {
    let mut checkouts = Vec::new();
    for folders in [1, 1000] {
        let root = crate::scratch()?;
        fs::write(root.path().join("ci.yml"), WORKFLOW)?;
        for folder in (0..folders).map(|number| root.path().join(format!("src/{number}"))) {
            fs::create_dir_all(&folder)?;
            (0..FILES_IN_A_FOLDER)
                .try_for_each(|it| fs::write(folder.join(it.to_string()), "here"))?;
        }
        checkouts.push((root, folders * FILES_IN_A_FOLDER));
    }
    let mut contenders = Vec::new();
    for level in ["full", "basic"] {
        for (root, files) in &checkouts {
            let work = move || {
                let mut stepdrill = command(env!("CARGO_BIN_EXE_stepdrill"));
                Ok(stepdrill
                    .args(["run", "ci.yml", "--sandbox", level])
                    .current_dir(root)
                    .output()?)
            };
            let check = |output: &Output| expect(output, 0, &["here"]);
            contenders.push(Contender::new(&format!("{level}, {files} files"), work, check));
        }
    }
    race(&contenders, 1)
}
