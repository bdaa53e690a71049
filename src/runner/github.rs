//! The contexts that a whole run shares: `github`, `inputs`, `vars` and `secrets`.

use super::contexts::{Contexts, empty_object, lookup, put};
use super::given::{apply_given, check_path, given, given_at, typed};
use super::inputs::{convert, input_value};
use super::ledger::Ledger;
use super::payload::{Filters, Identity};
use super::plausible::{self, pick};
use super::usage;
use crate::Result;
use crate::expr::Value;
use crate::sandbox::HOME;
use crate::trace::Scenario;
use crate::workflow::{Document, Event, InputKind};

/// `is_relevant` says which inputs are worth listing as assumed.
pub fn run_contexts(
    document: &Document,
    file: &str,
    scenario: &Scenario,
    ledger: &mut Ledger<'_>,
    is_relevant: &dyn Fn(&str) -> bool,
) -> Result<Contexts> {
    scenario.set.iter().try_for_each(|(path, _)| check_path(path))?;
    let mut contexts = Contexts::default();
    let event = choose_event(document, scenario);
    let trigger = document.as_workflow().and_then(|workflow| workflow.event(event));
    // A called workflow sees its caller's event.
    let event = if event == "workflow_call" { "push" } else { event };
    let identity = identity(document, scenario);
    let mut payload: Value = match &scenario.payload {
        Some(payload) => payload.into(),
        None => identity.payload(event, &trigger.map(filters).unwrap_or_default()).into(),
    };
    if scenario.payload.is_none() {
        let objects = payload.as_object().into_iter().flat_map(|fields| fields.iter());
        for (key, _) in
            objects.filter(|(key, value)| value.as_object().is_some() && *key != "inputs")
        {
            contexts.open(&format!("github.event.{key}"));
        }
    }
    for (path, value) in given(scenario, &["github", "event"]) {
        let is_text = path.first() == Some(&"inputs")
            || lookup(&payload, &path).is_some_and(|old| old.as_str().is_some());
        put(&mut payload, &path, if is_text { value.into() } else { typed(value) });
    }
    let name = document.as_workflow().and_then(|workflow| workflow.name.as_deref());
    contexts
        .set(&["github"], github(&identity, event, payload, name.unwrap_or(file), file, scenario));
    if scenario.payload.is_none() {
        let [git_ref, repository] =
            ["ref", "repository"].map(|key| contexts.text(&["github", key]));
        ledger.note(format!(
            "the event is {event} on {git_ref} of {repository}, with an invented payload"
        ));
    }

    for context in ["vars", "secrets"] {
        contexts.set(&[context], empty_object());
        contexts.open(context);
        apply_given(scenario, context, &mut contexts);
    }
    if contexts.get(&["secrets", "GITHUB_TOKEN"]) == &Value::Null {
        contexts.set(&["secrets", "GITHUB_TOKEN"], contexts.get(&["github", "token"]).clone());
    }
    ledger.placeholders.add(&contexts.text(&["github", "token"]));

    let declared = match document {
        Document::Action(action) => &action.inputs[..],
        Document::Workflow(_) => trigger.map_or(&[][..], |trigger| &trigger.inputs),
    };
    contexts.set(&["inputs"], empty_object());
    apply_given(scenario, "inputs", &mut contexts);
    for input in declared {
        let value = input_value(input, &contexts, ledger, is_relevant(&input.name));
        if event == "workflow_dispatch" {
            contexts.set(&["github", "event", "inputs", &input.name], value.to_text());
        }
        let is_action = document.as_action().is_some();
        let kind = if is_action { InputKind::String } else { input.kind };
        contexts.set(&["inputs", &input.name], convert(kind, &value));
    }
    Ok(contexts)
}

/// The event asked for; else one whose payload the scenario fills in; else one with inputs; else the first.
fn choose_event<'a>(document: &'a Document, scenario: &'a Scenario) -> &'a str {
    let on = document.as_workflow().map_or(&[][..], |workflow| &workflow.on);
    let is_filled_in = |event: &&Event| {
        let key = match event.name.as_str() {
            "pull_request_target" => "pull_request",
            "issue_comment" => "comment",
            "issues" => "issue",
            name => name,
        };
        !given(scenario, &["github", "event", key]).is_empty()
            || scenario.payload.as_ref().is_some_and(|payload| payload.get(key).is_some())
    };
    let listened = || {
        (on.iter().find(is_filled_in))
            .or_else(|| on.iter().find(|event| !event.inputs.is_empty()))
            .or(on.first())
            .map_or("push", |event| &event.name)
    };
    (scenario.event.as_deref())
        .or_else(|| given_at(scenario, &["github", "event_name"]))
        .unwrap_or_else(listened)
}

/// Workflows often guard against running in a fork, so the name that they test for is taken.
fn identity<'a>(document: &'a Document, scenario: &'a Scenario) -> Identity<'a> {
    let text = &document.source().text;
    let from_file = |name| usage::expected(text, name).first().copied();
    let from_payload =
        scenario.payload.as_ref().and_then(|it| it["repository"]["full_name"].as_str());
    let full_name = given_at(scenario, &["github", "repository"]).or(from_payload);
    let mut identity = Identity::new(scenario.variant);
    match full_name.or_else(|| from_file("repository")).and_then(|it| it.split_once('/')) {
        Some(parts) => (identity.owner, identity.name) = parts,
        None => identity.owner = from_file("repository_owner").unwrap_or(identity.owner),
    }
    identity
}

