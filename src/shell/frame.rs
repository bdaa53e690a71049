//! The syntax around a command, which decides what becomes of its status and its output.

use std::sync::Arc;

use super::{CommandId, Ids, Redirect};

/// One construct that holds a command.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Frame {
    /// A member of a pipeline of two or more. `position` counts from 0.
    Pipeline {
        position: usize,
        length: usize,
        left: Ids,
        right: Ids,
    },
    /// A member of a list such as `a && b || c`, with the operator on each side of it.
    AndOr {
        before: Option<Link>,
        after: Option<Link>,
        left: Ids,
        right: Ids,
    },
    /// After `!`.
    Negation,
    /// A condition, with what runs when it succeeds and when it fails.
    Condition {
        keyword: Keyword,
        on_success: Ids,
        on_failure: Ids,
    },
    /// What an `if` runs when its condition succeeds, or fails. An `elif` is in the second kind.
    Branch {
        condition: Ids,
        on_success: bool,
    },
    /// Indexes into [`Hints::cases`](super::Hints::cases) and its arms.
    CaseArm {
        case: usize,
        arm: usize,
    },
    /// `$(…)` or backquotes.
    Substitution(Host),
    /// `<(…)` or `>(…)`.
    ProcessSubstitution(Host),
    Subshell,
    /// `{ …; }`.
    Group,
    /// A compound command with redirections, as in `done < file`.
    Redirected(Arc<[Redirect]>),
    /// Before `&`.
    Background,
    /// An index into [`Hints::functions`](super::Hints::functions).
    Function(usize),
    /// An index into [`Hints::loops`](super::Hints::loops).
    LoopBody(usize),
    /// The script that this `bash -c`, `sh -c`, `eval` or `trap` is given.
    Nested(CommandId),
}

/// An operator of an and/or list.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Link {
    And,
    Or,
}

/// What a condition belongs to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Keyword {
    If,
    Elif,
    /// Also the test of `for (( ))`.
    While,
    Until,
}

/// Where a substitution stands.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Host {
    /// `NAME=$(…)` alone: the substitution's status becomes the command's.
    Assignment {
        command: CommandId,
        name: String,
    },
    /// After `local`, `export`, `declare`, `typeset` or `readonly`, which hide the status.
    Declaration {
        command: CommandId,
        name: String,
    },
    /// A word of a command, or `NAME=$(…)` before it.
    Argument(CommandId),
    /// The target of a redirection.
    Redirect,
    /// A here-document or a here-string.
    HereDocument,
    ForList,
    CaseWord,
}
