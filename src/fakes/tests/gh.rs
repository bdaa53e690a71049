use crate::fakes::mock::Mock;

#[test]
fn jq_is_applied_to_the_reply_as_gh_applies_it() {
    let reply = r#"{"runs": [{"id": 20000000001, "name": "a\tb", "end": null}, {"id": 2, "name": "c", "end": 1.5}]}"#;
    for (filter, expected) in [
        (".runs | length", "2\n"),
        (".runs[].id", "20000000001\n2\n"),
        (".runs[0].end", "\n"),
        (".absent.deeper[0] // \"none\"", "none\n"),
        (".runs[1]", "{\"end\":1.5,\"id\":2,\"name\":\"c\"}\n"),
        (".runs[] | [.name, .end] | @tsv", "a\\tb\t\nc\t1.5\n"),
        (".runs[1] | [.name, .id, null, \"\"] | @csv", "\"c\",2,,\"\"\n"),
        ("[.runs[].id] | join(\",\")", "20000000001,2\n"),
        (".runs[] | select(.name | IN(\"c\", \"d\")) | \"#\\(.id)\"", "#2\n"),
        ("env.GITHUB_REPOSITORY, $ENV.GITHUB_ACTIONS, env.PATH", "acme/app\ntrue\n\n"),
        ("now - 60 | todate", "2026-01-15T11:59:00Z\n"),
        (".runs[] | select(.name | test(\"^z\"))", ""),
    ] {
        let played = Mock::replying(reply)
            .play(&format!("gh api x --jq {}", shlex::try_quote(filter).unwrap()));
        assert_eq!((played.stdout.as_str(), played.stderr.as_str()), (expected, ""), "{filter}");
    }
    for filter in [".runs.id", ".runs[", "nonsense", ".absent[]"] {
        assert_eq!(
            Mock::replying(reply).play(&format!("gh api x -q '{filter}'")).status,
            1,
            "{filter}"
        );
    }
}

#[test]
fn a_reply_that_is_not_an_api_answer_is_printed_as_it_is() {
    for reply in ["failure", "5"] {
        assert_eq!(Mock::replying(reply).play("gh run view 1 --json a -q .a").stdout.trim(), reply);
    }
}

#[test]
fn several_values_in_a_reply_are_pages() {
    for (options, expected) in [
        ("", "[1]"),
        ("--paginate", "[1,2,3]"),
        ("--paginate -q length", "1\n2"),
        ("--paginate --slurp", "[[1],[2,3]]"),
        ("--silent", ""),
    ] {
        assert_eq!(
            Mock::replying("[1] [2,3]").play(&format!("gh api x {options}")).stdout.trim(),
            expected
        );
    }
}

#[test]
fn without_a_reply_lists_are_empty_and_fields_are_plausible() {
    for (line, expected) in [
        ("gh pr list --json number", "[]"),
        ("gh issue list -s open --json number -q length", "0"),
        ("gh run list --json databaseId -q '.[0].databaseId'", ""),
        (
            "gh run view 7 --json status,conclusion",
            r#"{"status":"completed","conclusion":"success"}"#,
        ),
        (
            "gh pr view 7 --json author,isDraft -q '[.author.login, .isDraft] | @tsv'",
            "octocat\tfalse",
        ),
        ("gh pr view 7 --json labels -q '.labels[].name'", ""),
        ("gh pr view 7 --json state --template '{{.number}}'", "1"),
        ("gh api repos/a/b/actions/runs?status=failure -q .total_count", "0"),
        ("gh api repos/a/b/pulls/7/files -q '.[].filename'", ""),
        ("gh api repos/a/b/pulls/7 -q '.head.sha[:4], .head.ref'", "0123\nmain"),
        ("gh api repos/a/b/releases/latest -q '.tag_name | ltrimstr(\"v\")'", "1.0.0"),
        ("gh api x -q '.a | unknown_to_jaq | .id'", "1"),
        ("gh issue create -t a -b c", "https://github.com/acme/app/issues/1"),
    ] {
        let played = Mock::default().play(line);
        assert_eq!((played.status, played.stdout.trim()), (0, expected), "{line}");
    }
}

#[test]
fn an_http_error_puts_the_unfiltered_body_on_stdout() {
    let played = Mock::failing("http:404").play("gh api x --jq .id");
    assert_eq!(played.stdout, r#"{"message":"Not Found","status":"404"}"#);
    assert_eq!((played.stderr.as_str(), played.status), ("gh: Not Found (HTTP 404)\n", 1));
    let played = Mock::failing("http:502").play("gh pr list --json number");
    assert_eq!((played.stdout.as_str(), played.status), ("", 1));
    assert!(Mock::default().play("gh api -i x").stdout.starts_with("HTTP/2.0 200 OK\n"));
    assert!(
        Mock::default().with_stdin("{oops").play("gh api x --input -").stderr.contains("HTTP 400")
    );
}

#[test]
fn it_needs_a_token_or_a_login() {
    let mut mock = Mock::default();
    mock.without_token = true;
    assert_eq!(["gh pr list", "gh --version"].map(|line| mock.play(line).status), [4, 0]);
    assert_eq!(
        ["gh auth login --with-token", "gh pr list"].map(|line| mock.play(line).status),
        [0, 0]
    );
}

#[test]
fn it_needs_to_know_the_repository() {
    let mut mock = Mock::default();
    mock.without_checkout = true;
    for line in ["gh issue create -t a -b c", "gh run list -R ''", "gh api repos/{owner}/{repo}"] {
        assert!(mock.play(line).stderr.contains("not a git repository"), "{line}");
    }
    for line in [
        "gh -R a/b run list",
        "gh pr merge -s https://github.com/a/b/pull/1",
        "gh api user",
        "gh repo view a/b",
    ] {
        assert_eq!(mock.play(line).status, 0, "{line}");
    }
}

#[test]
fn misuse_fails_before_any_request() {
    for line in [
        "gh run list --status failed",
        "gh pr list -q .",
        "gh run watch",
        "gh issue create -t a",
        "gh pr comment 1 --body-file absent",
        "gh api x --paginate --slurp -q .",
    ] {
        let played = Mock::failing("hang").play(line);
        assert_eq!((played.status, played.hung), (1, false), "{line}");
    }
}

#[test]
fn a_failed_run_fails_only_with_exit_status() {
    let mut mock = Mock::replying(r#"{"conclusion": "cancelled"}"#);
    assert_eq!(
        ["gh run watch 1", "gh run watch 1 --exit-status"].map(|line| mock.play(line).status),
        [0, 1]
    );
}
