//! The events and values under which a step or a job can run at all. The conditions only suggest them: a play decides.

use super::{Graph, Spot};
use crate::expr::{Comparison, Expr, Function, Value};
use crate::trace::Scenario;

/// Values by path.
type Wishes = Vec<(String, String)>;

const MOST_ALTERNATIVES: usize = 4;

/// Whether a value says how something ended, so that the play gives it.
pub fn is_status(path: &[String]) -> bool {
    match path.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["needs"] | ["needs", _] | ["job", "status"] => true,
        ["needs" | "steps", _, key] => key != "outputs",
        ["github", "event", "workflow_run", "conclusion"] => true,
        _ => false,
    }
}

pub fn is_pull_request(event: &str) -> bool {
    event.starts_with("pull_request") || event == "merge_group"
}

impl<'a> Graph<'a> {
    /// The user's scenario, started by this event.
    pub fn started_by(&self, event: &str) -> Scenario {
        let base = self.setting.base.clone();
        Scenario { event: (self.workflow.on.len() > 1).then(|| event.into()), ..base }
    }

    /// The event that starts a scenario of this workflow.
    pub fn event_of<'s>(&'s self, world: &'s Scenario) -> &'s str {
        world.event.as_deref().or(self.workflow.on.first().map(|it| &*it.name)).unwrap_or_default()
    }

    /// Each event, with each set of values that the conditions on the way to these spots ask for.
    pub fn worlds(&self, spots: &[Spot<'a>]) -> Vec<Scenario> {
        let jobs =
            spots.iter().flat_map(|spot| self.ancestors(spot.job).into_iter().chain([spot.job]));
        let on_the_way =
            spots.iter().copied().filter(|it| it.step.is_some()).chain(jobs.rev().map(Spot::job));
        let conditions = on_the_way.filter_map(Spot::condition).map(|it| it.condition.written());
        let alternatives = all_of(conditions.map(|it| wishes(it, true)));
        let mut events: Vec<&str> = self.workflow.on.iter().map(|event| &*event.name).collect();
        events.sort_by_key(|event| {
            (*event != "schedule", *event != "push", *event == "workflow_dispatch")
        });
        let mut worlds = Vec::new();
        for wishes in &alternatives {
            for event in &events {
                let mut world = self.started_by(event);
                // What the user has given comes last, and wins.
                world.set.splice(..0, wishes.iter().cloned());
                if !worlds.contains(&world) {
                    worlds.push(world);
                }
            }
        }
        worlds
    }
}

/// Ways to make a condition come out as wanted.
fn wishes(expr: &Expr, wanted: bool) -> Vec<Wishes> {
    let one = |place: &Expr, value: String| {
        let is_open = |path: &Vec<String>| {
            let is_settable =
                matches!(&*path[0], "github" | "inputs" | "vars" | "env" | "needs" | "steps");
            is_settable
                && path.len() > 1
                && path[1] != "event_name"
                && !is_status(path)
                && !path.iter().any(|key| key == "*")
        };
        let path = place.path().filter(is_open).map(|path| path.join("."));
        let path = path.map(|it| it.replace("github.event.inputs.", "inputs."));
        vec![path.map(|path| (path, value)).into_iter().collect()]
    };
    match expr {
        Expr::Not(inner) => wishes(inner, !wanted),
        Expr::And(all) | Expr::Or(all) => {
            let each = all.iter().map(|it| wishes(it, wanted));
            match matches!(expr, Expr::And(_)) == wanted {
                true => all_of(each),
                false => fewest(each.flatten()),
            }
        }
        Expr::Compare(left, comparison, right) => match (&**left, &**right) {
            (place, Expr::Literal(value)) | (Expr::Literal(value), place) => {
                let text = value.to_text();
                let is_given = place.path().is_some_and(|path| path[0] == "github");
                match (comparison, wanted) {
                    (Comparison::Equal, true) | (Comparison::NotEqual, false) => one(place, text),
                    (Comparison::Equal | Comparison::NotEqual, _) if !is_given => {
                        one(place, other_than(&text).into())
                    }
                    (Comparison::Greater, true) => {
                        one(place, (value.to_number() + 1.0).to_string())
                    }
                    _ => vec![Wishes::new()],
                }
            }
            _ => vec![Wishes::new()],
        },
        Expr::Call(Function::Contains | Function::StartsWith | Function::EndsWith, operands)
            if wanted =>
        {
            match &operands[..] {
                [place, Expr::Literal(Value::String(text))] if text.ends_with('/') => {
                    one(place, format!("{text}v1"))
                }
                [place, Expr::Literal(value)] => one(place, value.to_text()),
                _ => vec![Wishes::new()],
            }
        }
        Expr::Call(Function::FromJson, operands) if operands.len() == 1 => {
            one(&operands[0], wanted.to_string())
        }
        _ if expr.path().is_some_and(|path| path[0] == "inputs") && wanted => {
            one(expr, "true".into())
        }
        _ => vec![Wishes::new()],
    }
}

fn other_than(text: &str) -> &'static str {
    match text {
        "true" => "false",
        "false" => "true",
        _ => "other",
    }
}

/// One way for each part. Where two parts wish for one value, the first has it.
fn all_of(parts: impl Iterator<Item = Vec<Wishes>>) -> Vec<Wishes> {
    parts.fold(vec![Wishes::new()], |so_far, part| {
        let joined = |first: &Wishes, second: &Wishes| {
            let new =
                second.iter().filter(|(path, _)| first.iter().all(|(known, _)| known != path));
            first.iter().chain(new).cloned().collect()
        };
        fewest(so_far.iter().flat_map(|first| part.iter().map(move |second| joined(first, second))))
    })
}

fn fewest(all: impl Iterator<Item = Wishes>) -> Vec<Wishes> {
    all.collect::<indexmap::IndexSet<_>>().into_iter().take(MOST_ALTERNATIVES).collect()
}
