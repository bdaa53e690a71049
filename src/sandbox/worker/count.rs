//! Answers `seq` over whole numbers, with which most retry loops begin, without starting it.

use crate::fakes::Action;

use super::sites::base_name;

/// A longer list is left to the real `seq`, which a reader can cut short.
const LONGEST: i32 = 10_000;

/// What `seq [FIRST [STEP]] LAST` does, counting up. `None` for any other call.
pub fn answer(argv: &[String]) -> Option<Vec<Action>> {
    let (_, operands) = argv.split_first().filter(|(name, _)| base_name(name) == "seq")?;
    let plain = |word: &String| word.parse().ok().filter(|it: &i32| it.to_string() == *word);
    let (first, step, last) = match operands.iter().map(plain).collect::<Option<Vec<_>>>()?[..] {
        [last] => (1, 1, last),
        [first, last] => (first, 1, last),
        [first, step @ 1..=i32::MAX, last] => (first, step, last),
        _ => return None,
    };
    (last.saturating_sub(first) / step < LONGEST).then(|| {
        let numbers = (first..=last).step_by(step as usize);
        let lines: String = numbers.map(|number| format!("{number}\n")).collect();
        vec![Action::Stdout(lines.into()), Action::Exit(0)]
    })
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    fn words(call: &str) -> Vec<String> {
        call.split(' ').map(String::from).collect()
    }

    #[test]
    fn a_count_gives_what_the_real_seq_gives() {
        for call in ["seq 3", "seq 0", "seq 2 5", "seq 5 2", "seq -2 1", "seq 0 5 21", "seq 7 7"] {
            let argv = words(call);
            let real = Command::new("seq").args(&argv[1..]).output().unwrap();
            let real =
                [Action::Stdout(real.stdout), Action::Exit(real.status.code().unwrap() as u8)];
            assert_eq!(answer(&argv), Some(real.into()), "{call}");
        }
    }

    #[test]
    fn all_else_is_left_to_the_real_seq() {
        for call in ["seq", "seq -w 3", "seq 01 3", "seq 1.5", "seq 3 -1 1", "seq 1 ", "seq 99999"]
        {
            assert_eq!(answer(&words(call)), None, "{call}");
        }
    }
}
