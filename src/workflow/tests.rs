use super::*;

const HEAD: &str = "on: push\njobs:\n  build:\n    runs-on: x\n    steps:\n";

/// A workflow whose first step starts on line 6.
fn with_steps(steps: &str) -> String {
    steps.lines().fold(HEAD.to_owned(), |text, line| format!("{text}      {line}\n"))
}

fn read(text: &str) -> Document {
    parse(text, "w.yml").unwrap()
}

fn refusal(text: &str) -> String {
    parse(text, "w.yml").unwrap_err().to_string()
}

fn script(text: &str) -> Text {
    read(text).steps()[0].1.as_run().unwrap().script.clone()
}

#[test]
fn each_scalar_style_knows_its_file_lines() {
    for (step, raw, lines) in [
        ("- run: a", "a", vec![6]),
        ("- env: {}#é\n  run: 'a'#b", "a", vec![7]),
        ("- run: | # why\n\n    a\n\n      b\n\n- run: c", "\na\n\n  b\n", vec![7, 8, 9, 10]),
        ("- run: >\n    a\n    b\n\n    c", "a b\nc\n", vec![7, 10]),
        ("- run: a\n    b\n\n    c", "a b\nc", vec![6, 9]),
        ("- run:\n    'it''s\n\n    é'", "it's\né", vec![7, 9]),
        ("- run: \"a\\n\\x62 \\\n    c\\n\n    d\"", "a\nb c\n d", vec![6, 6, 8]),
    ] {
        let text = with_steps(step);
        for saved in [text.replace('\n', "\r\n"), format!("\u{feff}{text}"), text] {
            let script = script(&saved);
            assert_eq!((script.raw.as_str(), &script.lines), (raw, &lines), "{saved:?}");
            let (offset, last) = script.raw.trim_end().char_indices().last().unwrap();
            assert!(saved[script.origin.byte_at(offset)..].starts_with(last), "{saved:?}");
        }
    }
}

#[test]
fn places_leave_out_the_comments_and_blank_lines_that_follow() {
    let text = with_steps("- name: 'é'\n  run: |\n    a\n\n# next\n- run: b # c\n  env:\n\n# end");
    let document = read(&text);
    let steps = document.steps();
    let lines = |place: &Place| (place.line, place.last_line);
    assert_eq!([lines(&steps[0].1.place), lines(&steps[1].1.place)], [(6, 8), (11, 12)]);
    assert_eq!(lines(&steps[0].0.unwrap().place), (3, 12));
    assert_eq!(&text[steps[0].1.name.clone().unwrap().span], "'é'");
    assert_eq!(&text[steps[1].1.as_run().unwrap().script.span.clone()], "b");
}

#[test]
fn scalars_become_strings_as_on_github() {
    for (written, meant) in [
        ("3.10", "3.1"),
        ("True", "true"),
        ("1e3", "1000"),
        ("010", "10"),
        ("0x1F", "31"),
        ("~", ""),
        ("yes", "yes"),
        ("1_000", "1_000"),
        ("'3.10'", "3.10"),
        ("!!str 1.0", "1.0"),
        ("inf", "inf"),
        ("-.inf", "-Infinity"),
        ("2026-01-01", "2026-01-01"),
    ] {
        assert_eq!(script(&with_steps(&format!("- run: {written}"))).raw, meant);
    }
}

#[test]
fn an_alias_repeats_its_anchor() {
    let document = read(&with_steps("- &first\n  run: a\n- *first"));
    let (job, step) = document.steps()[1];
    assert_eq!((step.number, step.as_run().unwrap().script.line), (2, 7));
    assert_eq!(job.unwrap().place.last_line, 8);
}

