//! The fake for any tool that has none of its own.

use std::time::Duration;

use super::actions::{complain, print_line};
use super::args::split_program;
use super::catalogue::Entry;
use super::{Action, Surroundings, profile};
use crate::trace::Fault;

/// Waits as long as `fault` makes a call with this time limit wait, and says whether it then succeeds.
/// A call that ran out of time fails with [`Fault::Hang`].
pub fn endure(
    fault: Fault,
    limit: Option<Duration>,
    actions: &mut Vec<Action>,
) -> Result<(), Fault> {
    match fault {
        Fault::Ok | Fault::Http(..400) => Ok(()),
        Fault::Slow(delay) if limit.is_none_or(|limit| delay < limit) => {
            actions.push(Action::Wait(delay));
            Ok(())
        }
        Fault::Slow(_) | Fault::Hang => {
            actions.push(limit.map_or(Action::WaitForever, Action::Wait));
            Err(Fault::Hang)
        }
        _ => Err(fault),
    }
}

/// Plays the next fault. If the call survives, it prints the reply or else does what `succeed` says.
pub fn respond(
    argv: &[String],
    around: &mut dyn Surroundings,
    succeed: impl FnOnce(&mut dyn Surroundings) -> Vec<Action>,
) -> Vec<Action> {
    let fault = around.next_fault();
    let mut actions = Vec::new();
    let limit = matches!(fault, Fault::Hang | Fault::Slow(_)).then(|| profile(argv).time_limit);
    match endure(fault, limit.flatten(), &mut actions) {
        Ok(()) => {
            let mut success = succeed(around);
            if !success.iter().any(|action| matches!(action, Action::Exit(_)))
                && let Some(reply) = around.next_reply()
            {
                success.retain(|action| !matches!(action, Action::Stdout(_) | Action::RunReal));
                success.push(print_line(reply));
            }
            actions.extend(success);
        }
        Err(fault) => actions.extend(failure(argv, fault)),
    }
    actions
}

fn failure(argv: &[String], fault: Fault) -> Vec<Action> {
    let profile = profile(argv);
    let status = match fault {
        Fault::Exit(status) => status,
        _ => profile.failure_status,
    };
    let reason = match fault {
        Fault::Exit(_) if profile.status_is_answer && !profile.network => {
            return vec![Action::Exit(status)];
        }
        Fault::Hang => "timed out waiting for an answer".into(),
        Fault::Http(code) => format!("the server answered {code}"),
        Fault::Refused => "connection refused".into(),
        Fault::Dns => "could not resolve host: no such host".into(),
        Fault::Lost => "connection reset by peer".into(),
        _ => format!("failed with status {status}"),
    };
    let message = match Entry::of(argv).and_then(|entry| entry.setting("prefix")) {
        Some(prefix) => format!("{prefix} {reason}"),
        None => format!("{}: {reason}", split_program(argv).0),
    };
    vec![complain(message), Action::Exit(status)]
}
