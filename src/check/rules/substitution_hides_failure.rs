//! A command that fails inside a substitution whose status nothing sees.

use super::harm::Harm;
use super::swallowed::{Suspect, gravest, level_of, required};
use super::syntax::{is_tested, own_frames, substitution_of};
use crate::check::finding::Level;
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::fakes::Effect;
use crate::shell::{Frame, Host};
use crate::sweep::{Retry, Study};

pub const RULE: Rule = Rule {
    name: "substitution-hides-failure",
    summary: "A command fails inside `$(…)`, and its empty value is used",
    why: "Only a bare `X=$(cmd)` passes the status on. As an argument of `echo`, after `export` or `local`, in a `for` \
          list, in `<(…)` or before another command of the substitution, it is dropped whatever the shell's options. \
          It is a warning where the empty value of a network call, or of a lookup that was told to fail, reaches an \
          output, the environment or a write. It is a note otherwise, and where later work would refuse the value.",
    fix: "assign the value on a line of its own, as in `X=$(cmd)`, and then use `$X`",
    examples: examples!("substitution-hides-failure"),
    examine: Examine::Step(examine),
};

fn examine(study: &Study, retries: &[Retry]) -> Vec<Draft> {
    let may_fail = |it: &Suspect| it.is_fallible() || asks_for_status(it);
    gravest(required(study, retries).filter(may_fail).filter_map(drill))
}

/// `yq -e` and the like: the author wants a missing value to be a failure.
fn asks_for_status(it: &Suspect) -> bool {
    it.site.profile.effect == Effect::Reads
        && !it.site.profile.status_is_answer
        && it.site.words().any(|word| ["-e", "--exit-status"].contains(&word))
}

/// What drops the call's status.
fn culprit(it: &Suspect) -> Option<String> {
    let program =
        |id: &usize| format!("`{}`", it.script.command(*id).program().unwrap_or("the command"));
    let is_followed = || {
        let later = it.script.hints.commands.iter().skip(it.script.printer_of(it.command).id + 1);
        later.map(substitution_of).any(|host| host == substitution_of(it.command))
    };
    let is_in_captured_function =
        || it.script.callers_of(it.command).iter().any(|caller| substitution_of(caller).is_some());
    Some(match substitution_of(it.command) {
        _ if own_frames(it.command)
            .any(|(frame, _)| matches!(frame, Frame::ProcessSubstitution(_))) =>
        {
            "`<(…)`".into()
        }
        Some(Host::Argument(host) | Host::Declaration { command: host, .. }) => program(host),
        Some(Host::ForList) => "`for`".into(),
        Some(Host::HereDocument) => "the here-document".into(),
        Some(Host::Assignment { .. }) if is_followed() => "the rest of the substitution".into(),
        None | Some(Host::Assignment { .. }) if is_in_captured_function() => {
            "the `$(…)` around its function".into()
        }
        _ => return None,
    })
}

fn drill(it: Suspect) -> Option<(Level, Draft)> {
    let culprit = culprit(&it)?;
    if is_tested(it.command) || it.is_examined() {
        return None;
    }
    let run = it.lost()?;
    let harm = it.harm_in(&run);
    let level = level_of(
        it.study,
        Harm::goes_unseen(&harm)
            && (it.site.profile.network || asks_for_status(&it))
            && !it.is_noticed_in(&run),
    );
    let draft = it
        .draft(level, format!("`{}` fails, and {culprit} hides it", it.site.name()), &run)
        .cause(it.script.source(it.command));
    Some((level, draft.happened(Harm::ending(harm))))
}
