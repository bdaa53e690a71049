//! Which commands of a script can run at all. A large script often serves many steps, each with its own subcommand.

use std::collections::BTreeSet;

use super::{Runs, Script, Site};
use crate::fakes;
use crate::shell::{Command, Expansion, Frame, Part, Word};

/// For each command of each script, whether the step can lead to it. `sites` are those that it is known to reach.
pub fn live_commands(scripts: &[Script], sites: &[Site]) -> Vec<Vec<bool>> {
    // A call that was made from another subcommand's arm shows that the text has been misread.
    let fits = |index: usize, given: &[&str]| {
        let mut own = sites.iter().filter(|site| site.script == index);
        own.all(|site| {
            !is_for_another(&scripts[index], scripts[index].command(site.command), given)
        })
    };
    let of_script = |(index, script)| subcommands(script, scripts).filter(|it| fits(index, it));
    let subcommands: Vec<_> = scripts.iter().enumerate().map(of_script).collect();
    let mut live: Vec<_> = scripts.iter().map(|it| vec![false; it.hints.commands.len()]).collect();
    let functions = scripts.iter().enumerate().flat_map(|(index, script)| {
        script.hints.functions.iter().enumerate().map(move |(number, it)| (&it.name, index, number))
    });
    let mut uncalled: Vec<_> = functions.collect();
    // Each script's top level, and then each function that a live command names.
    let mut bodies: Vec<_> = (0..scripts.len()).map(|index| (index, None)).collect();
    let entered =
        |site: &Site| (site.script, scripts[site.script].command(site.command).function());
    bodies.extend(sites.iter().map(entered).filter(|it| it.1.is_some()).collect::<BTreeSet<_>>());
    while let Some((index, function)) = bodies.pop() {
        let (script, given) = (&scripts[index], subcommands[index].as_deref());
        for command in script.hints.commands.iter().filter(|it| it.function() == function) {
            if given.is_none_or(|given| !is_for_another(script, command, given)) {
                live[index][command.id] = true;
                let words = naming_words(script, command);
                // `"$@"` calls whichever function the script is given.
                let dispatches =
                    given.is_none() && function.is_none() && script.runs(command) == Runs::Unknown;
                let called = uncalled.extract_if(.., |&mut (name, owner, _)| {
                    dispatches && owner == index || words.iter().any(|word| may_be(word, name))
                });
                bodies.extend(called.map(|(_, index, number)| (index, Some(number))));
            }
        }
    }
    live
}

/// The words that may name a function. One can be given to `trap`, a wrapper or a script, but not to a known tool.
fn naming_words<'c>(script: &Script, command: &'c Command) -> Vec<&'c Word> {
    let is_tool = script.runs(command) == Runs::Fake && fakes::profile(&command.known_argv()).known;
    command.all_words().take(if is_tool { command.program_at + 1 } else { usize::MAX }).collect()
}

/// `test_$group` may be any name that starts so.
fn may_be(word: &Word, name: &str) -> bool {
    let start = word.prefix();
    word.is(name)
        || word.literal.is_none() && start.ends_with(['_', '-', ':']) && name.starts_with(start)
}

/// The first argument that each start of the script gives it. `None` unless all are plain text.
fn subcommands<'s>(script: &Script, all: &'s [Script]) -> Option<Vec<&'s str>> {
    let name = script.file.rsplit('/').next().filter(|_| !script.is_sourced)?;
    let restarts = |it: &Command| {
        it.argv().first().is_some_and(|word| word.reads("0") || word.reads("BASH_SOURCE"))
    };
    // Either leads into another subcommand's arm.
    if script.text.contains(";&") || script.hints.commands.iter().any(restarts) {
        return None;
    }
    let first_argument = |starter: &'s Command| {
        let mut from_name = starter.words.iter().skip_while(|word| !word.text.contains(name));
        from_name.nth(1)?.literal.as_deref().filter(|it| !it.is_empty())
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
        [Part::Variable { name, expansion: Expansion::Plain | Expansion::Default(_) }] => {
            Some(name.clone())
        }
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
    let changes_them = |it: &Command| {
        it.runs_any(&["shift"])
            || it.runs_any(&["set"]) && it.literal_words().any(|word| word == "--")
    };
    let is_untouched = |place: &Command| {
        let mut before = script.hints.commands[..place.id].iter();
        script.hints.loops_around(place).next().is_none()
            && !before.any(|it| it.function() == place.function() && changes_them(it))
    };
    let hands_them_on = |caller: &&Command| {
        let is_all = |word: &Word| ["\"$@\"", "\"${@}\"", "$@"].contains(&word.text.as_str());
        caller.function().is_none()
            && caller.arguments().first().is_some_and(is_all)
            && is_untouched(caller)
    };
    let callers = script.callers_of(command);
    is_untouched(command)
        && (command.function().is_none()
            || !callers.is_empty() && callers.iter().all(hands_them_on))
}
