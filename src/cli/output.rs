//! Writing to the terminal.

use std::io::{self, ErrorKind, Write};

use serde::Serialize;

use crate::trace::{BAD, Palette, visible};
use crate::{Error, Result, report};

/// The `--format` of a command that reports.
#[derive(Debug, Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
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
