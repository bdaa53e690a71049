//! Setting a drill up in code.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::IntoValue;
use super::options::{Faults, Options, Source, Texts, Time, literal_reply};
use crate::budget::{self, Budget};
use crate::trace::{Fault, Sandbox, Scenario, StandIn, Trace};
use crate::workflow::{Document, Repository};
use crate::{Error, Result, runner};

/// A drill of one workflow or composite action. Each method is an option of `stepdrill run`.
///
/// A mistake in an argument is reported by [`run`](Self::run). Clone a drill to vary it.
///
/// ```
/// let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/broken.yml")?;
/// drill.step("trigger").fail("curl", "hang").run()?.assert().exit_code(28).attempts(1);
/// # Ok::<(), stepdrill::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use = "a drill does nothing until it is run"]
pub struct Drill {
    repository: Arc<Repository>,
    document: Arc<Document>,
    options: Options,
    mistake: Option<String>,
}

/// Reads a workflow as [`Drill::open`] does.
pub fn open_workflow(path: &Path) -> Result<(Repository, Arc<Document>)> {
    let path = match path.exists() {
        true => path.into(),
        false => find_workflow(&Repository::find(".")?, path)?,
    };
    let repository = Repository::find(&path)?;
    let document = repository.load(path)?;
    Ok((repository, document))
}

/// The file that `name` means in `.github/workflows` or from the root.
pub(super) fn find_workflow(repository: &Repository, name: &Path) -> Result<PathBuf> {
    let places = [".github/workflows", ""].map(|folder| repository.root().join(folder).join(name));
    if let Some(found) = places.into_iter().find(|path| path.is_file()) {
        return Ok(found);
    }
    let file_name =
        |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let known: Vec<String> =
        repository.workflow_files()?.iter().map(|path| file_name(path)).collect();
    let near = crate::suggest::did_you_mean(&file_name(name), known.iter().map(String::as_str));
    Err(Error::Usage(format!("there is no workflow `{}`{near}", name.display())))
}

