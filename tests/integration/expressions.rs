//! `${{ }}` as a drilled script sees it.

use predicates::str::contains;

use crate::common::{Repo, WORKFLOW, log};

#[test]
fn values_are_pasted_into_the_script_unquoted() {
    let repo = Repo::with_script(
        "printf '%s\\n' ${{ vars.WORDS }} '${{ fromJSON(vars.JSON).list[1] }}' ${{ vars.N == 1 && 'one' }}",
    );
    let step = repo.step(&[
        "--set",
        "vars.WORDS=a b",
        "--set",
        r#"vars.JSON={"list": [1, 2.50]}"#,
        "--set",
        "vars.N=1.0",
    ]);
    assert_eq!(log(&step), ["a", "b", "2.5", "one"]);
}

#[test]
fn a_broken_expression_in_a_comment_is_an_error_at_its_line() {
    let repo = Repo::with_script("true\n# ${{ vars.A == \"b\" }}");
    let run = repo.command().args(["run", WORKFLOW]).assert();
    run.code(2).stderr(contains("test.yml:8:")).stderr(contains("single quotes"));
}

#[test]
fn an_expression_that_cannot_be_evaluated_fails_its_step() {
    let step = Repo::with_script("echo ${{ fromJSON('') }}").step(&[]);
    assert_eq!(step["outcome"], "failure");
    assert!(step["messages"].to_string().contains("empty string"), "{step}");
}
