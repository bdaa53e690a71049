//! Hints from parsing a script. Only a run gives a verdict.
//!
//! A script may still hold `${{ }}`. Lines are the script's own, counted from 1.

mod advertised;
mod arithmetic;
mod bound;
mod command;
mod filters;
mod frame;
mod loops;
mod options;
mod parse;
#[cfg(test)]
mod samples;
mod settings;
mod tested;
#[cfg(test)]
mod tests;
mod values;
mod word;
mod wrappers;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

pub use advertised::advertised_in_log;
pub use arithmetic::Operator;
pub use command::{Assignment, Command, CommandKind, Feed, Redirect};
pub use frame::{Frame, Host, Keyword, Link};
pub use loops::{CLOCKS, Loop, LoopFacts, LoopKind};
pub use options::{fails_on_http_error, has_letter, prints_http_status};
pub use tested::{Test, TestKind};
pub use values::Environment;
pub use word::{Expansion, Part, Word};
pub use wrappers::{SHELLS, script_operand};

/// An index into [`Hints::commands`].
pub type CommandId = usize;

/// All the commands in one piece of the script, however deeply nested. They are always adjacent.
pub type Ids = Range<CommandId>;

/// A piece of the script.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Span {
    pub bytes: Range<usize>,
    /// The first and the last line.
    pub lines: (u32, u32),
}

/// What a script's text shows.
#[derive(Debug, Clone, Default)]
pub struct Hints {
    /// In the order written. A command comes before those that are substituted into it.
    pub commands: Vec<Command>,
    /// An outer loop comes before those inside it.
    pub loops: Vec<Loop>,
    pub functions: Vec<Function>,
    pub cases: Vec<Case>,
    pub status_reads: Vec<StatusRead>,
    /// Some of the script was not understood, so a hint may be missing or misplaced.
    pub has_errors: bool,
}

impl Hints {
    /// Parses a bash or sh script. It never fails: see [`has_errors`](Self::has_errors).
    pub fn of(script: &str) -> Self {
        parse::hints(script)
    }

    /// The same, for a script that may be asked about again: a sweep plays one under many faults in a row.
    pub fn recalled(script: &str) -> Arc<Self> {
        /// When the scripts add up to more, all are forgotten.
        const MOST_BYTES: usize = 1 << 20;
        static KEPT: Mutex<(BTreeMap<String, Arc<Hints>>, usize)> =
            Mutex::new((BTreeMap::new(), 0));
        let kept = || KEPT.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(hints) = kept().0.get(script) {
            return hints.clone();
        }
        let hints = Arc::new(Self::of(script));
        let (scripts, bytes) = &mut *kept();
        if *bytes > MOST_BYTES {
            (*scripts, *bytes) = Default::default();
        }
        *bytes += script.len();
        scripts.entry(script.into()).or_insert(hints).clone()
    }

    /// The commands with these ids.
    pub fn commands_in(&self, ids: &Ids) -> &[Command] {
        self.commands.get(ids.clone()).unwrap_or_default()
    }

    /// Every assignment, in order.
    pub fn assignments(&self) -> impl DoubleEndedIterator<Item = (&Command, &Assignment)> {
        self.commands.iter().flat_map(|it| it.assignments.iter().map(move |one| (it, one)))
    }

    /// The script's own function that a command calls.
    pub fn function_called(&self, command: &Command) -> Option<&Function> {
        let name = command.words.first()?.literal.as_ref()?;
        self.functions.iter().rfind(|function| function.name == *name)
    }

    /// These commands, then those of each function that they call, directly or not.
    pub fn reached_from(&self, ids: &Ids) -> Vec<&Command> {
        let mut reached: Vec<_> = self.commands_in(ids).iter().collect();
        let mut entered = vec![ids];
        let mut next = 0;
        while let Some(command) = reached.get(next) {
            if let Some(function) = self.function_called(command)
                && !entered.contains(&&function.body)
            {
                entered.push(&function.body);
                reached.extend(self.commands_in(&function.body));
            }
            next += 1;
        }
        reached
    }
}

/// A function's definition.
#[derive(Debug, Clone, Default)]
pub struct Function {
    pub name: String,
    pub span: Span,
    pub body: Ids,
}

/// A `case` statement.
#[derive(Debug, Clone, Default)]
pub struct Case {
    pub word: Word,
    pub arms: Vec<Arm>,
}

/// One arm of a `case`.
#[derive(Debug, Clone)]
pub struct Arm {
    pub patterns: Vec<Word>,
    pub body: Ids,
}

/// A use of `$?` or `PIPESTATUS`.
#[derive(Debug, Clone)]
pub struct StatusRead {
    /// The word that holds it.
    pub span: Span,
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only repairs ask"))]
    pub is_pipestatus: bool,
    /// The pipeline or compound command whose status it reads. Empty at the start of a function.
    pub follows: Ids,
}
