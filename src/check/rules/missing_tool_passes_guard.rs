//! A guard that passes because its tool is not installed.

use super::swallowed::{Suspect, level_of, suspects};
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::fakes::Effect;
use crate::shell::TestKind;
use crate::sweep::{Retry, Study, Subject};
use crate::trace::{Fault, Match};
use crate::workflow::{Job, Step, StepKind, is_hosted_label};

pub const RULE: Rule = Rule {
    name: "missing-tool-passes-guard",
    summary: "A guard passes because its tool is not installed",
    why: "`if tool …; then exit 1; fi` reads \"command not found\" as \"found nothing\", so the guard has never \
          guarded. It is a warning for a tool that GitHub's Ubuntu runners lack, in a job where no earlier step could \
          have installed it.",
    fix: "install the tool, and fail on any status but the one that means \"found nothing\"",
    examples: examples!("missing-tool-passes-guard"),
    examine: Examine::Step(examine),
};

/// Searchers and checkers that GitHub's Ubuntu images do not have.
const NOT_ON_RUNNERS: &str = "rg ag ack fd fdfind ugrep sd ast-grep semgrep gitleaks trufflehog detect-secrets git-secrets \
    actionlint hadolint shfmt ruff black flake8 pylint mypy isort eslint prettier markdownlint codespell typos vale lychee \
    goimports gofumpt golangci-lint staticcheck buf tflint tfsec checkov trivy grype kubeconform conftest jscpd tokei cloc dos2unix";

fn examine(study: &Study, retries: &[Retry]) -> Vec<Draft> {
    let is_absent = |it: &Suspect| {
        it.site
            .words()
            .next()
            .is_some_and(|tool| NOT_ON_RUNNERS.split_whitespace().any(|name| name == tool))
            && absent_tools(&study.subject).contains(&it.site.program())
    };
    suspects(study, retries)
        .filter(|it| is_absent(it) && !is_provided(it))
        .filter_map(drill)
        .collect()
}

/// The tools that the job's hosted image lacks, and that no earlier step can have added.
pub fn absent_tools(subject: &Subject) -> Vec<&'static str> {
    let earlier = subject.neighbours().0;
    if !is_on_hosted_image(subject) || earlier.iter().any(may_install) {
        return Vec::new();
    }
    let is_named = |tool: &str| {
        earlier.iter().filter_map(Step::as_run).any(|run| run.script.raw.contains(tool))
    };
    NOT_ON_RUNNERS.split_whitespace().filter(|tool| !is_named(tool)).collect()
}

fn is_on_hosted_image(subject: &Subject) -> bool {
    let Some(job) = subject.job.and_then(Job::as_steps).filter(|job| job.container.is_none())
    else {
        return false;
    };
    let label = subject
        .document
        .source()
        .text
        .get(job.runs_on.place.span.clone())
        .unwrap_or_default()
        .trim()
        .trim_matches(['"', '\'']);
    is_hosted_label(label)
}

fn may_install(step: &Step) -> bool {
    match &step.kind {
        StepKind::Uses { uses, .. } => {
            !uses.name.starts_with("actions/")
                || uses.name.contains("cache")
                || uses.name.contains("download")
        }
        StepKind::Run(run) => ["install", "setup", "PATH", " ci", "sync", "make", "./", ".sh"]
            .iter()
            .any(|word| run.script.raw.contains(word)),
        _ => true,
    }
}

/// Whether the step itself looks for the tool, or may have fetched it.
fn is_provided(it: &Suspect) -> bool {
    it.script.tests.iter().any(|test| matches!(test.kind, TestKind::Installed))
        || it.study.sites.iter().any(|site| {
            site.profile.effect == Effect::Installs
                || site.profile.network && site.spot() < it.site.spot()
        })
}

fn drill(it: Suspect) -> Option<Draft> {
    let Suspect { study, site, script, .. } = it;
    let gate = it.gates().into_iter().find(|&gate| {
        study.drill(study.reaching(site, gate.trigger)).is_some_and(|run| it.closes(gate, &run))
    })?;
    let mut scenario = study.harmed(site, &[Fault::Missing]);
    // A program is missing everywhere, not on one line.
    scenario.fail.last_mut()?.target =
        Match { program: site.program().into(), place: None, words: Vec::new() };
    let run = study.prove(scenario, |run| {
        run.is_green() && run.trace.unmatched.is_empty() && study.calls_of(site, run).is_empty()
    })?;
    let draft = Draft::at_site(
        level_of(study, true),
        study,
        site,
        format!("`{}` is not on the runner, so this guard always passes", site.program()),
    )
    .related(script.line_of(gate.exit), "this is never reached")
    .injected(format!("`{}` is not installed", site.program()))
    .promised("the step passes only if the tool finds nothing")
    .happened("status 127 was read as \"found nothing\", and the step exited 0");
    Some(draft.cause(site.program()).proved_by(&run))
}
