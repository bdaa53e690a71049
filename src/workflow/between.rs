//! Cutting a script out between two markers.

use std::borrow::Cow;
use std::ops::Range;

use super::select::{list, list_steps};
use super::yaml::{line_of, line_starts};
use super::{Document, Selected, Step, StepKind, Text};
use crate::Result;
use crate::expr::Template;
use crate::suggest::near_matches;

struct Marker {
    span: Range<usize>,
    line: u32,
}

impl Document {
    /// The `run:` step between two pieces of text that each occur once in the file.
    ///
    /// A marker inside the script cuts it there: the marker's own line and all beyond it become
    /// blank lines, so the rest keeps its line numbers. The script always holds a command.
    pub fn select_between(
        &self,
        job: Option<&str>,
        start: &str,
        end: &str,
    ) -> Result<Selected<'_>> {
        let (from, to) = (self.marker(start)?, self.marker(end)?);
        if from.span.end > to.span.start {
            return Err(self.usage(format!(
                "the start marker `{start}` (line {}) must come before the end marker `{end}` (line {})",
                from.line, to.line
            )));
        }
        let between = format!("between the markers on lines {} and {}", from.line, to.line);
        let overlaps = |span: &Range<usize>| span.start < to.span.start && from.span.end < span.end;
        let mut steps = self.steps_in(job)?;
        // A marker may be the name of the next step, which is then not between them.
        steps.retain(|(_, step)| match &step.kind {
            StepKind::Run(run) => overlaps(&run.script.span),
            _ => from.line < step.place.line && step.place.last_line < to.line,
        });
        let (job, step) = match steps.as_slice() {
            &[one] => one,
            [] => return Err(self.usage(format!("there is no `run:` script {between}"))),
            several => {
                let (count, steps) = (several.len(), list_steps(several));
                let message = format!("there are {count} steps {between}, and a drill takes one");
                return Err(self.usage(format!("{message}:{steps}")));
            }
        };
        let mut selected = Selected { job, step: Cow::Borrowed(step) };
        selected.require_script()?;
        if let Step { kind: StepKind::Run(run), .. } = selected.step.to_mut() {
            let script = &mut run.script;
            script.raw = cut(script, &from, &to);
            if script.raw.lines().map(str::trim).all(|it| it.is_empty() || it.starts_with('#')) {
                return Err(self.usage(format!("there is no command {between}")));
            }
            script.template = Template::parse(&script.raw)
                .map_err(|error| self.usage(format!("a marker splits an expression: {error}")))?;
        }
        Ok(selected)
    }

    fn marker(&self, wanted: &str) -> Result<Marker> {
        if wanted.trim().is_empty() {
            return Err(self.usage("a marker is empty".into()));
        }
        let text = &self.source().text;
        let starts = line_starts(text);
        let lines: Vec<_> = starts
            .iter()
            .map(|start| text[*start..].split(['\r', '\n']).next().unwrap_or_default().trim())
            .collect();
        let quote = |line: u32| format!("line {line}: {}", lines[line as usize - 1]);
        let found: Vec<_> = text.match_indices(wanted).map(|(at, _)| at).collect();
        match found.as_slice() {
            &[at] => Ok(Marker { span: at..at + wanted.len(), line: line_of(&starts, at) }),
            [] => {
                let near = near_matches(wanted, lines.iter().copied());
                let numbers = near.iter().filter_map(|it| lines.iter().position(|line| line == it));
                let quoted: Vec<_> = numbers.map(|index| quote(index as u32 + 1)).collect();
                let intro = if quoted.is_empty() { "" } else { "; the nearest lines are:" };
                let quoted = list(quoted.into_iter());
                Err(self.usage(format!("the marker `{wanted}` is not in the file{intro}{quoted}")))
            }
            several => Err(self.usage(format!(
                "the marker `{wanted}` must occur once, but occurs {} times:{}",
                several.len(),
                list(several.iter().map(|at| quote(line_of(&starts, *at))))
            ))),
        }
    }
}

/// The script with spaces for each line that is not wholly between the markers.
fn cut(script: &Text, from: &Marker, to: &Marker) -> String {
    let mut offset = 0;
    let mut kept = String::new();
    for line in script.raw.split_inclusive('\n') {
        let first = script.origin.byte_at(offset + line.len() - line.trim_start().len());
        let last = script.origin.byte_at(offset + line.trim_end().len().saturating_sub(1));
        offset += line.len();
        if from.span.end <= first && last < to.span.start {
            kept.push_str(line);
        } else {
            // Equal length keeps every offset into the script valid.
            kept.extend(line.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
        }
    }
    kept
}
