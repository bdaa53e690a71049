//! Programs that only start another: `sudo`, `doas`, `xvfb-run` and `time`.

use super::PassThrough;
use super::args::{Args, split_program};

/// Where the started command is in `argv`. `None` for other programs, and for forms that start nothing.
pub fn pass_through(argv: &[String]) -> Option<PassThrough> {
    let (name, words) = split_program(argv);
    let (valued, starts_nothing) = match name {
        "sudo" => (
            "u user g group h host p prompt C close-from D chdir R chroot T command-timeout U other-user r role t type",
            "l list v validate V version e edit K remove-timestamp help",
        ),
        "doas" => ("u C a", "C L"),
        "xvfb-run" => (
            "e error-file f auth-file n server-num p xauth-protocol s server-args w wait",
            "h help",
        ),
        "time" => ("f format o output", "V version help"),
        _ => return None,
    };
    let own_words = Args::parse(words, valued).first_operand_at?;
    if Args::parse(words.get(..own_words)?, valued).has(starts_nothing) {
        return None;
    }
    let assignments_at = own_words + 1;
    let assignments = argv
        .get(assignments_at..)?
        .iter()
        .position(|word| name != "sudo" || !is_assignment(word))?;
    Some(PassThrough { assignments_at, command_at: assignments_at + assignments })
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| !name.is_empty() && !name.contains('/'))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fakes::mock::words;

    #[test]
    fn the_command_is_found_past_options_and_assignments() {
        for (line, expected) in [
            ("sudo apt-get -V install", Some((1, 1))),
            ("/usr/bin/sudo -E -u app A=1 B=2 make X=3", Some((4, 6))),
            ("sudo -Huapp --preserve-env=PATH -- ls -l", Some((4, 4))),
            ("xvfb-run -a -s '-screen 0 1x1x8' npm test", Some((4, 4))),
            ("time -f %e -v make", Some((4, 4))),
            ("doas -u app id", Some((3, 3))),
            ("sudo -v", None),
            ("sudo -l make", None),
            ("sudo A=1", None),
            ("sudo -u", None),
            ("make all", None),
        ] {
            let found = pass_through(&words(line)).map(|at| (at.assignments_at, at.command_at));
            assert_eq!(found, expected, "{line}");
        }
    }
}
