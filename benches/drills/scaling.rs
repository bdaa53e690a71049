//! A small and a large workflow of one shape. Where time is in proportion, their ratio is that of their sizes.

use std::fs;

use stepdrill::{Drill, Trace};

use crate::Result;
use crate::contender::Contender;
use crate::race::race;

const HEAD: &str = "on: push\njobs:\n  job:\n    runs-on: ubuntu-latest\n";

pub fn matrix() -> Result<()> {
    compare("legs", [16, 256], |legs| {
        let values: Vec<usize> = (0..legs).collect();
        let step = step("${{ matrix.leg }}");
        format!("{HEAD}    strategy:\n      matrix:\n        leg: {values:?}\n    steps:\n{step}")
    })
}

pub fn steps() -> Result<()> {
    compare("steps", [20, 200], |steps| {
        let steps: String = (0..steps).map(|number| step(&number.to_string())).collect();
        format!("{HEAD}    steps:\n{steps}")
    })
}

pub fn calls() -> Result<()> {
    compare("calls", [20, 200], |calls| {
        format!("{HEAD}    steps:\n      - run: for n in {{1..{calls}}}; do deploy $n; done\n")
    })
}

/// A step that makes one faked call and writes an output.
fn step(value: &str) -> String {
    format!("      - run: deploy {value} && echo \"done={value}\" >> \"$GITHUB_OUTPUT\"\n")
}

fn compare(unit: &str, sizes: [usize; 2], workflow: fn(usize) -> String) -> Result<()> {
    let folder = crate::scratch()?;
    let mut contenders = Vec::new();
    for size in sizes {
        let path = folder.path().join(format!("{size}.yml"));
        fs::write(&path, workflow(size))?;
        let check = move |trace: &Trace| {
            trace.assert().try_success()?.try_calls("deploy", size)?;
            Ok(())
        };
        let drill = move || Ok(Drill::open(&path)?.run()?);
        contenders.push(Contender::new(&format!("{size} {unit}"), drill, check));
    }
    println!("In proportion, the ratio is {}.\n", sizes[1] / sizes[0]);
    race(&contenders, 1)
}
