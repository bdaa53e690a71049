//! However a drill ends, it leaves no process or file, and one that is cut short does not pass.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;

use super::{Outside, Setting, settings};
use crate::common::Repo;

fn eventually(what: &str, holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(20), "never true: {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn is_running(marker: &str) -> bool {
    let command_lines = fs::read_dir("/proc")
        .unwrap()
        .filter_map(|entry| fs::read(entry.ok()?.path().join("cmdline")).ok());
    command_lines.into_iter().any(|line| String::from_utf8_lossy(&line).contains(marker))
}

fn only_child(parent: Pid) -> Pid {
    let children = fs::read_to_string(format!("/proc/{parent}/task/{parent}/children")).unwrap();
    Pid::from_raw(children.trim().parse().unwrap())
}

/// A drill that has left a detached process and a locked folder.
struct Untidy {
    process: Child,
    scratch: Outside,
    /// A word in the detached process's arguments.
    marker: String,
    _repo: Repo,
}

impl Untidy {
    fn start(setting: Setting, then: &str) -> Self {
        let scratch = Outside::new();
        let marker = format!("detached{}", scratch.0.path().file_name().unwrap().display());
        // It waits in a call that the worker does not see, so losing the worker does not end it.
        let repo = Repo::with_script(&format!(
            "mkdir -p locked/inner; chmod 000 locked; mkfifo pipe; exec 3<> pipe
             (setsid bash -c 'trap \"\" TERM HUP INT; read -u 3' {marker} >/dev/null 2>&1 &)
             {then}"
        ));
        let mut command = setting.command(&repo, &["--max-real-time", "1m"]);
        command.env("TMPDIR", scratch.path("")).process_group(0);
        let process = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        Self { process, scratch, marker, _repo: repo }
    }

    fn endless(setting: Setting) -> Self {
        let drill = Self::start(setting, "while :; do :; done");
        eventually("the detached process starts", || is_running(&drill.marker));
        drill
    }

    fn pid(&self) -> Pid {
        Pid::from_raw(self.process.id() as i32)
    }

    /// Waits until nothing is left of it. Gives its exit status and its errors.
    fn end(self) -> (Option<i32>, String) {
        let output = self.process.wait_with_output().unwrap();
        eventually("its processes are gone", || !is_running(&self.marker));
        eventually("its files are gone", || {
            fs::read_dir(self.scratch.path("")).unwrap().count() == 1
        });
        (output.status.code(), String::from_utf8(output.stderr).unwrap())
    }
}

#[test]
fn a_finished_drill_leaves_nothing() {
    for setting in settings() {
        assert_eq!(
            Untidy::start(setting, "sleep 1").end(),
            (Some(0), String::new()),
            "{setting:?}"
        );
    }
}

#[test]
fn the_files_are_gone_by_the_time_the_command_exits() {
    for setting in settings() {
        let (scratch, repo) = (Outside::new(), Repo::with_script("touch /tmp/{1..300}"));
        let mut command = setting.command(&repo, &[]);
        command.env("TMPDIR", scratch.path(""));
        assert_eq!(setting.trace(command)["conclusion"], "success");
        assert_eq!(fs::read_dir(scratch.path("")).unwrap().count(), 1, "{setting:?}");
    }
}

#[test]
fn an_interrupted_or_killed_command_leaves_nothing() {
    for setting in settings() {
        for signal in [Signal::SIGINT, Signal::SIGKILL] {
            let drill = Untidy::endless(setting);
            killpg(drill.pid(), signal).unwrap();
            assert_eq!(drill.end().0, None, "{setting:?} {signal}");
        }
    }
}

#[test]
fn a_killed_worker_gives_an_error_and_leaves_nothing() {
    for setting in settings() {
        for signal in [Signal::SIGTERM, Signal::SIGKILL] {
            for victim in ["keeper", "worker", "keeper's group"] {
                let drill = Untidy::endless(setting);
                let keeper = only_child(drill.pid());
                match victim {
                    "keeper" => kill(keeper, signal),
                    "worker" => kill(only_child(keeper), signal),
                    _ => killpg(keeper, signal),
                }
                .unwrap();
                let (status, errors) = drill.end();
                assert!(
                    status == Some(2) && errors.contains("the worker"),
                    "{setting:?}, {signal} to the {victim}: {status:?} {errors}"
                );
            }
        }
    }
}

#[test]
fn runaway_scripts_end_as_inconclusive_and_name_the_limit() {
    let cases = [
        ("while :; do :; done", "--max-real-time"),
        ("yes", "--max-output"),
        ("until false; do curl -s https://example.test; done", "--max-calls"),
        ("for i in {1..700}; do sleep 1 & done; wait", "processes"),
    ];
    for (script, limit) in cases {
        let patience = if limit == "--max-real-time" { "0.3" } else { "60" };
        let trace =
            Repo::with_script(script).run(&["--max-calls", "50", "--max-real-time", patience]);
        assert_eq!(trace["conclusion"], "inconclusive", "{script}");
        assert!(
            trace["inconclusive"].as_str().unwrap().contains(limit),
            "{script}: {}",
            trace["inconclusive"]
        );
    }
}
