//! Lets a script read the `$?` of a command that has failed.

use super::edit::{Edit, Patch, line_around};
use super::statement::Statement;
use crate::shell::{Command, CommandKind, Frame, StatusRead};

/// `None` if nothing reads the statement's status. With no patches, it is read in a way that has no plain repair.
pub fn patches(statement: &Statement) -> Option<Vec<Patch>> {
    let script = statement.script;
    let is_of_it = |read: &&StatusRead| {
        read.follows.contains(&statement.first.id) && read.span.bytes.start >= statement.bytes.end
    };
    let reads: Vec<_> = script.hints.status_reads.iter().filter(is_of_it).collect();
    let reader = script.holder_of(reads.first()?.span.bytes.start)?;
    // After `if …; fi` the status may also be that of another branch.
    let is_own =
        reads.iter().all(|read| read.follows.clone().all(|id| statement.ids.contains(&id)));
    let subshells = |it: &Command| it.frames.iter().filter(|it| **it == Frame::Subshell).count();
    let is_whole_subshell = script.text.get(statement.bytes.clone())?.starts_with('(');
    // A variable that is set in a subshell is lost to a reader outside it.
    let is_in_reach = is_whole_subshell || subshells(statement.first) <= subshells(reader);
    let patch = match reads[..] {
        _ if !is_own || !is_in_reach => None,
        [read] => as_condition(statement, reader)
            .or_else(|| into_own_variable(statement, reader))
            .or_else(|| into_new_variable(statement, &[read])),
        _ => into_new_variable(statement, &reads),
    };
    Some(patch.into_iter().collect())
}

fn between<'s>(statement: &Statement<'s>, reader: &Command) -> Option<&'s str> {
    statement.script.text.get(statement.bytes.end..reader.span.bytes.start)
}

/// `cmd` and `if [ $? -ne 0 ]` become `if ! cmd`.
fn as_condition(statement: &Statement, reader: &Command) -> Option<Patch> {
    let script = statement.script;
    let words: Vec<_> = reader.words.iter().map(|word| word.text.trim_matches('"')).collect();
    let opening = match words[..] {
        ["[" | "[[", "$?", "-eq" | "=" | "==", "0", _] => "if ",
        ["[" | "[[", "$?", "-ne" | "!=" | "-gt", "0", _] => "if ! ",
        _ => return None,
    };
    let rest = script.text.get(reader.span.bytes.end..)?;
    let is_whole_condition = between(statement, reader)?.replace(';', " ").trim() == "if"
        && rest.trim_start_matches([';', ' ', '\n', '\t']).starts_with("then");
    is_whole_condition.then(|| {
        let test = statement.bytes.end..reader.span.bytes.end;
        vec![Edit::insert(statement.bytes.start, opening), Edit::replace(test, "")]
    })
}

/// `cmd` and `rc=$?` become `rc=0` and `cmd || rc=$?`.
fn into_own_variable(statement: &Statement, reader: &Command) -> Option<Patch> {
    let (script, [assignment]) = (statement.script, &reader.assignments[..]) else { return None };
    let (name, value) = (&assignment.name, &assignment.value.text);
    let declaration = match reader.kind {
        CommandKind::Assignment => "",
        CommandKind::Declaration if script.source(reader) == format!("local {name}={value}") => {
            "local "
        }
        _ => return None,
    };
    let is_status = ["$?", "${PIPESTATUS[0]}"].contains(&value.trim_matches('"'));
    let commands = script.hints.commands_in(&statement.ids);
    if !is_status || commands.iter().flat_map(Command::variables).any(|it| it == name) {
        return None;
    }
    let (gap, catch) = (between(statement, reader)?, format!("{name}={value}"));
    let mut patch =
        vec![script.put_before(statement.bytes.start, &format!("{declaration}{name}=0"))];
    if gap.replace(';', " ").trim().is_empty() {
        let joined = statement.bytes.end..reader.span.bytes.end;
        patch.push(Edit::replace(joined, format!(" || {catch}")));
    } else {
        // A comment or a here-document lies between, so the reader's line goes as a whole.
        let ends_line = line_around(&script.text, reader.span.bytes.end).1.trim().is_empty();
        (script.starts_line(reader.span.bytes.start) && ends_line).then_some(())?;
        let line = statement.bytes.end + gap.trim_end().len()..reader.span.bytes.end;
        patch.extend([statement.or_else(&catch), Edit::replace(line, "")]);
    }
    Some(patch)
}

fn into_new_variable(statement: &Statement, reads: &[&StatusRead]) -> Option<Patch> {
    let script = statement.script;
    let name = script.fresh_name("exit_code");
    let mut patch = vec![
        script.put_before(statement.bytes.start, &format!("{name}=0")),
        statement.or_else(&format!("{name}=$?")),
    ];
    for read in reads {
        let word = script.text.get(read.span.bytes.clone()).filter(|_| !read.is_pipestatus)?;
        let text = match word {
            "$?" => format!("\"${name}\""),
            _ if word.ends_with("$?\"") => word.replace("$?", &format!("${name}")),
            _ => word.replace("$?", &format!("${{{name}}}")),
        };
        (text != word).then_some(())?;
        patch.push(Edit::replace(read.span.bytes.clone(), text));
    }
    Some(patch)
}