#[test]
fn invalid_steps_are_refused_at_their_line() {
    let long = format!("- run: ${{{{ github.sha }}}} {}", "x".repeat(21_000));
    for (steps, line, words) in [
        ("- run: |\n    a\n    ${{ 1 + }}", 8, ""),
        ("- run: |\n    a\n    # ${{ nope.x }}", 8, "`nope` is not a context"),
        ("- run: a\n  if: secrets.X", 7, "`secrets` is not a context"),
        ("- run: ${{ failure() }}", 6, "`failure()` is not available"),
        ("- run: a\n  shell: ${{ matrix.shell }}", 7, "no context is available"),
        ("- runn: a", 6, "did you mean `run`?"),
        ("- run: a\n  uses: a/b@c", 7, "both `run` and `uses`"),
        ("- uses: a/b", 6, "owner/repo@version"),
        ("- {id: a, run: a}\n- {id: A, run: a}", 7, "already has the id"),
        ("- {id: a.b, run: a}", 6, "only letters"),
        ("- run: a\n  env: {http_proxy: a, HTTP_PROXY: a}", 7, "already defined"),
        ("- &a {run: a}\n- <<: *a", 7, "merge keys"),
        ("- run: a\n  timeout-minutes: soon", 7, "expected a number"),
        ("- run: a\n  env: {A: [b]}", 7, "expected text"),
        ("- run: a\n  if: !cancelled()", 7, "quote a value that starts with `!`"),
        ("- wait: server", 6, "no earlier step"),
        ("- run: a: b", 6, "not valid YAML"),
        (&long, 6, "21"),
    ] {
        let message = refusal(&with_steps(steps));
        assert!(
            message.starts_with(&format!("w.yml:{line}: ")) && message.contains(words),
            "{message}"
        );
    }
}

