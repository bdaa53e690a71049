//! Programs that run another program, or a script.

use std::ops::Range;

use super::{Command, Part, Word};

pub const SHELLS: [&str; 3] = ["bash", "sh", "dash"];

/// The index of the script in `bash [OPTION…] SCRIPT`.
pub fn script_operand(argv: &[String]) -> Option<usize> {
    let mut index = 1;
    loop {
        let argument = argv.get(index)?;
        match argument.strip_prefix(['-', '+']) {
            None => return Some(index),
            Some("" | "-") => return (index + 1 < argv.len()).then_some(index + 1),
            Some(long) if long.starts_with('-') => index += 1,
            Some(flags) if flags.contains(['c', 's']) => return None,
            Some(flags) => index += if flags.ends_with(['o', 'O']) { 2 } else { 1 },
        }
    }
}

/// The last part of a path, if that is plain text.
pub fn base_name(word: &Word) -> Option<&str> {
    let Part::Text(last) = word.parts.last()? else { return None };
    match last.rsplit_once('/') {
        Some((_, name)) => Some(name),
        None => word.literal.as_deref(),
    }
}

/// A wrapper's options that take the next word, and how many operands precede the program.
fn syntax(name: &str) -> Option<(&'static [&'static str], usize)> {
    Some(match name {
        "sudo" => (&["-u", "-g", "-C", "-D", "-p", "-R", "-T", "-U", "--user", "--group"], 0),
        "timeout" | "gtimeout" => (&["-s", "-k", "--signal", "--kill-after"], 1),
        "env" => (&["-u", "-C", "--unset", "--chdir"], 0),
        "xargs" => {
            (&["-I", "-n", "-P", "-L", "-d", "-E", "-s", "-a", "--max-args", "--max-procs"], 0)
        }
        "time" => (&["-f", "-o", "--format", "--output"], 0),
        "nice" => (&["-n"], 0),
        "stdbuf" => (&["-i", "-o", "-e"], 0),
        "exec" => (&["-a"], 0),
        "command" | "builtin" | "nohup" | "setsid" => (&[], 0),
        _ => return None,
    })
}

/// The index of the program that the words finally run.
pub fn program_at(words: &[Word]) -> usize {
    let mut at = 0;
    while let Some(next) = wrapped_at(words, at) {
        at = next;
    }
    at
}

fn wrapped_at(words: &[Word], wrapper: usize) -> Option<usize> {
    let name = base_name(words.get(wrapper)?)?;
    let (valued, mut operands) = syntax(name)?;
    let mut at = wrapper + 1;
    loop {
        let word = words.get(at)?;
        let text = word.prefix();
        // The `{fd}` of `exec {fd}> file`.
        let is_descriptor_name = name == "exec" && text.starts_with('{');
        if name == "command" && text.starts_with('-') && text.contains(['v', 'V']) {
            return None;
        } else if word.literal.as_deref().is_some_and(|it| takes_next_word(it, valued)) {
            at += 1;
        } else if !text.starts_with('-') && !text.contains('=') && !is_descriptor_name {
            let Some(left) = operands.checked_sub(1) else { return Some(at) };
            operands = left;
        }
        at += 1;
    }
}

/// In `-iu`, the last letter takes a value unless one before it has taken the rest of the word.
fn takes_next_word(word: &str, valued: &[&str]) -> bool {
    let is_valued = |letter| valued.iter().any(|it| it.len() == 2 && it.ends_with(letter));
    match word.strip_prefix('-').filter(|it| !it.starts_with('-')) {
        Some(letters) => letters.find(is_valued).is_some_and(|at| at + 1 == letters.len()),
        None => valued.contains(&word),
    }
}

/// The indexes of the words that are a script, if it starts with text that can be parsed.
pub fn script_words(command: &Command) -> Option<Range<usize>> {
    let arguments = command.arguments();
    let is_option = |word: &Word| word.prefix().starts_with('-');
    let words = match command.program()? {
        "eval" => 0..arguments.len(),
        "trap" => {
            let at = usize::from(arguments.first()?.is("--"));
            (arguments.len() > at + 1).then_some(at..at + 1)?
        }
        name if SHELLS.contains(&name) => {
            let mut has_c = false;
            let mut at = 0;
            while let Some(option) = arguments.get(at).filter(|it| is_option(it)).map(Word::prefix)
            {
                let is_short = !option.starts_with("--");
                has_c |= is_short && option.contains('c');
                at += 1 + usize::from(is_short && option.contains(['o', 'O']));
            }
            has_c.then_some(at..at + 1)?
        }
        _ => return None,
    };
    let first = arguments.get(words.start)?;
    let skipped = command.program_at + 1;
    (!first.prefix().is_empty() && !is_option(first))
        .then(|| skipped + words.start..skipped + words.end)
}
