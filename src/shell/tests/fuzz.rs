//! Damaged scripts, which are parsed and never run.

use crate::random::{cases, sample_workflows};
use crate::shell::{Environment, Hints, advertised_in_log, arithmetic};

const PIECES: &[&str] = &[
    "$(",
    ")",
    "$((",
    "))",
    "${",
    "}",
    "${{ a }}",
    "`",
    "<<E\n",
    "\nE\n",
    " | ",
    " && ",
    ";",
    " do ",
    "done",
    "fi",
    "[[ ",
    " ]]",
    "for ((i=0;i<3;i++))",
    "{1..9..0}",
    "$(seq 1 0 9)",
    "$'\\x",
    "#",
    "bash -c '",
    "eval \"",
    "f() { f; }",
    "case a in",
    ";;",
    "n=$n$n",
    " timeout ",
    "9223372036854775807",
];

#[test]
fn hints_point_into_the_script_however_broken_it_is() {
    let documents =
        sample_workflows("fixed.yml").into_iter().map(|it| crate::workflow::parse(&it, "w"));
    let mut scripts = Vec::new();
    for document in documents.flatten() {
        let runs = document.steps().into_iter().filter_map(|(_, step)| step.as_run());
        scripts.extend(runs.map(|run| run.script.raw.clone()));
    }
    cases(1000, |random| {
        let whole = random.pick(&scripts);
        let script = random.mutated(&whole, PIECES);
        let hints = Hints::of(&script);
        let is_in_script = |span: &crate::shell::Span| script.get(span.bytes.clone()).is_some();
        for (id, command) in hints.commands.iter().enumerate() {
            assert!(command.id == id && is_in_script(&command.span), "{script:?}");
        }
        for each in &hints.loops {
            let facts = hints.loop_facts(each, &Environment::default());
            assert!(is_in_script(&each.span) && each.commands.end <= hints.commands.len());
            assert!(facts.bound.is_none() || facts.intended_bound.is_some(), "{script:?}");
        }
        assert_eq!(hints.tests().len(), Hints::of(&script).tests().len());
    });
}

#[test]
fn spaces_and_brackets_around_any_arithmetic_change_nothing() {
    let pieces = [
        "1",
        "0",
        "n",
        "$n",
        "63",
        "9223372036854775807",
        "+",
        "-",
        "*",
        "/",
        "%",
        "**",
        "<<",
        "<",
        "=",
        "++",
        "?",
        ":",
        "!",
        ",",
        "0x",
        "#",
        "é",
    ];
    cases(3000, |random| {
        let text = random.text(&pieces, 7);
        let value = |text: &str| arithmetic::evaluate(text, &|_| Some(i64::MIN)).value;
        if let Some(number) = value(&text).filter(|_| !text.is_empty()) {
            assert_eq!(value(&format!(" ( {text} ) ")), Some(number), "{text}");
        }
    });
}

#[test]
fn an_announced_attempt_is_at_most_one_past_its_total() {
    cases(2000, |random| {
        let line =
            random.mutated("Attempt 2/5, waiting (3 out of 4)", &["/", " of ", "\u{1b}[", "0"]);
        if let Some(found) = advertised_in_log([&line]) {
            assert!(found.attempts[0].saturating_sub(1) <= found.total, "{line}");
        }
    });
}
