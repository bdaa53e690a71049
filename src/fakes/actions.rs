//! Short ways to write common actions.

use super::Action;

/// Prints `text` to stdout, with a final newline if it has none.
pub fn print_line(text: impl Into<String>) -> Action {
    let mut text = text.into();
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    Action::Stdout(text.into_bytes())
}

/// Prints a line to stderr.
pub fn complain(text: impl Into<String>) -> Action {
    Action::Stderr((text.into() + "\n").into_bytes())
}

/// Prints a line to stderr and ends the call.
pub fn fail(status: u8, text: impl Into<String>) -> Vec<Action> {
    vec![complain(text), Action::Exit(status)]
}

/// Creates or replaces a file.
pub fn write_file(path: impl Into<String>, content: impl Into<Vec<u8>>) -> Action {
    Action::WriteFile { path: path.into(), content: content.into(), append: false }
}
