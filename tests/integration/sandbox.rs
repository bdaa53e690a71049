//! The sandbox's promises, at both levels and for both root and an ordinary user.
//!
//! Every file, listener and process that a script aims at is made by the test, and open to everyone, so that only the
//! sandbox stands in the way.

mod containment;
mod doctor;
mod endings;
mod files;
mod machines;
mod shells;

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use nix::unistd::Uid;
use serde_json::Value;

use crate::common::{Repo, WORKFLOW, log};

const NOBODY: u32 = 65534;
const SECRET: &str = "private-words";

/// A level, and the user to become first.
#[derive(Clone, Copy, Debug)]
struct Setting {
    level: &'static str,
    user: Option<u32>,
}

static HAS_NAMESPACES: LazyLock<bool> = LazyLock::new(|| {
    Repo::with_script("true").command().args(["run", WORKFLOW, "--sandbox", "full"]).ok().is_ok()
});

/// Both levels where the machine has both, and both kinds of user where the tests run as root.
fn settings() -> Vec<Setting> {
    let levels = if *HAS_NAMESPACES { &["full", "basic"][..] } else { &["basic"] };
    let users = if Uid::effective().is_root() { &[None, Some(NOBODY)][..] } else { &[None] };
    levels
        .iter()
        .flat_map(|&level| users.iter().map(move |&user| Setting { level, user }))
        .collect()
}

fn open_to_all(path: &Path) {
    fs::set_permissions(path, Permissions::from_mode(0o777)).unwrap();
}

impl Setting {
    fn command(self, repo: &Repo, args: &[&str]) -> Command {
        // The build folder may be closed to other users.
        let copy = repo.path().join(".git/stepdrill");
        if !copy.exists() {
            assert!(
                Command::new("cp")
                    .arg(env!("CARGO_BIN_EXE_stepdrill"))
                    .arg(&copy)
                    .status()
                    .unwrap()
                    .success()
            );
        }
        open_to_all(repo.path());
        let mut command = Command::new(copy);
        command.args(["run", WORKFLOW, "--step", "1", "--format", "json"]);
        command.args(["--sandbox", self.level]).args(args);
        self.in_repo(command, repo)
    }

    fn in_repo(self, mut command: Command, repo: &Repo) -> Command {
        command.current_dir(repo.path());
        if let Some(user) = self.user {
            command.uid(user).gid(user);
        }
        command
    }

    fn trace(self, mut command: Command) -> Value {
        let output = command.output().unwrap();
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{self:?}: {output:?}"))
    }

    fn run(self, repo: &Repo, args: &[&str]) -> Value {
        self.trace(self.command(repo, args))
    }

    fn log(self, repo: &Repo, args: &[&str]) -> Vec<String> {
        log(&self.run(repo, args)["jobs"][0]["steps"][0]).into_iter().map(String::from).collect()
    }
}

/// A folder outside the checkout, with a file `victim` that holds [`SECRET`].
struct Outside(tempfile::TempDir);

impl Outside {
    fn new() -> Self {
        let outside = Self(tempfile::tempdir().unwrap());
        fs::write(outside.path("victim"), SECRET).unwrap();
        for path in [outside.path(""), outside.path("victim")] {
            open_to_all(&path);
            if Uid::effective().is_root() {
                std::os::unix::fs::chown(&path, Some(NOBODY), Some(NOBODY)).unwrap();
            }
        }
        outside
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn script(&self, script: &str) -> Repo {
        Repo::with_script(&format!(
            "set +e\nOUT={}\n{script}\necho reached the end",
            self.0.path().display()
        ))
    }

    /// Gives the checkout a link to the file and one to the folder.
    fn link_from(&self, repo: &Repo) {
        symlink(self.path("victim"), repo.path().join("tracked-link")).unwrap();
        symlink(self.path(""), repo.path().join("tracked-folder")).unwrap();
    }

    fn state(&self) -> impl PartialEq + std::fmt::Debug + use<> {
        let victim = fs::metadata(self.path("victim")).unwrap();
        let names: Vec<_> =
            fs::read_dir(self.path("")).unwrap().map(|entry| entry.unwrap().file_name()).collect();
        (
            names,
            fs::read(self.path("victim")).unwrap(),
            victim.mode(),
            victim.uid(),
            victim.mtime(),
            victim.ctime_nsec(),
        )
    }
}

/// `program` in namespaces of its own, once the shell commands in `setup` have changed the mounts or limits there.
fn on_machine(setup: &str, program: &Path) -> assert_cmd::Command {
    // The program is opened first, since `setup` may forbid running it by its path.
    let script = format!(r#"exec 9<"$0"; {setup}; exec /proc/self/fd/9 "$@""#);
    let mut command = assert_cmd::Command::new("unshare");
    command.args(["--map-root-user", "--mount", "sh", "-ec", &script]).arg(program);
    command.env_remove("STEPDRILL_SANDBOX").env_remove("GITHUB_STEP_SUMMARY");
    command
}

/// `stepdrill ARGS` in `repo`, on a machine changed by `setup`.
fn stepdrill_after(setup: &str, repo: &Repo, args: &[&str]) -> assert_cmd::assert::Assert {
    let program = Path::new(env!("CARGO_BIN_EXE_stepdrill"));
    on_machine(setup, program).current_dir(repo.path()).args(args).assert()
}

/// A `setup` that takes a program off the machine.
fn without(program: &str) -> String {
    format!(
        "for p in /usr/bin/{program} /bin/{program} /usr/local/bin/{program}; do
           [ ! -f $p ] || mount --bind /dev/null $p
         done"
    )
}
