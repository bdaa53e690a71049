//! Every answer is compared with that of the jq on `PATH`.

use std::process::Command;

use super::*;
use crate::random::{Random, cases};

const INPUT: &str = r#"{"a":{"s":"é \"x\"","n":1000000000000000,"no":false,"list":[{"id":7},{"id":-2}],"none":[]}}"#;

fn argv(arguments: &[&str]) -> Vec<String> {
    ["jq"].iter().chain(arguments).map(|it| (*it).into()).collect()
}

fn ours(arguments: &[&str], input: &str) -> Option<(String, i32)> {
    match &Invocation::of(&argv(arguments))?.answer(&[input.into()])?[..] {
        [Action::Stdout(text), Action::Exit(status)] => {
            Some((String::from_utf8(text.clone()).unwrap(), (*status).into()))
        }
        other => panic!("{other:?}"),
    }
}

fn real(arguments: &[&str], input: &str) -> (String, i32) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, input).unwrap();
    let output = Command::new("jq").args(arguments).arg(file.path()).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{arguments:?} on {input}");
    (String::from_utf8(output.stdout).unwrap(), output.status.code().unwrap())
}

#[test]
fn common_calls_are_answered_as_the_real_jq_does() {
    for arguments in [
        &["-r", ".a.s"][..],
        &["."],
        &["-c", ".a.list[] | select(.id > 0)"],
        &["-r", ".a.list[3].id, .b.c[1], .a.n"],
        &["-e", ".a.no"],
        &["-er", ".a.s // empty"],
        &["-r", r#".b // "https://x""#],
        &["-r", r#".a | to_entries[] | "\(.key): \(.value)""#],
        &["--arg", "want", "x", "[.a.none[]? | select(.name | test($want))] | length"],
    ] {
        assert_eq!(ours(arguments, INPUT), Some(real(arguments, INPUT)), "{arguments:?}");
    }
    assert_eq!(ours(&[".a | sort_by(.id)"], "\n"), Some(real(&[".a | sort_by(.id)"], "\n")));
}

fn filter(random: &mut Random, depth: usize) -> String {
    let leaves = [
        ".",
        ".a",
        ".b",
        ".a.b",
        ".a?",
        ".[]",
        ".[]?",
        ".[0]",
        ".a[1]",
        r#"."c d""#,
        ".[$v]",
        "$v",
        "$n",
        "0",
        "2",
        r#""a""#,
        r#""é\n""#,
        "[]",
        "null",
        "true",
        "false",
        "empty",
        "not",
        "length",
        "first",
        "last",
        "to_entries",
        "keys",
    ];
    let forms = [
        "@ | @",
        "@, @",
        "@ // @",
        "@ and @",
        "@ or @",
        "@ == @",
        "@ != @",
        "@ < @",
        "@ >= @",
        "(@)",
        "(@).a",
        "(@)[]?",
        "[@]",
        "{b: @, \"if\": @}",
        r#""x\(@)""#,
        "if @ then @ else @ end",
        "select(@)",
        "map(@)",
        "any(@)",
        "all(@)",
        "join(@)",
        ".[@]",
    ];
    if depth == 0 || random.below(4) == 0 {
        return random.pick(&leaves).into();
    }
    let mut pieces = random.pick(&forms).split('@');
    let start = pieces.next().unwrap().to_owned();
    pieces.fold(start, |text, piece| text + &filter(random, depth - 1) + piece)
}

#[test]
fn any_answer_is_that_of_the_real_jq() {
    let inputs = [
        "",
        "null",
        "{}",
        "[]",
        r#"["b","a"]"#,
        r#"[{"a":1,"b":false},{"b":[]},null]"#,
        r#"{"b":"t\tu","a":{"b":[0,-3]},"c d":{}}"#,
        r#"{"a":[true,"x"]} 7 "é""#,
        r#"{"a":[2.0,1e40],"b":"\u007f\u0000","a":[0.5,2.0]}"#,
    ];
    let mut answered = 0;
    cases(600, |random| {
        let (filter, input) = (filter(random, 3), random.pick(&inputs));
        let pieces = [".", "?", "[", "]", "(", ")", ",", ":", "|", "a", "$", "0", "-", "\\u00e9"];
        let filter = if random.below(2) == 0 { random.mutated(&filter, &pieces) } else { filter };
        let switch = random.pick(&["-M", "-r", "-c", "-e"]);
        let arguments = [switch, "--arg", "v", "a", "--argjson", "n", "1", &filter];
        if let Some(answer) = ours(&arguments, input) {
            assert_eq!(answer, real(&arguments, input), "{arguments:?} on {input}");
            answered += 1;
        }
    });
    assert!(answered > 100, "{answered}");
}

#[test]
fn all_else_is_left_to_the_real_jq() {
    let doubling = "[., .] | ".repeat(40) + "length";
    for filter in
        [".a.s.t", ".a[0]", ".a-b", ".1", "$v", "lenght", "{a: .b // 1}", "1.0", ".a\r", &doubling]
    {
        assert_eq!(ours(&[filter], INPUT), None, "{filter}");
    }
    for input in ["<html>", r#"{"a":1.0}"#, r#"{"a":9007199254740993}"#, "[]", r#"{"a":"\u007f"}"#]
    {
        assert_eq!(ours(&[".a"], input), None, "{input}");
    }
    assert_eq!(ours(&["-e", ".b // empty"], INPUT), None);
    assert_eq!(ours(&["-e", ".b"], ""), None);
    assert_eq!(ours(&["-s", ".b"], INPUT), None);
    for filter in ["$label", ".a?//1", ".e2", ".a.list. [0]"] {
        assert_eq!(ours(&["--arg", "label", "x", filter], INPUT), None, "{filter}");
    }
}

#[test]
fn only_a_call_whose_inputs_are_all_known_is_an_invocation() {
    let reads = |call: &str| {
        let argv = argv(&call.split_whitespace().collect::<Vec<_>>());
        Invocation::of(&argv).map(|it| (it.files.len(), it.reads_stdin()))
    };
    assert_eq!(reads("-r --arg a -b .x"), Some((0, true)));
    assert_eq!(reads("-c .x a.json b.json"), Some((2, false)));
    assert_eq!(reads("-nc {}"), Some((0, false)));
    for call in ["env.HOME", "-n inputs", "-f filter.jq", "--slurpfile a b .", "now", ""] {
        assert_eq!(reads(call), None, "{call}");
    }
    assert!(Invocation::of(&["sed".into(), "p".into()]).is_none());
}
