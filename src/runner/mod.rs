//! Steps, jobs and runs, as GitHub plays them: a scenario goes in and a trace comes out.

mod action;
mod alone;
mod assignment;
mod background;
mod call;
mod checkout;
mod command_files;
mod composite;
mod contexts;
mod earlier_env;
mod effects;
mod environment;
#[cfg(feature = "cli")]
mod foresight;
mod github;
mod given;
mod graph;
mod hash_files;
mod inputs;
mod job;
mod ledger;
mod legs;
mod lifecycle;
mod log_commands;
mod machine;
mod mask;
mod matrix;
mod mock;
mod payload;
mod plan;
mod plausible;
mod retry;
mod run;
#[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the command line opens a shell"))]
mod scene;
mod script;
mod settings;
mod shell;
mod step;
#[cfg(test)]
mod tests;
mod usage;
mod wretry;

pub use given::check_path;
pub use mask::Masker;
pub use mock::{Cue, Director, Given};
pub use plan::{Needs, Planner, conclusion};
pub use settings::Group;
#[cfg(feature = "cli")]
pub use {
    call::MOST_LEVELS,
    foresight::LegOf,
    github::fitting_name,
    given::secrets_of,
    matrix::Strategy,
    settings::{LONGEST_RUN, Settings},
};

use crate::Result;
use crate::trace::{Scenario, Trace};
use crate::workflow::{Document, Repository};

/// Plays the scenario, running scripts for real.
pub fn play(repository: &Repository, document: &Document, scenario: &Scenario) -> Result<Trace> {
    play_directed(repository, document, scenario, &mut |_| None)
}

/// Plays the scenario, asking `director` before each job and step whether to give it an ending
/// instead. No sandbox is opened unless a script has to run.
pub fn play_directed(
    repository: &Repository,
    document: &Document,
    scenario: &Scenario,
    director: &mut Director<'_>,
) -> Result<Trace> {
    play_until(repository, document, scenario, director, Extent::Whole)
}

/// Plays the scenario with no sandbox: each `run:` step succeeds at once, and its trace has its script and its whole
/// environment.
pub fn rehearse(
    repository: &Repository,
    document: &Document,
    scenario: &Scenario,
) -> Result<Trace> {
    play_until(repository, document, scenario, &mut |_| None, Extent::Rehearsal)
}

/// Plays the scenario again as far as the end of `step`, a script step of its trace.
#[cfg(feature = "cli")]
pub fn revisit(
    repository: &Repository,
    document: &Document,
    scenario: &Scenario,
    step: &crate::StepTrace,
) -> Result<scene::Scene> {
    let scene = std::cell::Cell::new(None);
    let visit = scene::Visit { step, scene: &scene };
    let played = play_until(repository, document, scenario, &mut |_| None, Extent::Until(visit));
    let differs =
        || crate::Error::Sandbox("the step did not end the same way a second time".into());
    scene.take().ok_or_else(|| played.err().unwrap_or_else(differs))
}

enum Extent<'a> {
    Whole,
    Rehearsal,
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the command line revisits"))]
    Until(scene::Visit<'a>),
}

fn play_until(
    repository: &Repository,
    document: &Document,
    scenario: &Scenario,
    director: &mut Director<'_>,
    extent: Extent<'_>,
) -> Result<Trace> {
    let alone = run::select(document, scenario)?;
    let file = run::file_name(repository, document.source());
    let reach = alone.as_ref().map(|selected| alone::text_in_reach(document, selected));
    let is_read = |input: &str| {
        reach.as_ref().is_none_or(|text| text.contains(&format!("inputs.{input}").to_lowercase()))
    };
    let planner = Planner::listing(document, &file, scenario, &is_read)?;
    let director: &mut Director<'_> = &mut |cue| director(cue);
    let mut run = run::Run::new(repository, document, scenario, director, planner);
    match extent {
        Extent::Whole => {}
        Extent::Rehearsal => run.is_rehearsal = true,
        Extent::Until(visit) => run.visit = Some(visit),
    }
    run.play(alone.as_ref())
}
