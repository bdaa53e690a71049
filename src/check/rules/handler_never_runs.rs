//! Code for a failure that `-e` ends the step before.

use super::handlers::{Handling, holds_for};
use super::syntax::{is_silenced, substitution_of, writes_for_later_steps};
use crate::check::finding::Level;
use crate::check::rule::{Draft, Examine, Rule, described, examples};
use crate::shell::{
    Command, Frame, Ids, StatusRead, fails_on_http_error, has_letter, prints_http_status,
};
use crate::sweep::{Retry, Runs, Script, Site, Study};
use crate::trace::Fault;

pub const RULE: Rule = Rule {
    name: "handler-never-runs",
    summary: "`-e` ends the step before the code that handles the failure",
    why: "Under `-e` a failing command ends the script, so a later `$?` is always 0, and a test for an empty value is \
          never reached when `grep` finds nothing, nor one of the HTTP status after `curl -f`. \
          It is an error where a status handler would have carried on, \
          recovered or written an output, and a warning for the other handlers or where captured output is lost. \
          Where only a message is lost it is a note.",
    fix: "catch the status on the same line: `rc=0; cmd || rc=$?`, or `if ! cmd; then …`",
    examples: examples!("handler-never-runs"),
    examine: Examine::Step(examine),
};

/// A command whose failure the script expects.
struct Expected<'s> {
    culprit: &'s Command,
    /// The statement that holds it.
    statement: Ids,
    handler: &'s Command,
    handling: Handling,
    sign: Sign,
}

/// What the handler looks at.
#[derive(Clone, Copy, PartialEq)]
enum Sign {
    Status,
    Emptiness,
    HttpStatus,
    /// The HTTP status `000`.
    NoAnswer,
}

fn examine(study: &Study, retries: &[Retry]) -> Vec<Draft> {
    let in_script = |script: &Script| {
        let is_probe = |it: &Expected| {
            retries.iter().any(|retry| {
                std::ptr::eq(retry.script, script)
                    && retry.probes.iter().any(|site| it.statement.contains(&site.command))
            })
        };
        let expected = script
            .hints
            .status_reads
            .iter()
            .filter_map(|read| by_status(study, script, read))
            .chain(script.hints.commands.iter().filter_map(|it| {
                by_emptiness(study, script, it).or_else(|| by_http_status(study, script, it))
            }));
        expected
            .filter(|it| it.handling > Handling::Fails && !is_probe(it))
            .filter_map(|it| drill(study, script, &it))
            .collect::<Vec<_>>()
    };
    study.scripts.iter().flat_map(in_script).collect()
}

fn by_status<'s>(study: &Study, script: &'s Script, read: &StatusRead) -> Option<Expected<'s>> {
    let can_fail = |it: &&Command| {
        script.runs(it) == Runs::Fake
            || it.runs_any(&["grep", "diff", "cmp", "jq"])
            || it.runs_any(&["wait"]) && !it.arguments().is_empty()
            || it.runs_any(&["bash", "sh"]) && it.script.is_empty()
    };
    let is_decisive = |it: &&Command| {
        study.is_fatal(script, it)
            && (substitution_of(it).is_none() || script.assignment_of(it).is_some())
    };
    let culprit =
        script.hints.commands_in(&read.follows).iter().filter(can_fail).find(is_decisive)?;
    let reader = script.holder_of(read.span.bytes.start)?;
    let test = script
        .tests_of(reader.id)
        .find(|test| holds_for(test, "1").is_some())
        .or_else(|| script.test_after(reader, "1"));
    let flow = script.flow(reader.id, false);
    let is_recorded = flow.commands.iter().any(|&id| writes_for_later_steps(script.command(id)));
    let is_case_word = script
        .hints
        .cases
        .iter()
        .any(|case| case.word.variables.iter().any(|name| flow.variables.contains(name)));
    let is_passed_on =
        flow.commands.iter().any(|&id| script.command(id).runs_any(&["exit", "return"]));
    let handling = match test.and_then(|test| script.handling(test, "1")) {
        _ if is_recorded => Handling::Acts,
        Some(handling) if is_passed_on => handling.min(Handling::Explains),
        Some(handling) => handling,
        None if is_case_word => Handling::Explains,
        None => Handling::Fails,
    };
    let collects = test.is_some_and(|test| script.calls_after(test, "1"));
    let handling = if collects { handling.max(Handling::Collects) } else { handling };
    Some(Expected {
        culprit,
        statement: read.follows.clone(),
        handler: reader,
        handling,
        sign: Sign::Status,
    })
}

fn by_emptiness<'s>(
    study: &Study,
    script: &'s Script,
    culprit: &'s Command,
) -> Option<Expected<'s>> {
    let is_search =
        culprit.runs_any(&["grep", "egrep"]) && !has_letter(culprit.literal_words(), 'c');
    let may_find_nothing = is_search
        || is_silenced(culprit)
            && (script.runs(culprit) == Runs::Fake || culprit.runs_any(&["ls", "cat"]));
    let assignment = script
        .assignment_of(culprit)
        .filter(|_| may_find_nothing && study.is_fatal(script, culprit))?;
    let test = script.test_after(assignment, "")?;
    // A silenced call may fail for other reasons, and a script that only asks for a value has not planned for those.
    if !is_search && holds_for(test, "") != Some(true) {
        return None;
    }
    let statement = assignment.id..script.printer_of(culprit).id + 1;
    Some(Expected {
        culprit,
        statement,
        handler: script.command(test.command?),
        handling: script.handling(test, "")?,
        sign: Sign::Emptiness,
    })
}

