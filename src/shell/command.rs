//! One command of a script.

use super::{CommandId, Frame, Ids, Span, Word};

/// A command that is not compound.
#[derive(Debug, Clone, Default)]
pub struct Command {
    pub id: CommandId,
    pub kind: CommandKind,
    /// With its redirections, but without the body of a here-document.
    pub span: Span,
    /// With any wrappers, and with the brackets of a test. `(( ))` has one, of arithmetic.
    pub words: Vec<Word>,
    /// The index in `words` of the program, after wrappers such as `sudo` and `timeout 5`.
    pub program_at: usize,
    pub assignments: Vec<Assignment>,
    pub redirects: Vec<Redirect>,
    /// Where its input comes from, by its own syntax or that of a construct around it.
    pub feed: Option<Feed>,
    /// From the innermost to the outermost.
    pub frames: Vec<Frame>,
    /// The commands of the script that it is given, if it is `bash -c`, `eval` or `trap`.
    pub script: Ids,
}

/// The kinds of command.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum CommandKind {
    #[default]
    Simple,
    /// `[ ]` or `test`.
    Test,
    /// `[[ ]]`.
    Conditional,
    /// `(( ))`.
    Arithmetic,
    Let,
    /// One of the three clauses of `for (( ))`. Its status never ends the script.
    LoopClause,
    /// `local`, `export`, `declare`, `typeset` or `readonly`.
    Declaration,
    /// Assignments with no command after them.
    Assignment,
}

/// What a command reads on its standard input.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Feed {
    /// A pipe, or `< <(…)`.
    Pipe,
    /// A here-document or a here-string.
    HereDocument,
    File,
}

/// `NAME=value`.
#[derive(Debug, Clone, Default)]
pub struct Assignment {
    pub name: String,
    pub value: Word,
    /// The elements, if the value is `( … )`.
    pub elements: Option<Vec<Word>>,
    /// It keeps some of the old value: `+=`, or one element of an array.
    pub is_partial: bool,
}

/// A redirection.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Redirect {
    /// The number before the operator.
    pub descriptor: Option<u32>,
    /// Such as `>`, `>>`, `&>`, `>&`, `<`, `<<` or `<<<`.
    pub operator: String,
    /// The file, the descriptor, or the body of a here-document.
    pub target: Word,
}

impl Redirect {
    /// What it connects to standard input, if anything.
    pub fn feed(&self) -> Option<Feed> {
        match (self.descriptor.unwrap_or(0), self.operator.as_str()) {
            (0, "<<" | "<<-" | "<<<") => Some(Feed::HereDocument),
            (0, "<") if self.target.text.starts_with("<(") => Some(Feed::Pipe),
            (0, "<") => Some(Feed::File),
            _ => None,
        }
    }
}

impl Command {
    /// The words from the program on.
    pub fn argv(&self) -> &[Word] {
        self.words.get(self.program_at..).unwrap_or_default()
    }

    /// The words after the program.
    pub fn arguments(&self) -> &[Word] {
        self.argv().get(1..).unwrap_or_default()
    }

    /// The program after any wrappers and without its folder, if that much is plain text.
    pub fn program(&self) -> Option<&str> {
        self.argv().first().and_then(super::wrappers::base_name)
    }

    /// Whether its program is one of these.
    pub fn runs_any(&self, programs: &[&str]) -> bool {
        self.program().is_some_and(|program| programs.contains(&program))
    }

    /// The values of the words that are plain text, wrappers included.
    pub fn literal_words(&self) -> impl Iterator<Item = &str> {
        self.words.iter().filter_map(|word| word.literal.as_deref())
    }

    /// Its program and arguments, each empty unless it is plain text.
    pub fn known_argv(&self) -> Vec<String> {
        self.argv().iter().map(|word| word.literal.clone().unwrap_or_default()).collect()
    }

    /// Its words as written, wrappers included.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.words.iter().map(|word| word.text.as_str())
    }

    /// Whether a pipe or a here-document feeds it.
    pub fn is_fed(&self) -> bool {
        matches!(self.feed, Some(Feed::Pipe | Feed::HereDocument))
    }

    /// Whether it is in the script of a `bash -c`, `eval` or `trap`.
    pub fn is_nested(&self) -> bool {
        self.frames.iter().any(|frame| matches!(frame, Frame::Nested(_)))
    }

    /// The index of the innermost function that holds it.
    pub fn function(&self) -> Option<usize> {
        self.frames.iter().find_map(|frame| match frame {
            Frame::Function(index) => Some(*index),
            _ => None,
        })
    }

    /// Its words, the values that it assigns, and the targets of its redirections.
    pub fn all_words(&self) -> impl Iterator<Item = &Word> {
        let values = self.assignments.iter().map(|assignment| &assignment.value);
        self.words.iter().chain(values).chain(self.redirects.iter().map(|it| &it.target))
    }

    /// The variables that it reads, not counting the commands substituted into it.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        self.all_words().flat_map(|word| &word.variables).map(String::as_str)
    }
}