impl Drill {
    /// Reads a workflow or a composite action's `action.yml`. A path that leads nowhere from the
    /// working directory is tried in `.github/workflows` and then from the repository's root.
    ///
    /// ```
    /// assert!(stepdrill::Drill::open("no-such-workflow.yml").is_err());
    /// ```
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let (repository, document) = open_workflow(path.as_ref())?;
        Ok(Self {
            repository: repository.into(),
            document,
            options: Options::default(),
            mistake: None,
        })
    }

    /// Plays the drill. A workflow that fails is a trace, not an error.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// let trace = drill.fail("curl@trigger", "hang").run()?;
    /// assert_eq!(trace.elapsed.as_secs(), 870);
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    pub fn run(&self) -> Result<Trace> {
        runner::play(&self.repository, &self.document, &self.scenario()?)
    }

    /// Finds the worst case of each job, or of the one chosen, as `stepdrill budget` does. It
    /// chooses the faults itself.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// drill.budget()?.assert().worst_case_within("15m").timeout_above_worst_case();
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    pub fn budget(&self) -> Result<Budget> {
        budget::of(&self.repository, &self.document, &self.scenario()?, &[])
    }

    fn scenario(&self) -> Result<Scenario> {
        if let Some(mistake) = &self.mistake {
            return Err(Error::Usage(mistake.clone()));
        }
        let mut scenario = Scenario::default();
        self.options.clone().apply(&mut scenario, Source::User)?;
        Ok(scenario)
    }

    /// Drills only this job, as if its `needs` had succeeded and its `if:` were true.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// drill.job("collect").run()?.assert().success();
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    pub fn job(mut self, id: &str) -> Self {
        self.options.job = Some(id.into());
        self
    }

    /// Drills only the step with this id, name or number, whatever its `if:`.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// drill.step("Alert").run()?.assert().calls("curl", 1);
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    pub fn step(mut self, step: impl ToString) -> Self {
        self.options.step = Some(step.to_string());
        self
    }

    /// Drills only the script between two pieces of text that each occur once in the file.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// drill.between("# drill: begin", "# drill: end").run()?.assert().attempts(1);
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    pub fn between(mut self, start: &str, end: &str) -> Self {
        self.options.between = vec![start.into(), end.into()];
        self
    }

    /// Gives the matching calls one fault each, in order. The last repeats.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// use stepdrill::Fault;
    /// drill.fail("curl@trigger", [Fault::Hang, Fault::Ok]).run()?.assert().success();
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    pub fn fail(self, calls: &str, faults: impl IntoValue<Vec<Fault>>) -> Self {
        self.try_set(|options| {
            options.fail.push((calls.parse()?, Faults(faults.into_value()?)));
            Ok(())
        })
    }

    /// Sets what a successful call prints. Repeat it for a sequence. The text is always literal.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// drill.reply("curl@trigger", "queued").run()?.assert().output("reply", "queued");
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    pub fn reply(self, calls: &str, text: &str) -> Self {
        self.try_set(|options| {
            options.reply.push((calls.parse()?, Texts(vec![literal_reply(text)])));
            Ok(())
        })
    }

    /// Uses your own executable as the fake of a program.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// let drill = drill.stub("curl", "tests/fakes/curl");
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    pub fn stub(mut self, program: &str, file: impl Into<PathBuf>) -> Self {
        self.options.stub.push((program.into(), file.into()));
        self
    }

    /// Runs the real local program, still in the sandbox.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// let drill = drill.real("python3");
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    pub fn real(mut self, program: &str) -> Self {
        self.options.real.push(program.into());
        self
    }

    /// Makes a step end as given in place of running. `JOB/STEP` narrows it to one job.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// drill.replace_step("trigger", "hang").run()?.assert().cancelled().skipped("Alert");
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    pub fn replace_step(self, step: &str, ending: impl IntoValue<StandIn>) -> Self {
        self.try_set(|options| {
            options.replace_step.push((step.into(), ending.into_value()?));
            Ok(())
        })
    }

    /// Makes a job end as given in place of running.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// drill.replace_job("collect", "failure:5m").run()?.assert().failure().takes("5m");
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    pub fn replace_job(self, job: &str, ending: impl IntoValue<StandIn>) -> Self {
        self.try_set(|options| {
            options.replace_job.push((job.into(), ending.into_value()?));
            Ok(())
        })
    }

    /// Cancels the run at this virtual time.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// drill.fail("curl", "hang").cancel_at("1m").run()?.assert().cancelled();
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    pub fn cancel_at(self, time: impl IntoValue<Duration>) -> Self {
        self.try_set(|options| {
            options.cancel_at = Some(Time(time.into_value()?));
            Ok(())
        })
    }

    /// Lets steps and jobs run past their timeouts, to see how long they would take.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// drill.replace_step("trigger", "success:1h").lift_timeouts().run()?.assert().takes("1h");
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    pub fn lift_timeouts(mut self) -> Self {
        self.options.lift_timeouts = true;
        self
    }

    /// Sets a context value, such as `inputs.env` or `secrets.TOKEN`.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// let drill = drill.set("vars.API_URL", "https://api.test");
    /// drill.run()?.assert().calls("curl https://api.test/*", 1);
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    pub fn set(mut self, path: &str, value: impl ToString) -> Self {
        self.options.set.push((path.into(), value.to_string()));
        self
    }

    /// Sets a variable of the environment.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// drill.env("ATTEMPTS", 1).fail("curl@trigger", "dns").run()?.assert().attempts(1);
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    pub fn env(mut self, name: &str, value: impl ToString) -> Self {
        self.options.env.push((name.into(), value.to_string()));
        self
    }

    /// Puts a file in the workspace. A path that ends in `/` is a folder.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// let drill = drill.file("dist/version.txt", "1.2.3");
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    pub fn file(mut self, path: &str, text: &str) -> Self {
        self.options.file.push((path.into(), Some(text.into())));
        self
    }

    /// Creates each file or folder that the script needs and the checkout lacks.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// let drill = drill.assume_files();
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    pub fn assume_files(mut self) -> Self {
        self.options.assume_files = true;
        self
    }

    /// Chooses the trigger. The default is one that the workflow listens for.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// drill.event("schedule").run()?.assert().success();
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    pub fn event(mut self, name: &str) -> Self {
        self.options.event = Some(name.into());
        self
    }

    /// Sets the event's payload, from the text of a JSON object or the name of a file with one.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// let drill = drill.payload(r#"{"schedule": "17 */6 * * *"}"#);
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    pub fn payload(self, json_or_file: &str) -> Self {
        self.try_set(|options| {
            let invalid = |error| Error::Usage(format!("the payload is not JSON: {error}"));
            options.payload = Some(json_or_file.parse().map_err(invalid)?);
            Ok(())
        })
    }

    /// Chooses the set of invented values, 0 or 1, to see whether a result rests on them.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// drill.variant(1).run()?.assert().success();
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    pub fn variant(mut self, variant: u8) -> Self {
        self.options.variant = Some(variant);
        self
    }

    /// Sets how many calls and sleeps one step may make before the drill is inconclusive.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// let trace = drill.fail("curl", "hang").max_calls(1).run()?;
    /// assert!(trace.inconclusive.is_some());
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    pub fn max_calls(mut self, calls: u32) -> Self {
        self.options.max_calls = Some(calls);
        self
    }

    /// Sets how many bytes one step may print before the drill is inconclusive.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// let drill = drill.max_output(64 << 20);
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    pub fn max_output(mut self, bytes: u64) -> Self {
        self.options.max_output = Some(bytes);
        self
    }

    /// Sets how much real time one step may work without a call or a sleep.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// let drill = drill.max_real_time("1m");
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    pub fn max_real_time(self, time: impl IntoValue<Duration>) -> Self {
        self.try_set(|options| {
            options.max_real_time = Some(Time(time.into_value()?));
            Ok(())
        })
    }

    /// Asks for a level of the sandbox. The default is the best available.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// drill.sandbox(stepdrill::Sandbox::Basic).run()?.assert().success();
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    pub fn sandbox(mut self, level: Sandbox) -> Self {
        self.options.sandbox = Some(level);
        self
    }

    fn try_set(mut self, set: impl FnOnce(&mut Options) -> Result<()>) -> Self {
        if let Err(error) = set(&mut self.options) {
            self.mistake.get_or_insert(error.to_string());
        }
        self
    }
}
