//! The private tree that stands for the runner's disk.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use super::{open_to_all, settings};
use crate::common::{Repo, log};

#[test]
fn the_checkout_can_be_used_but_not_changed() {
    for setting in settings() {
        let script = "cat docs/*.txt; echo changed > docs/a.txt; chmod 600 docs/a.txt; mv docs moved; grep -r . moved | sort; rm -rf moved .github; ls -A";
        let repo =
            Repo::with_script(script).file("docs/a.txt", "one\n").file("docs/deep/b.txt", "two\n");
        open_to_all(&repo.path().join("docs/a.txt"));
        assert_eq!(
            setting.log(&repo, &[]),
            ["one", "moved/a.txt:changed", "moved/deep/b.txt:two"],
            "{setting:?}"
        );
        assert_eq!(fs::read_to_string(repo.path().join("docs/a.txt")).unwrap(), "one\n");
        assert_eq!(fs::metadata(repo.path().join("docs/a.txt")).unwrap().mode() & 0o777, 0o777);
        assert!(repo.workflow().exists());
    }
}

#[test]
fn tmp_home_and_system_folders_are_private_but_work() {
    for setting in settings() {
        let name = format!("stepdrill-private-{}", std::process::id());
        let repo = Repo::with_script(&format!(
            "for d in /tmp ~ /home/runner /etc/apt /usr/local/bin; do echo $d | sudo tee $d/{name} >/dev/null; cat $d/{name}; done
             mkdir -p /tmp/a/b; cd /tmp/a; printf '#!/bin/sh\\necho ran\\n' > b/x; chmod +x /tmp/a/b/x; /tmp/a/b/x; pwd"
        ));
        let expected =
            ["/tmp", "/home/runner", "/home/runner", "/etc/apt", "/usr/local/bin", "ran", "/tmp/a"];
        assert_eq!(setting.log(&repo, &[]), expected, "{setting:?}");
        assert!(
            ["/tmp", "/etc/apt", "/usr/local/bin"]
                .iter()
                .all(|folder| !Path::new(folder).join(&name).exists())
        );
    }
}

#[test]
fn source_reads_the_working_directory_although_every_name_is_on_path() {
    let repo = Repo::with_script("source settings.env; echo $REGION")
        .file("settings.env", "REGION=north\n");
    assert_eq!(log(&repo.step(&[])), ["north"]);
}

#[test]
fn the_private_tree_behaves_like_the_runners() {
    let script = "find \"$GITHUB_WORKSPACE\" -name '*.txt' -not -path '*/.*'
        (umask 077; echo k > /tmp/key); stat -c %a /tmp/key
        grep ^ID= /usr/bin/../../etc/os-release; [ $(du -sk docs | cut -f1) -ge 64 ]";
    let step = Repo::with_script(script).file("docs/big.txt", &"x".repeat(1 << 16)).step(&[]);
    assert_eq!(log(&step), ["/home/runner/work/app/app/docs/big.txt", "600", "ID=ubuntu"]);
    assert_eq!(step["exit_code"], 0);
}

#[test]
fn a_step_that_fails_for_want_of_git_is_inconclusive() {
    assert_eq!(Repo::with_script("[ -d .git ]").step(&[])["outcome"], "inconclusive");
}

#[test]
fn mkdir_reaches_a_folder_through_its_ancestors() {
    for setting in settings() {
        let script = "for top in ~ $GITHUB_WORKSPACE $RUNNER_TEMP /tmp; do mkdir -p $top/a/b/c; ls $top/a/b; done";
        assert_eq!(setting.log(&Repo::with_script(script), &[]), ["c"; 4], "{setting:?}");
    }
}

#[test]
fn a_step_that_misses_what_a_fake_would_have_built_says_how_to_give_it() {
    let repo = Repo::with_script("make; cp dist/app /usr/local/bin/");
    assert!(repo.run(&["--step", "1"])["assumptions"].to_string().contains("--assume-files"));
    assert_eq!(repo.step(&["--assume-files"])["exit_code"], 0);
}

#[test]
fn a_file_that_was_removed_stays_gone_when_its_folder_is_read() {
    let repo = Repo::with_script("rm docs/a; mv docs/b docs/d; echo new > docs/c; grep . docs/*")
        .file("docs/a", "one")
        .file("docs/b", "two")
        .file("docs/c", "three")
        .file("docs/e", "four");
    assert_eq!(log(&repo.step(&[])), ["docs/c:new", "docs/d:two", "docs/e:four"]);
}

/// So the size of a folder costs nothing until a script reads it.
#[test]
fn a_file_is_found_without_listing_its_folder() {
    for setting in settings() {
        let repo = Repo::with_script("cat data/a; cp data/b data/c; cat data/c")
            .file("data/a", "one\n")
            .file("data/b", "two\n");
        fs::set_permissions(repo.path().join("data"), Permissions::from_mode(0o311)).unwrap();
        let log = setting.log(&repo, &[]);
        open_to_all(&repo.path().join("data"));
        assert_eq!(log, ["one", "two"], "{setting:?}");
    }
}

#[test]
fn what_a_failed_call_should_have_made_is_not_assumed_but_its_subcommand_is_no_file() {
    let repo = Repo::with_script("yarn build --out site || true\ncat client/build\ncat site");
    let step = repo.step(&["--assume-files", "--fail", "yarn=1"]);
    assert!(log(&step).ends_with(&["1", "cat: site: No such file or directory"]), "{step}");
}

#[test]
fn the_command_files_are_there_however_they_are_first_touched() {
    let script = r#"[ -f "$GITHUB_ENV" ] && [ ! -s "$GITHUB_ENV" ] && echo empty
rm "$GITHUB_PATH"
ls "${GITHUB_OUTPUT%/*}" | cut -d_ -f1,2 | xargs"#;
    let step = Repo::with_script(script).step(&[]);
    assert_eq!(log(&step), ["empty", "save_state set_env set_output step_summary"]);
}
