//! A value of several lines, written to `GITHUB_OUTPUT` or `GITHUB_ENV` as `name=value`.

use super::swallowed::Suspect;
use super::syntax::{substitution_of, writes_for_later_steps};
use crate::check::finding::Level;
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::shell::{Command, has_letter, prints_http_status};
use crate::sweep::{Retry, Run, Runs, Script, Study, Subject};
use crate::trace::Scenario;
use crate::workflow::Node;

pub const RULE: Rule = Rule {
    name: "output-spans-lines",
    summary: "A value of several lines is written as `name=value`",
    why: "The runner reads `GITHUB_OUTPUT` and `GITHUB_ENV` line by line, and fails the step at a line with no `=`. It \
          is a warning for values that really span lines: a server's reply, a list of files or commits, a message or a \
          body, and the two zeros of `grep -c … || echo 0`.",
    fix: "write it as `name<<DELIMITER`, the value and `DELIMITER`, or make it one line first",
    examples: examples!("output-spans-lines"),
    examine: Examine::Step(examine),
};

const TWO_LINES: &str = "first line\nsecond line";
const JSON_LINES: &str = "{\n  \"state\": \"ok\"\n}";
/// Texts that people write, and that events carry.
const PROSE: [&str; 6] = [
    "github.event.head_commit.message",
    "github.event.pull_request.body",
    "github.event.issue.body",
    "github.event.comment.body",
    "github.event.release.body",
    "github.event.review.body",
];
/// What scripts call a whole reply, as against one value fetched as plain text.
const DOCUMENTS: [&str; 8] =
    ["resp", "reply", "body", "json", "result", "content", "payload", "data"];

fn examine(study: &Study, _: &[Retry]) -> Vec<Draft> {
    let Some(script) = study
        .scripts
        .iter()
        .find(|script| script.hints.commands.iter().any(writes_for_later_steps))
    else {
        return Vec::new();
    };
    let replies = study.sites.iter().filter_map(|site| from_call(Suspect::of(study, site)));
    let counts =
        script.hints.commands.iter().filter_map(|command| from_count(study, script, command));
    let files =
        script.hints.commands.iter().filter_map(|command| from_file(study, script, command));
    replies.chain(counts).chain(files).chain(from_event(study, script)).collect()
}

/// The first `name=value` write that depends on a command.
fn writer_of<'s>(script: &'s Script, command: &Command) -> Option<&'s Command> {
    let flow = script.flow(command.id, false).commands.into_iter().map(|id| script.command(id));
    flow.into_iter().find(|it| {
        writes_for_later_steps(it) && it.arguments().iter().any(|word| word.prefix().contains('='))
    })
}

fn from_call(it: Suspect) -> Option<Draft> {
    let is_saved = it.command.redirects.iter().any(|it| it.operator == ">");
    (substitution_of(it.command).is_some() || is_saved).then_some(())?;
    let writer = writer_of(it.script, it.command)?;
    let has =
        |wanted: &[&str]| it.site.call.argv.iter().any(|word| wanted.contains(&word.as_str()));
    let mentions = |wanted: &[&str]| {
        it.site.call.argv.iter().any(|word| wanted.iter().any(|part| word.contains(part)))
    };
    let is_document = || {
        DOCUMENTS.iter().any(|word| {
            it.script
                .source(writer)
                .split('=')
                .next()
                .is_some_and(|name| name.to_lowercase().contains(word))
        })
    };
    let paths: Vec<_> = it.site.call.argv.iter().skip_while(|word| *word != "--").skip(1).collect();
    let names_one_file = matches!(paths[..], [path] if !path.contains('*') && (path.contains('.') || path.ends_with("file") || it.study.subject.repository.root().join(path).is_file()));
    let reply = match it.site.name().as_str() {
        "curl" | "wget" if is_document() && !prints_http_status(it.site.words()) => JSON_LINES,
        name if name.starts_with("git log")
            && (mentions(&["%B", "%b"])
                || !has(&["-1", "-n", "-n1"]) && !mentions(&["--max-count", "--grep"])) =>
        {
            TWO_LINES
        }
        name if name.starts_with("git ")
            && has(&["--name-only", "--name-status", "--porcelain", "--stat"])
            && !names_one_file =>
        {
            TWO_LINES
        }
        name if name.starts_with("gh ") && has(&[".body"]) => TWO_LINES,
        _ => return None,
    };
    drill(
        it.study,
        it.script,
        Some(writer),
        it.study.answering(it.site, reply),
        format!("`{}` prints more than one line", it.site.name()),
    )
}

