//! Answers the plainest calls of `seq`, `dirname` and `basename` without starting them. Every version prints these alike.

use crate::fakes::{Action, base_name};

/// A longer list is left to the real `seq`, which a reader can cut short.
const LONGEST: i32 = 10_000;

/// `None` for a call that is left to the real tool.
pub fn answer(argv: &[String]) -> Option<Vec<Action>> {
    let (name, operands) = argv.split_first()?;
    let text = match (base_name(name), operands) {
        ("seq", _) => count(operands)?,
        ("dirname", [path]) if is_operand(path) => format!("{}\n", split(path).0),
        ("basename", [path]) if is_operand(path) => format!("{}\n", split(path).1),
        _ => return None,
    };
    Some(printing(text))
}

pub fn printing(text: String) -> Vec<Action> {
    vec![Action::Stdout(text.into()), Action::Exit(0)]
}

/// Whether it is `date +%s`, with which most deadlines are kept.
pub fn asks_for_seconds(argv: &[String]) -> bool {
    matches!(argv, [name, format] if base_name(name) == "date" && format == "+%s")
}

/// `seq [FIRST [STEP]] LAST` over whole numbers, counting up.
fn count(operands: &[String]) -> Option<String> {
    let plain = |word: &String| word.parse().ok().filter(|it: &i32| it.to_string() == *word);
    let (first, step, last) = match operands.iter().map(plain).collect::<Option<Vec<_>>>()?[..] {
        [last] => (1, 1, last),
        [first, last] => (first, 1, last),
        [first, step @ 1..=i32::MAX, last] => (first, step, last),
        _ => return None,
    };
    (last.saturating_sub(first) / step < LONGEST).then(|| {
        (first..=last).step_by(step as usize).map(|number| format!("{number}\n")).collect()
    })
}

/// A path whose last part is a name, so that nothing depends on how a version treats odd ones.
fn is_operand(path: &str) -> bool {
    !path.starts_with('-') && !path.contains("//") && !matches!(base_name(path), "" | "." | "..")
}

/// The folder and the name.
fn split(path: &str) -> (&str, &str) {
    match path.rsplit_once('/') {
        Some(("", name)) => ("/", name),
        parts => parts.unwrap_or((".", path)),
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    fn words(call: &str) -> Vec<String> {
        call.split(' ').map(String::from).collect()
    }

    fn really(argv: &[String]) -> Vec<Action> {
        let real = Command::new(&argv[0]).args(&argv[1..]).output().unwrap();
        vec![Action::Stdout(real.stdout), Action::Exit(real.status.code().unwrap() as u8)]
    }

    #[test]
    fn a_plain_call_gives_what_the_real_tool_gives() {
        let counts = ["seq 3", "seq 0", "seq 2 5", "seq 5 2", "seq -2 1", "seq 0 5 21", "seq 7 7"];
        for call in counts.into_iter().chain(["dirname a/b", "dirname /a", "basename ./a.sh"]) {
            assert_eq!(answer(&words(call)), Some(really(&words(call))), "{call}");
        }
    }

    #[test]
    fn any_path_that_is_answered_is_split_as_the_real_tools_split_it() {
        crate::random::cases(200, |random| {
            let path = random.text(&["/", "/", "a", ".", "..", "-", " ", "é", "\n"], 6);
            for argv in ["dirname", "basename"].map(|name| [name.into(), path.clone()]) {
                if let Some(answer) = answer(&argv) {
                    assert_eq!(answer, really(&argv), "{argv:?}");
                }
            }
        });
    }

    #[test]
    fn all_else_is_left_to_the_real_tool() {
        let counts =
            ["seq", "seq -w 3", "seq 01 3", "seq 1.5", "seq 3 -1 1", "seq 1 ", "seq 99999"];
        for call in counts.into_iter().chain(["dirname", "dirname a b", "basename a.sh .sh"]) {
            assert_eq!(answer(&words(call)), None, "{call}");
        }
    }
}
