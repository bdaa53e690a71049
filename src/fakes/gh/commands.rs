//! gh's commands other than `api`, such as `gh pr view`.

use serde_json::json;

use super::output::{Answer, pages};
use super::{NO_REPOSITORY, failure, has_repository, shapes};
use crate::fakes::actions::{Sink, fail, make_parent, print_line};
use crate::fakes::answers::{clone, clone_folder};
use crate::fakes::args::{Args, listed};
use crate::fakes::generic::endure;
use crate::fakes::web::read_input;
use crate::fakes::{Action, PLACEHOLDER, Surroundings};

/// What the runs of a repository can be filtered by.
pub const RUN_STATUSES: &str = "queued completed in_progress requested waiting pending action_required cancelled \
    failure neutral skipped stale startup_failure success timed_out";

const IN_A_REPOSITORY: &str = "pr issue run workflow release label secret variable cache ruleset";

/// The options that take a value. Letters such as `-s` and `-d` take one in some commands only.
pub fn valued(group: &str, verb: &str) -> String {
    let letters = match (group, verb) {
        (_, "list" | "ls") => "s b c e u w L l a A B H S",
        (_, "download") => "p D O n",
        ("workflow", _) => "r f",
        ("pr", "create") => "a l m p r B H T",
        _ => "a l n",
    };
    format!(
        "{letters} R repo q jq json t template title b body F body-file notes notes-file status state branch commit \
         event user workflow limit label assignee author base head search pattern dir output name ref field raw-field \
         org env target milestone reviewer add-label remove-label interval job hostname"
    )
}

fn misuse(args: &Args, around: &mut dyn Surroundings) -> Option<String> {
    let (group, verb) = (args.operand(0), args.operand(1));
    let bad_status =
        args.value("s status").filter(|status| group == "run" && !listed(RUN_STATUSES, status));
    let names_repository = args.operand(2).starts_with("https://") || args.has("o org");
    let needs_repository =
        listed(IN_A_REPOSITORY, group) || (group, verb, args.operand(2)) == ("repo", "view", "");
    let has_text = args.has("t title") && args.has("b body F body-file");
    let text_file = args.value(if group == "workflow" { "" } else { "F body-file notes-file" });
    Some(match (group, verb) {
        _ if let Some(status) = bad_status => format!(
            "invalid argument \"{status}\" for \"-s, --status\" flag: valid values are {{{}}}",
            RUN_STATUSES.replace(' ', "|")
        ),
        _ if args.has("q jq") && !args.has("json") && group != "project" => {
            "cannot use `--jq` without specifying `--json`".into()
        }
        ("run", "watch") if args.operand(2).is_empty() => {
            "run ID required when not running interactively".into()
        }
        _ if let Some(path) = text_file.filter(|path| read_input(around, path).is_none()) => {
            format!("open {path}: no such file or directory")
        }
        ("issue", "create") if !has_text => {
            "must provide `--title` and `--body` when not running interactively".into()
        }
        _ if needs_repository && !names_repository && !has_repository(args, around) => {
            NO_REPOSITORY.into()
        }
        _ => return None,
    })
}

pub fn respond(args: &Args, around: &mut dyn Surroundings) -> Vec<Action> {
    if let Some(message) = misuse(args, around) {
        return fail(1, message);
    }
    let mut actions = Vec::new();
    let rest = match endure(around.next_fault(), None, &mut actions) {
        Err(fault) => failure(fault, "https://api.github.com/graphql"),
        Ok(()) => match around.next_reply() {
            Some(reply) => replied(reply, args, around),
            None => unreplied(args, around),
        },
    };
    [actions, rest].concat()
}

fn replied(reply: String, args: &Args, around: &mut dyn Surroundings) -> Vec<Action> {
    let conclusion = pages(&reply)
        .and_then(|pages| Some(pages.first()?.get("conclusion")?.as_str()?.to_owned()));
    let run_failed =
        conclusion.is_some_and(|conclusion| !matches!(conclusion.as_str(), "" | "success"));
    let mut actions = Answer::Given(reply).print(args, around);
    if run_failed && args.has("exit-status") {
        actions.push(Action::Exit(1));
    }
    actions
}

fn unreplied(args: &Args, around: &mut dyn Surroundings) -> Vec<Action> {
    let (group, verb) = (args.operand(0), args.operand(1));
    if let Some(fields) = args.value("json").filter(|_| verb != "run") {
        let value = match group == "search" || matches!(verb, "list" | "ls" | "checks") {
            true => json!([]),
            false => shapes::object(group, fields, args.value("q jq").unwrap_or_default(), around),
        };
        return Answer::Invented(value).print(args, around);
    }
    let mut page = |name: &str| {
        vec![print_line(shapes::page_url(&format!("{}/{name}", shapes::page_kind(group)), around))]
    };
    match (group, verb) {
        ("pr" | "issue", "create") => page("1"),
        ("pr" | "issue", "comment") => page("1#issuecomment-1"),
        ("release", "create") => page(args.operand(2)),
        ("release", "download") => download(args),
        ("run", "download") => {
            args.value("D dir").map(|folder| Action::MakeDir(folder.into())).into_iter().collect()
        }
        ("repo", "clone") => {
            let folder = Some(args.operand(3))
                .filter(|folder| !folder.is_empty() && !folder.starts_with('-'));
            clone(folder.unwrap_or(clone_folder(args.operand(2))), around)
        }
        _ => Vec::new(),
    }
}

/// A placeholder for each asset that the call names in full.
fn download(args: &Args) -> Vec<Action> {
    let folder = args.value("D dir").unwrap_or(".");
    let paths: Vec<String> = match args.value("O output") {
        Some(path) => vec![path.into()],
        None => args
            .values("p pattern")
            .map(|name| format!("{folder}/{}", name.replace(['*', '?'], "x")))
            .collect(),
    };
    let actions = paths
        .iter()
        .flat_map(|path| [make_parent(path), Sink::at(path).write(PLACEHOLDER.into(), false)]);
    actions.flatten().collect()
}
