//! `--format html`, as text and in a real browser.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::common::{Repo, WORKFLOW};

const HOSTILE: &str = r#"</code></title>"><script>document.title=6*7</script><img src=x>"#;
const EXAMPLE: &str = "workflows-under-test/retry-dies-early/fixed.yml";
/// Set to 1 to redraw the README's picture.
const UPDATE_VARIABLE: &str = "STEPDRILL_UPDATE_DOCS";

fn page(repo: &Repo, args: &[&str]) -> String {
    let output = repo.command().args(args).args(["--format", "html"]).output().unwrap();
    let page = String::from_utf8(output.stdout).unwrap();
    assert!(page.starts_with("<!DOCTYPE html>"), "{}", String::from_utf8_lossy(&output.stderr));
    page
}

/// A check and a run with markup in a name, an argument, the log and the guilty line.
fn hostile_pages() -> [String; 2] {
    let repo = Repo::with_workflow(&format!(
        "on: push\njobs:\n  job:\n    name: '{HOSTILE}'\n    runs-on: ubuntu-latest\n    steps:\n      \
         - name: '{HOSTILE}'\n        run: |\n          printf '\\033[31m##[x]%s\\n' '{HOSTILE}'\n          \
         for i in 1 2 3; do git push '{HOSTILE}' && break; sleep 1; done\n"
    ));
    [page(&repo, &["check"]), page(&repo, &["run", WORKFLOW, "--fail", "git=1"])]
}

fn example_page() -> String {
    let text = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(EXAMPLE)).unwrap();
    let repo = Repo::empty().file(".github/workflows/collect.yml", &text);
    page(&repo, &["run", "collect.yml", "--fail", "curl@trigger=hang"])
}

#[test]
fn users_text_stays_text() {
    for page in hostile_pages() {
        assert!(page.contains("&lt;script&gt;document.title=6*7"), "{page}");
        assert!(page.contains(r#"Content-Security-Policy" content="default-src 'none';"#));
        for markup in ["<script", "<img", "\x1b", "##["] {
            assert!(!page.contains(markup), "{markup} in {page}");
        }
    }
}

#[test]
fn a_finding_has_its_excerpt_replay_and_proof() {
    let repo = Repo::with_script("for i in 1 2 3; do\n  git push && break\n  sleep 7\ndone");
    let page = page(&repo, &["check"]);
    for part in [
        "<h1>1 finding in 1 file</h1>",
        r#"<div class="guilty"><span class="quiet">7</span>"#,
        r#"<code class="command">stepdrill run "#,
        "~ sleep 7s",
    ] {
        assert!(page.contains(part), "no {part} in {page}");
    }
    repo.command().args(["check", "--format", "html"]).assert().code(1);
}

#[test]
fn attempts_and_waits_are_drawn_against_the_timeout() {
    let repo = Repo::with_workflow(
        "on: push\njobs:\n  job:\n    runs-on: ubuntu-latest\n    timeout-minutes: 10\n    steps:\n      \
         - run: curl -m 120 https://a.test || { sleep 60; curl -m 120 https://a.test; }\n",
    );
    let page = page(&repo, &["run", WORKFLOW, "--fail", "curl=hang"]);
    for bar in [
        r#"class="bad" style="left:0.00%;width:20.00%""#,
        r#"class="wait" style="left:20.00%;width:10.00%""#,
        r#"class="bad" style="left:30.00%;width:20.00%""#,
        r#"class="limit" style="left:100.00%" title="timeout at 10m""#,
    ] {
        assert!(page.contains(bar), "no {bar} in {page}");
    }
}

/// What headless Chromium prints for a page: its document, and its console.
fn in_browser(page: &str, flags: &[&str]) -> (String, String) {
    use std::os::unix::fs::MetadataExt;
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("page.html");
    fs::write(&file, page).unwrap();
    let is_root = fs::metadata(&file).unwrap().uid() == 0;
    let output = Command::new("chromium")
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"])
        .args(["--disable-background-networking", "--disable-component-update"])
        .args(["--enable-logging=stderr", "--hide-scrollbars"])
        .args(is_root.then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", folder.path().join("profile").display()))
        .args(flags)
        .arg(&file)
        .output()
        .expect("chromium should be on PATH");
    let [document, log] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(output.status.success(), "{log}");
    (document, log.lines().filter(|line| line.contains(":CONSOLE")).collect())
}

#[test]
#[ignore = "needs Chromium"]
fn browser_shows_hostile_text_as_text_and_would_run_no_script() {
    let pages = hostile_pages();
    for page in &pages {
        let (document, console) = in_browser(page, &["--dump-dom"]);
        assert!(document.contains("&lt;script&gt;document.title=6*7&lt;/script&gt;"), "{document}");
        assert!(!document.contains("<title>42") && console.is_empty(), "{console}");
    }
    let forged = pages[0].replace("<main>", "<main><script>document.title=6*7</script>");
    let (document, console) = in_browser(&forged, &["--dump-dom"]);
    assert!(!document.contains("<title>42") && console.contains("Content Security Policy"));
}

#[test]
#[ignore = "needs Chromium"]
fn browser_draws_the_readmes_picture_in_light_and_in_dark() {
    let (page, folder) = (example_page(), tempfile::tempdir().unwrap());
    let [dark, light] = [0, 1].map(|scheme| {
        let file = folder.path().join(format!("{scheme}.png"));
        let screenshot = format!("--screenshot={}", file.display());
        let scheme = format!("--blink-settings=preferredColorScheme={scheme}");
        in_browser(&page, &[&screenshot, &scheme, "--window-size=1100,700"]);
        fs::read(file).unwrap()
    });
    assert!(light.starts_with(b"\x89PNG") && light != dark);
    if std::env::var_os(UPDATE_VARIABLE).is_some() {
        fs::write(Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/run.png"), light).unwrap();
    }
}
