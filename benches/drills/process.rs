//! One drill as a whole process, from its start to its exit, beside the tools that people use for the same test.

use std::path::Path;
use std::process::{Command, Output};
use std::time::Duration;

use crate::contender::{Contender, command, expect};
use crate::race::{race, skip};
use crate::retry::{ATTEMPTS, Retry, STEP, TAKES};
use crate::{Result, installed, memory};

/// Runs its arguments with loopback up, and prints the microseconds that they alone took.
const TIMED_WITH_LOOPBACK: &str = r#"
"$IP" link set lo up || exit 125
start=${EPOCHREALTIME/./}
"$@" >&2
status=$?
echo $((${EPOCHREALTIME/./} - start))
exit $status
"#;
const ACT_ARGUMENTS: &str = "workflow_dispatch -P ubuntu-latest=-self-hosted --no-cache-server \
                             --action-offline-mode --container-daemon-socket -";

struct Tool<'a> {
    command: Box<dyn Fn() -> Command + 'a>,
    status: i32,
    prints: Vec<&'static str>,
    /// The names of its own processes. A shell script has none.
    processes: &'static [&'static str],
    /// Whether it runs within [`TIMED_WITH_LOOPBACK`].
    wrapped: bool,
}

impl<'a> Tool<'a> {
    fn new(command: impl Fn() -> Command + 'a) -> Self {
        let command = Box::new(command);
        Self { command, status: 0, prints: Vec::new(), processes: &[], wrapped: false }
    }

    fn contender(&self, name: &str) -> Contender<'_> {
        let run = || Ok((self.command)().output()?);
        let check = |output: &Output| expect(output, self.status, &self.prints);
        if !self.wrapped {
            return Contender::new(name, run, check);
        }
        let self_timed = move || {
            let output = run()?;
            check(&output)?;
            Ok(Duration::from_micros(str::from_utf8(&output.stdout)?.trim().parse()?))
        };
        Contender { name: name.into(), run: Box::new(self_timed) }
    }
}

pub fn run() -> Result<()> {
    let retry = Retry::prepare()?;
    let entries = [
        ("stepdrill, full", stepdrill(&retry, "full", true)),
        ("stepdrill, basic", stepdrill(&retry, "basic", true)),
        ("stepdrill, full, whole job", stepdrill(&retry, "full", false)),
        ("plain shell harness", harness(&retry)),
        ("act, whole job", act(&retry)),
        ("bats", bats(&retry)),
    ];
    let mut tools = Vec::new();
    for (name, tool) in entries {
        match tool {
            Ok(tool) => tools.push((name, tool)),
            Err(reason) => skip(name, &reason.to_string()),
        }
    }
    race(&tools.iter().map(|(name, tool)| tool.contender(name)).collect::<Vec<_>>(), 1)?;

    println!("\n| Peak memory (MB) | Own, PSS | Own, RSS | All, RSS |\n|---|--:|--:|--:|");
    let megabytes = |bytes: u64| match bytes {
        0 => "–".into(),
        _ => format!("{:.1}", bytes as f64 / 1e6),
    };
    for (name, tool) in &tools {
        let peak = memory::peak(&mut (tool.command)(), tool.processes, tool.wrapped)?;
        let figures = [peak.own_proportional, peak.own, peak.all].map(megabytes);
        println!("| {name} | {} |", figures.join(" | "));
    }
    Ok(())
}

fn stepdrill<'a>(retry: &'a Retry, level: &'a str, step_only: bool) -> Result<Tool<'a>> {
    let unharmed = move || {
        let mut command = command(env!("CARGO_BIN_EXE_stepdrill"));
        command.arg("run").arg(&retry.workflow).args(["--sandbox", level]);
        command.args(if step_only { &["--step", STEP][..] } else { &[] });
        command
    };
    // The machine may lack this level.
    let probe = unharmed().output()?;
    if probe.status.code() == Some(2) {
        return Err(String::from_utf8_lossy(&probe.stderr).trim().into());
    }
    let drill = move || {
        let mut command = unharmed();
        command.args(["--fail", &format!("curl@{STEP}=hang")]);
        command
    };
    let prints = [&ATTEMPTS[..], &[TAKES]].concat();
    // The worker is started as /proc/self/exe.
    Ok(Tool { status: 1, prints, processes: &["stepdrill", "exe"], ..Tool::new(drill) })
}

/// It checks the attempts itself, and prints nothing when they were made.
fn harness(retry: &Retry) -> Result<Tool<'_>> {
    let harness = retry.harness.as_ref().ok_or("it is not in STEPDRILL_SHARED")?;
    Ok(Tool::new(move || {
        let mut command = command(harness);
        command.arg(&retry.workflow);
        command
    }))
}

/// act opens a socket towards a public address when it starts, so it only ever runs without a network.
fn act(retry: &Retry) -> Result<Tool<'_>> {
    let (act, ip, unshare) = (installed("act")?, installed("ip")?, installed("unshare")?);
    let offline = move |program: &Path| {
        let mut command = retry.among_fakes(&unshare);
        command
            .env("IP", &ip)
            .args(["-Urn", "bash", "-c", TIMED_WITH_LOOPBACK, "bash"])
            .arg(program);
        command
    };
    expect(&offline(Path::new("true")).output()?, 0, &[])
        .map_err(|error| format!("no network namespace to run it in: {error}"))?;
    let run = move || {
        let mut command = offline(&act);
        command.args(ACT_ARGUMENTS.split(' ')).arg("-W").arg(&retry.workflow);
        command
    };
    Ok(Tool {
        status: 1,
        prints: ATTEMPTS.into(),
        processes: &["act"],
        wrapped: true,
        ..Tool::new(run)
    })
}

fn bats(retry: &Retry) -> Result<Tool<'_>> {
    let bats = installed("bats")?;
    let run = move || {
        let mut command = retry.among_fakes(&bats);
        command.env("SCRIPT", &retry.script);
        command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/drills/retry.bats"));
        command
    };
    Ok(Tool { prints: vec!["ok 1 every attempt is made"], ..Tool::new(run) })
}
