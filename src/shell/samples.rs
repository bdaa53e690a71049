//! Measurements on real scripts, which are in the folder that `STEPDRILL_SHARED` names.

use super::{Environment, Hints};
use crate::workflow::samples::{corpus, shared};
use crate::workflow::{Document, Job, Node, NodeKind, Step, load};

/// Whether the file says nothing of another shell or of Windows.
fn is_bash(document: &Document, job: Option<&Job>, step: &Step) -> bool {
    let job = job.and_then(Job::as_steps);
    let shell = (step.as_run().and_then(|run| run.shell.as_ref()))
        .or(job.and_then(|job| job.defaults.shell.as_ref()))
        .or(document.as_workflow().and_then(|workflow| workflow.defaults.shell.as_ref()));
    match shell {
        Some(shell) => shell.raw.contains("bash") || shell.raw.starts_with("sh"),
        None => {
            job.is_none_or(|job| job.runs_on.texts().iter().all(|it| !it.raw.contains("windows")))
        }
    }
}

#[test]
#[ignore = "needs STEPDRILL_SHARED"]
fn shared_scripts_parse() {
    let (mut all, mut bash, mut with_errors) = (0, 0, 0);
    for document in corpus().iter().flatten() {
        for (job, step) in document.steps() {
            let Some(script) = step.as_run().map(|run| &run.script) else { continue };
            let hints = Hints::of(&script.raw);
            let _ = (hints.tests(), hints.option_changes());
            hints.loops.iter().for_each(|it| drop(hints.loop_facts(it, &Environment::new())));
            for command in hints.commands.iter().filter(|command| !command.is_nested()) {
                for word in command.all_words() {
                    assert_eq!(script.raw[word.span.bytes.clone()], word.text);
                }
            }
            all += 1;
            if is_bash(document, job, step) {
                bash += 1;
                if hints.has_errors {
                    with_errors += 1;
                    println!("parse error: {}:{}", document.path().display(), script.line);
                }
            }
        }
    }
    println!("{all} scripts; {with_errors} of the {bash} for bash or sh have parse errors");
    assert!(with_errors * 100 < bash);
}

/// The values written out in `env`, and the defaults of inputs.
fn environment(document: &Document, job: Option<&Job>, step: &Step) -> Environment {
    let plain = |node: &Node| match &node.kind {
        NodeKind::Number(number) => Some(number.to_string()),
        _ => node.as_text().map(|text| text.raw.clone()),
    };
    let workflow = document.as_workflow();
    let of_events = workflow.iter().flat_map(|it| &it.on).flat_map(|event| &event.inputs);
    let inputs = of_events.chain(document.as_action().into_iter().flat_map(|it| &it.inputs));
    let defaults =
        inputs.filter_map(|it| Some((format!("inputs.{}", it.name), plain(it.default.as_ref()?)?)));
    let mut environment: Environment = defaults.collect();
    let maps = [
        workflow.map(|it| &it.env),
        job.and_then(Job::as_steps).map(|it| &it.env),
        Some(&step.env),
    ];
    for (name, value) in maps.into_iter().flatten().flat_map(Node::entries) {
        let value = plain(value).unwrap_or_default();
        let known = environment.get(value.trim_matches(['$', '{', '}', ' '])).cloned();
        environment.insert(name.raw.clone(), known.unwrap_or(value));
    }
    environment
}

#[test]
#[ignore = "needs STEPDRILL_SHARED"]
fn shared_loop_bounds_agree_with_their_labels() {
    let labels = std::fs::read_to_string(shared("corpus/loops.jsonl")).unwrap();
    let (mut agreed, mut timed) = (0, 0);
    for line in labels.lines() {
        let label: serde_json::Value = serde_json::from_str(line).unwrap();
        let document = load(shared("corpus/repos").join(label["file"].as_str().unwrap())).unwrap();
        let number = (label["step_index"].as_u64().unwrap() + 1).to_string();
        let selected = document.select_step(label["job"].as_str(), &number).unwrap();
        let script = &selected.step.as_run().unwrap().script;
        let hints = Hints::of(&script.raw);
        let environment = environment(&document, selected.job, &selected.step);
        let program = label["command"][0].as_str().unwrap().rsplit('/').next();
        let calls = |it: &&super::Loop| {
            hints.reached_from(&it.commands).iter().any(|it| it.program() == program)
        };
        let mut loops: Vec<_> = hints.loops.iter().filter(calls).collect();
        if loops.is_empty() {
            // The command is an argument of a retry function.
            loops.extend(&hints.loops);
        }
        let facts: Vec<_> = loops.iter().map(|it| hints.loop_facts(it, &environment)).collect();
        let retry = facts.iter().find(|it| it.sleeps && !it.is_over_items).or(facts.first());
        match retry {
            Some(it) if it.intended_bound == label["advertised"].as_u64() => agreed += 1,
            // The label of such a loop is its time limit divided by its sleep.
            Some(it) if it.bound.is_none() && (it.is_bounded_by_clock || it.is_under_timeout) => {
                timed += 1
            }
            _ => println!(
                "{}:{}: labelled {}, {facts:?}",
                document.path().display(),
                script.line,
                label["advertised"]
            ),
        }
    }
    let total = labels.lines().count();
    println!("{agreed} of {total} bounds agree; {timed} more loops are bounded by time");
    assert!((agreed + timed) * 10 >= total * 9);
}
