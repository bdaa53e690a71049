//! On a machine that is short of something, a drill works or says what is wrong.
//!
//! Each machine is made with namespaces, so these tests end at once where there are none.

use predicates::prelude::*;
use predicates::str::contains;
use stepdrill::{Drill, Sandbox};

use super::{HAS_NAMESPACES, Outside, on_machine, stepdrill_after, without};
use crate::common::{Repo, WORKFLOW};

const SCRIPT: &str =
    "cat note.txt; echo more >> note.txt; curl -fsS -o reply https://example.test; cat note.txt";

fn repo() -> Repo {
    Repo::with_script(SCRIPT).file("note.txt", "noted\n")
}

fn drill(setup: &str, repo: &Repo, level: &str) -> assert_cmd::assert::Assert {
    stepdrill_after(setup, repo, &["run", WORKFLOW, "--step", "1", "--sandbox", level])
}

/// A `setup` that mounts a new temporary folder.
fn temporary(folder: &Outside, options: &str) -> String {
    format!("export TMPDIR={}; mount -t tmpfs -o {options} none $TMPDIR", folder.0.path().display())
}

/// A `setup` that gives folders a mount option.
fn remount(folders: &str, option: &str) -> String {
    format!("for f in {folders}; do mount --rbind $f $f; mount -o remount,bind,{option} $f; done")
}

#[test]
fn an_unusable_temporary_folder_is_passed_over_or_named() {
    if !*HAS_NAMESPACES {
        return;
    }
    let (repo, folder) = (repo(), Outside::new());
    for (options, reason) in [
        ("size=64k", "it is full"),
        ("nr_inodes=1", "it is full"),
        ("noexec", "it is mounted noexec"),
        ("ro", "Read-only file system"),
    ] {
        let setup = temporary(&folder, options);
        drill(&setup, &repo, "basic").success().stdout(contains("more"));

        let setup = format!("{}; {setup}", remount("/tmp /var/tmp /dev/shm", "noexec"));
        drill(&setup, &repo, "full").success().stdout(contains("more"));
        let refusal = format!("{}: {reason}", folder.0.path().display());
        drill(&setup, &repo, "basic").code(2).stderr(contains("set TMPDIR").and(contains(refusal)));
    }
}

#[test]
fn a_step_that_fills_its_space_is_inconclusive_even_if_it_clears_up_and_succeeds() {
    if !*HAS_NAMESPACES {
        return;
    }
    let repo = Repo::with_script(
        "for n in 1 2 3 4 5; do head -c 250M /dev/zero > big$n || break; done; rm big*",
    );
    let folder = Outside::new();
    let setup = temporary(&folder, "size=4m");
    for (level, advice) in [("basic", "set TMPDIR"), ("full", "this limit is fixed")] {
        let args = ["run", WORKFLOW, "--sandbox", level, "--max-real-time", "1m"];
        stepdrill_after(&setup, &repo, &args)
            .code(2)
            .stdout(contains(format!("ran out of temporary space; {advice}")));
    }
}

#[test]
fn a_checkout_that_is_read_only_and_noexec_works() {
    if !*HAS_NAMESPACES {
        return;
    }
    let repo = Repo::with_script("./ci.sh").executable("ci.sh", SCRIPT).file("note.txt", "noted\n");
    let setup = format!(r#"{}; cd "$PWD"; ! touch probe"#, remount("$PWD", "ro,noexec"));
    for level in ["full", "basic"] {
        drill(&setup, &repo, level).success().stdout(contains("more"));
    }
    assert!(!repo.path().join("probe").exists());
}

#[test]
fn no_command_passes_without_bash() {
    if !*HAS_NAMESPACES {
        return;
    }
    let repo = repo();
    for level in ["full", "basic"] {
        let setup = format!("{}; export STEPDRILL_SANDBOX={level}", without("bash"));
        for args in [&["run", WORKFLOW][..], &["check"], &["budget"]] {
            stepdrill_after(&setup, &repo, args).code(2).stderr(contains("bash is not installed"));
        }
    }
}

#[test]
fn without_namespaces_a_drill_gets_basic_unless_it_asks_for_full() {
    if !*HAS_NAMESPACES {
        return;
    }
    let (repo, setup) = (repo(), "echo 0 > /proc/sys/user/max_user_namespaces");
    stepdrill_after(setup, &repo, &["run", WORKFLOW, "--step", "1"])
        .success()
        .stdout(contains("sandbox: basic"));
    drill(setup, &repo, "full").code(2).stderr(contains("namespaces of the full level"));
}

/// It starts itself again on a machine of its own, whose limits it may change.
#[test]
fn the_full_level_returns_when_a_shortage_has_passed() {
    const INSIDE: &str = "STEPDRILL_TEST_INSIDE";
    if std::env::var_os(INSIDE).is_some() {
        let repo = Repo::with_script("true");
        for (allowed, level) in [("0", Sandbox::Basic), ("9", Sandbox::Full)] {
            std::fs::write("/proc/sys/user/max_pid_namespaces", allowed).unwrap();
            assert_eq!(Drill::open(repo.workflow()).unwrap().run().unwrap().sandbox, Some(level));
        }
    } else if *HAS_NAMESPACES {
        on_machine(&format!("export {INSIDE}=1"), &std::env::current_exe().unwrap())
            .arg("the_full_level_returns_when_a_shortage_has_passed")
            .assert()
            .success()
            .stdout(contains("1 passed"));
    }
}
