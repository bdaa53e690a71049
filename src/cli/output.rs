//! Writing to the terminal.

use std::io::{self, ErrorKind, Write};

use serde::Serialize;
use textwrap::WordSplitter;

use crate::trace::{BAD, Palette, visible, without_command};
use crate::{Error, Result, report};

/// The columns that a timeline gives to the time and the sign.
const TIMELINE_MARGIN: usize = 13;

/// The `--format` of a command that reports.
#[derive(Debug, Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

/// The `--format` of a command that can draw charts.
#[derive(Debug, Clone, Copy, Default, clap::ValueEnum)]
pub enum ChartFormat {
    #[default]
    Text,
    Json,
    Html,
}

/// Whether stdout wants colour, going by the terminal, `NO_COLOR` and `CLICOLOR_FORCE`.
pub fn palette() -> Palette {
    match anstream::AutoStream::choice(&io::stdout()) {
        anstream::ColorChoice::Never => Palette::Plain,
        _ => Palette::Colour,
    }
}

/// Prints `text` and a newline. A reader that has gone away, as `head` does, is not an error.
pub fn print(text: &str) -> Result<()> {
    match io::stdout().write_all(format!("{}\n", text.trim_end_matches('\n')).as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Error::io("stdout")(error)),
        _ => Ok(()),
    }
}

/// The columns of the terminal. A pipe or a file has no end.
pub fn width() -> usize {
    terminal_size::terminal_size_of(io::stdout()).map_or(usize::MAX, |(width, _)| width.0.into())
}

/// Prints text for people. A line that is too long for the terminal breaks between words, and goes on further in.
pub fn print_text(text: &str) -> Result<()> {
    print(&fitted(text, width()))
}

fn fitted(text: &str, width: usize) -> String {
    let fit = |line: &str| {
        let line = &without_command(line);
        // A command that is broken cannot be copied.
        if line.len() <= width
            || ["stepdrill run ", "stepdrill simulate "].iter().any(|it| line.contains(it))
        {
            return line.clone();
        }
        let plain = anstream::adapter::strip_str(line).to_string();
        let margin = match plain.chars().nth(TIMELINE_MARGIN - 2) {
            Some('│' | '$' | '■' | '!' | '?') if plain.starts_with(' ') => TIMELINE_MARGIN,
            _ => plain.len() - plain.trim_start_matches(' ').len() + 2,
        };
        let indent = " ".repeat(margin.min(width / 3));
        let options = textwrap::Options::new(width).word_splitter(WordSplitter::NoHyphenation);
        textwrap::fill(line, options.subsequent_indent(&indent))
    };
    text.split('\n').map(fit).collect::<Vec<_>>().join("\n")
}

/// Says something beside the report, on stderr.
pub fn print_aside(text: &str) {
    let _ = writeln!(anstream::stderr(), "{}", fitted(text, width()));
}

pub fn print_json(body: &impl Serialize) -> Result<()> {
    print(&report::json(body).map_err(unwritable)?)
}

/// For `map_err`, when a report cannot be put together.
pub fn unwritable(error: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::io("the report")(io::Error::other(error))
}

pub fn print_error(error: &Error) {
    let lines: Vec<String> = error.to_string().lines().map(visible).collect();
    let label = Palette::Colour.paint(BAD.bold(), "error:");
    // If stderr is gone too, the exit status is all that is left.
    let _ = writeln!(anstream::stderr(), "{label} {}", lines.join("\n     | "));
}
