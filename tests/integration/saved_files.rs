//! Each kind of input file, as editors, exports and web pages leave it.

use crate::common::{Repo, WORKFLOW};

/// A file's path, its text, and a command whose result depends on it.
type Sample = (&'static str, &'static str, &'static [&'static str]);

const RETRY: &str = include_str!("../../workflows-under-test/retry-dies-early/broken.yml");
const YAML: [Sample; 4] = [
    (WORKFLOW, RETRY, &["run", WORKFLOW, "--fail", "curl@trigger=hang"]),
    (
        ".github/drills/d.yml",
        "workflow: test.yml\ndrills:\n  - name: a\n    fail: {curl: 7}\n    expect: {exit-code: 7}\n",
        &["test"],
    ),
    (".github/stepdrill.yml", "format: 1\nrules:\n  retry-dies-early: warning\n", &["check"]),
    ("world.yml", "for: 3h\nthresholds:\n  depth: 5\n", &["simulate", "world.yml"]),
];
const HISTORY: Sample =
    ("runs.json", include_str!("../../examples/watchdog/outage.json"), &["history", "runs.json"]);

fn result((path, _, args): Sample, bytes: impl AsRef<[u8]>) -> (i32, String) {
    let repo = Repo::with_workflow(RETRY).file(path, "");
    std::fs::write(repo.path().join(path), bytes).unwrap();
    repo.printed(args)
}

#[track_caller]
fn assert_refused(sample: Sample, bytes: impl AsRef<[u8]>, cause: &str) {
    let (status, printed) = result(sample, bytes);
    let is_named = printed.contains(&format!("{}:", sample.0)) && printed.contains(cause);
    assert!(status == 2 && is_named, "{}: {printed}", sample.0);
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    for sample @ (_, text, _) in YAML.into_iter().chain([HISTORY]) {
        let clean = result(sample, text);
        assert_ne!(clean.0, 2, "{}", clean.1);
        assert_eq!(result(sample, format!("\u{feff}{}", text.replace('\n', "\r\n"))), clean);
    }
}

#[test]
fn a_slip_of_pasting_or_saving_is_named() {
    for sample @ (_, text, _) in YAML {
        assert_refused(sample, format!("```yaml\n{text}```\n"), "line 1 is a Markdown fence");
        assert_refused(sample, text.replace(": ", ":\u{a0}"), "has a no-break space");
        assert_refused(sample, text.replacen("\n  ", "\n\t", 1), "is indented with a tab");
        let wide: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_refused(sample, wide, "save it as UTF-8");
    }
}

#[test]
fn an_empty_file_is_refused_unless_it_is_the_configuration() {
    let [_, drills, config, world] = YAML;
    for text in ["", "# nothing yet\n"] {
        assert_refused(drills, text, ":1: the file is empty");
        assert_refused(world, text, ":1: the file is empty");
        assert_eq!(result(config, text).0, 1);
    }
}

#[test]
fn a_wrong_value_is_refused_at_its_line() {
    let [_, drills, config, world] = YAML;
    assert_refused(world, "for: 3h\nseed: '7'\n", ":2: expected a whole number");
    assert_refused(world, "for: 3h\nthresholds: 5\n", ":2: expected a mapping");
    assert_refused(drills, "workflow: a\ndrills: b\n", ":2: expected a list");
    assert_refused(config, "set:\n  vars.A: 1\n  var.B: 2\n", ":3: cannot set `var.B`");
    assert_refused(config, "format: 1\nreal: [git push]\n", ":2: `real` and `stub` take");
}

#[test]
fn an_export_may_write_ids_as_text_or_decimals() {
    let text = HISTORY.1;
    for id in ["\"101\"", "101.0"] {
        assert_eq!(result(HISTORY, text.replace("101", id)), result(HISTORY, text));
    }
    assert_refused(HISTORY, text.replace("101", "101.5"), "expected a whole number, found 101.5");
    assert_refused(HISTORY, format!("```json\n{text}"), "Markdown fence");
    assert_refused(HISTORY, format!("// runs\n{text}"), "JSON has no comments");
    assert_refused(HISTORY, text.replace("}\n]", "},\n]"), "no comma after the last item");
}