#[test]
fn invalid_jobs_and_files_are_refused() {
    let needing = |id, need| format!("  {id}: {{runs-on: x, needs: {need}}}\n");
    let cycle = [needing("a", "b"), needing("b", "c"), needing("c", "b")].concat();
    for (text, expected) in [
        (format!("jobs:\n{cycle}"), "w.yml:3: `needs` goes in a circle: b needs c needs b"),
        (format!("jobs:\n{}", needing("build", "biuld")), "did you mean `build`?"),
        (
            "jobs:\n  a: {runs_on: x}".into(),
            "w.yml:2: job `a` needs `runs-on` (line 2 has `runs_on`",
        ),
        ("jobs:\n  a: {uses: ./a.yml, timeout-minutes: 1}".into(), "cannot go with `uses`"),
        ("jobs:\n  a: {runs-on: x, if: env.A}".into(), "`env` is not a context"),
        ("concurrency: {group: g, queue: max, cancel-in-progress: true}".into(), "cannot go with"),
        ("runs: {using: composite, steps: [{run: a}]}".into(), "needs `shell`"),
        ("on: {workflow_call: {outputs: {a: {}}}}".into(), "an output needs `value`"),
        ("a: 1\n---\nb: 2".into(), "w.yml:3: a second YAML document"),
        ("# nothing".into(), "w.yml:1: expected a workflow or an action, found nothing"),
    ] {
        assert!(refusal(&text).contains(expected), "{}", refusal(&text));
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let doubled = |level| format!("k{level}: &k{level} [*k{0}, *k{0}]\n", level - 1);
    let bomb = |seed: &str| format!("k0: &k0 {seed}\n{}", (1..40).map(doubled).collect::<String>());
    assert!(refusal(&bomb("x")).contains("limit of 50000 values"));
    assert!(refusal(&bomb(&"x".repeat(100_000))).contains("limit of 10485760 bytes"));
    assert!(refusal(&format!("{}{}", "[".repeat(60), "]".repeat(60))).contains("50 levels"));
    assert!(refusal(&"#".repeat((1 << 20) + 1)).contains("limit of 1048576 characters"));
    assert!(refusal("a: &a [*a]").contains("its own anchor"));
}

#[test]
fn an_unknown_key_only_warns() {
    let document = read(&with_steps("- run: a\n  timeout-minuts: 1"));
    let message = "unknown key `timeout-minuts` in a `run` step; did you mean `timeout-minutes`?";
    assert_eq!(document.source().warnings, [Warning { line: 7, message: message.into() }]);
}

#[test]
fn triggers_keep_their_settings() {
    let on = "on:\n  schedule: [{cron: '0 * * * *', timezone: Asia/Tokyo}]\n  \
        workflow_run: {workflows: CI, types: [completed]}\n  \
        workflow_dispatch: {inputs: {to: {type: choice, options: [a, 1], default: '${{ a'}}}\n";
    let document = read(&with_steps("- run: a").replace("on: push\n", on));
    let [schedule, run, dispatch] = &document.as_workflow().unwrap().on[..] else { panic!() };
    assert_eq!(schedule.schedules[0].timezone.as_deref(), Some("Asia/Tokyo"));
    assert_eq!((&run.workflows[0], &*run.types[0]), (&("CI".to_owned(), 3), "completed"));
    assert_eq!(
        (dispatch.inputs[0].kind, &*dispatch.inputs[0].options[1]),
        (InputKind::Choice, "1")
    );
}

#[test]
fn members_of_a_parallel_group_are_numbered_as_steps() {
    let document = read(&with_steps("- run: a\n- parallel: [{run: b}, {run: c}]\n- wait-all:"));
    let steps: Vec<_> = document.steps().iter().map(|(_, it)| (it.number, it.title())).collect();
    let expected = [(1, "Run a"), (2, "Run b"), (3, "Run c"), (4, "Wait for all")];
    assert_eq!(steps, expected.map(|(number, title)| (number, title.to_owned())));
}

#[test]
fn a_step_is_selected_by_id_number_or_name() {
    let steps = with_steps("- uses: a/b@c\n- {id: call, name: Call the API, run: a}");
    let document = read(&format!("{steps}  other: {{runs-on: x, steps: [{{run: b}}]}}"));
    for wanted in ["call", "2", "Call the API", "call the api"] {
        assert_eq!(document.select_step(None, wanted).unwrap().step.place.line, 7);
    }
    let error = |job, wanted| document.select_step(job, wanted).unwrap_err().to_string();
    assert!(error(None, "1").contains("fits 2 steps"));
    assert!(error(None, "cal").contains("did you mean `call`"));
    assert!(error(Some("othr"), "1").contains("did you mean `other`?"));
    let uses = document.select_step(Some("build"), "1").unwrap();
    assert!(uses.require_script().unwrap_err().to_string().contains("it uses `a/b@c`"));
}

const MARKED: &str = "# before\n- run: |\n    one\n    # begin\n    two ${{ github.sha }}\n    \
    # end\n    # note\n    three # tail\n# after\n- name: Next\n  run: four\n# last";

#[test]
fn markers_cut_a_script_and_keep_its_lines() {
    let document = read(&with_steps(MARKED));
    let kept = |start, end| {
        let selected = document.select_between(None, start, end).unwrap();
        let script = &selected.step.as_run().unwrap().script;
        let lines =
            script.raw.lines().zip(&script.lines).filter(|(line, _)| !line.trim().is_empty());
        lines.map(|(line, number)| format!("{number} {line}")).collect::<Vec<_>>()
    };
    assert_eq!(kept("# begin", "# end"), ["10 two ${{ github.sha }}"]);
    assert_eq!(kept("# before", "begin"), ["8 one"]);
    assert_eq!(kept("# before", "# after").len(), 6);
    assert_eq!(kept("# before", "name: Next").len(), 6);
    assert_eq!(kept("# after", "# last"), ["16 four"]);
}

#[test]
fn markers_never_give_an_empty_script() {
    let document = read(&with_steps(MARKED));
    for (start, end, expected) in [
        ("# begn", "# end", "line 9: # begin"),
        ("# be", "# end", "occurs 2 times:\n  line 6: # before\n  line 9: # begin"),
        ("# end", "# begin", "must come before"),
        ("# end", "# end", "must come before"),
        ("# begin", "# last", "there are 2 steps"),
        ("# end", "# tail", "no command between the markers on lines 11 and 13"),
        ("# after", "name: Next", "no `run:` script"),
        ("", "# end", "a marker is empty"),
    ] {
        let message = document.select_between(None, start, end).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
