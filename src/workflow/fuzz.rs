//! Damaged workflows, which are read and never run.

use super::parse;
use crate::random::{assert_located, cases, sample_workflows};

const PIECES: &[&str] = &[
    ": ",
    "- ",
    "&a ",
    "*a",
    "!!str ",
    "|",
    ">-",
    "|2",
    "[",
    "]",
    "{",
    "}",
    ", ",
    "#",
    "? ",
    "\n---\n",
    "\n  ",
    "${{",
    "}}",
    "<<: ",
    "\\x",
    "\\u00e9",
    "~",
    "\u{feff}",
    "\u{85}",
    "needs: a",
    "uses: ./a",
];

#[test]
fn a_damaged_workflow_is_read_with_true_places_or_refused_with_a_line() {
    let samples = sample_workflows("fixed.yml");
    cases(2000, |random| {
        let whole = random.pick(&samples);
        let text = random.mutated(&whole, PIECES);
        match parse(&text, "w.yml") {
            Err(error) => assert_located(&error, &text),
            Ok(document) => {
                for (_, step) in document.steps() {
                    assert!(text.get(step.place.span.clone()).is_some(), "{text:?}");
                    let lines = step.as_run().map_or(&[][..], |run| &run.script.lines);
                    assert!(lines.is_sorted(), "{text:?}");
                }
            }
        }
    });
}
