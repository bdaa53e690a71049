//! Only waiting takes time, and the same scenario gives the same trace.

use serde_json::Value;

use crate::common::{Repo, log};

#[track_caller]
fn assert_prints(script: &str, args: &[&str], expected: &[&str]) {
    assert_eq!(log(&Repo::with_script(script).step(args)), expected);
}

#[test]
fn sleep_moves_every_clock() {
    let script = "start=$(date +%s); sleep 1h; /bin/sleep 0.5 0.5\necho $SECONDS $((EPOCHSECONDS - start)) $(($(date +%s) - start))";
    assert_prints(script, &[], &["3601 3601 3601"]);
}

#[test]
fn background_jobs_wait_side_by_side() {
    let script = "for n in 30 10 20; do (sleep $n; echo $n) & done; wait; echo $SECONDS";
    assert_prints(script, &[], &["10", "20", "30", "30"]);
}

#[test]
fn timeout_fires_on_time() {
    let script = "timeout 60 make || echo $? $SECONDS
        (timeout -k 5 10 bash -c 'trap \"\" TERM; sleep 100') 2>/dev/null || echo $? $SECONDS
        timeout 60 sleep 1; echo $SECONDS";
    let step = Repo::with_script(script).step(&["--fail", "make=hang"]);
    let printed: Vec<&str> =
        log(&step).into_iter().filter(|line| !line.contains("Killed")).collect();
    assert_eq!(printed, ["124 60", "137 75", "76"]);
    assert_eq!(
        (&step["calls"][0]["took_s"], &step["calls"][0]["exit_code"]),
        (&Value::from(60), &Value::Null)
    );
}

#[test]
fn a_watchdog_does_not_fire_beside_real_work() {
    let script = "(sleep 5; echo fired) & seq 200000 | sort -r | tail -1; kill $!; echo $SECONDS";
    assert_eq!(log(&Repo::with_script(script).step(&[]))[..2], ["1", "0"]);
}

#[test]
fn read_with_a_time_limit_waits_in_virtual_time() {
    let script = "exec 3< <(sleep 10; echo late)\nread -t 7 -u 3 || echo $? $SECONDS; read -t 7 -u 3; echo $REPLY $SECONDS";
    assert_prints(script, &[], &["142 7", "late 10"]);
}

#[test]
fn a_loop_bounded_by_the_clock_makes_the_right_number_of_polls() {
    let step = Repo::with_script("while [ $SECONDS -lt 600 ]; do kubectl get pods; sleep 10; done")
        .step(&[]);
    assert_eq!(step["calls"].as_array().unwrap().len(), 60);
}

#[test]
fn a_busy_wait_on_the_clock_ends() {
    assert_prints("while [ $SECONDS -lt 600 ]; do :; done; echo done", &[], &["done"]);
}

#[test]
fn dash_shares_the_clock() {
    assert_prints("sh -c 'sleep 20 & sleep 5; wait'; echo $SECONDS", &[], &["20"]);
}

#[test]
fn stdout_and_stderr_keep_their_order_and_their_own_lines() {
    assert_prints(
        "echo 1; echo 2 >&2; printf 4; echo 3 >&2; echo; echo 5",
        &[],
        &["1", "2", "3", "4", "5"],
    );
}

#[test]
fn a_concurrent_drill_gives_one_trace() {
    let script = "for n in 1 2 3 4; do
          (echo start $n; curl -s -m $n https://example.test/$n | wc -c || true; sleep $((RANDOM % 3)); make part$n; echo end $n) &
        done
        sleep 100 & sleeper=$!
        (sleep 2; kill $sleeper) &
        timeout 3 git fetch || echo timed out at $SECONDS
        helm list | tr a b | kubectl apply -f -
        wait $sleeper || echo sleeper $?
        wait; basename $(mktemp); echo $SECONDS $RANDOM";
    assert_gives_one_trace(script, 11);
}

/// Until a signal is sent, the worker takes a shorter look at the processes that wait for it.
#[test]
fn a_concurrent_drill_without_signals_gives_one_trace() {
    let script = "for n in $(seq 4); do
          (true & echo start $n; curl -s -m $n https://example.test/$n | wc -c || true; make part$n & exec helm list) &
        done
        (sort /etc/passwd > /dev/null & echo one; wait; echo two) &
        wait; sleep 9; echo $SECONDS";
    assert_gives_one_trace(script, 12);
}

/// Set `STEPDRILL_STRESS` to repeat it more often.
fn assert_gives_one_trace(script: &str, calls: usize) {
    let repo = Repo::with_script(script);
    let mut faults = vec!["--fail", "curl=hang,ok,hang,7", "--fail", "make=ok,slow:2s,ok"];
    faults.extend(["--fail", "git=hang"].into_iter().filter(|_| script.contains("git")));
    let drill = || repo.run(&faults);
    let first = drill();
    assert_eq!(first["conclusion"], "success", "{first}");
    assert_eq!(first["jobs"][0]["steps"][0]["calls"].as_array().unwrap().len(), calls);
    let repeats: usize =
        std::env::var("STEPDRILL_STRESS").map_or(60, |count| count.parse().unwrap());
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| (0..repeats.div_ceil(6)).for_each(|_| assert_eq!(drill(), first)));
        }
    });
}
