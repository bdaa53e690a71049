use super::hints;
use crate::shell::{Environment, LoopFacts};

/// The facts of the script's last loop.
fn facts(script: &str) -> LoopFacts {
    let environment = [("TRIES", "7"), ("inputs.tries", "4")];
    let environment =
        Environment::from(environment.map(|(name, value)| (name.into(), value.into())));
    let hints = hints(script);
    hints.loop_facts(hints.loops.last().unwrap(), &environment)
}

#[test]
fn a_list_is_counted() {
    for (list, bound) in [
        ("1 2 '3 4'", Some(3)),
        ("{1..5}", Some(5)),
        ("{10..0..5}", Some(3)),
        ("{1..${{ inputs.tries }}}", Some(4)),
        ("{1..$n}", Some(1)),
        ("$(seq 3)", Some(3)),
        ("`seq 0 \"$n\"`", Some(7)),
        ("$(seq 10 -2 1)", Some(5)),
        ("$(seq 1 $((TRIES - 1)))", Some(6)),
        ("$(seq ${OTHER:-3})", Some(3)),
        ("$(seq ${TRIES:-3})", Some(7)),
        ("\"${waits[@]}\"", Some(2)),
        ("$(seq $OTHER)", None),
        ("$(ls)", None),
        ("*.txt", None),
        ("\"$@\"", None),
    ] {
        let script = format!("n=6; waits=(1 2)\nfor i in {list}; do x; done");
        assert_eq!(facts(&script).bound, bound, "{list}");
    }
}

#[test]
fn a_counter_is_followed_to_its_limit() {
    for (script, bound) in [
        ("for ((i = 1; i <= TRIES; i++)); do x; done", Some(7)),
        ("for ((i = 10; i > 0; i -= 3)); do x; done", Some(4)),
        ("n=0; while [ $n -lt 3 ]; do x; n=$((n + 1)); done", Some(3)),
        ("n=0; until [ \"$n\" -ge 3 ]; do x && break; ((n++)); done", Some(3)),
        ("n=5; while [[ n -gt 0 ]]; do x; let n-=1; done", Some(5)),
        ("n=0; while (( n++ < 3 )); do x; done", Some(3)),
        ("n=0; while [ 3 -gt $((++n)) ]; do x; done", Some(2)),
        ("t=0; w=10; while [ $t -lt 95 ]; do x; t=$(expr $t + $w); done", Some(10)),
        ("until x; do n=$((n+1)); if [ $n -eq 5 ]; then exit 1; fi; done", Some(5)),
        ("n=1; while :; do x && break; [ $n -lt 5 ] || exit 1; ((n+=1)); done", Some(5)),
        ("n=0; while :; do ((++n)); if ! [ $n -le 5 ]; then exit 1; fi; x; done", Some(5)),
        ("n=1; while :; do x || if [[ $n -lt 5 ]]; then ((n++)); else exit 1; fi; done", Some(5)),
        ("f() { local n=0 m=$1; while ((n < m)); do x; ((n++)); done; }; f 8", Some(8)),
        ("f() { n=0; while ((n < M)); do x; ((n++)); done; }; M=2; f", Some(2)),
        ("f() { n=0; while ((n < $1)); do x; ((n++)); done; }; f 8; f 9", None),
        ("n=0; until x || ((n++ >= 3)); do sleep 1; done", Some(4)),
        ("n=0; while [ $n -lt 3 ]; do x; done", None),
        ("n=0; while [ $n -lt 3 ]; do x; ((n--)); done", None),
        ("n=0; while [ $n != 3 ]; do x; ((n+=2)); done", None),
        ("n=1; while [ $n -lt 9 ]; do x; n=$((n * 2)); done", None),
        ("m=3; x && m=9; n=0; while ((n < m)); do x; ((n++)); done", None),
        ("n=0; while :; do x; ((n++)); [ $n -ge 3 ] && echo late; done", None),
    ] {
        assert_eq!(facts(script).bound, bound, "{script}");
    }
}

#[test]
fn a_forgotten_counter_leaves_only_an_intended_bound() {
    let facts = facts("n=0; max=3; while [ $n -lt $max ]; do x; done");
    assert_eq!((facts.bound, facts.intended_bound), (None, Some(3)));
}

#[test]
fn a_timeout_around_a_nested_loop_is_seen() {
    assert!(facts("timeout 60 sh -c 'until x; do sleep 1; done'").is_under_timeout);
    assert!(!facts("until timeout 60 sh -c x; do sleep 1; done").is_under_timeout);
}

#[test]
fn counters_and_exit_tests_are_named() {
    let facts =
        facts("while :; do ((a++)); b=$((b * 2)); c=1; [ $d = $e ] && break; [ $f ] && x; done");
    assert_eq!(Vec::from_iter(facts.counters), ["a", "b"]);
    assert_eq!(Vec::from_iter(facts.exit_reads), ["d", "e"]);
}

#[test]
fn a_deadline_is_told_from_a_timestamp() {
    for (script, expected) in [
        ("while ((SECONDS < 60)); do x; done", true),
        ("until x; do [ $(date +%s) -gt $end ] && exit 1; done", true),
        ("until x; do now=$(date +%s); t=$((now - s)); if ((t > 9)); then exit; fi; done", true),
        ("until x \"$(date)\"; do echo \"$(date) $SECONDS\"; done", false),
    ] {
        assert_eq!(facts(script).is_bounded_by_clock, expected, "{script}");
    }
}

#[test]
fn a_loop_over_items_is_told_from_a_retry() {
    for (script, expected) in [
        ("for h in a b; do x $h; done", true),
        ("for h in a b; do u=https://$h; x \"$u\"; done", true),
        ("while read -r line; do x; done", true),
        ("for i in 1 2; do echo $i; x > $i.log; [ $i = 2 ] || sleep $((i * 5)); done", false),
    ] {
        assert_eq!(facts(script).is_over_items, expected, "{script}");
    }
}

#[test]
fn a_sleep_is_seen_through_a_function() {
    assert!(facts("pause() { sleep 1; }; until x; do pause; done").sleeps);
    assert!(!facts("until x; do y; done; sleep 1").sleeps);
}
