//! Checking all of a repository's steps, with as few runs as their text allows.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::sameness::likeness;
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
    let finish = |index: usize, checked| {
        progress(done.fetch_add(1, Ordering::Relaxed) + 1, subjects.len());
        (index, checked)
    };
    // Even of the steps without a suspect one is run, so that nothing passes on a machine that cannot drill.
    let check_group = |(kind, members): (Kind, Vec<usize>)| {
        let first = check_step(subjects[members[0]], base);
        let settled = match kind {
            Kind::NoSuspect => Some(Checked::NO_SUSPECT),
            _ => first.as_ref().ok().and_then(|it| it.for_alike(&subjects[members[0]])),
        };
        let check = |&index: &usize| {
            finish(index, settled.clone().map_or_else(|| check_step(subjects[index], base), Ok))
        };
        let rest: Vec<_> = members[1..].par_iter().map(check).collect();
        rest.into_iter().chain([finish(members[0], first)])
    };
    let mut checked: Vec<_> = groups.into_iter().par_bridge().flat_map_iter(check_group).collect();
    checked.sort_by_key(|(index, _)| *index);
    checked.into_iter().map(|(_, checked)| checked).collect()
}
