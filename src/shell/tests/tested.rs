use super::hints;
use crate::shell::TestKind;

/// Each test as `[!]KIND LITERAL < VARIABLES AND COMMANDS`.
fn tests(script: &str) -> String {
    let hints = hints(script);
    let tests = hints.tests().into_iter().map(|test| {
        let value =
            |word: &crate::shell::Word| word.literal.clone().unwrap_or_else(|| word.text.clone());
        let kind = match &test.kind {
            TestKind::Compare { operator, against, .. } => {
                format!("{operator:?} {}", value(against))
            }
            TestKind::Regex(word) => format!("Regex {}", word.text),
            TestKind::Glob(word) => format!("Glob {}", value(word)),
            TestKind::CaseLabel(word) => format!("Case {}", value(word)),
            TestKind::Grep { pattern, options } => format!("Grep -{options} {}", value(pattern)),
            TestKind::Jq(filter) => format!("Jq {}", value(filter)),
            other => format!("{other:?} {}", value(test.subject.as_ref().unwrap())),
        };
        let applied = test.variables.join(" ");
        format!("{}{kind} < {}", if test.is_negated { "!" } else { "" }, applied.trim())
    });
    tests.collect::<Vec<_>>().join("; ")
}

#[test]
fn each_literal_comes_with_what_it_is_applied_to() {
    for (script, expected) in [
        ("[ \"$code\" = \"200\" ]", "Equal 200 < code"),
        ("[ 400 -le $(x) -o ! -z \"$a\" ]", "GreaterOrEqual 400 < ; !Empty \"$a\" < a"),
        ("test \"$a\" != ok", "NotEqual ok < a"),
        ("[[ $a =~ ^2[0-9]+\\.$ && $b != *\"up\"* ]]", "Regex ^2[0-9]+\\.$ < a; !Glob *up* < b"),
        ("[[ ! ($a == \"*\" || -n $b) ]]", "!Equal * < a; !NotEmpty $b < b"),
        ("(( a >= 500 ))", "GreaterOrEqual 500 < a"),
        ("case \"$s\" in ok|2??) ;; esac", "Case ok < s; Case 2?? < s"),
        ("x | grep -q PONG", "Grep -q PONG < "),
        ("echo \"$a\" | grep -m 1 -ve b", "!Grep -mve b < a"),
        ("jq -r --arg a b .status <<< \"$body\"", "Jq .status < body"),
        ("gh run view --jq .conclusion", "Jq .conclusion < "),
        ("[ -f a.txt ] && command -v az", "File('f') a.txt < ; Installed az < "),
    ] {
        assert_eq!(tests(script), expected, "{script}");
    }
}
