//! Follows a call's value through a step, by having it print a marker.

use super::swallowed::Suspect;
use crate::fakes::Effect;
use crate::sweep::Run;
use crate::trace::Call;

/// It passes for a number, a name, a version and JSON.
const MARKER: &str = "73519";

impl Suspect<'_> {
    /// Where the call's value goes when it works, and what `harmed` put there instead. `None` if nowhere that lasts.
    pub fn harm_in(&self, harmed: &Run) -> Option<String> {
        let marked = self.study.drill(self.study.printing(
            self.site,
            self.script.printer_of(self.command),
            MARKER,
        ))?;
        let (good, bad) = (marked.step(), harmed.step());
        for (kind, good, bad) in
            [("output", &good.outputs, &bad.outputs), ("variable", &good.env, &bad.env)]
        {
            let mut carriers = good.iter().filter(|(_, value)| value.contains(MARKER));
            match carriers.find_map(|(name, _)| Some((name, bad.get(name)?))) {
                Some((name, value)) if value.is_empty() => {
                    return Some(format!("later steps got an empty {kind} `{name}`"));
                }
                Some((name, value)) => {
                    return Some(format!(
                        "later steps got `{}` as the {kind} `{name}`",
                        value.lines().next().unwrap_or_default()
                    ));
                }
                None => {}
            }
        }
        let writers = self.study.sites.iter().filter(|site| {
            matches!(
                site.profile.effect,
                Effect::IdempotentWrite | Effect::Creates | Effect::Deploys
            )
        });
        writers.into_iter().find_map(|writer| {
            let calls = self.study.calls_of(writer, &marked);
            let carrier =
                calls.iter().find(|call| call.argv.iter().any(|word| word.contains(MARKER)))?;
            // The real tool would most likely refuse an argument that is wholly missing, which the fake does not.
            let is_whole = |call: &Call| {
                call.argv.iter().any(|word| {
                    word.strip_suffix(MARKER)
                        .is_some_and(|start| start.is_empty() || start.ends_with([':', '@']))
                })
            };
            match self.study.calls_of(writer, harmed).is_empty() {
                true => Some(format!("`{}` was never called", writer.name())),
                false => (!is_whole(carrier))
                    .then(|| format!("`{}` was called without the value", writer.name())),
            }
        })
    }
}
