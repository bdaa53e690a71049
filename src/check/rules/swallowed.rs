//! What the rules about lost failures share: which calls to try, what their author meant, and the proof.

use std::rc::Rc;

use super::syntax::{Setting, is_silenced, is_tested, own_frames, readers_of, substitution_of};
use crate::check::finding::Level;
use crate::check::rule::Draft;
use crate::fakes::{Effect, Profile};
use crate::shell::{Command, CommandId, Expansion, Frame, Host, Part, TestKind};
use crate::sweep::{Retry, Run, Script, Site, Study};
use crate::trace::Fault;

/// What a script prints when it means to go on after a failure.
const CARRYING_ON: [&str; 12] = [
    "warn",
    "⚠",
    "notice",
    "continu",
    "proceed",
    "anyway",
    "skip",
    "ignor",
    "assum",
    "fall",
    "could not",
    "unable",
];

/// Arguments with which any tool only reports.
const QUESTIONS: [&str; 10] =
    ["version", "--version", "-V", "--help", "help", "list", "ls", "info", "status", "show"];

/// A call, with its command and script.
#[derive(Clone, Copy)]
pub struct Suspect<'s> {
    pub study: &'s Study<'s>,
    pub site: &'s Site,
    pub script: &'s Script,
    pub command: &'s Command,
}

/// The calls that can fail and that no retry looks after.
pub fn suspects<'s>(
    study: &'s Study<'s>,
    retries: &'s [Retry],
) -> impl Iterator<Item = Suspect<'s>> {
    let is_probe = |site: &Site| {
        retries.iter().flat_map(|retry| &retry.probes).any(|probe| probe.spot() == site.spot())
    };
    study
        .sites
        .iter()
        .filter(move |site| site.profile.can_fail && !is_probe(site))
        .map(|site| Suspect::of(study, site))
}

/// The suspects whose failure the author has not accepted, on a path that is otherwise green.
pub fn required<'s>(
    study: &'s Study<'s>,
    retries: &'s [Retry],
) -> impl Iterator<Item = Suspect<'s>> {
    suspects(study, retries).filter(|it| {
        !study.is_handler(it.site) && study.baseline(it.site).is_green() && !it.is_accepted()
    })
}

pub fn speaks_of_carrying_on(text: &str) -> bool {
    let text = text.to_lowercase();
    CARRYING_ON.iter().any(|word| text.contains(word))
}

/// A warning if there is harm in a step that matters, and otherwise a note.
pub fn level_of(study: &Study, is_harmful: bool) -> Level {
    if is_harmful && !study.subject.is_sideline() { Level::Warning } else { Level::Note }
}

/// The gravest of the drafts, which are made only until one is more than a note.
pub fn gravest(drafts: impl Iterator<Item = (Level, Draft)>) -> Vec<Draft> {
    let mut note = None;
    for (level, draft) in drafts {
        if level > Level::Note {
            return vec![draft];
        }
        note.get_or_insert(draft);
    }
    note.into_iter().collect()
}

pub fn only_asks(argv: &[String]) -> bool {
    argv.iter().skip(1).any(|word| QUESTIONS.contains(&word.as_str()))
}

/// Whether a call is made for what it does, and not for an answer.
pub fn is_work(argv: &[String], profile: Profile) -> bool {
    let is_fetch = argv.first().is_some_and(|program| program == "git") && profile.network;
    let is_passive =
        matches!(profile.effect, Effect::Reads | Effect::Diagnostics | Effect::TearsDown);
    !profile.status_is_answer && !only_asks(argv) && (is_fetch || !is_passive)
}

/// Whether a call is a test or the like, on which nothing builds.
pub fn is_check(argv: &[String]) -> bool {
    let parts = ["test", "lint", "check", "spec", "verify", "e2e"];
    let is_archive =
        |word: &&String| [".zip", ".gz", ".tgz", ".tar"].iter().any(|it| word.ends_with(it));
    argv.iter()
        .take(4)
        .filter(|word| !is_archive(word))
        .any(|word| parts.iter().any(|part| word.replace("latest", "").contains(part)))
}

