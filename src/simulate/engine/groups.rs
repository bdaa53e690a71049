//! Joining and leaving concurrency groups.

use std::collections::hash_map::Entry;

use super::state::{Cause, Member};
use super::{Chore, Engine};
use crate::history::Name;
use crate::queue::Members;
use crate::simulate::plan::Lock;

impl Engine<'_> {
    /// Has the member begin now or in its turn, and gives the name of its group.
    pub(super) fn join(&mut self, member: Member, run: u32, lock: Option<&Lock>) -> Option<Name> {
        let Some(lock) = lock else {
            self.chores.push_back(Chore::Begin(member));
            return None;
        };
        let name: Name = match lock.key_form.is_plain() {
            true => lock.key.clone(),
            false => lock.key_form.fill(&self.runs[run as usize].stamp).into(),
        };
        let mut enclosing = std::iter::successors(self.parent(member), |it| self.parent(*it));
        if enclosing.any(|it| self.group_of(it) == Some(&name)) {
            self.chores.push_back(Chore::Cancel(member, Cause::Deadlock));
            return None;
        }
        match self.groups.entry(name.clone()) {
            Entry::Vacant(group) => {
                group.insert(Members::held_by(member));
                self.chores.push_back(Chore::Begin(member));
            }
            Entry::Occupied(mut group) => {
                let evictions = group.get_mut().arrive(member, &lock.settings);
                for dropped in evictions.dropped {
                    let cause = if dropped == member { Cause::QueueFull } else { Cause::Evicted };
                    self.chores.push_back(Chore::Cancel(dropped, cause));
                }
                self.chores
                    .extend(evictions.interrupted.map(|it| Chore::Cancel(it, Cause::Superseded)));
            }
        }
        Some(name)
    }

    pub(super) fn leave(&mut self, member: Member, group: Option<Name>) {
        if let Some(Entry::Occupied(mut group)) = group.map(|name| self.groups.entry(name))
            && group.get_mut().leave(&member)
        {
            match group.get().holder() {
                Some(next) => self.chores.push_back(Chore::Begin(*next)),
                None => drop(group.remove()),
            }
        }
    }

    fn parent(&self, member: Member) -> Option<Member> {
        match member {
            Member::Graph(graph) => self.graphs[graph as usize].caller.map(Member::Leg),
            Member::Leg(leg) => {
                Some(Member::Graph(self.jobs[self.legs[leg as usize].job as usize].graph))
            }
        }
    }

    fn group_of(&self, member: Member) -> Option<&Name> {
        match member {
            Member::Graph(graph) => self.graphs[graph as usize].group.as_ref(),
            Member::Leg(leg) => self.legs[leg as usize].group.as_ref(),
        }
    }
}
