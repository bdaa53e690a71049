//! A generous guess at a job's declared waits, which says whether its budget is worth the drills.

use std::time::Duration;

use super::{Graph, Spot};
use crate::shell::{Command, Environment, Hints};
use crate::trace::{JobTrace, parse_duration};

/// What a loop or a retry with no count in sight is taken to make.
const SOME_PASSES: u32 = 100;
/// What a wait with no length in sight is taken to last.
const SOME_WAIT: Duration = Duration::from_mins(10);

impl Graph<'_> {
    /// Whether the waits of a job, of which this is a leg, might add up to its timeout.
    pub fn may_overrun(&self, job: Spot<'_>, leg: &JobTrace) -> bool {
        let of_step = |spot: Spot<'_>| {
            let own_limit = leg.steps.iter().find(|it| Some(it.number) == spot.number());
            own_limit.and_then(|it| it.timeout).unwrap_or_else(|| self.waits(spot))
        };
        let total =
            Spot::all_in(job.job).map(of_step).fold(Duration::ZERO, Duration::saturating_add);
        leg.timeout.is_some_and(|timeout| total >= timeout)
    }

    fn waits(&self, spot: Spot<'_>) -> Duration {
        if let Some((_, with)) = spot.uses() {
            return with.get("max_attempts").map_or(Duration::ZERO, |_| Duration::MAX);
        }
        let hints = Hints::of(spot.script().unwrap_or_default());
        let deeds = self.deeds(spot);
        let of_command = |command: &Command| {
            let mut after = command.words.iter().skip_while(|it| !it.is_any(&["sleep", "timeout"]));
            let stated = after.next().map(|_| {
                let length = after.find(|it| !it.text.starts_with('-'));
                length.and_then(|it| parse_duration(it.literal.as_ref()?).ok()).unwrap_or(SOME_WAIT)
            });
            let own = deeds.iter().filter(|it| it.command == command.id && it.is_limited);
            let own = own.map(|it| it.profile.time_limit.unwrap_or(SOME_WAIT)).next();
            let bounds = hints
                .loops_around(command)
                .map(|it| hints.loop_facts(it, &Environment::new()).bound);
            let is_repeated =
                command.function().is_some() || command.literal_words().any(|it| it == "--retry");
            let passes =
                bounds.map(|it| it.and_then(|it| it.try_into().ok()).unwrap_or(SOME_PASSES));
            let passes = passes.chain(is_repeated.then_some(SOME_PASSES));
            passes.fold(stated.or(own).unwrap_or_default(), Duration::saturating_mul)
        };
        hints.commands.iter().map(of_command).fold(Duration::ZERO, Duration::saturating_add)
    }
}
