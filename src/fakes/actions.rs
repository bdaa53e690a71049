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

/// Creates the folder that holds `path`, if the path names one.
pub fn make_parent(path: &str) -> Option<Action> {
    let (parent, _) = path.rsplit_once('/').filter(|(parent, _)| !parent.is_empty())?;
    Some(Action::MakeDir(parent.into()))
}

/// Where an option such as `-o` sends output.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sink<'a> {
    Stdout,
    Stderr,
    Nowhere,
    File(&'a str),
}

impl<'a> Sink<'a> {
    pub fn at(path: &'a str) -> Self {
        match path {
            "-" | "/dev/stdout" | "/dev/fd/1" => Self::Stdout,
            "/dev/stderr" | "/dev/fd/2" => Self::Stderr,
            "/dev/null" => Self::Nowhere,
            _ => Self::File(path),
        }
    }

    pub fn file(self) -> Option<&'a str> {
        if let Self::File(path) = self { Some(path) } else { None }
    }

    pub fn write(self, content: Vec<u8>, append: bool) -> Option<Action> {
        match self {
            Self::Stdout => Some(Action::Stdout(content)),
            Self::Stderr => Some(Action::Stderr(content)),
            Self::Nowhere => None,
            Self::File(path) => Some(Action::WriteFile { path: path.into(), content, append }),
        }
    }
}
