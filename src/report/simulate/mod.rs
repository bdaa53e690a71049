//! A simulation's results, as text, JSON and a page.

mod sections;

use maud::html;
use serde::Serialize;

use super::history::history_charts;
use super::html::page;
use super::section::{Printed, notes};
use crate::history::{Analysis, History, Job, Run};
use crate::simulate::{Cause, Records, Sizing, Summary};
use crate::trace::Palette;

pub struct SimulationReport<'a> {
    pub summary: &'a Summary,
    pub variants: &'a [(String, Summary)],
    pub sizing: Option<&'a Sizing>,
    /// Whether long lists are shown whole.
    pub full: bool,
}

impl<'a> SimulationReport<'a> {
    pub fn text(&self, palette: Palette) -> String {
        let sections: Vec<_> = [self.headline()].into_iter().chain(self.sections()).collect();
        Printed { sections: &sections, palette, full: true }.to_string()
    }

    pub fn page(&self, history: &History, analysis: &Analysis) -> String {
        let headline = self.headline();
        let body = html! {
            (notes(&headline.notes))
            (history_charts(history, analysis))
            @for section in self.sections() { (section) }
        };
        page("simulate", &headline.title, body)
    }

    pub fn json(&self, records: Option<(&'a Records, &'a Analysis)>) -> impl Serialize + use<'a> {
        #[derive(Serialize)]
        struct Variant<'a> {
            name: &'a str,
            summary: &'a Summary,
        }
        #[derive(Serialize)]
        struct CausedRun<'a> {
            #[serde(flatten)]
            run: &'a Run,
            cause: Option<Cause>,
        }
        #[derive(Serialize)]
        struct Listings<'a> {
            analysis: &'a Analysis,
            workflow_runs: Vec<CausedRun<'a>>,
            jobs: &'a [Job],
        }
        #[derive(Serialize)]
        struct Body<'a> {
            summary: &'a Summary,
            variants: Vec<Variant<'a>>,
            sizing: Option<&'a Sizing>,
            #[serde(flatten)]
            listings: Option<Listings<'a>>,
        }
        let listings = records.map(|(Records { history, causes }, analysis)| {
            let runs = history.workflow_runs.iter().zip(causes);
            let workflow_runs = runs.map(|(run, cause)| CausedRun { run, cause: *cause }).collect();
            Listings { analysis, workflow_runs, jobs: &history.jobs }
        });
        let variants =
            self.variants.iter().map(|(name, summary)| Variant { name, summary }).collect();
        Body { summary: self.summary, variants, sizing: self.sizing, listings }
    }
}
