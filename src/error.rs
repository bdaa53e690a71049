//! Why a job could not be done. What a drill *finds* is data, never an error.

use std::path::PathBuf;

/// The result of anything that reads a workflow or runs a drill.
///
/// See [`Error`] for an example.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why stepdrill could not do what was asked.
///
/// ```
/// let error = stepdrill::Drill::open("absent.yml").unwrap_err();
/// assert!(error.to_string().contains("absent.yml"));
/// ```
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: std::io::Error,
    },
    /// A file's content is not valid.
    #[error("{}:{line}: {message}", path.display())]
    Invalid {
        /// The file.
        path: PathBuf,
        /// The line, counted from 1.
        line: u32,
        /// What is wrong there.
        message: String,
    },
    /// The request itself is wrong: an unknown step, a malformed fault.
    #[error("{0}")]
    Usage(String),
    /// The request is valid, but stepdrill cannot drill it.
    #[error("unsupported: {0}")]
    Unsupported(String),
    /// The sandbox could not be set up, or broke down.
    #[error("sandbox: {0}")]
    Sandbox(String),
}

impl Error {
    /// For `map_err`: attaches the file to an I/O error.
    pub(crate) fn io(path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::Io { path: path.into(), source }
    }
}

// A test that returns `Err` prints it with `Debug`, and its reader wants the message.
impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}