fn from_count(study: &Study, script: &Script, grep: &Command) -> Option<Draft> {
    let fallback = script
        .fallback_of(grep)
        .filter(|_| grep.runs_any(&["grep"]) && has_letter(grep.literal_words(), 'c'))?;
    let echo = script.hints.commands_in(&fallback).first().filter(|it| it.runs_any(&["echo"]))?;
    let draft = drill(
        study,
        script,
        Some(writer_of(script, echo)?),
        study.deciding(script, grep, false),
        "`grep -c` prints 0, and the `|| echo` after it prints another line".into(),
    )?;
    Some(
        draft
            .related(script.line_of(grep), "this prints two lines when nothing matches")
            .fix("write `|| true` in place of `|| echo 0`: `grep -c` prints the 0 itself"),
    )
}

/// A text tool reads a file of the repository, which gives several lines as it stands.
fn from_file(study: &Study, script: &Script, tool: &Command) -> Option<Draft> {
    let is_there = |word: &&str| study.subject.repository.root().join(word).is_file();
    let is_captured = script.runs(tool) == Runs::RealTool && substitution_of(tool).is_some();
    let file = tool.literal_words().skip(1).filter(|_| is_captured).find(is_there)?;
    let writer = writer_of(script, tool)?;
    let is_refused = |run: &Run| {
        let step = run.step();
        complaint(run).is_some() && step.calls.is_empty() && step.footprint.assumed.is_empty()
    };
    // Exploring may have given the tool a reply, to get the step further.
    let first = study.runs_without_failures().next().map(|run| run.scenario.clone());
    let mut worlds = first.into_iter().chain([study.approaching(script, tool)]);
    let run = worlds.find_map(|scenario| study.prove(scenario, is_refused))?;
    draft(script, writer, &run, format!("nothing: `{file}` is read as it is"))
}

/// The path of a text in the event that the script is given.
fn prose_in(subject: &Subject, script: &Script) -> Option<&'static str> {
    let source = &subject.document.source().text;
    let variables = subject
        .env_maps()
        .flat_map(Node::entries)
        .filter(|(name, _)| script.text.contains(&name.raw));
    let texts: Vec<&str> = variables
        .filter_map(|(_, value)| source.get(value.place.span.clone()))
        .chain([script.text.as_str()])
        .collect();
    PROSE.into_iter().find(|path| texts.iter().any(|text| text.contains(path)))
}

fn from_event(study: &Study, script: &Script) -> Option<Draft> {
    let path = prose_in(&study.subject, script)?;
    let mut scenario = study.unharmed().scenario.clone();
    scenario.set.push((path.to_string(), TWO_LINES.into()));
    drill(study, script, None, scenario, format!("`{path}` has two lines"))
}

/// The runner's complaint about a line of a command file.
fn complaint(run: &Run) -> Option<&String> {
    run.step().messages.iter().find(|message| message.starts_with("Invalid format"))
}

fn drill(
    study: &Study,
    script: &Script,
    writer: Option<&Command>,
    scenario: Scenario,
    injected: String,
) -> Option<Draft> {
    let is_refused = |run: &Run| {
        complaint(run).is_some_and(|text| {
            ["second line", "\"state\"", "'0'"].iter().any(|line| text.contains(line))
        })
    };
    let run = study.prove(scenario, is_refused)?;
    let cut_short = || {
        let (name, _) = run
            .step()
            .outputs
            .iter()
            .chain(&run.step().env)
            .find(|(_, value)| value.ends_with("first line"))?;
        script.hints.commands.iter().rfind(|it| {
            writes_for_later_steps(it) && script.source(it).contains(&format!("{name}="))
        })
    };
    draft(script, writer.or_else(cut_short)?, &run, injected)
}

fn draft(script: &Script, writer: &Command, run: &Run, injected: String) -> Option<Draft> {
    let message =
        "a value of several lines is written as `name=value`, and the runner fails the step";
    let draft = Draft::new(Level::Warning, &script.file, script.line_of(writer), message)
        .injected(injected)
        .promised("later steps get the value")
        .happened(format!("the runner said: {}", complaint(run)?));
    Some(draft.proved_by(run))
}