/// `code=$(curl -f -w '%{http_code}' …)`, with an `if` for the bad codes that `-f` makes fatal. Without `-f`
/// only a dead server is, which matters where the script has another to try.
fn by_http_status<'s>(
    study: &Study,
    script: &'s Script,
    curl: &'s Command,
) -> Option<Expected<'s>> {
    let is_candidate = curl.runs_any(&["curl"]) && prints_http_status(curl.texts());
    let assignment =
        script.assignment_of(curl).filter(|_| is_candidate && study.is_fatal(script, curl))?;
    let mut readers = script.flow(curl.id, false).commands.into_iter().filter(|&id| id > curl.id);
    let (handler, branches) = readers.find_map(|id| {
        script.command(id).frames.iter().find_map(|frame| match frame {
            Frame::Condition { on_success, on_failure, .. } => {
                Some((script.command(id), [on_success, on_failure]))
            }
            _ => None,
        })
    })?;
    let tells_errors =
        |word: &str| word.parse::<u16>().is_ok_and(|code| code == 200 || code >= 299);
    handler.literal_words().any(tells_errors).then_some(())?;
    let tries_another = |ids: &Ids| {
        let is_probe = |it: &Command| it.runs_any(&["curl"]) && prints_http_status(it.texts());
        script.hints.commands_in(ids).iter().any(is_probe)
    };
    let is_for_errors = handler.literal_words().any(|word| word == "!=" || word == "-ne");
    let sign = match fails_on_http_error(curl.literal_words()) {
        true => Sign::HttpStatus,
        false => tries_another(branches[usize::from(!is_for_errors)]).then_some(Sign::NoAnswer)?,
    };
    let gives_up = branches.into_iter().any(|ids| script.fails_in(ids));
    Some(Expected {
        culprit: curl,
        statement: assignment.id..script.printer_of(curl).id + 1,
        handler,
        handling: if gives_up { Handling::Explains } else { Handling::Acts },
        sign,
    })
}

fn drill(study: &Study, script: &Script, it: &Expected) -> Option<Draft> {
    let is_behind_it = |site: &&Site| match it.culprit.runs_any(&["wait"]) {
        true => {
            site.command < it.culprit.id
                && study.command_of(site).frames.contains(&Frame::Background)
        }
        false => site.command == it.culprit.id,
    };
    let site = study.sites_in(script).find(is_behind_it);
    let name = site.map_or(it.culprit.program()?.into(), |site| site.name());
    let (scenario, fault) = match site {
        Some(site) if !site.profile.can_fail => return None,
        Some(site) if it.sign == Sign::HttpStatus => {
            (study.harmed(site, &[Fault::Http(503)]), described(Fault::Http(503)))
        }
        Some(site) => (study.failing(site), described(site.usual_failure())),
        None if it.culprit.runs_any(&["grep", "egrep", "ls"]) => {
            (study.denying(script, it.culprit), "finds nothing".into())
        }
        None => (study.denying(script, it.culprit), "exits 1".into()),
    };
    let run = study.dies_at(script, |stop| it.statement.contains(&stop.id), scenario)?;
    let (level, lost) = match it.handling {
        // A search may never come up empty in real life.
        Handling::Acts => (
            if it.sign == Sign::Status { Level::Error } else { Level::Warning },
            "the code that handles it",
        ),
        Handling::Collects => (Level::Warning, "the calls that follow a failure"),
        _ if it.sign == Sign::Status && script.assignment_of(it.culprit).is_some() => {
            (Level::Warning, "its output is shown")
        }
        _ => (Level::Note, "the message that explains it"),
    };
    let draft = Draft::new(
        level,
        &script.file,
        script.line_of(it.culprit),
        format!("`{name}` {fault}, and `-e` ends the step before {lost}"),
    )
    .related(script.line_of(it.handler), "this is never reached when it is needed")
    .injected(format!("`{name}` {fault}"))
    .promised(match it.sign {
        Sign::Status => "the script looks at the status, and handles a failure",
        Sign::Emptiness => "the script handles an empty value",
        Sign::NoAnswer => "the script tries another address",
        Sign::HttpStatus => "the script looks at the HTTP status, and handles an error",
    })
    .happened(format!(
        "`-e` ended the script here with status {}",
        run.step().exit_code.unwrap_or(1)
    ))
    // Within a step it is one habit.
    .cause(format!(
        "{} {level:?}",
        if level == Level::Error { study.subject.step.place.line } else { 0 }
    ))
    .proved_by(&run);
    Some(match it.sign {
        Sign::Status => draft,
        Sign::NoAnswer => draft.fix("write `code=$(curl …) || code=000`"),
        Sign::Emptiness => {
            draft.fix("let the assignment succeed with an empty value: `X=$(…) || true`")
        }
        Sign::HttpStatus => draft.fix("leave out `-f`, since the script tests the code itself"),
    })
}