impl<'s> Suspect<'s> {
    pub fn of(study: &'s Study<'s>, site: &'s Site) -> Self {
        Self { study, site, script: study.script_of(site), command: study.command_of(site) }
    }

    /// Whether the author has said that it may fail, or looks at its status.
    pub fn is_accepted(&self) -> bool {
        let Self { study, script, command, .. } = *self;
        let accepts = |script: &Script, it: &Command| {
            script.is_optional(it)
                || is_silenced(it)
                || script.is_status_read(it)
                || study.errexit(script, it) == Setting::TurnedOff
        };
        let is_trap = |frame: &Frame| matches!(frame, Frame::Nested(id) if script.command(*id).runs_any(&["trap"]));
        let shells = command.frames.iter().filter_map(|frame| match frame {
            Frame::Nested(id) => Some(script.command(*id)),
            _ => None,
        });
        study.subject.may_fail()
            || study.subject.is_retry_action()
            || command.frames.iter().any(is_trap)
            || shells
                .chain([command])
                .chain(script.callers_of(command))
                .any(|it| accepts(script, it))
            || study.scripts.iter().any(|outer| {
                outer.starters_of(script).into_iter().any(|it| accepts(outer, it) || is_tested(it))
            })
    }

    /// Whether the failure itself is the answer that is asked for, as in `if out=$(cmd)`.
    pub fn is_status_asked(&self) -> bool {
        readers_of(self.command).is_none()
            && matches!(substitution_of(self.command), None | Some(Host::Assignment { .. }))
            && own_frames(self.command).any(|(frame, _)| matches!(frame, Frame::Condition { .. }))
    }

    pub fn does_work(&self) -> bool {
        is_work(&self.site.call.argv, self.site.profile)
    }

    pub fn runs_script(&self) -> bool {
        let is_script = |word: &String| {
            [".sh", ".py", ".js", ".mjs", ".ts", ".rb"].iter().any(|suffix| word.ends_with(suffix))
        };
        self.site.call.argv.iter().take(2).any(is_script)
    }

    /// Whether it compares commits, which a shallow clone may lack. That failure is never an answer.
    pub fn needs_history(&self) -> bool {
        let is_hash =
            |word: &str| word.len() == 40 && word.chars().all(|it| it.is_ascii_hexdigit());
        let names_commit = |word: &String| {
            word.contains("..")
                || word.starts_with("origin/")
                || is_hash(word) && !self.study.subject.has_whole_history()
        };
        let fails_first = |word: &String| {
            let earlier =
                self.study.sites_in(self.script).filter(|it| it.command < self.command.id);
            let mut same =
                earlier.filter(|it| it.name() == "git diff" && it.call.argv.contains(word));
            same.any(|it| Suspect::of(self.study, it).ends_script())
        };
        self.site.name() == "git diff"
            && !self.site.profile.status_is_answer
            && self.site.call.argv.iter().any(|word| names_commit(word) && !fails_first(word))
    }

    /// Whether it can fail with nothing wrong in the code.
    pub fn is_unreliable(&self) -> bool {
        self.site.profile.network || self.needs_history()
    }

    /// Whether it fails now and then: it is unreliable, or runs a script or a build tool.
    pub fn is_fallible(&self) -> bool {
        let builds = self.site.profile.known && self.does_work() && self.site.program() != "git";
        self.is_unreliable() || builds || self.runs_script()
    }

    /// Whether `-e` is sure to end the script at the call.
    pub fn ends_script(&self) -> bool {
        let Self { study, script, command, .. } = *self;
        let last = script.printer_of(command).id;
        let passes_on = |frame: &Frame| match frame {
            Frame::Substitution(Host::Assignment { command: host, .. }) => {
                let assigned = script.command(*host).assignments.last();
                assigned.is_some_and(|it| it.value.commands.end == last + 1)
            }
            _ => matches!(
                frame,
                Frame::Branch { .. } | Frame::CaseArm { .. } | Frame::Pipeline { .. }
            ),
        };
        // An option that is set in a subshell or a branch may not hold here.
        let options = script.hints.option_changes();
        let is_sure = options.iter().all(|it| script.command(it.command).frames.is_empty());
        is_sure
            && script.is_step()
            && study.is_fatal(script, command)
            && command.frames.iter().all(passes_on)
    }

