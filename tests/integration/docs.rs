//! The README and the docs: their examples print what they show, and what they point to exists.

use std::fs;
use std::path::{Path, PathBuf};

use regex::{Captures, Regex};
use stepdrill::{Drill, Fault, predicates::str::contains};

/// Set it to rewrite the examples whose output has changed.
const UPDATE_VARIABLE: &str = "STEPDRILL_UPDATE_DOCS";
const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn pattern(text: &str) -> Regex {
    Regex::new(text).unwrap()
}

/// Each page's path and text.
fn pages() -> Vec<(PathBuf, String)> {
    let docs =
        fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    docs.chain(["README.md", "CHANGELOG.md"].map(|name| Path::new(ROOT).join(name)))
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

fn prose(page: &str) -> String {
    pattern(r"(?ms)^```.*?^```$").replace_all(page, "").into_owned()
}

fn output_of(arguments: &str) -> String {
    let output = assert_cmd::Command::new(env!("CARGO_BIN_EXE_stepdrill"))
        .args(shlex::split(arguments).expect("the example's quotes should be closed"))
        .current_dir(ROOT)
        .env("NO_COLOR", "1")
        .env_remove("CLICOLOR_FORCE")
        .output()
        .unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

/// A line of `...` stands for any lines. The sandbox's level depends on the machine, so it may differ.
fn shows(shown: &str, printed: &str) -> bool {
    let level = pattern(r#"(?i)(sandbox[": ]+)(full|basic)"#);
    let [shown, printed] = [shown, printed].map(|text| level.replace_all(text, "${1}LEVEL"));
    let lines = shown.lines().map(|line| match line.trim() {
        "..." => r"(?:.*\n)*".into(),
        _ => format!(r"{} *\n", regex::escape(line.trim_end())),
    });
    pattern(&format!(r"\A{}\z", lines.collect::<String>())).is_match(&printed)
}

#[test]
fn a_wildcard_stands_for_whole_lines_and_nothing_else_is_loose() {
    assert!(shows("a\n  ...\nd\nsandbox: full\n", "a\nb\nc\nd\nsandbox: basic\n"));
    assert!(!shows("a\n...\nd\n", "a\nb\ncd\n"));
    assert!(!shows("a\n", "a\nb\n"));
    assert!(!shows("sandbox: full\n", "sandbox: off\n"));
}

#[test]
fn examples_print_what_they_show() {
    let block = pattern(r"(?ms)^```console\n.*?^```$");
    // A command, with its continued lines, and then all up to the next prompt or the fence.
    let example = pattern(
        r"(?m)^(\$ (?:stepdrill\b|cargo run -q --)((?:.*\\\n)*.*)\n)((?:(?:[^$`\n].*|\$\S.*|`[^`\n].*)?\n)*)",
    );
    let update = std::env::var_os(UPDATE_VARIABLE).is_some();
    let (mut examples, mut stale) = (0, Vec::new());
    for (path, page) in pages() {
        let mut refresh = |found: &Captures| {
            let (whole, [command, arguments, shown]) = found.extract();
            let printed = output_of(arguments);
            examples += 1;
            if shows(shown, &printed) {
                return whole.to_owned();
            }
            stale.push(format!("{} shows\n{whole}but it prints\n{printed}", path.display()));
            format!("{command}{printed}")
        };
        let fresh = block.replace_all(&page, |found: &Captures| {
            example.replace_all(&found[0], &mut refresh).into_owned()
        });
        if update && fresh != page {
            fs::write(&path, fresh.as_bytes()).unwrap();
        }
    }
    assert!(examples > 0, "no example was found");
    assert!(update || stale.is_empty(), "{}\n{UPDATE_VARIABLE}=1 rewrites them", stale.join("\n"));
}

/// Whether a heading of the page has this anchor on GitHub.
fn has_anchor(page: &Path, anchor: &str) -> bool {
    let dropped = pattern(r"[^\w -]");
    pattern(r"(?m)^#+ (.*)").captures_iter(&prose(&fs::read_to_string(page).unwrap())).any(
        |heading| dropped.replace_all(&heading[1].to_lowercase(), "").replace(' ', "-") == anchor,
    )
}

#[test]
fn links_and_named_paths_exist() {
    let link = pattern(r"\]\(([^):#]*)#?([^):]*)\)");
    let named = pattern(r"`((?:\.ci|benches|docs|src|stubs|tests|workflows-under-test)/[\w./-]*)`");
    let mut dead = Vec::new();
    for (path, page) in pages() {
        let page = prose(&page);
        for (whole, [file, anchor]) in link.captures_iter(&page).map(|found| found.extract()) {
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            if !target.exists() || !anchor.is_empty() && !has_anchor(&target, anchor) {
                dead.push(format!("{}: {whole}", path.display()));
            }
        }
        for (whole, [file]) in named.captures_iter(&page).map(|found| found.extract()) {
            if !Path::new(ROOT).join(file).exists() {
                dead.push(format!("{}: {whole}", path.display()));
            }
        }
    }
    assert!(dead.is_empty(), "these lead nowhere:\n{}", dead.join("\n"));
}

#[test]
fn the_readme_lists_every_page() {
    let readme = include_str!("../../README.md");
    for (path, _) in pages() {
        let name = path.strip_prefix(ROOT).unwrap().to_str().unwrap();
        assert!(
            name == "README.md" || readme.contains(&format!("]({name})")),
            "{name} is not linked"
        );
    }
}

#[test]
fn the_readmes_rust_is_the_test_below() {
    let found = pattern(r"(?ms)^```rust\n(.*?)^```$").captures(include_str!("../../README.md"));
    for paragraph in found.unwrap()[1].split("\n\n") {
        assert!(include_str!("docs.rs").contains(paragraph), "this is not tested:\n{paragraph}");
    }
}

#[test]
fn a_silent_api_gets_every_attempt_and_then_the_alert() -> stepdrill::Result<()> {
    Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?
        .fail("curl@trigger", Fault::Hang)
        .run()?
        .assert()
        .makes_advertised_attempts()
        .log(contains("Giving up"))
        .ran("Alert")
        .within("15m");
    Ok(())
}
