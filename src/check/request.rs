//! A whole check, from the paths that a user names to the report.

use std::path::{Path, PathBuf};

use super::baseline::Baseline;
use super::finding::{CheckReport, Level, StepStatus};
use super::guard::{Guard, merge_causes};
use super::shard::Shard;
use super::text::View;
use super::{check_files, config};
use crate::drill::Options;
use crate::trace::Palette;
use crate::workflow::{Actions, Chosen, Repository, choose};
use crate::{Error, Result};

/// Checks a repository, a folder of workflows or a file, as `stepdrill check` does, with the
/// repository's configuration, ignore comments and baseline. Findings are data, not errors.
///
/// ```
/// let report = stepdrill::run_check("workflows-under-test/retry-ends-green/broken.yml")?;
/// assert!(!report.passed());
/// assert!(report.findings.iter().any(|finding| finding.rule == "retry-ends-green"));
/// # Ok::<(), stepdrill::Error>(())
/// ```
pub fn run_check(path: impl AsRef<Path>) -> Result<CheckReport> {
    Request { paths: vec![path.as_ref().into()], ..Request::default() }.run(&|_, _| {})
}

/// Like [`run_check`], and panics with the report unless it has [passed](CheckReport::passed).
///
/// ```
/// stepdrill::assert_check("workflows-under-test/retry-ends-green/fixed.yml");
/// ```
#[track_caller]
pub fn assert_check(path: impl AsRef<Path>) {
    match run_check(path) {
        Ok(report) => assert!(report.passed(), "stepdrill check did not pass\n\n{report}"),
        Err(error) => panic!("{error}"),
    }
}

#[derive(Default)]
pub struct Request {
    pub paths: Vec<PathBuf>,
    /// Laid over each repository's configuration.
    pub options: Options,
    pub shard: Option<Shard>,
    pub lists_endings: bool,
    pub skips_baseline: bool,
    pub updates_baseline: bool,
}

impl Request {
    /// `progress` hears how many steps of a repository are done, and how many it has.
    pub fn run(&self, progress: &(dyn Fn(usize, usize) + Sync)) -> Result<CheckReport> {
        self.run_with(progress, |_, _, _| Ok(()))
    }

    /// `amend` gets each repository's label and report, before findings of one cause are merged.
    pub(super) fn run_with(
        &self,
        progress: &(dyn Fn(usize, usize) + Sync),
        mut amend: impl FnMut(&Chosen, Option<&str>, &mut CheckReport) -> Result<()>,
    ) -> Result<CheckReport> {
        let all = choose(&self.paths, Actions::Included)?;
        let (here, is_one) = (Repository::find(".")?, all.len() == 1);
        let mut total = CheckReport { is_shard: self.shard.is_some(), ..CheckReport::default() };
        for chosen in all {
            let root = chosen.repository.root();
            let label = (root != here.root() || !is_one).then(|| label(root));
            // Most repositories have a `ci.yml`, and those should not all meet in one shard.
            let salt = root.file_name().filter(|_| !is_one).unwrap_or_default().to_owned();
            let chosen = self.share_of(chosen, Path::new(&salt));
            let mut report = self.check(&chosen, progress)?;
            amend(&chosen, label.as_deref(), &mut report)?;
            merge_causes(&mut report.findings);
            total.absorb(report, label);
        }
        Ok(total)
    }

    fn share_of(&self, mut chosen: Chosen, salt: &Path) -> Chosen {
        let Some(shard) = self.shard else { return chosen };
        let (repository, before) = (&chosen.repository, chosen.files.len());
        chosen
            .files
            .retain(|it| shard.holds(&salt.join(repository.relative(it)).to_string_lossy()));
        chosen.is_whole &= chosen.files.len() == before;
        chosen
    }

    fn check(
        &self,
        chosen: &Chosen,
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Result<CheckReport> {
        let root = chosen.repository.root();
        let mut settings = config::settings(root, &self.options)?;
        settings.lists_endings = self.lists_endings;
        let baseline = (!self.skips_baseline).then(|| Baseline::read(root)).transpose()?;
        let mut report = check_files(&chosen.repository, &chosen.files, &settings, progress)?;
        report.files = chosen.files.len();
        let guard = Guard { chosen, settings: &settings };
        guard.sift(&mut report);
        let Some(mut baseline) = baseline else { return Ok(report) };
        guard.subtract(&baseline, &mut report);
        if self.updates_baseline {
            if report.drilled_nothing() {
                return Err(Error::Usage(
                    "no step could be drilled, so no baseline is written".into(),
                ));
            }
            baseline.update(&mut report);
            baseline.write(root)?;
        }
        Ok(report)
    }
}

/// A repository's root, from the working directory if it lies below.
fn label(root: &Path) -> String {
    let here = Path::new(".").canonicalize().unwrap_or_default();
    match root.strip_prefix(here).unwrap_or(root).to_string_lossy() {
        label if label.is_empty() => ".".into(),
        label => label.into(),
    }
}

impl CheckReport {
    /// Whether there is no error, and some step was drilled if there are any.
    pub fn passed(&self) -> bool {
        !self.has(Level::Error) && !self.drilled_nothing()
    }

    /// Whether some finding is at this level or above.
    pub fn has(&self, level: Level) -> bool {
        self.findings.iter().any(|finding| finding.level >= level)
    }

    pub(crate) fn drilled_nothing(&self) -> bool {
        // That a shard got only steps for other shells is an accident of the split.
        let counts = |status: &StepStatus| !(self.is_shard && *status == StepStatus::Unsupported);
        let mut statuses = self.steps.iter().map(|step| step.status).filter(counts).peekable();
        statuses.peek().is_some() && !statuses.any(StepStatus::has_run)
    }

    fn absorb(&mut self, mut other: Self, repository: Option<String>) {
        other.findings.iter_mut().for_each(|it| it.repository.clone_from(&repository));
        other.steps.iter_mut().for_each(|it| it.repository.clone_from(&repository));
        other.endings.iter_mut().for_each(|it| it.repository.clone_from(&repository));
        self.endings.extend(other.endings);
        self.findings.extend(other.findings);
        self.steps.extend(other.steps);
        self.stale.extend(other.stale);
        self.files += other.files;
        self.ignored += other.ignored;
        self.baselined += other.baselined;
        self.repositories += 1;
    }
}

impl std::fmt::Display for CheckReport {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        View {
            report: self,
            palette: Palette::Plain,
            width: usize::MAX,
            notes: false,
            undrilled: false,
        }
        .fmt(f)
    }
}
