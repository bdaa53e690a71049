//! A script that is sent to another machine or a container, where the step's `-e` does not reach.

use super::swallowed::{Suspect, is_check, is_work, level_of, required};
use super::syntax::is_plain;
use crate::check::rule::{Draft, Examine, Rule, described, examples};
use crate::fakes::{self, Effect};
use crate::shell::{Command, Environment, SHELLS, has_letter};
use crate::sweep::{Retry, Run, Runs, Script, Study};
use crate::trace::{self, Fault, StandIn};

pub const RULE: Rule = Rule {
    name: "remote-script-without-errexit",
    summary: "A script sent over `ssh`, or into a container, runs past a failure",
    why: "The remote shell starts without `-e`, so `ssh` returns the status of the script's last command alone. A \
          failed update is followed by a restart of the old code, and the step is green. The drill runs the script \
          that `ssh` was given in place of the step. It is a warning. Of `docker run … sh -c`, only lost tests are \
          reported.",
    fix: "start the remote script with `set -e`",
    examples: examples!("remote-script-without-errexit"),
    examine: Examine::Step(examine),
};

/// They all have one cause, so a few tries are enough.
const MOST_TRIES: usize = 3;

fn examine(study: &Study, retries: &[Retry]) -> Vec<Draft> {
    required(study, retries)
        .filter(|it| {
            ["ssh", "docker", "podman"].contains(&it.site.program()) && is_plain(it.command)
        })
        .filter_map(drill)
        .collect()
}

/// The script that the call sends, unless it asks for a shell with `-e` or feeds some other program.
fn sent<'s>(it: &Suspect<'s>) -> Option<&'s str> {
    let call = &it.site.call;
    let last = call.argv.last()?;
    let words = || call.argv.iter().flat_map(|word| word.split(' '));
    let mut shell = words()
        .skip_while(|word| !["bash", "sh", "/bin/bash", "/bin/sh"].contains(word))
        .peekable();
    match call.stdin.as_deref().filter(|text| !text.is_empty()) {
        Some(text) if shell.peek().is_some() => (!has_letter(shell, 'e')).then_some(text),
        Some(text) => (last.contains('@') && !last.contains(' ')).then_some(text),
        None => Some(last.as_str()).filter(|text| text.trim().contains('\n')),
    }
}

/// The script in `docker run … sh -c SCRIPT`, unless the shell has `-e`.
fn given_to_container(argv: &[String]) -> Option<&str> {
    let (script, options) = argv.split_last()?;
    let words = || options.iter().map(String::as_str);
    let is_shell = |word: &str| SHELLS.contains(&word.rsplit('/').next().unwrap_or(word));
    let flags = || words().skip_while(|word| !is_shell(word));
    let has_errexit = has_letter(flags(), 'e') || words().any(|word| word.contains("errexit"));
    (has_letter(flags().last(), 'c') && !has_errexit).then_some(script)
}

fn drill(it: Suspect) -> Option<Draft> {
    let is_ssh = it.site.program() == "ssh";
    let text = if is_ssh { sent(&it) } else { given_to_container(&it.site.call.argv) }?;
    let remote = Script::new(String::new(), text.into(), None, Environment::new());
    if remote.hints.has_errors
        || remote.hints.option_changes().iter().any(|change| change.name == "errexit")
    {
        return None;
    }
    let is_open = |command: &&Command| {
        remote.runs(command) == Runs::Fake
            && is_plain(command)
            && !remote.is_status_read(command)
            && command.id + 1 < remote.hints.commands.len()
    };
    let work = remote.hints.commands.iter().filter(is_open).filter_map(|command| {
        let argv: Vec<String> =
            command.argv().iter().map(|word| word.literal.clone().unwrap_or_default()).collect();
        let profile = fakes::profile(&argv);
        // In a container, what follows a failed build or install fails too.
        (profile.can_fail
            && (is_ssh || is_check(&argv))
            && is_work(&argv, profile)
            && (profile.network
                || profile.known && profile.effect == Effect::LocalWork && argv[0] != "git"))
            .then_some((command, Fault::Exit(profile.failure_status)))
    });
    work.take(MOST_TRIES).find_map(|(command, fault)| {
        let target = remote.target(command, command.program()?);
        let mut scenario = it.study.baseline(it.site).scenario.clone();
        let alone = format!("bash -c {}", trace::shell_words(&[text.to_owned()]));
        scenario
            .replace_step
            .push((it.study.subject.step.number.to_string(), StandIn::Script(alone)));
        (scenario.fail, scenario.reply) =
            (vec![trace::Rule { target: target.clone(), sequence: vec![fault] }], Vec::new());
        let is_lost = |run: &Run| {
            run.is_green() && run.step().calls.iter().any(|call| call.faults.contains(&fault))
        };
        let run = it.study.prove(scenario, is_lost)?;
        let draft = Draft::at_site(
            level_of(it.study, true),
            it.study,
            it.site,
            format!(
                "`{}` fails on the remote side, and a shell without `-e` carries on",
                target.program
            ),
        )
        .injected(format!("the remote `{target}` {}", described(fault)))
        .promised("the step fails if the remote work does")
        .happened("the remote script ran to its end, and exited 0");
        Some(draft.proved_by(&run))
    })
}
