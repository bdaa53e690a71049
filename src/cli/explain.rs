//! `stepdrill explain`

use super::{Status, output};
use crate::Result;
use crate::check::{RULES, rule_named};
use crate::report::Catalogue;

const AFTER_HELP: &str = "\
Examples:
  stepdrill explain
  stepdrill explain retry-dies-early";

/// Say why a rule's findings matter and what fixes them, or list the rules
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Explain {
    /// A rule's name, such as retry-dies-early
    rule: Option<String>,

    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Markdown,
}

impl Explain {
    pub fn execute(self) -> Result<Status> {
        let rule = self.rule.as_deref().map(rule_named).transpose()?;
        let catalogue = Catalogue::of(rule.as_ref().map_or(RULES, std::slice::from_ref));
        match self.format {
            Format::Json => output::print_json(&catalogue),
            Format::Markdown if rule.is_none() => output::print(&catalogue.page()),
            Format::Markdown => output::print(&catalogue.sections()),
            Format::Text if rule.is_none() => {
                output::print_text(&catalogue.list(output::palette()))
            }
            Format::Text => output::print_text(&catalogue.explanations(output::palette())),
        }?;
        Ok(Status::Well)
    }
}
