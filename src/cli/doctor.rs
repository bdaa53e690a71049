//! `stepdrill doctor`

use super::Status;
use super::output::{self, Format};
use crate::Result;
use crate::sandbox::{Survey, Trial};
use crate::trace::{BAD, GOOD, Palette, visible};

const AFTER_HELP: &str = "\
Examples:
  stepdrill doctor
  stepdrill doctor --format json

Exit status:
  0  drills can run
  2  they cannot";

/// Say which sandbox level and tools this machine gives, and how to get more
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Doctor {
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Doctor {
    pub fn execute(self) -> Result<Status> {
        let survey = Survey::take();
        match self.format {
            Format::Text => output::print_text(&text(&survey, output::palette())),
            Format::Json => output::print_json(&survey),
        }?;
        Ok(match survey.sandbox {
            Trial::Level(_) => Status::Well,
            Trial::Error(_) => Status::NotDone,
        })
    }
}

fn text(survey: &Survey, palette: Palette) -> String {
    let good = |what: String| format!("{} {}", palette.paint(GOOD, '✓'), visible(&what));
    let bad = |what: String| format!("{} {}", palette.paint(BAD, '✗'), visible(&what));
    let mut lines = Vec::new();
    for (name, trial) in [("full", &survey.full), ("basic", &survey.basic)] {
        lines.push(match trial {
            Trial::Level(_) => good(format!("the {name} level works")),
            Trial::Error(why) => bad(format!("the {name} level does not work: {why}")),
        });
    }
    for (name, version) in [("bash", &survey.bash), ("jq", &survey.jq)] {
        lines.extend(version.as_ref().map(|version| good(format!("{name} {version}"))));
    }
    lines.push(match survey.absent_tools.as_slice() {
        [] => good("every shell and text tool is installed".into()),
        absent => bad(format!("absent: {}", absent.join(", "))),
    });
    lines.push(String::new());
    lines.extend(survey.advice.iter().map(|advice| format!("help: {advice}")));
    lines.push(match &survey.sandbox {
        Trial::Level(level) => format!("sandbox: {level}"),
        Trial::Error(why) => format!("drills cannot run: {}", visible(why)),
    });
    lines.join("\n")
}
