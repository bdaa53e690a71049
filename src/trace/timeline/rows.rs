//! What happened inside one step, in order.

use std::time::Duration;

use anstyle::Style;

use super::Timeline;
use super::fold::folds;
use super::text::{BAD, CALL, DIM, DOUBTFUL, counted, shell_words};
use crate::trace::{Call, EarlyExit, ExitCause, Fault, StepTrace, format_duration};

/// The characters of a command that are shown.
const COMMAND_WIDTH: usize = 72;

/// One line beside the time column, already painted.
pub struct Row {
    pub at: Duration,
    pub text: String,
    /// What stays the same from one round of a loop to the next.
    shape: String,
}

impl Timeline<'_> {
    /// Every row of a step, with its time.
    #[cfg(feature = "cli")]
    pub fn events(&self, step: &StepTrace) -> impl Iterator<Item = (Duration, String)> {
        self.rows(step).into_iter().chain(self.closing_rows(step)).map(|row| (row.at, row.text))
    }

    pub(super) fn rows(&self, step: &StepTrace) -> Vec<Row> {
        let log = step.log.iter().map(|line| {
            let style = if line.stderr { DOUBTFUL } else { Style::new() };
            let text = format!("{} {}", self.paint(DIM, '│'), self.paint(style, &line.text));
            (line.order, Row { at: line.at, text, shape: without_numbers(&line.text) })
        });
        let calls = step.calls.iter().map(|call| (call.order, self.call(call)));
        let sleeps = step.sleeps.iter().map(|sleep| {
            let text = self.paint(DIM, format!("~ sleep {}", format_duration(sleep.took)));
            (sleep.order, Row { at: sleep.at, text, shape: format!("sleep {:?}", sleep.line) })
        });
        let mut rows: Vec<(u32, Row)> = log.chain(calls).chain(sleeps).collect();
        rows.sort_by_key(|(order, _)| *order);
        let rows = rows.into_iter().map(|(_, row)| row).collect();
        if self.full { rows } else { self.fold(rows) }
    }

    /// How the step ended, in bash's words and the runner's.
    pub(super) fn closing_rows(&self, step: &StepTrace) -> Vec<Row> {
        let early_exit = step.early_exit.iter().filter_map(|exit| self.early_exit(exit));
        let limit = step.limit.iter().map(|limit| self.paint(DOUBTFUL, format!("? {limit}")));
        let messages = step.messages.iter().map(|text| self.paint(DOUBTFUL, format!("! {text}")));
        let row = |text| Row { at: step.at + step.took, text, shape: String::new() };
        early_exit.chain(limit).chain(messages).map(row).collect()
    }

    fn fold(&self, rows: Vec<Row>) -> Vec<Row> {
        let folds = folds(&rows.iter().map(|row| &row.shape).collect::<Vec<_>>());
        let mut folds = folds.iter().peekable();
        let keep = |(index, row): (usize, Row)| {
            folds.next_if(|fold| fold.rows.end <= index);
            match folds.peek().filter(|fold| fold.rows.contains(&index)) {
                None => Some(row),
                Some(fold) => (fold.rows.start == index).then(|| {
                    let note = format!("⋮ {} like that", counted(fold.rounds, "more round"));
                    Row { text: self.paint(DIM, note), ..row }
                }),
            }
        };
        rows.into_iter().enumerate().filter_map(keep).collect()
    }

    fn call(&self, call: &Call) -> Row {
        let command = shell_words(&call.argv);
        let mut result = match call.exit_code {
            Some(status) => format!("exit {status}"),
            None => "never returned".into(),
        };
        let faulted = call.faults.iter().any(|fault| *fault != Fault::Ok);
        if faulted {
            let faults: Vec<String> = call.faults.iter().map(Fault::to_string).collect();
            if faults != [call.exit_code.unwrap_or_default().to_string()] {
                result = format!("{} → {result}", self.shorten(&faults.join(",")));
            }
        }
        let shape = format!("{} {result}", without_numbers(&command));
        if !call.took.is_zero() {
            let word = if call.exit_code.is_some() { "after" } else { "in" };
            result += &format!(" {word} {}", format_duration(call.took));
        }
        if call.unbounded {
            result += ", with no limit of its own";
        }
        let place = match (&call.script, call.line) {
            (Some(script), _) => match script.line {
                Some(line) => format!("  {}:{line}", script.file),
                None => format!("  {}", script.file),
            },
            (None, Some(line)) => format!("  line {line}"),
            (None, None) => String::new(),
        };
        let text = format!(
            "{}  {}{}",
            self.paint(CALL, format!("$ {}", self.shorten(&command))),
            self.paint(
                if faulted || call.exit_code != Some(0) { BAD } else { DIM },
                format!("[{result}]")
            ),
            self.paint(DIM, place),
        );
        Row { at: call.at, text, shape }
    }

    /// A script that says `exit` meant to stop, so only the other causes get a row.
    fn early_exit(&self, exit: &EarlyExit) -> Option<String> {
        let cause = match exit.cause {
            ExitCause::Errexit => "-e",
            ExitCause::ShellError => "a shell error",
            ExitCause::Exit => return None,
        };
        let place = exit.line.map(|line| format!(" at line {line}")).unwrap_or_default();
        let text = format!("■ {cause} ended the step{place}: {}", self.shorten(&exit.command));
        Some(self.paint(BAD.bold(), text))
    }

    fn shorten(&self, text: &str) -> String {
        match text.char_indices().nth(COMMAND_WIDTH).filter(|_| !self.full) {
            Some((end, _)) => format!("{}…", text[..end].trim_end()),
            None => text.into(),
        }
    }
}

fn without_numbers(text: &str) -> String {
    text.replace(|c: char| c.is_ascii_digit(), "")
}
