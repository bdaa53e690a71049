//! A function or a block in which `-e` is off, because something tests its status.

use super::swallowed::{Suspect, gravest, level_of, required};
use super::syntax::{Setting, is_plain, is_tested, own_frames, tests_status};
use crate::check::finding::Level;
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::shell::{Command, Frame};
use crate::sweep::{Retry, Study};

pub const RULE: Rule = Rule {
    name: "tested-block-ignores-failure",
    summary: "A function or subshell runs past a failure, because its caller tests it",
    why: "In `if f`, `f || exit 1` and `( … ) && …`, bash turns `-e` off for all that runs inside, even after a `set \
          -e` there. Only the last command's status reaches the test that was meant to catch failures. It is a \
          warning.",
    fix: "add `|| return` or `|| exit` to each command inside that matters, or join them with `&&`",
    examples: examples!("tested-block-ignores-failure"),
    examine: Examine::Step(examine),
};

fn examine(study: &Study, retries: &[Retry]) -> Vec<Draft> {
    gravest(required(study, retries).filter(Suspect::does_work).filter_map(drill))
}

/// The command at which the test stands, or nearest to it.
fn tester<'s>(it: &Suspect<'s>) -> Option<&'s Command> {
    let mut frames = own_frames(it.command).map(|(frame, _)| frame).skip_while(|frame| {
        matches!(frame, Frame::Branch { .. } | Frame::LoopBody(_) | Frame::CaseArm { .. })
    });
    if matches!(frames.next(), Some(Frame::Subshell | Frame::Group)) && frames.any(tests_status) {
        return Some(it.command);
    }
    it.script
        .callers_of(it.command)
        .into_iter()
        .find(|caller| is_plain(it.command) && is_tested(caller))
}

fn drill(it: Suspect) -> Option<(Level, Draft)> {
    let tester = tester(&it).filter(|_| it.study.errexit(it.script, it.command) == Setting::On)?;
    let run = it.lost()?;
    // A test that saw the failure takes another path, which shows in what is printed or called.
    let (healthy, step) = (it.study.baseline(it.site).step(), run.step());
    let is_same_path = step.calls.len() == healthy.calls.len()
        && step.log.iter().filter(|line| !line.stderr).count()
            == healthy.log.iter().filter(|line| !line.stderr).count();
    let level = level_of(it.study, it.is_fallible());
    let draft = it.draft(
        level,
        format!("`{}` fails, and `-e` is off here because the block is tested", it.site.name()),
        &run,
    );
    is_same_path.then(|| {
        (level, draft.related(it.script.line_of(tester), "this test turns `-e` off inside"))
    })
}
