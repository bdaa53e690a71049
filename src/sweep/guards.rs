//! The conditions that decide whether a command runs.

use super::Script;
use crate::shell::{Command, Frame, Ids, Link, LoopKind};

/// One condition.
#[derive(Clone)]
pub enum Guard {
    /// These commands must succeed, or fail. They share their outermost `depth` frames with the guarded command.
    Status { of: Ids, success: bool, depth: usize },
    /// Indexes into the cases and their arms.
    Arm { case: usize, arm: usize },
    /// This loop must make a pass.
    Pass { index: usize, depth: usize },
}

impl Script {
    /// From the innermost to the outermost.
    pub fn guards<'a>(&'a self, command: &'a Command) -> impl Iterator<Item = Guard> + 'a {
        command.frames.iter().enumerate().filter_map(move |(index, frame)| {
            let depth = command.frames.len() - index;
            Some(match frame {
                Frame::Branch { condition, on_success } => {
                    Guard::Status { of: condition.clone(), success: *on_success, depth }
                }
                Frame::AndOr { before: Some(link), left, .. } => {
                    Guard::Status { of: left.clone(), success: *link == Link::And, depth }
                }
                Frame::CaseArm { case, arm } => Guard::Arm { case: *case, arm: *arm },
                Frame::LoopBody(index) => Guard::Pass { index: *index, depth },
                _ => return None,
            })
        })
    }

    /// The commands whose status or output a guard looks at.
    pub fn tested_by(&self, guard: &Guard) -> Ids {
        match guard {
            Guard::Status { of, .. } => of.clone(),
            Guard::Arm { case, .. } => self.hints.cases[*case].word.commands.clone(),
            Guard::Pass { index, .. } if self.hints.loops[*index].kind == LoopKind::For => 0..0,
            Guard::Pass { index, .. } => self.hints.loops[*index].condition.clone(),
        }
    }

    /// The commands among `ids` whose statuses make up that of the whole, each with whether `!` turns it round.
    pub fn deciding(&self, ids: &Ids, depth: usize) -> Vec<(&Command, bool)> {
        let decides = |command: &Command| {
            let mut is_negated = false;
            for frame in &command.frames[..command.frames.len().saturating_sub(depth)] {
                match frame {
                    Frame::Negation => is_negated = !is_negated,
                    Frame::Pipeline { right, .. } if !right.is_empty() => return None,
                    Frame::Substitution(crate::shell::Host::Assignment { .. }) => {}
                    Frame::Substitution(_) | Frame::ProcessSubstitution(_) | Frame::Background => {
                        return None;
                    }
                    _ => {}
                }
            }
            Some(is_negated)
        };
        self.hints
            .commands_in(ids)
            .iter()
            .filter_map(|command| Some((command, decides(command)?)))
            .collect()
    }
}
