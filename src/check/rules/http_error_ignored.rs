//! A curl without `-f`, which exits 0 on an HTTP error.

use super::harm::Harm;
use super::swallowed::{Suspect, gravest, required};
use super::syntax::{is_output_read, own_frames, substitution_of};
use crate::check::finding::Level;
use crate::check::graph::has_word;
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::fakes;
use crate::shell::{Command, Frame, fails_on_http_error, has_letter, prints_http_status};
use crate::sweep::{Retry, Run, Runs, Study};
use crate::trace::Fault;
use crate::workflow::Step;

pub const RULE: Rule = Rule {
    name: "http-error-ignored",
    summary: "A request gets an HTTP error, and the step succeeds",
    why: "Without `-f`, curl exits 0 for any answer at all. A rejected post looks delivered, and an error page is \
          saved in place of a download. It is a warning where the request writes, calls a hook or waits for a server, or where what it \
          fetched is kept and no later work would choke on it. A chat message is a note unless it is an alert. A \
          request whose status or body is examined is left alone.",
    fix: "add `--fail`, or `--fail-with-body` to keep the server's message",
    examples: examples!("http-error-ignored"),
    examine: Examine::Step(examine),
};

const FAULT: Fault = Fault::Http(503);

fn examine(study: &Study, retries: &[Retry]) -> Vec<Draft> {
    gravest(required(study, retries).filter(is_candidate).filter_map(drill))
}

fn is_candidate(it: &Suspect) -> bool {
    let sees_status = fails_on_http_error(it.site.words()) || prints_http_status(it.site.words());
    let is_probe = it.site.is_local() && !waits_for_server(it)
        || own_frames(it.command).any(|(frame, _)| matches!(frame, Frame::Condition { .. }));
    it.site.program() == "curl" && !sees_status && !is_probe && !it.is_examined()
}

/// It tries until the server is ready, and nothing takes the answer.
fn waits_for_server(it: &Suspect) -> bool {
    let has = |option| it.site.words().any(|word| word == option);
    (has("--retry-connrefused") || has("--retry") && it.site.is_local())
        && !is_output_read(it.command)
        && download(it).is_none()
}

/// The file that the call saves.
fn download<'s>(it: &Suspect<'s>) -> Option<&'s str> {
    let argv = &it.site.call.argv;
    let named = argv
        .windows(2)
        .find(|pair| {
            pair[0] == "--output" || pair[0].ends_with('o') && has_letter([pair[0].as_str()], 'o')
        })
        .map(|pair| pair[1].as_str());
    let remote = argv.iter().find(|word| word.contains("://")).filter(|_| {
        has_letter(it.site.words(), 'O') || it.site.words().any(|word| word == "--remote-name")
    });
    let redirected = it
        .command
        .redirects
        .iter()
        .find(|it| it.operator == ">" && it.descriptor.is_none())
        .map(|it| it.target.text.trim_matches('"'));
    let path = named
        .or(remote.map(String::as_str))
        .or(redirected)
        .filter(|path| !path.starts_with("/dev/") && *path != "-")?;
    path.rsplit('/').next()
}

/// A GET that is made for its effect: nothing takes the answer, and the address says what it sets off.
fn calls_hook(it: &Suspect) -> bool {
    let is_hook = |word: &str| {
        word.contains("://")
            && has_word(word, "hook* webhook* deploy redeploy trigger* rebuild purge revalidate")
    };
    it.site.words().any(is_hook) && !is_output_read(it.command) && download(it).is_none()
}

/// Whether it is a message for people. One that a step is handed the address for shows only in the names around it.
fn is_message(it: &Suspect) -> bool {
    let subject = it.study.subject;
    let name = subject.step.name.as_ref().map(|name| name.raw.clone());
    let action = subject.job.is_none().then(|| subject.file());
    let is_issue = it.site.words().any(|word| word.contains("/issues"));
    it.site.profile.notifies && !is_issue
        || it.site.profile.effect.is_write()
            && name.into_iter().chain(action).any(|name| fakes::names_messenger(&name))
}

/// Whether the step speaks of something that has gone wrong.
fn raises_alarm(it: &Suspect) -> bool {
    let subject = it.study.subject;
    let conditions =
        [subject.step.condition.as_ref(), subject.job.and_then(|job| job.condition.as_ref())];
    let texts = conditions.into_iter().flatten().map(|it| &it.raw);
    let mut texts =
        texts.chain(subject.step.name.iter().map(|it| &it.raw)).chain([&it.script.text]);
    texts.any(|text| {
        has_word(
            text,
            "alert* alarm* fail* down broken outage incident* regress* pagerduty opsgenie",
        )
    })
}

fn drill(it: Suspect) -> Option<(Level, Draft)> {
    let is_write = it.site.profile.effect.is_write() || calls_hook(&it) || waits_for_server(&it);
    let file = download(&it).filter(|_| !is_write);
    if !is_write && file.is_none() && substitution_of(it.command).is_none() {
        return None;
    }
    let is_ignored = |run: &Run| {
        run.is_green()
            && it
                .study
                .calls_of(it.site, run)
                .iter()
                .any(|call| call.exit_code == Some(0) && call.faults.contains(&FAULT))
    };
    let run = it.study.prove(it.study.harmed(it.site, &[FAULT]), is_ignored)?;
    let harm = match file {
        _ if is_write => Some(Harm { text: "the request was rejected".into(), is_silent: true }),
        Some(file) => Some(Harm {
            text: format!("the error page was saved as `{file}`"),
            is_silent: !is_consumed(&it, file),
        }),
        None => it.harm_in(&run),
    };
    // With `-f`, one lost message of many would end the loop, and a run that has failed is red already.
    let is_best_effort = it.script.hints.loops_around(it.command).next().is_some()
        || it.study.subject.follows_failure();
    let matters = match () {
        () if is_message(&it) => !is_best_effort && raises_alarm(&it),
        () if it.site.profile.notifies => !is_best_effort,
        () => !it.study.subject.is_sideline(),
    };
    // curl itself warns of each retry.
    let is_noticed = !waits_for_server(&it) && it.is_noticed_in(&run);
    let level = if Harm::goes_unseen(&harm) && matters && !is_noticed {
        Level::Warning
    } else {
        Level::Note
    };
    let draft = Draft::at_site(level, it.study, it.site, "`curl` gets an HTTP error, and exits 0")
        .injected_at(it.site, FAULT)
        .promised("the step fails if the request does")
        .happened(Harm::ending(harm))
        .cause(if is_write { "writes" } else { "reads" });
    Some((level, draft.proved_by(&run)))
}

/// Whether the job goes on to work that may need the file. A real program would choke on an error page.
fn is_consumed(it: &Suspect, file: &str) -> bool {
    let stem = file.split(['.', '-', '_']).next().unwrap_or(file);
    let mut rest = it.script.hints.commands.iter().skip(it.command.id + 1);
    let is_work = |command: &Command| {
        matches!(it.script.runs(command), Runs::Fake | Runs::Unknown)
            && !command.runs_any(&["curl"])
            || command.runs_any(&["chmod", "install"])
    };
    let mut later = it.study.subject.neighbours().1.iter().filter_map(Step::as_run);
    rest.any(is_work) || later.any(|run| run.script.raw.contains(stem))
}
