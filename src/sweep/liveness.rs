//! Which commands of a script can run at all. A large script often serves many steps, each with its own subcommand.

use super::Script;
use crate::shell::{Command, Frame, Part, Word};

/// For each command of each script, whether the step can lead to it.
pub fn live_commands(scripts: &[Script]) -> Vec<Vec<bool>> {
    let subcommands: Vec<_> = scripts.iter().map(|it| subcommands(it, scripts)).collect();
    let mut live: Vec<_> = scripts.iter().map(|it| vec![false; it.hints.commands.len()]).collect();
    let functions = scripts.iter().enumerate().flat_map(|(index, script)| {
        script.hints.functions.iter().enumerate().map(move |(number, it)| (&it.name, index, number))
    });
    let mut uncalled: Vec<_> = functions.collect();
    // Each script's top level, and then each function that a live command names.
    let mut bodies: Vec<_> = (0..scripts.len()).map(|index| (index, None)).collect();
    while let Some((index, function)) = bodies.pop() {
        let (script, given) = (&scripts[index], subcommands[index].as_deref());
        for command in script.hints.commands.iter().filter(|it| it.function() == function) {
            if given.is_none_or(|given| !is_for_another(script, command, given)) {
                live[index][command.id] = true;
                let called = uncalled.extract_if(.., |it| may_call(script, command, it.0));
                bodies.extend(called.map(|(_, index, number)| (index, Some(number))));
            }
        }
    }
    live
}

/// A name may also be given to `trap`, `xargs` or a wrapper, or be put together from a variable.
fn may_call(script: &Script, command: &Command, name: &str) -> bool {
    let computed = command.words.first().filter(|it| it.literal.is_none()).map(Word::prefix);
    let is_in_name = |it: char| it.is_alphanumeric() || it == '_';
    let text = script.source(command);
    let is_whole = |(at, _): (usize, &str)| {
        !text[..at].ends_with(is_in_name) && !text[at + name.len()..].starts_with(is_in_name)
    };
    text.match_indices(name).any(is_whole)
        || computed.is_some_and(|start| !start.is_empty() && name.starts_with(start))
}

/// The first argument that each start of the script gives it. `None` unless all are plain text.
fn subcommands<'s>(script: &Script, all: &'s [Script]) -> Option<Vec<&'s str>> {
    let name = script.file.rsplit('/').next().filter(|_| !script.is_sourced)?;
    let first_argument = |starter: &'s Command| {
        let mut from_name = starter.words.iter().skip_while(|word| !word.text.contains(name));
        from_name.nth(1)?.literal.as_deref()
    };
    let starters = all.iter().flat_map(|outer| outer.starters_of(script));
    starters.map(first_argument).collect::<Option<Vec<_>>>().filter(|it| !it.is_empty())
}

/// Whether a command is in an arm of `case $1` that none of these subcommands takes.
fn is_for_another(script: &Script, command: &Command, subcommands: &[&str]) -> bool {
    let may_match = |pattern: &Word| {
        let text = pattern.literal.as_deref();
        text.is_none_or(|text| text.contains(['*', '?', '[', '(']) || subcommands.contains(&text))
    };
    let is_passed_by = |frame: &Frame| {
        let &Frame::CaseArm { case, arm } = frame else { return false };
        let case = &script.hints.cases[case];
        is_first_argument(script, &case.word) && !case.arms[arm].patterns.iter().any(may_match)
    };
    command.frames.iter().any(is_passed_by) && has_scripts_arguments(script, command)
}

fn is_first_argument(script: &Script, word: &Word) -> bool {
    let variable = |word: &Word| match &word.parts[..] {
        [Part::Variable { name, .. }] => Some(name.clone()),
        _ => None,
    };
    let Some(name) = variable(word) else { return false };
    let mut setters =
        script.hints.commands.iter().filter(|it| it.written().contains(&name)).peekable();
    let copies_it = |setter: &Command| {
        let value = setter.assignments.iter().find(|it| it.name == name).map(|it| &it.value);
        value.and_then(variable).is_some_and(|it| it == "1")
    };
    name == "1" || setters.peek().is_some() && setters.all(copies_it)
}

/// Whether `$1` is still the script's own at a command.
fn has_scripts_arguments(script: &Script, command: &Command) -> bool {
    let hands_them_on = |caller: &&Command| {
        caller.function().is_none() && caller.arguments().first().is_some_and(|it| it.reads("@"))
    };
    let changes_them = |it: &Command| {
        it.runs_any(&["shift"])
            || it.runs_any(&["set"]) && it.literal_words().any(|word| word == "--")
    };
    let is_in_scope =
        |it: &&Command| it.function().is_none() || it.function() == command.function();
    script.callers_of(command).iter().all(hands_them_on)
        && script.hints.loops_around(command).next().is_none()
        && !script.hints.commands[..command.id].iter().filter(is_in_scope).any(changes_them)
}
