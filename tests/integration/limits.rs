//! The limits in `docs/limits.md`: what is within them works, and what is past them is refused.

use crate::common::{Repo, WORKFLOW, log};

const JOB: &str = "on: push\njobs:\n  job:\n    runs-on: ubuntu-latest\n";
const DRILLS: &str = ".github/drills/d.yml";

#[track_caller]
fn assert_prints(repo: &Repo, args: &[&str], expected: (i32, &str)) {
    let (status, printed) = repo.printed(args);
    assert!(status == expected.0 && printed.contains(expected.1), "{status}: {printed:.2000}");
}

fn with_matrix(matrix: &str) -> Repo {
    Repo::with_workflow(&format!(
        "{JOB}    steps: [{{uses: a/b@v1}}]\n    strategy:\n      matrix: {matrix}\n"
    ))
}

#[test]
fn yaml_that_is_too_long_too_deep_or_expands_too_far_is_refused() {
    let laughs: String = (1..30).map(|n| format!(", &a{n} [*a{0}, *a{0}, *a{0}]", n - 1)).collect();
    for (value, limit) in [
        ("x".repeat(1 << 20), "limit of 1048576 characters"),
        ("[".repeat(51) + &"]".repeat(51), "limit of 50 levels"),
        (format!("[&a0 x{laughs}]"), "limit of 50000 values"),
        (format!("[&a {}{}]", "x".repeat(1 << 16), ", *a".repeat(200)), "limit of 10485760 bytes"),
    ] {
        assert_prints(&with_matrix(&format!("{{a: {value}}}")), &["run", WORKFLOW], (2, limit));
        let drills = format!("drills:\n- name: a\n  payload: {{a: {value}}}\n");
        assert_prints(&Repo::empty().file(DRILLS, &drills), &["test"], (2, limit));
    }
}

#[test]
fn hundreds_of_drills_may_share_an_anchor() {
    let others: String = (0..300).map(|n| format!("- {{name: d{n}, expect: *e}}\n")).collect();
    let first = "- {name: first, expect: &e {conclusion: success}}";
    let repo = Repo::with_script("true")
        .file(DRILLS, &format!("workflow: test.yml\ndrills:\n{first}\n{others}"));
    assert_prints(&repo, &["test", "--filter", "d299"], (0, "1 passed"));
}

#[test]
fn a_matrix_has_at_most_256_jobs() {
    let list = |length: u32| format!("{:?}", Vec::from_iter(0..length));
    let largest = with_matrix(&format!("{{a: {0}, b: {0}}}", list(16)));
    assert_eq!(largest.run(&[])["jobs"].as_array().unwrap().len(), 256);
    let vectors: String = ('a'..='z').map(|key| format!("{key}: {}, ", list(100))).collect();
    let (as_on_github, our_own) = ((1, "at most 256 jobs"), (2, "than stepdrill expands"));
    for (matrix, expected) in [
        (format!("{{a: {}}}", list(257)), as_on_github),
        (format!("{{{vectors}}}"), as_on_github),
        (format!("{{{vectors} exclude: [{{a: 1}}]}}"), our_own),
        (format!("{{a: [1], include: [{}]}}", "{b: 1}, ".repeat(1025)), our_own),
        (format!("{{a: {0}, b: {0}, exclude: [{1}]}}", list(256), "{a: 1}, ".repeat(33)), our_own),
    ] {
        assert_prints(&with_matrix(&matrix), &["run", WORKFLOW], expected);
    }
}

#[test]
fn an_expression_is_bounded_in_length_depth_and_memory() {
    let doubled =
        (0..30).fold("'x'".into(), |inner: String, _| format!("format('{{0}}{{0}}', {inner})"));
    for (expression, expected) in [
        (format!("'{}'", "x".repeat(21_000)), (2, "limit of 21000 characters")),
        ("!".repeat(51) + "true", (2, "limit of 50 levels")),
        (doubled, (1, "more memory than GitHub allows")),
    ] {
        let repo = Repo::with_script(&format!("echo ${{{{ {expression} }}}}"));
        assert_prints(&repo, &["run", WORKFLOW], expected);
    }
}

#[test]
fn endless_output_is_inconclusive() {
    let why = "printed more than 4194304 bytes";
    assert_prints(&Repo::with_script("yes $(seq 1000)"), &["run", WORKFLOW], (2, why));
}

#[test]
fn an_endless_jq_filter_is_inconclusive_even_if_the_script_goes_on() {
    let script = |filter| format!("GH_TOKEN=x timeout 5 gh api x --jq '{filter}' || true");
    for filter in ["until(false; .)", "try (def f: 1 + f; f) catch 1", "[range(1e18)]", "repeat(1)"]
    {
        let why = "--jq filter took over 1000000 steps";
        assert_prints(&Repo::with_script(&script(filter)), &["run", WORKFLOW], (2, why));
    }
    let long = Repo::with_script(&script("[range(10000) | select(. % 2 == 0)] | length"));
    assert_eq!(log(&long.step(&[])), ["5000"]);
    assert_eq!(long.step(&["--fail", "gh=hang"])["outcome"], "success");
}

#[test]
fn a_duration_is_at_most_100_years() {
    let repo = Repo::with_script("curl x.test");
    assert_prints(&repo, &["run", WORKFLOW, "--fail", "curl=slow:36500d"], (1, "timed out"));
    assert_prints(&repo, &["run", WORKFLOW, "--fail", "curl=slow:1e19"], (2, "limit of 100 years"));
}

#[test]
fn a_history_and_a_world_are_bounded() {
    let repo = Repo::with_script("true")
        .file("runs.json", &"[".repeat(100_000))
        .file("world.yml", "events: [{event: push, rate: 1000000/s}]");
    assert_prints(&repo, &["history", "runs.json"], (2, "nested too deeply"));
    assert_prints(&repo, &["simulate", "world.yml"], (2, "more than 5000000 jobs"));
}
