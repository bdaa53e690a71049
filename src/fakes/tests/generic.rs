use crate::fakes::mock::Mock;

#[test]
fn a_call_succeeds_silently_or_prints_its_reply() {
    let played = Mock::default().play("./deploy --now");
    assert_eq!((played.status, played.stdout + &played.stderr), (0, String::new()));
    assert_eq!(Mock::replying("ready").play("git rev-parse HEAD").stdout, "ready\n");
    assert_eq!(Mock::replying("").play("git rev-parse HEAD").stdout, "");
}

#[test]
fn failures_use_the_tools_status_and_one_line_of_stderr() {
    for (line, fault, status) in [
        ("git fetch", "dns", 128),
        ("git -C app push", "lost", 1),
        ("apt-get update", "http:503", 100),
        ("ssh host", "refused", 255),
        ("unknown", "refused", 1),
        ("npm ci", "3", 3),
    ] {
        let played = Mock::failing(fault).play(line);
        let lines = played.stderr.lines().count();
        assert_eq!((played.status, played.stdout.as_str()), (status, ""), "{line}");
        assert_eq!(lines, 1, "{line}");
    }
    assert_eq!(Mock::failing("1").play("git diff --quiet").stderr, "");
}

#[test]
fn a_hang_ends_at_the_tools_own_limit() {
    for (line, seconds) in [
        ("kubectl rollout status deploy/a --timeout=2m", Some(120)),
        ("kubectl -n a get pods --request-timeout 5s", Some(5)),
        ("kubectl wait --for=condition=ready pod/a", Some(30)),
        ("helm upgrade --install a b --wait", Some(300)),
        ("helm upgrade a b --wait --timeout 10m0s", Some(600)),
        ("ssh -o ConnectTimeout=7 host", Some(7)),
        ("scp -oConnectTimeout=8 a host:", Some(8)),
        ("nc -zvw3 host 80", Some(3)),
        ("npx wait-on -t 60000 http://localhost", Some(60)),
        ("kubectl rollout status deploy/a --timeout=0", None),
        ("pytest --timeout 5", None),
    ] {
        let played = Mock::failing("hang").play(line);
        assert_eq!((!played.hung).then_some(played.took.as_secs()), seconds, "{line}");
        assert_eq!(played.status == 0, played.hung, "{line}");
    }
    let played = Mock::failing("slow:90s").play("kubectl rollout status a --timeout=2m");
    assert_eq!((played.status, played.took.as_secs()), (0, 90));
}

#[test]
fn answers_describe_the_runner() {
    for (line, expected) in [
        ("uname", "Linux"),
        ("uname -ms", "Linux x86_64"),
        ("nproc --all", "4"),
        ("id -u", "1001"),
        ("lsb_release -cs", "noble"),
        ("df --output=avail -BG /", "Avail\n22G"),
        ("git rev-parse --short=7 HEAD", "0123456"),
        ("git branch --show-current", "main"),
        ("git remote get-url origin", "https://github.com/acme/app"),
        ("some-tool --version", "some-tool 1.0.0"),
    ] {
        assert_eq!(Mock::default().play(line).stdout.trim_end(), expected, "{line}");
    }
}

#[test]
fn clones_and_builds_leave_what_later_commands_expect() {
    let mut mock = Mock::default();
    let clone = "git clone --depth 1 -b main https://x.test/a/lib.git";
    assert_eq!(mock.play(clone).status, 0);
    assert!(mock.play(clone).stderr.contains("destination path 'lib' already exists"));
    mock.play("python3.12 -m venv --clear env");
    assert_eq!(mock.file("env/bin/activate"), Some(""));
    mock.play("gpg --dearmor -o key.gpg");
    assert!(mock.file("key.gpg").is_some());
}