    /// Whether the script tests what it prints, or has a default for it.
    pub fn is_examined(&self) -> bool {
        let flow = self.script.flow(self.command.id, false);
        let is_default = |part: &Part| matches!(part, Part::Variable { name, expansion: Expansion::Default(_) } if flow.variables.contains(name));
        let examines = |command: &Command| {
            let is_verdict = |kind: &TestKind| match kind {
                TestKind::Jq(_) | TestKind::Grep { .. } => {
                    is_tested(command)
                        || command.literal_words().any(|word| word == "-e" || word == "-q")
                }
                _ => true,
            };
            self.script.tests_of(command.id).any(|test| is_verdict(&test.kind))
                || command.all_words().flat_map(|word| &word.parts).any(is_default)
        };
        let is_case_word = self.script.hints.cases.iter().any(|case| {
            case.word.commands.contains(&self.command.id)
                || case.word.variables.iter().any(|name| flow.variables.contains(name))
        });
        is_case_word
            || flow
                .commands
                .iter()
                .filter(|&&id| id != self.command.id)
                .any(|&id| examines(self.script.command(id)))
    }

    pub fn has_failed_in(&self, run: &Run) -> bool {
        self.study.calls_of(self.site, run).iter().any(|call| call.exit_code != Some(0))
    }

    /// The proof that it can fail and leave the step green.
    pub fn lost(&self) -> Option<Rc<Run>> {
        // In a loop, it is the last pass whose status counts.
        let is_repeated = self.study.calls_of(self.site, self.study.baseline(self.site)).len() > 1;
        let failure = self.site.usual_failure();
        let faults = if is_repeated { &[failure, Fault::Ok][..] } else { &[failure] };
        let scenario = self.study.harmed(self.site, faults);
        self.study.prove(scenario, |run| run.is_green() && self.has_failed_in(run))
    }

    /// Whether a run says, as the healthy one does not, that it is going on regardless.
    pub fn is_noticed_in(&self, run: &Run) -> bool {
        let healthy = self.study.baseline(self.site);
        let is_new = |line: &&str| {
            healthy.log().all(|known| known != *line) && !line.contains(self.site.program())
        };
        run.log().filter(is_new).any(speaks_of_carrying_on)
    }

    /// A finding that the step stays green when it fails.
    pub fn draft(&self, level: Level, message: String, run: &Run) -> Draft {
        Draft::at_site(level, self.study, self.site, message)
            .injected_at(self.site, self.site.usual_failure())
            .promised(format!("the step fails if `{}` does", self.site.name()))
            .happened("the script carried on, and the step exited 0")
            .proved_by(run)
    }
}

impl Suspect<'_> {
    /// Whether later work in the script builds on this call, and would fail without it although a fake does not.
    /// A test or a write is an end in itself, unless the same tool goes on to wait for it.
    pub fn is_built_upon(&self, after: CommandId) -> bool {
        let is_end = is_check(&self.site.call.argv)
            || matches!(self.site.profile.effect, Effect::IdempotentWrite | Effect::Creates);
        let follows = |later: &&Site| {
            later.script == self.site.script
                && later.command >= after
                && later.profile.can_fail
                && later.profile.effect != Effect::Diagnostics
        };
        let waits_for_it = |later: &Site| {
            later.program() == self.site.program()
                && later.words().any(|word| word == "wait" || word == "rollout")
        };
        let mut later = self.study.sites.iter().filter(follows);
        later.any(|it| waits_for_it(it) || !is_end && !Suspect::of(self.study, it).is_accepted())
    }
}
