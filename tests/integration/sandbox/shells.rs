//! A step's shell is a fork of one that was loaded earlier, and no script can tell.

use crate::common::{Repo, log};

/// What a script can learn about its own start.
const LOOK_AROUND: &str = r#"tr '\0' ' ' < /proc/$$/cmdline; echo
tr '\0' '\n' < /proc/$$/environ | grep -v ^PADDING=
echo "$0 $- $BASH $SHLVL $PWD $(umask) $RANDOM $SECONDS $(ulimit -s)"
open=(/proc/$$/fd/*); echo "${open[@]##*/}"
grep -E '^(Name|SigIgn|NoNewPrivs|Seccomp|CapEff):' /proc/$$/status
read -r _ _ _ _ group session _ < /proc/$$/stat; echo $((group == $$)) $((session == $$))
word=é; echo ${#word}"#;

#[test]
fn a_forked_shell_sees_what_a_started_one_sees() {
    let repo = Repo::with_script(LOOK_AROUND);
    let seen = |args: &[&str]| {
        let step = repo.step(args);
        // At `basic`, each worker has a folder of another name.
        let lines = log(&step).into_iter().filter(|line| !line.starts_with("LD_PRELOAD="));
        lines.map(String::from).collect::<Vec<_>>()
    };
    // So large an environment does not fit in an order.
    let started = seen(&["--env", &format!("PADDING={}", "x".repeat(40_000))]);
    assert_eq!(seen(&[]), started);
    assert!(started[0].starts_with("bash -e /home/runner/work/_temp/"), "{started:?}");
    assert_eq!(started[started.len() - 2..], ["1 1", "1"]);
}

#[test]
fn a_variable_for_the_loader_reaches_the_loader() {
    let step = Repo::with_script("true").step(&["--env", "LD_SHOW_AUXV=1"]);
    assert!(log(&step).iter().any(|line| line.starts_with("AT_PAGESZ")), "{step}");
}

#[test]
fn a_script_cannot_see_or_signal_the_shell_that_it_came_from() {
    let script = "for pid in /proc/[0-9]*; do
  pid=${pid#/proc/}
  [ $pid = $$ ] || ! kill -0 $pid 2> /dev/null || echo reached $pid
done
echo done";
    assert_eq!(log(&Repo::with_script(script).step(&[])), ["done"]);
}

#[test]
fn a_long_environment_reaches_a_program_whole() {
    let script = "for n in {1..300}; do export V$n=$n; done; env | grep -c '^V[0-9]'";
    assert_eq!(log(&Repo::with_script(script).step(&[])), ["300"]);
}

#[test]
fn a_tool_that_is_answered_for_keeps_the_form_of_a_path() {
    let script = r#"[ "$(dirname "$PWD/x")" = "$PWD" ] && echo dirname
[ "$(jq -nr --arg path "$PWD" '$path')" = "$PWD" ] && echo jq
basename "$(printf 'a/\xff')" | od -An -tx1"#;
    assert_eq!(log(&Repo::with_script(script).step(&[])), ["dirname", "jq", " ff 0a"]);
}
