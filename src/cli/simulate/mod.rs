//! `stepdrill simulate`

mod flags;

use std::fs::File;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::Status;
use super::output::{self, ChartFormat};
use crate::drill::{Time, pair};
use crate::history::{Questions, Reader, analyse};
use crate::report::SimulationReport;
use crate::simulate::{Engine, Model, Summary, World, smallest_pool};
use crate::suggest::did_you_mean;
use crate::{Error, Result};

const AFTER_HELP: &str = "\
No script runs. Without a world file or --event, there is a push and a pull request every hour.

Examples:
  stepdrill simulate --outage self-hosted=6h
  stepdrill simulate --event pull_request=40/h --pool self-hosted,linux=8 --smallest linux=2m
  stepdrill simulate world.yml --format json | stepdrill history";

/// Show what happens to all runs when a pool dies or the load spikes
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Simulate {
    /// A file that describes pools, events and durations
    #[arg(value_name = "WORLD")]
    world: Option<PathBuf>,

    /// Play only this variant of the world
    #[arg(long, value_name = "NAME", requires = "world")]
    variant: Option<String>,

    /// Find the fewest runners that keep the p95 wait within this; exit with 1 if no number does
    #[arg(long, value_name = "POOL=WAIT", value_parser = pair::<String, Time>)]
    smallest: Option<(String, Time)>,

    /// List every alert, warning and invented value
    #[arg(long)]
    full: bool,

    /// Leave the runs, the jobs and their analysis out of the JSON
    #[arg(long)]
    summary_only: bool,

    /// How to print the results
    #[arg(long, value_enum, default_value_t)]
    format: ChartFormat,

    #[command(flatten)]
    flags: flags::Flags,
}

impl Simulate {
    pub fn execute(self) -> Result<Status> {
        let mut world = self.world.as_deref().map(World::read).transpose()?.unwrap_or_default();
        if let Some(name) = &self.variant {
            let near = || did_you_mean(name, world.variants.keys().map(String::as_str));
            let unknown = || Error::Usage(format!("the world has no variant `{name}`{}", near()));
            world = world.varied(&world.variants.get(name).ok_or_else(unknown)?.value);
        }
        // Every world is checked before the first is played.
        let model = self.model(world.clone())?;
        let variants = world
            .variants
            .iter()
            .map(|(name, it)| Ok((name, self.model(world.varied(&it.value))?)));
        let variants: Vec<_> = variants.collect::<Result<_>>()?;
        let summary_of =
            |(name, model): &(&String, Model)| Ok(((*name).clone(), play(model)?.summary()));
        let variants: Vec<(String, Summary)> =
            variants.par_iter().map(summary_of).collect::<Result<_>>()?;
        let sizing = self
            .smallest
            .as_ref()
            .map(|(pool, wait)| smallest_pool(&model, pool, wait.0))
            .transpose()?;
        let engine = play(&model)?;

        let summary = engine.summary();
        let report = SimulationReport {
            summary: &summary,
            variants: &variants,
            sizing: sizing.as_ref(),
            full: self.full,
        };
        let analysed = || {
            let records = engine.records();
            let shapes = model.catalogue.shapes.iter();
            let workflows = shapes.map(|it| (it.path.to_string(), &*it.document)).collect();
            let questions = Questions { workflows, now: Some(summary.end), ..Questions::default() };
            analyse(&records.history, &questions).map(|analysis| (records, analysis))
        };
        match self.format {
            ChartFormat::Text => output::print_text(&report.text(output::palette()))?,
            ChartFormat::Json if self.summary_only => output::print_json(&report.json(None))?,
            ChartFormat::Html => {
                let (records, analysis) = analysed()?;
                output::print(&report.page(&records.history, &analysis))?;
            }
            ChartFormat::Json => {
                let (records, analysis) = analysed()?;
                output::print_json(&report.json(Some((&records, &analysis))))?;
            }
        }
        Ok(if sizing.is_some_and(|it| it.smallest.is_none()) {
            Status::Broken
        } else {
            Status::Well
        })
    }

    fn model(&self, world: World) -> Result<Model> {
        let (world, mut reader) = (self.flags.apply(world), Reader::default());
        for path in world.history.iter().flat_map(|it| &it.0).map(Path::new) {
            reader.read(&mut File::open(path).map_err(Error::io(path))?, path)?;
        }
        Model::new(&world, &reader.finish())
    }
}

fn play(model: &Model) -> Result<Engine<'_>> {
    let engine = Engine::play(model, &model.pools)?;
    engine.require_outages_to_matter()?;
    Ok(engine)
}