fn filters(event: &Event) -> Filters {
    let fitting = |patterns: &[String], filler: &str| {
        let pattern = patterns.iter().find(|pattern| !pattern.starts_with('!'))?;
        Some(fitting_name(pattern, filler))
    };
    Filters {
        action: event.types.first().cloned(),
        branch: fitting(&event.branches, "main"),
        tag: fitting(&event.tags, "1.2.3").filter(|_| event.branches.is_empty()),
        workflow: event.workflows.first().map(|(name, _)| name.clone()),
        cron: event.schedules.first().map(|schedule| schedule.cron.clone()),
    }
}

/// A name that a branch or tag filter matches.
pub fn fitting_name(pattern: &str, filler: &str) -> String {
    let pattern = pattern.replace("**", "*");
    let filler = if pattern.contains('.') { "1" } else { filler };
    let mut name = String::new();
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        match character {
            '*' => name.push_str(filler),
            '+' | '?' => {}
            '\\' => name.extend(characters.next()),
            '[' => name.extend(characters.by_ref().take_while(|it| *it != ']').last()),
            _ => name.push(character),
        }
    }
    name
}

fn github(
    identity: &Identity<'_>,
    event: &str,
    payload: Value,
    workflow: &str,
    file: &str,
    scenario: &Scenario,
) -> Value {
    let field = |path: &[&str]| lookup(&payload, path).map(Value::to_text).unwrap_or_default();
    let or = |text: String, other: &str| if text.is_empty() { other.to_owned() } else { text };
    let set = |key: &str| given_at(scenario, &["github", key]);
    let default_ref =
        format!("refs/heads/{}", or(field(&["repository", "default_branch"]), "main"));
    let git_ref = match (set("ref"), set("ref_name"), event) {
        (Some(git_ref), ..) => git_ref.to_owned(),
        (_, Some(name), _) if set("ref_type") == Some("tag") => format!("refs/tags/{name}"),
        (_, Some(name), _) => format!("refs/heads/{name}"),
        (.., "push" | "workflow_dispatch") => or(field(&["ref"]), &default_ref),
        (.., "release") => format!("refs/tags/{}", field(&["release", "tag_name"])),
        (.., "merge_group") => field(&["merge_group", "head_ref"]),
        (.., "pull_request" | "pull_request_review" | "pull_request_review_comment") => {
            format!("refs/pull/{}/merge", field(&["pull_request", "number"]))
        }
        _ => default_ref,
    };
    let side = |side| match event {
        "pull_request" | "pull_request_target" => field(&["pull_request", side, "ref"]),
        _ => String::new(),
    };
    let (variant, repository) = (identity.variant, identity.repository());
    let sha = or(field(&["head_commit", "id"]), plausible::sha(variant));
    let actor = or(field(&["sender", "login"]), identity.actor);
    let folder = identity.name.replace(|it: char| !it.is_ascii_alphanumeric() && it != '-', "_");
    let token = given_at(scenario, &["secrets", "GITHUB_TOKEN"]);
    let texts = [
        ("token", token.unwrap_or(pick(variant, ["ghs_placeholder", "ghs_substitute"]))),
        ("ref", &git_ref),
        ("ref_name", git_ref.splitn(3, '/').last().unwrap_or_default()),
        ("ref_type", if git_ref.starts_with("refs/tags/") { "tag" } else { "branch" }),
        ("head_ref", &side("head")),
        ("base_ref", &side("base")),
        ("sha", &sha),
        ("repository", &repository),
        ("repository_id", "2001"),
        ("repository_owner", identity.owner),
        ("repository_owner_id", "1002"),
        ("repositoryUrl", &format!("git://github.com/{repository}.git")),
        ("run_id", pick(variant, ["9000000123", "9000000987"])),
        ("run_number", pick(variant, ["18", "251"])),
        ("run_attempt", "1"),
        ("retention_days", "90"),
        ("actor", &actor),
        ("actor_id", "1001"),
        ("triggering_actor", &actor),
        ("workflow", workflow),
        ("workflow_ref", &format!("{repository}/{file}@{git_ref}")),
        ("workflow_sha", &sha),
        ("event_name", event),
        ("event_path", &format!("{HOME}/work/_temp/_github_workflow/event.json")),
        ("server_url", "https://github.com"),
        ("api_url", "https://api.github.com"),
        ("graphql_url", "https://api.github.com/graphql"),
        ("secret_source", "Actions"),
        ("workspace", &format!("{HOME}/work/{folder}/{folder}")),
    ];
    let others = [("ref_protected", false.into()), ("event", payload.clone())];
    let mut github =
        Value::object(texts.map(|(key, text)| (key, text.into())).into_iter().chain(others));
    for (path, value) in given(scenario, &["github"]) {
        match path.as_slice() {
            ["event" | "event_name", ..] => {}
            ["ref_protected"] => put(&mut github, &path, typed(value)),
            _ => put(&mut github, &path, value.into()),
        }
    }
    github
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ref_is_made_to_fit_its_filter() {
        let names =
            ["v*", "v*.*.*", "v[0-9]+.[0-9]+", "release/**"].map(|it| fitting_name(it, "1.2"));
        assert_eq!(names, ["v1.2", "v1.1.1", "v9.9", "release/1.2"]);
    }
}
