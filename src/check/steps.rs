//! Checking all of a repository's steps, with as few runs as their text allows.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::sameness::{Precedent, likeness};
use super::step::{Checked, check_step, has_suspect};
use crate::Result;
use crate::sweep::{Study, Subject};
use crate::trace::Scenario;

#[derive(PartialEq, Eq, Hash)]
enum Kind {
    NoSuspect,
    Like(Vec<String>),
    /// Like no other: the step with this index.
    Unique(usize),
}

/// Each step's result, in order. `progress` hears how many of how many are done.
pub fn check_steps(
    subjects: &[Subject],
    base: &Scenario,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Vec<Result<Checked>> {
    let kind_of = |(index, subject): (usize, &Subject)| {
        let Some(rehearsal) = subject.rehearse(subject.aim(base)).map(Rc::new) else {
            return Kind::Unique(index);
        };
        match Study::sketch(*subject, base, &rehearsal) {
            Some(sketch) if !has_suspect(&sketch) => Kind::NoSuspect,
            _ => likeness(subject, &rehearsal).map_or(Kind::Unique(index), Kind::Like),
        }
    };
    let kinds: Vec<_> = subjects.par_iter().enumerate().map(kind_of).collect();
    let mut groups: HashMap<Kind, Vec<usize>> = HashMap::new();
    for (index, kind) in kinds.into_iter().enumerate() {
        groups.entry(kind).or_default().push(index);
    }
    // The slowest are begun first, so that no core is left with one at the end.
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_cached_key(|(_, members)| {
        let script = &subjects[members[0]].script.raw;
        Reverse((script.contains("sleep"), script.len()))
    });

    let done = AtomicUsize::new(0);
    let count = || progress(done.fetch_add(1, Ordering::Relaxed) + 1, subjects.len());
    let checker = Checker { subjects, base, count: &count };
    let check_group = |(kind, members): (Kind, Vec<usize>)| match kind {
        Kind::NoSuspect => checker.without_suspects(&members),
        Kind::Like(_) | Kind::Unique(_) => checker.alike(&members),
    };
    let mut checked: Vec<_> = groups.into_iter().par_bridge().flat_map_iter(check_group).collect();
    checked.sort_by_key(|(index, _)| *index);
    checked.into_iter().map(|(_, checked)| checked).collect()
}

/// A step's index and its result.
type Outcome = (usize, Result<Checked>);

struct Checker<'a> {
    subjects: &'a [Subject<'a>],
    base: &'a Scenario,
    /// Hears of each step that is done.
    count: &'a (dyn Fn() + Sync),
}

impl Checker<'_> {
    fn finish(&self, index: usize, checked: Result<Checked>) -> Outcome {
        (self.count)();
        (index, checked.map(|it| Checked { scripts: Vec::new(), ..it }))
    }

    fn alone(&self, index: usize) -> Outcome {
        self.finish(index, check_step(self.subjects[index], self.base))
    }

    /// One is run all the same, so that nothing passes on a machine that cannot drill.
    fn without_suspects(&self, members: &[usize]) -> Vec<Outcome> {
        let rest = members[1..].iter().map(|&index| self.finish(index, Ok(Checked::INFERRED)));
        std::iter::once(self.alone(members[0])).chain(rest).collect()
    }

    /// Drills the first, and of the others those that it cannot stand for.
    fn alike(&self, members: &[usize]) -> Vec<Outcome> {
        let leader = &self.subjects[members[0]];
        let first = check_step(*leader, self.base);
        let precedent = first.as_ref().ok().and_then(|it| Precedent::of(leader, it, self.base));
        let variables = |subject| precedent.as_ref()?.variables(subject);
        let own = LazyCell::new(|| variables(leader));
        let (mut outcomes, mut others) = (Vec::new(), HashMap::<_, Vec<usize>>::new());
        for &index in &members[1..] {
            match (variables(&self.subjects[index]), &precedent) {
                (given @ Some(_), Some(precedent)) if given == *own => {
                    outcomes.push(self.finish(index, Ok(precedent.result())))
                }
                (given, _) => others.entry(given.ok_or(index)).or_default().push(index),
            }
        }
        outcomes.par_extend(others.into_par_iter().flat_map_iter(|(_, group)| self.alike(&group)));
        outcomes.push(self.finish(members[0], first));
        outcomes
    }
}
