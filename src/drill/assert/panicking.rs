//! The assertions as a test writes them: each is its `try_` twin, with a panic for the error.

use std::time::Duration;

use predicates::Predicate;

use super::{Assert, AssertError};
use crate::drill::{IntoPredicate, IntoValue};
use crate::trace::Conclusion;

#[track_caller]
pub fn or_panic<T>(result: Result<T, AssertError>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

impl Assert<'_> {
    /// Narrows what follows to the jobs with this id or name.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// drill.run()?.assert().job("collect").success();
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    #[track_caller]
    #[must_use = "it asserts only that there is one"]
    pub fn job(&self, job: &str) -> Self {
        or_panic(self.try_job(job))
    }

    /// Narrows what follows to the steps with this id, name or number.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// drill.fail("curl@trigger", "hang").run()?.assert().step("Alert").success();
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    #[track_caller]
    #[must_use = "it asserts only that there is one"]
    pub fn step(&self, step: &str) -> Self {
        or_panic(self.try_step(step))
    }

    /// It ended in success.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// drill.run()?.assert().success();
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    #[track_caller]
    pub fn success(&self) -> &Self {
        or_panic(self.try_success())
    }

    /// It ended in failure.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// drill.fail("curl", "refused").run()?.assert().failure();
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    #[track_caller]
    pub fn failure(&self) -> &Self {
        or_panic(self.try_failure())
    }

    /// It was cancelled, or its job timed out.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// drill.fail("curl", "hang").cancel_at("5m").run()?.assert().cancelled();
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    #[track_caller]
    pub fn cancelled(&self) -> &Self {
        or_panic(self.try_cancelled())
    }

    /// It ended this way. For a step, that is after `continue-on-error`.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// drill.run()?.assert().step("Alert").conclusion(stepdrill::Conclusion::Skipped);
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    #[track_caller]
    pub fn conclusion(&self, expected: Conclusion) -> &Self {
        or_panic(self.try_conclusion(expected))
    }

    /// It ended this way before a step's `continue-on-error`.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// drill.run()?.assert().step("trigger").outcome(stepdrill::Conclusion::Success);
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    #[track_caller]
    pub fn outcome(&self, expected: Conclusion) -> &Self {
        or_panic(self.try_outcome(expected))
    }

    /// The status of the first script that failed, or else of the last that ran.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// drill.fail("curl", "hang").run()?.assert().exit_code(1);
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    #[track_caller]
    pub fn exit_code<P: Predicate<i32>>(&self, expected: impl IntoPredicate<i32, P>) -> &Self {
        or_panic(self.try_exit_code(expected))
    }

    /// What the scripts printed to stdout and stderr, as one text.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// drill.run()?.assert().log(stepdrill::predicates::str::contains("Attempt 1/2"));
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    #[track_caller]
    pub fn log(&self, expected: impl Predicate<str>) -> &Self {
        or_panic(self.try_log(expected))
    }

    /// How many faked calls and `uses:` steps match, in the words of [`Drill::fail`](crate::Drill::fail).
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// drill.fail("curl", "hang").run()?.assert().calls("curl@trigger POST", 2);
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    #[track_caller]
    pub fn calls<P: Predicate<usize>>(
        &self,
        calls: &str,
        expected: impl IntoPredicate<usize, P>,
    ) -> &Self {
        or_panic(self.try_calls(calls, expected))
    }

    /// How many times the faulted command was tried, or without a fault the most repeated one.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// drill.fail("curl", "28,ok").run()?.assert().attempts(2);
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    #[track_caller]
    pub fn attempts<P: Predicate<usize>>(&self, expected: impl IntoPredicate<usize, P>) -> &Self {
        or_panic(self.try_attempts(expected))
    }

    /// The faulted command was tried as often as the step promises, in a line such as `Attempt 1/3`,
    /// in its loop's bound or in a retry action's input. It fails if there is no such promise.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// drill.fail("curl", "hang").run()?.assert().makes_advertised_attempts();
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    #[track_caller]
    pub fn makes_advertised_attempts(&self) -> &Self {
        or_panic(self.try_makes_advertised_attempts())
    }

    /// The value of a job's output, or else the last that a step wrote under this name.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// drill.reply("curl", "queued").run()?.assert().output("reply", "queued");
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    #[track_caller]
    pub fn output<P: Predicate<str>>(
        &self,
        name: &str,
        expected: impl IntoPredicate<str, P>,
    ) -> &Self {
        or_panic(self.try_output(name, expected))
    }

    /// Every step with this id, name or number ran. If no step has it, it names a job.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// drill.fail("curl@trigger", "dns").run()?.assert().ran("Alert");
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    #[track_caller]
    pub fn ran(&self, name: &str) -> &Self {
        or_panic(self.try_ran(name))
    }

    /// Every step with this id, name or number was skipped. If no step has it, it names a job.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// drill.run()?.assert().skipped("Alert");
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    #[track_caller]
    pub fn skipped(&self, name: &str) -> &Self {
        or_panic(self.try_skipped(name))
    }

    /// It took at most this much virtual time.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// drill.fail("curl", "hang").run()?.assert().within("15m");
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    #[track_caller]
    pub fn within(&self, time: impl IntoValue<Duration>) -> &Self {
        or_panic(self.try_within(time))
    }

    /// It took at least this much virtual time.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// drill.fail("curl", "refused").run()?.assert().at_least("30s");
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    #[track_caller]
    pub fn at_least(&self, time: impl IntoValue<Duration>) -> &Self {
        or_panic(self.try_at_least(time))
    }

    /// It took exactly this much virtual time.
    ///
    /// ```
    /// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?;
    /// drill.fail("curl@trigger", "hang").run()?.assert().takes("14m30s");
    /// # Ok::<(), stepdrill::Error>(())
    /// ```
    #[track_caller]
    pub fn takes(&self, time: impl IntoValue<Duration>) -> &Self {
        or_panic(self.try_takes(time))
    }
}
