//! Fakes, however they are reached, and the options that steer them.

use serde_json::{Value, json};

use crate::common::{Repo, log};

/// One field of every call of `program`.
fn of_calls(step: &Value, program: &str, field: &str) -> Value {
    let calls = step["calls"].as_array().unwrap().iter();
    calls
        .filter(|call| call["argv"][0].as_str().unwrap().ends_with(program))
        .map(|call| call[field].clone())
        .collect()
}

#[test]
fn a_fake_works_however_it_is_reached() {
    let ways = [
        "curl -s x.test",
        "echo \"$(curl -s x.test)\"",
        "echo | curl -s x.test | cat",
        "echo x.test | xargs curl -s",
        "sudo -E A=1 curl -s x.test",
        "timeout 60 curl -s x.test",
        "sh -c 'curl -s x.test'",
        "./ci/fetch.sh",
        "bash -lc 'curl -s x.test'",
        "/usr/bin/curl -s x.test",
        "env -i curl -s x.test",
        "find . -maxdepth 0 -exec curl -s x.test ';'",
        "xvfb-run -a curl -s x.test",
        "curl -s x.test & wait $!",
    ];
    for way in ways {
        let repo = Repo::with_script(&format!("true\n{way}\ntrue"))
            .executable("ci/fetch.sh", "#!/bin/bash\ncurl -s x.test\n");
        let step = repo.step(&["--reply", "curl=pong", "--fail", "curl=slow:5s"]);
        assert_eq!(log(&step), ["pong"], "{way}");
        assert_eq!(of_calls(&step, "curl", "line"), json!([8]), "{way}");
        assert_eq!(of_calls(&step, "curl", "took_s"), json!([5]), "{way}");
    }
}

#[test]
fn a_sequence_gives_one_fault_a_call_and_repeats_its_last() {
    let repo = Repo::with_script("for i in 1 2 3 4; do git push || true; git fetch; done");
    let step = repo.step(&["--fail", "git push=1,ok,refused"]);
    assert_eq!(of_calls(&step, "git", "exit_code"), json!([1, 0, 0, 0, 1, 0, 1, 0]));
}

#[test]
fn replies_come_in_order_and_from_files() {
    let repo = Repo::with_script("for i in 1 2 3; do kubectl get pod; done")
        .file("reply.txt", "Running\n");
    let step = repo.step(&["--reply", "kubectl=Pending", "--reply", "kubectl=@reply.txt"]);
    assert_eq!(log(&step), ["Pending", "Running", "Running"]);
}

#[test]
fn a_fault_can_be_aimed_at_a_line_or_a_step() {
    let step = Repo::with_script("npm ci\nnpm ci").step(&["--fail", "npm@8=3"]);
    assert_eq!(of_calls(&step, "npm", "exit_code"), json!([0, 3]));

    let repo = Repo::with_workflow(
        "on: push\njobs:\n  job:\n    runs-on: ubuntu-latest\n    steps:\n      - run: npm ci\n      - id: second\n        run: npm ci\n",
    );
    let steps = &repo.run(&["--fail", "npm@second=3"])["jobs"][0]["steps"];
    assert_eq!([&steps[0]["exit_code"], &steps[1]["exit_code"]], [0, 3]);
}

#[test]
fn a_missing_program_is_not_found() {
    let step =
        Repo::with_script("command -v az || echo absent\naz login").step(&["--fail", "az=missing"]);
    assert_eq!(log(&step)[0], "absent");
    assert!(log(&step)[1].ends_with("az: command not found"), "{step}");
    assert_eq!(step["exit_code"], 127);
}

#[test]
fn a_stub_of_the_users_own_runs_and_is_recorded() {
    let repo = Repo::with_script("deploy prod")
        .executable("stub.sh", "#!/bin/sh\necho \"to $1\"\nexit 5\n");
    let step = repo.step(&["--stub", "deploy=stub.sh"]);
    assert_eq!(log(&step), ["to prod"]);
    assert_eq!(of_calls(&step, "deploy", "exit_code"), json!([5]));
}

#[test]
fn real_replaces_a_fake_with_the_local_program() {
    let repo = Repo::with_script("perl -e 'print 6 * 7'");
    assert_eq!(log(&repo.step(&[])), [""; 0]);
    assert_eq!(log(&repo.step(&["--real", "perl"])), ["42"]);
}

#[test]
fn an_installer_works_until_its_download_fails() {
    let repo = Repo::with_script(
        "curl -sSL https://x.test/install.sh | sh
curl -sSL https://x.test/tool.tgz | tar xz tool
wget -q https://x.test/tool.sha256
echo \"$(cat tool.sha256)  tool\" | sha256sum -c
chmod +x tool
./tool --version",
    );
    let step = repo.step(&[]);
    assert_eq!(log(&step), ["tool: OK", "tool 1.0.0"]);
    let step = repo.step(&["--fail", "curl *.tgz=http:503"]);
    assert!(log(&step).contains(&"gzip: stdin: not in gzip format"), "{step}");
    assert_eq!(step["exit_code"], 2);
}

#[test]
fn true_data_goes_through_the_real_archivers() {
    let step = Repo::with_script(
        "mkdir in out; echo text > in/a
sha256sum in/a > sums
tar czf a.tgz in
cat a.tgz | tar xz -C out
gzip < out/in/a | gunzip
cat sums | sha256sum -c",
    )
    .step(&[]);
    assert_eq!(log(&step), ["text", "in/a: OK"]);
}

#[test]
fn a_clone_needs_an_empty_folder() {
    let step = Repo::with_script(
        "git clone https://x.test/lib.git; cd lib\nmkdir used; touch used/a\ngit clone x.test used",
    )
    .step(&[]);
    assert_eq!(of_calls(&step, "git", "exit_code"), json!([0, 128]));
}

#[test]
fn gh_needs_a_token_and_filters_its_reply() {
    let repo = Repo::with_script(
        "gh run list --json conclusion --jq '.[0].conclusion, env.GH_TOKEN == \"t\"'",
    );
    assert_eq!(repo.step(&[])["exit_code"], 4);
    let step =
        repo.step(&["--env", "GH_TOKEN=t", "--reply", r#"gh=[{"conclusion": "cancelled"}]"#]);
    assert_eq!(log(&step), ["cancelled", "true"]);
}

#[test]
fn gh_needs_a_checkout_to_find_its_repository() {
    let repo = Repo::with_workflow(
        "on: push
env: {GH_TOKEN: t}
jobs:
  job:
    runs-on: ubuntu-latest
    steps:
      - run: gh issue list
        continue-on-error: true
      - uses: actions/checkout@v4
      - run: gh issue list
",
    );
    let steps = &repo.run(&[])["jobs"][0]["steps"];
    assert_eq!([&steps[0]["exit_code"], &steps[2]["exit_code"]], [1, 0]);
}
