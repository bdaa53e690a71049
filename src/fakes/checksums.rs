//! `sha256sum -c` and kin. A placeholder verifies, and true data is left to the real program.

use super::actions::{fail, print_line};
use super::args::{Args, split_program};
use super::placeholder::{is_failed_download, is_placeholder};
use super::web::{names_stdin, read_input};
use super::{Action, Surroundings};

pub const TOOLS: &str = "md5sum sha1sum sha224sum sha256sum sha384sum sha512sum b2sum shasum";

/// The options, and the list of sums if the call checks one.
fn parse(words: &[String]) -> (Args<'_>, Option<&str>) {
    let args = Args::parse(words, "a algorithm l length");
    let list = args.has("c check").then(|| args.operands.first().copied().unwrap_or("-"));
    (args, list)
}

pub fn reads_stdin(argv: &[String]) -> bool {
    parse(split_program(argv).1).1.is_some_and(names_stdin)
}

pub fn succeed(argv: &[String], around: &mut dyn Surroundings) -> Vec<Action> {
    let (tool, words) = split_program(argv);
    let (args, list) = parse(words);
    let Some(list) = list.and_then(|list| read_input(around, list)) else {
        return vec![Action::RunReal];
    };
    if is_placeholder(&list) {
        return Vec::new();
    }
    let list = String::from_utf8_lossy(&list);
    let mut involves_placeholder = false;
    let mut verdicts = Vec::new();
    for (sum, name) in list.lines().filter_map(|line| line.trim().split_once(' ')) {
        let name = name.trim_start_matches([' ', '*']);
        let content = around.read(name);
        involves_placeholder |=
            is_placeholder(sum.as_bytes()) || content.as_deref().is_some_and(is_placeholder);
        match content {
            None if args.has("ignore-missing") => {}
            None => verdicts.push((name, "FAILED open or read")),
            Some(content) => {
                verdicts.push((name, if is_failed_download(&content) { "FAILED" } else { "OK" }))
            }
        }
    }
    if !involves_placeholder {
        return vec![Action::RunReal];
    }
    let shown = verdicts
        .iter()
        .filter(|(_, verdict)| !(args.has("s status") || args.has("q quiet") && *verdict == "OK"));
    let mut actions: Vec<_> =
        shown.map(|(name, verdict)| print_line(format!("{name}: {verdict}"))).collect();
    let failures = verdicts.iter().filter(|(_, verdict)| *verdict != "OK").count();
    if failures > 0 {
        actions.extend(fail(
            1,
            format!("{tool}: WARNING: {failures} computed checksum did NOT match"),
        ));
    }
    actions
}
